// Custom operators that are written in C. A node's op_type is looked for among these before the
// binding's provider is asked.
#pragma once

#include "graph/made_op.h"

// `creator` is what was registered with it.
typedef mx_made_op *mx_custom_maker(const mx_attributes *attributes, void (*creator)(void));

// Replaces any of that type. Nodes that exist keep the operator that they were made with.
int mx_custom_register(const char *op_type, mx_custom_maker *make, void (*creator)(void));
