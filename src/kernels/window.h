// Windows that slide over images: what convolution and pooling share. Kernels always see three
// spatial axes, of which the leading ones may have size 1.
#pragma once

#include "base/alloc.h"
#include "base/literal.h"
#include "base/shape.h"

enum { MX_SPATIAL = 3 };

// Tap t of window w lies at w * stride - pad + t * dilate on an axis of `size` elements.
typedef struct {
  int64_t size, windows, taps, stride, dilate, pad;
} mx_window_axis;

typedef struct {
  int64_t begin, end;
} mx_span;

// A batch of images: its sizes, and the distances in elements between its channels and positions.
typedef struct {
  int64_t batch, channels, area;
  int64_t channel_step, position_step;
} mx_images;

static inline mx_images mx_images_describe(const mx_shape *shape, bool channels_last) {
  int last = shape->ndim - 1;
  int64_t channels = shape->dim[channels_last ? last : 1];
  int64_t area = channels_last ? mx_shape_span(shape, 1, last) : mx_shape_span(shape, 2, last + 1);
  return MX_LITERAL(mx_images, shape->dim[0], channels, area, channels_last ? 1 : area,
                    channels_last ? channels : 1);
}

// The offset of a channel's first element.
static inline int64_t mx_images_plane(const mx_images *images, int64_t image, int64_t channel) {
  return image * images->channels * images->area + channel * images->channel_step;
}

// `taps` has a size for each spatial axis. `dilate` may be NULL.
static inline void mx_window_describe(mx_window_axis *axes, const mx_shape *images,
                                      const mx_shape *windows, bool channels_last,
                                      const int64_t *taps, const mx_shape *stride,
                                      const mx_shape *dilate, const mx_shape *pad) {
  int first = channels_last ? 1 : 2, missing = MX_SPATIAL - stride->ndim;
  for (int k = -missing; k < stride->ndim; k++)
    axes[missing + k] =
        k < 0 ? MX_LITERAL(mx_window_axis, 1, 1, 1, 1, 1, 0)
              : MX_LITERAL(mx_window_axis, images->dim[first + k], windows->dim[first + k], taps[k],
                           stride->dim[k], dilate ? dilate->dim[k] : 1, pad->dim[k]);
}

// Where a tap of a window lies; it may be in the padding.
static inline int64_t mx_window_position(const mx_window_axis *axis, int64_t window, int64_t tap) {
  return window * axis->stride - axis->pad + tap * axis->dilate;
}

// The windows for which a tap lies inside the image.
static inline mx_span mx_window_reach(const mx_window_axis *axis, int64_t tap) {
  int64_t first = mx_window_position(axis, 0, tap), room = axis->size - first;
  int64_t end = room <= 0 ? 0 : MX_MIN((room - 1) / axis->stride + 1, axis->windows);
  int64_t begin = first >= 0 ? 0 : (-first - 1) / axis->stride + 1;
  return MX_LITERAL(mx_span, MX_MIN(begin, end), end);
}
