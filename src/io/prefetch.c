#include "io/prefetch.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "array/sparse.h"
#include "base/gate.h"
#include "base/interrupt.h"
#include "io/features.h"

enum { MOST_AHEAD = 64 };

typedef struct {
  mx_batch batch;
  mx_features data, label;    // of those that are csr
  _Atomic int64_t unfinished; // rows
  bool ready, last;
  bool unused; // the epoch ended before it
  int64_t failed_row;
  char failure[2048]; // of the earliest row that failed, or empty
} slot;

typedef struct {
  mx_prefetcher *owner;
  pthread_t thread;
} worker;

struct mx_prefetcher {
  mx_source *source;
  worker *workers;
  int worker_count;
  atomic_bool stopping;
  bool exhausted; // the consumer has had the last batch

  pthread_mutex_t lock; // over the queue
  pthread_cond_t has_room, has_batch;
  slot *slots;
  int64_t capacity, opened, taken;

  pthread_mutex_t turn; // over the source's reading, and what follows
  slot *open;
  int64_t row; // of `open`
  mx_position from, position;
  bool rewound, epoch_begun, ended;
};

static int finish_sample(mx_source *source, mx_sample *sample) {
  MX_TRY(mx_gate_enter());
  int status = source->finish(source, sample);
  mx_gate_leave();
  return status;
}

void mx_batch_clear(mx_batch *batch) {
  mx_release(batch->data);
  mx_release(batch->label);
  free(batch->index);
  *batch = (mx_batch){0};
}

static mx_array *new_rows(int64_t rows, const mx_shape *each, mx_dtype dtype, bool csr) {
  int64_t sizes[MX_MAX_DIMS + 1] = {rows};
  memcpy(sizes + 1, each->dim, each->ndim * sizeof *sizes);
  mx_shape shape;
  return mx_shape_from(&shape, each->ndim + 1, sizes)
             ? NULL
             : mx_array_new_as(&shape, dtype, MX_HOST, csr ? MX_CSR : MX_DENSE);
}

static int allocate_batch(const mx_source *source, mx_batch *batch) {
  int64_t rows = source->batching.size;
  // One label for each sample makes a vector.
  bool lone = mx_shape_equal(&source->label_shape, &MX_SHAPE(1));
  const mx_shape *label_shape = lone ? &(mx_shape){0} : &source->label_shape;
  MX_TRY(!(batch->data =
               new_rows(rows, &source->data_shape, source->data_dtype, source->data_is_csr)));
  MX_TRY(!(batch->label = new_rows(rows, label_shape, source->label_dtype, source->label_is_csr)));
  return (batch->index = MX_NEW(uint64_t, rows)) ? 0 : -1;
}

static void *row_of(const mx_array *array, mx_features *features, const mx_shape *each,
                    int64_t row) {
  features->row = row;
  if (array->stype == MX_CSR)
    return features;
  return (char *)array->data + row * mx_shape_size(each) * mx_dtype_size(array->dtype);
}

static void zero_from(mx_array *array, char *start) {
  if (array->stype == MX_DENSE)
    memset(start, 0, (char *)array->data + mx_array_bytes(array) - start);
}

static void note_failure(mx_prefetcher *self, slot *place, int64_t row) {
  pthread_mutex_lock(&self->lock);
  if (!*place->failure || row < place->failed_row) {
    snprintf(place->failure, sizeof place->failure, "%s", mx_error_message());
    place->failed_row = row;
  }
  pthread_mutex_unlock(&self->lock);
}

static void count_finished(mx_prefetcher *self, slot *place, int64_t rows) {
  if (atomic_fetch_sub(&place->unfinished, rows) != rows)
    return;
  const mx_source *source = self->source;
  if (!*place->failure &&
      ((source->data_is_csr && mx_features_deliver(&place->data, place->batch.data)) ||
       (source->label_is_csr && mx_features_deliver(&place->label, place->batch.label))))
    note_failure(self, place, 0);
  pthread_mutex_lock(&self->lock);
  place->ready = true;
  pthread_cond_signal(&self->has_batch);
  pthread_mutex_unlock(&self->lock);
}

