#include "exec/eager.h"
#include "exec/function.h"
#include "graph/tape.h"
#include "mxnet/c_binding_api.h"
#include "ops/core.h"
#include "profile/profile.h"

mx_status mx_api_mark_variable(mx_array *self, mx_array *gradient, int request) {
  if (request != MX_GRAD_NULL && request != MX_GRAD_WRITE && request != MX_GRAD_ADD)
    return mx_fail("%d is not the code of a gradient request", request);
  return mx_tape_mark_variable(self, gradient, request);
}

mx_status mx_api_gradient_of(mx_array *self, mx_array **gradient) {
  const mx_tape_node *node = mx_tape_node_of(self);
  *gradient = NULL;
  return node && node->gradient && !(*gradient = mx_array_alias(node->gradient)) ? -1 : 0;
}

mx_status mx_api_gradient_is_fresh(mx_array *self, bool *fresh) {
  const mx_tape_node *node = mx_tape_node_of(self);
  *fresh = node && node->fresh;
  return 0;
}

mx_status mx_api_set_gradient_fresh(mx_array *self, bool fresh) {
  mx_tape_node *node = mx_tape_node_of(self);
  if (!node)
    return mx_fail("the array has no gradient; call attach_grad() first");
  node->fresh = fresh;
  return 0;
}

mx_status mx_api_backward(mx_arrays heads, mx_arrays head_gradients, bool keep_tape,
                          bool training) {
  MX_PROFILE_CALL("MXAutogradBackwardEx");
  mx_builder b = mx_unrecorded_builder();
  mx_modes outer = *mx_thread_modes();
  mx_thread_modes()->training = training;
  mx_tape_backward(&b, &(mx_backward){heads, head_gradients, keep_tape});
  *mx_thread_modes() = outer;
  return mx_builder_close(&b);
}

mx_status mx_api_gradients(mx_arrays heads, mx_arrays head_gradients, mx_arrays variables,
                           bool keep_tape, bool training, bool record, mx_arrays *gradients) {
  MX_PROFILE_CALL("MXAutogradBackwardEx");
  mx_builder b = mx_eager_builder();
  b.record = record ? mx_tape_record : NULL;
  for (int i = 0; i < variables.count; i++)
    if (!mx_array_recorded(variables.items[i]))
      mx_builder_fail(&b, "variable %d has no gradient; call attach_grad() on it first", i);
  mx_modes outer = *mx_thread_modes();
  mx_thread_modes()->training = training;
  mx_arrays found =
      mx_tape_gradients(&b, &(mx_backward){heads, head_gradients, keep_tape}, variables);
  *mx_thread_modes() = outer;
  for (int i = 0; i < found.count && !b.failed; i++) {
    mx_array *gradient = found.items[i];
    if (!gradient)
      mx_builder_fail(&b, "the heads do not depend on variable %d", i);
    else if (record && !mx_array_recorded(gradient)) // a constant, whose own gradient is zero
      found.items[i] = mx_op__constant_of(&b, gradient, variables.items[i]);
    else if (gradient->storage->object.references > 1)
      found.items[i] = mx_op__copy(&b, gradient);
  }
  return mx_eager_finish(&b, found, head_gradients, (mx_arrays){0}, gradients);
}

mx_status mx_api_function_record(mx_arrays inputs, mx_arrays outputs, mx_callback backward,
                                 mx_arrays *recorded) {
  return mx_function_record(inputs, outputs, backward, recorded);
}
