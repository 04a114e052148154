// Runs plans.
#include <string.h>

#include "array/pool.h"
#include "array/watch.h"
#include "base/interrupt.h"
#include "exec/steady.h"
#include "op/kernel.h"

void mx_frame_forget(mx_frame *frame) {
  if (!frame->steady)
    mx_pool_give(frame->plan->pool, frame->arena, frame->plan->arena_bytes);
  frame->arena = NULL;
}

static void destroy_frame(void *self) {
  mx_frame *frame = self;
  mx_arrays_free(frame->outside, frame->plan->outside.count);
  mx_frame_forget(frame);
  mx_steady_free(frame);
  mx_release(frame->fault);
  mx_release(frame->plan);
  free(frame->operands);
  free((void *)frame->operand_list);
  free(frame);
}

mx_frame *mx_frame_new(mx_plan *plan) {
  mx_frame *frame = mx_object_new(sizeof *frame, destroy_frame);
  if (!frame)
    return NULL;
  frame->plan = mx_retain(plan);
  frame->outside = MX_NEW(mx_array *, plan->outside.count);
  frame->operands = mx_alloc_raw(plan->most_operands * sizeof(mx_array));
  frame->operand_list = MX_NEW(mx_array *, plan->most_operands);
  if (frame->outside && frame->operands && frame->operand_list)
    return frame;
  mx_release(frame);
  return NULL;
}

// The frame's handles for one of the plan's four lists.
static mx_array **handles(const mx_frame *frame, mx_arrays list) {
  return frame->outside + (list.items - frame->plan->outside.items);
}

// Takes the arrays for a list, making those that are NULL.
static int attach(mx_frame *frame, mx_arrays list, mx_array *const *arrays) {
  mx_array **kept = handles(frame, list);
  for (int i = 0; i < list.count; i++) {
    const mx_array *planned = list.items[i], *given = arrays[i];
    if (planned && frame->steady)
      MX_TRY(mx_steady_attach(frame, (int)(kept + i - frame->outside), given));
    if (!planned || frame->steady || (given && kept[i] && kept[i]->data == given->data))
      continue;
    mx_release(kept[i]);
    kept[i] = given ? mx_array_alias(given)
                    : mx_array_new(&planned->shape, planned->dtype, planned->device);
    MX_TRY(!kept[i]);
  }
  return 0;
}

static int run_step(const mx_frame *frame, const mx_step *step, void *arena) {
  mx_call call = step->call;
  bool any_element = false;
  for (int i = 0; i < call.in_count + call.out_count; i++) {
    const mx_array *value = step->call.in[i]; // the outputs follow the inputs
    mx_array *operand = frame->operand_list[i] = value ? &frame->operands[i] : NULL;
    if (!value)
      continue;
    mx_place place = frame->plan->places[value->slot];
    const mx_array *outside = place.outside < 0 ? NULL : frame->outside[place.outside];
    memcpy(operand, value, sizeof *operand);
    if (!value->storage) {
      operand->storage = outside ? outside->storage : NULL;
      operand->data = (char *)(outside ? outside->data : arena) + place.offset;
    }
    if (i >= call.in_count)
      any_element |= mx_array_size(value) > 0;
    else if (outside && call.op->mutates && call.op->inputs[mx_op_input_port(call.op, i)].mutated)
      mx_storage_will_change(outside->storage, false);
  }
  call.in = frame->operand_list;
  call.out = frame->operand_list + call.in_count;
  call.key = (mx_random_key){frame->first_key.seed, frame->first_key.call + call.key.call};
  return any_element ? mx_kernel_run(step->kernel, &call) : 0;
}

// Steps [begin, end), which read the list `sources` and write the list `planned`.
typedef struct {
  int begin, end;
  mx_arrays sources, planned;
  void *arena;
  bool skips_updates;
  mx_op_timer *timer; // NULL unless the profiler wants the steps
} pass;

static int run_steps(const mx_frame *frame, const void *context, int begin, int end) {
  const pass *job = context;
  for (int index = begin; index < end; index++) {
    const mx_step *step = &frame->plan->program.steps.items[index];
    bool skipped = step->is_dead || step->is_view || (job->skips_updates && step->call.op->mutates);
    if (skipped)
      continue;
    MX_TRY(!frame->steady && mx_interrupt_check()); // a steady frame holds its GPU's lock
    MX_TRY((job->timer && mx_op_timer_switch(job->timer, step->use)) ||
           run_step(frame, step, job->arena));
  }
  return 0;
}

// The input whose gradient a step's output is, or -1.
static int gradient_of(const mx_plan *plan, const mx_step *step, int output) {
  const mx_array *value = step->is_dead || step->is_view ? NULL : step->call.out[output];
  int first = (int)(plan->gradients.items - plan->outside.items);
  return value ? MX_MAX(plan->places[value->slot].outside - first, -1) : -1;
}

