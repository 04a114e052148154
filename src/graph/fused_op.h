// The operators _sg_mkldnn_conv, _sg_mkldnn_fully_connected, _sg_mkldnn_selfatt_qk and
// _sg_mkldnn_selfatt_valatt, which docs/quantization.md describes. A node has an input for each
// variable of its subgraph and, if it is quantized, then the ends of its quantized inputs' ranges.
#pragma once

#include "graph/made_op.h"

typedef enum { MX_FUSED_CONV, MX_FUSED_DENSE, MX_FUSED_SCORES, MX_FUSED_SUMS } mx_fused_kind;

typedef struct {
  mx_made_op made;
  mx_graph graph;
  mx_fused_kind kind;
  bool quantized;

  // The rest is for a quantized node. Its subgraph is a chain of these, of which only the first is
  // needed.
  const mx_node *product, *norm, *activation, *sum, *last_activation;
  bool biased;
  bool real_weight; // the node quantizes its weight and bias itself
  bool calibrated;
  double low, high;
  mx_dtype dtype; // of the first output; unless it is float32, two more give its range
} mx_fused_op;

mx_arrays mx_fused_op_compose(mx_builder *b, const mx_call *call);
