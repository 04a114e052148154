// What MXNet's C API tells of operators. The tables are generated from the spec, and the address of
// an operator's row is its handle.
#pragma once

#include "op/op.h"

typedef struct {
  const char *doc;
  // Each has an item for every input, then for every parameter, and then NULL.
  const char *const *names, *const *types, *const *docs;
  // For an operator that is made for each node: its name, and how many inputs are subgraphs.
  const char *made_name;
  int subgraph_count;
} mx_op_info;

extern const mx_op_info mx_op_infos[]; // in the order of mx_ops, and then the made ones
extern const int mx_op_info_count;

// The lists leave out the operators that exist only for the library's own formulas.
extern const mx_op_info *const mx_public_ops[];
extern const char *const mx_public_op_names[];
extern const int mx_public_op_count, mx_public_op_name_count;

// The row of the operator behind a handle, or -1 with an error.
int mx_c_op_id(const void *handle);
