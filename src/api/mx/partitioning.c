// MXQuantizeSymbol, MXOptimizeForBackend and their kin.
#include "api/mx/results.h"
#include "api/mx/variables.h"
#include "exec/eager.h"
#include "graph/infer.h"
#include "graph/partition.h"
#include "graph/quantize.h"
#include "mxnet/c_api_test.h"

static int give_symbol(mx_symbol *symbol, SymbolHandle *result) {
  *result = symbol;
  return symbol ? 0 : -1;
}

// The graph is the same for every device.
int MXQuantizeSymbol(SymbolHandle sym_handle, SymbolHandle *ret_sym_handle, const int *dev_type,
                     uint32_t num_excluded_sym_names, const char **excluded_sym_names,
                     uint32_t num_excluded_op_names, const char **excluded_op_names,
                     uint32_t num_offline, const char **offline_params, const char *quantized_dtype,
                     bool calib_quantize, const char *quantize_mode,
                     const char *quantize_granularity, uint32_t *out_num_calib_names,
                     const char ***out_calib_names) {
  MX_NEED_SYMBOL(sym_handle);
  MX_NEED(ret_sym_handle, dev_type, quantized_dtype, quantize_mode, quantize_granularity,
          out_num_calib_names, out_calib_names);
  MX_NEED_ITEMS(excluded_sym_names, num_excluded_sym_names);
  MX_NEED_ITEMS(excluded_op_names, num_excluded_op_names);
  MX_NEED_ITEMS(offline_params, num_offline);
  mx_symbol *quantized;
  mx_strings names;
  MX_TRY(mx_api_symbol_quantize(sym_handle, quantized_dtype, quantize_mode, quantize_granularity,
                                mx_c_strings(excluded_sym_names, num_excluded_sym_names),
                                mx_c_strings(excluded_op_names, num_excluded_op_names),
                                mx_c_strings(offline_params, num_offline), (mx_ints){0},
                                (mx_shapes){0}, calib_quantize, &quantized, &names));
  if (mx_c_give_strings(MX_C_SYMBOL_NAMES, names, out_num_calib_names, out_calib_names) == 0)
    return give_symbol(quantized, ret_sym_handle);
  mx_release(quantized);
  return -1;
}

int MXSetCalibTableToQuantizedSymbol(SymbolHandle qsym_handle, uint32_t num_layers,
                                     const char **layer_names, const float *low_quantiles,
                                     const float *high_quantiles, SymbolHandle *ret_sym_handle) {
  MX_NEED_SYMBOL(qsym_handle);
  MX_NEED(ret_sym_handle);
  MX_NEED_ITEMS(layer_names, num_layers);
  MX_NEED_LIST(low_quantiles, num_layers);
  MX_NEED_LIST(high_quantiles, num_layers);
  mx_range *ranges = MX_NEW(mx_range, num_layers);
  MX_TRY(!ranges);
  for (uint32_t i = 0; i < num_layers; i++)
    ranges[i] = (mx_range){low_quantiles[i], high_quantiles[i]};
  mx_symbol *result =
      mx_quantize_set_ranges(qsym_handle, mx_c_strings(layer_names, num_layers), ranges);
  free(ranges);
  return give_symbol(result, ret_sym_handle);
}

int MXGenBackendSubgraph(SymbolHandle sym_handle, const char *backend,
                         SymbolHandle *ret_sym_handle) {
  MX_NEED_SYMBOL(sym_handle);
  MX_NEED(backend, ret_sym_handle);
  return give_symbol(mx_partition(sym_handle, backend), ret_sym_handle);
}

// `arrays` is empty, or has an array or NULL for each of the variables from `first` up to `end`.
static int state_arrays(mx_c_variables *variables, const char *name, NDArrayHandle *arrays,
                        uint32_t count, int first, int end) {
  if (count && count != (uint32_t)(end - first))
    return mx_fail("%s has %u items for %d variables", name, count, end - first);
  for (uint32_t i = 0; i < count; i++) {
    mx_binding *binding = &variables->bindings[variables->order[first + i]];
    const mx_array *array = mx_c_optional(arrays[i]);
    if (array) {
      binding->shape = array->shape;
      binding->dtype = array->dtype;
    }
  }
  return 0;
}

static int check_agreement(const mx_c_variables *variables) {
  const mx_graph *graph = &variables->graph;
  mx_builder owner = {0};
  mx_shape *shapes = mx_builder_alloc(&owner, graph->value_count, sizeof *shapes);
  mx_dtype *dtypes = mx_builder_alloc(&owner, graph->value_count, sizeof *dtypes);
  for (int i = 0; !owner.failed && i < graph->value_count; i++) {
    shapes[i] = MX_SHAPE_UNKNOWN;
    dtypes[i] = MX_DTYPE_UNKNOWN;
  }
  for (int i = 0; !owner.failed && i < variables->count; i++) {
    shapes[mx_graph_variable(graph, i)->first_value] = variables->bindings[i].shape;
    dtypes[mx_graph_variable(graph, i)->first_value] = variables->bindings[i].dtype;
  }
  if (!owner.failed)
    mx_builder_check(&owner, mx_infer_shapes(graph, shapes, mx_eager_builder().np_shape) ||
                                 mx_infer_dtypes(graph, dtypes));
  return mx_builder_close(&owner);
}

