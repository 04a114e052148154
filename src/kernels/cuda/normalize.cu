// Softmax and standardization along an axis, and their gradients.
#include "kernels/cuda/lines.cuh"

template <class Real> struct two_sums {
  Real first, second;
  two_sums operator+(two_sums other) const {
    return {first + other.first, second + other.second};
  }
};

template <class T> T team_sum(const line_team &team, T value) {
  return team.combine(value, [](T a, T b) { return a + b; });
}

template <class T, int WIDTH>
__global__ void __launch_bounds__(MX_LARGEST_TEAM) softmax(JOB(mx_softmax_job)) {
  using Real = wide<T>;
  Real sign = copysign(1., job.scale), scale = fabs(job.scale);
  for_each_line(job.arrays.lines, [&](const line_team &team) {
    line_share<T, WIDTH, 1> share(job.arrays, team);
    int64_t used = job.lengths ? job.lengths[team.line] : INT64_MAX;
    Real top = -INFINITY, sum = 0;
    share.each([&](int64_t k, Real x) { top = k < used ? fmax(top, sign * x) : top; });
    top = team.combine(top, [](Real a, Real b) { return fmax(a, b); });
    // Scaling comes after the largest is subtracted, so that it cannot overflow upwards.
    auto shifted = [&](Real x) { return (sign * x - top) * scale; };
    share.each([&](int64_t k, Real x) { sum += k < used ? exp(shifted(x)) : 0; });
    sum = team_sum(team, sum);
    Real finish = job.logarithm ? log(sum) : 1 / sum;
    if (job.logarithm)
      share.write([&](int64_t, Real x) { return shifted(x) - finish; });
    else
      share.write([&](int64_t k, Real x) { return k < used ? exp(shifted(x)) * finish : 0; });
  });
}

template <class T, int WIDTH>
__global__ void __launch_bounds__(MX_LARGEST_TEAM) softmax_backward(JOB(mx_softmax_job)) {
  using Real = wide<T>;
  Real scale = job.scale;
  for_each_line(job.arrays.lines, [&](const line_team &team) {
    line_share<T, WIDTH, 2> share(job.arrays, team);
    Real sum = 0;
    share.each([&](int64_t, Real dy, Real y) { sum += job.logarithm ? dy : dy * y; });
    sum = team_sum(team, sum);
    if (job.logarithm)
      share.write([&](int64_t, Real dy, Real y) { return (dy - exp(y) * sum) * scale; });
    else
      share.write([&](int64_t, Real dy, Real y) { return y * (dy - sum) * scale; });
  });
}

// The second pass also measures the rounding error of the first one's mean, so that a large offset
// costs no precision.
template <class T, int WIDTH>
__global__ void __launch_bounds__(MX_LARGEST_TEAM) standardize(JOB(mx_standardize_job)) {
  using Real = wide<T>;
  Real length = job.arrays.lines.length;
  for_each_line(job.arrays.lines, [&](const line_team &team) {
    line_share<T, WIDTH, 1> share(job.arrays, team);
    Real rough = 0;
    share.each([&](int64_t, Real x) { rough += x; });
    rough = team_sum(team, rough) / length;
    two_sums<Real> sums = {};
    share.each([&](int64_t, Real x) {
      sums.first += x - rough;
      sums.second += (x - rough) * (x - rough);
    });
    sums = team_sum(team, sums);
    Real error = sums.first / length, variance = sums.second / length - error * error;
    Real deviation = sqrt((variance < 0 ? 0 : variance) + (Real)job.eps), inverse = 1 / deviation;
    share.write([&](int64_t, Real x) { return (x - rough - error) * inverse; });
    if (team.leads()) {
      ((T *)job.means)[team.line] = convert<T>(isfinite(rough) ? rough + error : rough);
      ((T *)job.stds)[team.line] = convert<T>(deviation);
    }
  });
}

// dx = (dy - mean(dy) - y * mean(dy * y)) / std
template <class T, int WIDTH>
__global__ void __launch_bounds__(MX_LARGEST_TEAM) standardize_backward(JOB(mx_standardize_job)) {
  using Real = wide<T>;
  Real length = job.arrays.lines.length;
  for_each_line(job.arrays.lines, [&](const line_team &team) {
    line_share<T, WIDTH, 2> share(job.arrays, team);
    Real inverse = 1 / widen(((const T *)job.stds)[team.line]);
    two_sums<Real> sums = {};
    share.each([&](int64_t, Real dy, Real y) { sums = sums + two_sums<Real>{dy, dy * y}; });
    sums = team_sum(team, sums);
    Real offset = sums.first / length, slope = sums.second / length;
    share.write([&](int64_t, Real dy, Real y) { return (dy - offset - y * slope) * inverse; });
  });
}
