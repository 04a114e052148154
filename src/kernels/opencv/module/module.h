// What libmxnet_opencv.so offers to the library, which has checked the arguments. The module calls
// nothing in the library. A function gives NULL, or a message that lasts until the thread's next
// call.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "kernels/opencv/image.h"

// Provides the packed image that a decoder fills. After false the decoder gives an empty message,
// since the library has its own.
typedef struct {
  bool (*make)(mx_image_buffer *buffer, int height, int width, int channels, mx_dtype dtype,
               mx_image *image);
  mx_image_buffer *buffer;
} mx_image_maker;

typedef struct {
  void (*start)(void);
  // Decodes the whole image, or a part that covers `how->region`. `held` says which.
  const char *(*decode)(const void *bytes, size_t size, const mx_decoding *how,
                        mx_image_maker maker, mx_image *image, mx_region *held);
  bool (*jpeg_size)(const void *bytes, size_t size, int *height, int *width);
  const char *(*encode)(const mx_image *image, const mx_encoding *how, void **bytes, size_t *size);
  const char *(*resize)(const mx_image *from, const mx_image *to, mx_interpolation interpolation);
  const char *(*pad)(const mx_image *from, const mx_image *to, int top, int left,
                     const mx_border *border);
  const char *(*warp)(const mx_image *from, const mx_image *to, const double matrix[6],
                      mx_interpolation interpolation, const mx_border *border);
  const char *(*recolor)(const mx_image *from, const mx_image *to, mx_color_change change);
} mx_opencv_module;

__attribute__((visibility("default"))) extern const mx_opencv_module mx_opencv;

#ifdef __cplusplus
}
#endif
