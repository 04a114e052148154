// Batches from one of the iterators over files: the data, and then the labels.
#include "io/data_iter.h"
#include "train/iterator.h"

typedef struct {
  mx_data_iter *files;
  mx_batch batch;
  NDArrayHandle arrays[2];
} reader;

static void release(void *context) {
  reader *self = context;
  mx_batch_clear(&self->batch);
  mx_release(self->files);
  free(self);
}

static int reset(void *context) {
  return mx_data_iter_reset(((reader *)context)->files);
}

static int next(void *context, MXTrainArrays *batch, int64_t *pad) {
  reader *self = context;
  mx_batch_clear(&self->batch);
  MX_TRY(mx_data_iter_next(self->files, &self->batch));
  self->arrays[0] = self->batch.data;
  self->arrays[1] = self->batch.label;
  *batch = (MXTrainArrays){self->batch.data ? 2 : 0, NULL, self->arrays};
  *pad = self->batch.pad;
  return 0;
}

mx_iterator *mx_iterator_of_files(const char *name, mx_settings settings) {
  static const MXTrainIterCallbacks callbacks = {reset, next, release};
  const mx_data_iter_kind *kind = mx_data_iter_kind_find(name);
  reader *self = kind ? MX_NEW(reader, 1) : NULL;
  if (!self)
    return NULL;
  self->files = mx_data_iter_from_text(kind, settings.count, settings.keys, settings.values);
  mx_iterator *made = self->files ? mx_iterator_create(&callbacks, self) : NULL;
  if (!made)
    release(self);
  return made;
}
