// The jobs of kernels that give each line to a team of threads.
#pragma once

#include "kernels/lines.h"

enum { MX_LARGEST_TEAM = 1024 };

// The elements of each input that a thread keeps, given their size once widened. The largest team
// has 64 registers for each thread, and elements that are read singly need more for addresses.
#define MX_HELD(wide_size, packed) (((packed) ? 64 : 32) / (int)(wide_size))

// The arrays all have the shape of `lines`. The second input may be NULL.
typedef struct {
  mx_lines lines;
  const void *inputs[2];
  void *output;
} mx_line_arrays;

typedef struct {
  mx_line_arrays arrays;
  double scale;
  bool logarithm;
  const int64_t *lengths; // may be NULL
} mx_softmax_job;

typedef struct {
  mx_line_arrays arrays;
  double eps;
  void *means, *stds;
} mx_standardize_job;

// The blocks along y each search a part of every line, and `found` is (outer, parts, inner). A
// second launch takes that as its `candidates`, and chooses among them.
typedef struct {
  mx_lines lines, searched; // of `input`; of `candidates` if there are any, or else of `input`
  const void *input;
  const int64_t *candidates;
  int64_t *found;
  bool smallest;
} mx_extreme_job;
