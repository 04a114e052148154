// Operators that are made for one node, since their inputs and outputs depend on its attributes:
// control flow, _CachedOp and fused layers, whose bodies are subgraphs, and Custom, whose code is a
// binding's. Each is a composition, and brings its own inference.
#pragma once

#include "graph/graph.h"

typedef struct mx_made_op mx_made_op;
struct mx_made_op {
  mx_object object; // `op.owner`
  mx_op op;
  mx_port *ports; // the inputs and then the outputs; it owns their names
  mx_symbol *subgraphs[3];
  int subgraph_count;
  int depth; // of subgraphs within subgraphs
  // Each fills in what it can of an item for every port. A contradiction is an error.
  int (*infer_shapes)(const mx_made_op *self, mx_shape *shapes, bool np_shape);
  int (*infer_dtypes)(const mx_made_op *self, mx_dtype *dtypes);
};

// NULL for an operator of the spec.
static inline const mx_made_op *mx_made_op_of(const mx_op *op) {
  return op ? (const mx_made_op *)op->owner : NULL;
}

bool mx_op_is_made(const char *name);

// A new reference. `input_count` is what the node is given; Custom may take more.
mx_made_op *mx_op_make(const char *name, const mx_attributes *attributes, mx_symbols subgraphs,
                       int input_count);

// For the makers. The first gives ports of any dtype and without names; a destructor ends with the
// second. The third fails a builder that does not compute, so that the graph runs node by node.
int mx_made_op_start(mx_made_op *self, const char *name, int input_count, int output_count);
void mx_made_op_free(mx_made_op *self);
bool mx_builder_must_compute(mx_builder *b);

mx_made_op *mx_control_flow_make(const char *name, const mx_attributes *attributes,
                                 mx_symbols subgraphs, int input_count);
// _CachedOp: its graph is its one subgraph, or else the JSON in its attribute `subgraph`.
mx_made_op *mx_graph_call_make(const mx_attributes *attributes, mx_symbols subgraphs);
// The _sg_mkldnn_* operators: graph/fused_op.h.
bool mx_op_is_fused(const char *name);
mx_made_op *mx_fused_op_make(const char *name, const mx_attributes *attributes,
                             mx_symbols subgraphs);
mx_made_op *mx_custom_make(const mx_attributes *attributes);

// Sets what serves Custom nodes; spec/api.yaml gives the requests.
void mx_custom_set_provider(mx_callback provider);

// Splits off the nodes whose __subgraph_name__ is `name`. Each variable, and each output of another
// node, that they use becomes a variable of the result; `outside` gets what those stand for.
mx_symbol *mx_graph_cut(const mx_graph *graph, const char *name, mx_symbol *outside);
