#include "io/image_record.h"

#include <inttypes.h>
#include <math.h>

#include "io/lines.h"
#include "io/numbers.h"

typedef struct {
  uint32_t label_count; // 0 if `label` is the only one
  float label;
  uint64_t id, id2;
} header;

int mx_image_record_unpack(mx_bytes record, mx_image_record *image) {
  header head;
  if (record.size < sizeof head)
    return mx_fail("its %zu bytes are too few for an image's header", record.size);
  char *bytes = record.data;
  memcpy(&head, bytes, sizeof head);
  size_t start = sizeof head + head.label_count * sizeof(float);
  if (start > record.size)
    return mx_fail("its %zu bytes are too few for the %" PRIu32 " labels that its header announces",
                   record.size, head.label_count);
  *image = (mx_image_record){
      .id = head.id,
      .id2 = head.id2,
      .labels = bytes + (head.label_count ? sizeof head : offsetof(header, label)),
      .label_count = MX_MAX(head.label_count, 1),
      .image = {bytes + start, record.size - start},
  };
  return 0;
}

int mx_image_record_pack(const mx_image_record *image, mx_bytes *record) {
  if (image->label_count < 1 || image->label_count >= MX_RECORD_SIZE_LIMIT)
    return mx_fail("a record cannot have %" PRId64 " labels", image->label_count);
  header head = {image->label_count > 1 ? (uint32_t)image->label_count : 0, 0, image->id,
                 image->id2};
  size_t start = sizeof head + head.label_count * sizeof(float);
  char *bytes = mx_alloc_raw(start + image->image.size);
  MX_TRY(!bytes);
  memcpy(bytes, &head, sizeof head);
  memcpy(bytes + (head.label_count ? sizeof head : offsetof(header, label)), image->labels,
         image->label_count * sizeof(float));
  if (image->image.size)
    memcpy(bytes + start, image->image.data, image->image.size);
  *record = (mx_bytes){bytes, start + image->image.size};
  return 0;
}

int mx_detection_layout_of(const float *labels, int64_t count, mx_detection_layout *layout) {
  if (count < 2)
    return mx_fail("labels for detection start with the widths of their header and of an object, "
                   "but there is only one");
  int64_t head = mx_truncate(labels[0]), object = mx_truncate(labels[1]);
  if (head < 2 || head > count || (float)head != labels[0])
    return mx_fail("the first of %" PRId64 " labels, %g, is not the width of their header", count,
                   labels[0]);
  if (object < 5 || (float)object != labels[1])
    return mx_fail("the second label, %g, is not the width of an object: at least 5", labels[1]);
  if ((count - head) % object)
    return mx_fail("the %" PRId64 " labels after the header are not whole objects of %" PRId64,
                   count - head, object);
  *layout = (mx_detection_layout){head, object, (count - head) / object};
  return 0;
}

typedef MX_LIST(float) float_list;
typedef MX_LIST(double) double_list;

static int read_entry(char *line, float_list *labels, double_list *precise, mx_image_entry *entry) {
  char *last_tab = strrchr(line, '\t');
  if (!last_tab || last_tab == strchr(line, '\t'))
    return mx_fail("expected an id, labels and a path with tabs between them, not '%.60s'", line);
  *last_tab = 0;
  const char *id = mx_field_trim(strsep(&line, "\t"));
  if (mx_text_to_number(id, MX_INT64, &entry->id) || entry->id < 0)
    return mx_fail("the id '%.40s' is not a whole number from 0 up; a list has no header row", id);
  for (labels->count = precise->count = 0; line;) {
    const char *text = mx_field_trim(strsep(&line, "\t"));
    float label;
    double exact;
    if (mx_text_to_number(text, MX_FLOAT32, &label) || mx_text_to_number(text, MX_FLOAT64, &exact))
      return mx_fail_within("label %d%s", labels->count + 1,
                            strchr(text, ',') ? ", which needs a decimal point" : "");
    if (MX_PUSH(labels, label))
      return -1;
    if (MX_PUSH(precise, exact))
      return -1;
  }
  entry->labels = labels->items;
  entry->precise_labels = precise->items;
  entry->label_count = labels->count;
  entry->path = mx_field_trim(last_tab + 1);
  return 0;
}

int mx_image_list_read(const char *path, mx_image_list_visitor *visit, void *context) {
  mx_text_lines lines;
  float_list labels = {0};
  double_list precise = {0};
  mx_image_entry entry;
  int status = mx_text_lines_open(&lines, path, 0);
  while (!status && !(status = mx_text_lines_next_filled(&lines)) && lines.text) {
    entry.line = lines.number;
    if (read_entry(lines.text, &labels, &precise, &entry) || visit(context, &entry))
      status = mx_text_lines_blame(&lines);
  }
  mx_text_lines_close(&lines);
  free(labels.items);
  free(precise.items);
  return status;
}
