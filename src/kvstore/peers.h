// The other processes that share a distributed store. kvstore/mpi/ implements this.
//
// Unless it says otherwise, each call is made by all the workers, in one order. They first compare
// what they are about to do, so a call in which they differ fails on all, with both sides named.
#pragma once

#include "kvstore/kvstore.h"
#include "kvstore/shelf.h"

typedef enum {
  MX_SHARE_NOTHING,
  MX_SHARE_ON_HOST,   // each worker stores everything, and MPI sums the pushes
  MX_SHARE_ON_DEVICE, // the same, but NCCL sums those that are on GPUs
  MX_SHARE_SHARDS,    // one worker stores each key, and applies each push as it comes
} mx_sharing;

typedef struct mx_peers mx_peers;
struct mx_peers {
  int rank, size;
  mx_kvstore_traffic traffic;

  // Stores the first worker's values.
  void (*init)(mx_builder *b, mx_peers *self, mx_args keys, mx_arrays values);
  // Pushes, and sets the `value` of each pull whose key another worker stores. Pulls are one
  // worker's own business, as are pushes to shards.
  void (*exchange)(mx_builder *b, mx_peers *self, mx_transfers pushes, mx_transfers pulls);
  // Replaces the numbers with their sums over the workers. `doing` continues "rank 0 ...".
  int (*total)(mx_peers *self, const char *doing, double *numbers, int count);
  // Stands in for a call that has failed here, with this thread's error, which it keeps.
  void (*refuse)(mx_peers *self);

  // One worker's own business: marks each rank that does not answer in time; drops the store.
  int (*find_silent)(double seconds, bool *silent);
  void (*close)(mx_peers *self);
};

// Joins the job at first use.
mx_peers *mx_peers_open(mx_shelf *shelf, mx_sharing sharing);
