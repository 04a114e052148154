// Moving elements as unsigned words of their size.
#include "kernels/cuda/move_job.h"

template <class Word> __global__ void copy(JOB(mx_move_job)) {
  FOR_EACH(i, job.count) {
    ((Word *)job.to)[offset_of(job.shape, job.to_strides, i)] =
        ((const Word *)job.from)[offset_of(job.shape, job.from_strides, i)];
  }
}

// A tile passes through shared memory, so that both the reads and the writes are contiguous.
template <class Word> __global__ void transpose(JOB(mx_move_job)) {
  __shared__ Word tile[MX_TILE][MX_TILE + 1]; // the spare column spreads a column over the banks
  int64_t across = (job.columns + MX_TILE - 1) / MX_TILE, down = (job.rows + MX_TILE - 1) / MX_TILE;
  for (int64_t index = blockIdx.x; index < job.count; index += gridDim.x) {
    int64_t left = index % across * MX_TILE, top = index / across % down * MX_TILE;
    int64_t matrix = index / across / down;
    const Word *from = (const Word *)job.from + offset_of(job.shape, job.from_strides, matrix);
    Word *to = (Word *)job.to + offset_of(job.shape, job.to_strides, matrix);
    for (int k = threadIdx.y; k < MX_TILE; k += MX_TILE_ROWS)
      if (top + threadIdx.x < job.rows && left + k < job.columns)
        tile[k][threadIdx.x] = from[(left + k) * job.column_stride + top + threadIdx.x];
    __syncthreads();
    for (int k = threadIdx.y; k < MX_TILE; k += MX_TILE_ROWS)
      if (top + k < job.rows && left + threadIdx.x < job.columns)
        to[(top + k) * job.row_stride + left + threadIdx.x] = tile[threadIdx.x][k];
    __syncthreads();
  }
}

template <class Word> __global__ void fill(JOB(mx_fill_job)) {
  FOR_EACH(i, job.count) {
    ((Word *)job.to)[i] = (Word)job.element;
  }
}
