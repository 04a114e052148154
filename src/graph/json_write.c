#include <jansson.h>

#include "base/file.h"
#include "graph/json.h"
#include "graph/made_op.h"

enum { VERSION = 10901 };

typedef struct {
  mx_graph graph;
  int np_shape;
} writing;

// The third number counts the updates in place that a variable has had, except within a fused node.
static json_t *pack_entry(const mx_graph *graph, mx_entry entry, int updates) {
  return json_pack("[iii]", mx_graph_index(graph, entry.node), entry.output, updates);
}

static json_t *pack_graph(const mx_graph *graph, bool counts_updates);

static json_t *pack_subgraphs(const mx_made_op *made) {
  json_t *packed = json_array();
  int status = 0;
  for (int i = 0; !status && i < made->subgraph_count; i++) {
    mx_graph graph;
    status = mx_graph_open(&graph, made->subgraphs[i]) ||
             json_array_append_new(packed, pack_graph(&graph, !mx_op_is_fused(made->op.name)));
    mx_graph_close(&graph);
  }
  if (status)
    json_decref(packed);
  return status ? NULL : packed;
}

static json_t *pack_node(const mx_graph *graph, const mx_node *node, bool counts_updates) {
  json_t *attributes = json_object(), *inputs = json_array();
  json_t *packed =
      json_pack("{ssss}", "op", node->op ? node->op->name : "null", "name", node->name);
  int status = 0;
  for (int i = 0; i < node->attributes.count; i++)
    status |= json_object_set_new(attributes, node->attributes.items[i].key,
                                  json_string(node->attributes.items[i].value));
  for (int i = 0; node->op && i < node->input_count; i++) {
    bool mutated = counts_updates && node->op->inputs[mx_op_input_port(node->op, i)].mutated;
    if (node->inputs[i].node)
      status |= json_array_append_new(inputs, pack_entry(graph, node->inputs[i], mutated));
  }
  if (node->attributes.count)
    status |= json_object_set(packed, "attrs", attributes);
  json_decref(attributes);
  status |= json_object_set_new(packed, "inputs", inputs);
  const mx_made_op *made = mx_made_op_of(node->op);
  if (made && made->subgraph_count)
    status |= json_object_set_new(packed, "subgraphs", pack_subgraphs(made));
  if (!status)
    return packed;
  json_decref(packed);
  return NULL;
}

static json_t *pack_graph(const mx_graph *graph, bool counts_updates) {
  json_t *root = json_pack("{s[]s[]s[]s[]}", "nodes", "arg_nodes", "node_row_ptr", "heads");
  json_t *rows = json_object_get(root, "node_row_ptr");
  int status = root ? 0 : -1;
  for (int i = 0; !status && i < graph->nodes.count; i++) {
    const mx_graph_node *at = &graph->nodes.items[i];
    status |= json_array_append_new(json_object_get(root, "nodes"),
                                    pack_node(graph, at->node, counts_updates));
    status |= json_array_append_new(rows, json_integer(at->first_value));
    if (!at->node->op)
      status |= json_array_append_new(json_object_get(root, "arg_nodes"), json_integer(i));
  }
  status |= json_array_append_new(rows, json_integer(graph->value_count));
  for (int i = 0; i < graph->symbol->heads.count; i++)
    status |= json_array_append_new(json_object_get(root, "heads"),
                                    pack_entry(graph, graph->symbol->heads.items[i], 0));
  if (status)
    json_decref(root);
  return status ? NULL : root;
}

static int write_graph(FILE *stream, const void *context) {
  const writing *job = context;
  json_t *root = pack_graph(&job->graph, true);
  int status =
      json_object_set_new(root, "attrs", json_pack("{s[si]}", "mxnet_version", "int", VERSION));
  if (job->np_shape)
    status |= json_object_set_new(json_object_get(root, "attrs"), "is_np_shape",
                                  json_pack("[si]", "int", job->np_shape));
  if (status)
    mx_error_set("a name or an attribute is not UTF-8, or memory ran out");
  else if (json_dumpf(root, stream, JSON_INDENT(2)) && !ferror(stream))
    status = mx_fail("out of memory for the graph's JSON");
  json_decref(root);
  return status;
}

char *mx_symbol_format(mx_symbol *symbol, int np_shape) {
  writing job = {.np_shape = np_shape};
  char *text = NULL;
  size_t size;
  if (mx_graph_open(&job.graph, symbol) == 0)
    mx_file_collect(write_graph, &job, &text, &size);
  mx_graph_close(&job.graph);
  return text;
}

int mx_symbol_save(mx_symbol *symbol, int np_shape, const char *path) {
  writing job = {.np_shape = np_shape};
  int status = mx_graph_open(&job.graph, symbol) || mx_file_save(path, write_graph, &job) ? -1 : 0;
  mx_graph_close(&job.graph);
  return status;
}
