// The symbolic executor: a graph bound to arrays for its variables, their gradients and its
// outputs. One thread at a time may run an executor; several executors may share arrays.
#pragma once

#include "exec/plan.h"
#include "graph/placement.h"
#include "graph/tape.h"

// What is given for one variable. An array that is NULL is made, full of zeros, with the inferred
// shape, dtype and storage type, or is a view of its spare if that has the dtype and is large
// enough.
typedef struct {
  mx_array *value, *gradient;
  mx_array *spare_value, *spare_gradient;
  mx_grad_request request; // taken as MX_GRAD_NULL for an auxiliary state
  mx_shape shape;          // what is known of a value that is not given: -1 is an unknown size
  mx_dtype dtype;
  mx_stype stype; // if it is dense, the variable's __storage_type__ decides
} mx_binding;

#define MX_UNBOUND ((mx_binding){.shape = MX_SHAPE_UNKNOWN, .dtype = MX_DTYPE_UNKNOWN})

// The plans that an executor may need.
typedef enum { MX_PREDICT, MX_PREDICT_WITH_GRADIENTS, MX_TRAIN, MX_RUN_KINDS } mx_run_kind;

struct mx_executor {
  mx_object object;
  mx_graph graph;
  mx_placement placement;
  // One item for each variable, in the graph's order. A gradient is NULL unless it is requested.
  mx_arrays values, gradients;
  mx_grad_request *requests;
  // These stay the same arrays, unless a shape depends on the data. Each forward pass then replaces
  // them, and they are empty before the first.
  mx_arrays outputs;
  bool dynamic;
  atomic_int runner; // the id of the thread whose turn it is, where threads take turns; or 0

  // The rest is private.
  mx_graph merged;    // `graph` without repeats, which is what runs
  mx_device *devices; // for each node. If they span several memories, `graph` has them and runs
  bool np_shape;
  bool unplanned; // it runs node by node
  bool *needs;    // for each variable, whether it has a gradient
  mx_observer monitor;
  mx_frame *frames[MX_RUN_KINDS];
  mx_frame *latest;        // of the latest forward pass, if it was planned
  mx_arrays recorded;      // if it was not: its variables, a monitor's taps, and then its outputs
  bool trained;            // the mode of the latest forward pass
  mx_random_key first_key; // of that pass, if it was not planned
  mx_arrays ones;          // stand in for head gradients that are not given
  mx_arrays targets;       // where each gradient is computed: its own array, if that is safe
  mx_arrays heads;         // room for the head gradients of one pass
};

// Takes a binding for each variable of the symbol, in the order of mx_graph_variable. Uses the
// calling thread's shape rules.
mx_executor *mx_executor_bind(mx_symbol *symbol, const mx_placement *placement,
                              const mx_binding *bindings, int count);

// An executor of the same graph for other shapes, whose arrays are views of the old ones where
// those are large enough. `shapes` has an item, unknown or not, for each variable. Unless
// `partial`, only variables with a given shape may change; unless `may_grow`, none may get more
// elements.
mx_executor *mx_executor_reshape(const mx_executor *old, const mx_shape *shapes, bool partial,
                                 bool may_grow);

// A kernel's failure is left on the outputs or gradients, and raised when they are read.
int mx_executor_forward(mx_executor *executor, bool training);

// Differentiates the latest forward pass, in that pass's mode. `head_gradients` is empty or has an
// item for each output; a missing one is ones.
int mx_executor_backward(mx_executor *executor, mx_arrays head_gradients);

// The same if `training`. If not, batch norms count as using their moving statistics even after a
// training pass, whose random numbers stay. Custom operators' backward passes are told the mode.
int mx_executor_backward_in(mx_executor *executor, mx_arrays head_gradients, bool training);

// Shows the arrays of each node and their gradients in later passes, which then run unplanned.
// Takes over the observer; all zeros removes it.
void mx_executor_set_monitor(mx_executor *executor, mx_observer monitor);

// The steps and the memory of the plan, as text that the caller frees.
char *mx_executor_describe(mx_executor *executor);

// The frame for a kind of run, which is planned at its first use. The executor owns it.
mx_frame *mx_executor_frame(mx_executor *executor, mx_run_kind kind);

// For passes that run node by node: their builder, and the call that stores one of their outputs.
mx_builder mx_executor_builder(const mx_executor *executor, bool training);
void mx_executor_deliver(mx_builder *b, mx_executor *executor, int index, mx_array *output);
