#include "io/image_source.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "array/array_file.h"
#include "io/image_record.h"
#include "io/prefetch.h"

enum { MOST_THREADS = 256 };

typedef struct {
  int64_t id;
  int first, count; // of its labels, among all the list's
} listed_image;

typedef struct {
  mx_source source;
  mx_image_options options;
  mx_record_stream *records;
  MX_LIST(listed_image) listed; // by id
  MX_LIST(float) listed_labels;
  mx_array *mean_image;
  mx_normalization normalization;
  mx_image_job *jobs;
} image_source;

static int by_id(const void *first, const void *second) {
  int64_t a = ((const listed_image *)first)->id, b = ((const listed_image *)second)->id;
  return (a > b) - (a < b);
}

static int add_listed(void *context, const mx_image_entry *entry) {
  image_source *self = context;
  if (MX_PUSH(&self->listed,
              (listed_image){entry->id, self->listed_labels.count, entry->label_count}))
    return -1;
  for (int i = 0; i < entry->label_count; i++)
    if (MX_PUSH(&self->listed_labels, entry->labels[i]))
      return -1;
  return 0;
}

static int load_list(image_source *self, const char *path) {
  MX_TRY(mx_image_list_read(path, add_listed, self));
  if (!self->listed.count)
    return mx_fail("%s lists no images", path);
  listed_image *images = self->listed.items;
  qsort(images, self->listed.count, sizeof *images, by_id);
  for (int i = 1; i < self->listed.count; i++)
    if (images[i].id == images[i - 1].id)
      return mx_fail("%s lists the id %" PRId64 " twice", path, images[i].id);
  return 0;
}

static int take_labels_from_list(const image_source *self, mx_image_record *image) {
  const listed_image *listed = bsearch(&(listed_image){(int64_t)image->id}, self->listed.items,
                                       self->listed.count, sizeof *listed, by_id);
  if (!listed)
    return mx_fail("its id, %" PRIu64 ", is not in %s", image->id, self->options.list_path);
  image->labels = self->listed_labels.items + listed->first;
  image->label_count = listed->count;
  return 0;
}

// Lends the next image until the next read.
static int next_image(image_source *self, mx_image_record *image, mx_record_place *place,
                      bool *found) {
  mx_bytes record;
  MX_TRY(mx_record_stream_next(self->records, &record, place));
  if ((*found = record.data) && (mx_image_record_unpack(record, image) ||
                                 (self->listed.count && take_labels_from_list(self, image))))
    return mx_record_blame(place);
  return 0;
}

static int rewind_images(mx_source *source, int64_t pass) {
  mx_record_stream_rewind(((image_source *)source)->records, pass);
  return 0;
}

static int read_image(mx_source *source, mx_sample *sample, bool *found) {
  image_source *self = (image_source *)source;
  mx_image_job *job = &self->jobs[sample->worker];
  mx_image_record image;
  MX_TRY(next_image(self, &image, &job->place, found));
  if (!*found)
    return 0;
  sample->index = image.id;
  size_t label_bytes = image.label_count * sizeof(float), bytes = label_bytes + image.image.size;
  if (bytes > job->capacity) {
    free(job->labels);
    job->labels = mx_alloc_raw(bytes);
    job->capacity = job->labels ? bytes : 0;
    MX_TRY(!job->labels);
  }
  job->label_count = image.label_count;
  job->encoded = (mx_bytes){job->labels + image.label_count, image.image.size};
  memcpy(job->labels, image.labels, label_bytes);
  memcpy(job->encoded.data, image.image.data, image.image.size);
  return 0;
}

