#include "graph/node.h"

#include <stdio.h>
#include <string.h>

#include "op/params.h"

static bool is_dunder(const char *key) {
  size_t length = strlen(key);
  return length > 4 && strncmp(key, "__", 2) == 0 && strcmp(key + length - 2, "__") == 0;
}

static const char *const reserved_keys[][2] = {{"ctx_group", "__ctx_group__"},
                                               {"lr_mult", "__lr_mult__"},
                                               {"wd_mult", "__wd_mult__"},
                                               {"force_mirroring", "__force_mirroring__"},
                                               {"mirror_stage", "__mirror_stage__"}};

static const char *const *spellings_of(const char *key) {
  for (int i = 0; i < MX_COUNT(reserved_keys); i++)
    if (strcmp(key, reserved_keys[i][0]) == 0 || strcmp(key, reserved_keys[i][1]) == 0)
      return reserved_keys[i];
  return NULL;
}

const char *mx_attribute_reserved(const char *key) {
  const char *const *spellings = spellings_of(key);
  return spellings ? spellings[0] : NULL;
}

static const char *stored_key(const char *key) {
  const char *const *spellings = spellings_of(key);
  return spellings ? spellings[1] : key;
}

static mx_attribute *find(const mx_attributes *attributes, const char *key) {
  key = stored_key(key);
  for (int i = 0; i < attributes->count; i++)
    if (strcmp(attributes->items[i].key, key) == 0)
      return &attributes->items[i];
  return NULL;
}

const char *mx_attributes_get(const mx_attributes *attributes, const char *key) {
  const mx_attribute *found = find(attributes, key);
  return found ? found->value : NULL;
}

int mx_attributes_set(mx_attributes *attributes, const char *key, const char *value) {
  enum { MOST_ATTRIBUTES = 1000 };
  mx_attribute *old = find(attributes, key);
  if (!old && attributes->count == MOST_ATTRIBUTES)
    return mx_fail("a node cannot have more than %d attributes", MOST_ATTRIBUTES);
  mx_attribute made = {mx_strdup(stored_key(key)), mx_strdup(value)}, unused = made;
  int status = !made.key || !made.value || (!old && MX_PUSH(attributes, made)) ? -1 : 0;
  if (!status && !old)
    return 0;
  if (!status) {
    unused = *old;
    *old = made;
  }
  free(unused.key);
  free(unused.value);
  return status;
}

void mx_attributes_free(mx_attributes *attributes) {
  for (int i = 0; i < attributes->count; i++) {
    free(attributes->items[i].key);
    free(attributes->items[i].value);
  }
  free(attributes->items);
  *attributes = (mx_attributes){0};
}

static void destroy_node(void *self) {
  mx_node *node = self;
  for (int i = 0; i < node->input_count; i++)
    mx_release(node->inputs[i].node);
  if (node->op) {
    mx_params_free(node->op, node->params);
    mx_release(node->op->owner);
  }
  mx_attributes_free(&node->attributes);
  free(node->inputs);
  free(node->name);
  free(node);
}

mx_node *mx_node_variable(const char *name, const mx_attributes *attributes) {
  mx_node *node = mx_object_new(sizeof *node, destroy_node);
  int status = node && (node->name = mx_strdup(name)) ? 0 : -1;
  for (int i = 0; !status && i < attributes->count; i++)
    status =
        mx_attributes_set(&node->attributes, attributes->items[i].key, attributes->items[i].value);
  if (status) {
    mx_release(node);
    return NULL;
  }
  node->output_count = node->visible_count = 1;
  return node;
}

// As in MXNet, an operator without parameters takes any attribute as a note.
static bool is_parameter(const mx_op *op, const char *key) {
  return op->param_count && !is_dunder(stored_key(key));
}

static int parse_params(mx_node *node, int input_count) {
  const mx_op *op = node->op;
  mx_arg *args = MX_NEW(mx_arg, op->param_count);
  int status = args ? 0 : -1;
  for (int i = 0; !status && i < node->attributes.count; i++) {
    const mx_attribute *attribute = &node->attributes.items[i];
    if (!is_parameter(op, attribute->key))
      continue;
    int index = mx_params_find(op, attribute->key);
    if (index < 0)
      status = -1;
    else
      args[index] = (mx_arg){MX_ARG_TEXT, .text = attribute->value};
  }
  if (!status &&
      !(node->params = mx_params_parse(op, (mx_args){args, op->param_count}, input_count)))
    status = -1;
  free(args);
  return status;
}

