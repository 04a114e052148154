// A hash table from addresses to indices, for walking graphs without marking their nodes.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
  struct mx_table_slot {
    const void *key;
    int value;
  } *slots;
  size_t count, capacity;
} mx_table; // all zeros is an empty table

// The value under `key`, or -1.
int mx_table_get(const mx_table *table, const void *key);
int mx_table_put(mx_table *table, const void *key, int value);
void mx_table_free(mx_table *table);

// Folds one word into a running hash.
static inline uint64_t mx_hash_mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
  return hash ^ (hash >> 32);
}
