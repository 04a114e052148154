// Reductions over any set of axes. The output has the input's rank, with 1 on the reduced axes.
#include <math.h>

#include "base/threads.h"
#include "kernels/loop.h"
#include "op/kernel.h"
#include "ops/core.h"

// NORM is a SUM of squares, with its root taken last.
typedef enum { SUM, NORM, PRODUCT, MAXIMUM, MINIMUM } combiner;

// Outputs are made a tile at a time. If the last axis is kept, a tile is a run along it, and each
// step of `reduced` adds a row to the run. If not, a tile is one output, which folds whole rows.
enum { TILE = 256, LANES = 32 };

typedef struct {
  combiner how;
  mx_loop kept;    // over the outputs; its operands are the input and the output
  mx_loop reduced; // over the inputs of one output
  bool keeps_last;
  const void *input;
  void *output;
} reduction;

#define MX_TEMPLATE "kernels/ref/reduce.tpl.h"
#define MX_TEMPLATE_INT64
#include "kernels/each_real.h"

static void split_axes(reduction *job, const mx_shape *from, const mx_shape *to) {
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

static int run_reduce(const mx_call *call) {
  const mx_op *op = call->op;
  reduction job = {.input = call->in[0]->data, .output = call->out[0]->data};
  job.how = op == &mx_def__sum    ? SUM
            : op == &mx_def__norm ? NORM
            : op == &mx_def__prod ? PRODUCT
            : op == &mx_def__max  ? MAXIMUM
                                  : MINIMUM;
  split_axes(&job, &call->in[0]->shape, &call->out[0]->shape);
  return MX_BY_WIDE(call->in[0]->dtype, reduce)(&job);
}

const mx_kernel mx_ref_reduce = {MX_REALS | MX_ONLY(MX_INT64), .run = run_reduce};
