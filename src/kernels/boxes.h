// What the kernels of bounding boxes share.
#pragma once

#include <math.h>

typedef struct {
  double left, top, right, bottom;
} mx_box;

static inline double mx_box_area(double width, double height) {
  return fmax(width, 0.) * fmax(height, 0.);
}

// The intersection over the union. NaN for two empty boxes, so that neither suppresses the other.
static inline double mx_box_overlap(mx_box a, mx_box b) {
  double common = mx_box_area(fmin(a.right, b.right) - fmax(a.left, b.left),
                              fmin(a.bottom, b.bottom) - fmax(a.top, b.top));
  return common / (mx_box_area(a.right - a.left, a.bottom - a.top) +
                   mx_box_area(b.right - b.left, b.bottom - b.top) - common);
}
