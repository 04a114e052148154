#include "io/data_iter.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/destructors.h"
#include "base/gate.h"
#include "op/params.h"

struct mx_data_iter {
  mx_object object;
  const mx_data_iter_kind *kind;
  void *params;
  pthread_mutex_t lock; // makes callers take turns
  pid_t process;        // the one whose threads these are
  mx_source *source;
  bool source_inherited;
  mx_prefetcher *prefetcher; // NULL until the epoch's next batch is needed
  mx_batch batch;
  mx_position position; // after the batches that were handed out
  bool begun;           // whether the epoch has handed out any
  bool filled_up;       // whether the latest was its last, and padded
  bool failed;
};

const mx_data_iter_kind *mx_data_iter_kind_find(const char *name) {
  char names[500];
  for (int i = 0, used = 0; i < mx_data_iter_kind_count; i++) {
    const char *known = mx_data_iter_kinds[i]->schema.name;
    if (strcmp(known, name) == 0)
      return mx_data_iter_kinds[i];
    if (used < (int)sizeof names)
      used += snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", known);
  }
  mx_error_set("there is no iterator '%s'; there are %s", name, names);
  return NULL;
}

// A fork may have caught the parent's threads in the middle of changing the source and the queue,
// so a child never touches those, even to free them.
static void disown_if_forked(mx_data_iter *iter) {
  if (iter->process == getpid())
    return;
  iter->process = getpid();
  iter->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  iter->prefetcher = NULL;
  iter->source_inherited = true;
}

static void enter(mx_data_iter *iter) {
  disown_if_forked(iter);
  pthread_mutex_lock(&iter->lock);
}

static int leave(mx_data_iter *iter, int status) {
  pthread_mutex_unlock(&iter->lock);
  return status ? mx_fail_within("%s", iter->kind->schema.name) : 0;
}

void mx_data_iter_destroy(void *self) {
  mx_data_iter *iter = self;
  disown_if_forked(iter);
  mx_prefetcher_stop(iter->prefetcher);
  if (!iter->source_inherited)
    mx_release(iter->source);
  mx_batch_clear(&iter->batch);
  mx_params_free(&iter->kind->schema, iter->params);
  free(iter);
}

static int start_reading(mx_data_iter *iter) {
  if (!iter->source || iter->source_inherited) {
    mx_source *source = iter->kind->open(iter->params);
    MX_TRY(!source);
    iter->source = source;
    iter->source_inherited = false;
  }
  if (!iter->prefetcher)
    iter->prefetcher = mx_prefetcher_start(iter->source, iter->position, iter->begun);
  return iter->prefetcher ? 0 : -1;
}

mx_data_iter *mx_data_iter_new(const mx_data_iter_kind *kind, mx_args args) {
  mx_data_iter *iter = mx_object_new(sizeof *iter, mx_data_iter_destroy);
  if (!iter)
    return NULL;
  iter->kind = kind;
  iter->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  iter->process = getpid();
  iter->params = mx_params_parse(&kind->schema, args, 0);
  mx_batch first;
  if (!iter->params || mx_data_iter_peek(iter, &first)) {
    mx_release(iter);
    return NULL;
  }
  mx_batch_clear(&first);
  if (iter->source->finish)
    mx_gate_guard_exit(kind);
  return iter;
}

mx_data_iter *mx_data_iter_from_text(const mx_data_iter_kind *kind, int count,
                                     const char *const *keys, const char *const *values) {
  mx_args args = {MX_NEW(mx_arg, kind->schema.param_count), kind->schema.param_count};
  int index = args.items ? 0 : -1;
  for (int i = 0; index >= 0 && i < count; i++) {
    // Bindings pass on the names that they give to a batch's arrays.
    if (strcmp(keys[i], "data_name") == 0 || strcmp(keys[i], "label_name") == 0)
      continue;
    if ((index = mx_params_find(&kind->schema, keys[i])) >= 0)
      args.items[index] = (mx_arg){MX_ARG_TEXT, .text = values[i]};
  }
  mx_data_iter *iter = index < 0 ? NULL : mx_data_iter_new(kind, args);
  free(args.items);
  return iter;
}

int mx_data_iter_reset(mx_data_iter *iter) {
  enter(iter);
  if (!iter->begun && !iter->position.done && iter->prefetcher && !iter->failed)
    return leave(iter, 0);
  mx_prefetcher_stop(iter->prefetcher);
  iter->prefetcher = NULL;
  mx_batch_clear(&iter->batch);
  // An epoch that was filled up from the next pass leaves the rest of that pass to this one.
  if (!iter->filled_up || iter->source->batching.last != MX_FILL_FROM_NEXT_PASS)
    iter->position = (mx_position){iter->position.pass + iter->begun, 0};
  iter->begun = iter->filled_up = iter->failed = false;
  return leave(iter, start_reading(iter));
}

// The caller's handles are its own, so that what it attaches to them stays with it.
static int copy_batch(const mx_batch *from, mx_batch *to) {
  size_t bytes = from->data->shape.dim[0] * sizeof *from->index;
  *to = (mx_batch){mx_array_alias(from->data), mx_array_alias(from->label), mx_alloc_raw(bytes),
                   from->pad, from->after};
  if (!to->data || !to->label || !to->index) {
    mx_batch_clear(to);
    return -1;
  }
  memcpy(to->index, from->index, bytes);
  return 0;
}

int mx_data_iter_next(mx_data_iter *iter, mx_batch *batch) {
  enter(iter);
  *batch = (mx_batch){0};
  mx_batch_clear(&iter->batch);
  iter->failed = !iter->filled_up &&
                 (start_reading(iter) || mx_prefetcher_take(iter->prefetcher, &iter->batch));
  if (!iter->batch.data)
    return leave(iter, iter->failed);
  iter->position = iter->batch.after;
  iter->begun = true;
  iter->filled_up = iter->batch.pad;
  return leave(iter, copy_batch(&iter->batch, batch));
}

int mx_data_iter_peek(mx_data_iter *iter, mx_batch *batch) {
  enter(iter);
  *batch = (mx_batch){0};
  const mx_batch *next = NULL;
  if (!iter->filled_up && (start_reading(iter) || mx_prefetcher_peek(iter->prefetcher, &next)))
    return leave(iter, -1);
  return leave(iter, next && copy_batch(next, batch));
}

int mx_data_iter_current(mx_data_iter *iter, mx_batch *batch) {
  enter(iter);
  if (!iter->batch.data)
    return leave(iter, mx_fail("there is no current batch: move to the next one first"));
  return leave(iter, copy_batch(&iter->batch, batch));
}
