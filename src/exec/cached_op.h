// CachedOp: a graph that is called like an operator, and is one node on the tape. It keeps a plan
// for each of the latest kinds of input. Any thread may call it.
#pragma once

#include "graph/graph.h"

mx_cached_op *mx_cached_op_new(mx_symbol *symbol);

// Shows the arrays of each node in later calls, which then run unplanned. Takes over the observer;
// all zeros removes it. No other thread may be calling the graph.
void mx_cached_op_set_monitor(mx_cached_op *op, mx_observer monitor);

// With MXNet's static_alloc and static_shape: on a GPU, calls keep their memory and are replayed
// from recordings (exec/steady.h). No other thread may be calling the graph.
void mx_cached_op_set_static(mx_cached_op *op, bool is_static);

// Takes an array for each variable, in the graph's order, and delivers as mx_invoke does. `device`
// is for a graph that has no variables.
int mx_cached_op_invoke(mx_cached_op *op, mx_arrays inputs, mx_device device, mx_arrays targets,
                        mx_arrays *results);
