// MNISTIter: files of big-endian 32-bit words that give a type and sizes, and then bytes.
#include <endian.h>
#include <inttypes.h>
#include <stdio.h>

#include "io/draws.h"
#include "io/file_set.h"
#include "io/input.h"
#include "iterators.h"

typedef struct {
  mx_input input;
  int64_t sizes[3], header_size, item_size;
} byte_table;

typedef struct {
  mx_source source;
  byte_table images, labels;
  mx_share rows;
  uint32_t *order; // of the part's rows; NULL unless they are shuffled
  float *pixels;
} mnist_source;

static int read_header(byte_table *table, const char *path, int axes) {
  enum { UNSIGNED_BYTES = 0x800 };
  mx_input *input = &table->input;
  uint32_t words[4] = {0};
  table->header_size = (1 + axes) * (int64_t)sizeof *words;
  MX_TRY(mx_input_open(input, path));
  if (input->size < 0)
    return mx_fail("it is not a regular file");
  MX_TRY(mx_input_fill(input, sizeof words));
  memcpy(words, input->at, MX_MIN(mx_input_ready(input), sizeof words));
  if (memcmp(words, "\x1F\x8B", 2) == 0)
    return mx_fail("it is compressed: unpack it with gunzip");
  if (be32toh(words[0]) != UNSIGNED_BYTES + (uint32_t)axes)
    return mx_fail("it is not a file of %s in MNIST's format", axes == 1 ? "labels" : "images");
  for (int i = 0; i < 3; i++)
    table->sizes[i] = i < axes ? be32toh(words[1 + i]) : 1;
  MX_TRY(mx_shape_check(&MX_SHAPE(table->sizes[0], table->sizes[1], table->sizes[2])));
  table->item_size = table->sizes[1] * table->sizes[2];
  int64_t size = table->header_size + table->sizes[0] * table->item_size;
  if (input->size != size || !table->item_size)
    return mx_fail("it has %" PRId64 " bytes, where its header announces %" PRId64
                   " items of %" PRId64,
                   input->size, table->sizes[0], table->item_size);
  return 0;
}

static int open_table(byte_table *table, const char *path, int axes) {
  return read_header(table, path, axes) ? mx_fail_within("cannot read %s", path) : 0;
}

// NULL on failure.
static const uint8_t *item_of(byte_table *table, int64_t row) {
  mx_input *input = &table->input;
  int status = mx_input_seek(input, table->header_size + row * table->item_size) ||
               mx_input_fill(input, table->item_size);
  if (!status && mx_input_ready(input) < (size_t)table->item_size)
    status = mx_fail("the file has become shorter");
  if (status)
    mx_error_wrap("cannot read %s, item %" PRId64, input->path, row);
  return status ? NULL : (const uint8_t *)input->at;
}

static int read_mnist(mx_source *source, mx_sample *sample, bool *found) {
  mnist_source *self = (mnist_source *)source;
  int64_t done = sample->position.done, size = self->images.item_size;
  if (!(*found = done < self->rows.end - self->rows.begin))
    return 0;
  int64_t row = self->rows.begin + (self->order ? self->order[done] : done);
  const uint8_t *image = item_of(&self->images, row), *label = item_of(&self->labels, row);
  MX_TRY(!image || !label);
  for (int64_t i = 0; i < size; i++)
    self->pixels[i] = (float)image[i] / 256;
  mx_convert(sample->data, source->data_dtype, self->pixels, MX_FLOAT32, size);
  mx_convert(sample->label, source->label_dtype, label, MX_UINT8, 1);
  sample->index = row;
  return 0;
}

static void destroy(void *object) {
  mnist_source *self = object;
  mx_input_close(&self->images.input);
  mx_input_close(&self->labels.input);
  free(self->order);
  free(self->pixels);
  free(self);
}

static int check_shape(const char *name, const mx_shape *shape, int64_t size) {
  if (shape->ndim < 0 || (!mx_shape_check(shape) && mx_shape_size(shape) == size))
    return 0;
  return mx_fail("%s %s does not hold an image of %" PRId64 " pixels", name, MX_SHAPE_TEXT(shape),
                 size);
}

static int choose_rows(mnist_source *self, const mx_params_MNISTIter *given) {
  int64_t total = self->images.sizes[0], part = given->part_index, parts = given->num_parts;
  if (total != self->labels.sizes[0])
    return mx_fail("%s has %" PRId64 " images, but %s has %" PRId64 " labels", given->image, total,
                   given->label, self->labels.sizes[0]);
  MX_TRY(mx_share_of(total, part, parts, 1, &self->rows));
  self->rows = (mx_share){total * part / parts, total * (part + 1) / parts}; // as even as can be
  int64_t count = self->rows.end - self->rows.begin;
  if (count < given->batch_size)
    return mx_fail("the %" PRId64 " images of this part of %s do not fill a batch of %" PRId64,
                   count, given->image, given->batch_size);
  if (!given->shuffle)
    return 0;
  MX_TRY(!(self->order = MX_NEW(uint32_t, count)));
  for (int64_t i = 0; i < count; i++)
    self->order[i] = (uint32_t)i;
  mx_random_stream draws = mx_draws_for(MX_DRAW_ORDER, given->seed, part, 0, 0);
  mx_draw_order(&draws, self->order, count, sizeof *self->order);
  return 0;
}

static int set_up(mnist_source *self, const mx_params_MNISTIter *given) {
  mx_source *source = &self->source;
  mx_dtype dtype = given->dtype == MX_DTYPE_UNKNOWN ? MX_FLOAT32 : given->dtype;
  if (!mx_dtype_in(dtype, MX_FLOATS))
    return mx_fail("%s cannot hold pixels between 0 and 1", mx_dtype_name(dtype));
  MX_TRY(open_table(&self->images, given->image, 3) || open_table(&self->labels, given->label, 1));
  int64_t size = self->images.item_size, *sizes = self->images.sizes;
  MX_TRY(check_shape("data_shape", &given->data_shape, size) ||
         check_shape("input_shape", &given->input_shape, size));
  MX_TRY(choose_rows(self, given) || !(self->pixels = MX_NEW(float, size)));
  source->path = given->image;
  source->data_shape = given->flat ? MX_SHAPE(size) : MX_SHAPE(1, sizes[1], sizes[2]);
  source->label_shape = MX_SHAPE(1);
  source->data_dtype = source->label_dtype = dtype;
  source->batching = (mx_batching){given->batch_size, given->prefetch_buffer, MX_DROP_UNFILLED};
  source->threads = 1;
  source->read = read_mnist;
  if (!given->silent)
    fprintf(stderr, "Reading %" PRId64 " images of shape %s from %s\n",
            self->rows.end - self->rows.begin, MX_SHAPE_TEXT(&source->data_shape), given->image);
  return 0;
}

mx_source *mx_source_of_mnist(const void *params) {
  mnist_source *self = mx_object_new(sizeof *self, destroy);
  if (self && set_up(self, params) == 0)
    return &self->source;
  mx_release(self);
  return NULL;
}
