// What the kernels that read and write at indices share. CUDA kernels include this too.
#pragma once

#include "base/dtype.h"

struct mx_call;

// What becomes of an index outside its axis.
typedef enum { MX_CLIP, MX_WRAP, MX_RAISE } mx_bounds;

// Elements move between `whole`, (outer, size, inner), and `part`, (outer, count, inner).
typedef struct {
  int64_t outer, size, count, inner;
  int64_t outer_stride; // of the index
  bool whole_rows;      // one position serves `inner` elements
  mx_bounds bounds;
  void *whole, *part;
  size_t element_size;
} mx_indexed;

// For a call of _gather, _scatter_add or _scatter_put. The index is the second input of each.
mx_indexed mx_indexed_describe(const struct mx_call *call);

// Truncates. Values too large for int64 become its ends, and NaN the lower one.
static inline int64_t mx_index_from_real(double value) {
  return value >= 0x1p63 ? INT64_MAX : mx_truncate(value);
}

// From 0 to size - 1. MX_RAISE clips, so that an index that is yet to be refused does no harm.
static inline int64_t mx_index_within(int64_t index, int64_t size, mx_bounds bounds) {
  if (index >= 0 && index < size)
    return index;
  if (bounds != MX_WRAP)
    return index < 0 ? 0 : size - 1;
  return index % size + (index % size < 0 ? size : 0);
}
