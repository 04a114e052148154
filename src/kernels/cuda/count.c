#include "kernels/cuda/count_job.h"
#include "kernels/cuda/flag.h"
#include "kernels/cuda/launch.h"
#include "op/run.h"

enum { MOST_STRETCHES = 1024, LEAST_PER_BLOCK = 16 * MX_COUNT_THREADS };

static int run_nonzero(const mx_call *call) {
  mx_array *output = call->out[0];
  int64_t size = mx_array_size(call->in[0]), counts[MOST_STRETCHES], total = 0;
  unsigned blocks = mx_cuda_blocks(MX_MIN(size / LEAST_PER_BLOCK, MOST_STRETCHES));
  mx_cuda_grid grid = {{blocks}, {MX_COUNT_THREADS}};
  mx_nonzero_job job = {call->in[0]->data, size, (size + blocks - 1) / blocks,
                        mx_scratch(blocks * sizeof *counts)};
  MX_TRY(!job.counts || mx_cuda_launch(grid, &job, "count.cu", "count_true"));
  MX_TRY(mx_cuda_read_back(call, counts, job.counts, blocks * sizeof *counts));
  for (unsigned block = 0; block < blocks; block++)
    total += counts[block];
  output->shape = MX_SHAPE(total);
  MX_TRY(mx_array_allocate(output));
  job.positions = output->data;
  return total ? mx_cuda_launch(grid, &job, "count.cu", "list_true") : 0;
}

const mx_kernel mx_cuda_nonzero = {MX_ALL_DTYPES, .run = run_nonzero, MX_ON_GPU, .waits = true};

// The reference kernel takes only wide dtypes, and needs only the edges to find their fault.
static int refuse_edges(const mx_call *call) {
  const mx_array *edges = call->in[1];
  mx_array *wide = mx_array_new(&edges->shape, mx_dtype_wide(edges->dtype), MX_HOST);
  mx_call on_edges = *call;
  on_edges.in = (mx_array *[]){wide, wide};
  int status =
      !wide || mx_array_convert(wide, edges) || mx_kernel_run_on_host(call->op->kernel, &on_edges);
  mx_release(wide);
  return status ? -1 : 0;
}

static int run_count_bins(const mx_call *call) {
  const mx_array *data = call->in[0];
  mx_array *counts = call->out[0];
  mx_bins_job job = {data->data,          call->in[1]->data,
                     mx_array_size(data), mx_array_size(counts),
                     counts->data,        mx_cuda_new_flag(call)};
  unsigned blocks = mx_cuda_blocks(MX_MAX(job.size, job.bins) / LEAST_PER_BLOCK);
  mx_cuda_grid grid = {{MX_MAX(blocks, (unsigned)(job.size >> 31))}, {MX_COUNT_THREADS}};
  int disordered = 0;
  MX_TRY(!job.flag || mx_array_zero(counts));
  MX_TRY(mx_cuda_launch(grid, &job, "count.cu", "count_bins<%s>", mx_dtype_name(data->dtype)));
  MX_TRY(mx_cuda_read_back(call, &disordered, job.flag, sizeof disordered));
  return disordered ? refuse_edges(call) : 0;
}

const mx_kernel mx_cuda_count_bins = {MX_ALL_DTYPES, .run = run_count_bins, MX_ON_GPU,
                                      .waits = true};
