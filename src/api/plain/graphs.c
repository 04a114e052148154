// Inference and binding, with a graph's variables by name.
#include <string.h>

#include "api/mx/variables.h"
#include "api/plain/plain.h"
#include "exec/eager.h"

static int check_names(const mx_graph *graph, mx_strings names, int count) {
  if (names.count != count)
    return mx_fail("there are %d names for %d values", names.count, count);
  return mx_c_check_names(graph, (const char **)names.items, count);
}

// For each variable, the place of its name among `names`, or -1. The builder holds the list.
static int *places_among(mx_builder *b, const mx_graph *graph, mx_strings names, int count) {
  mx_builder_check(b, b->failed || check_names(graph, names, count));
  int *places = mx_builder_alloc(b, graph->variables.count, sizeof *places);
  for (int i = 0; i < graph->variables.count && !b->failed; i++)
    places[i] = mx_names_index(names.items, names.count, mx_c_variable_name(graph, i));
  return places;
}

static mx_shapes shape_of_each(mx_builder *b, const mx_graph *graph, mx_strings names,
                               mx_shapes shapes) {
  const int *places = places_among(b, graph, names, shapes.count);
  int count = graph->variables.count;
  mx_shapes all = {mx_builder_alloc(b, count, sizeof(mx_ints)), count};
  for (int i = 0; i < count && !b->failed; i++)
    all.items[i] = places[i] < 0 ? (mx_ints){NULL, -1} : shapes.items[places[i]];
  return all;
}

// Moves the auxiliary states' items, of `size` bytes each, to `states`, and closes up the rest.
// Returns their number.
static int move_states(const mx_graph *graph, void *items, void *states, size_t size) {
  int moved = 0;
  for (int i = 0; i < graph->variables.count; i++) {
    char *to = mx_graph_variable(graph, i)->auxiliary ? (char *)states + size * moved++
                                                      : (char *)items + size * (i - moved);
    memmove(to, (char *)items + size * i, size);
  }
  return moved;
}

static void write_unknown_as_empty(mx_shapes shapes) {
  for (int i = 0; i < shapes.count; i++)
    shapes.items[i].count = MX_MAX(shapes.items[i].count, 0);
}

mx_status mx_api_symbol_shapes(mx_symbol *self, mx_strings names, mx_shapes shapes,
                               mx_shapes *arguments, mx_shapes *outputs, mx_shapes *auxiliary,
                               bool *complete) {
  mx_builder b = {0};
  mx_graph graph;
  mx_builder_check(&b, mx_graph_open(&graph, self));
  mx_shapes known = shape_of_each(&b, &graph, names, shapes);
  mx_ints *states = b.failed ? NULL : MX_NEW(mx_ints, known.count);
  if (states && mx_api_symbol_infer_shapes(self, known, arguments, outputs, complete) == 0) {
    write_unknown_as_empty(*arguments);
    write_unknown_as_empty(*outputs);
    *auxiliary = (mx_shapes){states, move_states(&graph, arguments->items, states, sizeof *states)};
    arguments->count -= auxiliary->count;
  } else {
    mx_builder_check(&b, -1);
    free(states);
  }
  mx_graph_close(&graph);
  return mx_builder_close(&b);
}

mx_status mx_api_symbol_dtypes(mx_symbol *self, mx_strings names, mx_ints dtypes,
                               mx_ints *arguments, mx_ints *outputs, mx_ints *auxiliary,
                               bool *complete) {
  mx_builder b = {0};
  mx_graph graph;
  mx_builder_check(&b, mx_graph_open(&graph, self));
  const int *places = places_among(&b, &graph, names, dtypes.count);
  int count = graph.variables.count;
  mx_ints known = {mx_builder_alloc(&b, count, sizeof(int64_t)), count};
  for (int i = 0; i < count && !b.failed; i++)
    known.items[i] = places[i] < 0 ? MX_DTYPE_UNKNOWN : dtypes.items[places[i]];
  int64_t *states = b.failed ? NULL : MX_NEW(int64_t, count);
  if (states && mx_api_symbol_infer_dtypes(self, known, arguments, outputs, complete) == 0) {
    *auxiliary = (mx_ints){states, move_states(&graph, arguments->items, states, sizeof *states)};
    arguments->count -= auxiliary->count;
  } else {
    mx_builder_check(&b, -1);
    free(states);
  }
  mx_graph_close(&graph);
  return mx_builder_close(&b);
}