static int finish_image(mx_source *source, mx_sample *sample) {
  image_source *self = (image_source *)source;
  const mx_image_options *options = &self->options;
  mx_image_job *job = &self->jobs[sample->worker];
  if (options->dtype != MX_FLOAT32 && !job->spare)
    MX_TRY(!(job->spare = MX_NEW(float, mx_shape_size(&options->shape))));
  job->normalization = self->normalization;
  job->picture.inter_method = options->inter_method;
  job->picture.draws = mx_draws_for(MX_DRAW_AUGMENTATION, options->seed, options->plan.part,
                                    sample->position.pass, sample->position.done);
  if (options->augment(options, job, sample->label)) {
    mx_error_wrap("id %" PRIu64 "%s%s", sample->index, *options->list_path ? " of " : "",
                  options->list_path);
    return mx_record_blame(&job->place);
  }
  mx_normalize(&job->picture.image, &job->normalization, job->spare, options->dtype, sample->data);
  return 0;
}

static void destroy(void *object) {
  image_source *self = object;
  for (int i = 0; self->jobs && i < self->source.threads; i++) {
    free(self->jobs[i].labels);
    free(self->jobs[i].spare);
    mx_picture_free(&self->jobs[i].picture);
  }
  free(self->jobs);
  free(self->listed.items);
  free(self->listed_labels.items);
  mx_release(self->mean_image);
  mx_record_stream_close(self->records);
  free(self);
}

// A source that does not normalize.
static image_source *open_plain(const mx_image_options *options) {
  image_source *self = mx_object_new(sizeof *self, destroy);
  if (!self)
    return NULL;
  self->options = *options;
  self->normalization = (mx_normalization){.factors = {1, 1, 1, 1}, .gain = 1};
  self->source = (mx_source){
      .path = options->plan.paths,
      .data_shape = options->shape,
      .label_shape = MX_SHAPE(options->label_size),
      .data_dtype = options->dtype,
      .label_dtype = MX_FLOAT32,
      .batching = options->batching,
      .threads = (int)MX_MIN(options->threads, MOST_THREADS),
      .rewind = rewind_images,
      .read = read_image,
      .finish = finish_image,
  };
  mx_object_init(&self->source.object, destroy);
  if ((self->jobs = MX_NEW(mx_image_job, self->source.threads)) &&
      (self->records = mx_record_stream_open(&options->plan)) &&
      (!*options->list_path || load_list(self, options->list_path) == 0))
    return self;
  mx_release(self);
  return NULL;
}

// A source of the images of all parts, in order and as they are before normalization.
static image_source *open_whole(const mx_image_options *options) {
  mx_image_options whole = *options;
  whole.plan = (mx_record_plan){options->plan.paths, options->plan.index_path, .parts = 1};
  whole.dtype = MX_FLOAT32;
  whole.batching.last = MX_FILL_WITH_ZEROS;
  whole.for_mean = true;
  return open_plain(&whole);
}

int mx_image_source_count_labels(const mx_image_options *options, int64_t *most) {
  image_source *whole = open_whole(options);
  int status = whole ? 0 : -1;
  *most = 0;
  for (bool found = true; !status && found;) {
    mx_image_record image = {0};
    mx_record_place place;
    status = next_image(whole, &image, &place, &found);
    *most = MX_MAX(*most, image.label_count);
  }
  mx_release(whole);
  return status;
}

static int average_images(mx_prefetcher *batches, mx_array *mean) {
  int64_t size = mx_array_size(mean), count = 0;
  double *sums = MX_NEW(double, size);
  int status = sums ? 0 : -1;
  for (mx_batch batch; !status && !(status = mx_prefetcher_take(batches, &batch)) && batch.data;) {
    const float *values = batch.data->data;
    for (int64_t row = batch.data->shape.dim[0] - batch.pad; row > 0; row--, count++)
      for (int64_t i = 0; i < size; i++)
        sums[i] += *values++;
    mx_batch_clear(&batch);
  }
  for (int64_t i = 0; !status && i < size; i++)
    ((float *)mean->data)[i] = (float)(sums[i] / (double)count);
  free(sums);
  return status;
}

static int compute_mean(const mx_image_options *options, mx_array *mean) {
  if (options->verbose)
    fprintf(stderr, "Computing the mean image for %s\n", options->mean_path);
  image_source *whole = open_whole(options);
  mx_prefetcher *batches =
      whole ? mx_prefetcher_start(&whole->source, (mx_position){0}, false) : NULL;
  int status = batches ? average_images(batches, mean) : -1;
  mx_prefetcher_stop(batches);
  mx_release(whole);
  MX_TRY(status);
  mx_array_file file = {&mean, (char *[]){"mean_img"}, 1};
  return mx_array_file_save(options->mean_path, &file, false);
}

