#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/json.h"
#include "graph/control_flow.h"
#include "graph/json.h"
#include "graph/made_op.h"
#include "op/arg.h"

enum { OLDEST_VERSION = 800, FIRST_WITH_AUXILIARY = 900, FIRST_WITH_AXIS_NONE = 905 };
enum { LONGEST_TEXT = 1 << 30 };

typedef struct {
  int version;
  bool legacy_shapes; // the file writes an unknown size as 0, and the reader as -1
  mx_node **nodes;
  bool *updates; // for each node, whether computing it updates an array in place
  int count;     // of the nodes made so far
  int value_count;
} reading;

// Nodes refer only to earlier ones, which rules out cycles.
static int check_id(const reading *job, json_int_t id) {
  if (id >= 0 && id < job->count)
    return 0;
  return mx_fail("it refers to node %lld, which is not among the %d before it: the id is wrong, "
                 "or the graph has a cycle",
                 id, job->count);
}

static int read_entry(const reading *job, json_t *packed, mx_entry *entry) {
  json_int_t node, output;
  if (json_unpack(packed, "[II*]", &node, &output))
    return mx_fail("an input or a head is not [node, output]");
  MX_TRY(check_id(job, node));
  if (output < 0 || output >= job->nodes[node]->output_count)
    return mx_fail("node %s has no output %lld", job->nodes[node]->name, output);
  *entry = (mx_entry){job->nodes[node], (int)output};
  return 0;
}

// Older files say weight_lr_mult on an operator for the lr_mult of its weight. Gives the reserved
// key in `key`, and the input that it is for.
static int input_addressed(const mx_op *op, const char **key) {
  for (int i = 0; i < op->input_count; i++) {
    size_t length = strlen(op->inputs[i].name);
    if (strncmp(*key, op->inputs[i].name, length) == 0 && (*key)[length] == '_' &&
        mx_attribute_reserved(*key + length + 1)) {
      *key += length + 1;
      return i;
    }
  }
  return -1;
}

static bool is_outdated(const reading *job, const mx_op *op, const char *key, const char *value) {
  bool is_arg_extreme = strcmp(op->name, "argmax") == 0 || strcmp(op->name, "argmin") == 0;
  // -1 then meant all axes.
  return job->version < FIRST_WITH_AXIS_NONE && is_arg_extreme && strcmp(key, "axis") == 0 &&
         strcmp(value, "-1") == 0;
}

// Fills the attributes of the node itself, or, once `made`, those that it has for its inputs.
static int read_attributes(const reading *job, json_t *packed, const mx_op *op,
                           mx_attributes *attributes, const mx_node *made) {
  static const char *const spellings[] = {"param", "attr", "attrs"}; // the later one wins
  for (int i = 0; i < MX_COUNT(spellings); i++) {
    const char *key;
    json_t *value, *group = json_object_get(packed, spellings[i]);
    if (group && !json_is_object(group))
      return mx_fail("its %s is not an object", spellings[i]);
    json_object_foreach(group, key, value) {
      const char *text = json_string_value(value), *own_key = key;
      if (!text)
        return mx_fail("its attribute %s is not a string", key);
      int input = op ? input_addressed(op, &own_key) : -1;
      mx_node *source = made && input >= 0 ? made->inputs[input].node : NULL;
      if (made && input >= 0 && (!source || source->op))
        return mx_fail("its attribute %s is for an input that is absent or not a variable", key);
      if (source)
        MX_TRY(mx_attributes_set(&source->attributes, own_key, text));
      else if (!made && input < 0 && !(op && is_outdated(job, op, key, text)))
        MX_TRY(mx_attributes_set(attributes, key, text));
    }
  }
  return 0;
}

// Turns "(0, 3)" into "[-1,3]", and "()" into "None". Inference reports a text that is no shape.
static int upgrade_shape(mx_attributes *attributes) {
  const char *old = mx_attributes_get(attributes, "__shape__");
  mx_arg arg;
  if (!old || mx_arg_parse(old, &arg))
    return 0;
  mx_args sizes = arg.kind == MX_ARG_LIST ? (mx_args){arg.items, arg.count} : (mx_args){&arg, 1};
  mx_shape_words words = {"None"};
  bool valid = sizes.count <= MX_MAX_DIMS;
  for (int axis = 0, length = 0; valid && axis < sizes.count; axis++)
    if ((valid = sizes.items[axis].kind == MX_ARG_INT))
      length += snprintf(words.text + length, sizeof words.text - length, "%s%" PRId64 "%s",
                         axis ? "," : "[", sizes.items[axis].whole ? sizes.items[axis].whole : -1,
                         axis + 1 < sizes.count ? "" : "]");
  mx_arg_free(&arg);
  return valid ? mx_attributes_set(attributes, "__shape__", words.text) : 0;
}

static int check_control_ids(const reading *job, json_t *ids) {
  size_t i;
  json_t *id;
  if (ids && !json_is_array(ids))
    return mx_fail("its control_deps is not a list");
  json_array_foreach(ids, i, id) {
    MX_TRY(json_is_integer(id) ? check_id(job, json_integer_value(id))
                               : mx_fail("its control_deps holds more than node ids"));
  }
  return 0;
}

