#include "api/mx/variables.h"

#include <inttypes.h>
#include <string.h>

#include "api/lists.h"
#include "exec/eager.h"

mx_symbol *mx_c_snapshot(mx_symbol *symbol) {
  mx_symbol *copy;
  return mx_api_symbol_group((mx_symbols){&symbol, 1}, &copy) ? NULL : copy;
}

int mx_c_variables_open(mx_c_variables *variables, mx_symbol *symbol) {
  *variables = (mx_c_variables){0};
  MX_NEED_SYMBOL(symbol);
  mx_symbol *own = mx_c_snapshot(symbol);
  int status = own ? mx_graph_open(&variables->graph, own) : -1;
  mx_release(own);
  int count = variables->graph.variables.count;
  MX_TRY(status || !(variables->bindings = MX_NEW(mx_binding, count)) ||
         !(variables->order = MX_NEW(int, count)));
  for (int auxiliary = 0; auxiliary < 2; auxiliary++) {
    variables->argument_count = variables->count;
    for (int i = 0; i < count; i++)
      if (mx_graph_variable(&variables->graph, i)->auxiliary == auxiliary) {
        variables->bindings[i] = MX_UNBOUND;
        variables->order[variables->count++] = i;
      }
  }
  return 0;
}

void mx_c_variables_close(mx_c_variables *variables) {
  mx_graph_close(&variables->graph);
  free(variables->bindings);
  free(variables->order);
}

int mx_c_find_variable(const mx_graph *graph, const char *name, int start) {
  for (int i = start; i < graph->variables.count; i++)
    if (strcmp(mx_c_variable_name(graph, i), name) == 0)
      return i;
  return -1;
}

int mx_c_check_names(const mx_graph *graph, const char **names, int64_t count) {
  MX_NEED_ITEMS(names, count);
  for (int i = 0; i < count; i++)
    if (mx_c_find_variable(graph, names[i], 0) < 0)
      return mx_fail("the graph has no variable named %s", names[i]);
  return 0;
}

int mx_c_check_targets(const mx_c_variables *variables, const char **names, int64_t count) {
  if (names)
    MX_NEED_ITEMS(names, count);
  else if (count > variables->argument_count)
    return mx_fail("the graph has %d arguments, not %" PRId64, variables->argument_count, count);
  return 0;
}

int mx_c_next_target(const mx_c_variables *variables, const char **names, int index, int start) {
  if (names)
    return mx_c_find_variable(&variables->graph, names[index], start);
  return start ? -1 : variables->order[index];
}

int mx_c_state_shapes(mx_c_variables *variables, const mx_c_shapes *shapes) {
  MX_TRY(mx_c_check_targets(variables, shapes->names, shapes->count));
  bool np_shape = mx_eager_builder().np_shape;
  for (int i = 0; i < shapes->count; i++) {
    mx_shape sizes, shape;
    MX_TRY(mx_c_shape_at(shapes, i, &sizes));
    MX_TRY(mx_partial_shape_read(&shape, (mx_ints){sizes.dim, sizes.ndim}, np_shape));
    for (int at = -1; (at = mx_c_next_target(variables, shapes->names, i, at + 1)) >= 0;)
      variables->bindings[at].shape = shape;
  }
  return 0;
}

int mx_c_state_dtypes(mx_c_variables *variables, int64_t count, const char **names,
                      const int *dtypes) {
  MX_TRY(mx_c_check_targets(variables, names, count));
  MX_NEED_LIST(dtypes, count);
  for (int i = 0; i < count; i++) {
    mx_dtype dtype;
    MX_TRY(mx_partial_dtype_read(&dtype, dtypes[i]));
    for (int at = -1; (at = mx_c_next_target(variables, names, i, at + 1)) >= 0;)
      variables->bindings[at].dtype = dtype;
  }
  return 0;
}
