// What each variable of a network is: its role, its shape and its dtype.
#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "graph/infer.h"
#include "op/arg.h"
#include "tool/network.h"

static const char *const role_names[] = {[MX_ROLE_DATA] = "input", [MX_ROLE_LABEL] = "label"};

static bool is_called_data(const char *name) {
  return strncmp(name, "data", 4) == 0 && !name[4 + strspn(name + 4, "0123456789")];
}

static int match_weights(mx_network *network) {
  json_t *places = json_object();
  int status = places ? 0 : -1;
  for (int i = 0; !status && i < network->weights.count; i++) {
    const char *name = network->weights.names[i];
    bool marked = strncmp(name, "arg:", 4) == 0 || strncmp(name, "aux:", 4) == 0;
    status = json_object_set_new_nocheck(places, name + (marked ? 4 : 0), json_integer(i));
  }
  for (int i = 0; !status && i < network->count; i++) {
    const json_t *place = json_object_get(places, network->names[i]);
    const mx_array *weight = place ? network->weights.arrays[json_integer_value(place)] : NULL;
    network->variables[i] = (mx_variable){.weight = weight,
                                          .shape = weight ? weight->shape : MX_SHAPE_UNKNOWN,
                                          .dtype = weight ? weight->dtype : MX_DTYPE_UNKNOWN};
  }
  json_decref(places);
  return status ? mx_fail("out of memory for the names of the weights") : 0;
}

static int guess_roles(mx_network *network) {
  const mx_graph *graph = &network->graph;
  bool *is_label = MX_NEW(bool, graph->value_count);
  if (!is_label)
    return -1;
  for (int i = 0; i < graph->nodes.count; i++) {
    const mx_node *node = graph->nodes.items[i].node;
    for (int input = 0; input < node->input_count; input++)
      if (node->inputs[input].node && strcmp(mx_infer_port(node, input)->name, "label") == 0)
        is_label[mx_graph_value(graph, node->inputs[input])] = true;
  }
  for (int i = 0; i < network->count; i++) {
    const mx_graph_node *at = mx_graph_variable(graph, i);
    mx_variable *variable = &network->variables[i];
    if (at->auxiliary)
      variable->role = MX_ROLE_AUXILIARY;
    else if (!variable->weight && is_called_data(network->names[i]))
      variable->role = MX_ROLE_DATA;
    else if (!variable->weight &&
             (is_label[at->first_value] || mx_name_ends_with(network->names[i], "label")))
      variable->role = MX_ROLE_LABEL;
  }
  free(is_label);
  return 0;
}

// Makes an input of a variable that was taken for a parameter.
static int declare_input(mx_network *network, int index, mx_role role) {
  mx_variable *variable = &network->variables[index];
  if (variable->weight || variable->role == MX_ROLE_AUXILIARY)
    return mx_fail("%s is one of the model's weights, not an input", network->names[index]);
  if (variable->role == MX_ROLE_PARAMETER || role == MX_ROLE_LABEL)
    variable->role = role;
  return 0;
}

static int read_sizes(const json_t *sizes, mx_shape *shape) {
  *shape = (mx_shape){.ndim = (int)MX_MIN(json_array_size(sizes), MX_MAX_DIMS + 1)};
  bool valid = shape->ndim > 0 && shape->ndim <= MX_MAX_DIMS;
  for (int axis = 0; valid && axis < shape->ndim; axis++)
    valid = (shape->dim[axis] = json_integer_value(json_array_get(sizes, axis))) > 0;
  return valid ? mx_shape_check(shape) : mx_fail("a shape is not a list of positive integers");
}

static int read_shapes(mx_network *network, json_t *list) {
  if (!json_is_array(list))
    return mx_fail("it is not a list of names and shapes");
  for (size_t i = 0; i < json_array_size(list); i++) {
    const char *name;
    json_t *sizes;
    if (json_unpack(json_array_get(list, i), "{ssso}", "name", &name, "shape", &sizes))
      return mx_fail("item %zu lacks a name or a shape", i);
    int index = mx_names_index(network->names, network->count, name);
    if (index < 0)
      return mx_fail("the graph has no input called '%s'", name);
    MX_TRY(declare_input(network, index, MX_ROLE_DATA));
    MX_TRY(read_sizes(sizes, &network->variables[index].shape));
  }
  return 0;
}

static int load_shapes(mx_network *network) {
  char *path = mx_format("%s-shapes.json", network->prefix);
  FILE *stream = path ? fopen(path, "rbe") : NULL;
  int status = path ? 0 : -1;
  if (stream) {
    json_error_t error;
    (void)!fscanf(stream, "\xEF\xBB\xBF"); // skips a byte order mark, if there is one
    json_t *list = mx_json_read(stream, 0, &error);
    status = list ? read_shapes(network, list) : mx_fail("line %d: %s", error.line, error.text);
    json_decref(list);
    fclose(stream);
  } else if (path && errno != ENOENT) {
    status = mx_fail("%s", strerror(errno));
  }
  if (status && path)
    mx_error_wrap("cannot load %s", path);
  free(path);
  return status;
}

static int write_shapes(FILE *stream, const void *context) {
  const mx_network *network = context;
  json_t *list = json_array();
  int status = 0;
  for (int i = 0; i < network->count; i++) {
    const mx_variable *variable = &network->variables[i];
    if (variable->role != MX_ROLE_DATA)
      continue;
    json_t *sizes = json_array();
    for (int axis = 0; axis < variable->shape.ndim; axis++)
      status |= json_array_append_new(sizes, json_integer(variable->shape.dim[axis]));
    status |=
        json_array_append_new(list, json_pack("{ssso}", "name", network->names[i], "shape", sizes));
  }
  status |= json_dumpf(list, stream, 0) && !ferror(stream);
  fputc('\n', stream);
  json_decref(list);
  return status ? mx_fail("out of memory for the shapes") : 0;
}

