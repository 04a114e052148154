// What the generated code of the spec's formulas calls. Integer arithmetic and indexing follow
// Python, and fail the builder where Python would raise or 64 bits would overflow.
#pragma once

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "array/sparse.h"
#include "op/builder.h"

int64_t mx_int_add(mx_builder *b, int64_t x, int64_t y);
int64_t mx_int_sub(mx_builder *b, int64_t x, int64_t y);
int64_t mx_int_mul(mx_builder *b, int64_t x, int64_t y);
int64_t mx_int_floordiv(mx_builder *b, int64_t x, int64_t y);
int64_t mx_int_mod(mx_builder *b, int64_t x, int64_t y);

// Compares choices, either of which may be NULL.
static inline bool mx_is(const char *choice, const char *other) {
  return choice && other ? strcmp(choice, other) == 0 : choice == other;
}

// An index from 0 to count - 1, given one that may count from the end. 0 on failure.
int64_t mx_index(mx_builder *b, int64_t index, int64_t count);

// Clamps the bounds of a slice, either of which may be MX_NONE, to begin <= end <= count.
void mx_bounds(int64_t *begin, int64_t *end, int64_t count);

void mx_shape_append(mx_builder *b, mx_shape *shape, int64_t item);
void mx_arrays_append(mx_builder *b, mx_arrays *list, mx_array *item);
void mx_ints_append(mx_builder *b, mx_ints *list, int64_t item);

// The placeholder, and a failure, in place of an absent array.
static inline mx_array *mx_present(mx_builder *b, mx_array *array) {
  return array ? array : mx_builder_fail(b, "a formula uses an absent array");
}

// The gradient that reaches an output, with zeros in place of none.
mx_array *mx_grad_head(mx_builder *b, const mx_grad *grad, int output);
mx_arrays mx_grad_heads(mx_builder *b, const mx_grad *grad);
