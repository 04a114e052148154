#pragma once

#include "kernels/window.h"

// The steps are distances in elements within one matrix.
typedef struct {
  const void *lhs, *rhs;
  void *product;
  int64_t count, rows, columns, depth;
  int64_t row_step, lhs_depth_step, column_step, rhs_depth_step;
} mx_matmul_job;

// One of the three arrays is the result, and has `count` elements.
typedef struct {
  void *image_data, *weight_data, *feature_data;
  const void *bias; // or NULL
  int64_t count, group_channels, group_filters, taps;
  mx_images images, features;
  mx_window_axis axes[MX_SPATIAL];
} mx_convolution_job;
