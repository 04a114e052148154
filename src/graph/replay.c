// mx_program_replay, with the choice of layout. A value may exist channels-first, as the program
// has it, or channels-last, or both; the missing form is made by a transposition when a step asks
// for it. Gradients are taken afterwards, so the backward pass follows the same layout.
#include "graph/program.h"

#include <string.h>

#include "op/kernel.h"
#include "op/params.h"
#include "ops/core.h"
#include "ops/shape.h"

typedef struct {
  mx_array *first, *last;
  bool made_last; // the step that made it ran channels-last
} forms;

typedef struct {
  mx_builder *b;
  forms *values;
  bool chooses_layout;
} replay;

static mx_array *move_channels(mx_builder *b, mx_array *array, bool to_last) {
  mx_shape axes = {.ndim = array->shape.ndim};
  for (int axis = 1; axis < axes.ndim; axis++)
    axes.dim[axis] = to_last ? axis + 1 : axis - 1;
  axes.dim[to_last ? axes.ndim - 1 : 1] = to_last ? 1 : axes.ndim - 1;
  return b->failed ? &mx_placeholder : mx_fn_permute(b, array, axes);
}

static mx_array *channels_first(const replay *job, const mx_array *value) {
  if (!value)
    return NULL;
  forms *known = &job->values[value->slot];
  if (!known->first)
    known->first = move_channels(job->b, known->last, false);
  return known->first;
}

// A value with fewer than `ndim` axes is one that broadcasts, and is padded first.
static mx_array *channels_last(const replay *job, const mx_array *value, int ndim) {
  forms *known = &job->values[value->slot];
  if (value->shape.ndim < ndim) {
    mx_shape padded = {.ndim = ndim};
    for (int axis = 0, added = ndim - value->shape.ndim; axis < ndim; axis++)
      padded.dim[axis] = axis < added ? 1 : value->shape.dim[axis - added];
    mx_array *view = mx_op__view(job->b, channels_first(job, value), .shape = padded);
    return move_channels(job->b, view, true);
  }
  if (!known->last)
    known->last = move_channels(job->b, known->first, true);
  return known->last;
}

static bool is_elementwise(const mx_op *op) {
  return (op->map && !op->mutates) || op == &mx_def_Cast || op == &mx_def__copy;
}

// A second input of this name is an image too.
static bool has_addend(const mx_call *call) {
  return call->in_count > 1 && call->in[1] && strcmp(call->op->inputs[1].name, "addend") == 0;
}

// How many inputs, from the first, the step takes channels-last.
static int count_last_inputs(const replay *job, const mx_call *call) {
  const mx_op *op = call->op;
  if (op->layout_param && !MX_PARAM_AT(int64_t, call->params, op->layout_param) &&
      call->in[0]->shape.ndim >= 3 && job->chooses_layout)
    return op->prefers_channels_last || job->values[call->in[0]->slot].made_last
               ? 1 + has_addend(call)
               : 0;
  if ((op == &mx_def__max || op == &mx_def__min) && mx_array_size(call->out[0]) == 1)
    return job->values[call->in[0]->slot].made_last;
  for (int i = 0; is_elementwise(op) && call->out_count == 1 && i < call->in_count; i++)
    if (job->values[call->in[i]->slot].made_last &&
        mx_shape_equal(&call->in[i]->shape, &call->out[0]->shape))
      return call->in_count;
  for (int i = 0; (op == &mx_def__join || op == &mx_def__window) && i < call->in_count; i++)
    if (job->values[call->in[i]->slot].made_last)
      return call->in_count;
  return 0;
}

static void put_second_last(mx_shape *list) {
  int64_t second = list->dim[1];
  for (int k = 1; k < list->ndim; k++)
    list->dim[k] = k + 1 < list->ndim ? list->dim[k + 1] : second;
}

// Rewrites a copy of a call's parameters for channels-last images.
static void flip(const mx_call *call, void *params) {
  if (call->op->layout_param) {
    MX_PARAM_AT(int64_t, params, call->op->layout_param) = true;
  } else if (call->op == &mx_def__join) {
    int64_t *axis = &((mx_params__join *)params)->axis;
    *axis = *axis == 1 ? call->out[0]->shape.ndim - 1 : MX_MAX(*axis - 1, 0);
  } else if (call->op == &mx_def__window) {
    mx_params__window *window = params;
    put_second_last(&window->begin);
    put_second_last(&window->step);
    put_second_last(&window->shape);
  }
}

static void replay_step(const replay *job, const mx_call *call) {
  mx_builder *b = job->b;
  int last_inputs = count_last_inputs(job, call);
  mx_arrays in = mx_builder_list(b, call->in_count, NULL);
  for (int i = 0; i < in.count; i++)
    in.items[i] = i < last_inputs ? channels_last(job, call->in[i], call->out[0]->shape.ndim)
                                  : channels_first(job, call->in[i]);
  void *flipped = NULL;
  if (last_inputs && mx_builder_check(b, !(flipped = mx_params_copy(call->op, call->params))))
    flip(call, flipped);
  mx_arrays out = mx_apply_all(b, call->op, flipped ? flipped : call->params, in);
  mx_params_free(call->op, flipped);
  for (int i = 0; call->op->mutates && i < in.count; i++)
    if (in.items[i] && call->op->inputs[mx_op_input_port(call->op, i)].mutated)
      job->values[call->in[i]->slot] = (forms){.first = in.items[i]}; // the other is stale now
  for (int i = 0; i < out.count && !b->failed; i++)
    job->values[call->out[i]->slot] = last_inputs && i == 0
                                          ? (forms){.last = out.items[i], .made_last = true}
                                          : (forms){.first = out.items[i]};
}

mx_arrays mx_program_replay(mx_builder *b, const mx_program *program, mx_arrays inputs,
                            mx_arrays results, bool chooses_layout) {
  replay job = {b, mx_builder_alloc(b, program->values.count, sizeof(forms)),
                chooses_layout && mx_kernel_fast_enabled()};
  mx_arrays replayed = mx_builder_list(b, results.count, NULL);
  for (int i = 0; i < inputs.count && !b->failed; i++)
    job.values[i].first = inputs.items[i];
  for (int i = 0; i < program->steps.count && !b->failed; i++) {
    mx_op_use outer = mx_op_use_set(program->steps.items[i].use);
    replay_step(&job, &program->steps.items[i].call);
    mx_op_use_set(outer);
  }
  for (int i = 0; i < replayed.count && !b->failed; i++)
    replayed.items[i] = channels_first(&job, results.items[i]);
  return replayed;
}
