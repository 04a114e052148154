// JPEG through libjpeg-turbo, as OpenCV decodes it. Called directly, it also reports damage that
// OpenCV would paint grey, and can skip what lies outside a region.
#pragma once

#include "kernels/opencv/module/module.h"

#ifdef __cplusplus
extern "C" {
#endif

static inline bool mx_is_jpeg(const void *bytes, size_t size) {
  const unsigned char *start = (const unsigned char *)bytes;
  return size >= 3 && start[0] == 0xFF && start[1] == 0xD8 && start[2] == 0xFF;
}

bool mx_jpeg_size(const void *bytes, size_t size, int *height, int *width);

// As the module's `decode`. `*only_checked` is set if the data is sound but the image is not the
// one asked for, since it is in CMYK or may need turning upright.
const char *mx_jpeg_decode(const void *bytes, size_t size, const mx_decoding *how,
                           mx_image_maker maker, mx_image *image, mx_region *held,
                           bool *only_checked);

#ifdef __cplusplus
}
#endif
