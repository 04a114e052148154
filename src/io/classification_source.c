// ImageRecordIter: the augmentations of images whose labels do not depend on them.
#include <inttypes.h>
#include <math.h>

#include "io/image_source.h"
#include "iterators.h"
#include "op/arg.h"

typedef mx_params_ImageRecordIter settings;

typedef struct {
  double low, high;
} range;

static range aspect_ratios(const settings *given) {
  if (isnan(given->min_aspect_ratio))
    return (range){1 - given->max_aspect_ratio, 1 + given->max_aspect_ratio};
  return (range){given->min_aspect_ratio, given->max_aspect_ratio};
}

static bool is_one(range values) {
  return values.low == 1 && values.high == 1;
}

static bool warps(const settings *given) {
  range scales = {given->min_random_scale, given->max_random_scale};
  bool stretches = !given->random_resized_crop && !(is_one(scales) && is_one(aspect_ratios(given)));
  return stretches || given->max_rotate_angle || given->rotate > 0 || *given->rotate_list ||
         given->max_shear_ratio > 0 || given->min_img_size > 0 || given->max_img_size < 1e10;
}

// Picks from the angles of rotate_list, if `draws` is not NULL.
static int pick_angle(const char *list, mx_random_stream *draws, double *angle) {
  char *text = mx_format(strchr("([", *list) ? "%s" : "(%s)", list);
  mx_arg angles = {0};
  int status = !text || mx_arg_parse(text, &angles);
  for (int i = 0; i < angles.count; i++)
    status |= angles.items[i].kind != MX_ARG_INT;
  if (status || !angles.count)
    status = mx_fail("rotate_list must be whole numbers between commas, not '%.60s'", list);
  else if (draws)
    *angle = (double)angles.items[mx_draw_whole(draws, 0, angles.count - 1)].whole;
  mx_arg_free(&angles);
  free(text);
  return status;
}

static double canvas_side(const settings *given, double scale, int side) {
  return fmax(given->min_img_size, fmin(given->max_img_size, (float)scale * (float)side));
}

static int warp(const settings *given, mx_picture *picture) {
  mx_random_stream *draws = &picture->draws;
  double angle = (double)mx_draw_whole(draws, -given->max_rotate_angle, given->max_rotate_angle);
  if (given->rotate > 0)
    angle = (double)given->rotate;
  MX_TRY(*given->rotate_list && pick_angle(given->rotate_list, draws, &angle));
  double shear = mx_draw_within(draws, given->max_shear_ratio), scale = 1, ratio = 1;
  if (!given->random_resized_crop) {
    scale = mx_draw_between(draws, given->min_random_scale, given->max_random_scale);
    ratio = mx_draw_between(draws, aspect_ratios(given).low, aspect_ratios(given).high);
  }
  // Turns, scales the two axes by factors whose mean is `scale`, and shears.
  double cosine = cos(angle * M_PI / 180), sine = sin(angle * M_PI / 180);
  double across = 2 * scale / (1 + ratio), down = ratio * across;
  double matrix[] = {across * cosine - shear * down * sine, across * sine + shear * down * cosine,
                     -down * sine, down * cosine};
  return mx_picture_warp(picture, matrix, canvas_side(given, scale, picture->image.height),
                         canvas_side(given, scale, picture->image.width), (int)given->fill_value);
}

// A region of the given size in an image whose own is `whole`.
static mx_region place_crop(mx_region whole, int64_t height, int64_t width, bool at_random,
                            mx_random_stream *draws) {
  int64_t spare_x = whole.width - width, spare_y = whole.height - height;
  int64_t x = at_random ? mx_draw_whole(draws, 0, spare_x) : spare_x / 2;
  int64_t y = at_random ? mx_draw_whole(draws, 0, spare_y) : spare_y / 2;
  return (mx_region){(int)x, (int)y, (int)width, (int)height};
}