// Waits for room in the queue. Gives NULL if it is told to stop first.
static slot *open_slot(mx_prefetcher *self) {
  pthread_mutex_lock(&self->lock);
  while (!self->stopping && self->opened - self->taken == self->capacity)
    pthread_cond_wait(&self->has_room, &self->lock);
  slot *place = self->stopping ? NULL : &self->slots[self->opened++ % self->capacity];
  pthread_mutex_unlock(&self->lock);
  if (place)
    place->unfinished = self->source->batching.size;
  self->row = 0;
  return place;
}

static int start_pass(mx_prefetcher *self, int64_t pass) {
  self->position = (mx_position){pass, 0};
  self->rewound = true;
  return self->source->rewind ? self->source->rewind(self->source, pass) : 0;
}

// Reads the pass's next sample that does not lie before the epoch's start.
static int read_in_pass(mx_prefetcher *self, mx_sample *sample, bool *found) {
  MX_TRY(!self->rewound && start_pass(self, self->from.pass));
  do {
    mx_features_restart_row(&self->open->data);
    mx_features_restart_row(&self->open->label);
    sample->position = self->position;
    MX_TRY(self->source->read(self->source, sample, found));
    self->position.done += *found;
  } while (*found && !self->stopping && self->position.pass == self->from.pass &&
           self->position.done <= self->from.done);
  if (!self->position.done)
    return mx_fail("%s has no samples, or this part of it has none", self->source->path);
  return 0;
}

// Reads the sample for the open batch's next row, or settles how the epoch ends.
static int read_row(mx_prefetcher *self, mx_sample *sample, bool *found) {
  const mx_source *source = self->source;
  slot *place = self->open;
  mx_batch *batch = &place->batch;
  MX_TRY(!batch->data && allocate_batch(source, batch));
  sample->data = row_of(batch->data, &place->data, &source->data_shape, self->row);
  sample->label = row_of(batch->label, &place->label, &source->label_shape, self->row);
  MX_TRY(read_in_pass(self, sample, found));
  if (*found)
    return 0;
  if (self->epoch_begun && !place->last) {
    place->last = true;
    place->unused = self->row == 0 || source->batching.last == MX_DROP_UNFILLED;
    batch->pad = source->batching.size - self->row;
  }
  if (place->unused)
    return 0;
  if (source->batching.last == MX_FILL_WITH_ZEROS) {
    zero_from(batch->data, sample->data);
    zero_from(batch->label, sample->label);
    return 0;
  }
  // An epoch that has not begun gets here if the last one was filled up with all of this pass.
  MX_TRY(start_pass(self, self->position.pass + 1));
  return read_in_pass(self, sample, found);
}

// Reads a sample, and gives its batch and row; or NULL when there is no more to do.
static slot *claim_row(mx_prefetcher *self, mx_sample *sample, int64_t *row) {
  if (self->ended || self->stopping || (!self->open && !(self->open = open_slot(self))))
    return NULL;
  slot *place = self->open;
  int64_t rows = self->source->batching.size;
  bool found = false;
  int status = read_row(self, sample, &found);
  *row = self->row++;
  place->batch.after = self->position;
  if (status)
    note_failure(self, place, *row);
  if (status || !found) {
    self->ended = true;
    count_finished(self, place, rows - *row);
    return NULL;
  }
  place->batch.index[*row] = sample->index;
  self->epoch_begun = true;
  if (self->row == rows) {
    self->ended = place->last;
    self->open = NULL;
  }
  return place;
}

static void *work(void *context) {
  mx_prefetcher *self = ((worker *)context)->owner;
  mx_sample sample = {.worker = (int)((worker *)context - self->workers)};
  for (int64_t row;;) {
    pthread_mutex_lock(&self->turn);
    slot *place = claim_row(self, &sample, &row);
    pthread_mutex_unlock(&self->turn);
    if (!place)
      return NULL;
    if (self->source->finish && finish_sample(self->source, &sample))
      note_failure(self, place, row);
    count_finished(self, place, 1);
  }
}

