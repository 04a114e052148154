// The names, variables and attributes of symbols.
#include "api/lists.h"
#include "api/mx/results.h"
#include "base/file.h"
#include "graph/graph.h"
#include "nnvm/c_api.h"

enum { ALL_VARIABLES, ARGUMENTS, AUXILIARY_STATES };

static int check_option(int option) {
  return option < ALL_VARIABLES || option > AUXILIARY_STATES
             ? mx_fail("option must be 0, 1 or 2, not %d", option)
             : 0;
}

int NNSymbolListInputNames(SymbolHandle symbol, int option, nn_uint *out_size,
                           const char ***out_str_array) {
  MX_NEED_SYMBOL(symbol);
  MX_NEED(out_size, out_str_array);
  MX_TRY(check_option(option));
  mx_strings names;
  MX_TRY(mx_api_symbol_inputs(symbol, option != AUXILIARY_STATES, option != ARGUMENTS, &names));
  return mx_c_give_strings(MX_C_SYMBOL_NAMES, names, out_size, out_str_array);
}

int MXSymbolListArguments(SymbolHandle symbol, uint32_t *out_size, const char ***out_str_array) {
  return NNSymbolListInputNames(symbol, ARGUMENTS, out_size, out_str_array);
}

int MXSymbolListAuxiliaryStates(SymbolHandle symbol, uint32_t *out_size,
                                const char ***out_str_array) {
  return NNSymbolListInputNames(symbol, AUXILIARY_STATES, out_size, out_str_array);
}

int NNSymbolListInputVariables(SymbolHandle symbol, int option, nn_uint *out_size,
                               SymbolHandle **out_sym_array) {
  MX_NEED_SYMBOL(symbol);
  MX_NEED(out_size, out_sym_array);
  MX_TRY(check_option(option));
  mx_graph graph;
  void **found = mx_graph_open(&graph, symbol) ? NULL : MX_NEW(void *, graph.variables.count);
  int count = 0, status = found ? 0 : -1;
  for (int i = 0; !status && i < graph.variables.count; i++) {
    const mx_graph_node *variable = mx_graph_variable(&graph, i);
    if (option != (variable->auxiliary ? ARGUMENTS : AUXILIARY_STATES))
      status = (found[count++] = mx_symbol_of(mx_retain(variable->node))) ? 0 : -1;
  }
  mx_graph_close(&graph);
  while (status && count)
    mx_release(found[--count]);
  *out_size = count;
  *out_sym_array = mx_c_keep(MX_C_SYMBOLS, found);
  return status;
}

int MXSymbolGetInputSymbols(SymbolHandle sym, SymbolHandle **inputs, int *input_size) {
  MX_NEED_SYMBOL(sym);
  MX_NEED(inputs, input_size);
  return NNSymbolListInputVariables(sym, ALL_VARIABLES, (nn_uint *)input_size, inputs);
}

int MXSymbolListOutputs(SymbolHandle symbol, uint32_t *out_size, const char ***out_str_array) {
  MX_NEED_SYMBOL(symbol);
  MX_NEED(out_size, out_str_array);
  mx_strings names;
  MX_TRY(mx_api_symbol_outputs(symbol, &names));
  return mx_c_give_strings(MX_C_SYMBOL_NAMES, names, out_size, out_str_array);
}

int MXSymbolGetNumOutputs(SymbolHandle symbol, uint32_t *output_count) {
  MX_NEED_SYMBOL(symbol);
  MX_NEED(output_count);
  return mx_api_symbol_count_outputs(symbol, (int *)output_count);
}

int MXSymbolGetName(SymbolHandle symbol, const char **out, int *success) {
  return MXSymbolGetAttr(symbol, "name", out, success);
}

int MXSymbolGetAttr(SymbolHandle symbol, const char *key, const char **out, int *success) {
  MX_NEED_SYMBOL(symbol);
  MX_NEED(key, out, success);
  char *value;
  MX_TRY(mx_api_symbol_attribute(symbol, key, &value));
  *out = mx_c_keep(MX_C_TEXT, value);
  *success = value != NULL;
  return 0;
}

int MXSymbolSetAttr(SymbolHandle symbol, const char *key, const char *value) {
  MX_NEED_SYMBOL(symbol);
  MX_NEED(key, value);
  return mx_api_symbol_set_attribute(symbol, key, value);
}

static int list_attributes(mx_symbol *symbol, bool all_nodes, uint32_t *out_size,
                           const char ***out) {
  MX_NEED_SYMBOL(symbol);
  MX_NEED(out_size, out);
  mx_strings triples, pairs;
  MX_TRY(mx_api_symbol_attributes(symbol, all_nodes, &triples));
  mx_string_list list = {0};
  int status = 0;
  for (int i = 0; !status && i < triples.count; i += 3) {
    const char *node = triples.items[i], *key = triples.items[i + 1];
    status =
        mx_string_list_take(&list, all_nodes ? mx_format("%s$%s", node, key) : mx_strdup(key)) ||
        mx_string_list_take(&list, mx_strdup(triples.items[i + 2]));
  }
  mx_strings_free(&triples);
  MX_TRY(mx_string_list_finish(&list, status, &pairs) ||
         mx_c_give_strings(MX_C_ATTRIBUTES, pairs, out_size, out));
  *out_size /= 2;
  return 0;
}

int MXSymbolListAttr(SymbolHandle symbol, uint32_t *out_size, const char ***out) {
  return list_attributes(symbol, true, out_size, out);
}

int MXSymbolListAttrShallow(SymbolHandle symbol, uint32_t *out_size, const char ***out) {
  return list_attributes(symbol, false, out_size, out);
}

static void write_node(FILE *stream, const mx_node *node) {
  if (!node->op) {
    fprintf(stream, "Variable:%s\n", node->name);
    return;
  }
  fprintf(stream, "--------------------\nOp:%s, Name=%s\nInputs:\n", node->op->name, node->name);
  for (int i = 0, shown = 0; i < node->input_count; i++)
    if (node->inputs[i].node)
      fprintf(stream, "\targ[%d]=%s(%d)\n", shown++, node->inputs[i].node->name,
              node->inputs[i].output);
  for (int i = 0; i < node->attributes.count; i++)
    fprintf(stream, "%s\t%s=%s\n", i ? "" : "Attrs:\n", node->attributes.items[i].key,
            node->attributes.items[i].value);
}

static int write_graph(FILE *stream, const void *context) {
  const mx_graph *graph = context;
  fputs("Symbol Outputs:\n", stream);
  for (int i = 0; i < graph->symbol->heads.count; i++) {
    mx_entry head = graph->symbol->heads.items[i];
    fprintf(stream, "\toutput[%d]=%s(%d)\n", i, head.node->name, head.output);
  }
  for (int i = 0; i < graph->nodes.count; i++)
    write_node(stream, graph->nodes.items[i].node);
  return 0;
}

int MXSymbolPrint(SymbolHandle symbol, const char **out_str) {
  MX_NEED_SYMBOL(symbol);
  MX_NEED(out_str);
  mx_graph graph;
  char *text = NULL;
  size_t size;
  int status = mx_graph_open(&graph, symbol) || mx_file_collect(write_graph, &graph, &text, &size);
  mx_graph_close(&graph);
  return status ? -1 : mx_c_give_text(MX_C_LISTING, text, out_str);
}
