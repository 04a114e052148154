#include "io/recordio.h"

#include <string.h>

#include "api/lists.h"
#include "mxnet/c_binding_api.h"

mx_status mx_api_record_writer_open(const char *path, mx_record_writer **result) {
  return (*result = mx_record_writer_open(path)) ? 0 : -1;
}

mx_status mx_api_record_write(mx_record_writer *self, mx_bytes data, int64_t *offset) {
  *offset = mx_record_writer_tell(self);
  return mx_record_write(self, data.data, data.size);
}

mx_status mx_api_record_writer_tell(mx_record_writer *self, int64_t *offset) {
  *offset = mx_record_writer_tell(self);
  return 0;
}

mx_status mx_api_record_reader_open(const char *path, mx_record_reader **result) {
  return (*result = mx_record_reader_open(path)) ? 0 : -1;
}

mx_status mx_api_record_read(mx_record_reader *self, mx_bytes *data, bool *found) {
  mx_bytes lent;
  MX_TRY(mx_record_read(self, &lent));
  *data = (mx_bytes){mx_alloc_raw(lent.size), lent.size};
  MX_TRY(!data->data);
  if ((*found = lent.data))
    memcpy(data->data, lent.data, lent.size);
  return 0;
}

mx_status mx_api_record_read_at(mx_record_reader *self, int64_t offset, mx_bytes *data) {
  bool found;
  MX_TRY(mx_record_seek(self, offset) || mx_api_record_read(self, data, &found));
  if (found)
    return 0;
  free(data->data);
  return mx_record_refuse_offset(self, offset);
}

mx_status mx_api_record_seek(mx_record_reader *self, int64_t offset) {
  return mx_record_seek(self, offset);
}

mx_status mx_api_record_reader_tell(mx_record_reader *self, int64_t *offset) {
  *offset = mx_record_reader_tell(self);
  return 0;
}

typedef struct {
  mx_string_list keys;
  MX_LIST(int64_t) offsets;
} index_columns;

static int add_entry(void *context, const char *key, int64_t offset) {
  index_columns *columns = context;
  MX_TRY(mx_string_list_take(&columns->keys, mx_strdup(key)));
  return MX_PUSH(&columns->offsets, offset);
}

mx_status mx_api_record_index_load(const char *path, mx_strings *keys, mx_ints *offsets) {
  index_columns columns = {0};
  if (mx_string_list_finish(&columns.keys, mx_record_index_read(path, add_entry, &columns), keys)) {
    free(columns.offsets.items);
    return -1;
  }
  *offsets = (mx_ints){columns.offsets.items, columns.offsets.count};
  return 0;
}
