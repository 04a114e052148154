#include <errno.h>
#include <jansson.h>
#include <string.h>

#include "graph/json.h"

enum { OLDEST_VERSION = 800, FIRST_WITH_AUXILIARY = 900, FIRST_WITH_AXIS_NONE = 905 };

typedef struct {
  int version;
  mx_node **nodes;
  int count; // of the nodes made so far
} reading;

static int read_entry(const reading *job, json_t *packed, mx_entry *entry) {
  json_int_t node, output;
  if (json_unpack(packed, "[II*]", &node, &output))
    return mx_fail("an input or a head is not [node, output]");
  if (node < 0 || node >= job->count)
    return mx_fail("node %lld is not one of the %d that come before", node, job->count);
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
      if (source && !source->op)
        MX_TRY(mx_attributes_set(&source->attributes, own_key, text));
      else if (!made && input < 0 && !(op && is_outdated(job, op, key, text)))
        MX_TRY(mx_attributes_set(attributes, key, text));
    }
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

static int make_node(reading *job, json_t *packed, mx_attributes *attributes, mx_entry *inputs) {
  const char *op_name, *name;
  json_t *listed, *subgraphs = NULL;
  json_error_t error;
  if (json_unpack_ex(packed, &error, 0, "{sssssos?o}", "op", &op_name, "name", &name, "inputs",
                     &listed, "subgraphs", &subgraphs))
    return mx_fail("%s", error.text);
  const mx_op *op = NULL;
  if (strcmp(op_name, "null") != 0 && !(op = mx_op_find(op_name)))
    return mx_fail_within("%s", name);
  int count = (int)json_array_size(listed);
  if (!json_is_array(listed) || json_array_size(subgraphs) || (!op && count))
    return mx_fail("%s has inputs or subgraphs that %s cannot have", name, op_name);
  for (int i = 0; i < count; i++)
    MX_TRY(read_entry(job, json_array_get(listed, i), &inputs[i]));
  MX_TRY(read_attributes(job, packed, op, attributes, NULL));
  mx_node *node = op ? mx_node_create(op, name, attributes, inputs, count, true)
                     : mx_node_variable(name, attributes);
  if (!node)
    return -1;
  job->nodes[job->count++] = node;
  return op && (check_complete(job, node, count) || read_attributes(job, packed, op, NULL, node));
}

static int read_node(reading *job, json_t *packed) {
  int index = job->count;
  mx_attributes attributes = {0};
  mx_entry *inputs = MX_NEW(mx_entry, json_array_size(json_object_get(packed, "inputs")));
  int status = inputs ? make_node(job, packed, &attributes, inputs) : -1;
  mx_attributes_free(&attributes);
  free(inputs);
  return status ? mx_fail_within("nodes[%d]", index) : 0;
}

static int read_graph(reading *job, json_t *root, mx_symbol *symbol) {
  json_t *nodes = json_object_get(root, "nodes"), *heads = json_object_get(root, "heads");
  if (!json_is_array(nodes) || !json_is_array(heads))
    return mx_fail("this is not an MXNet graph: it has no lists of nodes and heads");
  const char *type;
  json_unpack(root, "{s{s[si]}}", "attrs", "mxnet_version", &type, &job->version);
  if (!(job->nodes = MX_NEW(mx_node *, json_array_size(nodes))))
    return -1;
  for (size_t i = 0; i < json_array_size(nodes); i++)
    MX_TRY(read_node(job, json_array_get(nodes, i)));
  for (size_t i = 0; i < json_array_size(heads); i++) {
    mx_entry head;
    if (read_entry(job, json_array_get(heads, i), &head))
      return mx_fail_within("heads[%zu]", i);
    MX_TRY(mx_symbol_add(symbol, head));
  }
  return 0;
}

// Consumes `root`, which is NULL if the text was not JSON.
static mx_symbol *read_document(json_t *root, const json_error_t *error, const char *source) {
  reading job = {.version = OLDEST_VERSION};
  mx_symbol *symbol = root ? mx_symbol_new() : NULL;
  if (!root)
    mx_error_set("line %d, offset %d: %s", error->line, error->position, error->text);
  if (!symbol || read_graph(&job, root, symbol)) {
    mx_error_wrap("cannot load %s", source);
    mx_release(symbol);
    symbol = NULL;
  }
  for (int i = 0; i < job.count; i++)
    mx_release(job.nodes[i]);
  free((void *)job.nodes);
  json_decref(root);
  return symbol;
}

// Editors on Windows put a byte order mark before UTF-8.
static const char order_mark[] = "\xEF\xBB\xBF";

mx_symbol *mx_symbol_parse(const char *text) {
  json_error_t error;
  text += strncmp(text, order_mark, strlen(order_mark)) ? 0 : strlen(order_mark);
  return read_document(json_loads(text, 0, &error), &error, "the graph");
}

mx_symbol *mx_symbol_load(const char *path) {
  FILE *stream = fopen(path, "rbe");
  if (!stream) {
    mx_error_set("cannot load %s: %s", path, strerror(errno));
    return NULL;
  }
  json_error_t error;
  (void)!fscanf(stream, order_mark); // skips it, if it is there
  json_t *root = json_loadf(stream, 0, &error);
  fclose(stream);
  return read_document(root, &error, path);
}
