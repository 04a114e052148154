// What a model does with one batch.
#include <inttypes.h>
#include <string.h>

#include "kvstore/kvstore.h"
#include "train/model_parts.h"

static int check_stage(const mx_model *model, unsigned stage, const char *what) {
  if (model->stage >= stage)
    return 0;
  return mx_fail("%s needs a %s pass first", what,
                 stage == MX_STAGE_FORWARD ? "forward" : "backward");
}

static void keep_labels(mx_builder *b, mx_model *model, mx_arrays inputs) {
  mx_builder own = mx_unrecorded_builder();
  mx_named_arrays labels = mx_named_arrays_held(&own, inputs.count);
  labels.count = 0;
  for (int i = model->data_count; i < inputs.count && !own.failed; i++)
    if (inputs.items[i]) {
      labels.names[labels.count] = model->input_names.items[i];
      labels.arrays[labels.count++] =
          mx_copy_as(&own, inputs.items[i], inputs.items[i]->dtype, MX_HOST);
    }
  mx_array_file_free(&model->labels);
  mx_builder_check(b, mx_named_arrays_finish(&own, &labels, &model->labels));
}

int mx_model_forward(mx_model *model, const mx_named_arrays *batch, bool training) {
  MX_TRY(mx_model_adapt(model, batch, training) || mx_model_check_filled(model));
  MX_TRY(training && mx_model_share_start(model));
  model->stage = MX_STAGE_IDLE;
  const mx_model_binding *bound = &model->bound;
  mx_builder b = mx_unrecorded_builder();
  mx_arrays inputs = mx_model_order_inputs(&b, model, batch);
  keep_labels(&b, model, inputs);
  for (int r = 0; r < bound->count && !b.failed; r++) {
    const mx_replica *replica = &bound->replicas[r];
    for (int i = 0; i < inputs.count; i++) {
      const mx_model_variable *variable = mx_model_find(model, model->input_names.items[i]);
      mx_array *input = inputs.items[i];
      if (variable && input)
        mx_assign(&b, replica->executor->values.items[variable->place],
                  bound->count > 1 ? mx_rows_of(&b, input, replica->begin, replica->end) : input);
    }
    mx_builder_check(&b, b.failed || mx_executor_forward(replica->executor, training));
  }
  model->stage = b.failed ? MX_STAGE_IDLE : MX_STAGE_FORWARD;
  return mx_builder_close(&b);
}

// The rows of a head gradient that belong to one replica's output.
static mx_array *share_of(mx_builder *b, const mx_model_binding *bound, int replica, int output,
                          mx_array *whole) {
  int64_t begin = 0, end = 0, rows = 0;
  for (int r = 0; r < bound->count; r++) {
    const mx_shape *shape = &bound->replicas[r].executor->outputs.items[output]->shape;
    begin = r == replica ? rows : begin;
    rows += shape->ndim ? shape->dim[0] : 1;
    end = r == replica ? rows : end;
  }
  if (whole->shape.ndim == 0 || whole->shape.dim[0] != rows)
    return mx_builder_fail(b,
                           "a gradient of shape %s does not fit the %" PRId64 " rows of output %d",
                           MX_SHAPE_TEXT(&whole->shape), rows, output);
  return mx_rows_of(b, whole, begin, end);
}

// Leaves the sum of each gradient on the first device.
static void sum_gradients(mx_builder *b, const mx_model_binding *bound) {
  mx_arrays sums = bound->replicas[0].executor->gradients;
  mx_arrays parts = mx_builder_list(b, bound->count, NULL);
  mx_arg *keys = mx_builder_alloc(b, bound->count, sizeof *keys);
  for (int i = 0; i < sums.count && !b->failed; i++) {
    for (int r = 0; r < bound->count; r++) {
      keys[r] = (mx_arg){MX_ARG_INT, .whole = i};
      parts.items[r] = bound->replicas[r].executor->gradients.items[i];
    }
    if (sums.items[i])
      mx_builder_check(b, mx_kvstore_pushpull(bound->store, (mx_args){keys, bound->count}, parts,
                                              (mx_args){keys, 1}, (mx_arrays){&sums.items[i], 1}));
  }
}

