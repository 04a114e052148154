#include "exec/executor.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "api/lists.h"
#include "base/interrupt.h"
#include "exec/eager.h"
#include "mxnet/c_binding_api.h"

static mx_array *item(mx_arrays list, int index) {
  return list.count ? list.items[index] : NULL;
}

static int check_count(const char *what, int count, int variables) {
  return count && count != variables
             ? mx_fail("there are %d %s for %d variables", count, what, variables)
             : 0;
}

mx_status mx_api_executor_bind(mx_symbol *graph, int device_type, int device_id, mx_strings groups,
                               mx_ints requests, mx_arrays_or_null values,
                               mx_arrays_or_null gradients, mx_shapes shapes, mx_ints dtypes,
                               mx_ints stypes, mx_arrays_or_null spare_values,
                               mx_arrays_or_null spare_gradients, mx_executor **result) {
  int count = requests.count;
  MX_TRY(check_count("values", values.count, count) ||
         check_count("gradients", gradients.count, count) ||
         check_count("shapes", shapes.count, count) || check_count("dtypes", dtypes.count, count) ||
         check_count("storage types", stypes.count, count) ||
         check_count("spare values", spare_values.count, count) ||
         check_count("spare gradients", spare_gradients.count, count));
  bool np_shape = mx_eager_builder().np_shape;
  mx_placement placement = {{device_type, device_id}};
  mx_binding *bindings = MX_NEW(mx_binding, count);
  int status = bindings ? mx_attributes_from_pairs(&placement.groups, groups) : -1;
  for (int i = 0; !status && i < count; i++) {
    bindings[i] =
        (mx_binding){item(values, i),        item(gradients, i),
                     item(spare_values, i),  item(spare_gradients, i),
                     (int)requests.items[i], MX_SHAPE_UNKNOWN,
                     MX_DTYPE_UNKNOWN,       stypes.count ? (mx_stype)stypes.items[i] : MX_DENSE};
    status =
        (shapes.count && mx_partial_shape_read(&bindings[i].shape, shapes.items[i], np_shape)) ||
        (dtypes.count && mx_partial_dtype_read(&bindings[i].dtype, dtypes.items[i]));
  }
  *result = status ? NULL : mx_executor_bind(graph, &placement, bindings, count);
  mx_attributes_free(&placement.groups);
  free(bindings);
  return *result ? 0 : -1;
}

mx_status mx_api_executor_reshape(mx_executor *self, mx_shapes shapes, bool partial, bool may_grow,
                                  mx_executor **result) {
  if (shapes.count != self->values.count)
    return mx_fail("there are %d shapes for %d variables", shapes.count, self->values.count);
  mx_shape *read = MX_NEW(mx_shape, shapes.count);
  int status = read ? 0 : -1;
  for (int i = 0; !status && i < shapes.count; i++)
    status = mx_partial_shape_read(&read[i], shapes.items[i], self->np_shape);
  *result = status ? NULL : mx_executor_reshape(self, read, partial, may_grow);
  free(read);
  return *result ? 0 : -1;
}

// New handles, so that what a caller records on them stays out of the executor.
static int give_aliases(mx_arrays arrays, mx_arrays *result) {
  mx_array **items = MX_NEW(mx_array *, arrays.count);
  for (int i = 0; items && i < arrays.count; i++)
    if (arrays.items[i] && !(items[i] = mx_array_alias(arrays.items[i]))) {
      mx_arrays_free(items, i);
      items = NULL;
    }
  *result = (mx_arrays){items, items ? arrays.count : 0};
  return items ? 0 : -1;
}

mx_status mx_api_executor_values(mx_executor *self, mx_arrays *values) {
  return give_aliases(self->values, values);
}

mx_status mx_api_executor_gradients(mx_executor *self, mx_arrays *gradients) {
  return give_aliases(self->gradients, gradients);
}

mx_status mx_api_executor_outputs(mx_executor *self, mx_arrays *outputs) {
  return give_aliases(self->outputs, outputs);
}

// A binding's threads may share an executor, so their passes take turns. A monitor may run a pass
// within one, and a forked child has lost the thread whose turn it was.
static int take_turn(mx_executor *self, int *outer) {
  int own = (int)syscall(SYS_gettid), runner = 0;
  while (!atomic_compare_exchange_strong(&self->runner, &runner, own) && runner != own)
    if (syscall(SYS_tgkill, getpid(), runner, 0) == 0) {
      MX_TRY(mx_interrupt_check());
      usleep(100);
      runner = 0;
    }
  *outer = runner == own ? own : 0;
  return 0;
}

static int run_in_turn(mx_executor *self, const mx_arrays *head_gradients, bool training) {
  int outer;
  MX_TRY(take_turn(self, &outer));
  int status = head_gradients ? mx_executor_backward_in(self, *head_gradients, training)
                              : mx_executor_forward(self, training);
  self->runner = outer;
  return status;
}

mx_status mx_api_executor_forward(mx_executor *self, bool training, bool *new_outputs) {
  *new_outputs = self->dynamic;
  return run_in_turn(self, NULL, training);
}

mx_status mx_api_executor_backward(mx_executor *self, mx_arrays_or_null head_gradients) {
  return run_in_turn(self, &head_gradients, true);
}

mx_status mx_api_executor_backward_frozen(mx_executor *self, mx_arrays_or_null head_gradients) {
  return run_in_turn(self, &head_gradients, false);
}

mx_status mx_api_executor_set_monitor(mx_executor *self, mx_observer monitor, bool inputs_too) {
  monitor.inputs_too = inputs_too;
  mx_executor_set_monitor(self, monitor);
  return 0;
}

mx_status mx_api_executor_graph(mx_executor *self, mx_symbol **result) {
  *result = mx_retain(self->merged.symbol);
  return 0;
}

mx_status mx_api_executor_describe(mx_executor *self, char **text) {
  return (*text = mx_executor_describe(self)) ? 0 : -1;
}