static int check_complete(const reading *job, const mx_node *node, int given) {
  int taken = 0;
  for (int i = 0; i < node->input_count; i++)
    taken += node->inputs[i].node != NULL;
  if (taken == given || job->version < FIRST_WITH_AUXILIARY)
    return 0;
  return mx_fail("%s takes %d inputs, not %d", node->op->name, taken, given);
}

static int read_inputs(reading *job, json_t *packed, const mx_op *op, mx_entry *inputs) {
  json_t *listed = json_object_get(packed, "inputs");
  if (!json_is_array(listed) || (!op && json_array_size(listed)))
    return mx_fail(op ? "it has no list of inputs" : "a variable needs an empty list of inputs");
  if (!mx_made_op_of(op) && json_array_size(json_object_get(packed, "subgraphs")))
    return mx_fail("it has subgraphs, which its operator does not take");
  job->updates[job->count] = op && op->mutates;
  for (size_t i = 0; i < json_array_size(listed); i++) {
    json_t *entry = json_array_get(listed, i);
    MX_TRY(read_entry(job, entry, &inputs[i]));
    job->updates[job->count] |= job->updates[json_integer_value(json_array_get(entry, 0))];
  }
  return check_control_ids(job, json_object_get(packed, "control_deps"));
}

static mx_symbol *read_symbol(json_t *root, int version, bool legacy_shapes);

static mx_made_op *make_op(const reading *job, json_t *packed, const char *op_name) {
  json_t *listed = json_object_get(packed, "subgraphs");
  mx_builder owner = {0};
  mx_attributes attributes = {0};
  mx_symbols subgraphs = {
      (mx_symbol **)mx_builder_alloc(&owner, json_array_size(listed), sizeof(mx_symbol *))};
  for (; !owner.failed && subgraphs.count < (int)json_array_size(listed); subgraphs.count++)
    subgraphs.items[subgraphs.count] =
        mx_builder_hold(&owner, read_symbol(json_array_get(listed, subgraphs.count), job->version,
                                            job->legacy_shapes));
  int input_count = (int)json_array_size(json_object_get(packed, "inputs"));
  mx_made_op *made = owner.failed || read_attributes(job, packed, NULL, &attributes, NULL)
                         ? NULL
                         : mx_op_make(op_name, &attributes, subgraphs, input_count);
  mx_attributes_free(&attributes);
  mx_builder_close(&owner);
  return made;
}

// The caller releases `*made`.
static int make_node(reading *job, json_t *packed, mx_attributes *attributes, mx_entry *inputs,
                     mx_made_op **made) {
  const char *op_name, *name;
  json_error_t error;
  if (json_unpack_ex(packed, &error, 0, "{ssss}", "op", &op_name, "name", &name))
    return mx_fail("a node needs the strings op and name: %s", error.text);
  if (mx_op_is_made(op_name) && !(*made = make_op(job, packed, op_name)))
    return mx_fail_within("node %s", name);
  const mx_op *op = *made ? &(*made)->op : NULL;
  if ((!op && strcmp(op_name, "null") != 0 && !(op = mx_op_find(op_name))) ||
      read_inputs(job, packed, op, inputs) || read_attributes(job, packed, op, attributes, NULL) ||
      (!op && job->legacy_shapes && upgrade_shape(attributes)))
    return mx_fail_within("node %s", name);
  int count = (int)json_array_size(json_object_get(packed, "inputs"));
  mx_node *node = op ? mx_node_create(op, name, attributes, inputs, count, true)
                     : mx_node_variable(name, attributes);
  if (!node)
    return -1;
  job->nodes[job->count++] = node;
  MX_TRY(mx_graph_check_size(job->value_count += node->output_count));
  if (op && (check_complete(job, node, count) || read_attributes(job, packed, op, NULL, node)))
    return mx_fail_within("node %s", name);
  return 0;
}

static int read_node(reading *job, json_t *packed) {
  int index = job->count;
  mx_attributes attributes = {0};
  mx_entry *inputs = MX_NEW(mx_entry, json_array_size(json_object_get(packed, "inputs")));
  mx_made_op *made = NULL;
  int status = inputs ? make_node(job, packed, &attributes, inputs, &made) : -1;
  mx_release(made);
  mx_attributes_free(&attributes);
  free(inputs);
  return status ? mx_fail_within("nodes[%d]", index) : 0;
}

// control_deps ask that some nodes run first. That matters only around updates in place, and
// symbols do not keep it, so there the graph's own order must already be right.
static int check_control_order(const reading *job, json_t *nodes, mx_symbol *symbol) {
  mx_graph graph = {0};
  int status = 0;
  for (int i = 0; !status && i < job->count; i++) {
    json_t *ids = json_object_get(json_array_get(nodes, i), "control_deps");
    for (size_t k = 0; !status && k < json_array_size(ids); k++) {
      json_int_t id = json_integer_value(json_array_get(ids, k));
      if (!job->updates[i] && !job->updates[id])
        continue;
      if (!graph.symbol && (status = mx_graph_open(&graph, symbol)))
        break;
      int place = mx_graph_index(&graph, job->nodes[i]);
      int first = mx_graph_index(&graph, job->nodes[id]);
      if (place >= 0 && (first < 0 ? job->updates[id] : first > place))
        status = mx_fail("nodes[%d]: node %s: control_deps that order updates in place are not "
                         "supported, and it has one on node %s",
                         i, job->nodes[i]->name, job->nodes[id]->name);
    }
  }
  mx_graph_close(&graph);
  return status;
}