int mx_model_check_output_names(const mx_model *model, const mx_named_arrays *list) {
  for (int i = 0; list->names && i < MX_MIN(list->count, model->output_names.count); i++)
    if (strcmp(list->names[i], model->output_names.items[i]) != 0)
      return mx_fail("output %d is %s, not %s", i, model->output_names.items[i], list->names[i]);
  return 0;
}

int mx_model_backward(mx_model *model, mx_arrays head_gradients) {
  const mx_model_binding *bound = &model->bound;
  MX_TRY(check_stage(model, MX_STAGE_FORWARD, "a backward pass"));
  if (!bound->for_training)
    return mx_fail("a backward pass needs a model that is bound for training");
  if (head_gradients.count && head_gradients.count != model->output_names.count)
    return mx_fail("there are %d gradients for %d outputs", head_gradients.count,
                   model->output_names.count);
  mx_builder b = mx_unrecorded_builder();
  mx_arrays shares = mx_builder_list(&b, head_gradients.count, NULL);
  for (int r = 0; r < bound->count && !b.failed; r++) {
    for (int i = 0; i < shares.count; i++)
      shares.items[i] = bound->count > 1 ? share_of(&b, bound, r, i, head_gradients.items[i])
                                         : head_gradients.items[i];
    mx_builder_check(&b, b.failed || mx_executor_backward(bound->replicas[r].executor, shares));
  }
  model->samples = (double)bound->batch_size;
  if (bound->store)
    sum_gradients(&b, bound);
  if (model->workers && !mx_kvstore_is_async(model->workers))
    mx_builder_check(&b, b.failed || mx_model_sum_over_workers(model));
  model->stage = b.failed ? MX_STAGE_FORWARD : MX_STAGE_BACKWARD;
  return mx_builder_close(&b);
}

int mx_model_update(mx_model *model, mx_optimizer *optimizer) {
  MX_TRY(check_stage(model, MX_STAGE_BACKWARD, "an update"));
  mx_arrays gradients = model->bound.replicas[0].executor->gradients;
  for (int i = 0; i < gradients.count; i++) // a failed pass changes no weight
    if (gradients.items[i] && mx_storage_wait(gradients.items[i]->storage)) {
      model->stage = MX_STAGE_IDLE;
      return -1;
    }
  if (model->workers && mx_kvstore_is_async(model->workers))
    return mx_model_update_on_shards(model, optimizer);
  for (int i = 0, index = 0; i < gradients.count; i++) {
    const mx_model_variable *variable =
        mx_model_find(model, mx_graph_variable(&model->graph, i)->node->name);
    mx_scales scales = variable->scales;
    scales.rescale_grad = 1 / model->samples;
    if (gradients.items[i] && variable->role == MX_ROLE_TRAINED) {
      if (mx_optimizer_update(optimizer, index, gradients.items[i], variable->value, scales))
        return mx_fail_within("%s", variable->name);
      mx_model_spread(model, variable);
    }
    index += variable->role == MX_ROLE_TRAINED || variable->role == MX_ROLE_FIXED;
  }
  return 0;
}

static int get_gradients(mx_model *model, bool of_inputs, mx_named_arrays *gradients) {
  if (of_inputs && !model->inputs_need_grad)
    return mx_fail("only a model with inputs_need_grad keeps the gradients of its inputs");
  MX_TRY(check_stage(model, MX_STAGE_BACKWARD, "reading the gradients"));
  mx_arrays all = model->bound.replicas[0].executor->gradients;
  mx_builder b = mx_unrecorded_builder();
  mx_named_arrays list = mx_named_arrays_held(&b, all.count);
  list.count = 0;
  for (int i = 0; i < (of_inputs ? model->data_count : all.count) && !b.failed; i++) {
    const mx_model_variable *variable =
        mx_model_find(model, of_inputs ? model->input_names.items[i]
                                       : mx_graph_variable(&model->graph, i)->node->name);
    const mx_array *gradient = all.items[variable->place];
    if (gradient && (variable->role == MX_ROLE_INPUT) == of_inputs) {
      list.names[list.count] = variable->name;
      list.arrays[list.count++] = mx_copy_as(&b, gradient, gradient->dtype, MX_HOST);
    }
  }
  return mx_named_arrays_finish(&b, &list, gradients);
}

int mx_model_check_pad(const mx_model *model, int64_t pad) {
  if (pad >= 0 && pad < model->bound.batch_size)
    return 0;
  return mx_fail("a batch of %" PRId64 " samples cannot have a pad of %" PRId64,
                 model->bound.batch_size, pad);
}

