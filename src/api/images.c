#include "api/lists.h"
#include "io/image_record.h"
#include "kernels/opencv/image.h"
#include "mxnet/c_binding_api.h"

mx_status mx_api_image_encode(mx_bytes pixels, mx_ints shape, const char *extension, int quality,
                              bool bgr, mx_bytes *data) {
  if (shape.count != 3)
    return mx_fail("an image has 3 axes, not %d", shape.count);
  const int64_t *sizes = shape.items;
  MX_TRY(mx_image_check_size(sizes[0], sizes[1], sizes[2]));
  mx_image image = mx_image_packed(pixels.data, sizes[0], sizes[1], sizes[2], MX_UINT8);
  if (pixels.size != image.height * image.stride)
    return mx_fail("%zu bytes are not the pixels of an image of that shape", pixels.size);
  return mx_image_encode(&image, &(mx_encoding){extension, quality, bgr}, &data->data, &data->size);
}

typedef struct {
  MX_LIST(int64_t) lines, ids, counts;
  MX_LIST(double) labels;
  mx_string_list paths;
} list_columns;

static int add_line(void *context, const mx_image_entry *entry) {
  list_columns *columns = context;
  for (int i = 0; i < entry->label_count; i++)
    if (MX_PUSH(&columns->labels, entry->precise_labels[i]))
      return -1;
  if (MX_PUSH(&columns->lines, entry->line))
    return -1;
  if (MX_PUSH(&columns->ids, entry->id))
    return -1;
  if (MX_PUSH(&columns->counts, entry->label_count))
    return -1;
  return mx_string_list_take(&columns->paths, mx_strdup(entry->path));
}

mx_status mx_api_image_list_load(const char *path, mx_ints *lines, mx_ints *ids,
                                 mx_ints *label_counts, mx_bytes *labels, mx_strings *paths) {
  list_columns columns = {0};
  int status = mx_image_list_read(path, add_line, &columns);
  if (!status && !columns.ids.count)
    status = mx_fail("%s lists no images", path);
  if (mx_string_list_finish(&columns.paths, status, paths)) {
    free(columns.lines.items);
    free(columns.ids.items);
    free(columns.counts.items);
    free(columns.labels.items);
    return -1;
  }
  *lines = (mx_ints){columns.lines.items, columns.lines.count};
  *ids = (mx_ints){columns.ids.items, columns.ids.count};
  *label_counts = (mx_ints){columns.counts.items, columns.counts.count};
  *labels = (mx_bytes){columns.labels.items, columns.labels.count * sizeof(double)};
  return 0;
}

mx_status mx_api_detection_layout(mx_bytes labels, int64_t *header_width, int64_t *object_width) {
  mx_detection_layout layout;
  MX_TRY(mx_detection_layout_of(labels.data, labels.size / sizeof(float), &layout));
  *header_width = layout.header_width;
  *object_width = layout.object_width;
  return 0;
}
