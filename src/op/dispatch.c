// mx_apply: checks a call, and finds the body that serves it.
#include "op/kernel.h"
#include "op/params.h"
#include "op/rules.h"
#include "op/sparse.h"
#include "ops/core.h"

static bool any_recorded(const mx_call *call) {
  for (int i = 0; i < call->in_count; i++)
    if (mx_array_recorded(call->in[i]))
      return true;
  return false;
}

static bool any_sparse(const mx_call *call) {
  for (int i = 0; i < call->in_count; i++)
    if (call->in[i] && call->in[i]->stype != MX_DENSE)
      return true;
  return false;
}

static bool may_write_into(const mx_call *call, const mx_array *target) {
  const mx_op *op = call->op;
  if (op->dynamic || target->stype != MX_DENSE || target->dtype != call->out[0]->dtype ||
      !mx_same_memory(target->device, call->out[0]->device) ||
      !mx_shape_equal(&target->shape, &call->out[0]->shape))
    return false;
  for (int i = 0; i < call->in_count; i++) {
    const mx_array *input = call->in[i];
    if (!input || !mx_storage_overlaps(input->storage, target->storage))
      continue;
    if (!op->inputs[mx_op_input_port(op, i)].shares_output || input->data != target->data ||
        mx_array_bytes(input) != mx_array_bytes(target) || input->dtype != target->dtype)
      return false;
  }
  return true;
}

static void emit(mx_builder *b, const mx_kernel *kernel, mx_call *call, const mx_array *target) {
  if (target && kernel && may_write_into(call, target)) {
    call->out[0]->storage = mx_retain(target->storage);
    call->out[0]->data = target->data;
  }
  mx_builder_check(b, b->emit(b, kernel, call));
  mx_release(call->state);
  call->state = NULL;
}

// Serves a narrow dtype with the kernel of its wide one.
static void widen(mx_builder *b, mx_call *call, mx_dtype common) {
  mx_dtype wide = mx_dtype_wide(common);
  int mark = b->held_count, widened = 0;
  mx_arrays in = mx_builder_list(b, call->in_count, call->in);
  for (int i = 0; i < in.count; i++) {
    const mx_port *port = &call->op->inputs[mx_op_input_port(call->op, i)];
    if (in.items[i] && port->typing == MX_TYPED_COMMON) {
      in.items[i] = mx_op_Cast(b, in.items[i], .dtype = wide);
      widened++;
    }
  }
  if (!widened || call->op->mutates || !mx_dtype_in(wide, call->op->kernel->dtypes))
    mx_builder_fail(b, "has no kernel for dtype %s", mx_dtype_name(common));
  mx_arrays results = mx_apply_all(b, call->op, call->params, in);
  for (int i = 0; i < results.count && !b->failed; i++)
    call->out[i] = mx_fn_cast_to(b, results.items[i], call->out[i]->dtype);
  mx_builder_rewind(b, mark, call->out, call->out_count);
}

// A recorded call's outputs must be arrays of their own, which a composition does not promise.
static void separate_outputs(mx_builder *b, mx_call *call) {
  for (int i = 0; i < call->out_count && !b->failed; i++)
    call->out[i] = mx_builder_hold(b, mx_array_alias(call->out[i]));
}

