// The operators _foreach, _while_loop, _cond and _CachedOp, which docs/formats.md describes.
#pragma once

#include "graph/made_op.h"

typedef struct {
  mx_graph graph;
  int *inputs;  // for each of its variables, an input of the node
  bool decides; // its one head is a condition; otherwise its heads are the node's outputs
} mx_body;

typedef struct {
  mx_made_op made;
  mx_body bodies[3];
  int sliced_count;  // the first inputs, of which each step takes a row
  int stacked_count; // the first outputs, to which each step adds a row
  int *state_inputs; // in a loop, for each other output, the input that it is in the next step
  int64_t max_iterations;
} mx_control_flow;

// Fails if subgraphs may not lie this deep within each other.
int mx_subgraph_check_depth(int depth);

mx_arrays mx_foreach_compose(mx_builder *b, const mx_call *call);
mx_arrays mx_while_loop_compose(mx_builder *b, const mx_call *call);
mx_arrays mx_cond_compose(mx_builder *b, const mx_call *call);
mx_arrays mx_graph_call_compose(mx_builder *b, const mx_call *call);

int mx_control_flow_infer_shapes(const mx_made_op *made, mx_shape *shapes, bool np_shape);
int mx_control_flow_infer_dtypes(const mx_made_op *made, mx_dtype *dtypes);

// The shape of one row of an array.
static inline mx_shape mx_row_shape(const mx_shape *whole, bool np_shape) {
  mx_shape row = {whole->ndim - 1};
  for (int axis = 0; axis < row.ndim; axis++)
    row.dim[axis] = whole->dim[axis + 1];
  return whole->ndim < 1 ? MX_SHAPE_UNKNOWN : row.ndim || np_shape ? row : MX_SHAPE(1);
}
