#include "kernels/cuda/line_grid.h"
#include "kernels/cuda/line_job.h"
#include "ops/order.h"

enum { SHARE = 16, MOST_PARTS = 1024 };

static int launch(mx_cuda_grid grid, const mx_extreme_job *job, mx_dtype dtype) {
  return mx_cuda_launch(grid, job, "extreme.cu", "extreme_index<%s>", mx_dtype_name(dtype));
}

static int run(const mx_call *call) {
  const mx_params__extreme_index *params = call->params;
  const mx_array *data = call->in[0];
  mx_lines lines = mx_lines_along(&data->shape, (int)params->axis);
  mx_extreme_job job = {lines, lines, data->data, .smallest = params->smallest};
  mx_cuda_grid grid = mx_cuda_line_grid(&lines, SHARE);
  // Few long lines are cut into parts, none of which is empty.
  int64_t wanted = MX_MIN(lines.length / grid.threads[lines.inner > 1] / SHARE, MOST_PARTS);
  unsigned parts = mx_cuda_blocks(wanted * grid.blocks[0]) / grid.blocks[0];
  if (parts > 1) {
    grid.blocks[1] = parts;
    MX_TRY(!(job.found = mx_scratch(mx_lines_count(&lines) * parts * sizeof(int64_t))));
    MX_TRY(launch(grid, &job, data->dtype));
    job.candidates = job.found;
    job.searched.length = parts;
    grid = mx_cuda_line_grid(&job.searched, 1);
  }
  job.found = call->out[0]->data;
  return launch(grid, &job, data->dtype);
}

const mx_kernel mx_cuda_extreme_index = {MX_ALL_DTYPES, .run = run, MX_ON_GPU};
