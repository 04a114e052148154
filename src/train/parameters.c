// A model's parameters: their starting values, copies in and out, and checkpoints.
#include <string.h>

#include "ops/broadcast.h"
#include "train/checkpoint.h"
#include "train/model_parts.h"

void mx_model_spread(const mx_model *model, const mx_model_variable *variable) {
  for (int r = 1; r < model->bound.count; r++)
    mx_array_assign(model->bound.replicas[r].executor->values.items[variable->place],
                    variable->value);
}

int mx_model_check_filled(const mx_model *model) {
  for (int i = 0; i < model->variable_count; i++)
    if (model->variables[i].role != MX_ROLE_INPUT && !model->variables[i].filled)
      return mx_fail("the parameter '%s' has no value; if it is an input, list it in data_names or "
                     "label_names",
                     model->variables[i].name);
  return 0;
}

static int initialize(const mx_model *model, mx_model_variable *variable,
                      const mx_initializer *general) {
  if (!variable->value)
    return mx_fail("the shape of '%s' is unknown until the model is bound", variable->name);
  const mx_node *node = mx_graph_variable(&model->graph, variable->place)->node;
  const char *attribute = mx_attributes_get(&node->attributes, "__init__");
  bool has_own = attribute && *attribute;
  mx_initializer *own = has_own ? mx_initializer_create(attribute, (mx_settings){0}) : NULL;
  // Drawn on the host, so that a seed gives the same model on any device.
  mx_array *drawn = mx_array_new(&variable->value->shape, variable->value->dtype, MX_HOST);
  bool failed = !drawn || (has_own && !own) ||
                mx_initializer_fill(own ? own : general, own ? NULL : variable->name, drawn);
  if (!failed) {
    mx_array_assign(variable->value, drawn);
    variable->filled = true;
    mx_model_spread(model, variable);
  } else if (has_own) {
    mx_error_wrap("the __init__ attribute of %s", variable->name);
  }
  mx_release(drawn);
  mx_release(own);
  return failed ? -1 : 0;
}

int mx_model_init_params(mx_model *model, const mx_initializer *initializer, bool force) {
  mx_initializer *usual = initializer ? NULL : mx_initializer_create("uniform", (mx_settings){0});
  int status = initializer || usual ? 0 : -1;
  for (int i = 0; !status && i < model->variable_count; i++) {
    mx_model_variable *variable = &model->variables[i];
    if (variable->role != MX_ROLE_INPUT && (force || !variable->filled))
      status = initialize(model, variable, initializer ? initializer : usual);
  }
  mx_release(usual);
  return status;
}

static mx_model_variable *find_parameter(const mx_model *model, const char *name) {
  bool marked = strncmp(name, "arg:", 4) == 0 || strncmp(name, "aux:", 4) == 0;
  mx_model_variable *variable = mx_model_find(model, marked ? name + 4 : name);
  return variable && variable->role != MX_ROLE_INPUT ? variable : NULL;
}

int mx_model_set_params(mx_model *model, const mx_named_arrays *params, bool allow_extra) {
  if (params->count && !params->names)
    return mx_fail("the parameters have no names");
  // Whatever can fail comes first.
  mx_builder b = mx_unrecorded_builder();
  mx_arrays values = mx_builder_list(&b, model->variable_count, NULL);
  for (int i = 0; i < params->count && !b.failed; i++) {
    const mx_model_variable *variable = find_parameter(model, params->names[i]);
    mx_array *given = params->arrays[i], *old = variable ? variable->value : NULL;
    if (!variable && !allow_extra)
      mx_builder_fail(&b, "the model has no parameter '%s'", params->names[i]);
    else if (old && !mx_shape_equal(&old->shape, &given->shape))
      mx_builder_fail(&b, "%s has shape %s, not %s", variable->name, MX_SHAPE_TEXT(&old->shape),
                      MX_SHAPE_TEXT(&given->shape));
    else if (variable && mx_builder_check(&b, mx_storage_wait(given->storage)))
      values.items[variable - model->variables] =
          old ? given : mx_copy_as(&b, given, given->dtype, model->devices.items[0]);
  }
  for (int i = 0; i < values.count && !b.failed; i++) {
    mx_model_variable *variable = &model->variables[i];
    if (!values.items[i])
      continue;
    if (variable->value)
      mx_array_assign(variable->value, values.items[i]);
    else
      variable->value = mx_retain(values.items[i]);
    variable->filled = true;
    mx_model_spread(model, variable);
  }
  return mx_builder_close(&b);
}

