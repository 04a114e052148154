// Listing operators, and calling them on arrays.
#include <string.h>

#include "api/mx/op_info.h"
#include "api/mx/results.h"
#include "exec/eager.h"
#include "graph/made_op.h"
#include "op/params.h"
#include "ops/shape.h"

int mx_c_op_id(const void *handle) {
  uintptr_t offset = (uintptr_t)handle - (uintptr_t)mx_op_infos;
  if (offset % sizeof(mx_op_info) || offset / sizeof(mx_op_info) >= (size_t)mx_op_info_count)
    return mx_c_refuse_handle("creator", handle, "an operator");
  return (int)(offset / sizeof(mx_op_info));
}

int MXListAllOpNames(uint32_t *out_size, const char ***out_array) {
  MX_NEED(out_size, out_array);
  *out_size = mx_public_op_name_count;
  *out_array = (const char **)mx_public_op_names;
  return 0;
}

int MXSymbolListAtomicSymbolCreators(uint32_t *out_size, AtomicSymbolCreator **out_array) {
  MX_NEED(out_size, out_array);
  *out_size = mx_public_op_count;
  *out_array = (AtomicSymbolCreator *)mx_public_ops;
  return 0;
}

int MXSymbolGetAtomicSymbolName(AtomicSymbolCreator creator, const char **name) {
  MX_NEED(name);
  int id = mx_c_op_id(creator);
  MX_TRY(id < 0);
  *name = id < mx_op_count ? mx_ops[id]->name : mx_op_infos[id].made_name;
  return 0;
}

int MXSymbolGetAtomicSymbolInfo(AtomicSymbolCreator creator, const char **name,
                                const char **description, uint32_t *num_args,
                                const char ***arg_names, const char ***arg_type_infos,
                                const char ***arg_descriptions, const char **key_var_num_args,
                                const char **return_type) {
  MX_NEED(description, num_args, arg_names, arg_type_infos, arg_descriptions, key_var_num_args);
  MX_TRY(MXSymbolGetAtomicSymbolName(creator, name));
  const mx_op_info *info = creator;
  const mx_param *counter = info->made_name ? NULL : mx_ops[info - mx_op_infos]->count_param;
  *description = info->doc;
  for (*num_args = 0; info->names[*num_args];)
    ++*num_args;
  *arg_names = (const char **)info->names;
  *arg_type_infos = (const char **)info->types;
  *arg_descriptions = (const char **)info->docs;
  *key_var_num_args = counter ? counter->name : info->subgraph_count ? "num_args" : "";
  if (return_type)
    *return_type = NULL;
  return 0;
}

typedef struct {
  int id;
  mx_arrays inputs;
  mx_args params;
} invocation;

static int invoke(const void *context, mx_arrays targets, mx_arrays *results) {
  const invocation *call = context;
  // This is how C programs copy between devices and dtypes.
  if (mx_ops[call->id] == &mx_def__copyto && call->inputs.count == 1 && targets.count == 1)
    return mx_api_array_copy_to(call->inputs.items[0], targets.items[0]);
  return mx_api_op_invoke(call->id, call->inputs, call->params, targets, results);
}

// Attributes such as __profiler_scope__ are notes for graphs, which bindings pass to every call.
static int read_params(const mx_op *op, int count, const char **keys, const char **values,
                       mx_arg *params) {
  for (int i = 0; i < count; i++) {
    if (strncmp(keys[i], "__", 2) == 0 || mx_attribute_reserved(keys[i]))
      continue;
    int index = mx_params_find(op, keys[i]);
    MX_TRY(index < 0);
    params[index] = (mx_arg){MX_ARG_TEXT, .text = values[i]};
  }
  return 0;
}

// Moves the inputs to their declared places, leaving NULL for optional ones that are absent.
static int place_inputs(invocation *call, mx_array **places) {
  const mx_op *op = mx_ops[call->id];
  void *params = mx_params_parse(op, call->params, op->input_count);
  if (!params)
    return -1;
  int taken = 0;
  for (int i = 0; i < op->input_count; i++)
    if (mx_op_takes(op, params, i) && taken++ < call->inputs.count)
      places[i] = call->inputs.items[taken - 1];
  mx_params_free(op, params);
  if (taken != call->inputs.count)
    return mx_fail("%s takes %d inputs, not %d", op->name, taken, call->inputs.count);
  call->inputs = (mx_arrays){places, op->input_count};
  return 0;
}

typedef struct {
  const mx_op *op;
  mx_arrays inputs;
} custom_invocation;

static int invoke_custom(const void *context, mx_arrays targets, mx_arrays *results) {
  const custom_invocation *call = context;
  if (call->inputs.count != call->op->input_count)
    return mx_fail("Custom takes %d inputs, not %d", call->op->input_count, call->inputs.count);
  return mx_invoke(call->op, NULL, call->inputs, targets, results);
}

static int call_made(const mx_op_info *info, mx_arrays inputs, int count, const char **keys,
                     const char **values, int *num_outputs, NDArrayHandle **outputs) {
  if (info->subgraph_count)
    return mx_fail("%s takes subgraphs, so it can only be part of a symbol", info->made_name);
  mx_attributes attributes = {0};
  int status = 0;
  for (int i = 0; !status && i < count; i++)
    status = mx_attributes_set(&attributes, keys[i], values[i]);
  mx_made_op *made =
      status ? NULL : mx_op_make(info->made_name, &attributes, (mx_symbols){0}, inputs.count);
  status = !made || mx_c_give_outputs(invoke_custom, &(custom_invocation){&made->op, inputs},
                                      num_outputs, outputs);
  mx_release(made);
  mx_attributes_free(&attributes);
  return status ? -1 : 0;
}

int MXImperativeInvoke(AtomicSymbolCreator creator, int num_inputs, NDArrayHandle *inputs,
                       int *num_outputs, NDArrayHandle **outputs, int num_params,
                       const char **param_keys, const char **param_vals) {
  MX_NEED(num_outputs, outputs);
  MX_NEED_ARRAYS(inputs, num_inputs);
  MX_NEED_ITEMS(param_keys, num_params);
  MX_NEED_ITEMS(param_vals, num_params);
  invocation call = {mx_c_op_id(creator), mx_c_arrays(inputs, num_inputs)};
  MX_TRY(call.id < 0);
  if (call.id >= mx_op_count)
    return call_made(creator, call.inputs, num_params, param_keys, param_vals, num_outputs,
                     outputs);
  const mx_op *op = mx_ops[call.id];
  call.params = (mx_args){MX_NEW(mx_arg, op->param_count), op->param_count};
  mx_array **places = NULL;
  int status =
      !call.params.items || read_params(op, num_params, param_keys, param_vals, call.params.items);
  if (!status && !op->variadic && num_inputs < op->input_count)
    status = !(places = MX_NEW(mx_array *, op->input_count)) || place_inputs(&call, places);
  status = status || mx_c_give_outputs(invoke, &call, num_outputs, outputs);
  free(call.params.items);
  free((void *)places);
  return status ? -1 : 0;
}

int MXImperativeInvokeEx(AtomicSymbolCreator creator, int num_inputs, NDArrayHandle *inputs,
                         int *num_outputs, NDArrayHandle **outputs, int num_params,
                         const char **param_keys, const char **param_vals, const int **out_stypes) {
  MX_NEED(out_stypes);
  MX_TRY(MXImperativeInvoke(creator, num_inputs, inputs, num_outputs, outputs, num_params,
                            param_keys, param_vals));
  return mx_c_give_storage_types(mx_c_arrays(*outputs, *num_outputs), out_stypes);
}
