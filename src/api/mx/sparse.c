// MXNDArray*: sparse arrays and their parts.
#include "array/sparse.h"

#include "api/mx/results.h"

// MXNet numbers a csr array's indptr before its indices, and the values -1.
static int find_part(const mx_array *array, int64_t number, mx_part *part) {
  int count = array->stype == MX_CSR ? 2 : array->stype == MX_ROW_SPARSE;
  if (number < -1 || number >= count)
    return mx_fail("an array of storage type %s has no index array %d", mx_stype_name(array->stype),
                   (int)number);
  *part = number < 0 ? MX_PART_VALUES : number == count - 1 ? MX_PART_INDICES : MX_PART_INDPTR;
  return 0;
}

static int create(int storage_type, const void *sizes, mx_c_width width, int64_t ndim,
                  mx_device device, int dtype, uint32_t num_aux, const int *aux_type,
                  NDArrayHandle *out) {
  MX_NEED(out);
  MX_NEED_LIST(aux_type, num_aux);
  for (uint32_t i = 0; i < num_aux; i++)
    if (aux_type[i] != MX_INT64)
      return mx_fail("the index arrays of a sparse array are int64, not of dtype %d", aux_type[i]);
  mx_shape shape;
  MX_TRY(mx_c_read_shape(sizes, width, ndim, &shape));
  return mx_api_sparse_new((mx_ints){shape.dim, shape.ndim}, dtype, device.type, device.id,
                           storage_type, (mx_arrays){0}, (mx_array **)out);
}

int MXNDArrayCreateSparseEx(int storage_type, const uint32_t *shape, uint32_t ndim, int dev_type,
                            int dev_id, int delay_alloc, int dtype, uint32_t num_aux, int *aux_type,
                            uint32_t *aux_ndims, const uint32_t *aux_shape, NDArrayHandle *out) {
  (void)delay_alloc, (void)aux_ndims, (void)aux_shape;
  return create(storage_type, shape, MX_C_UINT32, ndim, (mx_device){dev_type, dev_id}, dtype,
                num_aux, aux_type, out);
}

int MXNDArrayCreateSparseEx64(int storage_type, const int64_t *shape, int ndim, int dev_type,
                              int dev_id, int delay_alloc, int dtype, uint32_t num_aux,
                              int *aux_type, int *aux_ndims, const int64_t *aux_shape,
                              NDArrayHandle *out) {
  (void)delay_alloc, (void)aux_ndims, (void)aux_shape;
  return create(storage_type, shape, MX_C_INT64, ndim, (mx_device){dev_type, dev_id}, dtype,
                num_aux, aux_type, out);
}

int MXNDArrayGetStorageType(NDArrayHandle handle, int *out_storage_type) {
  MX_NEED_HANDLE(ARRAY, handle);
  MX_NEED(out_storage_type);
  *out_storage_type = -1;
  return mx_c_optional(handle) ? mx_api_array_stype(handle, out_storage_type) : 0;
}

int MXNDArrayGetAuxType(NDArrayHandle handle, uint32_t i, int *out_type) {
  return MXNDArrayGetAuxType64(handle, i, out_type);
}

int MXNDArrayGetAuxType64(NDArrayHandle handle, int64_t i, int *out_type) {
  MX_NEED_HANDLE(ARRAY, handle);
  MX_NEED(out_type);
  mx_part part;
  *out_type = MX_INT64;
  return find_part(handle, i < 0 ? -2 : i, &part);
}

int MXNDArrayGetAuxNDArray(NDArrayHandle handle, uint32_t i, NDArrayHandle *out) {
  return MXNDArrayGetAuxNDArray64(handle, i, out);
}

int MXNDArrayGetAuxNDArray64(NDArrayHandle handle, int64_t i, NDArrayHandle *out) {
  MX_NEED_HANDLE(ARRAY, handle);
  MX_NEED(out);
  mx_part part;
  MX_TRY(find_part(handle, i < 0 ? -2 : i, &part));
  return mx_api_sparse_part(handle, part, (mx_array **)out);
}

int MXNDArrayGetDataNDArray(NDArrayHandle handle, NDArrayHandle *out) {
  MX_NEED_HANDLE(ARRAY, handle);
  MX_NEED(out);
  return ((mx_array *)handle)->stype == MX_DENSE
             ? MXNDArrayDetach(handle, out)
             : mx_api_sparse_part(handle, MX_PART_VALUES, (mx_array **)out);
}

int MXNDArrayGetData(NDArrayHandle handle, void **out_pdata) {
  MX_NEED_HANDLE(ARRAY, handle);
  MX_NEED(out_pdata);
  const mx_array *array = handle;
  mx_parts *parts = NULL;
  MX_TRY(array->storage && mx_storage_wait(array->storage));
  MX_TRY(array->stype != MX_DENSE && !(parts = mx_sparse_parts(array)));
  array = parts ? parts->values : array;
  if (array->storage)
    mx_storage_expose(array->storage);
  *out_pdata = array->data;
  mx_release(parts);
  return 0;
}

int MXNDArraySyncCheckFormat(NDArrayHandle handle, bool full_check) {
  (void)full_check; // the short check is a hint
  MX_NEED_ARRAY(handle);
  return mx_api_sparse_check(handle);
}

int MXNDArraySyncCopyFromNDArray(NDArrayHandle handle_dst, NDArrayHandle handle_src, int i) {
  MX_NEED_ARRAY(handle_dst);
  MX_NEED_ARRAY(handle_src);
  mx_array *to = handle_dst, *from = handle_src, *copy = NULL;
  mx_part part;
  MX_TRY(find_part(to->stype == MX_DENSE ? from : to, i, &part));
  if (to->stype != MX_DENSE)
    return mx_array_need_dense(from, "a part of another") ? -1 : mx_sparse_stage(to, part, from);
  MX_TRY(from->stype != MX_DENSE && mx_api_sparse_part(from, part, &copy));
  int status = mx_api_array_copy_to(copy ? copy : from, to) || mx_api_array_wait(to);
  mx_release(copy);
  return status ? -1 : 0;
}
