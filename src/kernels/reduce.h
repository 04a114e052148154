// What the kernels of reductions share. The output has the input's rank, with 1 on the reduced
// axes.
#pragma once

#include "kernels/loop.h"
#include "op/kernel.h"
#include "ops/core.h"

// NORM is a SUM of squares, with its root taken last.
typedef enum { SUM, NORM, PRODUCT, MAXIMUM, MINIMUM } mx_combiner;

typedef struct {
  mx_combiner how;
  mx_loop kept;    // over the outputs; its operands are the input and the output
  mx_loop reduced; // over the inputs of one output
  bool keeps_last; // neighbouring outputs have neighbouring inputs
  const void *input;
  void *output;
} mx_reduction;

static inline void mx_reduction_describe(mx_reduction *job, const mx_call *call) {
  const mx_op *op = call->op;
  const mx_shape *from = &call->in[0]->shape, *to = &call->out[0]->shape;
  job->how = op == &mx_def__sum    ? SUM
             : op == &mx_def__norm ? NORM
             : op == &mx_def__prod ? PRODUCT
             : op == &mx_def__max  ? MAXIMUM
                                   : MINIMUM;
  job->input = call->in[0]->data;
  job->output = call->out[0]->data;
  mx_shape reduced = *from, strides = mx_shape_strides(from);
  for (int axis = 0; axis < from->ndim; axis++)
    if (to->dim[axis] == from->dim[axis])
      reduced.dim[axis] = 1;
  mx_loop_start(&job->kept, to);
  mx_loop_add(&job->kept, strides.dim);
  mx_loop_add_broadcast(&job->kept, to);
  mx_loop_simplify(&job->kept);
  mx_loop_start(&job->reduced, &reduced);
  mx_loop_add(&job->reduced, strides.dim);
  mx_loop_simplify(&job->reduced);
  job->keeps_last = mx_shape_size(to) > 1 && mx_loop_step(&job->kept, 0) == 1;
}
