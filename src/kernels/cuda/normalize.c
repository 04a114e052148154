#include "kernels/cuda/line_grid.h"
#include "kernels/cuda/line_job.h"
#include "ops/nn.h"
#include "ops/normalization.h"

enum { PACK_BYTES = 16 };

static mx_line_arrays arrays_of(const mx_call *call, int64_t axis, int inputs) {
  return (mx_line_arrays){mx_lines_along(&call->in[0]->shape, (int)axis),
                          {call->in[0]->data, inputs > 1 ? call->in[1]->data : NULL},
                          call->out[0]->data};
}

// `arrays` is the start of the kernel's job.
static int launch(const char *name, const mx_line_arrays *arrays, mx_dtype dtype) {
  size_t size = mx_dtype_size(dtype);
  uintptr_t places = (uintptr_t)arrays->inputs[0] | (uintptr_t)arrays->inputs[1] |
                     (uintptr_t)arrays->output | arrays->lines.length * size;
  bool packed = arrays->lines.inner == 1 && places % PACK_BYTES == 0;
  int held = MX_HELD(mx_dtype_size(mx_dtype_wide(dtype)), packed);
  return mx_cuda_launch(mx_cuda_line_grid(&arrays->lines, held), arrays, "normalize.cu",
                        "%s<%s, %zu>", name, mx_dtype_name(dtype), packed ? PACK_BYTES / size : 1);
}

static int run_softmax(const mx_call *call) {
  const mx_params__softmax *params = call->params;
  mx_softmax_job job = {arrays_of(call, params->axis, 1), params->scale, params->logarithm,
                        call->in[1] ? call->in[1]->data : NULL};
  return launch("softmax", &job.arrays, call->in[0]->dtype);
}

static int run_softmax_backward(const mx_call *call) {
  const mx_params__softmax_backward *params = call->params;
  mx_softmax_job job = {arrays_of(call, params->axis, 2), params->scale, params->logarithm};
  return launch("softmax_backward", &job.arrays, call->in[0]->dtype);
}

static int run_standardize(const mx_call *call) {
  const mx_params__standardize *params = call->params;
  mx_standardize_job job = {arrays_of(call, params->axis, 1), params->eps, call->out[1]->data,
                            call->out[2]->data};
  return launch("standardize", &job.arrays, call->in[0]->dtype);
}

static int run_standardize_backward(const mx_call *call) {
  const mx_params__standardize_backward *params = call->params;
  mx_standardize_job job = {arrays_of(call, params->axis, 2), .stds = call->in[2]->data};
  return launch("standardize_backward", &job.arrays, call->in[0]->dtype);
}

const mx_kernel mx_cuda_softmax = {MX_FLOATS, .run = run_softmax, MX_ON_GPU};
const mx_kernel mx_cuda_softmax_backward = {MX_FLOATS, .run = run_softmax_backward, MX_ON_GPU};
const mx_kernel mx_cuda_standardize = {MX_FLOATS, .run = run_standardize, MX_ON_GPU};
const mx_kernel mx_cuda_standardize_backward = {MX_FLOATS, .run = run_standardize_backward,
                                                MX_ON_GPU};
