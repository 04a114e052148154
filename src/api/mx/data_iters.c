// Iterators over files. A creator is a row of mx_data_iter_kinds, and a handle an mx_data_iter.
#include "api/mx/results.h"
#include "io/data_iter.h"

int MXListDataIters(uint32_t *out_size, DataIterCreator **out_array) {
  MX_NEED(out_size, out_array);
  *out_size = mx_data_iter_kind_count;
  *out_array = (DataIterCreator *)mx_data_iter_kinds;
  return 0;
}

static int check_creator(DataIterCreator creator) {
  for (int i = 0; i < mx_data_iter_kind_count; i++)
    if (creator == mx_data_iter_kinds[i])
      return 0;
  return mx_c_refuse_handle("creator", creator, "an iterator's creator");
}

int MXDataIterGetIterInfo(DataIterCreator creator, const char **name, const char **description,
                          uint32_t *num_args, const char ***arg_names, const char ***arg_type_infos,
                          const char ***arg_descriptions) {
  MX_NEED(name, description, num_args, arg_names, arg_type_infos, arg_descriptions);
  MX_TRY(check_creator(creator));
  const mx_data_iter_kind *kind = creator;
  *name = kind->schema.name;
  *description = kind->doc;
  *num_args = kind->schema.param_count;
  *arg_names = (const char **)kind->names;
  *arg_type_infos = (const char **)kind->types;
  *arg_descriptions = (const char **)kind->docs;
  return 0;
}

int MXDataIterCreateIter(DataIterCreator creator, uint32_t num_param, const char **keys,
                         const char **vals, DataIterHandle *out) {
  MX_NEED(out);
  MX_NEED_ITEMS(keys, num_param);
  MX_NEED_ITEMS(vals, num_param);
  MX_TRY(check_creator(creator));
  return (*out = mx_data_iter_from_text(creator, (int)num_param, keys, vals)) ? 0 : -1;
}

int MXDataIterFree(DataIterHandle handle) {
  return mx_c_free(MX_C_DATA_ITER, handle);
}

int MXDataIterBeforeFirst(DataIterHandle handle) {
  MX_NEED_HANDLE(DATA_ITER, handle);
  return mx_data_iter_reset(handle);
}

int MXDataIterNext(DataIterHandle handle, int *out) {
  MX_NEED_HANDLE(DATA_ITER, handle);
  MX_NEED(out);
  mx_batch batch;
  MX_TRY(mx_data_iter_next(handle, &batch));
  *out = batch.data != NULL;
  mx_batch_clear(&batch);
  return 0;
}

static int give_array(DataIterHandle handle, bool label, NDArrayHandle *out) {
  MX_NEED_HANDLE(DATA_ITER, handle);
  MX_NEED(out);
  mx_batch batch;
  MX_TRY(mx_data_iter_current(handle, &batch));
  *out = mx_retain(label ? batch.label : batch.data);
  mx_batch_clear(&batch);
  return 0;
}

int MXDataIterGetData(DataIterHandle handle, NDArrayHandle *out) {
  return give_array(handle, false, out);
}

int MXDataIterGetLabel(DataIterHandle handle, NDArrayHandle *out) {
  return give_array(handle, true, out);
}

int MXDataIterGetIndex(DataIterHandle handle, uint64_t **out_index, uint64_t *out_size) {
  MX_NEED_HANDLE(DATA_ITER, handle);
  MX_NEED(out_index, out_size);
  mx_batch batch;
  MX_TRY(mx_data_iter_current(handle, &batch));
  *out_size = batch.data->shape.dim[0];
  *out_index = mx_c_keep(MX_C_SAMPLE_INDEX, batch.index);
  batch.index = NULL;
  mx_batch_clear(&batch);
  return *out_index ? 0 : -1;
}

int MXDataIterGetPadNum(DataIterHandle handle, int *pad) {
  MX_NEED_HANDLE(DATA_ITER, handle);
  MX_NEED(pad);
  mx_batch batch;
  MX_TRY(mx_data_iter_current(handle, &batch));
  *pad = (int)batch.pad;
  mx_batch_clear(&batch);
  return 0;
}
