// Plain sums of products, with no tiling. Integers wrap around.
#include "kernels/cuda/images.cuh"
#include "kernels/cuda/products_job.h"
#include "kernels/cuda/together.cuh"

template <class T> __global__ void matmul(JOB(mx_matmul_job)) {
  FOR_EACH(i, job.count) {
    int64_t column = i % job.columns, row = i / job.columns % job.rows;
    int64_t matrix = i / job.columns / job.rows;
    const T *lhs = (const T *)job.lhs + matrix * job.rows * job.depth + row * job.row_step;
    const T *rhs = (const T *)job.rhs + matrix * job.depth * job.columns + column * job.column_step;
    wide<T> total = 0;
    for (int64_t k = 0; k < job.depth; k++) {
      wide<T> a = widen(lhs[k * job.lhs_depth_step]), b = widen(rhs[k * job.rhs_depth_step]);
      if constexpr (is_integer<T>)
        total = (int64)((uint64_t)total + (uint64_t)a * (uint64_t)b);
      else
        total += a * b;
    }
    ((T *)job.product)[i] = convert<T>(total);
  }
}

// The position that a tap of a window reads, or -1 in the padding.
inline int64_t position_under(const mx_window_axis *axes, int64_t window, int64_t tap) {
  point windows = point_at(window, axes[1].windows, axes[2].windows);
  point taps = point_at(tap, axes[1].taps, axes[2].taps);
  int64_t position = 0;
  for (int k = 0; k < MX_SPATIAL; k++) {
    int64_t along = mx_window_position(&axes[k], windows.on[k], taps.on[k]);
    if (along < 0 || along >= axes[k].size)
      return -1;
    position = position * axes[k].size + along;
  }
  return position;
}

// The window whose tap reads a position, or -1.
inline int64_t window_reading(const mx_window_axis *axes, int64_t position, int64_t tap) {
  point positions = point_at(position, axes[1].size, axes[2].size);
  point taps = point_at(tap, axes[1].taps, axes[2].taps);
  int64_t window = 0;
  for (int k = 0; k < MX_SPATIAL; k++) {
    int64_t distance = positions.on[k] - mx_window_position(&axes[k], 0, taps.on[k]);
    if (distance < 0 || distance % axes[k].stride || distance / axes[k].stride >= axes[k].windows)
      return -1;
    window = window * axes[k].windows + distance / axes[k].stride;
  }
  return window;
}

template <class T> wide<T> pixel_at(const mx_convolution_job &job, spot at) {
  return widen(((const T *)job.image_data)[offset_in(job.images, at)]);
}

template <class T> wide<T> feature_at(const mx_convolution_job &job, spot at) {
  return widen(((const T *)job.feature_data)[offset_in(job.features, at)]);
}

template <class T>
wide<T> weight_at(const mx_convolution_job &job, int64_t filter, int64_t member, int64_t tap) {
  return widen(
      ((const T *)job.weight_data)[(filter * job.group_channels + member) * job.taps + tap]);
}

template <class T> __global__ void convolve_features(JOB(mx_convolution_job)) {
  FOR_EACH(i, job.count) {
    spot at = spot_at(job.features, i);
    int64_t first = at.channel / job.group_filters * job.group_channels;
    wide<T> total = job.bias ? widen(((const T *)job.bias)[at.channel]) : 0;
    for (int64_t tap = 0; tap < job.taps; tap++) {
      int64_t position = position_under(job.axes, at.position, tap);
      for (int64_t member = 0; position >= 0 && member < job.group_channels; member++)
        total += weight_at<T>(job, at.channel, member, tap) *
                 pixel_at<T>(job, {at.image, first + member, position});
    }
    ((T *)job.feature_data)[i] = convert<T>(total);
  }
}

template <class T> __global__ void convolve_images(JOB(mx_convolution_job)) {
  FOR_EACH(i, job.count) {
    spot at = spot_at(job.images, i);
    int64_t first = at.channel / job.group_channels * job.group_filters;
    int64_t member = at.channel % job.group_channels;
    wide<T> total = 0;
    for (int64_t tap = 0; tap < job.taps; tap++) {
      int64_t window = window_reading(job.axes, at.position, tap);
      for (int64_t filter = first; window >= 0 && filter < first + job.group_filters; filter++)
        total +=
            weight_at<T>(job, filter, member, tap) * feature_at<T>(job, {at.image, filter, window});
    }
    ((T *)job.image_data)[i] = convert<T>(total);
  }
}

// A block shares the windows of one element of the weight.
template <class T> __global__ void convolve_weight(JOB(mx_convolution_job)) {
  for (int64_t i = blockIdx.x; i < job.count; i += gridDim.x) {
    int64_t tap = i % job.taps, filter = i / job.taps / job.group_channels;
    int64_t channel =
        filter / job.group_filters * job.group_channels + i / job.taps % job.group_channels;
    wide<T> total = 0;
    for (int64_t k = threadIdx.x; k < job.features.batch * job.features.area; k += blockDim.x) {
      int64_t image = k / job.features.area, window = k % job.features.area;
      int64_t position = position_under(job.axes, window, tap);
      if (position >= 0)
        total += pixel_at<T>(job, {image, channel, position}) *
                 feature_at<T>(job, {image, filter, window});
    }
    total = across_x(total, [](wide<T> a, wide<T> b) { return a + b; });
    if (threadIdx.x == 0)
      ((T *)job.weight_data)[i] = convert<T>(total);
  }
}
