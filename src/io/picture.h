// A uint8 image, red first, as it passes through an iterator's augmentations. Its memory is reused
// from one image to the next. All zeros is an empty one.
#pragma once

#include "io/draws.h"
#include "kernels/opencv/image.h"
#include "mxnet/c_binding_types.h"

typedef struct {
  mx_image image;
  mx_image_buffer buffers[2];
  int latest; // the buffer that holds the image
  mx_random_stream draws;
  int64_t inter_method; // as the iterators' parameter
} mx_picture;

void mx_picture_free(mx_picture *picture);

int mx_picture_check_inter_method(int64_t inter_method);

// Decodes a region, or all of the image if its width is 0.
int mx_picture_decode(mx_picture *picture, mx_bytes encoded, int channels, mx_region region);

// These three do nothing if the size would stay.
int mx_picture_resize(mx_picture *picture, int64_t height, int64_t width);
int mx_picture_resize_shorter_side(mx_picture *picture, int64_t side);
// Puts the image at (left, top) on a canvas.
int mx_picture_pad(mx_picture *picture, int64_t height, int64_t width, int top, int left, int fill);

// Applies a 2 x 2 matrix, and puts the middle of the result in the middle of a canvas.
int mx_picture_warp(mx_picture *picture, const double matrix[4], double height, double width,
                    int fill);

// Multiplies each pixel's distance from black, from the image's mean grey, or from its own grey.
typedef enum { MX_FROM_BLACK, MX_FROM_MEAN_GREY, MX_FROM_OWN_GREY } mx_picture_anchor;
void mx_picture_stretch(mx_picture *picture, mx_picture_anchor anchor, float factor);

// These add to the three channels, or to the hue, lightness and saturation, and clip the sums.
void mx_picture_shift_rgb(mx_picture *picture, const float shifts[3]);
int mx_picture_shift_hls(mx_picture *picture, const float shifts[3]);
