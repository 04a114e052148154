#include "io/picture.h"

#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"

enum { BY_DIRECTION = 9, AT_RANDOM = 10 };

void mx_picture_free(mx_picture *picture) {
  free(picture->buffers[0].data);
  free(picture->buffers[1].data);
}

int mx_picture_check_inter_method(int64_t inter_method) {
  if (inter_method > MX_LANCZOS && inter_method < BY_DIRECTION)
    return mx_fail("inter_method must be from 0 to 4, 9 or 10, not %" PRId64, inter_method);
  return 0;
}

int mx_picture_decode(mx_picture *picture, mx_bytes encoded, int channels, mx_region region) {
  mx_decoding how = {.channels = channels == 4 ? 0 : channels, .region = region};
  mx_image *image = &picture->image;
  picture->latest = 0;
  MX_TRY(mx_image_decode(encoded.data, encoded.size, &how, &picture->buffers[0], image));
  if (image->channels != channels || image->dtype != MX_UINT8)
    return mx_fail("the image has %d channels of %s, where %d of uint8 are needed", image->channels,
                   mx_dtype_name(image->dtype), channels);
  return 0;
}

// Makes the picture a new, unwritten image, and gives the old one.
static int move_on(mx_picture *picture, int64_t height, int64_t width, mx_image *old) {
  *old = picture->image;
  picture->latest ^= 1;
  return mx_image_make(&picture->buffers[picture->latest], height, width, old->channels, MX_UINT8,
                       &picture->image);
}

static mx_interpolation interpolation_from(mx_picture *picture, const mx_image *old) {
  if (picture->inter_method == AT_RANDOM)
    return (mx_interpolation)mx_draw_whole(&picture->draws, MX_NEAREST, MX_LANCZOS);
  if (picture->inter_method != BY_DIRECTION)
    return (mx_interpolation)picture->inter_method;
  int higher = picture->image.height - old->height, wider = picture->image.width - old->width;
  if (higher > 0 && wider > 0)
    return MX_CUBIC;
  return higher < 0 && wider < 0 ? MX_AREA : MX_LINEAR;
}

int mx_picture_resize(mx_picture *picture, int64_t height, int64_t width) {
  if (height == picture->image.height && width == picture->image.width)
    return 0;
  mx_image old;
  MX_TRY(move_on(picture, height, width, &old));
  return mx_image_resize(&old, &picture->image, interpolation_from(picture, &old));
}

int mx_picture_resize_shorter_side(mx_picture *picture, int64_t side) {
  int height = picture->image.height, width = picture->image.width, shorter = MX_MIN(height, width);
  return mx_picture_resize(picture, side * height / shorter, side * width / shorter);
}

static mx_border border_of(int fill) {
  return (mx_border){MX_BORDER_CONSTANT, {fill, fill, fill, fill}};
}

int mx_picture_pad(mx_picture *picture, int64_t height, int64_t width, int top, int left,
                   int fill) {
  if (height == picture->image.height && width == picture->image.width)
    return 0;
  mx_image old;
  mx_border border = border_of(fill);
  MX_TRY(move_on(picture, height, width, &old));
  return mx_image_pad(&old, &picture->image, top, left, &border);
}

int mx_picture_warp(mx_picture *picture, const double matrix[4], double height, double width,
                    int fill) {
  mx_image old;
  MX_TRY(move_on(picture, mx_truncate(height), mx_truncate(width), &old));
  double right = (width - matrix[0] * old.width - matrix[1] * old.height) / 2;
  double down = (height - matrix[2] * old.width - matrix[3] * old.height) / 2;
  mx_border border = border_of(fill);
  return mx_image_warp(&old, &picture->image,
                       (double[]){matrix[0], matrix[1], right, matrix[2], matrix[3], down},
                       interpolation_from(picture, &old), &border);
}

static inline uint8_t *row_at(const mx_image *image, int y) {
  return (uint8_t *)image->data + y * image->stride;
}

MX_INLINE uint8_t rounded(float value, float most) {
  return (uint8_t)(MX_MIN(MX_MAX(value, 0), most) + 0.5F);
}

MX_INLINE float grey_of(const uint8_t *pixel, int channels) {
  if (channels == 1)
    return pixel[0];
  return 0.299F * (float)pixel[0] + 0.587F * (float)pixel[1] + 0.114F * (float)pixel[2];
}

// Each colour becomes factor * itself + share * the pixel's grey + its channel's shift.
typedef struct {
  float factor, share, shifts[3], most[3];
} recipe;

MX_INLINE void recolor_rows(mx_image image, int channels, recipe how) {
  for (int y = 0; y < image.height; y++) {
    uint8_t *row = row_at(&image, y);
    for (int64_t x = 0; x < image.width; x++) {
      uint8_t *pixel = row + x * channels;
      float grey = how.share * grey_of(pixel, channels);
      for (int c = 0; c < MX_MIN(channels, 3); c++)
        pixel[c] = rounded(how.factor * (float)pixel[c] + grey + how.shifts[c], how.most[c]);
    }
  }
}

MX_VECTORIZED static void recolor(const mx_image *image, recipe how) {
  if (image->channels == 3)
    recolor_rows(*image, 3, how);
  else
    recolor_rows(*image, image->channels, how);
}

static float mean_grey(const mx_image *image) {
  double sum = 0;
  for (int y = 0; y < image->height; y++)
    for (int64_t x = 0; x < image->width; x++)
      sum += grey_of(row_at(image, y) + x * image->channels, image->channels);
  return (float)(sum / image->height / image->width);
}

void mx_picture_stretch(mx_picture *picture, mx_picture_anchor anchor, float factor) {
  float shift = anchor == MX_FROM_MEAN_GREY ? (1 - factor) * mean_grey(&picture->image) : 0;
  float share = anchor == MX_FROM_OWN_GREY ? 1 - factor : 0;
  recolor(&picture->image, (recipe){factor, share, {shift, shift, shift}, {255, 255, 255}});
}

static void shift(const mx_image *image, const float shifts[3], float most_of_first) {
  recolor(image, (recipe){1, 0, {shifts[0], shifts[1], shifts[2]}, {most_of_first, 255, 255}});
}

void mx_picture_shift_rgb(mx_picture *picture, const float shifts[3]) {
  shift(&picture->image, shifts, 255);
}

int mx_picture_shift_hls(mx_picture *picture, const float shifts[3]) {
  const mx_image *image = &picture->image;
  MX_TRY(mx_image_recolor(image, image, MX_RGB_TO_HLS));
  shift(image, shifts, 180);
  return mx_image_recolor(image, image, MX_HLS_TO_RGB);
}
