#pragma once

#include <stdint.h>

enum { MX_COUNT_THREADS = 256, MX_FLAGS_EACH = 4, MX_MOST_SHARED_BINS = 4096 };

// Each block takes `stretch` neighbouring elements of the mask.
typedef struct {
  const uint8_t *mask;
  int64_t size, stretch;
  int64_t *counts; // for each block
  int64_t *positions;
} mx_nonzero_job;

typedef struct {
  const void *data, *edges;
  int64_t size, bins;
  unsigned long long *counts; // zeros
  int *flag;                  // set if the edges are out of order
} mx_bins_job;
