#include "exec/eager.h"

#include "base/table.h"
#include "graph/tape.h"
#include "op/kernel.h"
#include "op/rules.h"
#include "op/timing.h"
#include "ops/core.h"

static atomic_bool np_shape_globally;

mx_modes *mx_thread_modes(void) {
  static _Thread_local mx_modes modes;
  return &modes;
}

void mx_set_np_shape_globally(bool enabled) {
  np_shape_globally = enabled;
}

bool mx_np_shape_globally(void) {
  return np_shape_globally;
}

static void share_elements(const mx_call *call) {
  const mx_params__view *params = call->params;
  const mx_array *whole = call->in[0];
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a view always has its input
  call->out[0]->storage = mx_retain(whole->storage);
  call->out[0]->data = (char *)whole->data + params->offset * mx_dtype_size(whole->dtype);
}

static bool mutates(const mx_call *call, int input) {
  return call->op->mutates && call->op->inputs[mx_op_input_port(call->op, input)].mutated;
}

// Allocates the outputs, and announces every write.
static int prepare_writes(const mx_call *call, bool *any_element) {
  for (int i = 0; i < call->out_count && !call->op->dynamic; i++) {
    mx_array *output = call->out[i];
    MX_TRY(call->in_count && !call->op->device_param ? 0 : mx_device_check(output->device));
    if (output->storage)
      mx_array_will_overwrite(output);
    else
      MX_TRY(mx_array_allocate(output));
    *any_element |= mx_array_size(output) > 0;
  }
  for (int i = 0; i < call->in_count; i++)
    if (call->in[i] && mutates(call, i))
      mx_storage_will_change(call->in[i]->storage, false);
  return 0;
}

static int compute(mx_builder *b, const mx_kernel *kernel, mx_call *call) {
  for (int i = 0; i < call->in_count; i++)
    if (call->in[i] && !call->in[i]->storage)
      return mx_fail("the elements of %s were not kept", mx_rules_input_name(call->op, i).text);
  if (!kernel) {
    share_elements(call);
    return 0;
  }
  if (call->op->random && b->replayed_key) {
    call->key = *b->replayed_key;
    b->replayed_key->call++;
  } else if (call->op->random) {
    call->key = mx_random_take_keys(call->out[0]->device, 1);
  }
  if (call->op->dynamic) { // without a shape there is no output to carry a fault
    for (int i = 0; i < call->in_count; i++)
      MX_TRY(call->in[i] ? mx_storage_wait(call->in[i]->storage) : 0);
    return mx_kernel_run(kernel, call);
  }
  mx_fault *fault = mx_fault_among(call->in, call->in_count);
  bool any_element = false;
  int status = prepare_writes(call, &any_element);
  if (call->op->mutates && b->replayed_key)
    any_element = false;
  if (!status && !fault && any_element && mx_kernel_run(kernel, call))
    fault = mx_fault_new();
  for (int i = 0; fault && !status && i < call->out_count; i++)
    mx_array_spoil(call->out[i], fault);
  mx_release(fault);
  return status;
}

mx_builder mx_eager_builder(void) {
  const mx_modes *modes = mx_thread_modes();
  return (mx_builder){.emit = compute,
                      .record = modes->recording ? mx_tape_record : NULL,
                      .computes = true,
                      .training = modes->training,
                      .np_shape = modes->np_shape || np_shape_globally};
}

mx_builder mx_unrecorded_builder(void) {
  mx_builder b = mx_eager_builder();
  b.record = NULL;
  return b;
}

// Only the builder holds it.
static bool is_alone(const mx_array *array) {
  return array->object.references == 1 && array->storage->object.references == 1;
}

static bool shares_storage(const mx_array *array, mx_array *const *others, int count) {
  for (int i = 0; i < count; i++)
    if (others[i] && others[i]->storage == array->storage)
      return true;
  return false;
}

// Copies each output that shares its storage with an input or an earlier output.
static void separate_outputs(mx_builder *b, mx_arrays outputs, mx_arrays in) {
  bool many = outputs.count > 8; // then a table is worth its making
  mx_table taken = {0};
  for (int i = 0; many && i < in.count; i++)
    mx_builder_check(b, in.items[i] && mx_table_put(&taken, in.items[i]->storage, 0));
  for (int i = 0; i < outputs.count && !b->failed; i++) {
    mx_array *output = outputs.items[i];
    if (is_alone(output))
      continue;
    bool shared = many ? mx_table_get(&taken, output->storage) == 0
                       : shares_storage(output, in.items, in.count) ||
                             shares_storage(output, outputs.items, i);
    if (shared || output->storage->is_part)
      outputs.items[i] = mx_op__copy(b, output);
    else if (many)
      mx_builder_check(b, mx_table_put(&taken, output->storage, 0));
  }
  mx_table_free(&taken);
}

static void write_target(mx_builder *b, mx_array *target, const mx_array *output) {
  if (!mx_shape_equal(&target->shape, &output->shape) || target->dtype != output->dtype) {
    mx_builder_fail(b, "out has shape %s and dtype %s, but the result has %s and %s",
                    MX_SHAPE_TEXT(&target->shape), mx_dtype_name(target->dtype),
                    MX_SHAPE_TEXT(&output->shape), mx_dtype_name(output->dtype));
    return;
  }
  mx_array_assign(target, output);
  if (b->record && mx_array_recorded(output)) {
    mx_release(target->origin); // spent, if any
    target->origin = mx_retain(output->origin);
    target->origin_output = output->origin_output;
  }
}

