#pragma once

#include "base/shape.h"

// A block has at most this many threads, and a processor holds this many blocks at once.
enum { MX_CHANNEL_THREADS = 256, MX_CHANNEL_BLOCKS = 4 };

// What is summed over each channel: the data; its distances from a shift, and their squares; or
// the head, and its products with the centred data.
enum { MX_CHANNEL_TOTALS, MX_CHANNEL_MOMENTS, MX_CHANNEL_GRADIENTS };

typedef struct {
  double first, second;
} mx_channel_sums;

// The data is (outer, channels, inner), and `count` is outer * inner. The vectors are of the wide
// type, and what a task does not use is NULL.
typedef struct {
  int64_t channels, inner, count;
  double eps;
  bool from_batch;
  const void *data, *head, *gamma, *beta;
  void *mean, *variance, *output, *for_gamma, *for_beta;
  mx_channel_sums *partial; // (parts, channels)
  int64_t parts;
} mx_channels_job;
