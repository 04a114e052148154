#include "array/array.h"

#include <string.h>

#include "base/threads.h"

static void destroy_array(void *self) {
  mx_array *array = self;
  mx_release(array->storage);
  mx_release(array->origin);
  free(array);
}

mx_array *mx_array_describe(const mx_shape *shape, mx_dtype dtype, mx_device device) {
  mx_array *array = mx_alloc_raw(sizeof *array);
  if (!array)
    return NULL;
  mx_object_init(&array->object, destroy_array);
  array->shape = *shape;
  array->dtype = dtype;
  array->device = device;
  array->storage = NULL;
  array->data = NULL;
  array->origin = NULL;
  array->origin_output = 0;
  array->slot = -1;
  return array;
}

int mx_array_allocate(mx_array *array) {
  MX_TRY(mx_shape_check(&array->shape));
  array->storage = mx_storage_new(mx_array_bytes(array));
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

mx_array *mx_array_alias(const mx_array *array) {
  mx_array *alias = mx_array_describe(&array->shape, array->dtype, array->device);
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

static void convert(conversion job, int64_t count, bool may_overlap) {
  mx_parallel_for(count, may_overlap ? INT64_MAX : 4 * MX_GRAIN, convert_range, &job);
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
  convert((conversion){to, array->data, array->dtype, array->dtype}, mx_array_size(array), false);
  return 0;
}

int mx_array_write(mx_array *array, const void *from, size_t bytes) {
  MX_TRY(check_bytes(array, bytes));
  mx_array_will_overwrite(array);
  convert((conversion){array->data, from, array->dtype, array->dtype}, mx_array_size(array), false);
  return 0;
}

void mx_array_convert(mx_array *to, const mx_array *from) {
  convert((conversion){to->data, from->data, to->dtype, from->dtype}, mx_array_size(to),
          to->storage && to->storage == from->storage);
}

void mx_array_assign(mx_array *to, const mx_array *from) {
  if (to->data == from->data)
    return;
  mx_fault *fault = mx_storage_fault(from->storage);
  mx_array_will_overwrite(to);
  if (fault)
    mx_storage_set_fault(to->storage, fault);
  mx_release(fault);
  mx_array_convert(to, from);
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
    memset(array->data, 0, mx_array_bytes(array));
  mx_storage_set_fault(array->storage, fault);
}

void mx_arrays_free(mx_array **items, int count) {
  for (int i = 0; items && i < count; i++)
    mx_release(items[i]);
  free((void *)items);
}
