// The spec's function moved_to.
#include "ops/core.h"

mx_array *mx_fn_moved_to(mx_builder *b, mx_array *data, mx_device ctx) {
  return mx_same_memory(data->device, ctx) ? data : mx_op__transfer(b, data, .ctx = ctx);
}
