// What the kernels of bounding boxes share.
#pragma once

#include "base/alloc.h"

typedef struct {
  double left, top, right, bottom;
} mx_box;

static inline double mx_box_area(double width, double height) {
  return MX_MAX(width, 0.) * MX_MAX(height, 0.);
}

// The intersection over the union. NaN for two empty boxes, so that neither suppresses the other.
static inline double mx_box_overlap(mx_box a, mx_box b) {
  double common = mx_box_area(MX_MIN(a.right, b.right) - MX_MAX(a.left, b.left),
                              MX_MIN(a.bottom, b.bottom) - MX_MAX(a.top, b.top));
  return common / (mx_box_area(a.right - a.left, a.bottom - a.top) +
                   mx_box_area(b.right - b.left, b.bottom - b.top) - common);
}
