#include "op/op.h"

#include <inttypes.h>
#include <string.h>

#include "op/builder.h"

enum { MOST_OUTPUTS = 1 << 20 };

static int compare_names(const void *name, const void *entry) {
  return strcmp(name, ((const mx_op_name *)entry)->name);
}

const mx_op *mx_op_find(const char *name) {
  const mx_op_name *entry =
      bsearch(name, mx_op_names, mx_op_name_count, sizeof *entry, compare_names);
  if (!entry)
    mx_error_set("there is no operator named '%s'", name);
  return entry ? entry->op : NULL;
}

bool mx_op_takes(const mx_op *op, const void *params, int index) {
  const mx_port *port = &op->inputs[mx_op_input_port(op, index)];
  return !port->present || port->present(&(mx_builder){0}, params);
}

static int count_by(int64_t (*rule)(mx_builder *, const mx_call *), const mx_call *call) {
  mx_builder b = {0};
  int64_t count = rule(&b, call);
  if (!b.failed && (count < 0 || count > MOST_OUTPUTS))
    return mx_fail("%" PRId64 " outputs, where the limit is %d", count, MOST_OUTPUTS);
  return b.failed ? -1 : (int)count;
}

int mx_call_count_outputs(const mx_call *call) {
  const mx_op *op = call->op;
  return op->count_outputs ? count_by(op->count_outputs, call) : op->output_count;
}

int mx_call_count_visible(const mx_call *call) {
  const mx_op *op = call->op;
  return op->count_visible ? count_by(op->count_visible, call) : mx_call_count_outputs(call);
}
