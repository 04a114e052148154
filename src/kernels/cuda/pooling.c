#include "kernels/pooling.h"

#include "kernels/cuda/launch.h"
#include "kernels/cuda/libraries.h"
#include "ops/pooling.h"

enum { THREADS = 256, WARP = 32, VECTOR_BYTES = 16 };

static int width_for(const mx_pooling *job, mx_dtype dtype) {
  size_t width = VECTOR_BYTES / mx_dtype_size(dtype);
  bool aligned = ((uintptr_t)job->from | (uintptr_t)job->to) % VECTOR_BYTES == 0 &&
                 (uintptr_t)job->positions % (width * sizeof(int32_t)) == 0;
  bool fits = mx_dtype_in(dtype, MX_FLOATS) && job->images.channels % width == 0;
  return aligned && fits ? (int)width : 1;
}

static int launch(const mx_pooling *job, const char *name, const mx_array *result) {
  int width = width_for(job, result->dtype);
  return mx_cuda_launch(mx_cuda_grid_for(mx_array_size(result) / width), job, "pooling.cu",
                        "%s<%s, %d, %d>", name, mx_dtype_name(result->dtype), width,
                        width > 1 && job->channels_last);
}

static int sum_whole_images(const mx_pooling *job, const mx_array *result) {
  unsigned side = job->channels_last ? mx_cuda_side(job->images.channels, WARP) : 1;
  unsigned team = MX_MAX(mx_cuda_side(job->images.area / 4, THREADS / side), WARP / side);
  mx_cuda_grid grid = {{mx_cuda_blocks((mx_array_size(result) - 1) / side + 1)}, {side, team}};
  return mx_cuda_launch(grid, job, "pooling.cu", "sum_whole_images<%s>",
                        mx_dtype_name(result->dtype));
}

static int run_pooling(const mx_call *call) {
  mx_pooling job = mx_pooling_describe(call);
  if (job.positions)
    return launch(&job, "max_pool", call->out[0]);
  if (job.transposed)
    return launch(&job, "sum_pool_transposed", call->out[0]);
  return mx_pooling_is_global(&job) ? sum_whole_images(&job, call->out[0])
                                    : launch(&job, "sum_pool", call->out[0]);
}

static mx_pooling describe_selection(const mx_call *call, const mx_array *images, bool last) {
  return (mx_pooling){mx_images_describe(&images->shape, last),
                      mx_images_describe(&call->in[1]->shape, last),
                      .channels_last = last,
                      .from = call->in[0]->data,
                      .to = call->out[0]->data,
                      .positions = call->in[1]->data};
}

static int gather(const mx_call *call) {
  const mx_params__pool_gather *params = call->params;
  mx_pooling job = describe_selection(call, call->in[0], params->channels_last);
  return mx_cuda_launch(mx_cuda_grid_for(mx_array_size(call->out[0])), &job, "pooling.cu",
                        "pool_gather<%s>", mx_dtype_name(call->out[0]->dtype));
}

static int scatter(const mx_call *call) {
  const mx_params__pool_scatter *params = call->params;
  mx_pooling job = describe_selection(call, call->out[0], params->channels_last);
  int ndim = params->size.ndim;
  if (params->kernel.ndim == ndim && params->stride.ndim == ndim && params->pad.ndim == ndim) {
    mx_window_describe(job.axes, &call->out[0]->shape, &call->in[0]->shape, job.channels_last,
                       params->kernel.dim, &params->stride, NULL, &params->pad);
  } else { // one long axis, all of which is in every window
    int64_t size = job.images.area, windows = job.pooled.area;
    job.axes[0] = job.axes[1] = (mx_window_axis){1, 1, 1, 1, 1, 0};
    job.axes[2] = (mx_window_axis){size, windows, size + windows, 1, 1, windows};
  }
  return launch(&job, "pool_scatter", call->out[0]);
}

static int run_selection(const mx_call *call) {
  return call->op == &mx_def__pool_gather ? gather(call) : scatter(call);
}

const mx_kernel mx_cuda_pooling = {MX_NUMBERS, .run = run_pooling, MX_ON_GPU};
const mx_kernel mx_cuda_pool_select = {MX_NUMBERS, .run = run_selection, MX_ON_GPU};
