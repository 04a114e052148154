// MXNDArray*: making, reading, viewing and saving arrays.
#include <inttypes.h>

#include "api/mx/results.h"
#include "exec/eager.h"

int MXNDArrayCreateNone(NDArrayHandle *out) {
  MX_NEED(out);
  return (*out = mx_array_describe(&MX_SHAPE_UNKNOWN, MX_DTYPE_UNKNOWN, (mx_device){0})) ? 0 : -1;
}

static int create(const void *sizes, mx_c_width width, int64_t ndim, mx_device device, int dtype,
                  NDArrayHandle *out) {
  MX_NEED(out);
  if (ndim == (mx_eager_builder().np_shape ? -1 : 0)) // the shape is unknown
    return MXNDArrayCreateNone(out);
  mx_shape shape;
  MX_TRY(mx_c_read_shape(sizes, width, ndim, &shape));
  return (*out = mx_array_new(&shape, dtype, device)) ? 0 : -1;
}

int MXNDArrayCreate(const uint32_t *shape, uint32_t ndim, int dev_type, int dev_id, int delay_alloc,
                    NDArrayHandle *out) {
  return MXNDArrayCreateEx(shape, ndim, dev_type, dev_id, delay_alloc, MX_FLOAT32, out);
}

int MXNDArrayCreateEx(const uint32_t *shape, uint32_t ndim, int dev_type, int dev_id,
                      int delay_alloc, int dtype, NDArrayHandle *out) {
  (void)delay_alloc;
  return create(shape, MX_C_UINT32, ndim, (mx_device){dev_type, dev_id}, dtype, out);
}

int MXNDArrayCreateEx64(const int64_t *shape, int ndim, int dev_type, int dev_id, int delay_alloc,
                        int dtype, NDArrayHandle *out) {
  (void)delay_alloc;
  return create(shape, MX_C_INT64, ndim, (mx_device){dev_type, dev_id}, dtype, out);
}

int MXNDArrayFree(NDArrayHandle handle) {
  return mx_c_free(MX_C_ARRAY, handle);
}

int MXNDArrayDetach(NDArrayHandle handle, NDArrayHandle *out) {
  MX_NEED_HANDLE(ARRAY, handle);
  MX_NEED(out);
  return mx_api_array_detach(handle, (mx_array **)out);
}

int MXShallowCopyNDArray(NDArrayHandle src, NDArrayHandle *out) {
  MX_TRY(MXNDArrayDetach(src, out));
  mx_c_share_history(*out, src);
  return 0;
}

static int give_shape(const mx_array *handle, mx_c_width width, int *out_dim,
                      const void **out_pdata) {
  MX_NEED_HANDLE(ARRAY, handle);
  MX_NEED(out_dim, out_pdata);
  // This block is reused and not replaced, since programs keep the pointer over several calls.
  static _Thread_local int64_t sizes[MX_C_INT64 + 1][MX_MAX_DIMS];
  bool zero_is_unknown = width == MX_C_UINT32 || !mx_eager_builder().np_shape;
  *out_dim = zero_is_unknown ? MX_MAX(handle->shape.ndim, 0) : handle->shape.ndim;
  *out_pdata = sizes[width];
  return mx_c_write_sizes(handle->shape.dim, *out_dim, width, sizes[width]);
}

int MXNDArrayGetShape(NDArrayHandle handle, uint32_t *out_dim, const uint32_t **out_pdata) {
  return give_shape(handle, MX_C_UINT32, (int *)out_dim, (const void **)out_pdata);
}

int MXNDArrayGetShapeEx(NDArrayHandle handle, int *out_dim, const int **out_pdata) {
  return give_shape(handle, MX_C_INT, out_dim, (const void **)out_pdata);
}

int MXNDArrayGetShapeEx64(NDArrayHandle handle, int *out_dim, const int64_t **out_pdata) {
  return give_shape(handle, MX_C_INT64, out_dim, (const void **)out_pdata);
}

int MXNDArrayGetDType(NDArrayHandle handle, int *out_dtype) {
  MX_NEED_HANDLE(ARRAY, handle);
  MX_NEED(out_dtype);
  return mx_api_array_dtype(handle, out_dtype);
}

int MXNDArrayGetContext(NDArrayHandle handle, int *out_dev_type, int *out_dev_id) {
  MX_NEED_HANDLE(ARRAY, handle);
  MX_NEED(out_dev_type, out_dev_id);
  return mx_api_array_device(handle, out_dev_type, out_dev_id);
}

static int check_elements(const mx_array *handle, const void *data, size_t size) {
  MX_NEED_ARRAY(handle);
  if (size != (size_t)mx_array_size(handle))
    return mx_fail("an array of shape %s has %" PRId64 " elements, not %zu",
                   MX_SHAPE_TEXT(&handle->shape), mx_array_size(handle), size);
  if (size)
    MX_NEED(data);
  return 0;
}

int MXNDArraySyncCopyFromCPU(NDArrayHandle handle, const void *data, size_t size) {
  MX_TRY(check_elements(handle, data, size));
  return mx_array_write(handle, data, mx_array_bytes(handle));
}

int MXNDArraySyncCopyToCPU(NDArrayHandle handle, void *data, size_t size) {
  MX_TRY(check_elements(handle, data, size));
  return mx_array_read(handle, data, mx_array_bytes(handle));
}

int MXNDArrayWaitToRead(NDArrayHandle handle) {
  MX_NEED_HANDLE(ARRAY, handle);
  return mx_c_optional(handle) ? mx_api_array_wait(handle) : 0;
}