// Files always state the number of variadic inputs.
static int state_count(mx_node *node) {
  const mx_param *param = node->op->count_param;
  if (!param || find(&node->attributes, param->name))
    return 0;
  char text[24];
  snprintf(text, sizeof text, "%ld", (long)MX_PARAM_AT(int64_t, node->params, param));
  return mx_attributes_set(&node->attributes, param->name, text);
}

static int connect_input(mx_node *node, int index, mx_entry given, bool from_file) {
  const mx_port *port = &node->op->inputs[mx_op_input_port(node->op, index)];
  if (!mx_op_takes(node->op, node->params, index))
    return given.node ? mx_fail("input %s is not used with these parameters", port->name) : 0;
  if (given.node) {
    node->inputs[index] = (mx_entry){mx_retain(given.node), given.output};
    if (from_file)
      return 0;
  } else {
    char *name = mx_format("%s%s%s", node->name, *node->name ? "_" : "", port->name);
    node->inputs[index].node = name ? mx_node_variable(name, &node->attributes) : NULL;
    free(name);
  }
  mx_node *source = node->inputs[index].node;
  if (source && !source->op && port->init && !find(&source->attributes, "__init__"))
    return mx_attributes_set(&source->attributes, "__init__", port->init);
  return source ? 0 : -1;
}

// MXNet's callers leave no gap for an absent input. Gives the empty place into which the inputs
// from `index` on then move up, or `index`.
static int find_gap(const mx_node *node, const mx_entry *inputs, int given, int index) {
  int gap = index;
  while (gap < given && inputs[gap].node)
    gap++;
  bool moves = gap < MX_MIN(given, node->op->input_count) &&
               !mx_op_takes(node->op, node->params, index) &&
               mx_op_takes(node->op, node->params, gap);
  return moves ? gap : index;
}

static int connect(mx_node *node, const mx_entry *inputs, int given, bool packed) {
  const mx_op *op = node->op;
  int count = op->variadic ? MX_MAX(given, op->input_count) : op->input_count, used = 0;
  MX_TRY(parse_params(node, count) || state_count(node));
  if (!(node->inputs = MX_NEW(mx_entry, count)))
    return -1;
  node->input_count = count;
  for (int i = 0, gap = -1; i < count; i++) {
    bool skipped = packed ? !mx_op_takes(op, node->params, i)
                          : gap < i && (gap = find_gap(node, inputs, given, i)) > i;
    bool has_place = used < given && !skipped;
    MX_TRY(connect_input(node, i, has_place ? inputs[used++] : (mx_entry){0}, packed));
    used += gap == i && used == i;
  }
  if (used < given)
    return mx_fail("%s takes %d inputs, not %d", op->name, used, given);
  mx_call call = {op, node->params, .in_count = count};
  node->output_count = mx_call_count_outputs(&call);
  node->visible_count = mx_call_count_visible(&call);
  return node->output_count < 0 || node->visible_count < 0 ? -1 : 0;
}

mx_node *mx_node_create(const mx_op *op, const char *name, const mx_attributes *attributes,
                        const mx_entry *inputs, int input_count, bool packed) {
  mx_node *node = mx_node_variable(name, attributes);
  if (!node)
    return NULL;
  node->op = op;
  mx_retain(op->owner);
  if (connect(node, inputs, input_count, packed) == 0)
    return node;
  mx_error_wrap("node %s", name);
  mx_release(node);
  return NULL;
}

int mx_node_annotate(mx_node *node, const char *key, const char *value) {
  if (node->op && is_parameter(node->op, key))
    return mx_fail("cannot set %s on node %s: its parameters are fixed, and other attributes are "
                   "spelled __%s__",
                   key, node->name, key);
  return mx_attributes_set(&node->attributes, key, value);
}

char *mx_entry_name(mx_entry entry) {
  const mx_node *node = entry.node;
  if (!node->op)
    return mx_strdup(node->name);
  const mx_op *op = node->op;
  const char *gap = *node->name ? "_" : "";
  // Outputs are numbered where their count can vary, unless only one of several is in use.
  if (op->count_outputs && (op->output_count == 1 || node->output_count > 1))
    return mx_format("%s%s%s%d", node->name, gap, op->outputs[0].name, entry.output);
  return mx_format("%s%s%s", node->name, gap, op->outputs[entry.output].name);
}