// No backend depends on the device or the inputs, which are only checked, and none adds variables.
int MXOptimizeForBackend(
    SymbolHandle sym_handle, const char *backend_name, int dev_type, SymbolHandle *ret_sym_handle,
    mx_uint args_len, NDArrayHandle *in_args_handle, mx_uint aux_len, NDArrayHandle *in_aux_handle,
    mx_uint num_options, const char **keys, const char **vals, uint32_t num_input_shapes,
    const char **input_shape_names, const int64_t *input_shape_data,
    const uint32_t *input_shape_idx, uint32_t num_input_dtypes, const char **input_dtype_names,
    const int *input_dtypes, uint32_t num_input_stypes, const char **input_stype_names,
    const int *input_stypes, bool skip_infer, int *new_args_cnt, NDArrayHandle **new_args_handle,
    char ***new_arg_names_handle, int *new_aux_cnt, NDArrayHandle **new_aux_handle,
    char ***new_aux_names_handle) {
  (void)dev_type;
  MX_NEED_SYMBOL(sym_handle);
  MX_NEED(backend_name, ret_sym_handle, new_args_cnt, new_args_handle, new_arg_names_handle,
          new_aux_cnt, new_aux_handle, new_aux_names_handle);
  MX_ALLOW_HANDLES(ARRAY, in_args_handle, args_len);
  MX_ALLOW_HANDLES(ARRAY, in_aux_handle, aux_len);
  MX_NEED_ITEMS(keys, num_options);
  MX_NEED_ITEMS(vals, num_options);
  MX_NEED_ITEMS(input_shape_names, num_input_shapes);
  MX_NEED_LIST(input_shape_data, num_input_shapes);
  MX_NEED_LIST(input_shape_idx, num_input_shapes);
  MX_NEED_ITEMS(input_dtype_names, num_input_dtypes);
  MX_NEED_LIST(input_dtypes, num_input_dtypes);
  MX_NEED_ITEMS(input_stype_names, num_input_stypes);
  MX_NEED_LIST(input_stypes, num_input_stypes);
  for (mx_uint i = 0; i < num_options; i++)
    MX_TRY(mx_partition_check_option(backend_name, keys[i]));
  mx_c_shapes shapes = {num_input_shapes, input_shape_names, input_shape_idx,
                        input_shape_data, MX_C_UINT32,       MX_C_INT64};
  mx_c_variables given;
  int status =
      mx_c_variables_open(&given, sym_handle) || mx_c_state_shapes(&given, &shapes) ||
      mx_c_state_dtypes(&given, num_input_dtypes, input_dtype_names, input_dtypes) ||
      state_arrays(&given, "in_args_handle", in_args_handle, args_len, 0, given.argument_count) ||
      state_arrays(&given, "in_aux_handle", in_aux_handle, aux_len, given.argument_count,
                   given.count) ||
      (!skip_infer && check_agreement(&given));
  mx_c_variables_close(&given);
  MX_TRY(status);
  *new_args_cnt = *new_aux_cnt = 0;
  *new_args_handle = *new_aux_handle = NULL;
  *new_arg_names_handle = *new_aux_names_handle = NULL;
  return give_symbol(mx_partition(sym_handle, backend_name), ret_sym_handle);
}

int MXBuildSubgraphByOpNames(SymbolHandle sym_handle, const char *prop_name, uint32_t num_ops,
                             const char **op_names, SymbolHandle *ret_sym_handle) {
  MX_NEED_SYMBOL(sym_handle);
  MX_NEED(prop_name, ret_sym_handle);
  MX_NEED_ITEMS(op_names, num_ops);
  return give_symbol(
      mx_partition_by_operators(sym_handle, prop_name, mx_c_strings(op_names, num_ops)),
      ret_sym_handle);
}

static int set_operators(const char *prop_name, bool in_executors, uint32_t num_ops,
                         const char **op_names) {
  MX_NEED(prop_name);
  MX_NEED_ITEMS(op_names, num_ops);
  return mx_partition_set_operators(prop_name, in_executors, mx_c_strings(op_names, num_ops));
}

int MXSetSubgraphPropertyOpNames(const char *prop_name, uint32_t num_ops, const char **op_names) {
  return set_operators(prop_name, true, num_ops, op_names);
}

int MXSetSubgraphPropertyOpNamesV2(const char *prop_name, uint32_t num_ops, const char **op_names) {
  return set_operators(prop_name, false, num_ops, op_names);
}

int MXRemoveSubgraphPropertyOpNames(const char *prop_name) {
  return set_operators(prop_name, true, 0, NULL);
}

int MXRemoveSubgraphPropertyOpNamesV2(const char *prop_name) {
  return set_operators(prop_name, false, 0, NULL);
}
