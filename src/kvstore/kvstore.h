// KVStore: arrays under keys, through which several devices sum gradients and share weights.
//
// A key is an mx_arg of kind MX_ARG_INT or MX_ARG_TEXT, and one store holds keys of one kind. Calls
// take a key for each array; a key is repeated to give it several. An init, push or pull checks all
// its arguments before it changes anything, and nothing is recorded for autograd. Any thread may
// call, but pushes to one key that meet in an updater are the caller's to order.
#pragma once

#include "array/array.h"

// `type` is "local", "device", or an older name such as "local_allreduce_cpu", in any case.
// Release the store with mx_release.
mx_kvstore *mx_kvstore_new(const char *type);

// The type in lower case, valid as long as the store.
const char *mx_kvstore_type(const mx_kvstore *store);

// This process's place among those that share the store, their number, and a wait for them all.
int mx_kvstore_rank(const mx_kvstore *store);
int mx_kvstore_size(const mx_kvstore *store);
int mx_kvstore_barrier(mx_kvstore *store);

// Takes over the updater, even on failure. One whose `call` is NULL removes the present one.
int mx_kvstore_set_updater(mx_kvstore *store, mx_updater updater);

// `settings` are keys and values by turns. Only the type "none" is accepted.
int mx_kvstore_set_compression(mx_kvstore *store, mx_strings settings);

// Stores a copy of each value under a new key, and so fixes that key's shape.
int mx_kvstore_init(mx_kvstore *store, mx_args keys, mx_arrays values);

// Sums each key's values. The updater is given the sum; without one, the sum is stored.
int mx_kvstore_push(mx_kvstore *store, mx_args keys, mx_arrays values);

// Copies the stored arrays into `out`, which may be on any devices and of any dtypes.
int mx_kvstore_pull(mx_kvstore *store, mx_args keys, mx_arrays out);

// A push, or an init, followed by a pull. `out` may hold the same arrays as `values`.
int mx_kvstore_pushpull(mx_kvstore *store, mx_args keys, mx_arrays values, mx_args out_keys,
                        mx_arrays out);
int mx_kvstore_broadcast(mx_kvstore *store, mx_args keys, mx_arrays values, mx_args out_keys,
                         mx_arrays out);
