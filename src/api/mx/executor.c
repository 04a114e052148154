// Running and inspecting executors.
#include "exec/executor.h"

#include "api/mx/results.h"

int MXExecutorFree(ExecutorHandle handle) {
  return mx_c_free(MX_C_EXECUTOR, handle);
}

int MXExecutorForward(ExecutorHandle handle, int is_train) {
  MX_NEED_HANDLE(EXECUTOR, handle);
  return mx_executor_forward(handle, is_train);
}

// Outputs that are losses need no head gradient, so a caller may give fewer than there are outputs.
int MXExecutorBackwardEx(ExecutorHandle handle, uint32_t len, NDArrayHandle *head_grads,
                         int is_train) {
  MX_NEED_HANDLE(EXECUTOR, handle);
  MX_ALLOW_HANDLES(ARRAY, head_grads, len);
  int count = MX_MAX((int)len, ((mx_executor *)handle)->outputs.count);
  mx_arrays heads = {len ? MX_NEW(mx_array *, count) : NULL, len ? count : 0};
  MX_TRY(len && !heads.items);
  for (uint32_t i = 0; i < len; i++)
    heads.items[i] = mx_c_optional(head_grads[i]);
  int status = mx_executor_backward_in(handle, heads, is_train);
  free((void *)heads.items);
  return status;
}

int MXExecutorBackward(ExecutorHandle handle, uint32_t len, NDArrayHandle *head_grads) {
  return MXExecutorBackwardEx(handle, len, head_grads, true);
}

int MXExecutorOutputs(ExecutorHandle handle, uint32_t *out_size, NDArrayHandle **out) {
  MX_NEED_HANDLE(EXECUTOR, handle);
  MX_NEED(out_size, out);
  mx_arrays outputs;
  MX_TRY(mx_c_alias_all(((mx_executor *)handle)->outputs, &outputs));
  *out_size = outputs.count;
  *out = mx_c_keep(MX_C_EXECUTOR_OUTPUTS, outputs.items);
  return 0;
}

int MXExecutorPrint(ExecutorHandle handle, const char **out_str) {
  MX_NEED_HANDLE(EXECUTOR, handle);
  MX_NEED(out_str);
  return mx_c_give_text(MX_C_TEXT, mx_executor_describe(handle), out_str);
}

int MXExecutorGetOptimizedSymbol(ExecutorHandle handle, SymbolHandle *out) {
  MX_NEED_HANDLE(EXECUTOR, handle);
  MX_NEED(out);
  mx_symbol *graph;
  MX_TRY(mx_api_executor_graph(handle, &graph));
  int status = MXShallowCopySymbol(graph, out);
  mx_release(graph);
  return status;
}

int MXExecutorSetMonitorCallback(ExecutorHandle handle, ExecutorMonitorCallback callback,
                                 void *callback_handle) {
  return MXExecutorSetMonitorCallbackEX(handle, callback, callback_handle, false);
}

int MXExecutorSetMonitorCallbackEX(ExecutorHandle handle, ExecutorMonitorCallback callback,
                                   void *callback_handle, bool monitor_all) {
  MX_NEED_HANDLE(EXECUTOR, handle);
  mx_observer observer;
  MX_TRY(mx_c_observer((mx_c_monitor){callback, callback_handle}, monitor_all, &observer));
  mx_executor_set_monitor(handle, observer);
  return 0;
}
