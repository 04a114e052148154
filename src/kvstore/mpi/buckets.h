// The arrays of one push, laid end to end in a few side buffers, each of which is summed over the
// workers by one all-reduce. All workers lay them out alike, and start them in their order.
#pragma once

#include "kvstore/mpi/channel.h"

typedef struct {
  mx_shape shape;
  mx_dtype dtype;
  int bucket;
  int64_t offset;
} mx_slot;

typedef struct {
  mx_dtype dtype; // that it is summed in
  int64_t size;
  mx_array *buffer; // NULL until it is needed
  MPI_Request request;
} mx_bucket;

typedef struct {
  mx_object object;
  mx_device device;
  MPI_Comm comm;  // the world's, unless the buckets may start at different times
  mx_slot *slots; // one for each key, in the order of the push
  int slot_count;
  MX_LIST(mx_bucket) buckets;
  int started; // how many buckets' all-reduces have begun in this round
} mx_buckets;

// `order` lists the pushes as they are to travel; NULL keeps their own order.
mx_buckets *mx_buckets_new(mx_transfers pushes, const int *order, mx_device device,
                           int64_t bucket_bytes);

// A view of a slot in its bucket's buffer, and the same filled with a value or added to.
mx_array *mx_buckets_view(mx_builder *b, mx_buckets *all, int slot);
void mx_buckets_fill(mx_builder *b, mx_buckets *all, int slot, mx_array *value, bool adds);

// Starts one bucket's all-reduce. A buffer that was never filled is sent as zeros.
int mx_buckets_start(mx_buckets *all, int index, mx_channel *channel);

// Starts the next ones until `count` have begun, and waits for them.
int mx_buckets_finish(mx_buckets *all, int count, mx_channel *channel);

// Sums buckets that hold the signs of two-bit compression.
void mx_buckets_sum_signs(mx_builder *b, mx_buckets *all, mx_channel *channel);

// Lets go of the buffers, which views may keep alive, and begins a new round.
void mx_buckets_clear(mx_buckets *all);
