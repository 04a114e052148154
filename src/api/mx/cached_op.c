// MX*CachedOp*.
#include "exec/cached_op.h"
#include "base/names.h"

#include <string.h>

#include "api/mx/results.h"
#include "api/mx/variables.h"

// Every graph is planned in full, whatever these say.
static int check_hint(const char *key) {
  if (MX_IS_ONE_OF(key, "static_alloc", "static_shape", "inline_limit", "is_dynamic",
                   "forward_bulk_size", "backward_bulk_size", "data_indices", "param_indices"))
    return 0;
  return mx_fail("CachedOp has no flag '%s'", key);
}

int MXCreateCachedOpEx(SymbolHandle handle, int num_flags, const char **keys, const char **vals,
                       CachedOpHandle *out) {
  MX_NEED_SYMBOL(handle);
  MX_NEED(out);
  MX_NEED_ITEMS(keys, num_flags);
  MX_NEED_ITEMS(vals, num_flags);
  int statics = 0;
  for (int i = 0; i < num_flags; i++) {
    MX_TRY(check_hint(keys[i]));
    statics += strncmp(keys[i], "static_", strlen("static_")) == 0 &&
               (strcasecmp(vals[i], "true") == 0 || strcmp(vals[i], "1") == 0);
  }
  mx_symbol *symbol = mx_c_snapshot(handle);
  *out = symbol ? mx_cached_op_new(symbol) : NULL;
  mx_release(symbol);
  if (*out)
    mx_cached_op_set_static(*out, statics >= 2);
  return *out ? 0 : -1;
}

int MXCreateCachedOp(SymbolHandle handle, CachedOpHandle *out) {
  return MXCreateCachedOpEx(handle, 0, NULL, NULL, out);
}

int MXCreateCachedOpEX(SymbolHandle handle, int num_flags, const char **keys, const char **vals,
                       CachedOpHandle *out, bool thread_safe) {
  (void)thread_safe; // every one is
  return MXCreateCachedOpEx(handle, num_flags, keys, vals, out);
}

int MXFreeCachedOp(CachedOpHandle handle) {
  return mx_c_free(MX_C_CACHED_OP, handle);
}

typedef struct {
  mx_cached_op *op;
  mx_arrays inputs;
} invocation;

static int invoke(const void *context, mx_arrays targets, mx_arrays *results) {
  const invocation *call = context;
  return mx_cached_op_invoke(call->op, call->inputs, MX_HOST, targets, results);
}

int MXInvokeCachedOp(CachedOpHandle handle, int num_inputs, NDArrayHandle *inputs, int *num_outputs,
                     NDArrayHandle **outputs) {
  MX_NEED_HANDLE(CACHED_OP, handle);
  MX_NEED_ARRAYS(inputs, num_inputs);
  return mx_c_give_outputs(invoke, &(invocation){handle, mx_c_arrays(inputs, num_inputs)},
                           num_outputs, outputs);
}

int MXInvokeCachedOpEx(CachedOpHandle handle, int num_inputs, NDArrayHandle *inputs,
                       int *num_outputs, NDArrayHandle **outputs, const int **out_stypes) {
  MX_NEED(out_stypes);
  MX_TRY(MXInvokeCachedOp(handle, num_inputs, inputs, num_outputs, outputs));
  return mx_c_give_storage_types(mx_c_arrays(*outputs, *num_outputs), out_stypes);
}

int MXCachedOpRegisterOpHook(NDArrayHandle handle, CachedOpMonitorCallback callback,
                             bool monitor_all) {
  MX_NEED_HANDLE(CACHED_OP, handle);
  mx_observer observer;
  MX_TRY(mx_c_observer((mx_c_monitor){.with_operator = callback}, monitor_all, &observer));
  mx_cached_op_set_monitor(handle, observer);
  return 0;
}
