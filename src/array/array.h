// Arrays: dense and row-major, or sparse (array/sparse.h). One without storage stands for a value
// whose elements do not exist: during inference, while a plan is traced, or where the tape needs
// only a shape.
#pragma once

#include "array/device.h"
#include "array/storage.h"
#include "base/alloc.h"
#include "base/dtype.h"
#include "base/shape.h"
#include "mxnet/c_binding_types.h"

// The part of a tape node (graph/tape.h) that arrays and the dispatcher need.
typedef struct {
  mx_object object;
  bool spent; // a backward pass freed it: its outputs are constants now
} mx_origin;

// The values are MXNet's codes.
typedef enum { MX_DENSE = 0, MX_ROW_SPARSE = 1, MX_CSR = 2 } mx_stype;

struct mx_array {
  mx_object object;
  mx_shape shape;
  mx_dtype dtype;
  mx_device device;
  mx_stype stype;
  mx_storage *storage;
  void *data;        // the first element, inside `storage`
  mx_origin *origin; // the tape node that made this array, or the variable that it is
  int origin_output;
  int slot; // its place in the plan being traced
};

// A dense array with unspecified elements.
mx_array *mx_array_new(const mx_shape *shape, mx_dtype dtype, mx_device device);

// An array without storage, and the call that gives it some.
mx_array *mx_array_describe(const mx_shape *shape, mx_dtype dtype, mx_device device);
int mx_array_allocate(mx_array *array);

// Without storage, and like the array in all else.
mx_array *mx_array_outline(const mx_array *array);

// A dense copy with no history. It does not take on a fault.
mx_array *mx_array_copy(const mx_array *array, mx_dtype dtype, mx_device device);

// Another handle on the same elements, with no history.
mx_array *mx_array_alias(const mx_array *array);

static inline int64_t mx_array_size(const mx_array *array) {
  return mx_shape_size(&array->shape);
}

static inline size_t mx_array_bytes(const mx_array *array) {
  return mx_array_size(array) * mx_dtype_size(array->dtype);
}

// Whether a gradient can flow back through the array.
static inline bool mx_array_recorded(const mx_array *array) {
  return array && array->origin && !array->origin->spent;
}

// Announces a write of all the array's elements.
static inline void mx_array_will_overwrite(mx_array *array) {
  mx_storage_will_change(array->storage, array->stype != MX_DENSE ||
                                             mx_array_bytes(array) == array->storage->bytes);
}

// Copy all elements out and in; `bytes` must be the array's size. Reading raises a pending fault.
int mx_array_read(const mx_array *array, void *to, size_t bytes);
int mx_array_write(mx_array *array, const void *from, size_t bytes);

static inline mx_address mx_array_address(const mx_array *array) {
  return (mx_address){array->device, array->data, array->storage};
}

// For kernels. The first copies the elements between arrays of one size on any devices; if the
// dtypes or the storage types differ, the host converts them. A sparse array then leaves out zeros.
int mx_array_convert(mx_array *to, const mx_array *from);
int mx_array_zero(mx_array *array);

// The same as a user's write: the arrays may overlap, and a pending fault passes on. A device's
// failure becomes a fault too.
void mx_array_assign(mx_array *to, const mx_array *from);

// The array, retained, if it is dense and in the host's memory, or else a copy that is. Raises a
// pending fault.
mx_array *mx_array_on_host(const mx_array *array);

// The first pending fault of the arrays, some of which may be NULL; retained, or NULL.
mx_fault *mx_fault_among(mx_array *const *arrays, int count);
// Leaves a fault, and zeros, in an array that could not be computed.
void mx_array_spoil(mx_array *array, mx_fault *fault);

// Releases `count` arrays, some of which may be NULL, and frees the list.
void mx_arrays_free(mx_array **items, int count);
