// Shapes, and the short lists of integers (axes, strides, kernel sizes) that share their form.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MX_MAX_DIMS = 16 };

// Python's None, as an integer parameter or an item of a list.
#define MX_NONE INT64_MIN

// During inference -1 stands for an unknown size, and `ndim` -1 for an unknown shape.
typedef struct {
  int ndim;
  int64_t dim[MX_MAX_DIMS];
} mx_shape;

#define MX_SHAPE(...) \
  ((mx_shape){(int)(sizeof(int64_t[]){__VA_ARGS__} / sizeof(int64_t)), {__VA_ARGS__}})
#define MX_SHAPE_UNKNOWN ((mx_shape){.ndim = -1})

// Fails past MX_MAX_DIMS.
int mx_shape_from(mx_shape *shape, int64_t ndim, const int64_t *dim);

// The product of the sizes of axes [begin, end). The shape must have passed mx_shape_check.
static inline int64_t mx_shape_span(const mx_shape *shape, int begin, int end) {
  int64_t size = 1;
  for (int axis = begin; axis < end; axis++)
    size *= shape->dim[axis];
  return size;
}

static inline int64_t mx_shape_size(const mx_shape *shape) {
  return mx_shape_span(shape, 0, shape->ndim);
}

static inline bool mx_shape_equal(const mx_shape *a, const mx_shape *b) {
  bool equal = a->ndim == b->ndim;
  for (int axis = 0; equal && axis < a->ndim; axis++)
    equal = a->dim[axis] == b->dim[axis];
  return equal;
}

bool mx_shape_known(const mx_shape *shape);

// Fails unless every size is known and any product of them, in bytes, fits 63 bits.
int mx_shape_check(const mx_shape *shape);

// The distance in elements between neighbours along each axis of a row-major array.
mx_shape mx_shape_strides(const mx_shape *shape);

// Widens `shape` by NumPy's broadcasting rule; false if the two do not agree.
bool mx_shape_broadcast(mx_shape *shape, const mx_shape *other);

// Fills the unknown parts of `shape` from `other`; false, with no change, if they disagree.
bool mx_shape_merge(mx_shape *shape, const mx_shape *other);

typedef struct {
  char text[MX_MAX_DIMS * 22 + 8];
} mx_shape_words;
mx_shape_words mx_shape_describe(const mx_shape *shape);

// "(2, 3)", valid until the end of the enclosing full expression.
#define MX_SHAPE_TEXT(shape) (mx_shape_describe(shape).text)
