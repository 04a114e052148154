// What the two kinds of distributed store share. A channel has a communicator of its own, and
// outlives its store: it is retired by all workers together, once all have dropped the store.
#pragma once

#include <stdio.h>

#include "kvstore/mpi/meeting.h"
#include "kvstore/peers.h"

typedef struct mx_channel mx_channel;
struct mx_channel {
  mx_peers peers;
  mx_shelf *shelf;
  mx_sharing sharing;
  int number; // the same on all workers
  MPI_Comm comm;
  int64_t bucket_bytes;
  atomic_bool closed;
  mx_channel *older;

  // These are called with the world entered. The first frees what it can of a dropped store, and
  // may be NULL. The second ends all traffic, with the other workers, and frees `state`.
  void (*shrink)(mx_channel *self);
  void (*retire)(mx_builder *b, mx_channel *self);
  void *state;
};

// The latest channel that is not retired. The world must be entered.
mx_channel *mx_channel_newest(void);

// Writes a line such as "pushes key 3 as float32 of shape (2, 5)".
void mx_channel_describe(FILE *stream, const char *verb, const mx_arg *key, const mx_array *array);

// Fills in what is particular to a kind.
int mx_lockstep_start(mx_channel *channel);
int mx_shards_start(mx_channel *channel);

// Adds the first worker's values to the shelf. The world must be entered.
void mx_channel_init(mx_builder *b, mx_channel *channel, mx_args keys, mx_arrays values);
