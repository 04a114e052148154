// Kernels that write arrays and read none.
#include "kernels/cuda/init_job.h"

template <class T> __global__ void sequence(JOB(mx_sequence_job)) {
  FOR_EACH(i, job.size) {
    int64_t steps = job.repeat == 1 ? i : i / job.repeat;
    if constexpr (is_integer<T>)
      ((T *)job.output)[i] = convert<T>(job.start.whole + (uint64_t)steps * job.step.whole);
    else // a fused multiply-add would round otherwise than a separate product and sum
      ((T *)job.output)[i] = convert<T>(job.start.real + __dmul_rn(steps, job.step.real));
  }
}

// Aligned words, and then the bytes before and after them.
__global__ void reset(JOB(mx_reset_job)) {
  using Word = lanes<uint32_t, MX_RESET_WORD / 4>;
  char *data = job.data[blockIdx.y];
  int64_t bytes = job.bytes[blockIdx.y];
  int64_t head = MX_MIN((int64_t)(-(uint64_t)data % MX_RESET_WORD), bytes);
  int64_t words = (bytes - head) / MX_RESET_WORD;
  FOR_EACH(i, words) {
    ((Word *)(data + head))[i] = {};
  }
  FOR_EACH(i, bytes - words * MX_RESET_WORD) {
    data[i < head ? i : i + words * MX_RESET_WORD] = 0;
  }
}
