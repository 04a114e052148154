#include "kvstore/mpi/buckets.h"

#include "kvstore/compression.h"
#include "op/formula.h"
#include "ops/broadcast.h"
#include "ops/core.h"

// MPI has no 16-bit floats, and sums of many of them would lose too much.
static mx_dtype summed_as(mx_dtype dtype) {
  return dtype == MX_BOOL                              ? MX_INT32
         : dtype == MX_FLOAT16 || dtype == MX_BFLOAT16 ? MX_FLOAT32
                                                       : dtype;
}

static MPI_Datatype mpi_type_of(mx_dtype dtype) {
  const MPI_Datatype types[] = {[MX_FLOAT32] = MPI_FLOAT, [MX_FLOAT64] = MPI_DOUBLE,
                                [MX_UINT8] = MPI_UINT8_T, [MX_INT32] = MPI_INT32_T,
                                [MX_INT8] = MPI_INT8_T,   [MX_INT64] = MPI_INT64_T};
  return types[dtype];
}

void mx_buckets_clear(mx_buckets *all) {
  for (int i = 0; i < all->buckets.count; i++) {
    mx_release(all->buckets.items[i].buffer);
    all->buckets.items[i].buffer = NULL;
  }
  all->started = 0;
}

static void destroy_buckets(void *self) {
  mx_buckets *all = self;
  mx_buckets_clear(all);
  free(all->buckets.items);
  free(all->slots);
  free(all);
}

static int place(mx_buckets *all, mx_slot *slot, const mx_array *array, int64_t bucket_bytes) {
  mx_dtype dtype = summed_as(array->dtype);
  int64_t size = mx_array_size(array), room = bucket_bytes / (int64_t)mx_dtype_size(dtype);
  const mx_bucket *last = all->buckets.count ? &all->buckets.items[all->buckets.count - 1] : NULL;
  if (!last || last->dtype != dtype || last->size + size > room)
    MX_TRY(MX_PUSH(&all->buckets, (mx_bucket){dtype}));
  mx_bucket *bucket = &all->buckets.items[all->buckets.count - 1];
  *slot = (mx_slot){array->shape, array->dtype, all->buckets.count - 1, bucket->size};
  bucket->size += size;
  return 0;
}

mx_buckets *mx_buckets_new(mx_transfers pushes, const int *order, mx_device device,
                           int64_t bucket_bytes) {
  mx_buckets *all = mx_object_new(sizeof *all, destroy_buckets);
  bool failed = !all || !(all->slots = MX_NEW(mx_slot, pushes.count));
  for (int i = 0; !failed && i < pushes.count; i++) {
    int slot = order ? order[i] : i;
    failed = place(all, &all->slots[slot], pushes.items[slot].arrays.items[0], bucket_bytes);
  }
  if (failed) {
    mx_release(all);
    return NULL;
  }
  all->device = device;
  all->comm = mx_world.comm;
  all->slot_count = pushes.count;
  return all;
}

static mx_array *new_vector(int64_t size, mx_dtype dtype, mx_device device) {
  return mx_array_new(&(mx_shape){.ndim = 1, .dim = {size}}, dtype, device);
}

mx_array *mx_buckets_view(mx_builder *b, mx_buckets *all, int slot) {
  if (b->failed)
    return &mx_placeholder;
  const mx_slot *at = &all->slots[slot];
  mx_bucket *bucket = &all->buckets.items[at->bucket];
  if (!bucket->buffer)
    bucket->buffer = new_vector(bucket->size, bucket->dtype, all->device);
  mx_array *view = mx_builder_hold(b, bucket->buffer ? mx_array_alias(bucket->buffer) : NULL);
  if (!view)
    return &mx_placeholder;
  view->shape = at->shape;
  view->data = (char *)view->data + at->offset * mx_dtype_size(view->dtype);
  return view;
}

void mx_buckets_fill(mx_builder *b, mx_buckets *all, int slot, mx_array *value, bool adds) {
  mx_array *view = mx_buckets_view(b, all, slot);
  if (adds && !b->failed) {
    mx_array *terms[] = {view, mx_fn_cast_to(b, value, view->dtype)};
    value = view; // in place
    mx_apply(b, &(mx_call){&mx_def_elemwise_add, NULL, terms, &value, 2, .out_count = 1});
  }
  if (!b->failed && value->data != view->data)
    mx_builder_check(b, mx_array_convert(view, value));
}

int mx_buckets_start(mx_buckets *all, int index, mx_channel *channel) {
  mx_bucket *bucket = &all->buckets.items[index];
  if (!bucket->buffer && (!(bucket->buffer = new_vector(bucket->size, bucket->dtype, MX_HOST)) ||
                          mx_array_zero(bucket->buffer)))
    return mx_world_break();
  channel->peers.traffic.buckets++;
  channel->peers.traffic.bytes += (int64_t)mx_array_bytes(bucket->buffer);
  return MX_MPI(MPI_Iallreduce_c, MPI_IN_PLACE, bucket->buffer->data, bucket->size,
                mpi_type_of(bucket->dtype), MPI_SUM, all->comm, &bucket->request);
}

int mx_buckets_finish(mx_buckets *all, int count, mx_channel *channel) {
  for (; all->started < count; all->started++)
    MX_TRY(mx_buckets_start(all, all->started, channel));
  for (int i = 0; i < count; i++)
    MX_TRY(mx_world_wait(&all->buckets.items[i].request));
  return 0;
}

// Each worker is sent everyone's signs for its own share of the bucket, adds them up, and sends
// the totals to all, in a byte each if that can hold them.
static void sum_signs(mx_builder *b, mx_bucket *bucket, mx_channel *channel) {
  int64_t workers = mx_world.size, share_bytes = (bucket->size + 4 * workers - 1) / (4 * workers);
  int64_t share = 4 * share_bytes;
  mx_dtype narrow = workers <= INT8_MAX ? MX_INT8 : MX_INT32;
  int64_t total_bytes = share * (int64_t)mx_dtype_size(narrow);
  const mx_array *packed = mx_compression_pack(b, bucket->buffer, workers * share_bytes);
  uint8_t *received = mx_builder_alloc(b, workers, share_bytes);
  int32_t *tally = mx_builder_alloc(b, share, sizeof *tally);
  char *totals = mx_builder_alloc(b, workers, total_bytes);
  if (b->failed ||
      !mx_builder_check(b, MX_MPI_AWAIT(MPI_Ialltoall_c, packed->data, share_bytes, MPI_BYTE,
                                        received, share_bytes, MPI_BYTE, mx_world.comm)))
    return;
  for (int rank = 0; rank < workers; rank++)
    mx_compression_tally(tally, received + rank * share_bytes, share);
  mx_convert(totals + mx_world.rank * total_bytes, narrow, tally, MX_INT32, share);
  if (mx_builder_check(b, MX_MPI_AWAIT(MPI_Iallgather_c, MPI_IN_PLACE, 0, MPI_BYTE, totals,
                                       total_bytes, MPI_BYTE, mx_world.comm)))
    mx_convert(bucket->buffer->data, bucket->dtype, totals, narrow, bucket->size);
  channel->peers.traffic.buckets++;
  channel->peers.traffic.bytes += workers * share_bytes;
}

void mx_buckets_sum_signs(mx_builder *b, mx_buckets *all, mx_channel *channel) {
  for (int i = 0; i < all->buckets.count && !b->failed; i++)
    sum_signs(b, &all->buckets.items[i], channel);
}
