#include "kernels/cuda/channels.h"

#include "array/cuda/driver.h"
#include "kernels/batch_norm.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/libraries.h"
#include "kernels/reduce.h"

enum { WARP = 32, VECTOR_BYTES = 16, LEAST_LOADS = 8, FINISHED_TOGETHER = 4, LEAST_SUMMED = 1024 };

// How the passes over the data are launched.
typedef struct {
  const char *type;
  int width;
  bool rows;
  mx_cuda_grid grid;
} sweep;

// All the blocks run at once, unless there are more channels than that allows.
static sweep sweep_of(const mx_channels_job *job, mx_dtype dtype) {
  bool rows = job->inner == 1;
  int width = VECTOR_BYTES / (int)mx_dtype_size(dtype);
  uintptr_t addresses = (uintptr_t)job->data | (uintptr_t)job->head | (uintptr_t)job->output;
  if (addresses % VECTOR_BYTES || (rows ? job->channels : job->inner) % width)
    width = 1;
  int64_t columns = rows ? job->channels / width : job->channels;
  int64_t loads = rows ? job->count : job->count / width;
  unsigned side = rows ? mx_cuda_side(columns, WARP) : 1;
  unsigned team = MX_MAX(mx_cuda_side(loads, MX_CHANNEL_THREADS / side), WARP / side);
  int64_t across = MX_MAX((columns + side - 1) / side, 1);
  int64_t room = (int64_t)MX_CHANNEL_BLOCKS * mx_cuda_entered()->processors / across;
  int64_t parts = MX_MAX(MX_MIN(loads / team / LEAST_LOADS, room), 1);
  return (sweep){mx_dtype_name(dtype), width, rows, {{across, parts}, {side, team}}};
}

static int sum_channels(mx_channels_job *job, const sweep *how, int task) {
  job->parts = how->grid.blocks[1];
  MX_TRY(!(job->partial = mx_scratch(job->parts * job->channels * sizeof *job->partial)));
  MX_TRY(mx_cuda_launch(how->grid, job, "channels.cu", "sum_channels<%s, %d, %d, %d>", how->type,
                        how->width, how->rows, task));
  unsigned team = mx_cuda_side(job->parts, MX_CHANNEL_THREADS / FINISHED_TOGETHER);
  unsigned side = MX_MAX(WARP / team, FINISHED_TOGETHER);
  mx_cuda_grid grid = {{(job->channels - 1) / side + 1}, {side, team}};
  return mx_cuda_launch(grid, job, "channels.cu", "finish_channels<%s, %d>", how->type, task);
}

static mx_channels_job job_for(mx_images images) {
  return (mx_channels_job){images.channels, images.channel_step, images.batch * images.area};
}

mx_channels_job mx_cuda_batch_norm_describe(const mx_call *call) {
  if (call->op != &mx_def__batch_norm_backward) {
    mx_batch_norm forward = mx_batch_norm_describe(call);
    mx_channels_job job = job_for(forward.images);
    job.eps = forward.eps;
    job.from_batch = forward.from_batch;
    job.data = forward.data;
    job.gamma = forward.gamma;
    job.beta = forward.beta;
    job.mean = forward.mean;
    job.variance = forward.variance;
    job.output = forward.output;
    return job;
  }
  const mx_params__batch_norm_backward *params = call->params;
  mx_channels_job job = job_for(mx_images_describe(&call->in[0]->shape, params->channels_last));
  job.eps = params->eps;
  job.from_batch = params->from_batch;
  job.head = call->in[0]->data;
  job.data = call->in[1]->data;
  job.gamma = call->in[2]->data;
  job.mean = call->in[3]->data;
  job.variance = call->in[4]->data;
  job.output = call->out[0]->data;
  job.for_gamma = call->out[1]->data;
  job.for_beta = call->out[2]->data;
  return job;
}

int mx_cuda_invert_variance(const mx_channels_job *job, mx_dtype dtype, void *inverse) {
  mx_channels_job own = *job;
  own.output = inverse;
  return mx_cuda_launch(mx_cuda_grid_for(own.channels), &own, "channels.cu", "invert_variance<%s>",
                        mx_dtype_name(mx_dtype_wide(dtype)));
}

int mx_cuda_restore_variance(const mx_channels_job *job, mx_dtype dtype, const void *inverse) {
  mx_channels_job own = *job;
  own.data = inverse;
  return mx_cuda_launch(mx_cuda_grid_for(own.channels), &own, "channels.cu", "restore_variance<%s>",
                        mx_dtype_name(mx_dtype_wide(dtype)));
}

static bool accepts_batch_norm(const mx_call *call) {
  return mx_cuda_batch_norm_describe(call).channels <= INT32_MAX;
}

static int run_batch_norm(const mx_call *call) {
  mx_channels_job job = mx_cuda_batch_norm_describe(call);
  sweep how = sweep_of(&job, call->out[0]->dtype);
  if (job.head || job.from_batch)
    MX_TRY(sum_channels(&job, &how, job.head ? MX_CHANNEL_GRADIENTS : MX_CHANNEL_MOMENTS));
  return mx_cuda_launch(how.grid, &job, "channels.cu", "transform_channels<%s, %d, %d, %d>",
                        how.type, how.width, how.rows, job.head != NULL);
}

// No channels unless the call is a sum that keeps one run of axes.
static mx_channels_job describe_sum(const mx_call *call) {
  mx_reduction whole;
  mx_reduction_describe(&whole, call);
  if (whole.how != SUM || whole.kept.shape.ndim != 1)
    return (mx_channels_job){0};
  return (mx_channels_job){whole.kept.shape.dim[0], mx_loop_step(&whole.kept, 0),
                           mx_shape_size(&whole.reduced.shape), .data = whole.input,
                           .output = whole.output};
}

// Takes long sums whose loads are contiguous, such as the gradient of a bias.
static bool accepts_sum(const mx_call *call) {
  mx_channels_job job = describe_sum(call);
  return job.channels > 1 && job.channels <= INT32_MAX && job.count >= LEAST_SUMMED &&
         (job.inner == 1 || (job.inner >= WARP && job.inner < job.count));
}

static int run_sum(const mx_call *call) {
  mx_channels_job job = describe_sum(call);
  sweep how = sweep_of(&job, call->out[0]->dtype);
  return sum_channels(&job, &how, MX_CHANNEL_TOTALS);
}

const mx_kernel mx_cuda_batch_norm = {MX_FLOATS, accepts_batch_norm, .run = run_batch_norm,
                                      MX_ON_GPU};
const mx_kernel mx_cuda_channel_sum = {MX_FLOATS, accepts_sum, .run = run_sum, MX_ON_GPU};
