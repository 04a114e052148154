// Reading images at points and over regions, on the host and on a GPU. A cell is one point or
// region, and has a value for each channel. Channels come last, so the inner loops are contiguous.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/threads.h"

typedef struct {
  int64_t batch, height, width, channels, cells;
  void *images;         // (batch, height, width, channels)
  void *values;         // (cells, channels)
  const int64_t *image; // for each cell; one outside the batch holds only zeros
  const void *y, *x;    // for each cell: the point, or the region's first corner
  const void *extent;   // (cells, 3): a region's height, width and angle; NULL for points
  int64_t *positions;   // (cells, channels), for a maximum
  int64_t ratio;
  bool extend, slope_y, slope_x;
  bool transposed; // the values are added to the images
} mx_sampling_job;

// Of `count` samples that are `step` apart, `kept` may touch the image. They start at `first`.
typedef struct {
  double count, step, first;
  int64_t kept;
} mx_sample_line;

// The samples along a side of a region. The image lies within `reach` of the distance `middle`
// along that side, which bounds the work for a region of any size.
MX_INLINE mx_sample_line mx_sample_side(double side, int64_t ratio, double middle, double reach) {
  double count = ratio > 0 ? (double)ratio : ceil(side);
  mx_sample_line line = {count, side / count, 0, ratio};
  if (ratio > 0)
    return line;
  double begin = floor((middle - reach) / line.step), end = ceil((middle + reach) / line.step);
  line.first = MX_MAX(begin, 0.0);
  double kept = MX_MIN(end, count) - line.first;
  line.kept = count >= 1 && kept > 0 && line.step > 0 ? (int64_t)MX_MIN(kept, 4 * reach + 2) : 0;
  return line;
}

// A whole number from 0 to size; 0 for NaN.
MX_INLINE int64_t mx_sample_bound(double place, int64_t size) {
  return place >= (double)size ? size : place > 0 ? (int64_t)place : 0;
}

MX_INLINE bool mx_sample_has_image(const mx_sampling_job *job, int64_t cell) {
  return job->image[cell] >= 0 && job->image[cell] < job->batch && job->height && job->width;
}