static void run_body(mx_builder *b, mx_call *call, mx_dtype common, const mx_array *target) {
  const mx_op *op = call->op;
  bool whole = b->keeps_operators && op->grad;
  const mx_kernel *const *rows = mx_is_gpu(b->device) ? op->gpu : op->fast;
  // Inference takes the shape rule that a trace would, and so unrolls no sequence.
  whole |= !b->emit && op->grad && op->shape && !op->takes_sparse;
  if (op->compose && !whole &&
      (!rows || !b->emit || b->keeps_operators || (op->takes_sparse && any_sparse(call)))) {
    mx_rules_compose(b, call, common);
    return;
  }
  mx_rules_describe_outputs(b, call, common);
  // The size of a sparse array's part is no part of any shape, so inference takes the declared one.
  if (op->dynamic && !b->emit && !b->sparse_caller && !b->failed) {
    b->met_dynamic = true;
    mx_builder_fail(b, "the shape of its output depends on the data");
  }
  if (b->failed || !b->emit)
    return;
  const mx_kernel *kernel = whole || op->view ? NULL : mx_kernel_choose(rows, call, common);
  if (!kernel && !whole && op->kernel && mx_is_gpu(b->device))
    kernel = mx_kernel_choose(op->fast, call, common); // the host stands in
  if (kernel || whole || op->view)
    emit(b, kernel, call, target);
  else if (op->compose)
    mx_rules_compose(b, call, common);
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an operator has one of the three bodies
  else if (mx_dtype_in(common, op->kernel->dtypes))
    emit(b, op->kernel, call, target);
  else
    widen(b, call, common);
}

static void apply_body(mx_builder *b, mx_call *call, mx_dtype common, const mx_array *target) {
  if (!b->record || !any_recorded(call)) {
    run_body(b, call, common, target);
  } else if (!call->op->grad) {
    mx_rules_compose(b, call, common);
  } else {
    int (*record)(mx_builder *, const mx_call *) = b->record;
    b->record = NULL;
    run_body(b, call, common, NULL);
    b->record = record;
    if (call->op->compose)
      separate_outputs(b, call);
    if (!b->failed)
      mx_builder_check(b, record(b, call));
  }
}

// A sparse body leaves no history. Without a gradient rule, the dense composition supplies that.
static void apply_sparse_body(mx_builder *b, mx_call *call, const mx_array *target) {
  int (*record)(mx_builder *, const mx_call *) = b->record;
  bool recorded = record && any_recorded(call);
  b->record = NULL;
  mx_array *result = mx_sparse_body(b, call, recorded ? NULL : target);
  b->record = record;
  if (!b->failed && (!result || (recorded && !call->op->grad)))
    mx_sparse_fall_back(b, call);
  if (!result || b->failed || (recorded && !(result = mx_builder_hold(b, mx_array_alias(result)))))
    return;
  if (recorded && !call->op->grad) {
    result->origin = mx_retain(call->out[0]->origin);
    result->origin_output = call->out[0]->origin_output;
  }
  call->out[0] = result;
  if (recorded && call->op->grad)
    mx_builder_check(b, record(b, call));
}

static void apply(mx_builder *b, mx_call *call) {
  const mx_array *target = call->out_count == 1 ? call->out[0] : NULL;
  mx_dtype common = mx_rules_check_inputs(b, call);
  if (b->failed)
    return;
  if (!call->op->takes_sparse && !any_sparse(call)) {
    apply_body(b, call, common, target);
    return;
  }
  const mx_op *outer = b->sparse_caller;
  int mark = b->held_count;
  b->sparse_caller = outer ? outer : call->op;
  if (call->op->takes_sparse)
    apply_body(b, call, common, target);
  else
    apply_sparse_body(b, call, target);
  b->sparse_caller = outer;
  mx_builder_rewind(b, mark, call->out, b->failed ? 0 : call->out_count);
}

// Inside a composition, operators without inputs take the device of its first input, or its own.
void mx_apply(mx_builder *b, mx_call *call) {
  if (!b->failed) {
    mx_device outer = b->device;
    const mx_param *place = call->op->device_param;
    if (call->in_count && call->in[0])
      b->device = mx_device_of_results(call->in[0]->device);
    else if (place && MX_PARAM_AT(mx_device, call->params, place).type != MX_DEVICE_UNSET)
      b->device = MX_PARAM_AT(mx_device, call->params, place);
    apply(b, call);
    b->device = outer;
    if (b->failed)
      mx_error_wrap("%s", call->op->name);
  }
  for (int i = 0; b->failed && i < call->out_count; i++)
    call->out[i] = &mx_placeholder;
}
