// The iterators of spec/iterators.yaml. One is a counted object, which threads may share, and
// which goes on in a forked child from where it stood.
#pragma once

#include "io/prefetch.h"
#include "op/op.h"

typedef struct {
  mx_op schema; // its name and parameters, in the form that op/params.h works on
  mx_source *(*open)(const void *params);
  const char *doc;
  const char *const *names, *const *types, *const *docs; // of the parameters, for MXNet's C API
} mx_data_iter_kind;

// Generated.
extern const mx_data_iter_kind *const mx_data_iter_kinds[];
extern const int mx_data_iter_kind_count;

// NULL, with an error that lists the choices, if there is none.
const mx_data_iter_kind *mx_data_iter_kind_find(const char *name);

// Both wait for the first batch, so that a wrong file or shape fails here. The first takes the
// parameters in their declared order, and the second by name, as text.
mx_data_iter *mx_data_iter_new(const mx_data_iter_kind *kind, mx_args args);
mx_data_iter *mx_data_iter_from_text(const mx_data_iter_kind *kind, int count,
                                     const char *const *keys, const char *const *values);

// Starts the next epoch, unless this one stands at the very start of the data.
int mx_data_iter_reset(mx_data_iter *iter);

// The next batch, for mx_batch_clear; an empty one at the end of the epoch. Its arrays are never
// written again. After a failure it fails until a reset.
int mx_data_iter_next(mx_data_iter *iter, mx_batch *batch);

// The latest batch again. Fails if there is none.
int mx_data_iter_current(mx_data_iter *iter, mx_batch *batch);

// The next batch, which stays the next.
int mx_data_iter_peek(mx_data_iter *iter, mx_batch *batch);