// For each variable, its word among names and words by turns, or `otherwise`.
static const char **word_of_each(mx_builder *b, const mx_graph *graph, mx_strings pairs,
                                 const char *otherwise) {
  mx_settings given = mx_plain_settings(b, pairs);
  const int *places =
      places_among(b, graph, (mx_strings){(char **)given.keys, given.count}, given.count);
  const char **words = (const char **)mx_builder_alloc(b, graph->variables.count, sizeof *words);
  for (int i = 0; i < graph->variables.count && !b->failed; i++)
    words[i] = places[i] < 0 ? otherwise : given.values[places[i]];
  return words;
}

static int read_words(mx_binding *binding, const char *dtype, const char *request) {
  static char *const words[] = {"null", "write", "add"};
  static const mx_grad_request requests[] = {MX_GRAD_NULL, MX_GRAD_WRITE, MX_GRAD_ADD};
  int choice = mx_names_index(words, MX_COUNT(words), request);
  if (choice < 0)
    return mx_names_refuse("gradient request", request, words, MX_COUNT(words));
  binding->request = requests[choice];
  if (dtype && (binding->dtype = mx_dtype_named(dtype)) == MX_DTYPE_UNKNOWN)
    return mx_fail("'%.200s' is not a supported dtype", dtype);
  return 0;
}

mx_status mx_api_executor_new(mx_symbol *graph, int device_type, int device_id,
                              mx_strings shape_names, mx_shapes shapes, mx_strings dtypes,
                              mx_strings value_names, mx_arrays values, mx_strings gradient_names,
                              mx_arrays gradients, mx_strings requests, const char *other_request,
                              mx_executor **result) {
  mx_builder b = mx_unrecorded_builder();
  mx_c_variables variables;
  const mx_graph *open = &variables.graph;
  mx_builder_check(&b, mx_c_variables_open(&variables, graph));
  mx_shapes shape_of = shape_of_each(&b, open, shape_names, shapes);
  const int *value_of = places_among(&b, open, value_names, values.count);
  const int *gradient_of = places_among(&b, open, gradient_names, gradients.count);
  const char **dtype_of = word_of_each(&b, open, dtypes, NULL);
  const char **request_of = word_of_each(&b, open, requests, other_request);
  for (int i = 0; i < variables.count && !b.failed; i++) {
    mx_binding *binding = &variables.bindings[i];
    binding->value = value_of[i] < 0 ? NULL : values.items[value_of[i]];
    binding->gradient = gradient_of[i] < 0 ? NULL : gradients.items[gradient_of[i]];
    if (read_words(binding, dtype_of[i], request_of[i]) ||
        mx_partial_shape_read(&binding->shape, shape_of.items[i], b.np_shape))
      mx_builder_check(&b, mx_fail_within("%s", mx_c_variable_name(open, i)));
  }
  mx_placement placement = {{device_type, device_id}};
  *result = b.failed
                ? NULL
                : mx_executor_bind(open->symbol, &placement, variables.bindings, variables.count);
  mx_c_variables_close(&variables);
  return mx_plain_finish(&b, *result);
}

mx_status mx_api_executor_resize(mx_executor *self, mx_strings names, mx_shapes shapes,
                                 bool partial, bool may_grow, mx_executor **result) {
  mx_builder b = {0};
  mx_shapes all = shape_of_each(&b, &self->graph, names, shapes);
  mx_builder_check(&b, b.failed || mx_api_executor_reshape(self, all, partial, may_grow, result));
  return mx_builder_close(&b);
}

mx_status mx_api_executor_arrays(mx_executor *self, const char *which, mx_arrays *arrays,
                                 mx_strings *names) {
  enum { ARGUMENTS, GRADIENTS, AUXILIARY, OUTPUTS };
  static char *const choices[] = {"arguments", "gradients", "auxiliary", "outputs"};
  int choice = mx_names_index(choices, MX_COUNT(choices), which);
  if (choice < 0)
    return mx_names_refuse("list", which, choices, MX_COUNT(choices));
  mx_symbol *symbol = self->graph.symbol;
  MX_TRY(choice == OUTPUTS
             ? mx_api_symbol_outputs(symbol, names)
             : mx_api_symbol_inputs(symbol, choice != AUXILIARY, choice == AUXILIARY, names));
  if (choice == OUTPUTS     ? mx_api_executor_outputs(self, arrays)
      : choice == GRADIENTS ? mx_api_executor_gradients(self, arrays)
                            : mx_api_executor_values(self, arrays)) {
    mx_strings_free(names);
    return -1;
  }
  if (choice == OUTPUTS) {
    if (arrays->count == 0) // their shapes depend on the data, and nothing has run
      mx_strings_free(names);
    return 0;
  }
  int kept = 0;
  for (int i = 0; i < arrays->count; i++)
    if (mx_graph_variable(&self->graph, i)->auxiliary == (choice == AUXILIARY))
      arrays->items[kept++] = arrays->items[i];
    else
      mx_release(arrays->items[i]);
  arrays->count = kept;
  return 0;
}
