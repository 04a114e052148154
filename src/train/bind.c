// Gives a model its executors, each for a share of the batch.
#include "kvstore/kvstore.h"
#include "train/model_parts.h"

void mx_model_unbind(mx_model_binding *bound) {
  for (int i = 0; i < bound->count; i++)
    mx_release(bound->replicas[i].executor);
  free(bound->replicas);
  mx_arrays_free(bound->inputs.items, bound->inputs.count);
  mx_release(bound->store);
}

mx_arrays mx_model_order_inputs(mx_builder *b, const mx_model *model,
                                const mx_named_arrays *batch) {
  const mx_names *names = &model->input_names;
  mx_arrays inputs = mx_builder_list(b, names->count, NULL);
  if (!batch->names && batch->count > names->count)
    mx_builder_fail(b, "there are %d arrays for %d inputs", batch->count, names->count);
  for (int i = 0; i < batch->count && !b->failed; i++) {
    int place = batch->names ? mx_names_index(names->items, names->count, batch->names[i]) : i;
    if (place < 0)
      mx_builder_check(b, mx_names_refuse("input", batch->names[i], names->items, names->count));
    else if (inputs.items[place])
      mx_builder_fail(b, "the input '%s' is given twice", names->items[place]);
    else
      inputs.items[place] = batch->arrays[i];
  }
  for (int i = 0; i < model->data_count && !b->failed; i++)
    if (!inputs.items[i])
      mx_builder_fail(b, "the input '%s' is missing", names->items[i]);
  return inputs;
}

// Notes the inputs' forms, and shares out the samples.
static int divide(const mx_model *model, mx_arrays inputs, bool keep_dtypes,
                  mx_model_binding *bound) {
  const mx_shape *first = &inputs.items[0]->shape;
  if (first->ndim < 1 || first->dim[0] < 1)
    return mx_fail("%s, of shape %s, has no samples", model->input_names.items[0],
                   MX_SHAPE_TEXT(first));
  bound->batch_size = first->dim[0];
  int count = (int)MX_MIN(model->devices.count, bound->batch_size);
  bound->inputs = (mx_arrays){MX_NEW(mx_array *, inputs.count), inputs.count};
  MX_TRY(!bound->inputs.items || !(bound->replicas = MX_NEW(mx_replica, count)));
  bound->count = count;
  int64_t share = bound->batch_size / count, spare = bound->batch_size % count;
  for (int i = 0; i < count; i++) {
    bound->replicas[i].begin = i * share + MX_MIN(i, spare);
    bound->replicas[i].end = bound->replicas[i].begin + share + (i < spare);
  }
  for (int i = 0; i < inputs.count; i++) {
    const mx_array *input = inputs.items[i];
    const mx_array *old = keep_dtypes && model->bound.count ? model->bound.inputs.items[i] : NULL;
    if (!input)
      continue;
    if (count > 1 && (input->shape.ndim < 1 || input->shape.dim[0] != bound->batch_size))
      return mx_fail("%s, of shape %s, cannot be split as a batch of shape %s is",
                     model->input_names.items[i], MX_SHAPE_TEXT(&input->shape),
                     MX_SHAPE_TEXT(first));
    bound->inputs.items[i] = mx_array_describe(&input->shape, (old ? old : input)->dtype, MX_HOST);
    MX_TRY(!bound->inputs.items[i]);
  }
  return 0;
}

static mx_binding binding_of(const mx_model *model, const mx_model_variable *variable,
                             const mx_model_binding *bound, int replica) {
  mx_binding binding = MX_UNBOUND;
  bool is_input = variable->role == MX_ROLE_INPUT;
  const mx_array *like = is_input ? bound->inputs.items[variable->input] : NULL;
  if (variable->filled && replica == 0)
    binding.value = variable->value;
  else if (!is_input && replica > 0)
    like = bound->replicas[0].executor->values.items[variable->place];
  if (like) {
    binding.shape = like->shape;
    binding.dtype = like->dtype;
  }
  if (like && is_input && bound->count > 1)
    binding.shape.dim[0] = bound->replicas[replica].end - bound->replicas[replica].begin;
  bool is_watched = is_input && model->inputs_need_grad && variable->input < model->data_count;
  if ((variable->role == MX_ROLE_TRAINED || is_watched) && bound->for_training)
    binding.request = MX_GRAD_WRITE;
  if (binding.request && replica < model->bound.count)
    binding.spare_gradient =
        model->bound.replicas[replica].executor->gradients.items[variable->place];
  return binding;
}

