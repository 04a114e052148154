// An array seen as lines along one axis, for kernels that treat each line by itself.
#pragma once

#include "base/literal.h"
#include "base/shape.h"

// The array is (outer, length, inner). Lines are numbered in row-major order of (outer, inner).
typedef struct {
  int64_t outer, length, inner;
} mx_lines;

static inline mx_lines mx_lines_along(const mx_shape *shape, int axis) {
  return MX_LITERAL(mx_lines, mx_shape_span(shape, 0, axis), shape->dim[axis],
                    mx_shape_span(shape, axis + 1, shape->ndim));
}

static inline int64_t mx_lines_count(const mx_lines *lines) {
  return lines->outer * lines->inner;
}

// The offset of a line's first element. The others follow `inner` apart.
static inline int64_t mx_lines_start(const mx_lines *lines, int64_t line) {
  return line / lines->inner * lines->length * lines->inner + line % lines->inner;
}

// Vector code takes strided lines a bundle at a time: neighbours whose elements lie side by side.
enum { MX_BUNDLE = 128 };

// The size of the bundle that starts at `line` and stops before `end`.
static inline int64_t mx_lines_bundle(const mx_lines *lines, int64_t line, int64_t end) {
  int64_t beside = lines->inner - line % lines->inner;
  int64_t width = beside < end - line ? beside : end - line;
  return width < MX_BUNDLE ? width : MX_BUNDLE;
}
