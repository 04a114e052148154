// Graphs, and the parameters of operators and iterators as text.
#include "fuzz.h"
#include "graph/infer.h"
#include "graph/json.h"
#include "io/data_iter.h"
#include "op/params.h"

static void infer_storage(const mx_graph *graph, const mx_shape *shapes, const mx_dtype *dtypes,
                          bool np_shape) {
  mx_stype *stypes = MX_NEW(mx_stype, graph->value_count);
  mx_stype *gradients = MX_NEW(mx_stype, graph->variables.count);
  bool *needs = MX_NEW(bool, graph->variables.count), stated = true;
  ENSURE(stypes && gradients && needs);
  for (int i = 0; stated && i < graph->variables.count; i++) {
    const mx_graph_node *at = mx_graph_variable(graph, i);
    needs[i] = !at->auxiliary;
    stated = ACCEPTED(mx_infer_stated_storage(at->node, &stypes[at->first_value]));
  }
  if (stated)
    (void)ACCEPTED(mx_infer_storage(graph, shapes, dtypes, np_shape, needs, stypes, gradients));
  free(stypes);
  free(gradients);
  free(needs);
}

// The variables state their own shapes, dtypes and storage types.
static void infer(mx_symbol *symbol, bool np_shape) {
  mx_graph graph;
  ENSURE(mx_graph_open(&graph, symbol) == 0);
  mx_shape *shapes = MX_NEW(mx_shape, graph.value_count);
  mx_dtype *dtypes = MX_NEW(mx_dtype, graph.value_count);
  ENSURE(shapes && dtypes);
  for (int i = 0; i < graph.value_count; i++) {
    shapes[i].ndim = -1;
    dtypes[i] = MX_DTYPE_UNKNOWN;
  }
  bool shaped = ACCEPTED(mx_infer_shapes(&graph, shapes, np_shape));
  if (ACCEPTED(mx_infer_dtypes(&graph, dtypes)) && shaped)
    infer_storage(&graph, shapes, dtypes, np_shape);
  free(shapes);
  free(dtypes);
  mx_graph_close(&graph);
}

void fuzz_graph(fuzz_input input) {
  bool np_shape = input.size % 2;
  mx_symbol *symbol, *again;
  if (!ACCEPTED(!(symbol = mx_symbol_parse(input.data, np_shape))))
    return;
  infer(symbol, np_shape);
  char *saved = mx_symbol_format(symbol, np_shape), *saved_again;
  ENSURE(saved && (again = mx_symbol_parse(saved, np_shape)));
  ENSURE((saved_again = mx_symbol_format(again, np_shape)) && strcmp(saved, saved_again) == 0);
  free(saved);
  free(saved_again);
  mx_release(symbol);
  mx_release(again);
}

static mx_args format_params(const mx_op *op, const void *params) {
  mx_args texts = {MX_NEW(mx_arg, op->param_count), op->param_count};
  ENSURE(texts.items);
  for (int i = 0; i < texts.count; i++) {
    texts.items[i] = (mx_arg){MX_ARG_TEXT, .text = mx_params_format(&op->params[i], params)};
    ENSURE(texts.items[i].text);
  }
  return texts;
}

static void format_and_compare(const mx_op *op, const void *params, int input_count) {
  mx_args texts = format_params(op, params);
  void *parsed = mx_params_parse(op, texts, input_count), *copy;
  ENSURE(parsed && (copy = mx_params_copy(op, parsed)));
  mx_params_free(op, parsed);
  mx_args again = format_params(op, copy);
  for (int i = 0; i < texts.count; i++) {
    ENSURE(strcmp(texts.items[i].text, again.items[i].text) == 0);
    free((void *)texts.items[i].text);
    free((void *)again.items[i].text);
  }
  free(texts.items);
  free(again.items);
  mx_params_free(op, copy);
}

static void parse_params(const mx_op *op, char *lines, int input_count) {
  mx_args args = {MX_NEW(mx_arg, op->param_count), op->param_count};
  ENSURE(args.items);
  for (char *value; (value = strsep(&lines, "\n"));) {
    const char *key = strsep(&value, "=");
    int index;
    if (value && ACCEPTED((index = mx_params_find(op, key)) < 0))
      args.items[index] = (mx_arg){MX_ARG_TEXT, .text = value};
  }
  void *params;
  if (ACCEPTED(!(params = mx_params_parse(op, args, input_count)))) {
    format_and_compare(op, params, input_count);
    mx_params_free(op, params);
  }
  free(args.items);
}

// A byte for the number of inputs, a line with the name, and lines of key=value.
void fuzz_params(fuzz_input input) {
  int input_count = fuzz_choose(&input, 16);
  char *text = mx_strdup(input.data), *lines = text;
  ENSURE(text);
  const char *name = strsep(&lines, "\n");
  const mx_data_iter_kind *kind = mx_data_iter_kind_find(name);
  const mx_op *op = kind ? &kind->schema : mx_op_find(name);
  if (op)
    parse_params(op, lines, input_count);
  free(text);
}
