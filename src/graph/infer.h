// Inference of shapes and dtypes over a graph, forwards and backwards to a fixed point.
#pragma once

#include "graph/graph.h"

// Each array has an item for every value of the graph, unknown or not, and is filled in as far as
// possible. A variable that is still unknown first takes its __shape__ or __dtype__ attribute.
// A contradiction is an error that names the node.
int mx_infer_shapes(const mx_graph *graph, mx_shape *shapes, bool np_shape);
int mx_infer_dtypes(const mx_graph *graph, mx_dtype *dtypes);

// The storage type of every value, given those of the variables in `stypes`, and that of the
// gradient of each variable that `needs` one. A value whose shape or dtype is unknown is dense.
int mx_infer_storage(const mx_graph *graph, const mx_shape *shapes, const mx_dtype *dtypes,
                     bool np_shape, const bool *needs, mx_stype *stypes, mx_stype *gradients);
// What a variable's __storage_type__ says; dense without it.
int mx_infer_stated_storage(const mx_node *variable, mx_stype *stype);

// Without NumPy's shape rules, MXNet writes an unknown size as 0 and an unknown shape as ().
mx_shape mx_shape_from_legacy(mx_shape shape);
mx_shape mx_shape_to_legacy(mx_shape shape);

// Whether a node leaves sizes for inference to fill in, as the zeros that start an RNN and
// arange(infer_range=True) do. If so, `stated`, unless NULL, gets what it says of its shape.
bool mx_infer_is_open(const mx_node *node, bool np_shape, mx_shape *stated);
// Changes a copy of such a node's parameters to give a known shape.
int mx_infer_close(const mx_node *node, const mx_shape *shape, void *params);

// Calls `visit` on the operators, in order and in reverse by turns, until `*changed` stays false.
typedef int mx_infer_visit(void *context, const mx_graph_node *at);
int mx_infer_sweep(const mx_graph *graph, mx_infer_visit *visit, void *context, bool *changed);

// The value of input `index` of a node, or, from `input_count` on, of an output. -1 if absent.
static inline int mx_infer_operand(const mx_graph *graph, const mx_graph_node *at, int index) {
  const mx_node *node = at->node;
  if (index >= node->input_count)
    return at->first_value + index - node->input_count;
  return node->inputs[index].node ? mx_graph_value(graph, node->inputs[index]) : -1;
}

static inline const mx_port *mx_infer_port(const mx_node *node, int index) {
  const mx_op *op = node->op;
  return index < node->input_count ? &op->inputs[mx_op_input_port(op, index)]
                                   : &op->outputs[mx_op_output_port(op, index - node->input_count)];
}
