// Random bits as a pure function of a call's key and a position: Philox4x32-10, from Salmon,
// Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
#pragma once

#include "array/device.h"
#include "base/literal.h"
#include "base/threads.h"

typedef struct {
  uint32_t word[4];
} mx_philox_block;

// Each word is the low half of a 64-bit variable, so that vector code never repacks its lanes.
MX_INLINE mx_philox_block mx_philox(uint64_t key, uint64_t counter_low, uint64_t counter_high) {
  uint64_t a = counter_low, b = counter_low >> 32, c = counter_high, d = counter_high >> 32;
  uint64_t key_low = key, key_high = key >> 32;
#pragma GCC unroll 10
  for (int step = 0; step < 10; step++) {
    uint64_t first = (a & UINT32_MAX) * 0xD2511F53U, second = (c & UINT32_MAX) * 0xCD9E8D57U;
    a = second >> 32 ^ b ^ key_low;
    b = second;
    c = first >> 32 ^ d ^ key_high;
    d = first;
    key_low += 0x9E3779B9U;
    key_high += 0xBB67AE85U;
  }
  return MX_LITERAL(mx_philox_block, {(uint32_t)a, (uint32_t)b, (uint32_t)c, (uint32_t)d});
}

// Block `index` of a call, for samplers that need a fixed number of bits for each element.
MX_INLINE mx_philox_block mx_random_block(mx_random_key key, int64_t index) {
  return mx_philox(key.seed, (uint64_t)index, key.call);
}

// One element's own endless supply of bits, for samplers that reject and try again.
typedef struct {
  mx_random_key key;
  int64_t element;
  uint64_t drawn;
  mx_philox_block block;
} mx_random_stream;

MX_INLINE mx_random_stream mx_random_stream_of(mx_random_key key, int64_t element) {
  return MX_LITERAL(mx_random_stream, .key = key, .element = element);
}

// The counter is full, so each further block of an element takes another key.
static inline uint64_t mx_random_bits(mx_random_stream *stream) {
  uint64_t drawn = stream->drawn++, half = drawn % 2;
  if (half == 0)
    stream->block = mx_philox(stream->key.seed + drawn / 2 * 0x9E3779B97F4A7C15U,
                              (uint64_t)stream->element, stream->key.call);
  const uint32_t *word = stream->block.word; // constant subscripts let it stay in registers
  return half ? (uint64_t)word[2] << 32 | word[3] : (uint64_t)word[0] << 32 | word[1];
}

// Uniform between 0 and 1, and never either.
static inline double mx_random_fraction(mx_random_stream *stream) {
  return ((double)(mx_random_bits(stream) >> 12) + 0.5) * 0x1p-52;
}
