// What the iterators over records of images share: reading, labels, threads and normalization.
#pragma once

#include "io/normalize.h"
#include "io/picture.h"
#include "io/record_stream.h"
#include "io/source.h"

// One thread's sample.
typedef struct {
  mx_record_place place;
  float *labels;
  int64_t label_count;
  mx_bytes encoded; // follows the labels in their block
  size_t capacity;  // of that block
  mx_picture picture;
  mx_normalization normalization;
  float *spare; // for mx_normalize
} mx_image_job;

typedef struct mx_image_options mx_image_options;
struct mx_image_options {
  const void *params;
  // Makes the job's picture, of data_shape, from its encoded image, and writes the sample's label.
  int (*augment)(const mx_image_options *options, mx_image_job *job, float *label);
  int64_t label_size;

  mx_batching batching;
  mx_record_plan plan;
  const char *list_path, *mean_path;
  mx_shape shape;
  mx_dtype dtype;
  int64_t threads, seed, inter_method;
  bool verbose;
  bool for_mean; // the pass is for the mean image, so `augment` leaves the normalization alone
  bool jitters;  // whether `augment` sets a gain or a shift
  double means[4], deviations[4], scale;
};

// The options that follow from the parameters that both kinds of iterator have.
#define MX_IMAGE_OPTIONS(given) \
  ((mx_image_options){ \
      .params = (given), \
      .batching = MX_BATCHING(given), \
      .plan = {(given)->path_imgrec, (given)->path_imgidx, (given)->part_index, \
               (given)->num_parts, (given)->shuffle, (given)->seed, (given)->shuffle_chunk_seed, \
               (given)->shuffle_chunk_size}, \
      .list_path = (given)->path_imglist, \
      .mean_path = (given)->mean_img, \
      .shape = (given)->data_shape, \
      .dtype = (given)->dtype == MX_DTYPE_UNKNOWN ? MX_FLOAT32 : (given)->dtype, \
      .threads = (given)->preprocess_threads, \
      .seed = (given)->seed_aug == MX_NONE ? (given)->seed : (given)->seed_aug, \
      .inter_method = (given)->inter_method, \
      .verbose = (given)->verbose, \
      .means = {(given)->mean_r, (given)->mean_g, (given)->mean_b, (given)->mean_a}, \
      .deviations = {(given)->std_r, (given)->std_g, (given)->std_b, (given)->std_a}, \
      .scale = (given)->scale, \
  })

// Also loads OpenCV. The functions below take only options that have passed.
int mx_image_options_check(const mx_image_options *options);

// Opens the files, and loads or computes the mean image.
mx_source *mx_image_source_open(const mx_image_options *options);

// The most labels that any image of any part has.
int mx_image_source_count_labels(const mx_image_options *options, int64_t *most);
