#include "kernels/cuda/move.h"

#include <string.h>

#include "array/gpu.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/move_job.h"

enum { TO, FROM, NARROWEST_TILE = 8 };

// Takes the last axis, and the one along which `from` is contiguous, out of the job's shape.
static void split_off_matrix(mx_move_job *job, int contiguous) {
  int last = job->shape.ndim - 1;
  job->rows = job->shape.dim[contiguous];
  job->columns = job->shape.dim[last];
  job->row_stride = job->to_strides[contiguous];
  job->column_stride = job->from_strides[last];
  job->shape.dim[contiguous] = 1;
  job->shape.ndim--;
  job->count = mx_shape_size(&job->shape) * ((job->rows + MX_TILE - 1) / MX_TILE) *
               ((job->columns + MX_TILE - 1) / MX_TILE);
}

static int launch_copy(mx_move_job *job, size_t size) {
  int last = job->shape.ndim - 1, contiguous = last - 1;
  while (contiguous >= 0 && job->from_strides[contiguous] != 1)
    contiguous--;
  if (contiguous < 0 || job->to_strides[last] != 1 || job->from_strides[last] <= 1 ||
      MX_MIN(job->shape.dim[contiguous], job->shape.dim[last]) < NARROWEST_TILE)
    return mx_cuda_launch(mx_cuda_grid_for(job->count), job, "move.cu", "copy<uint%zu_t>",
                          8 * size);
  split_off_matrix(job, contiguous);
  mx_cuda_grid grid = {{mx_cuda_blocks(job->count)}, {MX_TILE, MX_TILE_ROWS}};
  return mx_cuda_launch(grid, job, "move.cu", "transpose<uint%zu_t>", 8 * size);
}

int mx_cuda_strided_copy(mx_device gpu, const mx_loop *loop, size_t size, void *to,
                         const void *from) {
  mx_move_job job = {to, from, mx_shape_size(&loop->shape), loop->shape};
  if (loop->shape.ndim == 1 && mx_loop_step(loop, TO) == 1 && mx_loop_step(loop, FROM) == 1)
    return mx_gpu_copy((mx_address){gpu, to}, (mx_address){gpu, (void *)from}, job.count * size);
  memcpy(job.to_strides, loop->strides[TO], loop->shape.ndim * sizeof(int64_t));
  memcpy(job.from_strides, loop->strides[FROM], loop->shape.ndim * sizeof(int64_t));
  MX_TRY(mx_gpu_enter(gpu.id));
  int status = launch_copy(&job, size);
  mx_gpu_leave(gpu.id);
  return status;
}

int mx_cuda_fill(const mx_array *array, int64_t element) {
  mx_fill_job job = {array->data, mx_array_size(array), element};
  if (element == 0 || job.count == 0)
    return mx_gpu_set_bytes(array->device.id, array->data, 0, mx_array_bytes(array));
  MX_TRY(mx_gpu_enter(array->device.id));
  int status = mx_cuda_launch(mx_cuda_grid_for(job.count), &job, "move.cu", "fill<uint%zu_t>",
                              8 * mx_dtype_size(array->dtype));
  mx_gpu_leave(array->device.id);
  return status;
}
