// The random choices of iterators. Each is a function of a seed, a purpose and a position.
#pragma once

#include <string.h>

#include "base/table.h"
#include "kernels/philox.h"

typedef enum { MX_DRAW_ORDER, MX_DRAW_PIECES, MX_DRAW_AUGMENTATION } mx_draw_purpose;

static inline mx_random_stream mx_draws_for(mx_draw_purpose purpose, int64_t seed, int64_t part,
                                            int64_t pass, int64_t place) {
  uint64_t key = mx_hash_mix(mx_hash_mix(purpose + 1, seed), part);
  return mx_random_stream_of((mx_random_key){key, pass}, place);
}

static inline double mx_draw_between(mx_random_stream *draws, double low, double high) {
  return low + (high - low) * mx_random_fraction(draws);
}

static inline double mx_draw_within(mx_random_stream *draws, double reach) {
  return mx_draw_between(draws, -reach, reach);
}

// Both ends are included.
static inline int64_t mx_draw_whole(mx_random_stream *draws, int64_t low, int64_t high) {
  return low + (int64_t)(mx_random_bits(draws) % (uint64_t)(high - low + 1));
}

static inline bool mx_draw_chance(mx_random_stream *draws, double chance) {
  return mx_random_fraction(draws) < chance;
}

// For items of up to 32 bytes.
static inline void mx_draw_order(mx_random_stream *draws, void *items, int64_t count, size_t size) {
  for (char spare[32], *bytes = items; count > 1; count--) {
    char *last = bytes + (count - 1) * size,
         *other = bytes + mx_draw_whole(draws, 0, count - 1) * size;
    memcpy(spare, last, size);
    memmove(last, other, size);
    memcpy(other, spare, size);
  }
}
