// MXReducePrecisionSymbol.
#include "api/mx/arguments.h"
#include "op/builder.h"

// An operator, its parameter and a value, for each value.
static mx_strings spell_conditions(mx_builder *owner, uint32_t count, const int *starts,
                                   const char **ops, const char **params, const char **values) {
  for (uint32_t i = 0; i < count; i++)
    if (starts[i] < 0 || starts[i + 1] < starts[i] || starts[i + 1] > INT32_MAX / 3)
      mx_builder_fail(owner, "ind_ptr must rise from 0, but has %d and then %d", starts[i],
                      starts[i + 1]);
  int total = count && !owner->failed ? starts[count] : 0;
  mx_builder_check(owner, mx_c_check_items("conditional_param_vals", (const void *)values, total));
  const char **words = (const char **)mx_builder_alloc(owner, 3 * (size_t)total, sizeof *words);
  uint32_t used = 0;
  for (uint32_t i = 0; !owner->failed && i < count; i++)
    for (int k = starts[i]; k < starts[i + 1]; k++) {
      words[used++] = ops[i];
      words[used++] = params[i];
      words[used++] = values[k];
    }
  return mx_c_strings(words, used);
}

int MXReducePrecisionSymbol(SymbolHandle sym_handle, SymbolHandle *ret_sym_handle,
                            uint32_t num_args, const int *arg_type_data, uint32_t num_ind_ptr,
                            const int *ind_ptr, const int *target_dtype, int cast_optional_params,
                            uint32_t num_target_dtype_op_names, uint32_t num_fp32_op_names,
                            uint32_t num_widest_dtype_op_names,
                            uint32_t num_conditional_fp32_op_names, uint32_t num_excluded_symbols,
                            uint32_t num_model_params, const char **target_dtype_op_names,
                            const char **fp32_op_names, const char **widest_dtype_op_names,
                            const char **conditional_fp32_op_names, const char **excluded_symbols,
                            const char **conditional_param_names,
                            const char **conditional_param_vals, const char **model_param_names,
                            const char **arg_names) {
  MX_NEED_SYMBOL(sym_handle);
  MX_NEED(ret_sym_handle, target_dtype);
  MX_NEED_LIST(arg_type_data, num_args);
  MX_NEED_LIST(ind_ptr, num_ind_ptr);
  MX_NEED_ITEMS(arg_names, num_args);
  MX_NEED_ITEMS(target_dtype_op_names, num_target_dtype_op_names);
  MX_NEED_ITEMS(fp32_op_names, num_fp32_op_names);
  MX_NEED_ITEMS(widest_dtype_op_names, num_widest_dtype_op_names);
  MX_NEED_ITEMS(conditional_fp32_op_names, num_conditional_fp32_op_names);
  MX_NEED_ITEMS(conditional_param_names, num_conditional_fp32_op_names);
  MX_NEED_ITEMS(excluded_symbols, num_excluded_symbols);
  MX_NEED_ITEMS(model_param_names, num_model_params);
  if (num_conditional_fp32_op_names && num_ind_ptr != num_conditional_fp32_op_names + 1)
    return mx_fail("ind_ptr has %u items for %u conditional operators, and needs one more",
                   num_ind_ptr, num_conditional_fp32_op_names);
  mx_builder owner = {0};
  mx_strings conditions =
      spell_conditions(&owner, num_conditional_fp32_op_names, ind_ptr, conditional_fp32_op_names,
                       conditional_param_names, conditional_param_vals);
  mx_ints dtypes = {mx_builder_alloc(&owner, num_args, sizeof(int64_t)), (int)num_args};
  for (int i = 0; dtypes.items && i < dtypes.count; i++)
    dtypes.items[i] = arg_type_data[i];
  if (!owner.failed)
    mx_builder_check(
        &owner, mx_api_amp_convert(sym_handle, *target_dtype,
                                   mx_c_strings(target_dtype_op_names, num_target_dtype_op_names),
                                   mx_c_strings(fp32_op_names, num_fp32_op_names),
                                   mx_c_strings(widest_dtype_op_names, num_widest_dtype_op_names),
                                   conditions, mx_c_strings(excluded_symbols, num_excluded_symbols),
                                   mx_c_strings(model_param_names, num_model_params),
                                   mx_c_strings(arg_names, num_args), dtypes, cast_optional_params,
                                   (mx_symbol **)ret_sym_handle));
  return mx_builder_close(&owner);
}
