// The hooks that MXNet 1.9.1 offers to its tests. The conventions are those of mxnet/c_api.h.
#pragma once

#include "mxnet/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// A copy in which connected nodes of the named operators are grouped into subgraphs.
int MXBuildSubgraphByOpNames(SymbolHandle sym_handle, const char *prop_name, uint32_t num_ops,
                             const char **op_names, SymbolHandle *ret_sym_handle);
// Sets the operators that a backend groups when a graph is bound and, with V2, when it is
// partitioned on request.
int MXSetSubgraphPropertyOpNames(const char *prop_name, uint32_t num_ops, const char **op_names);
int MXSetSubgraphPropertyOpNamesV2(const char *prop_name, uint32_t num_ops, const char **op_names);
int MXRemoveSubgraphPropertyOpNames(const char *prop_name);
int MXRemoveSubgraphPropertyOpNamesV2(const char *prop_name);

// The process's environment. NULL stands for a variable that is not set.
int MXGetEnv(const char *name, const char **value);
int MXSetEnv(const char *name, const char *value);

#ifdef __cplusplus
}
#endif
