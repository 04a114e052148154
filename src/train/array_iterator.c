// Batches cut from arrays in memory.
#include "op/formula.h"
#include "ops/index.h"
#include "ops/random.h"
#include "train/iterator.h"

typedef struct {
  int64_t batch_size, shuffle;
  const char *last_batch_handle;
} options;

static const mx_param option_table[] = {
    MX_SETTING(options, batch_size, INT, MX_AT_LEAST(1)),
    MX_SETTING(options, shuffle, BOOL),
    MX_SETTING(options, last_batch_handle, CHOICE, MX_CHOICES("pad", "discard", "keep")),
};
static const mx_op family = MX_FAMILY(options, option_table);
static const mx_kind kind = {"iterator", "batch_size shuffle=False last_batch_handle=pad"};

typedef struct {
  options *options;
  mx_arrays sources, batch;
  mx_names names;
  mx_array *order; // the rows, as int64, in the order of this pass; NULL before the first
  int64_t samples, done;
} cutter;

static void release(void *context) {
  cutter *self = context;
  mx_params_free(&family, self->options);
  mx_arrays_free(self->sources.items, self->sources.count);
  mx_arrays_free(self->batch.items, self->batch.count);
  mx_names_free(&self->names);
  mx_release(self->order);
  free(self);
}

static int reset(void *context) {
  cutter *self = context;
  if (!self->order && !(self->order = mx_array_new(&MX_SHAPE(self->samples), MX_INT64, MX_HOST)))
    return -1;
  self->done = 0;
  for (int64_t i = 0; i < self->samples; i++)
    ((int64_t *)self->order->data)[i] = i;
  mx_builder b = mx_unrecorded_builder();
  if (self->options->shuffle)
    mx_assign(&b, self->order, mx_op__shuffle(&b, self->order));
  return mx_builder_close(&b);
}

static int next(void *context, MXTrainArrays *batch, int64_t *pad) {
  cutter *self = context;
  MX_TRY(!self->order && reset(self));
  const char *last = self->options->last_batch_handle;
  int64_t size = self->options->batch_size, real = MX_MIN(size, self->samples - self->done);
  if (real == 0 || (real < size && mx_is(last, "discard")))
    return 0;
  if (mx_is(last, "keep"))
    size = real;

  mx_builder b = mx_unrecorded_builder();
  mx_array *rows = mx_builder_hold(&b, mx_array_new(&MX_SHAPE(size), MX_INT64, MX_HOST));
  for (int64_t i = 0; rows && i < size; i++) // padding starts the pass over
    ((int64_t *)rows->data)[i] = ((int64_t *)self->order->data)[(self->done + i) % self->samples];
  for (int i = 0; rows && i < self->sources.count; i++) {
    mx_array *source = self->sources.items[i];
    mx_release(self->batch.items[i]);
    self->batch.items[i] =
        mx_retain(mx_op_take(&b, source, mx_copy_as(&b, rows, MX_INT64, source->device)));
  }
  MX_TRY(mx_builder_close(&b));
  self->done += real;
  *pad = size - real;
  *batch = mx_named_arrays_lend(
      &(mx_named_arrays){self->batch.items, self->names.items, self->batch.count});
  return 0;
}

static int set_up(cutter *self, const mx_named_arrays *arrays, mx_settings settings) {
  MX_TRY(!(self->options = mx_settings_parse(&family, &kind, "", settings)));
  if (arrays->count == 0)
    return mx_fail("an iterator needs at least one array");
  self->sources = (mx_arrays){MX_NEW(mx_array *, arrays->count), arrays->count};
  self->batch = (mx_arrays){MX_NEW(mx_array *, arrays->count), arrays->count};
  MX_TRY(!self->sources.items || !self->batch.items);
  const mx_shape *first = &arrays->arrays[0]->shape;
  for (int i = 0; i < arrays->count; i++) {
    const mx_shape *shape = &arrays->arrays[i]->shape;
    if (shape->ndim == 0 || shape->dim[0] == 0)
      return mx_fail("array %d, of shape %s, has no samples", i, MX_SHAPE_TEXT(shape));
    if (shape->dim[0] != first->dim[0])
      return mx_fail("arrays of shapes %s and %s differ in their number of samples",
                     MX_SHAPE_TEXT(first), MX_SHAPE_TEXT(shape));
    MX_TRY(!(self->sources.items[i] = mx_array_alias(arrays->arrays[i])));
    if (arrays->names)
      MX_TRY(mx_names_add(&self->names, arrays->names[i], strlen(arrays->names[i])));
  }
  self->samples = first->dim[0];
  if (self->samples < self->options->batch_size &&
      mx_is(self->options->last_batch_handle, "discard"))
    return mx_fail("all %" PRId64 " samples would be discarded, as batch_size is %" PRId64,
                   self->samples, self->options->batch_size);
  return 0;
}

mx_iterator *mx_iterator_of_arrays(const mx_named_arrays *arrays, mx_settings settings) {
  static const MXTrainIterCallbacks callbacks = {reset, next, release};
  cutter *self = MX_NEW(cutter, 1);
  if (!self)
    return NULL;
  mx_iterator *made = set_up(self, arrays, settings) ? NULL : mx_iterator_create(&callbacks, self);
  if (!made)
    release(self);
  return made;
}
