// Counting: the true elements of a mask, with their positions, and the elements in bins.
#include "kernels/cuda/count_job.h"
#include "kernels/cuda/scan.cuh"

struct plus {
  template <class T> T operator()(T a, T b) const {
    return a + b;
  }
};

__global__ void count_true(JOB(mx_nonzero_job)) {
  int64_t begin = blockIdx.x * job.stretch, end = MX_MIN(begin + job.stretch, job.size), count = 0;
#pragma unroll 8
  for (int64_t i = begin + threadIdx.x; i < end; i += blockDim.x)
    count += job.mask[i] != 0;
  count = across_x(count, plus());
  if (threadIdx.x == 0)
    job.counts[blockIdx.x] = count;
}

__global__ void list_true(JOB(mx_nonzero_job)) {
  int64_t begin = blockIdx.x * job.stretch, end = MX_MIN(begin + job.stretch, job.size), found = 0;
  for (unsigned block = threadIdx.x; block < blockIdx.x; block += blockDim.x)
    found += job.counts[block];
  found = across_x(found, plus());
  for (; begin < end; begin += blockDim.x * MX_FLAGS_EACH) {
    int64_t first = begin + threadIdx.x * MX_FLAGS_EACH;
    bool flags[MX_FLAGS_EACH];
    int own = 0;
#pragma unroll
    for (int k = 0; k < MX_FLAGS_EACH; k++)
      own += flags[k] = first + k < end && job.mask[first + k];
    scanned<int> counts = scan_x(own, plus());
    int64_t *position = job.positions + found + counts.before;
#pragma unroll
    for (int k = 0; k < MX_FLAGS_EACH; k++)
      if (flags[k])
        *position++ = first + k;
    found += counts.total;
  }
}

// Few bins are counted in shared memory first. A block must see fewer than 2^32 elements.
template <class T> __global__ void count_bins(JOB(mx_bins_job)) {
  __shared__ unsigned own[MX_MOST_SHARED_BINS];
  int shared_bins = job.bins <= MX_MOST_SHARED_BINS ? job.bins : 0;
  auto edge = [&](int64_t k) { return widen(((const T *)job.edges)[k]); };
  FOR_EACH(bin, job.bins) {
    if (!(edge(bin) <= edge(bin + 1)))
      *job.flag = 1;
  }
  for (int bin = threadIdx.x; bin < shared_bins; bin += blockDim.x)
    own[bin] = 0;
  __syncthreads();
  wide<T> low = edge(0), high = edge(job.bins);
  FOR_EACH(i, job.size) {
    wide<T> x = widen(((const T *)job.data)[i]);
    if (!(x >= low && x <= high))
      continue;
    int64_t bin = 0; // becomes the last whose lower edge is not above the element
    for (int64_t span = job.bins; span > 1; span -= span / 2)
      bin += edge(bin + span / 2) <= x ? span / 2 : 0;
    if (shared_bins)
      atomicAdd(own + bin, 1U);
    else
      atomicAdd(job.counts + bin, 1ULL);
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < shared_bins; bin += blockDim.x)
    if (own[bin])
      atomicAdd(job.counts + bin, (unsigned long long)own[bin]);
}
