// MXAutograd*, and functions whose gradient the caller writes.
#include <string.h>

#include "api/mx/results.h"
#include "exec/eager.h"
#include "graph/tape.h"

int MXAutogradSetIsRecording(int is_recording, int *prev) {
  MX_NEED(prev);
  *prev = mx_thread_modes()->recording;
  return mx_api_set_modes(is_recording != 0, -1);
}

int MXAutogradSetIsTraining(int is_training, int *prev) {
  MX_NEED(prev);
  *prev = mx_thread_modes()->training;
  return mx_api_set_modes(-1, is_training != 0);
}

int MXAutogradIsRecording(bool *curr) {
  MX_NEED(curr);
  return mx_api_is_recording(curr);
}

int MXAutogradIsTraining(bool *curr) {
  MX_NEED(curr);
  return mx_api_is_training(curr);
}

int MXAutogradMarkVariables(uint32_t num_var, NDArrayHandle *var_handles, uint32_t *reqs_array,
                            NDArrayHandle *grad_handles) {
  MX_NEED_ARRAYS(var_handles, num_var);
  MX_NEED_LIST(reqs_array, num_var);
  MX_ALLOW_HANDLES(ARRAY, grad_handles, num_var);
  for (uint32_t i = 0; i < num_var; i++) {
    int request;
    MX_TRY(mx_c_read_request(reqs_array[i], &request));
    mx_array *gradient = mx_c_optional(grad_handles[i]);
    if (request != MX_GRAD_NULL && !gradient)
      return mx_fail("variable %u has no array for its gradient", i);
    MX_TRY(mx_api_mark_variable(var_handles[i], gradient, request));
  }
  return 0;
}

int MXNDArrayGetGrad(NDArrayHandle handle, NDArrayHandle *out) {
  MX_NEED_HANDLE(ARRAY, handle);
  MX_NEED(out);
  return mx_api_gradient_of(handle, (mx_array **)out);
}

int MXNDArrayGetGradState(NDArrayHandle handle, int *out) {
  MX_NEED_HANDLE(ARRAY, handle);
  MX_NEED(out);
  bool fresh;
  MX_TRY(mx_api_gradient_is_fresh(handle, &fresh));
  *out = fresh;
  return 0;
}

int MXNDArraySetGradState(NDArrayHandle handle, int state) {
  MX_NEED_HANDLE(ARRAY, handle);
  return mx_api_set_gradient_fresh(handle, state);
}

int MXAutogradComputeGradient(uint32_t num_output, NDArrayHandle *output_handles) {
  return MXAutogradBackward(num_output, output_handles, NULL, false);
}

int MXAutogradBackward(uint32_t num_output, NDArrayHandle *output_handles,
                       NDArrayHandle *ograd_handles, int retain_graph) {
  return MXAutogradBackwardEx(num_output, output_handles, ograd_handles, 0, NULL, retain_graph,
                              false, true, NULL, NULL);
}

int MXAutogradBackwardEx(uint32_t num_output, NDArrayHandle *output_handles,
                         NDArrayHandle *ograd_handles, uint32_t num_variables,
                         NDArrayHandle *var_handles, int retain_graph, int create_graph,
                         int is_train, NDArrayHandle **grad_handles, int **grad_stypes) {
  MX_NEED_ARRAYS(output_handles, num_output);
  MX_NEED_ARRAYS(var_handles, num_variables);
  mx_arrays heads = mx_c_arrays(output_handles, num_output), gradients;
  mx_arrays head_gradients = mx_c_arrays(ograd_handles, ograd_handles ? num_output : 0);
  for (int i = 0; i < head_gradients.count; i++)
    if (ograd_handles[i])
      MX_NEED_ARRAY(ograd_handles[i]);
  if (!num_variables)
    return create_graph ? mx_fail("create_graph needs the variables whose gradients are wanted")
                        : mx_api_backward(heads, head_gradients, retain_graph, is_train);
  MX_NEED(grad_handles, grad_stypes);
  MX_TRY(mx_api_gradients(heads, head_gradients, mx_c_arrays(var_handles, num_variables),
                          retain_graph, is_train, create_graph, &gradients));
  *grad_handles = mx_c_keep(MX_C_COMPUTED_ARRAYS, gradients.items);
  return mx_c_give_storage_types(gradients, (const int **)grad_stypes);
}

