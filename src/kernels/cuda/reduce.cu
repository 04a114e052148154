// Reductions over any set of axes. Integers wrap around, and NaN wins a maximum or a minimum.
#include "kernels/cuda/reduce_job.h"
#include "kernels/cuda/together.cuh"

template <class Total> struct combiner {
  static Total term(Total x) {
    return x;
  }
  static Total finish(Total x) {
    return x;
  }
};

template <class Total> struct summed : combiner<Total> {
  static Total neutral() {
    return 0;
  }
  Total operator()(Total a, Total b) const {
    return is_integer<Total> ? (Total)((uint64_t)a + (uint64_t)b) : a + b;
  }
};

template <class Total> struct multiplied : combiner<Total> {
  static Total neutral() {
    return 1;
  }
  Total operator()(Total a, Total b) const {
    return is_integer<Total> ? (Total)((uint64_t)a * (uint64_t)b) : a * b;
  }
};

template <class Total> struct normed : summed<Total> {
  static Total term(Total x) {
    return multiplied<Total>()(x, x);
  }
  static Total finish(Total x) {
    return convert<Total>(sqrt((double)x));
  }
};

template <class Total, bool LARGEST> struct extreme : combiner<Total> {
  static Total neutral() {
    if constexpr (is_integer<Total>)
      return LARGEST ? INT64_MIN : INT64_MAX;
    else
      return LARGEST ? -INFINITY : INFINITY;
  }
  Total operator()(Total a, Total b) const {
    return (LARGEST ? b > a : b < a) || b != b ? b : a;
  }
};
template <class Total> using largest = extreme<Total, true>;
template <class Total> using smallest = extreme<Total, false>;

template <class T, class How> __global__ void reduce(JOB(mx_reduce_job)) {
  using Total = decltype(How::neutral());
  int side = job.keeps_last ? blockDim.x : blockDim.y,
      place = job.keeps_last ? threadIdx.x : threadIdx.y;
  int team = job.keeps_last ? blockDim.y : blockDim.x,
      member = job.keeps_last ? threadIdx.y : threadIdx.x;
  for (int64_t start = (int64_t)blockIdx.x * side; start < job.outputs;
       start += (int64_t)gridDim.x * side) {
    int64_t output = start + place;
    bool real = output < job.outputs;
    int64_t base = real ? offset_of(job.kept, job.kept_strides, output) : 0;
    Total total = How::neutral();
    for (int64_t i = (int64_t)blockIdx.y * team + member; real && i < job.each;
         i += (int64_t)gridDim.y * team) {
      int64_t at = base + (job.reduced.ndim == 1 ? i * job.reduced_strides[0]
                                                 : offset_of(job.reduced, job.reduced_strides, i));
      total = How()(total, job.first ? How::term(convert<Total>(((const T *)job.input)[at]))
                                     : ((const Total *)job.input)[at]);
    }
    total = job.keeps_last ? across_y(total, How()) : across_x(total, How());
    if (real && member == 0 && job.last)
      ((T *)job.output)[output] = convert<T>(How::finish(total));
    else if (real && member == 0)
      ((Total *)job.output)[blockIdx.y * job.outputs + output] = total;
  }
}
