// A trial is one of an operator's calls in the spec, changed in one way or several. It follows
// from the entry, a seed and its number, so any trial can be made again.
#pragma once

#include <stdio.h>

#include "../c/spec_data.h"
#include "op/op.h"

enum { MOST_INPUTS = 64, MOST_PARAMS = 64 };

// An array may have any shape, but only so many elements exist. A larger one is only inferred, or
// is sparse and stores nothing.
enum { MOST_ELEMENTS = 1 << 16 };

typedef struct {
  const json_t *source; // its values or domain in the spec; NULL if it is absent
  mx_shape shape;
  mx_dtype dtype;
  mx_stype stype;
  enum { NO_ELEMENT, ONE_ELEMENT, SOME_ELEMENTS, ALL_ELEMENTS } odd_at;
  mx_number odd;
  bool repeats; // it is the same array as the input before it
} trial_input;

typedef struct {
  const json_t *entry;
  const mx_op *op;
  trial_input inputs[MOST_INPUTS];
  int input_count;
  json_t *params;
  bool training, fast, np_shape;
  bool wild; // it has values for which two correct kernels may differ much
  uint64_t random;
} trial;

// The first trials make each single change once, and the rest combine several.
int trial_count(const json_t *entry);
void trial_make(trial *t, const json_t *entry, int seed, int number);
void trial_free(trial *t);
void trial_describe(const trial *t, FILE *stream);

// A parameter's value as text, which the caller frees.
char *trial_text(const json_t *value);

static inline int pick(uint64_t *random, size_t count) {
  return (int)(random_fraction(random) * (double)count);
}

// What the running trial is doing, and how all have ended so far.
typedef struct {
  const char *stage;
  long results, errors, aliased, inferred, planned;
} trial_log;

// NULL, or the promise that was broken.
const char *trial_run(const trial *t, trial_log *log);