int MXAutogradGetSymbol(NDArrayHandle handle, SymbolHandle *out) {
  MX_NEED_HANDLE(ARRAY, handle);
  MX_NEED(out);
  return mx_api_symbol_from_tape(handle, (mx_symbol **)out);
}

typedef struct {
  CustomFunctionBwdFunc backward;
  CustomFunctionDelFunc release;
  void *backward_state, *release_state;
  mx_arrays inputs; // without their elements
} function;

static void release_function(void *context) {
  function *self = context;
  if (self->release)
    self->release(self->release_state);
  mx_arrays_free(self->inputs.items, self->inputs.count);
  free(self);
}

static mx_status differentiate(void *context, mx_arrays heads, mx_arrays gradients) {
  const function *self = context;
  mx_arrays all = {MX_NEW(mx_array *, heads.count + gradients.count), heads.count}, handles;
  int *requests = MX_NEW(int, gradients.count), status = all.items && requests ? 0 : -1;
  for (int i = 0; !status && i < heads.count; i++)
    all.items[i] = heads.items[i];
  for (int i = 0; !status && i < gradients.count; i++) {
    const mx_array *like = self->inputs.items[i];
    mx_array *gradient = mx_array_new(&like->shape, like->dtype, like->device);
    status = gradient ? mx_array_zero(gradient) : -1;
    all.items[all.count++] = gradients.items[i] = gradient;
    requests[i] = MX_GRAD_WRITE;
  }
  if (!status && !(status = mx_c_alias_all(all, &handles))) {
    if (!self->backward(heads.count, gradients.count, (void **)handles.items, requests,
                        mx_thread_modes()->training, self->backward_state))
      status = mx_fail("the backward callback of a custom function failed");
    free((void *)handles.items);
  }
  free((void *)all.items);
  free(requests);
  return status;
}

static function *new_function(const struct MXCallbackList *list, mx_arrays inputs) {
  function *self = MX_NEW(function, 1);
  if (!self)
    return NULL;
  // The cast through a function without parameters says that the change of type is meant.
  *self =
      (function){(CustomFunctionBwdFunc)(void (*)(void))list->callbacks[kCustomFunctionBackward],
                 (CustomFunctionDelFunc)(void (*)(void))list->callbacks[kCustomFunctionDelete],
                 list->contexts[kCustomFunctionBackward],
                 list->contexts[kCustomFunctionDelete],
                 {MX_NEW(mx_array *, inputs.count), inputs.count}};
  bool made = self->inputs.items;
  for (int i = 0; made && i < inputs.count; i++) {
    const mx_array *input = inputs.items[i];
    made = (self->inputs.items[i] = mx_array_describe(&input->shape, input->dtype, input->device));
  }
  if (!made)
    release_function(self);
  return made ? self : NULL;
}

int MXCustomFunctionRecord(int num_inputs, NDArrayHandle *inputs, int num_outputs,
                           NDArrayHandle *outputs, struct MXCallbackList *callbacks) {
  MX_NEED_ARRAYS(inputs, num_inputs);
  MX_NEED_ARRAYS(outputs, num_outputs);
  MX_NEED(callbacks);
  MX_NEED(callbacks->callbacks, callbacks->contexts);
  if (callbacks->num_callbacks < 2 || !callbacks->callbacks[kCustomFunctionBackward])
    return mx_fail("a custom function needs a backward and a delete callback");
  mx_arrays in = mx_c_arrays(inputs, num_inputs), recorded;
  function *self = new_function(callbacks, in);
  MX_TRY(!self ||
         mx_api_function_record(in, mx_c_arrays(outputs, num_outputs),
                                (mx_callback){differentiate, release_function, self}, &recorded));
  for (int i = 0; i < recorded.count; i++)
    mx_c_share_history(outputs[i], recorded.items[i]);
  mx_arrays_free(recorded.items, recorded.count);
  return 0;
}
