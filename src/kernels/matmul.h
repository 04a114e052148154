// The sizes of a call of _matmul, for its kernels.
#pragma once

#include "op/kernel.h"
#include "ops/core.h"

// `batch` products of (rows, depth) by (depth, columns), after any transposition.
typedef struct {
  int64_t batch, rows, columns, depth;
  bool transpose_a, transpose_b;
  mx_dtype dtype;
  const void *lhs, *rhs;
  void *product;
} mx_matmul;

static inline mx_matmul mx_matmul_describe(const mx_call *call) {
  const mx_params__matmul *params = call->params;
  const mx_shape *shape = &call->out[0]->shape;
  int last = shape->ndim - 1;
  return (mx_matmul){.batch = mx_shape_span(shape, 0, last - 1),
                     .rows = shape->dim[last - 1],
                     .columns = shape->dim[last],
                     .depth = call->in[0]->shape.dim[last - params->transpose_a],
                     .transpose_a = params->transpose_a,
                     .transpose_b = params->transpose_b,
                     .dtype = call->out[0]->dtype,
                     .lhs = call->in[0]->data,
                     .rhs = call->in[1]->data,
                     .product = call->out[0]->data};
}