static mx_region try_resized_crops(const settings *given, mx_region whole,
                                   mx_random_stream *draws) {
  range areas = {given->min_random_area, given->max_random_area}, ratios = aspect_ratios(given);
  for (int tries = is_one(areas) && is_one(ratios) ? 0 : 10; tries > 0; tries--) {
    double area = mx_draw_between(draws, areas.low, areas.high) * whole.width * whole.height;
    double ratio = mx_draw_between(draws, ratios.low, ratios.high);
    if (mx_draw_chance(draws, 0.5))
      ratio = 1 / ratio;
    double height = round(sqrt(area / ratio)), width = round(sqrt(area * ratio));
    if (height >= 1 && height <= whole.height && width >= 1 && width <= whole.width)
      return place_crop(whole, (int64_t)height, (int64_t)width, true, draws);
  }
  return (mx_region){0};
}

static mx_region plain_crop(const settings *given, mx_region whole, mx_random_stream *draws) {
  const int64_t *size = given->data_shape.dim + 1;
  if (whole.height < size[0] || whole.width < size[1])
    return (mx_region){0};
  return place_crop(whole, size[0], size[1], given->rand_crop, draws);
}

// The crop has no width if the image must first be enlarged.
static int choose_crop(const settings *given, mx_region whole, mx_random_stream *draws,
                       mx_region *crop) {
  *crop = (mx_region){0};
  if (given->random_resized_crop) {
    *crop = try_resized_crops(given, whole, draws);
  } else if (given->max_crop_size > 0) {
    if (given->max_crop_size > MX_MIN(whole.height, whole.width))
      return mx_fail("the image, %d wide and %d high, is smaller than max_crop_size", whole.width,
                     whole.height);
    int64_t side = mx_draw_whole(draws, given->min_crop_size, given->max_crop_size);
    *crop = place_crop(whole, side, side, given->rand_crop, draws);
  }
  if (!crop->width)
    *crop = plain_crop(given, whole, draws);
  return 0;
}

static mx_region all_of(const mx_picture *picture) {
  return (mx_region){0, 0, picture->image.width, picture->image.height};
}

static int enlarge(const settings *given, mx_picture *picture) {
  int64_t height = given->data_shape.dim[1], width = given->data_shape.dim[2];
  const mx_image *image = &picture->image;
  if (image->height < height)
    MX_TRY(mx_picture_resize(picture, height, height * image->width / image->height));
  if (image->width < width)
    MX_TRY(mx_picture_resize(picture, width * image->height / image->width, width));
  return 0;
}

static int decode_and_crop(const settings *given, mx_bytes encoded, mx_picture *picture) {
  int channels = (int)given->data_shape.dim[0], pad = (int)given->pad;
  const mx_image *image = &picture->image;
  mx_region whole = {0}, crop = {0};
  // If nothing comes before the crop, only the crop need be decoded.
  bool chosen = given->resize < 0 && !warps(given) && !pad &&
                mx_image_jpeg_size(encoded.data, encoded.size, &whole.height, &whole.width);
  MX_TRY(chosen && choose_crop(given, whole, &picture->draws, &crop));
  MX_TRY(mx_picture_decode(picture, encoded, channels, crop));
  if (crop.width)
    return 0;
  MX_TRY(given->resize >= 0 && mx_picture_resize_shorter_side(picture, given->resize));
  MX_TRY(warps(given) && warp(given, picture));
  MX_TRY(mx_picture_pad(picture, image->height + 2 * given->pad, image->width + 2 * given->pad, pad,
                        pad, (int)given->fill_value));
  MX_TRY(!chosen && choose_crop(given, all_of(picture), &picture->draws, &crop));
  if (!crop.width) {
    MX_TRY(enlarge(given, picture));
    crop = plain_crop(given, all_of(picture), &picture->draws);
  }
  picture->image = mx_image_crop(*image, crop);
  return 0;
}

