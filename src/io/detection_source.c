// ImageDetRecordIter: augmentations that move an image and the boxes of its objects together.
#include <inttypes.h>
#include <math.h>

#include "io/image_record.h"
#include "io/image_source.h"
#include "iterators.h"

typedef mx_params_ImageDetRecordIter settings;

enum { LEADING_LABELS = 4, MOST_SAMPLERS = 64 };

// In fractions of the image's width and height. An object's box follows its class.
typedef struct {
  float left, top, right, bottom;
} box;

typedef struct {
  float *values;
  int64_t count, width;
} objects;

static box box_at(const objects *all, int64_t index) {
  const float *corners = all->values + index * all->width + 1;
  return (box){corners[0], corners[1], corners[2], corners[3]};
}

static void set_box(objects *all, int64_t index, box place) {
  memcpy(all->values + index * all->width + 1, &place, sizeof place);
}

static float area_of(box place) {
  return fmaxf(place.right - place.left, 0) * fmaxf(place.bottom - place.top, 0);
}

static box overlap_of(box a, box b) {
  return (box){fmaxf(a.left, b.left), fmaxf(a.top, b.top), fminf(a.right, b.right),
               fminf(a.bottom, b.bottom)};
}

// Makes the boxes fractions of a new frame, and cuts them to it.
static void reframe(objects *all, box frame) {
  float width = frame.right - frame.left, height = frame.bottom - frame.top;
  for (int64_t i = 0; i < all->count; i++) {
    box old = overlap_of(box_at(all, i), frame);
    set_box(all, i,
            (box){(old.left - frame.left) / width, (old.top - frame.top) / height,
                  (old.right - frame.left) / width, (old.bottom - frame.top) / height});
  }
}

static box box_of(mx_region region, const mx_image *image) {
  float width = (float)image->width, height = (float)image->height;
  return (box){(float)region.x / width, (float)region.y / height,
               (float)(region.x + region.width) / width,
               (float)(region.y + region.height) / height};
}

static int jitter_colors(const settings *given, mx_picture *picture) {
  mx_random_stream *draws = &picture->draws;
  int64_t most[] = {given->max_random_hue, given->max_random_illumination,
                    given->max_random_saturation};
  double chances[] = {given->random_hue_prob, given->random_illumination_prob,
                      given->random_saturation_prob};
  float shifts[3] = {0};
  for (int c = 0; c < 3; c++)
    if (mx_draw_chance(draws, chances[c]))
      shifts[c] = (float)mx_draw_whole(draws, -most[c], most[c]);
  if (shifts[0] != 0 || shifts[1] != 0 || shifts[2] != 0)
    MX_TRY(mx_picture_shift_hls(picture, shifts));
  if (mx_draw_chance(draws, given->random_contrast_prob))
    mx_picture_stretch(picture, MX_FROM_BLACK,
                       (float)(1 + mx_draw_within(draws, given->max_random_contrast)));
  return 0;
}

static void mirror(const mx_image *image, objects *all) {
  int channels = image->channels;
  for (int y = 0; y < image->height; y++) {
    uint8_t *left = (uint8_t *)image->data + y * image->stride;
    for (uint8_t *right = left + (image->width - 1L) * channels; left < right; right -= channels)
      for (int c = 0; c < channels; c++) {
        uint8_t moved = *left;
        *left++ = right[c];
        right[c] = moved;
      }
  }
  for (int64_t i = 0; i < all->count; i++) {
    box old = box_at(all, i);
    set_box(all, i, (box){1 - old.right, old.top, 1 - old.left, old.bottom});
  }
}

static int pad(const settings *given, mx_picture *picture, objects *all) {
  mx_image old = picture->image;
  double scale = mx_draw_between(&picture->draws, 1, given->max_pad_scale);
  int64_t height = (int64_t)(scale * old.height), width = (int64_t)(scale * old.width);
  int top = (int)mx_draw_whole(&picture->draws, 0, height - old.height);
  int left = (int)mx_draw_whole(&picture->draws, 0, width - old.width);
  MX_TRY(mx_picture_pad(picture, height, width, top, left, (int)given->fill_value));
  reframe(all, box_of((mx_region){-left, -top, (int)width, (int)height}, &old));
  return 0;
}

