#include "api/mx/arguments.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "graph/tape.h"

// `names` is the text of the macro's arguments.
int mx_c_check_pointers(const char *names, const void *const *pointers, int count) {
  for (int i = 0; i < count; i++) {
    names += strspn(names, ", ");
    int length = (int)strcspn(names, ",");
    if (!pointers[i])
      return mx_fail("%.*s is NULL", length, names);
    names += length;
  }
  return 0;
}

int mx_c_check_list(const char *name, const void *items, int64_t count) {
  if (count < 0 || count > INT_MAX)
    return mx_fail("%s cannot have %" PRId64 " items", name, count);
  return count && !items ? mx_fail("%s is NULL", name) : 0;
}

int mx_c_check_items(const char *name, const void *const *items, int64_t count) {
  MX_TRY(mx_c_check_list(name, (const void *)items, count));
  for (int i = 0; i < count; i++)
    if (!items[i])
      return mx_fail("%s[%d] is NULL", name, i);
  return 0;
}

int mx_c_check_array(const char *name, const mx_array *array) {
  MX_TRY(mx_c_check_handle(MX_C_ARRAY, name, array));
  return array->storage ? 0 : mx_fail("%s is an array without a shape or elements", name);
}

int mx_c_check_arrays(const char *name, const NDArrayHandle *handles, int64_t count) {
  MX_TRY(mx_c_check_handles(MX_C_ARRAY, name, handles, count, false));
  for (int i = 0; i < count; i++)
    if (!mx_c_optional(handles[i]))
      return mx_fail("%s[%d] is an array without a shape or elements", name, i);
  return 0;
}

static int64_t item_at(const void *items, mx_c_width width, int64_t index) {
  if (width == MX_C_UINT32)
    return ((const uint32_t *)items)[index];
  return width == MX_C_INT ? ((const int *)items)[index] : ((const int64_t *)items)[index];
}

static int read_sizes(const void *sizes, mx_c_width width, int64_t begin, int64_t ndim,
                      mx_shape *shape) {
  if (ndim < 0 || ndim > MX_MAX_DIMS)
    return mx_fail("a shape has from 0 to %d axes, not %" PRId64, MX_MAX_DIMS, ndim);
  MX_TRY(mx_c_check_list("the list of sizes", sizes, ndim));
  *shape = (mx_shape){.ndim = (int)ndim};
  for (int axis = 0; axis < ndim; axis++)
    shape->dim[axis] = item_at(sizes, width, begin + axis);
  return 0;
}

int mx_c_read_shape(const void *sizes, mx_c_width width, int64_t ndim, mx_shape *shape) {
  return read_sizes(sizes, width, 0, ndim, shape);
}

int mx_c_shape_at(const mx_c_shapes *shapes, int index, mx_shape *shape) {
  MX_TRY(mx_c_check_list("the list of where shapes start", shapes->starts, shapes->count));
  int64_t begin = item_at(shapes->starts, shapes->start_width, index);
  int64_t end = item_at(shapes->starts, shapes->start_width, index + 1);
  if (begin < 0 || end < begin)
    return mx_fail("shape %d cannot run from item %" PRId64 " to %" PRId64, index, begin, end);
  return read_sizes(shapes->sizes, shapes->size_width, begin, end - begin, shape);
}

int mx_c_read_request(uint32_t code, int *request) {
  enum { WRITE_IN_PLACE = 2 };
  *request = code == WRITE_IN_PLACE ? MX_GRAD_WRITE : (int)code;
  return code > MX_GRAD_ADD ? mx_fail("%u is not the code of a gradient request", code) : 0;
}
