// What an iterator implements: a source of samples that is read in order, one pass after another.
// io/prefetch.h makes batches of them. A source is a counted object.
#pragma once

#include "base/dtype.h"
#include "base/object.h"
#include "base/shape.h"

typedef struct {
  int64_t pass, done; // `done` counts the samples of the pass that come before
} mx_position;

typedef struct {
  void *data, *label; // its rows of a batch; an mx_features for each that is csr
  uint64_t index;     // its number or id, which `read` sets
  mx_position position;
  int worker; // below the source's `threads`, and the same in `read` and `finish`
} mx_sample;

typedef struct {
  int64_t size, ahead; // in samples, and in batches
  // How a pass's last batch is filled up, if at all.
  enum { MX_FILL_FROM_NEXT_PASS, MX_FILL_WITH_ZEROS, MX_DROP_UNFILLED } last;
} mx_batching;

// From the parameters that most iterators have.
#define MX_BATCHING(params) \
  ((mx_batching){(params)->batch_size, (params)->prefetch_buffer, \
                 (params)->round_batch ? MX_FILL_FROM_NEXT_PASS : MX_FILL_WITH_ZEROS})

typedef struct mx_source mx_source;
struct mx_source {
  mx_object object;
  const char *path;                 // for messages
  mx_shape data_shape, label_shape; // of one sample
  mx_dtype data_dtype, label_dtype;
  bool data_is_csr, label_is_csr; // only with one thread and no `finish`
  mx_batching batching;
  int threads;

  // One thread at a time calls these. What they give depends on the position alone.
  int (*rewind)(mx_source *source, int64_t pass); // may be NULL
  int (*read)(mx_source *source, mx_sample *sample, bool *found);
  // The part of a sample's work that threads do side by side. May be NULL.
  int (*finish)(mx_source *source, mx_sample *sample);
};
