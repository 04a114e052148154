// Partitioning: a backend replaces groups of nodes by nodes that hold them as subgraphs.
// docs/quantization.md says what each backend does. Every function gives a new graph, or NULL.
#pragma once

#include "graph/rewrite.h"

mx_symbol *mx_partition(mx_symbol *symbol, const char *backend);
int mx_partition_check_option(const char *backend, const char *option);

// Partitions an executor's graph for the backend that MXNET_SUBGRAPH_BACKEND names, if any. The
// variables keep their order. Layers are not fused if `has_gradients`.
int mx_partition_bound(mx_graph *graph, bool has_gradients);

// Makes a _CachedOp of each connected group of the operators, split wherever a path leaves the
// group and comes back. The backend must be `default` or `default_v2`.
mx_symbol *mx_partition_by_operators(mx_symbol *symbol, const char *backend, mx_strings ops);

// Sets what one of those two backends groups, in executors or else on request.
int mx_partition_set_operators(const char *backend, bool in_executors, mx_strings ops);

// The passes of MKLDNN and MKLDNN_QUANTIZE. The first makes the _sg_mkldnn_* nodes; if
// `for_int8`, only those that can be quantized. The second lets quantized nodes take over the
// requantization and dequantization that follow them.
mx_symbol *mx_fuse_layers(mx_symbol *symbol, bool for_int8);
mx_symbol *mx_fuse_requantization(mx_symbol *symbol);
