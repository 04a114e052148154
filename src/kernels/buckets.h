// The pass that sorts by one digit, of which bucket and radix sorts are made.
#pragma once

#include <stdint.h>
#include <string.h>

typedef struct {
  uint64_t key;
  int64_t position;
} mx_keyed;

// Deals the items, in a stable order, by the `bits` bits of their keys from `shift` up. `ends` has
// room for one more than the buckets, and is left with where each ends in `to`.
static inline void mx_deal(mx_keyed *to, const mx_keyed *from, int64_t count, int shift, int bits,
                           int64_t *ends) {
  uint64_t buckets = UINT64_C(1) << bits;
  memset(ends, 0, (buckets + 1) * sizeof *ends);
  for (int64_t i = 0; i < count; i++)
    ends[(from[i].key >> shift) % buckets + 1]++;
  for (uint64_t bucket = 1; bucket < buckets; bucket++)
    ends[bucket] += ends[bucket - 1];
  for (int64_t i = 0; i < count; i++)
    to[ends[(from[i].key >> shift) % buckets]++] = from[i];
}
