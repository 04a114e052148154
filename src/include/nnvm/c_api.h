// NNVM's names for the operator and symbol functions of mxnet/c_api.h, binary-compatible with
// MXNet 1.9.1. The handles, the errors and the rules of ownership are the same.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#define NNVM_DLL

typedef unsigned int nn_uint;
typedef void *OpHandle; // an AtomicSymbolCreator
typedef void *SymbolHandle;

const char *NNGetLastError(void);
void NNAPISetLastError(const char *msg);

// Finds an operator by its name or an alias.
int NNGetOpHandle(const char *op_name, OpHandle *op_out);
int NNListAllOpNames(nn_uint *out_size, const char ***out_array);
int NNListUniqueOps(nn_uint *out_size, OpHandle **out_array);
int NNGetOpInfo(OpHandle op, const char **real_name, const char **description,
                nn_uint *num_doc_args, const char ***arg_names, const char ***arg_type_infos,
                const char ***arg_descriptions, const char **return_type);

int NNSymbolCreateVariable(const char *name, SymbolHandle *out);
int NNSymbolCreateAtomicSymbol(OpHandle op, nn_uint num_param, const char **keys, const char **vals,
                               SymbolHandle *out);
int NNSymbolCompose(SymbolHandle sym, const char *name, nn_uint num_args, const char **keys,
                    SymbolHandle *args);
int NNSymbolCreateGroup(nn_uint num_symbols, SymbolHandle *symbols, SymbolHandle *out);
int NNSymbolCopy(SymbolHandle symbol, SymbolHandle *out);
int NNSymbolFree(SymbolHandle symbol);
int NNSymbolPrint(SymbolHandle symbol, const char **out_str);

int NNSymbolGetOutput(SymbolHandle symbol, nn_uint index, SymbolHandle *out);
int NNSymbolGetInternals(SymbolHandle symbol, SymbolHandle *out);
int NNSymbolGetChildren(SymbolHandle symbol, SymbolHandle *out);
int NNSymbolGetNumOutputs(SymbolHandle symbol, nn_uint *output_count);
int NNSymbolListOutputNames(SymbolHandle symbol, nn_uint *out_size, const char ***out_str_array);
// `option` picks all variables (0), the arguments (1) or the auxiliary states (2).
int NNSymbolListInputNames(SymbolHandle symbol, int option, nn_uint *out_size,
                           const char ***out_str_array);
int NNSymbolListInputVariables(SymbolHandle symbol, int option, nn_uint *out_size,
                               SymbolHandle **out_sym_array);

int NNSymbolGetAttr(SymbolHandle symbol, const char *key, const char **out, int *success);
int NNSymbolSetAttrs(SymbolHandle symbol, nn_uint num_param, const char **keys,
                     const char **values);
// `recursive_option` picks MXSymbolListAttr (0) or MXSymbolListAttrShallow (1).
int NNSymbolListAttrs(SymbolHandle symbol, int recursive_option, nn_uint *out_size,
                      const char ***out);

#ifdef __cplusplus
}
#endif
