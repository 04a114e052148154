#include "array/array.h"

#include <string.h>

#include "array/gpu.h"
#include "array/sparse.h"
#include "base/destructors.h"
#include "base/threads.h"

void mx_array_destroy(void *self) {
  mx_array *array = self;
  mx_release(array->storage);
  mx_release(array->origin);
  free(array);
}

mx_array *mx_array_describe(const mx_shape *shape, mx_dtype dtype, mx_device device) {
  mx_array *array = mx_alloc_raw(sizeof *array);
  if (!array)
    return NULL;
  mx_object_init(&array->object, mx_array_destroy);
  array->shape = *shape;
  array->dtype = dtype;
  array->device = device;
  array->stype = MX_DENSE;
  array->storage = NULL;
  array->data = NULL;
  array->origin = NULL;
  array->origin_output = 0;
  array->slot = -1;
  return array;
}

int mx_array_allocate(mx_array *array) {
  MX_TRY(mx_shape_check(&array->shape));
  array->storage = mx_storage_new(array->device, mx_array_bytes(array));
  if (!array->storage)
    return mx_fail_within("an array of shape %s", MX_SHAPE_TEXT(&array->shape));
  array->data = array->storage->data;
  return 0;
}

mx_array *mx_array_new(const mx_shape *shape, mx_dtype dtype, mx_device device) {
  if (!mx_dtype_in(dtype, MX_ALL_DTYPES)) {
    mx_error_set("%d is not the code of a supported dtype", dtype);
    return NULL;
  }
  mx_array *array = mx_device_check(device) ? NULL : mx_array_describe(shape, dtype, device);
  if (array && mx_array_allocate(array)) {
    mx_release(array);
    return NULL;
  }
  return array;
}

mx_array *mx_array_outline(const mx_array *array) {
  mx_array *outline = mx_array_describe(&array->shape, array->dtype, array->device);
  if (outline)
    outline->stype = array->stype;
  return outline;
}

mx_array *mx_array_copy(const mx_array *array, mx_dtype dtype, mx_device device) {
  mx_array *copy = mx_array_new(&array->shape, dtype, device);
  if (copy && mx_array_convert(copy, array) == 0)
    return copy;
  mx_release(copy);
  return NULL;
}

mx_array *mx_array_alias(const mx_array *array) {
  mx_array *alias = mx_array_outline(array);
  if (alias) {
    alias->storage = mx_retain(array->storage);
    alias->data = array->data;
    alias->slot = array->slot;
  }
  return alias;
}

typedef struct {
  char *to;
  const char *from;
  mx_dtype to_dtype, from_dtype;
} conversion;

static void convert_range(void *context, int64_t begin, int64_t end) {
  const conversion *job = context;
  mx_convert(job->to + begin * mx_dtype_size(job->to_dtype), job->to_dtype,
             job->from + begin * mx_dtype_size(job->from_dtype), job->from_dtype, end - begin);
}

static int check_bytes(const mx_array *array, size_t bytes) {
  if (bytes == mx_array_bytes(array))
    return 0;
  return mx_fail("a buffer of %zu bytes does not fit an array of shape %s and dtype %s", bytes,
                 MX_SHAPE_TEXT(&array->shape), mx_dtype_name(array->dtype));
}

int mx_array_read(const mx_array *array, void *to, size_t bytes) {
  MX_TRY(check_bytes(array, bytes));
  MX_TRY(mx_storage_wait(array->storage));
  return mx_array_convert(
      &(mx_array){.object = {.references = 1}, array->shape, array->dtype, MX_HOST, .data = to},
      array);
}

int mx_array_write(mx_array *array, const void *from, size_t bytes) {
  MX_TRY(check_bytes(array, bytes));
  mx_array_will_overwrite(array);
  return mx_array_convert(
      array,
      &(mx_array){
          .object = {.references = 1}, array->shape, array->dtype, MX_HOST, .data = (void *)from});
}

int mx_array_convert(mx_array *to, const mx_array *from) {
  if (to->stype != MX_DENSE || from->stype != MX_DENSE)
    return mx_sparse_convert(to, from);
  if (to->dtype == from->dtype)
    return mx_memory_copy(mx_array_address(to), mx_array_address(from), mx_array_bytes(to));
  if (!mx_is_gpu(to->device) && !mx_is_gpu(from->device)) {
    mx_parallel_for(mx_array_size(to), 4 * (int64_t)MX_GRAIN, convert_range,
                    &(conversion){to->data, from->data, to->dtype, from->dtype});
    return 0;
  }
  mx_array *between =
      mx_array_new(&to->shape, mx_is_gpu(from->device) ? from->dtype : to->dtype, MX_HOST);
  int status = !between || mx_array_convert(between, from) || mx_array_convert(to, between);
  mx_release(between);
  return status ? -1 : 0;
}

int mx_array_zero(mx_array *array) {
  if (array->stype != MX_DENSE)
    return mx_sparse_clear(array);
  if (mx_is_gpu(array->device))
    return mx_gpu_set_bytes(array->device.id, array->data, 0, mx_array_bytes(array));
  memset(array->data, 0, mx_array_bytes(array));
  return 0;
}

void mx_array_assign(mx_array *to, const mx_array *from) {
  if (to->data ? to->data == from->data : to->storage == from->storage)
    return;
  mx_fault *fault = mx_storage_fault(from->storage);
  mx_array_will_overwrite(to);
  if (mx_array_convert(to, from) && !fault)
    fault = mx_fault_new();
  if (fault)
    mx_storage_set_fault(to->storage, fault);
  mx_release(fault);
}

mx_array *mx_array_on_host(const mx_array *array) {
  if (mx_storage_wait(array->storage))
    return NULL;
  if (!mx_is_gpu(array->device) && array->stype == MX_DENSE)
    return mx_retain((mx_array *)array);
  return mx_array_copy(array, array->dtype, MX_HOST);
}

mx_fault *mx_fault_among(mx_array *const *arrays, int count) {
  mx_fault *fault = NULL;
  for (int i = 0; i < count && !fault; i++)
    fault = arrays[i] ? mx_storage_fault(arrays[i]->storage) : NULL;
  return fault;
}

void mx_array_spoil(mx_array *array, mx_fault *fault) {
  // An array that was written in place keeps what it had, so a failed update loses no weights.
  if (array->storage->object.references == 1)
    mx_array_zero(array);
  mx_storage_set_fault(array->storage, fault);
}

void mx_arrays_free(mx_array **items, int count) {
  for (int i = 0; items && i < count; i++)
    mx_release(items[i]);
  free((void *)items);
}
