// Pooling. A thread makes WIDTH channels of one position of the result, so that finding its
// sources is paid for once. They are ADJACENT in channels-last images. Nothing is added atomically,
// so results repeat.
#include "kernels/cuda/images.cuh"
#include "kernels/cuda/together.cuh"
#include "kernels/pooling_job.h"

template <class T, int WIDTH, bool ADJACENT>
lanes<T, WIDTH> load(const void *data, const mx_images &images, spot at) {
  const T *first = (const T *)data + offset_in(images, at);
  lanes<T, WIDTH> values;
  if constexpr (ADJACENT)
    values = *(const lanes<T, WIDTH> *)first;
  else
#pragma unroll
    for (int lane = 0; lane < WIDTH; lane++)
      values.items[lane] = first[lane * images.channel_step];
  return values;
}

// Given the address of the first element, NVRTC 13 would split the wide store.
template <class T, bool ADJACENT, class From, int WIDTH>
void store(void *data, const mx_images &images, spot at, const From (&results)[WIDTH]) {
  int64_t first = offset_in(images, at);
  lanes<T, WIDTH> values;
#pragma unroll
  for (int lane = 0; lane < WIDTH; lane++)
    values.items[lane] = convert<T>(results[lane]);
  if constexpr (ADJACENT)
    ((lanes<T, WIDTH> *)data)[(uint64_t)first / WIDTH] = values;
  else
#pragma unroll
    for (int lane = 0; lane < WIDTH; lane++)
      ((T *)data)[first + lane * images.channel_step] = values.items[lane];
}

// Integers wrap around.
template <class Total> Total plus(Total a, Total b) {
  return is_integer<Total> ? (Total)((uint64_t)a + (uint64_t)b) : a + b;
}

inline int64_t divisor_of(const mx_pooling &job, point window) {
  return mx_pooling_count(&job.axes[0], window.on[0], job.divisor) *
         mx_pooling_count(&job.axes[1], window.on[1], job.divisor) *
         mx_pooling_count(&job.axes[2], window.on[2], job.divisor);
}

// Calls visit(position) for the elements of a window, in row-major order.
template <class Visit> void for_each_element(const mx_pooling &job, point window, Visit visit) {
  mx_span z = mx_pooling_span(&job.axes[0], window.on[0]);
  mx_span y = mx_pooling_span(&job.axes[1], window.on[1]);
  mx_span x = mx_pooling_span(&job.axes[2], window.on[2]);
  for (int64_t i = z.begin; i < z.end; i++)
    for (int64_t j = y.begin; j < y.end; j++)
      for (int64_t k = x.begin; k < x.end; k++)
        visit((i * job.axes[1].size + j) * job.axes[2].size + k);
}

// Calls visit(window, its position) for the windows that cover a position.
template <class Visit> void for_each_window(const mx_pooling &job, int64_t position, Visit visit) {
  point element = point_at(position, job.axes[1].size, job.axes[2].size);
  mx_span z = mx_pooling_windows_over(&job.axes[0], element.on[0]);
  mx_span y = mx_pooling_windows_over(&job.axes[1], element.on[1]);
  mx_span x = mx_pooling_windows_over(&job.axes[2], element.on[2]);
  for (int64_t i = z.begin; i < z.end; i++)
    for (int64_t j = y.begin; j < y.end; j++)
      for (int64_t k = x.begin; k < x.end; k++)
        visit(point{{i, j, k}}, (i * job.axes[1].windows + j) * job.axes[2].windows + k);
}

#define FOR_EACH_SPOT(index, images) \
  FOR_EACH(index, (images).batch *((images).channels / WIDTH) * (images).area)

template <class T, int WIDTH, bool ADJACENT> __global__ void max_pool(JOB(mx_pooling)) {
  constexpr double lowest = is_same<T, float64> ? -0x1.FFFFFFFFFFFFFp1023 : -0x1.FFFFFEp127;
  FOR_EACH_SPOT(i, job.pooled) {
    spot at = spot_at(job.pooled, i, WIDTH);
    wide<T> best[WIDTH];
    int32 winner[WIDTH];
#pragma unroll
    for (int lane = 0; lane < WIDTH; lane++) {
      best[lane] = (wide<T>)(is_integer<T> ? 0 : lowest);
      winner[lane] = -1;
    }
    point window = point_at(at.position, job.axes[1].windows, job.axes[2].windows);
    for_each_element(job, window, [&](int64_t position) {
      auto values =
          load<T, WIDTH, ADJACENT>(job.from, job.images, {at.image, at.channel, position});
#pragma unroll
      for (int lane = 0; lane < WIDTH; lane++) {
        wide<T> value = widen(values.items[lane]);
        // A NaN beats every number, and nothing beats it.
        if (winner[lane] < 0 || (!(value <= best[lane]) && best[lane] == best[lane])) {
          best[lane] = value;
          winner[lane] = (int32)position;
        }
      }
    });
    store<T, ADJACENT>(job.to, job.pooled, at, best);
    store<int32, ADJACENT>(job.positions, job.pooled, at, winner);
  }
}

