// The kernel that joins arrays along an axis.
#include "kernels/strided.h"
#include "op/kernel.h"
#include "ops/shape.h"

// Each input is a block of columns of the output, seen as a matrix that is split at the axis.
static int run_join(const mx_call *call) {
  const mx_params__join *params = call->params;
  const mx_array *output = call->out[0];
  int axis = (int)params->axis, ndim = output->shape.ndim;
  int64_t rows = mx_shape_span(&output->shape, 0, axis);
  int64_t strides[] = {mx_shape_span(&output->shape, axis, ndim), 1};
  size_t size = mx_dtype_size(output->dtype);
  char *to = output->data;
  for (int i = 0; i < call->in_count; i++) {
    int64_t width = mx_shape_span(&call->in[i]->shape, axis, ndim);
    MX_TRY(mx_strided_copy(output->device, &MX_SHAPE(rows, width), size, to, strides,
                           call->in[i]->data, (int64_t[]){width, 1}));
    to += width * size;
  }
  return 0;
}

const mx_kernel mx_ref_join = {MX_ALL_DTYPES, .run = run_join, MX_ON_ANY_DEVICE};
