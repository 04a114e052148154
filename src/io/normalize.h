// The last step of an image iterator: from interleaved bytes to the normalized planes of a batch.
#pragma once

#include "array/array.h"
#include "kernels/opencv/image.h"

// A pixel becomes ((value - mean) * gain + shift) * factor, with its channel's mean and factor.
typedef struct {
  float means[4], factors[4];
  const float *mean_image; // planes that take the place of `means`; may be NULL
  float gain, shift;
  bool mirror;
} mx_normalization;

// Writes (channels, height, width) elements. Integers are clipped to their range. `spare` has room
// for as many floats, unless the dtype is float32.
void mx_normalize(const mx_image *image, const mx_normalization *how, float *spare, mx_dtype dtype,
                  void *to);
