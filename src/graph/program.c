#include "graph/program.h"

#include "op/params.h"

static int add_value(mx_program *program, mx_array *array) {
  mx_array *value = mx_array_describe(&array->shape, array->dtype, array->device);
  if (!value || MX_PUSH(&program->values, value)) {
    mx_release(value);
    return -1;
  }
  array->slot = value->slot = program->values.count - 1;
  return 0;
}

static int fill_step(mx_program *program, mx_step *step, const mx_call *call) {
  mx_array **arrays = MX_NEW(mx_array *, call->in_count + call->out_count);
  if (!(step->call.in = arrays) || !(step->call.params = mx_params_copy(call->op, call->params)))
    return -1;
  step->call.out = arrays + call->in_count;
  for (int i = 0; i < call->in_count; i++) {
    if (call->in[i] && call->in[i]->slot < 0)
      return mx_fail("the elements of input %d were not kept", i);
    arrays[i] = call->in[i] ? program->values.items[call->in[i]->slot] : NULL;
  }
  for (int i = 0; i < call->out_count; i++) {
    MX_TRY(add_value(program, call->out[i]));
    step->call.out[i] = program->values.items[call->out[i]->slot];
  }
  return 0;
}

static int add_step(mx_builder *b, const mx_kernel *kernel, mx_call *call) {
  mx_program *program = (mx_program *)b;
  if (call->op->dynamic) {
    b->met_dynamic = true;
    return mx_fail("the shape of its output depends on the data");
  }
  mx_step step = {{call->op, .in_count = call->in_count, .out_count = call->out_count},
                  kernel,
                  .is_view = call->op->view,
                  .use = mx_op_use_current()};
  if (!step.use.name)
    step.use = mx_op_use_new(call->op->name, MX_PROFILE_SYMBOLIC);
  MX_TRY(MX_PUSH(&program->steps, step));
  mx_step *added = &program->steps.items[program->steps.count - 1];
  added->call.state = mx_retain(call->state);
  if (call->op->random)
    added->call.key.call = program->random_count++;
  return fill_step(program, added, call);
}

void mx_program_start(mx_program *program, const mx_builder *like) {
  *program = (mx_program){.builder = {.emit = add_step,
                                      .training = like->training,
                                      .np_shape = like->np_shape,
                                      .device = like->device}};
}

void mx_program_free(mx_program *program) {
  mx_builder_close(&program->builder);
  for (int i = 0; i < program->steps.count; i++) {
    const mx_call *call = &program->steps.items[i].call;
    mx_params_free(call->op, (void *)call->params);
    mx_release(call->state);
    free((void *)call->in);
  }
  free(program->steps.items);
  mx_arrays_free(program->values.items, program->values.count);
  *program = (mx_program){0};
}

mx_array *mx_program_input(mx_program *program, const mx_array *like) {
  mx_builder *b = &program->builder;
  mx_array *input = mx_builder_hold(b, mx_array_outline(like));
  return input && mx_builder_check(b, add_value(program, input)) ? input : &mx_placeholder;
}

const mx_call *mx_program_maker(const mx_builder *b, const mx_array *value) {
  const mx_program *program = (const mx_program *)b;
  for (int index = b->emit == add_step && !b->failed ? program->steps.count : 0; index--;) {
    const mx_call *call = &program->steps.items[index].call;
    for (int i = 0; i < call->out_count; i++)
      if (call->out[i]->slot == value->slot)
        return call;
  }
  return NULL;
}

static void mark_used(mx_array *const *values, int count, bool *used) {
  for (int i = 0; i < count; i++)
    if (values[i])
      used[values[i]->slot] = true;
}

void mx_program_prune(mx_program *program, mx_arrays outputs, mx_arrays gradients, bool *used) {
  mark_used(outputs.items, outputs.count, used);
  mark_used(gradients.items, gradients.count, used);
  for (int index = program->steps.count - 1; index >= 0; index--) {
    mx_step *step = &program->steps.items[index];
    const mx_call *call = &step->call;
    step->is_dead = !call->op->mutates;
    for (int i = 0; i < call->out_count; i++)
      step->is_dead &= !used[call->out[i]->slot] || call->out[i]->storage;
    if (!step->is_dead)
      mark_used(call->in, call->in_count, used);
  }
  for (int i = 0; i < program->values.count; i++)
    if (!used[i]) {
      mx_release(program->values.items[i]->storage);
      program->values.items[i]->storage = NULL;
    }
}
