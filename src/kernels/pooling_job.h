// The windows of a pooling, for the kernels of the CPU and the GPU alike.
#pragma once

#include "kernels/window.h"

typedef enum { MX_DIVIDE_BY_ONE, MX_DIVIDE_BY_PADDED, MX_DIVIDE_BY_INSIDE } mx_pool_divisor;

typedef struct {
  mx_images images, pooled;
  mx_window_axis axes[MX_SPATIAL];
  mx_pool_divisor divisor;
  bool channels_last;
  bool transposed; // `from` is pooled and `to` is images
  const void *from;
  void *to;
  int32_t *positions; // only for a maximum
} mx_pooling;

// The elements of an axis that a window covers.
static inline mx_span mx_pooling_span(const mx_window_axis *axis, int64_t window) {
  int64_t first = mx_window_position(axis, window, 0);
  int64_t begin = MX_MAX(first, 0), end = MX_MIN(first + axis->taps, axis->size);
  return MX_LITERAL(mx_span, MX_MIN(begin, axis->size), MX_MAX(end, 0));
}

// The windows that cover an element.
static inline mx_span mx_pooling_windows_over(const mx_window_axis *axis, int64_t element) {
  int64_t padded = element + axis->pad;
  int64_t begin = padded < axis->taps ? 0 : (padded - axis->taps) / axis->stride + 1;
  return MX_LITERAL(mx_span, begin, MX_MIN(padded / axis->stride + 1, axis->windows));
}

// One axis's factor in what a window's sum is divided by; at least 1.
static inline int64_t mx_pooling_count(const mx_window_axis *axis, int64_t window,
                                       mx_pool_divisor divisor) {
  int64_t first = mx_window_position(axis, window, 0);
  mx_span inside = mx_pooling_span(axis, window);
  int64_t count = divisor == MX_DIVIDE_BY_PADDED
                      ? MX_MIN(axis->taps, axis->size + axis->pad - first)
                      : inside.end - inside.begin;
  return divisor == MX_DIVIDE_BY_ONE ? 1 : MX_MAX(count, 1);
}
