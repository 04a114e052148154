// What the kernels on the parts of csr arrays share.
#pragma once

#include "array/array.h"

// Fails unless `indptr` is a vector that does not fall, and runs from 0 to `count`. The parts of
// an array always pass; this guards calls that are given other arrays.
static inline int mx_check_indptr(const mx_array *indptr, int64_t count) {
  const int64_t *starts = indptr->data, size = mx_array_size(indptr);
  bool sound = indptr->shape.ndim == 1 && size > 0 && starts[0] == 0 && starts[size - 1] == count;
  for (int64_t i = 1; i < size; i++)
    sound &= starts[i] >= starts[i - 1];
  return sound ? 0 : mx_fail("indptr does not fit the indices");
}

// The place of the first of the ascending keys that is not below `wanted`, from `begin` to `end`.
static inline int64_t mx_lower_bound(const int64_t *keys, int64_t begin, int64_t end,
                                     int64_t wanted) {
  while (begin < end) {
    int64_t middle = begin + (end - begin) / 2;
    if (keys[middle] < wanted)
      begin = middle + 1;
    else
      end = middle;
  }
  return begin;
}

// Gives an output of a dynamic kernel room for `count` elements; NULL on failure.
static inline int64_t *mx_size_vector(mx_array *output, int64_t count) {
  output->shape = MX_SHAPE(count);
  return mx_array_allocate(output) ? NULL : output->data;
}
