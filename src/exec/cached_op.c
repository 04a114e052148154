#include "exec/cached_op.h"

#include <string.h>

#include "array/gpu.h"
#include "base/destructors.h"
#include "base/lock.h"
#include "exec/eager.h"
#include "exec/steady.h"
#include "graph/tape.h"
#include "op/formula.h"
#include "ops/core.h"
#include "ops/sparse_parts.h"
#include "profile/profile.h"

enum { KEPT_PLANS = 64, KEPT_FRAMES = 4 };

struct mx_cached_op {
  mx_object object;
  mx_graph written, graph; // as it was given, and with repeats merged
  mx_observer monitor;
  mx_plan *plans[KEPT_PLANS]; // from the latest used
  bool is_static;
  mx_frame *frames[MX_MAX_GPUS][KEPT_FRAMES]; // steady ones; idle if nothing else holds them
};

void mx_cached_op_destroy(void *self) {
  mx_cached_op *op = self;
  for (int i = 0; i < KEPT_PLANS; i++)
    mx_release(op->plans[i]);
  for (int i = 0; i < MX_MAX_GPUS * KEPT_FRAMES; i++)
    mx_release(op->frames[i / KEPT_FRAMES][i % KEPT_FRAMES]);
  mx_graph_close(&op->written);
  mx_graph_close(&op->graph);
  mx_observer_replace(&op->monitor, (mx_observer){0});
  free(op);
}

mx_cached_op *mx_cached_op_new(mx_symbol *symbol) {
  mx_cached_op *op = mx_object_new(sizeof *op, mx_cached_op_destroy);
  if (op &&
      (mx_graph_open(&op->written, symbol) || mx_graph_merge_repeats(&op->graph, &op->written))) {
    mx_release(op);
    return NULL;
  }
  return op;
}

void mx_cached_op_set_monitor(mx_cached_op *op, mx_observer monitor) {
  monitor.is_hook = true;
  mx_observer_replace(&op->monitor, monitor);
}

void mx_cached_op_set_static(mx_cached_op *op, bool is_static) {
  op->is_static = is_static;
}

static void move_to_front(mx_cached_op *op, int index, mx_plan *plan) {
  memmove((void *)(op->plans + 1), (void *)op->plans, index * sizeof *op->plans);
  op->plans[0] = plan;
}

static mx_plan *plan_for(mx_cached_op *op, const mx_builder *b, mx_arrays inputs,
                         const bool *needs) {
  mx_plan *plan = NULL;
  mx_lock();
  for (int i = 0; i < KEPT_PLANS && op->plans[i] && !plan; i++)
    if (mx_plan_serves(op->plans[i], b, inputs, needs))
      move_to_front(op, i, plan = mx_retain(op->plans[i]));
  mx_unlock();
  if (plan || !(plan = mx_plan_create(&op->graph, b, inputs, needs)))
    return plan;
  mx_lock();
  mx_plan *oldest = op->plans[KEPT_PLANS - 1];
  move_to_front(op, KEPT_PLANS - 1, mx_retain(plan));
  mx_unlock();
  mx_release(oldest);
  return plan;
}

// An idle steady frame of the plan, or else a place that is empty, or else another idle one; or -1.
static int best_place(mx_frame *const *frames, const mx_plan *plan) {
  int best = -1, best_rank = 0;
  for (int i = 0; i < KEPT_FRAMES; i++) {
    const mx_frame *frame = frames[i];
    int rank = !frame ? 2 : frame->object.references > 1 ? 0 : frame->plan == plan ? 3 : 1;
    best = rank > best_rank ? i : best;
    best_rank = MX_MAX(rank, best_rank);
  }
  return best;
}

static mx_frame *frame_for(mx_cached_op *op, mx_plan *plan) {
  if (!op->is_static || !mx_is_gpu(plan->pool))
    return mx_frame_new(plan);
  mx_frame **frames = op->frames[plan->pool.id];
  mx_lock();
  int place = best_place(frames, plan);
  bool ready = place >= 0 && frames[place] && frames[place]->plan == plan;
  mx_frame *frame = ready ? mx_retain(frames[place]) : NULL;
  mx_unlock();
  if (ready || !(frame = mx_frame_new(plan)) || place < 0)
    return frame;
  if (mx_steady_start(frame)) {
    mx_release(frame);
    return NULL;
  }
  mx_lock();
  mx_frame *old = frames[place];
  frames[place] = mx_retain(frame);
  mx_unlock();
  mx_release(old);
  return frame;
}

// What the tape keeps of a call.
typedef struct {
  mx_graph_run run;
  mx_cached_op *op;
  mx_frame *frame;
} recording;

static void destroy_recording(void *self) {
  recording *call = self;
  mx_release(call->op);
  mx_release(call->frame);
  free(call);
}

