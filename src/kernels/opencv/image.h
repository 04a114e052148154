// Decoding, encoding and transforming images with OpenCV, which is loaded at the first call. Each
// call runs on its own thread alone. Any thread may call, also in a forked child. In a build
// without OpenCV they all fail, and say so.
#pragma once

#include "base/dtype.h"

// Larger images are refused before their memory is allocated.
enum { MX_IMAGE_MAX_SIDE = 1 << 20, MX_IMAGE_MAX_PIXELS = 1 << 30, MX_IMAGE_MAX_CHANNELS = 512 };

// Not every operation takes int8 and int32.
enum { MX_IMAGE_DTYPES = MX_REALS | MX_ONLY(MX_UINT8) | MX_ONLY(MX_INT8) | MX_ONLY(MX_INT32) };

// A view of (height, width, channels) elements. It owns nothing.
typedef struct {
  void *data;
  int height, width, channels;
  mx_dtype dtype;
  size_t stride; // bytes from one row to the next
} mx_image;

typedef struct {
  int x, y, width, height;
} mx_region;

// Memory that is reused from one image to the next. All zeros is empty; release with free(data).
typedef struct {
  void *data;
  size_t capacity;
} mx_image_buffer;

// An image whose rows follow each other without gaps.
static inline mx_image mx_image_packed(void *data, int height, int width, int channels,
                                       mx_dtype dtype) {
  mx_image image = {data, height, width, channels, dtype, mx_dtype_size(dtype) * width * channels};
  return image;
}

// Whether `inner` has pixels, and all are in `outer`.
static inline bool mx_region_inside(mx_region inner, mx_region outer) {
  return inner.width > 0 && inner.height > 0 && inner.x >= outer.x && inner.y >= outer.y &&
         inner.x - outer.x <= outer.width - inner.width &&
         inner.y - outer.y <= outer.height - inner.height;
}

// A view of a region, which must lie inside the image.
static inline mx_image mx_image_crop(mx_image image, mx_region region) {
  image.data = (char *)image.data + region.y * image.stride +
               mx_dtype_size(image.dtype) * region.x * image.channels;
  image.height = region.height;
  image.width = region.width;
  return image;
}

// Fails if no image may have these sizes.
int mx_image_check_size(int64_t height, int64_t width, int64_t channels);

// Lays an unwritten, packed image in the buffer. Earlier images in it are no longer valid.
int mx_image_make(mx_image_buffer *buffer, int64_t height, int64_t width, int channels,
                  mx_dtype dtype, mx_image *image);

// Loads OpenCV now, for a caller that wants to fail early.
int mx_image_require(void);

typedef struct {
  int channels; // 1 or 3, as uint8; or 0 for those stored, as float32 if deeper than 8 bits
  bool bgr;     // blue first, rather than red
  bool upright; // apply the EXIF orientation; needs 1 or 3 channels
  // The part that is wanted; all of it if the width is 0. Most of a JPEG's work outside is saved,
  // so damage below the region goes unseen, though truncation does not.
  mx_region region;
} mx_decoding;

// Decodes into the buffer. The image is packed unless a region was asked for. Truncated or corrupt
// data is an error.
int mx_image_decode(const void *bytes, size_t size, const mx_decoding *how, mx_image_buffer *buffer,
                    mx_image *image);

// Reads a JPEG's size from its header, so that a region can be chosen. False for anything else.
bool mx_image_jpeg_size(const void *bytes, size_t size, int *height, int *width);

typedef struct {
  const char *extension; // ".jpg", ".png", or that of another format that OpenCV writes
  int quality;           // JPEG and WebP: 0 to 100. PNG: compression from 0 to 9. -1: the default
  bool bgr;              // the image has blue first
} mx_encoding;

// Encodes a uint8 image of 1, 3 or 4 channels into a block that the caller frees.
int mx_image_encode(const mx_image *image, const mx_encoding *how, void **bytes, size_t *size);

// The values are OpenCV's, which MXNet's parameters carry.
typedef enum { MX_NEAREST, MX_LINEAR, MX_CUBIC, MX_AREA, MX_LANCZOS } mx_interpolation;
typedef enum {
  MX_BORDER_CONSTANT,    // vvv|abcd|vvv
  MX_BORDER_REPLICATE,   // aaa|abcd|ddd
  MX_BORDER_REFLECT,     // cba|abcd|dcb
  MX_BORDER_WRAP,        // bcd|abcd|abc
  MX_BORDER_REFLECT_101, // dcb|abcd|cba
} mx_border_type;

// All zeros is black. Past four channels the four values must be equal.
typedef struct {
  mx_border_type type;
  double values[4];
} mx_border;

// In the calls below the caller provides `to`, with the dtype and, unless said otherwise, the
// channels of `from`. The two may be views with gaps, and must not overlap.

int mx_image_resize(const mx_image *from, const mx_image *to, mx_interpolation interpolation);

// Puts `from` at (left, top) in `to`, and fills the rest.
int mx_image_pad(const mx_image *from, const mx_image *to, int top, int left,
                 const mx_border *border);

// Moves the pixel at (x, y) to (m[0] x + m[1] y + m[2], m[3] x + m[4] y + m[5]).
int mx_image_warp(const mx_image *from, const mx_image *to, const double matrix[6],
                  mx_interpolation interpolation, const mx_border *border);

// In uint8, hue runs from 0 to 180 and the others to 255.
typedef enum {
  MX_SWAP_RED_BLUE,
  MX_RGB_TO_GRAY,
  MX_GRAY_TO_RGB,
  MX_RGB_TO_HLS,
  MX_HLS_TO_RGB,
  MX_RGB_TO_HSV,
  MX_HSV_TO_RGB,
} mx_color_change;

// `to` has the new channels. It may be `from` itself if their number stays.
int mx_image_recolor(const mx_image *from, const mx_image *to, mx_color_change change);