static int make_executors(const mx_model *model, mx_model_binding *bound) {
  mx_binding *bindings = MX_NEW(mx_binding, model->variable_count);
  bool failed = !bindings;
  for (int r = 0; !failed && r < bound->count; r++) {
    for (int i = 0; i < model->variable_count; i++)
      bindings[model->variables[i].place] = binding_of(model, &model->variables[i], bound, r);
    mx_placement placement = {model->devices.items[r]};
    bound->replicas[r].executor =
        mx_executor_bind(model->graph.symbol, &placement, bindings, model->variable_count);
    failed = !bound->replicas[r].executor;
  }
  free(bindings);
  return failed ? -1 : 0;
}

// Each gradient goes by its place in the graph.
static int make_store(const mx_model *model, mx_model_binding *bound) {
  bool summed_with_others = model->workers && !mx_kvstore_is_async(model->workers);
  if (bound->count == 1 || !bound->for_training || summed_with_others)
    return 0;
  MX_TRY(!(bound->store = mx_kvstore_new(model->store_type)));
  mx_arrays gradients = bound->replicas[0].executor->gradients;
  for (int i = 0; i < gradients.count; i++)
    if (gradients.items[i])
      MX_TRY(mx_kvstore_init(bound->store, (mx_args){&(mx_arg){MX_ARG_INT, .whole = i}, 1},
                             (mx_arrays){&gradients.items[i], 1}));
  return 0;
}

static int bind(mx_model *model, mx_arrays inputs, bool for_training, bool keep_dtypes) {
  mx_model_binding bound = {.for_training = for_training};
  if (divide(model, inputs, keep_dtypes, &bound) || make_executors(model, &bound) ||
      make_store(model, &bound) || mx_model_average_states(model)) {
    mx_model_unbind(&bound);
    return -1;
  }
  mx_model_unbind(&model->bound);
  model->bound = bound;
  model->stage = MX_STAGE_IDLE;
  for (int i = 0; i < model->variable_count; i++) {
    mx_model_variable *variable = &model->variables[i];
    if (variable->role == MX_ROLE_INPUT)
      continue;
    mx_release(variable->value);
    variable->value = mx_retain(bound.replicas[0].executor->values.items[variable->place]);
    mx_model_spread(model, variable);
  }
  return 0;
}

int mx_model_bind(mx_model *model, const mx_named_arrays *inputs, bool for_training) {
  mx_builder b = mx_unrecorded_builder();
  mx_arrays ordered = mx_model_order_inputs(&b, model, inputs);
  mx_builder_check(&b, b.failed || bind(model, ordered, for_training, false));
  return mx_builder_close(&b);
}

static bool suits(const mx_model_binding *bound, mx_arrays inputs, bool training) {
  bool same = bound->count && (bound->for_training || !training);
  for (int i = 0; same && i < inputs.count; i++) {
    const mx_array *old = bound->inputs.items[i], *input = inputs.items[i];
    same = old && input ? mx_shape_equal(&old->shape, &input->shape) : old == input;
  }
  return same;
}

int mx_model_adapt(mx_model *model, const mx_named_arrays *batch, bool training) {
  mx_builder b = mx_unrecorded_builder();
  mx_arrays inputs = mx_model_order_inputs(&b, model, batch);
  for (int i = model->data_count; training && i < inputs.count; i++)
    if (!inputs.items[i] && mx_model_find(model, model->input_names.items[i]))
      mx_builder_fail(&b, "training needs the label '%s'", model->input_names.items[i]);
  if (!b.failed && !suits(&model->bound, inputs, training))
    mx_builder_check(&b, bind(model, inputs, training || model->bound.for_training, true));
  return mx_builder_close(&b);
}

int64_t mx_model_batch_size(const mx_model *model) {
  return model->bound.batch_size;
}
