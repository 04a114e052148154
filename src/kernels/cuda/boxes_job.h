#pragma once

#include <stdint.h>

enum { MX_BOX_THREADS = 1024 };

typedef struct {
  const void *corners, *classes, *valid;
  void *kept;
  int64_t images, count; // of each image's boxes
  double overlap_limit;
  int64_t most_survivors; // if positive
} mx_boxes_job;
