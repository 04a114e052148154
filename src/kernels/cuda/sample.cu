// Samplers. Each element comes from the same bits, by the same code, as on the host.
#include "kernels/cuda/lines.cuh"
#include "kernels/cuda/sample_job.h"
#include "kernels/cuda/scan.cuh"
#include "kernels/special.c"

// `make` gives the four elements from `first` on, from their block of bits.
template <class T, class Make>
__forceinline__ void fill_by_blocks(const mx_samples &samples, Make make) {
  using Four = lanes<T, 4>;
  bool aligned = (uint64_t)samples.data % sizeof(Four) == 0;
  FOR_EACH(block, (samples.count + 3) / 4) {
    int64_t first = 4 * block;
    Four four = make(first, mx_random_block(samples.key, block));
    if (aligned && first + 4 <= samples.count) {
      ((Four *)samples.data)[block] = four;
      continue;
    }
#pragma unroll
    for (int k = 0; k < 4; k++)
      if (first + k < samples.count)
        ((T *)samples.data)[first + k] = four.items[k];
  }
}

__global__ void check_pairs(JOB(mx_draw_job)) {
  FOR_EACH(pair, job.sampling.pairs) {
    if (mx_sampling_flaw(&job.sampling, pair) != MX_SOUND)
      *job.flag = 1;
  }
}

template <class T> __global__ void draw_narrow(JOB(mx_draw_job)) {
  const mx_sampling &sampling = job.sampling;
  mx_stretch stretch = mx_stretch_for(&sampling, 0);
  fill_by_blocks<T>(job.samples, [&](int64_t first, mx_philox_block bits) {
    float normals[4] = {};
    if (sampling.kind == MX_NORMAL) {
      mx_normal_pair_float32(bits.word[0], bits.word[1], normals);
      mx_normal_pair_float32(bits.word[2], bits.word[3], normals + 2);
    }
    lanes<T, 4> four;
#pragma unroll
    for (int k = 0; k < 4; k++) {
      if (sampling.pairs > 1 && first + k < job.samples.count)
        stretch = mx_stretch_for(&sampling, (first + k) / sampling.each);
      four.items[k] =
          convert<T>(sampling.kind == MX_NORMAL
                         ? mx_stretch_normal(stretch, normals[k])
                         : mx_stretch_uniform(stretch, mx_uniform_float32(bits.word[k])));
    }
    return four;
  });
}

template <class T> __global__ void draw_wide(JOB(mx_draw_job)) {
  FOR_EACH(i, job.samples.count) {
    ((T *)job.samples.data)[i] = convert<T>(mx_sample_wide(&job.sampling, job.samples.key, i));
  }
}

template <class T> __global__ void dropout_mask(JOB(mx_dropout_job)) {
  T kept = convert<T>((wide<T>)job.dropping.scale);
  fill_by_blocks<T>(job.samples, [&](int64_t, mx_philox_block bits) {
    lanes<T, 4> four;
#pragma unroll
    for (int k = 0; k < 4; k++)
      four.items[k] = mx_is_dropped(job.dropping, bits.word[k]) ? T() : kept;
    return four;
  });
}

template <class T> __global__ void draw_integers(JOB(mx_randint_job)) {
  FOR_EACH(i, job.samples.count) {
    mx_random_stream stream = mx_random_stream_of(job.samples.key, i);
    ((T *)job.samples.data)[i] = (T)(job.low + mx_draw_below(&stream, job.width));
  }
}

// Sums in parallel round unevenly. So a total is the greatest sum up to a positive weight so far:
// totals then never fall, nor rise at a weight of zero.
template <class T>
__global__ void __launch_bounds__(MX_LARGEST_TEAM) accumulate_weights(JOB(mx_lottery_job)) {
  auto plus = [](double a, double b) { return a + b; };
  auto greater = [](double a, double b) { return fmax(a, b); };
  for_each_line({job.rows, job.categories, 1}, [&](const line_team &team) {
    const T *weights = (const T *)job.weights + team.line * job.categories;
    double *totals = job.totals + team.line * job.categories, sum = 0, peak = 0;
    for (int64_t begin = 0; begin < job.categories; begin += team.size * MX_WEIGHTS_EACH) {
      int64_t first = begin + team.member * MX_WEIGHTS_EACH;
      double own[MX_WEIGHTS_EACH], own_sum = 0, own_peak = 0;
#pragma unroll
      for (int k = 0; k < MX_WEIGHTS_EACH; k++) {
        own[k] = first + k < job.categories ? convert<double>(weights[first + k]) : 0;
        own_sum += own[k];
        if (!(own[k] >= 0))
          *job.flag = 1;
      }
      scanned<double> sums = scan_x(own_sum, plus);
      double running = sum + sums.before;
#pragma unroll
      for (int k = 0; k < MX_WEIGHTS_EACH; k++) {
        running += own[k];
        own[k] = own_peak = own[k] > 0 ? running : own_peak;
      }
      scanned<double> peaks = scan_x(own_peak, greater);
#pragma unroll
      for (int k = 0; k < MX_WEIGHTS_EACH; k++)
        if (team.real && first + k < job.categories)
          totals[first + k] = fmax(own[k], fmax(peak, peaks.before));
      sum += sums.total;
      peak = fmax(peak, peaks.total);
    }
    if (!(peak >= DBL_MIN && peak <= DBL_MAX))
      *job.flag = 1;
  });
}

__global__ void draw_categories(JOB(mx_lottery_job)) {
  FOR_EACH(i, job.samples.count) {
    mx_random_stream stream = mx_random_stream_of(job.samples.key, i);
    ((int64_t *)job.samples.data)[i] =
        mx_draw_category(&stream, job.totals + i / job.each * job.categories, job.categories);
  }
}
