#include "kernels/opencv/image.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>

#include "base/alloc.h"
#include "kernels/opencv/loader.h"

// Leaves the module, and turns its answer into a status. An empty message keeps the library's.
static int leave_with(const char *failure) {
  mx_opencv_leave();
  if (!failure)
    return 0;
  return *failure ? mx_fail("%s", failure) : -1;
}

int mx_image_require(void) {
  return mx_opencv_enter() ? leave_with(NULL) : -1;
}

int mx_image_check_size(int64_t height, int64_t width, int64_t channels) {
  if (height < 1 || width < 1)
    return mx_fail("an image %" PRId64 " wide and %" PRId64 " high is empty", width, height);
  if (height > MX_IMAGE_MAX_SIDE || width > MX_IMAGE_MAX_SIDE ||
      height * width > MX_IMAGE_MAX_PIXELS)
    return mx_fail("an image %" PRId64 " wide and %" PRId64
                   " high is past the limit of 2^20 a side and 2^30 pixels",
                   width, height);
  if (channels < 1 || channels > MX_IMAGE_MAX_CHANNELS)
    return mx_fail("an image has 1 to %d channels, not %" PRId64, MX_IMAGE_MAX_CHANNELS, channels);
  return 0;
}

int mx_image_make(mx_image_buffer *buffer, int64_t height, int64_t width, int channels,
                  mx_dtype dtype, mx_image *image) {
  MX_TRY(mx_image_check_size(height, width, channels));
  size_t bytes = mx_dtype_size(dtype) * height * width * channels;
  if (bytes > buffer->capacity) {
    free(buffer->data);
    buffer->data = mx_alloc_raw(bytes);
    buffer->capacity = buffer->data ? bytes : 0;
  }
  *image = mx_image_packed(buffer->data, height, width, channels, dtype);
  return buffer->data ? 0 : -1;
}

static bool make_for_decoder(mx_image_buffer *buffer, int height, int width, int channels,
                             mx_dtype dtype, mx_image *image) {
  return mx_image_make(buffer, height, width, channels, dtype, image) == 0;
}

int mx_image_decode(const void *bytes, size_t size, const mx_decoding *how, mx_image_buffer *buffer,
                    mx_image *image) {
  if (how->channels != 1 && how->channels != 3 && (how->channels != 0 || how->upright))
    return mx_fail("an image is decoded to 1 or 3 channels, not %d", how->channels);
  if (size == 0 || size > INT_MAX)
    return mx_fail("cannot decode the image: %s", size ? "it is past 2 GB" : "the data is empty");
  const mx_opencv_module *opencv = mx_opencv_enter();
  if (!opencv)
    return -1;
  mx_region held, wanted = how->region;
  mx_image_maker maker = {make_for_decoder, buffer};
  if (leave_with(opencv->decode(bytes, size, how, maker, image, &held)))
    return mx_fail_within("cannot decode the image");
  if (!wanted.width)
    return 0;
  if (!mx_region_inside(wanted, held))
    return mx_fail("a region of %dx%d at (%d, %d) is not inside an image of %dx%d", wanted.width,
                   wanted.height, wanted.x, wanted.y, held.width, held.height);
  wanted.x -= held.x;
  wanted.y -= held.y;
  *image = mx_image_crop(*image, wanted);
  return 0;
}

bool mx_image_jpeg_size(const void *bytes, size_t size, int *height, int *width) {
  const mx_opencv_module *opencv = mx_opencv_enter();
  if (!opencv)
    return false;
  bool found = opencv->jpeg_size(bytes, size, height, width);
  mx_opencv_leave();
  return found;
}

static int check_image(const mx_image *image) {
  if (!mx_dtype_in(image->dtype, MX_IMAGE_DTYPES))
    return mx_fail("OpenCV does not take images of %s", mx_dtype_name(image->dtype));
  return mx_image_check_size(image->height, image->width, image->channels);
}

int mx_image_encode(const mx_image *image, const mx_encoding *how, void **bytes, size_t *size) {
  MX_TRY(check_image(image));
  if (image->dtype != MX_UINT8 || image->channels == 2 || image->channels > 4)
    return mx_fail("only uint8 images of 1, 3 or 4 channels can be encoded, not %s of %d",
                   mx_dtype_name(image->dtype), image->channels);
  const mx_opencv_module *opencv = mx_opencv_enter();
  if (!opencv)
    return -1;
  if (leave_with(opencv->encode(image, how, bytes, size)))
    return mx_fail_within("cannot encode the image as '%s'", how->extension);
  return 0;
}

static int check_choice(const char *name, int value, int last) {
  if (value < 0 || value > last)
    return mx_fail("the %s must be from 0 to %d, not %d", name, last, value);
  return 0;
}

static const mx_opencv_module *enter_with(const mx_image *from, const mx_image *to) {
  return check_image(from) || check_image(to) ? NULL : mx_opencv_enter();
}

int mx_image_resize(const mx_image *from, const mx_image *to, mx_interpolation interpolation) {
  MX_TRY(check_choice("interpolation", interpolation, MX_LANCZOS));
  const mx_opencv_module *opencv = enter_with(from, to);
  return opencv ? leave_with(opencv->resize(from, to, interpolation)) : -1;
}

int mx_image_pad(const mx_image *from, const mx_image *to, int top, int left,
                 const mx_border *border) {
  MX_TRY(check_choice("border type", border->type, MX_BORDER_REFLECT_101));
  const mx_opencv_module *opencv = enter_with(from, to);
  return opencv ? leave_with(opencv->pad(from, to, top, left, border)) : -1;
}

int mx_image_warp(const mx_image *from, const mx_image *to, const double matrix[6],
                  mx_interpolation interpolation, const mx_border *border) {
  MX_TRY(check_choice("interpolation", interpolation, MX_LANCZOS));
  MX_TRY(check_choice("border type", border->type, MX_BORDER_REFLECT_101));
  for (int i = 0; i < 6; i++)
    if (!isfinite(matrix[i]))
      return mx_fail("the matrix of a warp must be finite");
  const mx_opencv_module *opencv = enter_with(from, to);
  return opencv ? leave_with(opencv->warp(from, to, matrix, interpolation, border)) : -1;
}

int mx_image_recolor(const mx_image *from, const mx_image *to, mx_color_change change) {
  MX_TRY(check_choice("change of colours", change, MX_HSV_TO_RGB));
  const mx_opencv_module *opencv = enter_with(from, to);
  return opencv ? leave_with(opencv->recolor(from, to, change)) : -1;
}
