// Batch normalisation, its gradients, and sums by channel: a pass that sums each channel, and one
// that is affine in each. Threads along x share the channels, and those along y, in all the blocks,
// a channel's elements. One load brings WIDTH channels if they lie in ROWS, which is when `inner`
// is 1, and otherwise WIDTH elements of one.
#include "kernels/cuda/channels_job.h"
#include "kernels/cuda/together.cuh"

#define STREAMING __launch_bounds__(MX_CHANNEL_THREADS, MX_CHANNEL_BLOCKS)

// A thread's share of the data: every `step`th of the `count` loads of its channels.
template <class T, int WIDTH, bool ROWS> struct share {
  static constexpr int CHANNELS = ROWS ? WIDTH : 1;
  using items = lanes<T, WIDTH>;
  const mx_channels_job &job;
  int64_t channel = ((int64_t)blockIdx.x * blockDim.x + threadIdx.x) * CHANNELS;
  bool real = channel < job.channels;
  int64_t first = blockIdx.y * blockDim.y + threadIdx.y, step = gridDim.y * blockDim.y;
  int64_t count = !real ? 0 : ROWS ? job.count : job.count / WIDTH;

  int64_t offset(int64_t load) const {
    if (ROWS)
      return load * job.channels + channel;
    int64_t outer = load * WIDTH / job.inner;
    return (outer * (job.channels - 1) + channel) * job.inner + load * WIDTH;
  }

  wide<T> own(const void *vector, int k) const {
    return ((const wide<T> *)vector)[channel + k];
  }

  // Calls use(offset, data, head). Several loads start before the first is used, which a thread
  // needs to hide the memory's delay.
  template <bool HEADED, bool BACKWARDS, class Use> void visit(Use use) const {
    constexpr int AHEAD = HEADED ? 2 : 4;
    for (int64_t next = first; next < count; next += AHEAD * step) {
      items data[AHEAD], head[AHEAD];
      int64_t at[AHEAD];
#pragma unroll
      for (int k = 0; k < AHEAD; k++) {
        int64_t load = next + k * step < count ? next + k * step : next;
        at[k] = offset(BACKWARDS ? count - 1 - load : load);
        data[k] = *(const items *)((const T *)job.data + at[k]);
        head[k] = HEADED ? *(const items *)((const T *)job.head + at[k]) : data[k];
      }
#pragma unroll
      for (int k = 0; k < AHEAD; k++)
        if (next + k * step < count)
          use(at[k], data[k], head[k]);
    }
  }
};

inline mx_channel_sums add_across_y(mx_channel_sums sums) {
  return across_y(sums, [](mx_channel_sums a, mx_channel_sums b) {
    return mx_channel_sums{a.first + b.first, a.second + b.second};
  });
}

// Summing distances from one of the elements keeps a large mean from swamping the variance.
template <class T> wide<T> shift_at(const mx_channels_job &job, int64_t offset) {
  wide<T> value = widen(((const T *)job.data)[offset]);
  return isfinite(value) ? value : 0;
}

// A thread sums in the wide type, about its own first element. The totals are in float64, about
// the channel's first.
template <class T, int WIDTH, bool ROWS, int TASK>
__global__ void STREAMING sum_channels(JOB(mx_channels_job)) {
  share<T, WIDTH, ROWS> mine = {job};
  constexpr int CHANNELS = mine.CHANNELS;
  wide<T> shift[CHANNELS] = {}, first[CHANNELS] = {}, second[CHANNELS] = {};
#pragma unroll
  for (int k = 0; k < CHANNELS; k++)
    if (TASK != MX_CHANNEL_TOTALS && mine.first < mine.count)
      shift[k] = TASK == MX_CHANNEL_MOMENTS ? shift_at<T>(job, mine.offset(mine.first) + k)
                                            : mine.own(job.mean, k);
  mine.template visit<TASK == MX_CHANNEL_GRADIENTS, false>([&](int64_t, auto data, auto head) {
#pragma unroll
    for (int lane = 0; lane < WIDTH; lane++) {
      int k = lane % CHANNELS;
      wide<T> centred = widen(data.items[lane]) - shift[k];
      wide<T> factor = TASK == MX_CHANNEL_GRADIENTS ? widen(head.items[lane]) : centred;
      first[k] += factor;
      second[k] += factor * centred;
    }
  });
  double seen =
      (double)((mine.count - mine.first + mine.step - 1) / mine.step * (WIDTH / CHANNELS));
#pragma unroll
  for (int k = 0; k < CHANNELS; k++) {
    mx_channel_sums sums = {first[k], second[k]};
    if (TASK == MX_CHANNEL_MOMENTS && mine.real) {
      double moved = (double)shift[k] - shift_at<T>(job, (mine.channel + k) * job.inner);
      sums = {sums.first + seen * moved, sums.second + (2 * sums.first + seen * moved) * moved};
    }
    sums = add_across_y(sums);
    if (mine.real && threadIdx.y == 0)
      job.partial[blockIdx.y * job.channels + mine.channel + k] = sums;
  }
}