static int load_mean(const char *path, mx_array *mean) {
  mx_array_file file;
  MX_TRY(mx_array_file_load(path, &file));
  int status = 0;
  if (file.count != 1 || !mx_shape_equal(&file.arrays[0]->shape, &mean->shape) ||
      file.arrays[0]->dtype != MX_FLOAT32)
    status = mx_fail("%s does not hold one float32 image of data_shape, %s; remove it to have the "
                     "mean computed afresh",
                     path, MX_SHAPE_TEXT(&mean->shape));
  status = status ? -1 : mx_array_read(file.arrays[0], mean->data, mx_array_bytes(mean));
  mx_array_file_free(&file);
  return status;
}

static int set_normalization(image_source *self) {
  const mx_image_options *options = &self->options;
  mx_normalization *how = &self->normalization;
  bool rounds = options->dtype == MX_INT8;
  for (int c = 0; c < 4; c++) {
    how->means[c] = (float)(rounds ? round(options->means[c]) : options->means[c]);
    how->factors[c] = (float)(options->scale / options->deviations[c]);
  }
  if (!*options->mean_path)
    return 0;
  mx_array *mean = self->mean_image = mx_array_new(&options->shape, MX_FLOAT32, MX_HOST);
  MX_TRY(!mean || (access(options->mean_path, F_OK) ? compute_mean(options, mean)
                                                    : load_mean(options->mean_path, mean)));
  float *values = mean->data;
  for (int64_t i = 0; rounds && i < mx_array_size(mean); i++)
    values[i] = roundf(values[i]);
  how->mean_image = values;
  return 0;
}

static int check_normalization(const mx_image_options *options) {
  bool subtracts = false, scales = options->jitters || options->scale != 1;
  for (int c = 0; c < options->shape.dim[0]; c++) {
    if (!isfinite(options->means[c]) || !isfinite(options->scale / options->deviations[c]))
      return mx_fail("the means and the scale must be finite, and the deviations not 0");
    subtracts |= options->means[c] != 0;
    scales |= options->deviations[c] != 1;
  }
  if (subtracts && *options->mean_path)
    return mx_fail("give either mean_img or the means of the channels");
  if (options->dtype == MX_UINT8 && (subtracts || scales || *options->mean_path))
    return mx_fail("images in uint8 cannot be normalized: leave out the means, deviations, scale, "
                   "max_random_contrast and max_random_illumination");
  if (options->dtype == MX_INT8 && scales)
    return mx_fail("images in int8 cannot be scaled: leave out the deviations, scale, "
                   "max_random_contrast and max_random_illumination");
  return 0;
}

int mx_image_options_check(const mx_image_options *options) {
  const mx_shape *shape = &options->shape;
  if (shape->ndim != 3 || shape->dim[0] == 2 || shape->dim[0] > 4)
    return mx_fail("data_shape must be (channels, height, width) with 1, 3 or 4 channels, not %s",
                   MX_SHAPE_TEXT(shape));
  MX_TRY(mx_image_check_size(shape->dim[1], shape->dim[2], shape->dim[0]));
  if (!mx_dtype_in(options->dtype, MX_FLOATS | MX_ONLY(MX_UINT8) | MX_ONLY(MX_INT8)))
    return mx_fail("images come in floats, uint8 or int8, not %s", mx_dtype_name(options->dtype));
  MX_TRY(mx_picture_check_inter_method(options->inter_method) || check_normalization(options));
  return mx_image_require();
}

mx_source *mx_image_source_open(const mx_image_options *options) {
  image_source *self = open_plain(options);
  if (!self || set_normalization(self)) {
    mx_release(self);
    return NULL;
  }
  if (options->verbose)
    fprintf(stderr, "Reading images from %s on %d threads\n", options->plan.paths,
            self->source.threads);
  return &self->source;
}