// The planned backward pass leaves no history. For one that must, the graph runs again operator by
// operator, with the same random numbers and without its updates in place.
static void differentiate_eagerly(mx_builder *b, const mx_grad *grad) {
  const recording *call = (const recording *)grad->call.state;
  if (!mx_builder_check(b, mx_plan_check_repeatable(call->frame->plan)))
    return;
  mx_arrays inputs = mx_builder_list(b, grad->call.in_count, grad->call.in);
  // Each input gets a node of its own, even if it is given twice or depends on another.
  for (int i = 0; i < inputs.count; i++)
    inputs.items[i] = mx_op__view(b, inputs.items[i], .shape = inputs.items[i]->shape);
  mx_random_key key = call->frame->first_key;
  b->replayed_key = &key;
  mx_arrays outputs = mx_graph_apply(b, &call->op->graph, inputs, NULL);
  b->replayed_key = NULL;
  mx_backward pass = {outputs, mx_grad_heads(b, grad), .keep_tape = true};
  mx_arrays gradients = mx_tape_gradients(b, &pass, inputs);
  for (int i = 0; i < gradients.count; i++)
    grad->dx[i] = gradients.items[i];
}

static void hold_all(mx_builder *b, mx_array **arrays, int count) {
  for (int i = 0; i < count; i++)
    if (arrays[i])
      arrays[i] = mx_builder_hold(b, arrays[i]);
}

static void differentiate(mx_builder *b, const mx_grad *grad) {
  if (b->record) {
    differentiate_eagerly(b, grad);
    return;
  }
  mx_frame *frame = ((const recording *)grad->call.state)->frame;
  for (int i = 0; i < grad->call.out_count; i++)
    if (frame->plan->head_gradients.items[i])
      grad->dy[i] = mx_fn_dense(b, mx_grad_head(b, grad, i));
  for (int i = 0; grad->buffers && !frame->steady && i < grad->call.in_count; i++)
    grad->dx[i] = frame->plan->gradients.items[i] ? mx_retain(grad->buffers[i]) : NULL;
  frame->destinations = grad->destinations;
  if (!b->failed)
    mx_builder_check(b, mx_frame_backward(frame, grad->dy, grad->dx, !grad->last_use));
  frame->destinations = NULL;
  hold_all(b, grad->dx, grad->call.in_count);
}

static const mx_op cached_op = {.name = "CachedOp",
                                .input_count = 1,
                                .output_count = 1,
                                .variadic = true,
                                .runs_graph = true,
                                .grad = differentiate,
                                .grad_uses = (const unsigned[]){MX_INPUT_BIT(0)}};

static mx_arrays run_plan(mx_builder *b, mx_cached_op *op, mx_plan *plan, mx_arrays inputs) {
  mx_arrays outputs = mx_builder_list(b, plan->outputs.count, NULL);
  mx_frame *frame = b->failed ? NULL : mx_builder_hold(b, frame_for(op, plan));
  if (frame)
    mx_builder_check(b, mx_frame_forward(frame, inputs.items, outputs.items, NULL));
  hold_all(b, outputs.items, outputs.count);
  if (!plan->has_backward || b->failed)
    return outputs;
  recording *state = mx_builder_hold(b, mx_object_new(sizeof *state, destroy_recording));
  if (!state)
    return outputs;
  state->op = mx_retain(op);
  state->run.graph = &op->written;
  state->frame = mx_retain(frame);
  mx_call call = {&cached_op,
                  NULL,
                  inputs.items,
                  outputs.items,
                  inputs.count,
                  outputs.count,
                  .state = &state->run.object};
  mx_builder_check(b, mx_tape_record(b, &call));
  return outputs;
}

int mx_cached_op_invoke(mx_cached_op *op, mx_arrays inputs, mx_device device, mx_arrays targets,
                        mx_arrays *results) {
  MX_PROFILE_CALL("MXInvokeCachedOpEx");
  mx_builder b = mx_eager_builder();
  b.device = device;
  mx_arrays given = mx_eager_protect(&b, inputs, targets), outputs = {0};
  bool *needs = b.record ? mx_builder_alloc(&b, given.count, sizeof *needs) : NULL;
  for (int i = 0; needs && i < given.count; i++)
    needs[i] = mx_array_recorded(given.items[i]);
  mx_plan *plan =
      b.failed || op->monitor.call ? NULL : mx_builder_hold(&b, plan_for(op, &b, given, needs));
  if (plan && !plan->dynamic)
    outputs = run_plan(&b, op, plan, given);
  else if (!b.failed)
    outputs = mx_graph_apply(&b, plan ? &op->graph : &op->written, given, &op->monitor);
  return mx_eager_finish(&b, outputs, inputs, targets, results);
}
