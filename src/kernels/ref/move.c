// Kernels that move or convert elements without arithmetic.
#include "kernels/strided.h"
#include "op/kernel.h"
#include "ops/core.h"

static int run_copy(const mx_call *call) {
  return mx_array_convert(call->out[0], call->in[0]);
}

const mx_kernel mx_ref_copy = {MX_ALL_DTYPES, .run = run_copy, MX_ON_ANY_DEVICE};

// Fills all of `to` from a window with the given strides.
static int gather(mx_array *to, const void *from, const int64_t *strides) {
  return mx_strided_copy(to->device, &to->shape, mx_dtype_size(to->dtype), to->data,
                         mx_shape_strides(&to->shape).dim, from, strides);
}

static int run_fill(const mx_call *call) {
  const mx_params__fill *params = call->params;
  return mx_array_fill(call->out[0], params->value);
}

const mx_kernel mx_ref_fill = {MX_ALL_DTYPES, .run = run_fill, MX_ON_ANY_DEVICE};

static int run_permute(const mx_call *call) {
  const mx_params__permute *params = call->params;
  mx_shape own = mx_shape_strides(&call->in[0]->shape), strides = own;
  for (int axis = 0; axis < own.ndim; axis++)
    strides.dim[axis] = own.dim[params->axes.dim[axis]];
  return gather(call->out[0], call->in[0]->data, strides.dim);
}

const mx_kernel mx_ref_permute = {MX_ALL_DTYPES, .run = run_permute, MX_ON_ANY_DEVICE};

static int run_expand(const mx_call *call) {
  const mx_shape *from = &call->in[0]->shape;
  mx_shape own = mx_shape_strides(from), strides = {0};
  for (int axis = 0, added = call->out[0]->shape.ndim - from->ndim; axis < from->ndim; axis++)
    strides.dim[added + axis] = from->dim[axis] == 1 ? 0 : own.dim[axis];
  return gather(call->out[0], call->in[0]->data, strides.dim);
}

const mx_kernel mx_ref_expand = {MX_ALL_DTYPES, .run = run_expand, MX_ON_ANY_DEVICE};

// The first element of a window of `whole`, and the window's strides.
static void *locate(const mx_array *whole, const mx_shape *begin, const mx_shape *step,
                    const mx_shape *size, mx_shape *strides) {
  int64_t offset = 0;
  *strides = mx_shape_strides(&whole->shape);
  for (int axis = 0; axis < strides->ndim; axis++) {
    offset += begin->dim[axis] * strides->dim[axis];
    strides->dim[axis] *= size->dim[axis] > 1 ? step->dim[axis] : 0;
  }
  return (char *)whole->data + offset * mx_dtype_size(whole->dtype);
}

static int run_window(const mx_call *call) {
  const mx_params__window *params = call->params;
  mx_shape strides;
  void *first = locate(call->in[0], &params->begin, &params->step, &params->shape, &strides);
  return gather(call->out[0], first, strides.dim);
}

const mx_kernel mx_ref_window = {MX_ALL_DTYPES, .run = run_window, MX_ON_ANY_DEVICE};

static int run_window_put(const mx_call *call) {
  const mx_params__window_put *params = call->params;
  const mx_array *value = call->in[1];
  mx_array *output = call->out[0];
  MX_TRY(mx_array_convert(output, call->in[0]));
  if (mx_array_size(value) == 0)
    return 0;
  mx_shape strides;
  void *first = locate(output, &params->begin, &params->step, &value->shape, &strides);
  return mx_strided_copy(output->device, &value->shape, mx_dtype_size(value->dtype), first,
                         strides.dim, value->data, mx_shape_strides(&value->shape).dim);
}

const mx_kernel mx_ref_window_put = {MX_ALL_DTYPES, .run = run_window_put, MX_ON_ANY_DEVICE};
