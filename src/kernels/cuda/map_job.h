#pragma once

#include "kernels/loop.h"

enum { MX_MAP_SCALARS = 48 };

// A parameter, in the type that its operator computes in.
typedef union {
  float as_float32;
  double as_float64;
  int64_t as_int64;
} mx_scalar;

// A thread computes a few neighbouring positions. The masks have a bit for each operand.
typedef struct {
  int64_t count;
  unsigned dense;    // its offset is the position
  unsigned packed;   // a thread's elements of it are side by side, and aligned
  unsigned repeated; // they are all the same one
  void *operands[MX_LOOP_OPERANDS];
  mx_scalar scalars[MX_MAP_SCALARS];
  mx_loop loop;
} mx_map_job;

// Calls of one operator on several groups of dense operands. Each block along y takes a group.
enum { MX_BATCH_GROUPS = 24, MX_BATCH_OPERANDS = 6, MX_BATCH_SCALARS = 8 };
typedef struct {
  int64_t count;
  unsigned packed;
  void *operands[MX_BATCH_OPERANDS];
  mx_scalar scalars[MX_BATCH_SCALARS];
} mx_map_group;

typedef struct {
  mx_map_group groups[MX_BATCH_GROUPS];
} mx_map_batch_job;
