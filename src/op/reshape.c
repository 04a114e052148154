// The shape codes of Reshape.
#include "op/formula.h"
#include "ops/core.h"

enum { KEEP = 0, INFER = -1, KEEP_REST = -2, MERGE = -3, SPLIT = -4 };

static mx_shape reversed(mx_shape shape) {
  mx_shape result = {.ndim = shape.ndim};
  for (int axis = 0; axis < shape.ndim; axis++)
    result.dim[axis] = shape.dim[shape.ndim - 1 - axis];
  return result;
}

static bool split(mx_builder *b, mx_shape *to, int64_t size, int64_t first, int64_t second) {
  if (first == INFER && second > 0)
    first = size / second;
  else if (second == INFER && first > 0)
    second = size / first;
  mx_shape_append(b, to, first);
  mx_shape_append(b, to, second);
  return first >= 0 && second >= 0 && mx_int_mul(b, first, second) == size;
}

// Leaves INFER in place. False if the codes do not fit.
static bool expand_codes(mx_builder *b, const mx_shape *from, const mx_shape *codes, mx_shape *to) {
  int axis = 0;
  for (int at = 0; at < codes->ndim; at++) {
    int64_t code = codes->dim[at];
    if (code > KEEP || code == INFER) {
      mx_shape_append(b, to, code);
      axis++;
    } else if (code == KEEP_REST) {
      while (axis < from->ndim)
        mx_shape_append(b, to, from->dim[axis++]);
    } else if (code == KEEP && axis < from->ndim) {
      mx_shape_append(b, to, from->dim[axis++]);
    } else if (code == MERGE && axis + 1 < from->ndim) {
      mx_shape_append(b, to, from->dim[axis] * from->dim[axis + 1]);
      axis += 2;
    } else if (code == SPLIT && axis < from->ndim && at + 2 < codes->ndim &&
               split(b, to, from->dim[axis], codes->dim[at + 1], codes->dim[at + 2])) {
      axis++;
      at += 2;
    } else {
      return false;
    }
  }
  return true;
}

static bool infer_size(mx_builder *b, mx_shape *shape, int64_t size) {
  int64_t known = 1, *inferred = NULL;
  for (int axis = 0; axis < shape->ndim; axis++) {
    if (shape->dim[axis] != INFER)
      known = mx_int_mul(b, known, shape->dim[axis]);
    else if (inferred)
      return false;
    else
      inferred = &shape->dim[axis];
  }
  if (inferred)
    *inferred = known ? size / known : 0;
  return known * (inferred ? *inferred : 1) == size;
}

mx_shape mx_fn_decode_reshape(mx_builder *b, mx_shape shape, mx_shape codes, bool reverse) {
  mx_shape from = reverse ? reversed(shape) : shape, in_order = reverse ? reversed(codes) : codes;
  mx_shape to = {0};
  if (!expand_codes(b, &from, &in_order, &to) || !infer_size(b, &to, mx_shape_size(&shape)))
    mx_builder_fail(b, "ValueError: an array of shape %s cannot take the shape %s",
                    MX_SHAPE_TEXT(&shape), MX_SHAPE_TEXT(&codes));
  return reverse ? reversed(to) : to;
}