// A list of one item serves every rule.
#define ITEM(list, rule) ((list).items[(list).count == 1 ? 0 : (rule)])

// Gives a crop of no width if the rule's shapes do not fit the image at the scale that it drew.
static mx_region draw_crop(const settings *given, int rule, mx_picture *picture) {
  mx_random_stream *draws = &picture->draws;
  const mx_image *image = &picture->image;
  double scale = mx_draw_between(draws, ITEM(given->min_crop_scales, rule),
                                 ITEM(given->max_crop_scales, rule));
  double own = (double)image->width / image->height, area = scale * scale;
  double low = fmax(ITEM(given->min_crop_aspect_ratios, rule) / own, area);
  double high = fmin(ITEM(given->max_crop_aspect_ratios, rule) / own, 1 / area);
  double stretch = sqrt(mx_draw_between(draws, low, high));
  double width = fmin(scale * stretch, 1) * image->width;
  double height = fmin(scale / stretch, 1) * image->height;
  if (!(low <= high && width >= 1 && height >= 1))
    return (mx_region){0};
  int x = (int)mx_draw_whole(draws, 0, image->width - (int)width);
  int y = (int)mx_draw_whole(draws, 0, image->height - (int)height);
  return (mx_region){x, y, (int)width, (int)height};
}

static bool within(float part, float whole, double least, double most) {
  float share = whole > 0 ? fminf(part / whole, 1) : 0;
  return share >= (float)least && share <= (float)most;
}

static bool meets_rule(const settings *given, int rule, box crop, box object) {
  float shared = area_of(overlap_of(crop, object));
  return within(shared, area_of(crop) + area_of(object) - shared,
                ITEM(given->min_crop_overlaps, rule), ITEM(given->max_crop_overlaps, rule)) &&
         within(shared, area_of(crop), ITEM(given->min_crop_sample_coverages, rule),
                ITEM(given->max_crop_sample_coverages, rule)) &&
         within(shared, area_of(object), ITEM(given->min_crop_object_coverages, rule),
                ITEM(given->max_crop_object_coverages, rule));
}

static bool keeps(const settings *given, box crop, box object) {
  if (strcmp(given->crop_emit_mode, "overlap") == 0)
    return area_of(overlap_of(crop, object)) > given->emit_overlap_thresh * area_of(object);
  float x = (object.left + object.right) / 2, y = (object.top + object.bottom) / 2;
  return x >= crop.left && x < crop.right && y >= crop.top && y < crop.bottom;
}

// Crops, if the rule allows this crop.
static bool try_crop(const settings *given, int rule, mx_region region, mx_picture *picture,
                     objects *all) {
  box crop = box_of(region, &picture->image);
  bool met = false, any_kept = false;
  for (int64_t i = 0; i < all->count; i++) {
    met |= meets_rule(given, rule, crop, box_at(all, i));
    any_kept |= keeps(given, crop, box_at(all, i));
  }
  if (all->count && !(met && any_kept))
    return false;
  int64_t kept = 0;
  for (int64_t i = 0; i < all->count; i++)
    if (keeps(given, crop, box_at(all, i)))
      memmove(all->values + kept++ * all->width, all->values + i * all->width,
              all->width * sizeof *all->values);
  all->count = kept;
  reframe(all, crop);
  picture->image = mx_image_crop(picture->image, region);
  return true;
}

static void crop_at_random(const settings *given, mx_picture *picture, objects *all) {
  int rules[MOST_SAMPLERS];
  for (int i = 0; i < given->num_crop_sampler; i++)
    rules[i] = i;
  mx_draw_order(&picture->draws, rules, given->num_crop_sampler, sizeof *rules);
  for (int i = 0; i < given->num_crop_sampler; i++)
    for (int64_t tries = ITEM(given->max_crop_trials, rules[i]); tries > 0; tries--) {
      mx_region region = draw_crop(given, rules[i], picture);
      if (region.width && try_crop(given, rules[i], region, picture, all))
        return;
    }
}

