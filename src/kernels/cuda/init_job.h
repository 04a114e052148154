#pragma once

#include "base/dtype.h"

typedef struct {
  void *output;
  int64_t size, repeat;
  mx_number start, step;
} mx_sequence_job;

// Each block along y takes an array.
enum { MX_RESET_BATCH = 128, MX_RESET_WORD = 16 };
typedef struct {
  char *data[MX_RESET_BATCH];
  int64_t bytes[MX_RESET_BATCH];
} mx_reset_job;