template <class T, int WIDTH, bool ADJACENT> __global__ void sum_pool(JOB(mx_pooling)) {
  FOR_EACH_SPOT(i, job.pooled) {
    spot at = spot_at(job.pooled, i, WIDTH);
    wide<T> total[WIDTH] = {};
    point window = point_at(at.position, job.axes[1].windows, job.axes[2].windows);
    for_each_element(job, window, [&](int64_t position) {
      auto values =
          load<T, WIDTH, ADJACENT>(job.from, job.images, {at.image, at.channel, position});
#pragma unroll
      for (int lane = 0; lane < WIDTH; lane++)
        total[lane] = plus(total[lane], widen(values.items[lane]));
    });
    wide<T> divisor = (wide<T>)divisor_of(job, window);
#pragma unroll
    for (int lane = 0; lane < WIDTH; lane++)
      total[lane] /= divisor;
    store<T, ADJACENT>(job.to, job.pooled, at, total);
  }
}

// For one window that covers the image. The threads along y share a plane's elements. If it is
// contiguous, a block has only one thread along x.
template <class T> __global__ void sum_whole_images(JOB(mx_pooling)) {
  int64_t planes = job.images.batch * job.images.channels;
  for (int64_t first = (int64_t)blockIdx.x * blockDim.x; first < planes;
       first += (int64_t)gridDim.x * blockDim.x) {
    int64_t plane = first + threadIdx.x;
    const T *from = (const T *)job.from + mx_images_plane(&job.images, plane / job.images.channels,
                                                          plane % job.images.channels);
    wide<T> total = 0;
    for (int64_t i = threadIdx.y; plane < planes && i < job.images.area; i += blockDim.y)
      total = plus(total, widen(from[i * job.images.position_step]));
    total = across_y(total, [](wide<T> a, wide<T> b) { return plus(a, b); });
    if (plane < planes && threadIdx.y == 0)
      ((T *)job.to)[plane] = convert<T>(total / (wide<T>)divisor_of(job, {}));
  }
}

template <class T, int WIDTH, bool ADJACENT> __global__ void sum_pool_transposed(JOB(mx_pooling)) {
  FOR_EACH_SPOT(i, job.images) {
    spot at = spot_at(job.images, i, WIDTH);
    wide<T> total[WIDTH] = {};
    for_each_window(job, at.position, [&](point window, int64_t position) {
      auto values =
          load<T, WIDTH, ADJACENT>(job.from, job.pooled, {at.image, at.channel, position});
      wide<T> share = 1 / (wide<T>)divisor_of(job, window);
#pragma unroll
      for (int lane = 0; lane < WIDTH; lane++)
        total[lane] += widen(values.items[lane]) * share;
    });
    store<T, ADJACENT>(job.to, job.images, at, total);
  }
}

// Each element collects from the windows that chose it.
template <class T, int WIDTH, bool ADJACENT> __global__ void pool_scatter(JOB(mx_pooling)) {
  FOR_EACH_SPOT(i, job.images) {
    spot at = spot_at(job.images, i, WIDTH);
    wide<T> total[WIDTH] = {};
    for_each_window(job, at.position, [&](point, int64_t position) {
      spot source = {at.image, at.channel, position};
      auto chosen = load<int32, WIDTH, ADJACENT>(job.positions, job.pooled, source);
      auto values = load<T, WIDTH, ADJACENT>(job.from, job.pooled, source);
#pragma unroll
      for (int lane = 0; lane < WIDTH; lane++)
        if (chosen.items[lane] == at.position)
          total[lane] = plus(total[lane], widen(values.items[lane]));
    });
    store<T, ADJACENT>(job.to, job.images, at, total);
  }
}

template <class T> __global__ void pool_gather(JOB(mx_pooling)) {
  FOR_EACH(i, job.pooled.batch * job.pooled.channels * job.pooled.area) {
    spot at = spot_at(job.pooled, i);
    at.position = job.positions[i];
    bool inside = at.position >= 0 && at.position < job.images.area;
    ((T *)job.to)[i] = inside ? ((const T *)job.from)[offset_in(job.images, at)] : T();
  }
}
