// KVStore: arrays under keys, through which several devices sum gradients and share weights.
//
// A key is an mx_arg of kind MX_ARG_INT or MX_ARG_TEXT, and one store holds keys of one kind. Calls
// take a key for each array; a key is repeated to give it several. An init, push or pull checks all
// its arguments before it changes anything, and nothing is recorded for autograd. Any thread may
// call, but pushes to one key that meet in an updater are the caller's to order.
//
// A distributed store is shared by the workers of an MPI job. They all make it, initialize its keys
// and, unless it is asynchronous, push to it, in one order. A call in which they differ fails on
// all, and one that a worker never comes to fails after MXNET_KVSTORE_TIMEOUT seconds.
#pragma once

#include "array/array.h"

// `type` is "local", "device", "nccl", "dist_sync", "dist_device_sync", "dist_async" or one of
// their other names, in any case. Release the store with mx_release.
mx_kvstore *mx_kvstore_new(const char *type);

// The type in lower case, valid as long as the store.
const char *mx_kvstore_type(const mx_kvstore *store);

// This process's place among those that share the store, their number, and a wait for them all.
int mx_kvstore_rank(const mx_kvstore *store);
int mx_kvstore_size(const mx_kvstore *store);
int mx_kvstore_barrier(mx_kvstore *store);

// Whether each worker's pushes are applied on their own.
bool mx_kvstore_is_async(const mx_kvstore *store);

// Replaces the numbers with their sums over the workers. `doing` names the occasion, as in "is at a
// barrier", in the error that a worker out of step causes.
int mx_kvstore_total(mx_kvstore *store, const char *doing, double *numbers, int count);

// Sets a flag for each rank: whether it has not answered within the time.
int mx_kvstore_find_silent(mx_kvstore *store, double seconds, bool *silent);

// What this worker's pushes have handed to MPI or NCCL so far.
typedef struct {
  int64_t buckets, bytes;
  int64_t early, redone; // buckets that began during a backward pass, and that were sent again
} mx_kvstore_traffic;
mx_kvstore_traffic mx_kvstore_traffic_of(const mx_kvstore *store);

// Waits for the other workers to end too, serving their pushes and pulls meanwhile. It runs by
// itself at exit or in MPI_Finalize; a binding calls it earlier, while its updaters still work.
int mx_kvstore_leave_job(void);

// Fails, with an explanation, in a process that was started as a parameter server or scheduler.
int mx_kvstore_check_role(void);

// Takes over the updater, even on failure. One whose `call` is NULL removes the present one.
int mx_kvstore_set_updater(mx_kvstore *store, mx_updater updater);

// `settings` are keys and values by turns. The "type" is "2bit", with a "threshold", or "none".
int mx_kvstore_set_compression(mx_kvstore *store, mx_strings settings);

// Stores a copy of each value under a new key, and so fixes that key's shape. Of several workers'
// values, the first one's are stored.
int mx_kvstore_init(mx_kvstore *store, mx_args keys, mx_arrays values);

// Sums each key's values. The updater is given the sum; without one, the sum is stored.
int mx_kvstore_push(mx_kvstore *store, mx_args keys, mx_arrays values);

// Replaces this worker's stored arrays without the updater. Shards, which all workers share, stay.
int mx_kvstore_overwrite(mx_kvstore *store, mx_args keys, mx_arrays values);

// Copies the stored arrays into `out`, which may be on any devices and of any dtypes.
int mx_kvstore_pull(mx_kvstore *store, mx_args keys, mx_arrays out);

// The same, but it leaves the sparse arrays among `out` as they are.
int mx_kvstore_pull_dense(mx_kvstore *store, mx_args keys, mx_arrays out);

// Leaves in each row_sparse array of `out` just the stored rows that its array of `rows` lists, in
// any order and with repeats. The cost follows their number.
int mx_kvstore_pull_rows(mx_kvstore *store, mx_args keys, mx_arrays out, mx_arrays rows);

// A push, or an init, followed by a pull. `out` may hold the same arrays as `values`.
int mx_kvstore_pushpull(mx_kvstore *store, mx_args keys, mx_arrays values, mx_args out_keys,
                        mx_arrays out);
int mx_kvstore_broadcast(mx_kvstore *store, mx_args keys, mx_arrays values, mx_args out_keys,
                         mx_arrays out);