template <class T, int TASK> __global__ void finish_channels(JOB(mx_channels_job)) {
  using Wide = wide<T>;
  int64_t channel = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  mx_channel_sums sums = {};
  for (int64_t part = threadIdx.y; channel < job.channels && part < job.parts; part += blockDim.y) {
    mx_channel_sums more = job.partial[part * job.channels + channel];
    sums = {sums.first + more.first, sums.second + more.second};
  }
  sums = add_across_y(sums);
  if (channel >= job.channels || threadIdx.y > 0)
    return;
  if (TASK == MX_CHANNEL_TOTALS) {
    ((T *)job.output)[channel] = convert<T>(sums.first);
  } else if (TASK == MX_CHANNEL_MOMENTS) {
    double distance = sums.first / job.count,
           spread = sums.second / job.count - distance * distance;
    ((Wide *)job.mean)[channel] = (Wide)(shift_at<T>(job, channel * job.inner) + distance);
    ((Wide *)job.variance)[channel] = (Wide)(spread < 0 ? 0 : spread);
  } else {
    double variance = ((const Wide *)job.variance)[channel];
    ((Wide *)job.for_gamma)[channel] = (Wide)(sums.second / sqrt(variance + job.eps));
    ((Wide *)job.for_beta)[channel] = (Wide)sums.first;
  }
}

// Gives the normalised data or, if HEADED, its gradient. It runs backwards, to start with what the
// summing left in the cache.
template <class T, int WIDTH, bool ROWS, bool HEADED>
__global__ void STREAMING transform_channels(JOB(mx_channels_job)) {
  using Wide = wide<T>;
  share<T, WIDTH, ROWS> mine = {job};
  constexpr int CHANNELS = mine.CHANNELS;
  if (mine.first >= mine.count)
    return;
  Wide mean[CHANNELS], gain[CHANNELS], slope[CHANNELS], offset[CHANNELS];
  Wide fraction = 1 / (Wide)job.count;
#pragma unroll
  for (int k = 0; k < CHANNELS; k++) {
    Wide inverse = 1 / sqrt(mine.own(job.variance, k) + (Wide)job.eps);
    mean[k] = mine.own(job.mean, k);
    gain[k] = mine.own(job.gamma, k) * inverse;
    slope[k] = HEADED ? -gain[k] * inverse * (mine.own(job.for_gamma, k) * fraction) : gain[k];
    offset[k] = HEADED ? -gain[k] * (mine.own(job.for_beta, k) * fraction) : mine.own(job.beta, k);
  }
  mine.template visit<HEADED, true>([&](int64_t at, auto data, auto head) {
#pragma unroll
    for (int lane = 0; lane < WIDTH; lane++) {
      int k = lane % CHANNELS;
      Wide result = (widen(data.items[lane]) - mean[k]) * slope[k] + offset[k];
      if (HEADED)
        result = (job.from_batch ? result : 0) + widen(head.items[lane]) * gain[k];
      data.items[lane] = convert<T>(result);
    }
    *(lanes<T, WIDTH> *)((T *)job.output + at) = data;
  });
}

template <class Wide> __global__ void invert_variance(JOB(mx_channels_job)) {
  FOR_EACH(channel, job.channels) {
    ((Wide *)job.output)[channel] = (Wide)(1 / sqrt(((Wide *)job.variance)[channel] + job.eps));
  }
}

template <class Wide> __global__ void restore_variance(JOB(mx_channels_job)) {
  FOR_EACH(channel, job.channels) {
    double inverse = ((const Wide *)job.data)[channel], spread = 1 / (inverse * inverse) - job.eps;
    ((Wide *)job.variance)[channel] = (Wide)(spread < 0 ? 0 : spread);
  }
}
