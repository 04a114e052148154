#include "kernels/cuda/launch.h"
#include "kernels/cuda/sort_job.h"
#include "ops/order.h"

enum { WARP = 32, USUAL_TILE = 512 };

static void set_run(mx_sort_job *job, int64_t run) {
  job->run = run;
  job->runs = (job->lines.length + run - 1) / run;
}

// Strided lines get the largest tile, since the more lie side by side, the wider the reads.
static int sort_tiles(mx_sort_job *job, mx_dtype dtype, int word_bits) {
  int64_t total = mx_lines_count(&job->lines) * job->runs;
  unsigned most = job->lines.inner > 1 ? MX_SORT_TILE : USUAL_TILE;
  job->tile = (int)MX_MAX(job->run, mx_cuda_side(total * job->run, most));
  int64_t beside = job->tile / job->run;
  mx_cuda_grid grid = {{mx_cuda_blocks((total + beside - 1) / beside)},
                       {MX_MAX(mx_cuda_side(job->tile / 2, MX_SORT_THREADS), WARP)}};
  return mx_cuda_launch(grid, job, "sort.cu", "sort_tiles<%s, uint%d_t>", mx_dtype_name(dtype),
                        word_bits);
}

static int run(const mx_call *call) {
  const mx_params__rank *params = call->params;
  const mx_array *data = call->in[0];
  mx_sort_job job = {mx_lines_along(&data->shape, (int)params->axis), params->count,
                     .descending = params->descending, .from = data->data,
                     .positions = call->out[0]->data};
  int64_t lines = mx_lines_count(&job.lines), length = job.lines.length;
  int word_bits = mx_dtype_size(data->dtype) == 8 || length > UINT32_MAX ? 64 : 32;
  set_run(&job, mx_cuda_side(length, MX_SORT_TILE));
  job.room = MX_MIN(length, job.runs * MX_MIN(job.count, job.run));
  size_t bytes = lines * job.room * 2 * (word_bits / 8);
  void *spare = NULL;
  MX_TRY(job.runs > 1 && !(job.to = mx_scratch(bytes)));
  MX_TRY(job.runs > 2 && !(spare = mx_scratch(bytes)));
  MX_TRY(sort_tiles(&job, data->dtype, word_bits));
  while (job.runs > 1) {
    void *sorted = job.to;
    job.from = sorted;
    job.to = spare;
    spare = sorted;
    set_run(&job, 2 * job.run);
    mx_cuda_grid grid = {{mx_cuda_blocks(lines * job.runs * mx_merge_chunks(&job))},
                         {MX_MERGE_THREADS}};
    MX_TRY(mx_cuda_launch(grid, &job, "sort.cu", "merge_runs<uint%d_t>", word_bits));
  }
  return 0;
}

const mx_kernel mx_cuda_rank = {MX_ALL_DTYPES, .run = run, MX_ON_GPU};
