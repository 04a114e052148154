// Maps. A Chain, which map.c writes from the spec's expressions, computes WIDTH positions.
#include "kernels/cuda/map_job.h"
#include "kernels/special.c"

inline int64_t place(const mx_map_job &job, int operand, int64_t position) {
  return job.dense >> operand & 1 ? position
                                  : offset_of(job.loop.shape, job.loop.strides[operand], position);
}

inline int64_t place(const mx_map_group &, int, int64_t position) {
  return position;
}

inline bool repeats(const mx_map_job &job, int operand) {
  return job.repeated >> operand & 1;
}

inline bool repeats(const mx_map_group &, int) {
  return false;
}

// Positions past the end repeat the first.
template <class T, int WIDTH, class Job>
__forceinline__ lanes<T, WIDTH> fetch(const Job &job, int operand, int64_t first) {
  const T *data = (const T *)job.operands[operand];
  int64_t start = place(job, operand, first);
  if (job.packed >> operand & 1 && first + WIDTH <= job.count)
    return *(const lanes<T, WIDTH> *)(data + start);
  lanes<T, WIDTH> values;
  values.items[0] = data[start];
#pragma unroll
  for (int i = 1; i < WIDTH; i++)
    values.items[i] = repeats(job, operand) || first + i >= job.count
                          ? values.items[0]
                          : data[place(job, operand, first + i)];
  return values;
}

template <class T, int WIDTH, class Job>
__forceinline__ void deliver(const Job &job, int operand, int64_t first, lanes<T, WIDTH> values) {
  T *data = (T *)job.operands[operand];
  if (job.packed >> operand & 1 && first + WIDTH <= job.count) {
    *(lanes<T, WIDTH> *)(data + place(job, operand, first)) = values;
    return;
  }
#pragma unroll
  for (int i = 0; i < WIDTH; i++)
    if (first + i < job.count)
      data[place(job, operand, first + i)] = values.items[i];
}

template <class Chain, class Job> __forceinline__ void run_chain(const Job &job) {
  FOR_EACH(i, (job.count + Chain::WIDTH - 1) / Chain::WIDTH) {
    Chain::run(job, i * Chain::WIDTH);
  }
}

template <class Chain> __global__ void map(JOB(mx_map_job)) {
  run_chain<Chain>(job);
}

template <class Chain> __global__ void map_batch(JOB(mx_map_batch_job)) {
  run_chain<Chain>(job.groups[blockIdx.y]);
}
