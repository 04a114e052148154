#include "ops/init.h"

#include "array/gpu.h"
#include "kernels/cuda/init_job.h"
#include "kernels/cuda/launch.h"

static int run_sequence(const mx_call *call) {
  const mx_params__sequence *params = call->params;
  mx_sequence_job job = {call->out[0]->data, params->size, params->repeat, params->start,
                         params->step};
  return mx_cuda_launch(mx_cuda_grid_for(job.size), &job, "init.cu", "sequence<%s>",
                        mx_dtype_name(params->dtype));
}

const mx_kernel mx_cuda_sequence = {MX_ALL_DTYPES, .run = run_sequence, MX_ON_GPU};

// The arrays of a batch differ in size, so a thread has many words of the largest, and few blocks
// are idle on the others.
static int reset_batch(mx_array *const *arrays, int count) {
  enum { BYTES_PER_THREAD = 16 * MX_RESET_WORD };
  mx_reset_job job = {0};
  int64_t most = 0;
  for (int i = 0; i < count; i++) {
    job.data[i] = arrays[i]->data;
    job.bytes[i] = (int64_t)mx_array_bytes(arrays[i]);
    most = MX_MAX(most, job.bytes[i]);
  }
  mx_cuda_grid grid = mx_cuda_grid_for(most / BYTES_PER_THREAD + 1);
  grid.blocks[1] = count;
  return mx_cuda_launch(grid, &job, "init.cu", "reset");
}

static int run_reset(const mx_call *call) {
  for (int first = 0; first < call->in_count; first += MX_RESET_BATCH)
    MX_TRY(reset_batch(call->in + first, MX_MIN(call->in_count - first, MX_RESET_BATCH)));
  return mx_gpu_set_bytes(call->out[0]->device.id, call->out[0]->data, true, sizeof(bool));
}

const mx_kernel mx_cuda_reset = {MX_ALL_DTYPES, .run = run_reset, MX_ON_GPU};
