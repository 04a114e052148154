// A symbol is a list of outputs of nodes. A graph is a symbol with its nodes put in order and
// their outputs numbered, which is the form that inference, saving and execution work on.
#pragma once

#include "base/table.h"
#include "graph/node.h"
#include "op/builder.h"

struct mx_symbol {
  mx_object object;
  MX_LIST(mx_entry) heads;
};

mx_symbol *mx_symbol_new(void);
int mx_symbol_add(mx_symbol *symbol, mx_entry head);
// A symbol of the node's visible outputs. Consumes the reference; NULL gives NULL.
mx_symbol *mx_symbol_of(mx_node *node);

typedef struct {
  mx_node *node;
  int first_value;
  bool auxiliary; // a variable that an operator updates in place
} mx_graph_node;

typedef struct {
  mx_symbol *symbol;
  MX_LIST(mx_graph_node) nodes; // depth first, each after its inputs
  MX_LIST(int) variables;       // their indices in `nodes`
  int value_count;
  mx_table index_of_node;
  const mx_device *devices; // borrowed; if set, each node's inputs are moved to its device
} mx_graph;

// Fails for more values than a graph may have.
int mx_graph_check_size(int value_count);

// Close the graph even if opening it fails.
int mx_graph_open(mx_graph *graph, mx_symbol *symbol);
void mx_graph_close(mx_graph *graph);

static inline int mx_graph_index(const mx_graph *graph, const mx_node *node) {
  return mx_table_get(&graph->index_of_node, node);
}

static inline int mx_graph_value(const mx_graph *graph, mx_entry entry) {
  return graph->nodes.items[mx_graph_index(graph, entry.node)].first_value + entry.output;
}

static inline const mx_graph_node *mx_graph_variable(const mx_graph *graph, int variable) {
  return &graph->nodes.items[graph->variables.items[variable]];
}

// Calls the graph's operators on a builder, with an array for each variable, and gives the heads.
// `observer` may be NULL.
mx_arrays mx_graph_apply(mx_builder *b, const mx_graph *graph, mx_arrays inputs,
                         const mx_observer *observer);

// The same, and fills `taps`, which has an item for each input of each node in order, with a
// recorded array that only that use reads, or NULL. The caller releases them.
mx_arrays mx_graph_apply_tapped(mx_builder *b, const mx_graph *graph, mx_arrays inputs,
                                const mx_observer *observer, mx_array **taps);

// Shows the gradients of the taps as NODE_backward_outputK.
void mx_graph_show_gradients(mx_builder *b, const mx_graph *graph, const mx_observer *observer,
                             mx_array *const *gradients);

// Releases the observer in `place`, if any, and puts another there.
void mx_observer_replace(mx_observer *place, mx_observer observer);

// Opens a graph with the same variables and results, in which nodes that compute the same are one.
// MXNET_ELIMINATE_COMMON_EXPR=0 turns that off. Close it even if this fails.
int mx_graph_merge_repeats(mx_graph *merged, const mx_graph *graph);

// A copy with new nodes. `replacements` is NULL, or has for each variable the entry that takes its
// place, if any. `name`, unless NULL, renames the node of the first head. `bypassed`, unless NULL,
// picks nodes to leave out, whose inputs then stand for their outputs.
mx_symbol *mx_graph_copy(const mx_graph *graph, const mx_entry *replacements, const char *name,
                         bool (*bypassed)(const mx_node *node));

// How the state starts that the tape keeps for an operator that `runs_graph`.
typedef struct {
  mx_object object;
  const mx_graph *graph;
} mx_graph_run;

// The recorded computation of an array. Its variables are called var0, var1 and so on.
mx_symbol *mx_symbol_from_tape(mx_array *array);
