#pragma once

#include "kernels/sampler.h"

typedef struct {
  mx_random_key key;
  void *data;
  int64_t count;
} mx_samples;

typedef struct {
  mx_samples samples;
  mx_sampling sampling;
  int *flag; // set if a parameter is out of range
} mx_draw_job;

typedef struct {
  mx_samples samples;
  mx_dropping dropping;
} mx_dropout_job;

typedef struct {
  mx_samples samples;
  uint64_t low, width;
} mx_randint_job;

enum { MX_WEIGHTS_EACH = 4 }; // that a thread adds at a time

typedef struct {
  mx_samples samples;
  int64_t rows, categories, each; // the last two are the lengths of a row of weights and of samples
  const void *weights;
  double *totals; // each row's running totals
  int *flag;      // set if a weight or a sum is out of range
} mx_lottery_job;
