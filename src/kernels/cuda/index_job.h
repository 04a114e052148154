#pragma once

#include "kernels/indexed.h"

// Kernels look at an index's dtype as they run, which spares an instance for each.
typedef struct {
  const void *data;
  mx_dtype dtype;
  int64_t count;
} mx_index_list;

typedef struct {
  mx_indexed at;
  mx_index_list index;
  // For a put: a hash table with 2^table_bits slots, or NULL if no index can repeat. A slot is 0,
  // or one more than the number of the last index that aims at some place.
  unsigned long long *table;
  int table_bits;
} mx_index_job;

// The flag is set unless each index is from `least` to size - 1.
typedef struct {
  mx_index_list index;
  int64_t least, size;
  int64_t *positions; // NULL, or gets the indices, with `size` added to the negative ones
  int *flag;
} mx_index_check_job;

typedef struct {
  mx_index_list index;
  int64_t depth, element;
  void *rows;
} mx_one_hot_job;

typedef struct {
  const void *totals;
  void *output;
  int64_t count;
} mx_narrowing_job;
