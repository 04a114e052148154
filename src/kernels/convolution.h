// The sizes of a call of _convolution or one of its two transposes, for their kernels.
#pragma once

#include "kernels/window.h"
#include "op/kernel.h"

// The three operands of `features = convolution(images, weight)`. Each operator computes one of
// them from the other two.
typedef enum { MX_CONV_IMAGES, MX_CONV_WEIGHT, MX_CONV_FEATURES, MX_CONV_OPERANDS } mx_conv_operand;

typedef struct {
  mx_conv_operand result;
  mx_array *arrays[MX_CONV_OPERANDS];
  const mx_array *bias; // or NULL
  mx_images images, features;
  int64_t groups, group_channels, group_filters, taps;
  bool channels_last;
  int spatial_count;
  mx_window_axis axes[MX_SPATIAL];
} mx_convolution;

mx_convolution mx_convolution_describe(const mx_call *call);

// The windows for which one tap lies inside the image: `lines` runs of `length` neighbours along
// the last axis.
typedef struct {
  int64_t tap[MX_SPATIAL];
  mx_span windows[MX_SPATIAL];
  int64_t lines, length;
} mx_tap_reach;

// The start of such a run: its window, and the position that the tap reads, both row-major.
typedef struct {
  int64_t window, position;
} mx_tap_line;

mx_tap_reach mx_convolution_reach(const mx_convolution *job, int64_t tap);
mx_tap_line mx_convolution_line(const mx_convolution *job, const mx_tap_reach *reach, int64_t line);
