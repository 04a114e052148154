// The rules of an operator about its inputs, shapes and dtypes, applied to arrays that are fully
// known. graph/infer.h builds inference with unknowns on the same rules.
#pragma once

#include "op/builder.h"

// Checks the inputs' presence, dtypes and shapes, and returns the common dtype T.
mx_dtype mx_rules_check_inputs(mx_builder *b, const mx_call *call);

// The dtype of a port that is not MX_TYPED_FREE. Unknown if it depends on an unknown T.
mx_dtype mx_rules_dtype(mx_builder *b, const mx_port *port, const void *params, mx_dtype common);

// Fills `call->out` with arrays that have their shapes and dtypes, but no elements.
void mx_rules_describe_outputs(mx_builder *b, mx_call *call, mx_dtype common);

// Runs a composition into `call->out`, and holds it to the declared number and dtypes of outputs.
void mx_rules_compose(mx_builder *b, mx_call *call, mx_dtype common);

// "bias", or "data[2]" for a variadic input.
typedef struct {
  char text[80];
} mx_input_name;
mx_input_name mx_rules_input_name(const mx_op *op, int index);
