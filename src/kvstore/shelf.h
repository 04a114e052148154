// What a KVStore holds: its arrays, and what a push does to them. It is counted apart from the
// store, since other workers may go on using a shard after its own worker has dropped the store.
#pragma once

#include "exec/eager.h"
#include "kvstore/entries.h"

typedef struct {
  mx_object object;
  mx_store_entries entries;
  mx_device home;   // of the stored arrays; unset for the device of each one's first value
  bool uses_nccl;   // to sum arrays that are on GPUs
  double threshold; // of two-bit compression, or 0 without it
  _Atomic(struct mx_shared_updater *) updater;
} mx_shelf;

mx_shelf *mx_shelf_new(mx_device home, bool uses_nccl);

// Takes over the updater, even on failure. One whose `call` is NULL removes the present one.
int mx_shelf_set_updater(mx_shelf *shelf, mx_updater updater);

// The arrays that one call gives for one key.
typedef struct {
  mx_store_entry *entry;
  mx_arrays arrays;
  mx_array *value; // for a push, the sum over all workers; for a pull, what is stored
  mx_array *rows;  // the only ones that a pull wants, or NULL
} mx_transfer;

// In the order of their keys.
typedef struct {
  mx_transfer *items;
  int count;
} mx_transfers;

// The sum of arrays of one shape and dtype, on the first one's device. It may be that array.
mx_array *mx_shelf_sum(mx_builder *b, const mx_shelf *shelf, mx_arrays arrays);

// What is stored, or with `rows` just those of it, as a row_sparse array.
mx_array *mx_shelf_fetch(mx_builder *b, mx_store_entry *entry, mx_array *rows);

// Hands a sum to the updater, or without one stores it. If it is `lent`, a copy is stored.
void mx_shelf_apply(mx_builder *b, mx_shelf *shelf, mx_store_entry *entry, mx_array *sum,
                    bool lent);
