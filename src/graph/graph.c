#include "graph/graph.h"

#include "base/destructors.h"

void mx_symbol_destroy(void *self) {
  mx_symbol *symbol = self;
  for (int i = 0; i < symbol->heads.count; i++)
    mx_release(symbol->heads.items[i].node);
  free(symbol->heads.items);
  free(symbol);
}

mx_symbol *mx_symbol_new(void) {
  return mx_object_new(sizeof(mx_symbol), mx_symbol_destroy);
}

int mx_symbol_add(mx_symbol *symbol, mx_entry head) {
  MX_TRY(MX_PUSH(&symbol->heads, head));
  mx_retain(head.node);
  return 0;
}

mx_symbol *mx_symbol_of(mx_node *node) {
  mx_symbol *symbol = node ? mx_symbol_new() : NULL;
  for (int i = 0; symbol && i < node->visible_count; i++)
    if (mx_symbol_add(symbol, (mx_entry){node, i})) {
      mx_release(symbol);
      symbol = NULL;
    }
  mx_release(node);
  return symbol;
}

int mx_graph_check_size(int value_count) {
  enum { MOST_VALUES = 1 << 22 };
  if (value_count <= MOST_VALUES)
    return 0;
  return mx_fail("the graph is over the limit of %d variables and outputs of nodes", MOST_VALUES);
}

static int append(mx_graph *graph, mx_node *node) {
  int index = graph->nodes.count;
  MX_TRY(mx_graph_check_size(graph->value_count + node->output_count));
  MX_TRY(mx_table_put(&graph->index_of_node, node, index));
  MX_TRY(MX_PUSH(&graph->nodes, (mx_graph_node){node, graph->value_count}));
  graph->value_count += node->output_count;
  for (int i = 0; i < node->input_count; i++)
    if (node->inputs[i].node && !node->inputs[i].node->op &&
        node->op->inputs[mx_op_input_port(node->op, i)].mutated)
      graph->nodes.items[mx_graph_index(graph, node->inputs[i].node)].auxiliary = true;
  return node->op ? 0 : MX_PUSH(&graph->variables, index);
}

int mx_graph_open(mx_graph *graph, mx_symbol *symbol) {
  typedef struct {
    mx_node *node;
    int next_input;
  } visit;
  MX_LIST(visit) path = {0};
  *graph = (mx_graph){.symbol = mx_retain(symbol)};
  int status = 0, next_head = 0;
  while (!status && (path.count || next_head < symbol->heads.count)) {
    visit *last = path.count ? &path.items[path.count - 1] : NULL;
    if (last && last->next_input == last->node->input_count) {
      status = append(graph, last->node);
      path.count--;
      continue;
    }
    mx_entry next =
        last ? last->node->inputs[last->next_input++] : symbol->heads.items[next_head++];
    if (next.node && mx_graph_index(graph, next.node) < 0)
      status = MX_PUSH(&path, (visit){next.node, 0});
  }
  free(path.items);
  return status;
}

void mx_graph_close(mx_graph *graph) {
  mx_release(graph->symbol);
  free(graph->nodes.items);
  free(graph->variables.items);
  mx_table_free(&graph->index_of_node);
  *graph = (mx_graph){0};
}

// `copies` has what stands for each value.
static mx_entry copy_of(const mx_graph *graph, const mx_entry *copies, mx_entry entry) {
  return entry.node ? copies[mx_graph_value(graph, entry)] : entry;
}

static mx_node *copy_node(const mx_graph *graph, const mx_entry *copies, const mx_node *node,
                          const char *name) {
  if (!node->op)
    return mx_node_variable(name, &node->attributes);
  mx_entry *inputs = MX_NEW(mx_entry, node->input_count);
  for (int i = 0; inputs && i < node->input_count; i++)
    inputs[i] = copy_of(graph, copies, node->inputs[i]);
  mx_node *copy =
      inputs ? mx_node_create(node->op, name, &node->attributes, inputs, node->input_count, false)
             : NULL;
  free(inputs);
  return copy;
}

mx_symbol *mx_graph_copy(const mx_graph *graph, const mx_entry *replacements, const char *name,
                         bool (*bypassed)(const mx_node *node)) {
  const mx_symbol *old = graph->symbol;
  mx_builder owner = {0};
  mx_entry *copies = mx_builder_alloc(&owner, graph->value_count, sizeof *copies);
  mx_symbol *symbol = mx_builder_hold(&owner, mx_symbol_new());
  for (int i = 0, variable = 0; !owner.failed && i < graph->nodes.count; i++) {
    const mx_node *node = graph->nodes.items[i].node;
    mx_entry *outputs = &copies[graph->nodes.items[i].first_value];
    if (!node->op && replacements && (*outputs = replacements[variable++]).node)
      continue;
    bool skipped = bypassed && bypassed(node), renamed = name && node == old->heads.items[0].node;
    mx_node *copy = NULL;
    if (!skipped)
      copy = mx_builder_hold(&owner, copy_node(graph, copies, node, renamed ? name : node->name));
    for (int k = 0; k < node->output_count; k++)
      outputs[k] = skipped ? copy_of(graph, copies, node->inputs[k]) : (mx_entry){copy, k};
  }
  for (int i = 0; !owner.failed && i < old->heads.count; i++)
    mx_builder_check(&owner, mx_symbol_add(symbol, copy_of(graph, copies, old->heads.items[i])));
  symbol = owner.failed ? NULL : mx_retain(symbol);
  mx_builder_close(&owner);
  return symbol;
}
