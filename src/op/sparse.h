// Calls with a sparse input, for op/dispatch.c. docs/spec.md describes an entry's `sparse` key.
#pragma once

#include "op/builder.h"

// What the operator's sparse body gives, or NULL if it has none for these storage types. An update
// is made in place if `target` is its weight.
mx_array *mx_sparse_body(mx_builder *b, const mx_call *call, const mx_array *target);

// Applies the operator to dense copies, and says so once.
void mx_sparse_fall_back(mx_builder *b, mx_call *call);
