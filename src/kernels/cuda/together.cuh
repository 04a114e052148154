// Combining a value across the threads of a block. Every thread of the block must make the call,
// and each gets the result. The block has whole warps, at most 1,024 threads, and sides that are
// powers of two. `combine` must not depend on the order of its two arguments.
#pragma once

#include "kernels/cuda/device.cuh"

template <class T> T from_other_lane(T value, int flipped_bits) {
  union {
    T value;
    uint32_t words[(sizeof(T) + 3) / 4];
  } parts = {value};
#pragma unroll // or else the words go through local memory
  for (int k = 0; k < (sizeof(T) + 3) / 4; k++)
    parts.words[k] = __shfl_xor_sync(UINT32_MAX, parts.words[k], flipped_bits);
  return parts.value;
}

// Among the threads with the same threadIdx.y.
template <class T, class Combine> T across_x(T value, Combine combine) {
  for (int distance = MX_MIN(blockDim.x, 32) / 2; distance > 0; distance /= 2)
    value = combine(value, from_other_lane(value, distance));
  if (blockDim.x <= 32)
    return value;
  __shared__ T of_warp[32];
  int warps = blockDim.x / 32, first = threadIdx.y * warps;
  if (threadIdx.x % 32 == 0)
    of_warp[first + threadIdx.x / 32] = value;
  __syncthreads();
  value = of_warp[first];
  for (int warp = 1; warp < warps; warp++)
    value = combine(value, of_warp[first + warp]);
  __syncthreads();
  return value;
}

// Among the threads with the same threadIdx.x.
template <class T, class Combine> T across_y(T value, Combine combine) {
  __shared__ T values[1024];
  int own = threadIdx.y * blockDim.x + threadIdx.x;
  if (blockDim.y == 1)
    return value;
  values[own] = value;
  __syncthreads();
  for (unsigned distance = blockDim.y / 2; distance > 0; distance /= 2) {
    if (threadIdx.y < distance)
      values[own] = combine(values[own], values[own + distance * blockDim.x]);
    __syncthreads();
  }
  value = values[threadIdx.x];
  __syncthreads();
  return value;
}
