// Threads that fill a bounded queue with the batches of one epoch of a source. The batches, and
// which failure is reported, do not depend on the threads' number or timing.
#pragma once

#include "array/array.h"
#include "io/source.h"

typedef struct {
  mx_array *data, *label; // NULL after the last batch of an epoch
  uint64_t *index;        // for each sample
  int64_t pad;            // how many samples at the end only fill it up
  mx_position after;      // where the source stood after it
} mx_batch;

// Releases what a batch holds, and empties it.
void mx_batch_clear(mx_batch *batch);

typedef struct mx_prefetcher mx_prefetcher;

// Borrows the source until it is stopped. `resumed` says that the epoch began before `from`.
mx_prefetcher *mx_prefetcher_start(mx_source *source, mx_position from, bool resumed);
void mx_prefetcher_stop(mx_prefetcher *self); // accepts NULL

// Both wait for the next batch. The first lends it, or gives NULL at the end; the second takes it.
// After a failure they fail again.
int mx_prefetcher_peek(mx_prefetcher *self, const mx_batch **batch);
int mx_prefetcher_take(mx_prefetcher *self, mx_batch *batch);
