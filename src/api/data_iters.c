#include "io/data_iter.h"
#include "mxnet/c_binding_api.h"

mx_status mx_api_data_iter_new(const char *name, mx_args params, mx_data_iter **result) {
  const mx_data_iter_kind *kind = mx_data_iter_kind_find(name);
  return kind && (*result = mx_data_iter_new(kind, params)) ? 0 : -1;
}

mx_status mx_api_data_iter_reset(mx_data_iter *self) {
  return mx_data_iter_reset(self);
}

static int give(int (*get)(mx_data_iter *, mx_batch *), mx_data_iter *iter, mx_array **data,
                mx_array **label, mx_bytes *index, int64_t *pad) {
  mx_batch batch;
  MX_TRY(get(iter, &batch));
  *data = batch.data;
  *label = batch.label;
  *index = (mx_bytes){batch.index, batch.data ? batch.data->shape.dim[0] * sizeof *batch.index : 0};
  *pad = batch.pad;
  return 0;
}

mx_status mx_api_data_iter_next(mx_data_iter *self, mx_array **data, mx_array **label,
                                mx_bytes *index, int64_t *pad) {
  return give(mx_data_iter_next, self, data, label, index, pad);
}

mx_status mx_api_data_iter_peek(mx_data_iter *self, mx_array **data, mx_array **label,
                                mx_bytes *index, int64_t *pad) {
  return give(mx_data_iter_peek, self, data, label, index, pad);
}
