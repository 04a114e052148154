#include "array/gpu.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/libraries.h"
#include "kernels/sampling_call.h"

static int launch(const char *kernel, mx_sampling_job job, mx_dtype dtype) {
  if (job.cells == 0)
    return 0;
  return mx_cuda_launch(mx_cuda_grid_for(job.cells * job.channels), &job, "sampling.cu", "%s<%s>",
                        kernel, mx_dtype_name(dtype));
}

static int add_into_zeros(mx_sampling_job job, const mx_array *output) {
  MX_TRY(mx_gpu_set_bytes(output->device.id, output->data, 0, mx_array_bytes(output)));
  return launch("interpolate", job, output->dtype);
}

static int run_interpolate(const mx_call *call) {
  return add_into_zeros(mx_sampling_describe(call), call->out[0]);
}

// Atomic sums come in any order, where the host's do not.
static bool allows_any_order(const mx_call *call) {
  (void)call;
  return !mx_cuda_setting("MXNET_ENFORCE_DETERMINISM", 0);
}

static int run_interpolate_transposed(const mx_call *call) {
  return add_into_zeros(mx_sampling_describe_transposed(call), call->out[0]);
}

static int run_region_max(const mx_call *call) {
  return launch("region_max", mx_sampling_describe_maximum(call), call->in[0]->dtype);
}

const mx_kernel mx_cuda_interpolate = {MX_REALS, .run = run_interpolate, MX_ON_GPU};
const mx_kernel mx_cuda_interpolate_transposed = {MX_REALS, allows_any_order,
                                                  .run = run_interpolate_transposed, MX_ON_GPU};
const mx_kernel mx_cuda_region_max = {MX_REALS, .run = run_region_max, MX_ON_GPU};
