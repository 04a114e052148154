// NNVM's names for functions of c_api.h. Those that list inputs are in symbol_queries.c.
#include "nnvm/c_api.h"

#include <string.h>

#include "api/mx/arguments.h"
#include "api/mx/op_info.h"

const char *NNGetLastError(void) {
  return MXGetLastError();
}

void NNAPISetLastError(const char *msg) {
  mx_api_set_error(msg ? msg : "");
}

int NNGetOpHandle(const char *op_name, OpHandle *op_out) {
  MX_NEED(op_name, op_out);
  int id = mx_op_count;
  while (id < mx_op_info_count && strcmp(mx_op_infos[id].made_name, op_name) != 0)
    id++;
  MX_TRY(id == mx_op_info_count && mx_api_op_find(op_name, &id));
  *op_out = (OpHandle)&mx_op_infos[id];
  return 0;
}

int NNListAllOpNames(nn_uint *out_size, const char ***out_array) {
  return MXListAllOpNames(out_size, out_array);
}

int NNListUniqueOps(nn_uint *out_size, OpHandle **out_array) {
  return MXSymbolListAtomicSymbolCreators(out_size, out_array);
}

int NNGetOpInfo(OpHandle op, const char **real_name, const char **description,
                nn_uint *num_doc_args, const char ***arg_names, const char ***arg_type_infos,
                const char ***arg_descriptions, const char **return_type) {
  const char *count_name;
  return MXSymbolGetAtomicSymbolInfo(op, real_name, description, num_doc_args, arg_names,
                                     arg_type_infos, arg_descriptions, &count_name, return_type);
}

int NNSymbolCreateVariable(const char *name, SymbolHandle *out) {
  return MXSymbolCreateVariable(name, out);
}

int NNSymbolCreateAtomicSymbol(OpHandle op, nn_uint num_param, const char **keys, const char **vals,
                               SymbolHandle *out) {
  return MXSymbolCreateAtomicSymbol(op, num_param, keys, vals, out);
}

int NNSymbolCompose(SymbolHandle sym, const char *name, nn_uint num_args, const char **keys,
                    SymbolHandle *args) {
  return MXSymbolCompose(sym, name, num_args, keys, args);
}

int NNSymbolCreateGroup(nn_uint num_symbols, SymbolHandle *symbols, SymbolHandle *out) {
  return MXSymbolCreateGroup(num_symbols, symbols, out);
}

int NNSymbolCopy(SymbolHandle symbol, SymbolHandle *out) {
  return MXSymbolCopy(symbol, out);
}

int NNSymbolFree(SymbolHandle symbol) {
  return MXSymbolFree(symbol);
}

int NNSymbolPrint(SymbolHandle symbol, const char **out_str) {
  return MXSymbolPrint(symbol, out_str);
}

int NNSymbolGetOutput(SymbolHandle symbol, nn_uint index, SymbolHandle *out) {
  return MXSymbolGetOutput(symbol, index, out);
}

int NNSymbolGetInternals(SymbolHandle symbol, SymbolHandle *out) {
  return MXSymbolGetInternals(symbol, out);
}

int NNSymbolGetChildren(SymbolHandle symbol, SymbolHandle *out) {
  return MXSymbolGetChildren(symbol, out);
}

int NNSymbolGetNumOutputs(SymbolHandle symbol, nn_uint *output_count) {
  return MXSymbolGetNumOutputs(symbol, output_count);
}

int NNSymbolListOutputNames(SymbolHandle symbol, nn_uint *out_size, const char ***out_str_array) {
  return MXSymbolListOutputs(symbol, out_size, out_str_array);
}

int NNSymbolGetAttr(SymbolHandle symbol, const char *key, const char **out, int *success) {
  return MXSymbolGetAttr(symbol, key, out, success);
}

int NNSymbolSetAttrs(SymbolHandle symbol, nn_uint num_param, const char **keys,
                     const char **values) {
  MX_NEED_SYMBOL(symbol);
  MX_NEED_ITEMS(keys, num_param);
  MX_NEED_ITEMS(values, num_param);
  for (nn_uint i = 0; i < num_param; i++)
    MX_TRY(MXSymbolSetAttr(symbol, keys[i], values[i]));
  return 0;
}

int NNSymbolListAttrs(SymbolHandle symbol, int recursive_option, nn_uint *out_size,
                      const char ***out) {
  if (recursive_option != 0 && recursive_option != 1)
    return mx_fail("recursive_option must be 0 or 1, not %d", recursive_option);
  return (recursive_option ? MXSymbolListAttrShallow : MXSymbolListAttr)(symbol, out_size, out);
}
