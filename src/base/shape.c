#include "base/shape.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"

int mx_shape_from(mx_shape *shape, int64_t ndim, const int64_t *dim) {
  if (ndim < 0 || ndim > MX_MAX_DIMS)
    return mx_fail("%" PRId64 " axes, where the limit is %d", ndim, MX_MAX_DIMS);
  *shape = (mx_shape){.ndim = (int)ndim};
  for (int axis = 0; axis < ndim; axis++)
    shape->dim[axis] = dim[axis];
  return 0;
}

bool mx_shape_known(const mx_shape *shape) {
  bool known = shape->ndim >= 0;
  for (int axis = 0; known && axis < shape->ndim; axis++)
    known = shape->dim[axis] >= 0;
  return known;
}

int mx_shape_check(const mx_shape *shape) {
  if (!mx_shape_known(shape))
    return mx_fail("the shape %s has a negative or unknown size", MX_SHAPE_TEXT(shape));
  int64_t bytes = sizeof(double);
  for (int axis = 0; axis < shape->ndim; axis++)
    if (__builtin_mul_overflow(bytes, MX_MAX(shape->dim[axis], 1), &bytes))
      return mx_fail("the shape %s has too many elements", MX_SHAPE_TEXT(shape));
  return 0;
}

mx_shape mx_shape_strides(const mx_shape *shape) {
  mx_shape strides = {.ndim = shape->ndim};
  int64_t stride = 1;
  for (int axis = shape->ndim - 1; axis >= 0; axis--) {
    strides.dim[axis] = stride;
    stride *= shape->dim[axis];
  }
  return strides;
}

bool mx_shape_broadcast(mx_shape *shape, const mx_shape *other) {
  mx_shape result = {.ndim = MX_MAX(shape->ndim, other->ndim)};
  for (int back = 1; back <= result.ndim; back++) {
    int64_t a = back <= shape->ndim ? shape->dim[shape->ndim - back] : 1;
    int64_t b = back <= other->ndim ? other->dim[other->ndim - back] : 1;
    if (a != b && a != 1 && b != 1)
      return false;
    result.dim[result.ndim - back] = a == 1 ? b : a;
  }
  *shape = result;
  return true;
}

bool mx_shape_merge(mx_shape *shape, const mx_shape *other) {
  if (other->ndim < 0)
    return true;
  mx_shape result = shape->ndim < 0 ? *other : *shape;
  if (result.ndim != other->ndim)
    return false;
  for (int axis = 0; axis < result.ndim; axis++) {
    if (result.dim[axis] < 0)
      result.dim[axis] = other->dim[axis];
    else if (other->dim[axis] >= 0 && other->dim[axis] != result.dim[axis])
      return false;
  }
  *shape = result;
  return true;
}

mx_shape_words mx_shape_describe(const mx_shape *shape) {
  mx_shape_words words = {"None"};
  if (shape->ndim < 0)
    return words;
  size_t room = sizeof words.text, used = snprintf(words.text, room, "(");
  for (int axis = 0; axis < shape->ndim; axis++) {
    const char *gap = axis ? ", " : "";
    if (shape->dim[axis] == MX_NONE)
      used += snprintf(words.text + used, room - used, "%sNone", gap);
    else
      used += snprintf(words.text + used, room - used, "%s%" PRId64, gap, shape->dim[axis]);
  }
  snprintf(words.text + used, room - used, "%s", shape->ndim == 1 ? ",)" : ")");
  return words;
}
