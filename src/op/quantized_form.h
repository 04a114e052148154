// What replaces an operator when a graph is quantized: the key `quantized` of the spec.
#pragma once

#include "op/op.h"

// The form takes the operator's inputs, and then the least and greatest value of each quantized
// one.
typedef struct {
  const mx_op *of;
  const char *op;
  unsigned inputs, weights; // MX_INPUT_BIT of the quantized ports. Weights are always int8.
  enum {
    MX_GIVES_BYTES,      // 8 bits and their range
    MX_GIVES_CALIBRATED, // the same, in a range that it must be told
    MX_GIVES_SUMS,       // int32 and their range
    MX_GIVES_FLOATS,     // the operator's outputs. Its input has a scale and a shift for a range.
  } gives;
  bool saves_time;                                    // it is worth converting its inputs for
  bool (*applies)(mx_builder *b, const void *params); // NULL if always
} mx_quantized_form;

// Generated. The last has no `of`.
extern const mx_quantized_form mx_quantized_forms[];
