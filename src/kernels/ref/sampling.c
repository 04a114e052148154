// Bilinear samples with their transpose, and the maxima of regions.
#include <string.h>

#include "kernels/sampling_call.h"
#include "kernels/window.h"

enum { SAMPLE_COST = 16, CHANNEL_BLOCK = 16 };

// A thread's share of the work.
typedef struct {
  mx_span cells, images, channels;
} part;

#define ADD_TO_IMAGE(place, term) (*(place) += (term))
#define MX_TEMPLATE "kernels/ref/sampling.tpl.h"
#include "kernels/each_real.h"

typedef struct {
  mx_sampling_job job;
  mx_dtype dtype;
  enum { BY_CELL, BY_IMAGE, BY_CHANNEL } split;
} sampling;

static void sample_range(void *context, int64_t begin, int64_t end) {
  const sampling *work = context;
  const mx_sampling_job *job = &work->job;
  part share = {{0, job->cells}, {0, job->batch}, {0, job->channels}};
  if (work->split == BY_CHANNEL)
    share.channels = (mx_span){begin * CHANNEL_BLOCK, MX_MIN(end * CHANNEL_BLOCK, job->channels)};
  else
    *(work->split == BY_CELL ? &share.cells : &share.images) = (mx_span){begin, end};
  MX_BY_REAL(work->dtype, sample_part)(job, share);
}

static int64_t cell_cost(const mx_sampling_job *job) {
  return (job->channels + SAMPLE_COST) * (job->extent ? SAMPLE_COST : 1);
}

static int run_interpolate(const mx_call *call) {
  sampling work = {mx_sampling_describe(call), call->out[0]->dtype, BY_CELL};
  memset(call->out[0]->data, 0, mx_array_bytes(call->out[0]));
  mx_parallel_for(work.job.cells, mx_grain_for(cell_cost(&work.job)), sample_range, &work);
  return 0;
}

// Threads own images or channels, so each sum is taken in the order of the cells.
static int run_interpolate_transposed(const mx_call *call) {
  sampling work = {mx_sampling_describe_transposed(call), call->out[0]->dtype, BY_IMAGE};
  int64_t parts = work.job.batch, blocks = (work.job.channels + CHANNEL_BLOCK - 1) / CHANNEL_BLOCK;
  if (parts < mx_thread_count() && parts < blocks) {
    work.split = BY_CHANNEL;
    parts = blocks;
  }
  memset(call->out[0]->data, 0, mx_array_bytes(call->out[0]));
  mx_parallel_for(parts, mx_grain_for(1 + work.job.cells * cell_cost(&work.job) / parts),
                  sample_range, &work);
  return 0;
}

static int run_region_max(const mx_call *call) {
  mx_sampling_job job = mx_sampling_describe_maximum(call);
  mx_parallel_for(job.cells, mx_grain_for(cell_cost(&job)),
                  MX_BY_REAL(call->in[0]->dtype, maximize_cells), &job);
  return 0;
}

const mx_kernel mx_ref_interpolate = {MX_REALS, .run = run_interpolate};
const mx_kernel mx_ref_interpolate_transposed = {MX_REALS, .run = run_interpolate_transposed};
const mx_kernel mx_ref_region_max = {MX_REALS, .run = run_region_max};