int MXNDArrayWaitToWrite(NDArrayHandle handle) {
  return MXNDArrayWaitToRead(handle);
}

int MXNDArrayWaitAll(void) {
  return mx_api_wait_all();
}

// Rows [begin, end), without the first axis if `squeeze`.
static int view_rows(mx_array *handle, int64_t begin, int64_t end, bool squeeze,
                     NDArrayHandle *out) {
  MX_NEED_ARRAY(handle);
  MX_NEED(out);
  mx_shape shape = handle->shape;
  if (shape.ndim == 0 || begin < 0 || end < begin || end > shape.dim[0])
    return mx_fail("IndexError: an array of shape %s has no rows from %" PRId64 " up to %" PRId64,
                   MX_SHAPE_TEXT(&shape), begin, end);
  shape.dim[0] = end - begin;
  int dropped = squeeze && (shape.ndim > 1 || mx_eager_builder().np_shape);
  return mx_api_array_view(handle, begin * mx_shape_span(&shape, 1, shape.ndim),
                           (mx_ints){shape.dim + dropped, shape.ndim - dropped}, (mx_array **)out);
}

int MXNDArraySlice(NDArrayHandle handle, uint32_t slice_begin, uint32_t slice_end,
                   NDArrayHandle *out) {
  return view_rows(handle, slice_begin, slice_end, false, out);
}

int MXNDArraySlice64(NDArrayHandle handle, int64_t slice_begin, int64_t slice_end,
                     NDArrayHandle *out) {
  return view_rows(handle, slice_begin, slice_end, false, out);
}

int MXNDArrayAt(NDArrayHandle handle, uint32_t idx, NDArrayHandle *out) {
  return MXNDArrayAt64(handle, idx, out);
}

int MXNDArrayAt64(NDArrayHandle handle, int64_t idx, NDArrayHandle *out) {
  return view_rows(handle, idx, idx + (idx < INT64_MAX), true, out);
}

static int reshape(mx_array *handle, const void *dims, mx_c_width width, int ndim, bool reverse,
                   NDArrayHandle *out) {
  MX_NEED_ARRAY(handle);
  MX_NEED(out);
  mx_shape codes;
  MX_TRY(mx_c_read_shape(dims, width, ndim, &codes));
  return mx_api_array_reshape(handle, (mx_ints){codes.dim, codes.ndim}, reverse, (mx_array **)out);
}

int MXNDArrayReshape(NDArrayHandle handle, int ndim, int *dims, NDArrayHandle *out) {
  return reshape(handle, dims, MX_C_INT, ndim, false, out);
}

int MXNDArrayReshape64(NDArrayHandle handle, int ndim, dim_t *dims, bool reverse,
                       NDArrayHandle *out) {
  return reshape(handle, dims, MX_C_INT64, ndim, reverse, out);
}

int MXNDArraySave(const char *fname, uint32_t num_args, NDArrayHandle *args, const char **keys) {
  MX_NEED(fname);
  MX_NEED_ARRAYS(args, num_args);
  uint32_t key_count = keys ? num_args : 0;
  MX_NEED_ITEMS(keys, key_count);
  return mx_api_arrays_save(fname, mx_c_arrays(args, num_args), mx_c_strings(keys, key_count));
}

static int give_file(mx_arrays arrays, mx_strings names, uint32_t *out_size,
                     NDArrayHandle **out_arr, uint32_t *out_name_size, const char ***out_names) {
  if (mx_c_give_strings(MX_C_LOADED_NAMES, names, out_name_size, out_names)) {
    mx_arrays_free(arrays.items, arrays.count);
    return -1;
  }
  *out_size = arrays.count;
  *out_arr = mx_c_keep(MX_C_LOADED_ARRAYS, arrays.items);
  return 0;
}

int MXNDArrayLoad(const char *fname, uint32_t *out_size, NDArrayHandle **out_arr,
                  uint32_t *out_name_size, const char ***out_names) {
  MX_NEED(fname, out_size, out_arr, out_name_size, out_names);
  mx_arrays arrays;
  mx_strings names;
  MX_TRY(mx_api_arrays_load(fname, &arrays, &names));
  return give_file(arrays, names, out_size, out_arr, out_name_size, out_names);
}

int MXNDArrayLoadFromBuffer(const void *ndarray_buffer, size_t size, uint32_t *out_size,
                            NDArrayHandle **out_arr, uint32_t *out_name_size,
                            const char ***out_names) {
  MX_NEED(ndarray_buffer, out_size, out_arr, out_name_size, out_names);
  mx_arrays arrays;
  mx_strings names;
  MX_TRY(mx_api_arrays_parse((mx_bytes){(void *)ndarray_buffer, size}, &arrays, &names));
  return give_file(arrays, names, out_size, out_arr, out_name_size, out_names);
}

int MXNDArraySaveRawBytes(NDArrayHandle handle, size_t *out_size, const char **out_buf) {
  MX_NEED_ARRAY(handle);
  MX_NEED(out_size, out_buf);
  mx_bytes bytes;
  MX_TRY(mx_api_array_encode(handle, &bytes));
  *out_size = bytes.size;
  return mx_c_give_text(MX_C_TEXT, bytes.data, out_buf);
}

int MXNDArrayLoadFromRawBytes(const void *buf, size_t size, NDArrayHandle *out) {
  MX_NEED(buf, out);
  return mx_api_array_decode((mx_bytes){(void *)buf, size}, (mx_array **)out);
}
