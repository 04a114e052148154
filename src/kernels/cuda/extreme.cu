// The position of the first largest or smallest element of each line, or of its first NaN.
#include "kernels/cuda/lines.cuh"

template <class Value> struct candidate {
  Value value;
  int64_t position; // negative if there is none
};

template <class Value> bool beats(candidate<Value> a, candidate<Value> b, bool smallest) {
  if (a.position < 0 || b.position < 0)
    return b.position < 0;
  bool a_is_nan = a.value != a.value, b_is_nan = b.value != b.value;
  if (a.value == b.value || (a_is_nan && b_is_nan))
    return a.position < b.position;
  return a_is_nan || (smallest ? a.value < b.value : a.value > b.value);
}

template <class T>
__global__ void __launch_bounds__(MX_LARGEST_TEAM) extreme_index(JOB(mx_extreme_job)) {
  using Candidate = candidate<wide<T>>;
  auto better = [&](Candidate a, Candidate b) { return beats(a, b, job.smallest) ? a : b; };
  int64_t inner = job.lines.inner;
  for_each_line(job.lines, [&](const line_team &team) {
    const T *line = (const T *)job.input + team.start_in(job.lines);
    int64_t start = team.start_in(job.searched), end = team.real ? job.searched.length : 0;
    Candidate best = {0, -1};
#pragma unroll 4
    for (int64_t k = (int64_t)blockIdx.y * team.size + team.member; k < end;
         k += (int64_t)gridDim.y * team.size) {
      int64_t position = job.candidates ? job.candidates[start + k * inner] : k;
      best = better(best, {widen(line[position * inner]), position});
    }
    best = team.combine(best, better);
    if (team.leads())
      job.found[team.start_in({job.lines.outer, gridDim.y, inner}) + blockIdx.y * inner] =
          best.position;
  });
}
