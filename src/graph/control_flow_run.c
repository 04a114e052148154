// Control flow as compositions. foreach unrolls on any builder, so it is planned like any graph.
// The other two read their conditions, so they need one that computes.
#include "graph/control_flow.h"
#include "ops/core.h"
#include "ops/shape.h"

static const mx_control_flow *self_of(const mx_call *call) {
  return (const mx_control_flow *)call->op->owner;
}

// `values` stand for the node's inputs.
static mx_arrays run_body(mx_builder *b, const mx_body *body, mx_array *const *values) {
  mx_arrays inputs = mx_builder_list(b, body->graph.variables.count, NULL);
  for (int i = 0; i < inputs.count; i++)
    inputs.items[i] = values[body->inputs[i]];
  return mx_graph_apply(b, &body->graph, inputs, NULL);
}

static bool holds(mx_builder *b, const mx_body *condition, mx_array *const *values) {
  mx_arrays result = run_body(b, condition, values);
  if (!b->failed && mx_array_size(*result.items) != 1)
    mx_builder_fail(b, "its condition has shape %s, not one element",
                    MX_SHAPE_TEXT(&result.items[0]->shape));
  bool truth = false;
  const mx_array *flag = b->failed ? NULL : mx_fn_cast_to(b, *result.items, MX_BOOL);
  return !b->failed && mx_builder_check(b, mx_array_read(flag, &truth, sizeof truth)) && truth;
}

// A loop in progress: the inputs of the next step, and what each earlier step gave.
typedef struct {
  const mx_control_flow *self;
  mx_arrays values;
  MX_LIST(mx_arrays) steps;
} loop;

static void step(mx_builder *b, loop *job, const mx_body *body) {
  mx_arrays results = run_body(b, body, job->values.items);
  for (int k = job->self->stacked_count; k < results.count; k++)
    job->values.items[job->self->state_inputs[k - job->self->stacked_count]] = results.items[k];
  if (!b->failed)
    mx_builder_check(b, MX_PUSH(&job->steps, results));
}

// The outputs, with zeros below the steps' rows up to `length`. `like` gives rows their shapes.
static mx_arrays finish(mx_builder *b, loop *job, mx_arrays like, int64_t length) {
  const mx_control_flow *self = job->self;
  mx_arrays outputs = mx_builder_list(b, self->made.op.output_count, NULL);
  for (int k = 0; !b->failed && k < MX_MIN(self->stacked_count, like.count); k++) {
    const mx_array *row = like.items[k];
    int64_t taken = job->steps.count, width = mx_array_size(row);
    mx_arrays parts = mx_builder_list(b, taken + (taken < length), NULL);
    for (int i = 0; !b->failed && i < taken; i++) {
      mx_array *own = job->steps.items[i].items[k];
      if (!mx_shape_equal(&own->shape, &row->shape))
        mx_builder_fail(b, "output %d has shape %s in step %d, but %s in the first", k,
                        MX_SHAPE_TEXT(&own->shape), i, MX_SHAPE_TEXT(&row->shape));
      parts.items[i] = mx_fn_view(b, own, MX_SHAPE(1, width));
    }
    if (!b->failed && taken < length)
      parts.items[taken] = mx_fn_zeros(b, MX_SHAPE(length - taken, width), row->dtype);
    mx_shape whole = {row->shape.ndim + 1, {length}};
    if (whole.ndim > MX_MAX_DIMS)
      mx_builder_fail(b, "output %d has too many axes to be stacked", k);
    for (int axis = 1; !b->failed && axis < whole.ndim; axis++)
      whole.dim[axis] = row->shape.dim[axis - 1];
    if (!b->failed)
      outputs.items[k] = mx_fn_view(b, mx_op__join(b, parts, .axis = 0), whole);
  }
  for (int k = self->stacked_count; !b->failed && k < outputs.count; k++)
    outputs.items[k] = job->values.items[self->state_inputs[k - self->stacked_count]];
  free(job->steps.items);
  return outputs;
}

mx_arrays mx_foreach_compose(mx_builder *b, const mx_call *call) {
  loop job = {self_of(call), mx_builder_list(b, call->in_count, call->in)};
  int sliced = job.self->sliced_count;
  int64_t length = call->in[0]->shape.ndim ? call->in[0]->shape.dim[0] : 0;
  mx_arrays *rows = mx_builder_alloc(b, sliced, sizeof *rows);
  for (int k = 0; !b->failed && k < sliced; k++) {
    const mx_shape *shape = &call->in[k]->shape;
    if (length == 0 || shape->ndim == 0 || shape->dim[0] != length)
      mx_builder_fail(b, "all data must have the same rows, and some; but data %d has shape %s", k,
                      MX_SHAPE_TEXT(shape));
    rows[k] = mx_op_SliceChannel(b, call->in[k], .num_outputs = length, .axis = 0);
  }
  for (int64_t i = 0; !b->failed && i < length; i++) {
    for (int k = 0; k < sliced; k++)
      job.values.items[k] =
          mx_fn_view(b, rows[k].items[i], mx_row_shape(&call->in[k]->shape, b->np_shape));
    step(b, &job, job.self->bodies);
  }
  return finish(b, &job, job.steps.count ? job.steps.items[0] : (mx_arrays){0}, length);
}

mx_arrays mx_while_loop_compose(mx_builder *b, const mx_call *call) {
  loop job = {self_of(call), mx_builder_list(b, call->in_count, call->in)};
  const mx_body *condition = &job.self->bodies[0], *body = &job.self->bodies[1];
  while (mx_builder_must_compute(b) && job.steps.count < job.self->max_iterations &&
         holds(b, condition, job.values.items))
    step(b, &job, body);
  mx_builder inference = {.np_shape = b->np_shape};
  mx_arrays like = job.steps.count ? job.steps.items[0] : (mx_arrays){0};
  if (!job.steps.count && job.self->stacked_count && !b->failed)
    like = run_body(&inference, body, call->in);
  mx_builder_check(b, inference.failed);
  mx_arrays outputs = finish(b, &job, like, job.self->max_iterations);
  mx_builder_close(&inference);
  return outputs;
}

mx_arrays mx_cond_compose(mx_builder *b, const mx_call *call) {
  const mx_body *bodies = self_of(call)->bodies;
  bool truth = mx_builder_must_compute(b) && holds(b, &bodies[0], call->in);
  return run_body(b, &bodies[truth ? 1 : 2], call->in);
}

mx_arrays mx_graph_call_compose(mx_builder *b, const mx_call *call) {
  return run_body(b, self_of(call)->bodies, call->in);
}
