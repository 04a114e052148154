#include "exec/function.h"

#include "exec/eager.h"
#include "graph/tape.h"
#include "op/formula.h"

typedef struct {
  mx_object object;
  mx_callback backward;
} function;

static void destroy_function(void *self) {
  const function *state = self;
  state->backward.release(state->backward.context);
  free(self);
}

static void differentiate(mx_builder *b, const mx_grad *grad) {
  const mx_callback *backward = &((const function *)grad->call.state)->backward;
  mx_arrays heads = mx_grad_heads(b, grad), gradients = {grad->dx, grad->call.in_count};
  if (b->failed)
    return;
  mx_modes *modes = mx_thread_modes(), outer = *modes;
  modes->recording = b->record != NULL;
  int status = backward->call(backward->context, heads, gradients);
  *modes = outer;
  for (int i = 0; i < gradients.count; i++)
    if (gradients.items[i])
      gradients.items[i] = mx_builder_hold(b, gradients.items[i]);
  mx_builder_check(b, status);
}

static const mx_op function_op = {.name = "autograd.Function",
                                  .input_count = 1,
                                  .output_count = 1,
                                  .variadic = true,
                                  .grad = differentiate};

int mx_function_record(mx_arrays inputs, mx_arrays outputs, mx_callback backward,
                       mx_arrays *recorded) {
  mx_builder b = mx_eager_builder();
  function *state = mx_builder_hold(&b, mx_object_new(sizeof *state, destroy_function));
  if (state)
    state->backward = backward;
  bool any_recorded = false;
  for (int i = 0; i < inputs.count; i++)
    any_recorded |= mx_array_recorded(inputs.items[i]);
  mx_arrays handles = mx_builder_list(&b, outputs.count, NULL);
  for (int i = 0; i < handles.count; i++)
    handles.items[i] = mx_builder_hold(&b, mx_array_alias(outputs.items[i]));
  mx_call call = {&function_op, NULL,          inputs.items,          handles.items,
                  inputs.count, handles.count, .state = (void *)state};
  if (any_recorded && !b.failed)
    mx_builder_check(&b, mx_tape_record(&b, &call));
  if (!state)
    backward.release(backward.context);
  return mx_eager_finish(&b, handles, (mx_arrays){0}, (mx_arrays){0}, recorded);
}
