// Vectors of float32 through the binding API, for tests of what lies around the operators.
#pragma once

#include "array/array.h"
#include "check.h"

static inline mx_array *vector_of(int64_t count, float value) {
  mx_array *array = mx_array_new(&MX_SHAPE(count), MX_FLOAT32, MX_HOST);
  REQUIRE(array != NULL);
  for (int64_t i = 0; i < count; i++)
    ((float *)array->data)[i] = value;
  return array;
}

static inline bool holds_only(mx_array *array, float value) {
  bool same = mx_api_array_wait(array) == 0;
  for (int64_t i = 0; same && i < mx_array_size(array); i++)
    same = ((const float *)array->data)[i] == value;
  return same;
}

// The output of an operator that has no parameters. `rhs` is NULL if it has one input.
static inline mx_array *apply(const char *name, mx_array *lhs, mx_array *rhs) {
  int op;
  mx_results results;
  mx_arrays inputs = {(mx_array *[]){lhs, rhs}, rhs ? 2 : 1};
  REQUIRE(mx_api_op_find(name, &op) == 0);
  REQUIRE(mx_api_op_invoke(op, inputs, (mx_args){0}, (mx_arrays){0}, &results) == 0);
  mx_array *output = results.items[0];
  free((void *)results.items);
  return output;
}

// Makes the array a variable, and returns its gradient.
static inline mx_array *attach_gradient(mx_array *variable) {
  mx_array *gradient = vector_of(mx_array_size(variable), 0);
  REQUIRE(mx_api_mark_variable(variable, gradient, 1) == 0);
  return gradient;
}

static inline mx_status backward(mx_array *head, bool keep_tape) {
  return mx_api_backward((mx_arrays){&head, 1}, (mx_arrays){0}, keep_tape, true);
}
