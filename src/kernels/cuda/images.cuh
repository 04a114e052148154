// Finding elements in a batch of images of either layout.
#pragma once

#include "kernels/cuda/device.cuh"
#include "kernels/window.h"

struct spot {
  int64_t image, channel, position;
};

// Counts in the order of memory, with `width` channels as one. It must divide their number.
inline spot spot_at(const mx_images &images, int64_t index, int width = 1) {
  int64_t groups = images.channels / width;
  bool last = images.channel_step == 1;
  int64_t inner_size = last ? groups : images.area, outer_size = last ? images.area : groups;
  int64_t row = index / inner_size, image = row / outer_size;
  int64_t inner = index - row * inner_size, outer = row - image * outer_size;
  return {image, (last ? inner : outer) * width, last ? outer : inner};
}

inline int64_t offset_in(const mx_images &images, spot at) {
  return mx_images_plane(&images, at.image, at.channel) + at.position * images.position_step;
}

// A row-major position among three spatial axes, of which the last two have these sizes.
struct point {
  int64_t on[MX_SPATIAL];
};
inline point point_at(int64_t position, int64_t height, int64_t width) {
  int64_t row = position / width, sheet = row < height ? 0 : row / height;
  return {{sheet, row - sheet * height, position - row * width}};
}
