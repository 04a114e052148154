// The variables of a graph, as MXNet's C API sees them: by name, or as arguments and then
// auxiliary states. What a caller knows of each is gathered in a binding.
#pragma once

#include "api/mx/arguments.h"
#include "exec/executor.h"

typedef struct {
  mx_graph graph;
  mx_binding *bindings; // in the graph's order; the arrays are borrowed
  int *order;           // the indices of the arguments, and then of the auxiliary states
  int count, argument_count;
} mx_c_variables;

// A new symbol of the same nodes. A graph is opened on one, since MXSymbolCompose changes a handle.
mx_symbol *mx_c_snapshot(mx_symbol *symbol);

// Close them even if opening fails.
int mx_c_variables_open(mx_c_variables *variables, mx_symbol *symbol);
void mx_c_variables_close(mx_c_variables *variables);

static inline const char *mx_c_variable_name(const mx_graph *graph, int variable) {
  return mx_graph_variable(graph, variable)->node->name;
}

// The first variable of this name from `start` on, or -1. Names may repeat.
int mx_c_find_variable(const mx_graph *graph, const char *name, int start);
#define MX_EACH_NAMED(index, graph, name) \
  for (int index = mx_c_find_variable(graph, name, 0); index >= 0; \
       index = mx_c_find_variable(graph, name, index + 1))

// Fails unless each name is that of a variable.
int mx_c_check_names(const mx_graph *graph, const char **names, int64_t count);

// A caller's items go by name, where one that the graph lacks concerns nothing, or without names by
// the order of the arguments. After checking them, mx_c_next_target gives the first variable from
// `start` on that item `index` concerns, or -1.
int mx_c_check_targets(const mx_c_variables *variables, const char **names, int64_t count);
int mx_c_next_target(const mx_c_variables *variables, const char **names, int index, int start);

// These fill in the bindings from such items.
int mx_c_state_shapes(mx_c_variables *variables, const mx_c_shapes *shapes);
int mx_c_state_dtypes(mx_c_variables *variables, int64_t count, const char **names,
                      const int *dtypes);
