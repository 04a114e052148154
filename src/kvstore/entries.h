// The arrays of a KVStore, by key. An entry stays until the table is freed. Any thread may call.
#pragma once

#include "array/array.h"

typedef struct {
  mx_arg key;
  mx_shape shape;
  mx_device device;
  mx_array *value;               // reach it through mx_store_entry_value and mx_store_entry_replace
  MX_LIST(mx_array *) residuals; // of compression
  int number, owner; // in a store of shards: its place among the keys, and the rank that has it
} mx_store_entry;

typedef struct {
  void *root;
} mx_store_entries; // all zeros is an empty table

// Adds a copy of each value, or, on failure, none. The copies are on `device`, unless it is unset.
int mx_store_entries_add(mx_store_entries *entries, mx_args keys, mx_arrays values,
                         mx_device device);

// The entry of a key, which must have the shape of `array`; NULL, with an error, otherwise.
mx_store_entry *mx_store_entries_find(mx_store_entries *entries, const mx_arg *key,
                                      const mx_array *array);

void mx_store_entries_free(mx_store_entries *entries);

// The stored array, retained.
mx_array *mx_store_entry_value(mx_store_entry *entry);
void mx_store_entry_replace(mx_store_entry *entry, mx_array *value);

// Orders valid keys, as strcmp does.
int mx_key_compare(const mx_arg *a, const mx_arg *b);

// Puts "key 3: " before the error message, and returns -1.
int mx_fail_at_key(const mx_arg *key);

// A copy with no history, in the same storage type.
mx_array *mx_array_copy_on(const mx_array *array, mx_device device);
