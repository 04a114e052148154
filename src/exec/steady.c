#include "exec/steady.h"

#include "array/gpu.h"
#include "array/pool.h"
#include "op/run.h"

struct mx_steady {
  void *arena;
  bool *copied;           // for each outside array
  bool *updated;          // the same: a step changes it in place, so it cannot be copied
  mx_object **recordings; // at the first step of each recorded run of steps
  int runs[2];            // of each pass with the present addresses, up to 2
  void *workspace;
  size_t workspace_bytes;
};

int mx_steady_start(mx_frame *frame) {
  const mx_plan *plan = frame->plan;
  mx_steady *self = frame->steady = MX_NEW(mx_steady, 1);
  MX_TRY(!self || !(self->copied = MX_NEW(bool, plan->outside.count)) ||
         !(self->updated = MX_NEW(bool, plan->outside.count)) ||
         !(self->recordings = MX_NEW(mx_object *, plan->program.steps.count)) ||
         !(self->arena = mx_pool_take(plan->pool, plan->arena_bytes)));
  for (int index = 0; index < plan->program.steps.count; index++) {
    const mx_call *call = &plan->program.steps.items[index].call;
    for (int i = 0; call->op->mutates && i < call->in_count; i++) {
      int place = call->in[i] ? plan->places[call->in[i]->slot].outside : -1;
      if (place >= 0 && call->op->inputs[mx_op_input_port(call->op, i)].mutated)
        self->updated[place] = true;
    }
  }
  return 0;
}

static void forget_recordings(const mx_frame *frame) {
  mx_steady *self = frame->steady;
  for (int i = 0; (self->runs[0] || self->runs[1]) && i < frame->plan->program.steps.count; i++) {
    mx_release(self->recordings[i]);
    self->recordings[i] = NULL;
  }
  self->runs[0] = self->runs[1] = 0;
}

void mx_steady_free(mx_frame *frame) {
  mx_steady *self = frame->steady;
  if (!self)
    return;
  forget_recordings(frame);
  mx_pool_give(frame->plan->pool, self->arena, frame->plan->arena_bytes);
  free((void *)self->recordings);
  free(self->copied);
  free(self->updated);
  free(self);
}

void *mx_steady_arena(const mx_frame *frame) {
  return frame->steady->arena;
}

static mx_array *new_like(const mx_array *array) {
  return mx_array_new(&array->shape, array->dtype, array->device);
}

int mx_steady_attach(mx_frame *frame, int place, const mx_array *given) {
  mx_steady *self = frame->steady;
  mx_array **kept = &frame->outside[place];
  bool fits = *kept && (self->copied[place] || (given ? (*kept)->data == given->data
                                                      : (*kept)->storage->object.references == 1));
  if (!fits) {
    bool copied = *kept && !self->updated[place];
    mx_array *made =
        given && !copied ? mx_array_alias(given) : new_like(frame->plan->outside.items[place]);
    MX_TRY(!made);
    mx_release(*kept);
    *kept = made;
    self->copied[place] = copied;
    forget_recordings(frame);
  }
  if (given && self->copied[place])
    mx_array_assign(*kept, given);
  return 0;
}

mx_array *mx_steady_hand_out(const mx_frame *frame, int place) {
  if (!frame->steady->copied[place])
    return mx_array_alias(frame->outside[place]);
  mx_array *copy = new_like(frame->outside[place]);
  if (copy)
    mx_array_assign(copy, frame->outside[place]);
  return copy;
}

static bool is_recordable(const mx_step *step) {
  return step->is_dead || step->is_view ||
         (step->kernel->place != MX_ON_HOST && !step->kernel->waits && !step->call.op->random);
}

// Nothing runs while it is recorded, so steps that cannot be are simply run afterwards.
static mx_object *record(const mx_frame *frame, mx_step_runner *run, const void *context, int begin,
                         int end) {
  if (mx_gpu_start_recording())
    return NULL;
  int status = run(frame, context, begin, end);
  mx_object *recording = mx_gpu_finish_recording();
  if (status == 0)
    return recording;
  mx_release(recording);
  return NULL;
}

static int run_entered(mx_frame *frame, int first, int last, mx_step_runner *run,
                       const void *context) {
  mx_steady *self = frame->steady;
  const mx_plan *plan = frame->plan;
  bool backward = first == plan->forward_steps;
  for (int begin = first, end; begin < last; begin = end) {
    size_t bytes;
    void *workspace = mx_workspace(plan->pool, &bytes);
    if (workspace != self->workspace || bytes != self->workspace_bytes)
      forget_recordings(frame);
    self->workspace = workspace;
    self->workspace_bytes = bytes;
    for (end = begin; end < last && is_recordable(&plan->program.steps.items[end]);)
      end++;
    if (end - begin > 1 && self->runs[backward] == 1 && !self->recordings[begin])
      self->recordings[begin] = record(frame, run, context, begin, end);
    end = MX_MAX(end, begin + 1);
    MX_TRY(self->recordings[begin] ? mx_gpu_replay(self->recordings[begin])
                                   : run(frame, context, begin, end));
  }
  self->runs[backward] = MX_MIN(self->runs[backward] + 1, 2);
  return 0;
}

int mx_steady_run(mx_frame *frame, int begin, int end, mx_step_runner *run, const void *context) {
  MX_TRY(mx_gpu_enter(frame->plan->pool.id));
  int status = run_entered(frame, begin, end, run, context);
  mx_gpu_leave(frame->plan->pool.id);
  return status;
}