// The rows of the first `real` of `samples` samples. An array without a whole number of rows for
// each sample, such as a total loss, stays as it is.
static mx_array *unpadded(mx_builder *b, mx_array *array, int64_t samples, int64_t real) {
  if (real >= samples || array->shape.ndim == 0 || array->shape.dim[0] % samples)
    return array;
  return mx_rows_of(b, array, 0, array->shape.dim[0] / samples * real);
}

// Unless `copy`, an output may be a view of the executor's.
static mx_named_arrays join_outputs(mx_builder *b, const mx_model *model, int64_t pad, bool copy) {
  const mx_model_binding *bound = &model->bound;
  mx_builder_check(b, check_stage(model, MX_STAGE_FORWARD, "reading the outputs") ||
                          mx_model_check_pad(model, pad));
  mx_arrays outputs = mx_builder_list(b, model->output_names.count, NULL);
  mx_arrays parts = mx_builder_list(b, bound->count, NULL);
  for (int i = 0; i < outputs.count && !b->failed; i++) {
    int64_t real = bound->batch_size - pad;
    parts.count = 0;
    for (const mx_replica *at = bound->replicas; parts.count < bound->count && at->begin < real;
         at++)
      parts.items[parts.count++] =
          unpadded(b, at->executor->outputs.items[i], at->end - at->begin, real - at->begin);
    outputs.items[i] = copy || parts.count > 1 ? mx_rows_join(b, parts) : parts.items[0];
  }
  return (mx_named_arrays){outputs.items, model->output_names.items, outputs.count};
}

int mx_model_get_outputs(mx_model *model, int64_t pad, mx_named_arrays *outputs) {
  mx_builder b = mx_unrecorded_builder();
  mx_named_arrays list = join_outputs(&b, model, pad, true);
  return mx_named_arrays_finish(&b, &list, outputs);
}

// Views of the latest batch's labels.
static mx_named_arrays real_labels(mx_builder *b, const mx_model *model, int64_t pad) {
  mx_builder_check(b, b->failed || check_stage(model, MX_STAGE_FORWARD, "reading the labels") ||
                          mx_model_check_pad(model, pad));
  mx_arrays labels = mx_builder_list(b, model->labels.count, NULL);
  int64_t samples = model->bound.batch_size;
  for (int i = 0; i < labels.count && !b->failed; i++)
    labels.items[i] = unpadded(b, model->labels.arrays[i], samples, samples - pad);
  return (mx_named_arrays){labels.items, model->labels.names, labels.count};
}

static int get_labels(const mx_model *model, int64_t pad, mx_named_arrays *labels) {
  mx_builder b = mx_unrecorded_builder();
  mx_named_arrays list = real_labels(&b, model, pad);
  for (int i = 0; i < list.count && !b.failed; i++)
    list.arrays[i] = mx_copy_as(&b, list.arrays[i], list.arrays[i]->dtype, MX_HOST);
  return mx_named_arrays_finish(&b, &list, labels);
}

int mx_model_get_arrays(mx_model *model, const char *which, int64_t pad, mx_named_arrays *list) {
  enum { PARAMS, GRADS, OUTPUTS, INPUT_GRADS, LABELS };
  static char *const choices[] = {"params", "grads", "outputs", "input_grads", "labels"};
  int choice = mx_names_index(choices, MX_COUNT(choices), which);
  switch (choice) {
  case PARAMS:
    return mx_model_get_params(model, list);
  case GRADS:
  case INPUT_GRADS:
    return get_gradients(model, choice == INPUT_GRADS, list);
  case OUTPUTS:
    return mx_model_get_outputs(model, pad, list);
  case LABELS:
    return get_labels(model, pad, list);
  default:
    return mx_names_refuse("list", which, choices, MX_COUNT(choices));
  }
}

int mx_model_update_metric(mx_model *model, mx_metric *metric, int64_t pad) {
  mx_builder b = mx_unrecorded_builder();
  mx_named_arrays outputs = join_outputs(&b, model, pad, false);
  mx_named_arrays labels = real_labels(&b, model, pad);
  mx_builder_check(&b, b.failed || mx_metric_update(metric, &labels, &outputs));
  return mx_builder_close(&b);
}