// An output may be a view of an input, and so lie in a target that is written before it is read.
static void rescue_outputs(mx_builder *b, mx_arrays outputs, mx_arrays targets) {
  for (int i = 1; i < targets.count && !b->failed; i++)
    for (int k = 0; k < i && !b->failed && !is_alone(outputs.items[i]); k++)
      if (mx_storage_overlaps(outputs.items[i]->storage, targets.items[k]->storage))
        outputs.items[i] = mx_op__copy(b, outputs.items[i]);
}

int mx_eager_finish(mx_builder *b, mx_arrays outputs, mx_arrays in, mx_arrays targets,
                    mx_arrays *results) {
  *results = (mx_arrays){0};
  if (targets.count && targets.count != outputs.count)
    mx_builder_fail(b, "out holds %d arrays for %d outputs", targets.count, outputs.count);
  rescue_outputs(b, outputs, targets);
  for (int i = 0; i < targets.count && !b->failed; i++)
    write_target(b, targets.items[i], outputs.items[i]);
  if (targets.count)
    return mx_builder_close(b);

  separate_outputs(b, outputs, in);
  mx_array **items = b->failed ? NULL : (mx_array **)mx_alloc_raw(outputs.count * sizeof *items);
  if (items) {
    for (int i = 0; i < outputs.count; i++)
      items[i] = mx_retain(outputs.items[i]);
    *results = (mx_arrays){items, outputs.count};
  }
  return mx_builder_close(b) || !items ? -1 : 0;
}

static void check_targets(mx_builder *b, mx_arrays targets) {
  for (int i = 0; i < targets.count; i++)
    if (!targets.items[i])
      mx_builder_fail(b, "out holds None in place of an array");
    else if (b->record && mx_array_recorded(targets.items[i]))
      mx_builder_fail(b, "an array that is part of a recorded computation cannot be written in "
                         "place (by +=, x[...] = or out=) while recording");
}

mx_arrays mx_eager_protect(mx_builder *b, mx_arrays in, mx_arrays targets) {
  check_targets(b, targets);
  if (!b->record || !targets.count || b->failed)
    return in;
  bool recorded = false;
  for (int i = 0; i < in.count; i++)
    recorded |= mx_array_recorded(in.items[i]);
  if (!recorded)
    return in;
  in = mx_builder_list(b, in.count, in.items);
  for (int i = 0; i < in.count; i++)
    for (int k = 0; k < targets.count; k++)
      if (in.items[i] && mx_storage_overlaps(in.items[i]->storage, targets.items[k]->storage))
        in.items[i] = mx_op__copy(b, in.items[i]);
  return in;
}

// MXNet's callers leave no gap for an absent input, so a GRU's lengths may stand in the place of an
// LSTM's cell.
static mx_arrays skip_absent_ports(mx_builder *b, const mx_op *op, const void *params,
                                   mx_arrays in) {
  int count = MX_MIN(in.count, op->input_count);
  for (int i = 0; i + 1 < count; i++) {
    if (!in.items[i] || !op->inputs[i].present || mx_op_takes(op, params, i))
      continue;
    int gap = i;
    while (gap < count && in.items[gap])
      gap++;
    if (gap == count || !mx_op_takes(op, params, gap))
      break;
    mx_arrays moved = mx_builder_list(b, in.count, in.items);
    for (; !b->failed && gap >= i; gap--)
      moved.items[gap] = gap > i ? in.items[gap - 1] : NULL;
    in = b->failed ? in : moved;
  }
  return in;
}

static int invoke(const mx_op *op, const void *params, mx_arrays in, mx_arrays targets,
                  mx_arrays *results) {
  mx_builder b = mx_eager_builder();
  in = mx_eager_protect(&b, skip_absent_ports(&b, op, params, in), targets);
  mx_array *only = targets.count == 1 ? targets.items[0] : NULL;
  mx_call call = {op, params, in.items, &only, in.count, .out_count = 1};
  mx_arrays outputs = {&only, 1};
  if (op->output_count == 1 && !op->count_outputs && !op->count_visible) {
    mx_apply(&b, &call);
  } else {
    outputs = mx_apply_all(&b, op, params, in);
    outputs.count = b.failed ? 0 : mx_call_count_visible(&call);
    mx_builder_check(&b, outputs.count < 0);
  }
  bool applied = !b.failed;
  if (mx_eager_finish(&b, outputs, in, targets, results) == 0)
    return 0;
  return applied ? mx_fail_within("%s", op->name) : -1;
}

int mx_invoke(const mx_op *op, const void *params, mx_arrays in, mx_arrays targets,
              mx_arrays *results) {
  if (!mx_profiling(MX_PROFILE_IMPERATIVE))
    return invoke(op, params, in, targets, results);
  mx_op_use use = mx_op_use_new(op->name, MX_PROFILE_IMPERATIVE), outer = mx_op_use_set(use);
  mx_op_timer timer = {0};
  mx_op_timer_switch(&timer, use);
  int status = invoke(op, params, in, targets, results);
  mx_op_use_set(outer);
  if (status || mx_op_timer_stop(&timer) == 0)
    return status;
  mx_arrays_free(results->items, results->count);
  *results = (mx_arrays){0};
  return -1;
}
