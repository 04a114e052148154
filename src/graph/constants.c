// mx_program_fold_constants.
#include "graph/memory.h"
#include "op/kernel.h"
#include "ops/core.h"

// A larger constant is cheaper to make again in the arena than to keep with each plan.
enum { LARGEST_CONSTANT = 1 << 20 };

// `pinned` is set for the owners that the caller takes or that a step updates.
static bool is_foldable(const mx_call *call, const int *owners, const bool *pinned) {
  bool foldable = !call->op->random && !call->op->mutates;
  for (int i = 0; i < call->in_count; i++)
    foldable &= !call->in[i] || call->in[i]->storage;
  for (int i = 0; i < call->out_count; i++) {
    size_t bytes = mx_array_bytes(call->out[i]);
    foldable &= !pinned[owners[call->out[i]->slot]] &&
                (call->op->view || (bytes > 0 && bytes <= LARGEST_CONSTANT));
  }
  return foldable;
}

// A step that fails is left for each run, which then reports it.
static int fold(const mx_step *step) {
  const mx_call *call = &step->call;
  if (step->is_view) {
    const mx_params__view *params = call->params;
    call->out[0]->storage = mx_retain(call->in[0]->storage);
    call->out[0]->data =
        (char *)call->in[0]->data + params->offset * mx_dtype_size(call->in[0]->dtype);
    return 0;
  }
  for (int i = 0; i < call->out_count; i++)
    MX_TRY(mx_array_allocate(call->out[i]));
  if (mx_kernel_run(step->kernel, call))
    for (int i = 0; i < call->out_count; i++) {
      mx_release(call->out[i]->storage);
      call->out[i]->storage = NULL;
    }
  return 0;
}

static int fold_all(mx_program *program, mx_arrays outside, int *owners, bool *pinned) {
  mx_memory_find_owners(program, owners);
  for (int i = 0; i < outside.count; i++)
    if (outside.items[i])
      pinned[owners[outside.items[i]->slot]] = true;
  for (int index = 0; index < program->steps.count; index++) {
    const mx_call *call = &program->steps.items[index].call;
    for (int i = 0; call->op->mutates && i < call->in_count; i++)
      if (call->in[i] && call->op->inputs[mx_op_input_port(call->op, i)].mutated)
        pinned[owners[call->in[i]->slot]] = true;
  }
  for (int index = 0; index < program->steps.count; index++)
    if (is_foldable(&program->steps.items[index].call, owners, pinned))
      MX_TRY(fold(&program->steps.items[index]));
  return 0;
}

int mx_program_fold_constants(mx_program *program, mx_arrays outside) {
  int *owners = MX_NEW(int, program->values.count);
  bool *pinned = MX_NEW(bool, program->values.count);
  int status = owners && pinned ? fold_all(program, outside, owners, pinned) : -1;
  free(owners);
  free(pinned);
  return status;
}