// The threads take no signals, which are the program's own business.
static int start_workers(mx_prefetcher *self) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int failure = 0;
  while (!failure && self->worker_count < self->source->threads) {
    worker *next = &self->workers[self->worker_count];
    next->owner = self;
    failure = pthread_create(&next->thread, NULL, work, next);
    self->worker_count += !failure;
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return self->worker_count ? 0 : mx_fail("cannot start a thread: %s", strerror(failure));
}

mx_prefetcher *mx_prefetcher_start(mx_source *source, mx_position from, bool resumed) {
  mx_prefetcher *self = MX_NEW(mx_prefetcher, 1);
  if (!self)
    return NULL;
  *self = (mx_prefetcher){
      .source = source,
      .lock = PTHREAD_MUTEX_INITIALIZER,
      .turn = PTHREAD_MUTEX_INITIALIZER,
      .has_room = PTHREAD_COND_INITIALIZER,
      .has_batch = PTHREAD_COND_INITIALIZER,
      .capacity = MX_MAX(MX_MIN(source->batching.ahead, MOST_AHEAD), 1),
      .from = from,
      .epoch_begun = resumed,
  };
  if ((self->slots = MX_NEW(slot, self->capacity)) &&
      (self->workers = MX_NEW(worker, source->threads)) && start_workers(self) == 0)
    return self;
  mx_prefetcher_stop(self);
  return NULL;
}

void mx_prefetcher_stop(mx_prefetcher *self) {
  if (!self)
    return;
  pthread_mutex_lock(&self->lock);
  self->stopping = true;
  pthread_cond_signal(&self->has_room);
  pthread_mutex_unlock(&self->lock);
  for (int i = 0; i < self->worker_count; i++)
    pthread_join(self->workers[i].thread, NULL);
  for (int i = 0; self->slots && i < self->capacity; i++) {
    mx_batch_clear(&self->slots[i].batch);
    free(self->slots[i].data.list.items);
    free(self->slots[i].label.list.items);
  }
  free(self->slots);
  free(self->workers);
  free(self);
}

// Waits for a short while. If the clock is set meanwhile, only the while changes.
static bool becomes_ready(mx_prefetcher *self, const slot *place) {
  struct timespec end;
  clock_gettime(CLOCK_REALTIME, &end);
  int64_t nanoseconds = end.tv_nsec + MX_INTERRUPT_MILLISECONDS * 1000000L;
  end = (struct timespec){end.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
  pthread_mutex_lock(&self->lock);
  if (!place->ready)
    pthread_cond_timedwait(&self->has_batch, &self->lock, &end);
  bool ready = place->ready;
  pthread_mutex_unlock(&self->lock);
  return ready;
}

int mx_prefetcher_peek(mx_prefetcher *self, const mx_batch **batch) {
  slot *place = &self->slots[self->taken % self->capacity];
  *batch = NULL;
  if (self->exhausted)
    return 0;
  while (!becomes_ready(self, place))
    MX_TRY(mx_interrupt_check());
  if (*place->failure)
    return mx_fail("%s", place->failure);
  *batch = place->unused ? NULL : &place->batch;
  return 0;
}

int mx_prefetcher_take(mx_prefetcher *self, mx_batch *batch) {
  *batch = (mx_batch){0};
  const mx_batch *next;
  MX_TRY(mx_prefetcher_peek(self, &next));
  if (!next)
    return 0;
  slot *place = &self->slots[self->taken % self->capacity];
  *batch = *next;
  self->exhausted = place->last;
  pthread_mutex_lock(&self->lock);
  place->batch = (mx_batch){0};
  place->ready = false;
  self->taken++;
  pthread_cond_signal(&self->has_room);
  pthread_mutex_unlock(&self->lock);
  return 0;
}
