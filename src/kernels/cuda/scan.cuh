// Scanning a value across the threads with the same threadIdx.y, under together.cuh's conditions.
#pragma once

#include "kernels/cuda/together.cuh"

template <class T> struct scanned {
  T before; // the values of the threads before this one, combined
  T total;
};

// `combine` must leave a value as it is when the other is 0.
template <class T, class Combine> scanned<T> scan_x(T value, Combine combine) {
  scanned<T> own = {0, value};
  for (int distance = 1; distance < MX_MIN(blockDim.x, 32); distance *= 2) {
    T other = from_other_lane(own.total, distance);
    if (threadIdx.x & distance)
      own.before = combine(other, own.before);
    own.total = combine(own.total, other);
  }
  if (blockDim.x <= 32)
    return own;
  __shared__ T of_warp[32];
  int warps = blockDim.x / 32, first = threadIdx.y * warps;
  if (threadIdx.x % 32 == 0)
    of_warp[first + threadIdx.x / 32] = own.total;
  __syncthreads();
  own.total = 0;
  for (int warp = 0; warp < warps; warp++) {
    if (warp == threadIdx.x / 32)
      own.before = combine(own.total, own.before);
    own.total = combine(own.total, of_warp[first + warp]);
  }
  __syncthreads();
  return own;
}