static int fit(const settings *given, mx_picture *picture) {
  int64_t height = given->data_shape.dim[1], width = given->data_shape.dim[2];
  const mx_image *image = &picture->image;
  if (strcmp(given->resize_mode, "force") == 0)
    return mx_picture_resize(picture, height, width);
  if (strcmp(given->resize_mode, "shrink") == 0 && image->height <= height && image->width <= width)
    return 0;
  if (height * image->width < width * image->height)
    return mx_picture_resize(picture, height, MX_MAX(height * image->width / image->height, 1));
  return mx_picture_resize(picture, MX_MAX(width * image->height / image->width, 1), width);
}

static int transform(const settings *given, mx_picture *picture, objects *all) {
  mx_random_stream *draws = &picture->draws;
  MX_TRY(given->resize >= 0 && mx_picture_resize_shorter_side(picture, given->resize));
  MX_TRY(jitter_colors(given, picture));
  if (mx_draw_chance(draws, given->rand_mirror_prob))
    mirror(&picture->image, all);
  if (given->max_pad_scale > 1 && mx_draw_chance(draws, given->rand_pad_prob))
    MX_TRY(pad(given, picture, all));
  if (mx_draw_chance(draws, given->rand_crop_prob))
    crop_at_random(given, picture, all);
  return fit(given, picture);
}

static int augment(const mx_image_options *options, mx_image_job *job, float *label) {
  const settings *given = options->params;
  const int64_t *shape = given->data_shape.dim;
  mx_picture *picture = &job->picture;
  int64_t room = options->label_size - LEADING_LABELS, count = job->label_count;
  if (given->label_width > 0 && count != given->label_width)
    return mx_fail("the image has %" PRId64 " labels, where label_width is %" PRId64, count,
                   given->label_width);
  if (count > room)
    return mx_fail("the image has %" PRId64 " labels, where label_pad_width is %" PRId64, count,
                   room);
  mx_detection_layout layout;
  MX_TRY(mx_detection_layout_of(job->labels, count, &layout));
  objects all = {job->labels + layout.header_width, layout.object_count, layout.object_width};
  MX_TRY(mx_picture_decode(picture, job->encoded, (int)shape[0], (mx_region){0}) ||
         transform(given, picture, &all));

  count = layout.header_width + all.count * all.width;
  *label++ = (float)shape[0];
  *label++ = (float)picture->image.height;
  *label++ = (float)picture->image.width;
  *label++ = (float)count;
  for (int64_t i = 0; i < room; i++)
    label[i] = i < count ? job->labels[i] : (float)given->label_pad_value;
  return mx_picture_pad(picture, shape[1], shape[2], 0, 0, 0);
}

static int check_rules(const settings *given) {
#define COUNTED(list) \
  { \
    #list, given->list.count \
  }
  const struct {
    const char *name;
    int count;
  } lists[] = {
      COUNTED(max_crop_trials),           COUNTED(min_crop_scales),
      COUNTED(max_crop_scales),           COUNTED(min_crop_aspect_ratios),
      COUNTED(max_crop_aspect_ratios),    COUNTED(min_crop_overlaps),
      COUNTED(max_crop_overlaps),         COUNTED(min_crop_sample_coverages),
      COUNTED(max_crop_sample_coverages), COUNTED(min_crop_object_coverages),
      COUNTED(max_crop_object_coverages),
  };
  for (int i = 0; i < MX_COUNT(lists); i++)
    if (lists[i].count != 1 && lists[i].count != given->num_crop_sampler)
      return mx_fail("%s has %d items, where num_crop_sampler is %" PRId64, lists[i].name,
                     lists[i].count, given->num_crop_sampler);
  bool needs_colors =
      given->max_random_hue || given->max_random_saturation || given->max_random_illumination;
  if (needs_colors && given->data_shape.dim[0] != 3)
    return mx_fail("changes of hue, saturation and illumination need three channels");
  return 0;
}

mx_source *mx_source_of_detections(const void *params) {
  const settings *given = params;
  mx_image_options options = MX_IMAGE_OPTIONS(given);
  options.augment = augment;
  for (int c = 0; c < 4; c++)
    options.deviations[c] = options.deviations[c] > 0 ? options.deviations[c] : 1;
  int64_t room = given->label_pad_width > 0 ? given->label_pad_width : given->label_width;
  if (mx_image_options_check(&options) || check_rules(given) ||
      (room <= 0 && mx_image_source_count_labels(&options, &room)))
    return NULL;
  options.label_size = LEADING_LABELS + room;
  return mx_image_source_open(&options);
}