// Runs a backward pass, and announces each destination after the last step that writes its value.
static int run_announcing(const mx_frame *frame, const pass *job) {
  const mx_plan *plan = frame->plan;
  const mx_step *steps = plan->program.steps.items;
  int *last_writes = MX_NEW(int, plan->gradients.count), status = last_writes ? 0 : -1;
  for (int index = job->begin; !status && index < job->end; index++)
    for (int i = 0, input; i < steps[index].call.out_count; i++)
      if ((input = gradient_of(plan, &steps[index], i)) >= 0)
        last_writes[input] = index;
  for (int index = job->begin; !status && index < job->end; index++) {
    status = run_steps(frame, job, index, index + 1);
    for (int i = 0, input; !status && i < steps[index].call.out_count; i++)
      if ((input = gradient_of(plan, &steps[index], i)) >= 0 && last_writes[input] == index) {
        mx_gradient_announce(frame->destinations[input], handles(frame, plan->gradients)[input]);
        frame->destinations[input] = NULL;
      }
  }
  free(last_writes);
  return status;
}

// A GPU's recording of several steps could not be timed step by step.
static int run_all(mx_frame *frame, pass job) {
  mx_op_timer timer = {.backward = job.planned.items == frame->plan->gradients.items};
  if (mx_profiling(MX_PROFILE_SYMBOLIC))
    job.timer = &timer;
  else if (frame->steady && job.arena == mx_steady_arena(frame))
    return mx_steady_run(frame, job.begin, job.end, run_steps, &job);
  MX_TRY(frame->destinations ? run_announcing(frame, &job)
                             : run_steps(frame, &job, job.begin, job.end));
  return mx_op_timer_stop(&timer);
}

static int run_pass(mx_frame *frame, const pass *job, mx_array **results) {
  MX_TRY(attach(frame, job->planned, results));
  mx_array **made = handles(frame, job->planned);
  if (!frame->fault)
    frame->fault = mx_fault_among(handles(frame, job->sources), job->sources.count);
  for (int i = 0; i < job->planned.count; i++)
    if (made[i])
      mx_array_will_overwrite(made[i]);
  if (!frame->fault && run_all(frame, *job)) {
    MX_TRY(mx_was_interrupted());
    frame->fault = mx_fault_new();
  }
  for (int i = 0; i < job->planned.count; i++) {
    if (made[i] && frame->fault)
      mx_array_spoil(made[i], frame->fault);
    if (made[i] && !results[i])
      MX_TRY(!(results[i] = frame->steady
                                ? mx_steady_hand_out(frame, (int)(made + i - frame->outside))
                                : mx_array_alias(made[i])));
  }
  return 0;
}

int mx_frame_forward(mx_frame *frame, mx_array *const *inputs, mx_array **outputs,
                     const mx_random_key *repeated) {
  const mx_plan *plan = frame->plan;
  MX_TRY(attach(frame, plan->inputs, inputs));
  if (!frame->arena)
    frame->arena =
        frame->steady ? mx_steady_arena(frame) : mx_pool_take(plan->pool, plan->arena_bytes);
  MX_TRY(!frame->arena);
  mx_release(frame->fault);
  frame->fault = NULL;
  if (repeated)
    frame->first_key = *repeated;
  else if (plan->program.random_count)
    frame->first_key =
        mx_random_take_keys(plan->outputs.items[0]->device, plan->program.random_count);
  pass job = {0, plan->forward_steps, plan->inputs, plan->outputs, frame->arena, repeated};
  int status = run_pass(frame, &job, outputs);
  if (status || !plan->has_backward)
    mx_frame_forget(frame);
  return status;
}

int mx_frame_backward(mx_frame *frame, mx_array *const *head_gradients, mx_array **gradients,
                      bool again) {
  const mx_plan *plan = frame->plan;
  if (!frame->arena)
    return mx_fail("an earlier backward pass used up what the forward pass saved");
  MX_TRY(attach(frame, plan->head_gradients, head_gradients));
  // The pass reuses the memory of each saved value once it is done with it.
  pass job = {plan->forward_steps, plan->program.steps.count, plan->head_gradients, plan->gradients,
              again ? mx_pool_take(plan->pool, plan->arena_bytes) : frame->arena};
  if (!job.arena)
    return -1;
  int status = again && mx_memory_copy((mx_address){plan->pool, job.arena},
                                       (mx_address){plan->pool, frame->arena}, plan->arena_bytes);
  status = status || run_pass(frame, &job, gradients);
  if (again)
    mx_pool_give(plan->pool, job.arena, plan->arena_bytes);
  else
    mx_frame_forget(frame);
  return status ? -1 : 0;
}