int mx_network_save_shapes(const mx_network *network, const char *prefix) {
  char *path = mx_format("%s-shapes.json", prefix);
  int status = path ? mx_file_save(path, write_shapes, network) : -1;
  free(path);
  return status;
}

// Reads 1,3,32,32, with or without brackets.
static int parse_shape(const char *text, mx_shape *shape) {
  char *list = mx_format(*text == '(' || *text == '[' ? "%s" : "(%s)", text);
  mx_arg sizes = {0};
  bool valid = list && !mx_arg_parse(list, &sizes) && sizes.count && sizes.count <= MX_MAX_DIMS;
  *shape = (mx_shape){.ndim = sizes.count};
  for (int axis = 0; valid && axis < sizes.count; axis++)
    valid =
        sizes.items[axis].kind == MX_ARG_INT && (shape->dim[axis] = sizes.items[axis].whole) > 0;
  mx_arg_free(&sizes);
  free(list);
  if (!valid)
    return mx_fail_usage("--shape takes positive sizes such as 1,3,32,32, not '%s'", text);
  return mx_shape_check(shape);
}

int mx_network_find(const mx_network *network, const char *text, mx_role role) {
  int index = mx_option_name(text, "variable", network->names, network->count), candidates = 0;
  if (index != -1)
    return MX_MAX(index, -1);
  for (int i = 0; i < network->count; i++)
    if (network->variables[i].role == role && candidates++ == 0)
      index = i;
  if (candidates == 1)
    return index;
  return mx_fail_usage("the model has %d %ss, so write NAME=%s", candidates, role_names[role],
                       text);
}

static int declare_named_inputs(mx_network *network, const mx_command_line *line) {
  static const char *const options[] = {"shape", "dtype", "input", "label"};
  const char *text;
  for (int i = 0; i < MX_COUNT(options); i++)
    for (int use = 0; (text = mx_option_at(line, options[i], use)); use++) {
      if (mx_option_value(text) == text)
        continue;
      mx_role role = strcmp(options[i], "label") == 0 ? MX_ROLE_LABEL : MX_ROLE_DATA;
      int index = mx_network_find(network, text, role);
      MX_TRY(index < 0 || declare_input(network, index, role));
    }
  // Failing all else, the data is the first variable that nothing else explains.
  int first = -1;
  for (int i = network->count - 1; i >= 0; i--) {
    if (network->variables[i].role == MX_ROLE_DATA)
      return 0;
    if (network->variables[i].role == MX_ROLE_PARAMETER && !network->variables[i].weight)
      first = i;
  }
  return first < 0 ? 0 : declare_input(network, first, MX_ROLE_DATA);
}

static int read_options(mx_network *network, const mx_command_line *line) {
  const char *text;
  for (int use = 0; (text = mx_option_at(line, "shape", use)); use++) {
    int index = mx_network_find(network, text, MX_ROLE_DATA);
    MX_TRY(index < 0);
    mx_variable *variable = &network->variables[index];
    if (variable->shape_is_fixed)
      return mx_fail_usage("--shape is given twice for %s", network->names[index]);
    variable->shape_is_fixed = true;
    MX_TRY(parse_shape(mx_option_value(text), &variable->shape));
  }
  for (int use = 0; (text = mx_option_at(line, "dtype", use)); use++) {
    int index = mx_network_find(network, text, MX_ROLE_DATA);
    MX_TRY(index < 0);
    mx_dtype *dtype = &network->variables[index].dtype;
    if (*dtype != MX_DTYPE_UNKNOWN)
      return mx_fail_usage("--dtype is given twice for %s", network->names[index]);
    if ((*dtype = mx_dtype_named(mx_option_value(text))) == MX_DTYPE_UNKNOWN)
      return mx_fail_usage("'%s' is not a dtype such as float32 or int64", mx_option_value(text));
  }
  return 0;
}

// What stays unknown is float32: first the data, since more may follow from that, then the rest.
static int infer_dtypes(mx_network *network) {
  const mx_graph *graph = &network->graph;
  mx_dtype *dtypes = MX_NEW(mx_dtype, graph->value_count);
  int status = dtypes ? 0 : -1;
  for (int round = 0; !status && round < 2; round++) {
    for (int value = 0; value < graph->value_count; value++)
      dtypes[value] = MX_DTYPE_UNKNOWN;
    for (int i = 0; i < network->count; i++)
      dtypes[mx_graph_variable(graph, i)->first_value] = network->variables[i].dtype;
    status = mx_infer_dtypes(graph, dtypes);
    for (int i = 0; i < network->count; i++) {
      mx_variable *variable = &network->variables[i];
      variable->dtype = dtypes[mx_graph_variable(graph, i)->first_value];
      if (variable->dtype == MX_DTYPE_UNKNOWN && (round || variable->role == MX_ROLE_DATA))
        variable->dtype = MX_FLOAT32;
    }
  }
  free(dtypes);
  return status;
}

int mx_network_describe(mx_network *network, const mx_command_line *line) {
  network->count = network->graph.variables.count;
  if (!(network->names = MX_NEW(char *, network->count)) ||
      !(network->variables = MX_NEW(mx_variable, network->count)))
    return -1;
  for (int i = 0; i < network->count; i++)
    network->names[i] = mx_graph_variable(&network->graph, i)->node->name;
  MX_TRY(match_weights(network));
  MX_TRY(guess_roles(network));
  MX_TRY(load_shapes(network));
  MX_TRY(declare_named_inputs(network, line));
  MX_TRY(read_options(network, line));
  return infer_dtypes(network);
}