static int check_arg_nodes(const reading *job, json_t *ids) {
  size_t i;
  json_t *packed;
  json_array_foreach(ids, i, packed) {
    json_int_t id = json_is_integer(packed) ? json_integer_value(packed) : -1;
    if (id < 0 || id >= job->count || job->nodes[id]->op)
      return mx_fail("arg_nodes[%zu] is not the id of a variable", i);
  }
  return 0;
}

// Leaves `value` as it is if the graph lacks the attribute.
static int read_graph_attribute(json_t *root, const char *key, int *value) {
  const char *type;
  json_t *packed = json_object_get(json_object_get(root, "attrs"), key);
  if (packed && json_unpack(packed, "[si]", &type, value))
    return mx_fail("the graph's %s is not [\"int\", number]", key);
  return 0;
}

static int read_graph(reading *job, json_t *root, mx_symbol *symbol) {
  json_t *nodes = json_object_get(root, "nodes"), *heads = json_object_get(root, "heads");
  if (!json_is_array(nodes) || !json_is_array(heads))
    return mx_fail("this is not an MXNet graph: it has no lists of nodes and heads");
  if (!(job->nodes = MX_NEW(mx_node *, json_array_size(nodes))) ||
      !(job->updates = MX_NEW(bool, json_array_size(nodes))))
    return -1;
  for (size_t i = 0; i < json_array_size(nodes); i++)
    MX_TRY(read_node(job, json_array_get(nodes, i)));
  for (size_t i = 0; i < json_array_size(heads); i++) {
    mx_entry head;
    if (read_entry(job, json_array_get(heads, i), &head))
      return mx_fail_within("heads[%zu]", i);
    MX_TRY(mx_symbol_add(symbol, head));
  }
  MX_TRY(check_arg_nodes(job, json_object_get(root, "arg_nodes")));
  return check_control_order(job, nodes, symbol);
}

static mx_symbol *read_symbol(json_t *root, int version, bool legacy_shapes) {
  static _Thread_local int depth; // a subgraph may also be a text of its own, in an attribute
  if (mx_subgraph_check_depth(depth))
    return NULL;
  reading job = {version, legacy_shapes};
  mx_symbol *symbol = mx_symbol_new();
  depth++;
  if (symbol && read_graph(&job, root, symbol)) {
    mx_release(symbol);
    symbol = NULL;
  }
  depth--;
  for (int i = 0; i < job.count; i++)
    mx_release(job.nodes[i]);
  free((void *)job.nodes);
  free(job.updates);
  return symbol;
}

// Consumes `root`, which is NULL if the text was not JSON.
static mx_symbol *read_document(json_t *root, const json_error_t *error, const char *source,
                                bool np_shape) {
  int version = OLDEST_VERSION, saved_np_shape = 0;
  mx_symbol *symbol = NULL;
  if (!root)
    mx_error_set("line %d, offset %d: %s", error->line, error->position, error->text);
  else if (read_graph_attribute(root, "mxnet_version", &version) == 0 &&
           read_graph_attribute(root, "is_np_shape", &saved_np_shape) == 0)
    symbol = read_symbol(root, version, np_shape && !saved_np_shape);
  if (!symbol)
    mx_error_wrap("cannot load %s", source);
  json_decref(root);
  return symbol;
}

// Editors on Windows put a byte order mark before UTF-8.
static const char order_mark[] = "\xEF\xBB\xBF";

static int check_length(size_t length, const char *source) {
  if (length <= LONGEST_TEXT)
    return 0;
  return mx_fail("cannot load %s: it is over the limit of 1 GiB for a graph", source);
}

mx_symbol *mx_symbol_parse(const char *text, bool np_shape) {
  if (check_length(strlen(text), "the graph"))
    return NULL;
  json_error_t error;
  text += strncmp(text, order_mark, strlen(order_mark)) ? 0 : strlen(order_mark);
  return read_document(mx_json_parse(text, strlen(text), 0, &error), &error, "the graph", np_shape);
}

mx_symbol *mx_symbol_load(const char *path, bool np_shape) {
  struct stat facts;
  if (stat(path, &facts) == 0 && check_length(facts.st_size, path))
    return NULL;
  FILE *stream = fopen(path, "rbe");
  if (!stream) {
    mx_error_set("cannot load %s: %s", path, strerror(errno));
    return NULL;
  }
  json_error_t error;
  (void)!fscanf(stream, order_mark); // skips it, if it is there
  json_t *root = mx_json_read(stream, 0, &error);
  if (!root && ferror(stream))
    snprintf(error.text, sizeof error.text, "%s", strerror(errno));
  fclose(stream);
  return read_document(root, &error, path, np_shape);
}