int mx_model_average_states(mx_model *model) {
  const mx_model_binding *bound = &model->bound;
  mx_builder b = mx_unrecorded_builder();
  for (int i = 0; bound->count > 1 && i < model->variable_count; i++) {
    const mx_model_variable *variable = &model->variables[i];
    if (variable->role != MX_ROLE_STATE)
      continue;
    mx_device device = variable->value->device;
    mx_array *sum = mx_copy_as(&b, variable->value, MX_FLOAT64, device);
    for (int r = 1; r < bound->count; r++) {
      const mx_array *state = bound->replicas[r].executor->values.items[variable->place];
      sum = mx_op_elemwise_add(&b, sum, mx_copy_as(&b, state, MX_FLOAT64, device));
    }
    mx_assign(&b, variable->value,
              mx_op__div_scalar(&b, sum, .scalar = mx_number_whole(bound->count)));
    mx_model_spread(model, variable);
  }
  return mx_builder_close(&b);
}

// The parameters themselves, named as in a checkpoint, in the graph's order with the states last.
static mx_named_arrays list_params(mx_builder *b, mx_model *model) {
  mx_builder_check(b, mx_model_check_filled(model) || mx_model_average_states(model));
  mx_named_arrays list = mx_named_arrays_held(b, model->variable_count);
  list.count = 0;
  for (int states = 0; states < 2; states++)
    for (int i = 0; i < model->variable_count && !b->failed; i++) {
      const char *name = mx_graph_variable(&model->graph, i)->node->name;
      const mx_model_variable *variable = mx_model_find(model, name);
      if (variable->role == MX_ROLE_INPUT || (variable->role == MX_ROLE_STATE) != states)
        continue;
      size_t size = strlen(name) + sizeof "arg:";
      if ((list.names[list.count] = mx_builder_alloc(b, size, 1)))
        snprintf(list.names[list.count], size, "%s:%s", states ? "aux" : "arg", name);
      list.arrays[list.count++] = variable->value;
    }
  return list;
}

int mx_model_get_params(mx_model *model, mx_named_arrays *params) {
  mx_builder b = mx_unrecorded_builder();
  mx_named_arrays list = list_params(&b, model);
  for (int i = 0; i < list.count; i++)
    list.arrays[i] = mx_copy_as(&b, list.arrays[i], list.arrays[i]->dtype, MX_HOST);
  return mx_named_arrays_finish(&b, &list, params);
}

int mx_model_save(mx_model *model, const char *prefix, int epoch) {
  mx_builder b = mx_unrecorded_builder();
  mx_named_arrays list = list_params(&b, model);
  mx_builder_check(&b, b.failed || mx_checkpoint_save(prefix, epoch, model->graph.symbol, &list));
  return mx_builder_close(&b);
}

mx_model *mx_model_load(const char *prefix, int epoch, mx_settings settings) {
  mx_symbol *symbol;
  mx_named_arrays params;
  if (mx_checkpoint_load(prefix, epoch, &symbol, &params))
    return NULL;
  mx_model *model = mx_model_create(symbol, settings);
  if (model && (mx_model_set_params(model, &params, true) || mx_model_check_filled(model))) {
    mx_error_wrap("%s-%04d.params", prefix, epoch);
    mx_release(model);
    model = NULL;
  }
  mx_array_file_free(&params);
  mx_release(symbol);
  return model;
}
