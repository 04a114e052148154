// Rewriting a float32 graph to compute in 8 bits, and giving it the ranges that calibration found.
// The nodes and their names are MXNet 1.9.1's; docs/quantization.md describes them.
#pragma once

#include "graph/rewrite.h"

typedef struct {
  const char *dtype, *mode, *granularity; // as MXQuantizeSymbol takes them
  mx_strings excluded_nodes, excluded_ops;
  mx_strings parameters; // the variables that will be stored quantized
  // Empty, or an item for each parameter. With shapes, the weights that a fused node takes as
  // floats are stored in int8 too.
  mx_ints dtypes;
  mx_shapes shapes;
  bool calibrated; // if not, operators that need a range stay float
} mx_quantization;

// `calibrated` gets the outputs of the old graph whose ranges are wanted. An error names every node
// that cannot be quantized as asked.
mx_symbol *mx_quantize(mx_symbol *symbol, const mx_quantization *options, mx_symbol *calibrated);

typedef struct {
  double low, high;
} mx_range;

// Gives the nodes that convert the named outputs of the float graph their ranges.
mx_symbol *mx_quantize_set_ranges(mx_symbol *symbol, mx_strings names, const mx_range *ranges);

// Read and write the attributes min_calib_range and max_calib_range.
bool mx_range_of(const mx_node *node, mx_range *range);
void mx_range_state(mx_rewrite *job, mx_attributes *attributes, mx_range range);

// Fails the job if any node has a reason, and names those nodes. `reasons` has one or NULL for
// each.
void mx_quantize_refuse(mx_rewrite *job, const char **reasons, const char *action);