// The principal components of ImageNet's pixels and their eigenvalues, as the lighting noise of
// Krizhevsky, Sutskever and Hinton (2012) uses them.
static void add_lighting_noise(mx_picture *picture, double deviation) {
  static const double strengths[3] = {55.46, 4.794, 1.148};
  static const double directions[3][3] = {
      {-0.5675, -0.5808, -0.5836}, {0.7192, -0.0045, -0.6948}, {0.4009, -0.8140, 0.4203}};
  float shifts[3] = {0};
  for (int k = 0; k < 3; k++) {
    double radius = sqrt(-2 * log(mx_random_fraction(&picture->draws)));
    double normal = radius * cos(mx_draw_within(&picture->draws, M_PI));
    for (int c = 0; c < 3; c++)
      shifts[c] += (float)(deviation * normal * strengths[k] * directions[k][c]);
  }
  mx_picture_shift_rgb(picture, shifts);
}

static int jitter_colors(const settings *given, mx_picture *picture) {
  mx_random_stream *draws = &picture->draws;
  mx_picture_anchor anchors[] = {MX_FROM_BLACK, MX_FROM_MEAN_GREY, MX_FROM_OWN_GREY};
  double reaches[] = {[MX_FROM_BLACK] = given->brightness,
                      [MX_FROM_MEAN_GREY] = given->contrast,
                      [MX_FROM_OWN_GREY] = given->saturation};
  mx_draw_order(draws, anchors, 3, sizeof *anchors);
  for (int i = 0; i < 3; i++)
    if (reaches[anchors[i]] > 0)
      mx_picture_stretch(picture, anchors[i],
                         (float)(1 + mx_draw_within(draws, reaches[anchors[i]])));
  if (given->random_h || given->random_l || given->random_s) {
    int64_t most[] = {given->random_h, given->random_l, given->random_s};
    float shifts[3];
    for (int c = 0; c < 3; c++)
      shifts[c] = (float)mx_draw_whole(draws, -most[c], most[c]);
    MX_TRY(mx_picture_shift_hls(picture, shifts));
  }
  if (given->pca_noise > 0)
    add_lighting_noise(picture, given->pca_noise);
  return 0;
}

static int augment(const mx_image_options *options, mx_image_job *job, float *label) {
  const settings *given = options->params;
  mx_picture *picture = &job->picture;
  if (job->label_count != given->label_width)
    return mx_fail("the image has %" PRId64 " labels, where label_width is %" PRId64,
                   job->label_count, given->label_width);
  memcpy(label, job->labels, job->label_count * sizeof *label);
  MX_TRY(decode_and_crop(given, job->encoded, picture) ||
         mx_picture_resize(picture, given->data_shape.dim[1], given->data_shape.dim[2]) ||
         jitter_colors(given, picture));
  if (options->for_mean)
    return 0;
  mx_normalization *how = &job->normalization;
  how->mirror = given->mirror || (given->rand_mirror && mx_draw_chance(&picture->draws, 0.5));
  how->gain = (float)(1 + mx_draw_within(&picture->draws, given->max_random_contrast));
  how->shift = (float)mx_draw_within(&picture->draws, given->max_random_illumination);
  return 0;
}

static int check(const settings *given) {
  bool needs_colors = given->saturation > 0 || given->pca_noise > 0 || given->random_h ||
                      given->random_l || given->random_s;
  if (needs_colors && given->data_shape.dim[0] != 3)
    return mx_fail("saturation, pca_noise, random_h, random_s and random_l need three channels");
  if (aspect_ratios(given).low < 0)
    return mx_fail("a max_aspect_ratio above 1 needs a min_aspect_ratio");
  int64_t least = given->min_crop_size, most = given->max_crop_size;
  if ((least != -1 || most != -1) && (least < 1 || least > most))
    return mx_fail("min_crop_size must be from 1 to max_crop_size, or both must be -1");
  return *given->rotate_list ? pick_angle(given->rotate_list, NULL, NULL) : 0;
}

mx_source *mx_source_of_images(const void *params) {
  const settings *given = params;
  mx_image_options options = MX_IMAGE_OPTIONS(given);
  options.augment = augment;
  options.label_size = given->label_width;
  options.jitters = given->max_random_contrast > 0 || given->max_random_illumination > 0;
  return mx_image_options_check(&options) || check(given) ? NULL : mx_image_source_open(&options);
}
