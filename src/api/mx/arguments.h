// Checks and conversions of what callers of MXNet's C API pass. A handle is the object itself: an
// mx_array, mx_symbol, mx_cached_op or mx_executor.
#pragma once

#include "api/mx/handles.h"
#include "array/array.h"
#include "mxnet/c_api.h"
#include "mxnet/c_binding_api.h"

// Each macro returns -1 from the caller, with the argument named, unless its condition holds.

// None of the pointers is NULL.
#define MX_NEED(...) \
  MX_TRY(mx_c_check_pointers(#__VA_ARGS__, (const void *[]){__VA_ARGS__}, \
                             MX_COUNT(((const void *[]){__VA_ARGS__}))))
// The count fits an int, and the list is there unless it is empty.
#define MX_NEED_LIST(items, count) MX_TRY(mx_c_check_list(#items, (const void *)(items), count))
// The same, and no item is NULL.
#define MX_NEED_ITEMS(items, count) \
  MX_TRY(mx_c_check_items(#items, (const void *const *)(items), count))
// The handles are arrays that have elements, which those of MXNDArrayCreateNone do not.
#define MX_NEED_ARRAY(handle) MX_TRY(mx_c_check_array(#handle, handle))
#define MX_NEED_ARRAYS(handles, count) MX_TRY(mx_c_check_arrays(#handles, handles, count))

int mx_c_check_pointers(const char *names, const void *const *pointers, int count);
int mx_c_check_list(const char *name, const void *items, int64_t count);
int mx_c_check_items(const char *name, const void *const *items, int64_t count);
int mx_c_check_array(const char *name, const mx_array *array);
int mx_c_check_arrays(const char *name, const NDArrayHandle *handles, int64_t count);

static inline mx_arrays mx_c_arrays(NDArrayHandle *handles, int64_t count) {
  return (mx_arrays){(mx_array **)handles, (int)count};
}

static inline mx_strings mx_c_strings(const char **items, int64_t count) {
  return (mx_strings){(char **)items, (int)count};
}

// The array, or NULL if it is NULL or has no elements.
static inline mx_array *mx_c_optional(mx_array *array) {
  return array && array->storage ? array : NULL;
}

// Most functions on shapes come in three forms, which differ in the type of a size.
typedef enum { MX_C_UINT32, MX_C_INT, MX_C_INT64 } mx_c_width;
#define MX_C_WIDTH(Size) \
  _Generic((Size)0, uint32_t: MX_C_UINT32, int: MX_C_INT, int64_t: MX_C_INT64)

int mx_c_read_shape(const void *sizes, mx_c_width width, int64_t ndim, mx_shape *shape);

// Named shapes, end to end: shape i is `sizes` from `starts[i]` up to `starts[i + 1]`.
typedef struct {
  int64_t count;
  const char **names;
  const void *starts, *sizes;
  mx_c_width start_width, size_width;
} mx_c_shapes;

int mx_c_shape_at(const mx_c_shapes *shapes, int index, mx_shape *shape);

// Reads the code of a gradient request, of which MXNet has one more, for writes in place.
int mx_c_read_request(uint32_t code, int *request);
