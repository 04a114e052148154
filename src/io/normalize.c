#include "io/normalize.h"

#include "base/threads.h"

// Each value becomes (value - mean) * factor + shift.
typedef struct {
  float means[4], factors[4], shifts[4];
} channel_maps;

MX_INLINE void split_row(const uint8_t *restrict row, int64_t width, int channels, bool mirror,
                         channel_maps maps, float *restrict to, int64_t plane) {
#pragma GCC ivdep
  for (int64_t x = 0; x < width; x++)
    for (int c = 0; c < channels; c++)
      to[c * plane + (mirror ? width - 1 - x : x)] =
          ((float)row[x * channels + c] - maps.means[c]) * maps.factors[c] + maps.shifts[c];
}

MX_INLINE void split_rows(mx_image image, int channels, bool mirror, channel_maps maps, float *to) {
  int64_t width = image.width, plane = image.height * width;
  for (int64_t y = 0; y < image.height; y++) {
    const uint8_t *row = (const uint8_t *)image.data + y * image.stride;
    if (mirror)
      split_row(row, width, channels, true, maps, to + y * width, plane);
    else
      split_row(row, width, channels, false, maps, to + y * width, plane);
  }
}

MX_VECTORIZED static void split(const mx_image *image, bool mirror, channel_maps maps, float *to) {
  if (image->channels == 3)
    split_rows(*image, 3, mirror, maps, to);
  else if (image->channels == 1)
    split_rows(*image, 1, mirror, maps, to);
  else
    split_rows(*image, 4, mirror, maps, to);
}

// The mean image is subtracted before mirroring.
MX_VECTORIZED static void subtract_image(const mx_image *image, const float *mean, bool mirror,
                                         channel_maps maps, float *values) {
  int64_t width = image->width;
  for (int c = 0; c < image->channels; c++)
    for (int y = 0; y < image->height; y++, mean += width, values += width)
      for (int64_t x = 0; x < width; x++)
        values[x] =
            (values[x] - mean[mirror ? width - 1 - x : x]) * maps.factors[c] + maps.shifts[c];
}

MX_VECTORIZED static void clip_to_bytes(const float *values, int64_t count, float least,
                                        uint8_t *restrict to) {
  for (int64_t i = 0; i < count; i++)
    to[i] = (uint8_t)(int)MX_MIN(MX_MAX(values[i], least), least + 255);
}

void mx_normalize(const mx_image *image, const mx_normalization *how, float *spare, mx_dtype dtype,
                  void *to) {
  channel_maps maps, plain = {.factors = {1, 1, 1, 1}};
  for (int c = 0; c < 4; c++) {
    maps.means[c] = how->means[c];
    maps.factors[c] = how->gain * how->factors[c];
    maps.shifts[c] = how->shift * how->factors[c];
  }
  float *values = dtype == MX_FLOAT32 ? to : spare;
  split(image, how->mirror, how->mean_image ? plain : maps, values);
  if (how->mean_image)
    subtract_image(image, how->mean_image, how->mirror, maps, values);
  int64_t count = (int64_t)image->channels * image->height * image->width;
  if (dtype == MX_UINT8 || dtype == MX_INT8)
    clip_to_bytes(values, count, dtype == MX_INT8 ? INT8_MIN : 0, to);
  else if (dtype != MX_FLOAT32)
    mx_convert(to, dtype, values, MX_FLOAT32, count);
}
