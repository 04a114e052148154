#include "kernels/reduce.h"

#include <string.h>

#include "kernels/cuda/launch.h"
#include "kernels/cuda/reduce_job.h"

enum { THREADS = 256, WARP = 32, LEAST_PER_THREAD = 16, MOST_PARTS = 1024 };

static mx_cuda_grid grid_of(const mx_reduce_job *job) {
  unsigned side, team;
  if (job->keeps_last) {
    side = mx_cuda_side(job->outputs, job->each < WARP ? THREADS : WARP);
    team = MX_MAX(mx_cuda_side(job->each, THREADS / side), (WARP + side - 1) / side);
  } else {
    team = mx_cuda_side(job->each, THREADS);
    side = MX_MAX(mx_cuda_side(job->outputs, THREADS / team), (WARP + team - 1) / team);
  }
  unsigned blocks = mx_cuda_blocks((job->outputs + side - 1) / side);
  int64_t wanted = job->first ? MX_MIN(job->each / team / LEAST_PER_THREAD, MOST_PARTS) : 1;
  unsigned parts = MX_MAX(mx_cuda_blocks(wanted * blocks) / blocks, 1);
  return job->keeps_last ? (mx_cuda_grid){{blocks, parts}, {side, team}}
                         : (mx_cuda_grid){{blocks, parts}, {team, side}};
}

// Products and sums of squares leave float32's range too soon to be kept in it.
static int launch(mx_cuda_grid grid, const mx_reduce_job *job, mx_combiner how, mx_dtype dtype) {
  static const char *const names[] = {"summed", "normed", "multiplied", "largest", "smallest"};
  bool roomy = (how == NORM || how == PRODUCT) && mx_dtype_in(dtype, MX_FLOATS);
  return mx_cuda_launch(grid, job, "reduce.cu", "reduce<%s, %s<%s>>", mx_dtype_name(dtype),
                        names[how], mx_dtype_name(roomy ? MX_FLOAT64 : mx_dtype_wide(dtype)));
}

static int run(const mx_call *call) {
  mx_reduction whole;
  mx_reduction_describe(&whole, call);
  mx_reduce_job job = {whole.input,
                       whole.output,
                       mx_shape_size(&whole.kept.shape),
                       mx_shape_size(&whole.reduced.shape),
                       whole.keeps_last,
                       .first = true,
                       .kept = whole.kept.shape,
                       .reduced = whole.reduced.shape};
  memcpy(job.kept_strides, whole.kept.strides[0], job.kept.ndim * sizeof(int64_t));
  memcpy(job.reduced_strides, whole.reduced.strides[0], job.reduced.ndim * sizeof(int64_t));
  mx_cuda_grid grid = grid_of(&job);
  int64_t parts = grid.blocks[1];
  if (parts > 1) {
    MX_TRY(!(job.output = mx_scratch(parts * job.outputs * sizeof(double))));
    MX_TRY(launch(grid, &job, whole.how, call->in[0]->dtype));
    job = (mx_reduce_job){job.output,
                          whole.output,
                          job.outputs,
                          parts,
                          job.outputs > 1,
                          .kept = MX_SHAPE(job.outputs),
                          .reduced = MX_SHAPE(parts),
                          .kept_strides = {1},
                          .reduced_strides = {job.outputs}};
    grid = grid_of(&job);
  }
  job.last = true;
  return launch(grid, &job, whole.how, call->in[0]->dtype);
}

const mx_kernel mx_cuda_reduce = {MX_ALL_DTYPES, .run = run, MX_ON_GPU};
