#include "kvstore/mpi/lockstep.h"

#include <string.h>

#include "base/file.h"
#include "kvstore/compression.h"
#include "kvstore/mpi/overlap.h"
#include "kvstore/nccl.h"
#include "op/formula.h"
#include "ops/core.h"

typedef struct {
  mx_overlap *overlap; // or NULL
  char *overlapped;    // the description of the push that it serves
  size_t overlapped_bytes;
  char *latest;       // that of the latest push
  mx_nccl_ring *ring; // NULL until a push from GPUs
  mx_device ring_device;
} lockstep;

// A backward pass cannot wait for a thread that is talking to the other workers.
static atomic_bool news_lost;

static void tell_all(const mx_array *gradient, const mx_array *value) {
  for (mx_channel *at = mx_channel_newest(); at; at = at->older) {
    const lockstep *self = at->sharing == MX_SHARE_SHARDS ? NULL : at->state;
    if (self && self->overlap && !at->closed)
      mx_overlap_notice(self->overlap, gradient, value);
  }
}

static void admit_lost_news(void) {
  if (atomic_exchange(&news_lost, false))
    tell_all(NULL, NULL);
}

void mx_lockstep_listen(const mx_array *gradient, const mx_array *value) {
  if (!mx_world_try_enter()) {
    news_lost = true;
    return;
  }
  admit_lost_news();
  tell_all(gradient, value);
  mx_world_leave();
}

typedef struct {
  mx_channel *channel;
  mx_transfers pushes, sparse; // the first are the dense ones
  bool on_gpus;                // NCCL sums them
  char *text;
} push_call;

static int describe_push(FILE *stream, const void *context) {
  const push_call *call = context;
  const mx_shelf *shelf = call->channel->shelf;
  for (const mx_transfer *at = call->pushes.items; at < call->pushes.items + call->pushes.count;
       at++)
    mx_channel_describe(stream, "pushes", &at->entry->key, at->arrays.items[0]);
  for (const mx_transfer *at = call->sparse.items; at < call->sparse.items + call->sparse.count;
       at++)
    mx_channel_describe(stream, "pushes", &at->entry->key, at->arrays.items[0]);
  fprintf(stream, "pushes no further key\nuses store %d\n", call->channel->number);
  fputs(shelf->updater ? "has an optimizer on the store\n" : "has no optimizer on the store\n",
        stream);
  fputs(call->on_gpus ? "pushes from GPUs\n" : "pushes from the host\n", stream);
  fprintf(stream, shelf->threshold ? "compresses at %.9g" : "does not compress", shelf->threshold);
  return 0;
}

static void meet_or_refuse(mx_builder *b, const push_call *call, uint64_t *flags) {
  if (b->failed)
    mx_meet_with_error();
  mx_meet(b, call->text, flags);
}

static int join_ring(mx_builder *b, lockstep *self, mx_device device) {
  char *name = mx_builder_alloc(b, MX_NCCL_NAME_BYTES, 1);
  MX_TRY(!name || (mx_world.rank == 0 && mx_nccl_name_ring(name)));
  MX_TRY(MX_MPI_AWAIT(MPI_Ibcast_c, name, MX_NCCL_NAME_BYTES, MPI_BYTE, 0, mx_world.comm));
  self->ring_device = device;
  self->ring = mx_nccl_join(name, mx_world.rank, mx_world.size, device.id, mx_world.timeout);
  return self->ring ? 0 : mx_fail_within("each worker needs a GPU of its own, or else 'dist_sync'");
}

static void sum_on_gpus(mx_builder *b, mx_channel *channel, mx_buckets *all) {
  lockstep *self = channel->state;
  mx_arrays buffers = mx_builder_list(b, all->buckets.count, NULL);
  for (int i = 0; i < buffers.count; i++) {
    buffers.items[i] = all->buckets.items[i].buffer;
    channel->peers.traffic.buckets++;
    channel->peers.traffic.bytes += (int64_t)mx_array_bytes(buffers.items[i]);
  }
  if (mx_builder_check(b, b->failed || (!self->ring && join_ring(b, self, all->device)) ||
                              mx_nccl_all_reduce(self->ring, buffers, mx_world.timeout)))
    return;
  mx_release(self->ring);
  self->ring = NULL;
}

static void drop_overlap(mx_builder *b, lockstep *self) {
  if (self->overlap)
    mx_overlap_drain(b, self->overlap);
  if (b->failed)
    return;
  mx_release(self->overlap);
  free(self->overlapped);
  self->overlap = NULL;
  self->overlapped = NULL;
}

// The push worth overlapping is the largest, unless another comes twice in a row.
static void consider_overlap(mx_builder *b, const push_call *call) {
  lockstep *self = call->channel->state;
  size_t bytes = 0;
  for (int i = 0; i < call->pushes.count; i++)
    bytes += mx_array_bytes(call->pushes.items[i].arrays.items[0]);
  bool repeated = self->latest && strcmp(self->latest, call->text) == 0;
  if (b->failed || !bytes || (self->overlap && bytes <= self->overlapped_bytes && !repeated))
    return;
  drop_overlap(b, self);
  self->overlapped_bytes = bytes;
  mx_builder_check(b, b->failed || !(self->overlapped = mx_strdup(call->text)) ||
                          !(self->overlap = mx_overlap_new(call->channel, call->pushes)));
}

// True once the workers have met, after which a failure leaves them out of step.
static bool sum_at_once(mx_builder *b, const push_call *call) {
  mx_channel *channel = call->channel;
  const lockstep *self = channel->state;
  mx_transfers pushes = call->pushes;
  double threshold = channel->shelf->threshold;
  mx_device device = !call->on_gpus ? MX_HOST
                     : self->ring   ? self->ring_device
                                    : pushes.items[0].arrays.items[0]->device;
  mx_buckets *all = mx_builder_hold(b, mx_buckets_new(pushes, NULL, device, channel->bucket_bytes));
  for (int i = 0, mark = b->held_count; i < pushes.count && !b->failed; i++) {
    mx_array *sum = mx_shelf_sum(b, channel->shelf, pushes.items[i].arrays);
    if (threshold)
      sum = mx_compression_signs(b, pushes.items[i].entry, 0, sum, threshold);
    mx_buckets_fill(b, all, i, sum, false);
    mx_builder_rewind(b, mark, NULL, 0);
  }
  meet_or_refuse(b, call, NULL);
  if (b->failed)
    return false;
  if (threshold)
    mx_buckets_sum_signs(b, all, channel);
  else if (call->on_gpus)
    sum_on_gpus(b, channel, all);
  else if (mx_builder_check(b, mx_buckets_finish(all, all->buckets.count, channel)))
    consider_overlap(b, call);
  for (int i = 0; i < pushes.count; i++) {
    mx_array *sum = mx_buckets_view(b, all, i);
    pushes.items[i].value = threshold ? mx_compression_expand(b, sum, sum->dtype, threshold) : sum;
  }
  return true;
}

static bool sum_overlapped(mx_builder *b, const push_call *call, mx_overlap *overlap) {
  uint64_t flags[MX_MEETING_FLAGS] = {0};
  admit_lost_news();
  mx_overlap_prepare(b, overlap, call->pushes, flags);
  meet_or_refuse(b, call, flags);
  if (b->failed)
    return false;
  mx_overlap_finish(b, overlap, call->pushes, flags);
  return true;
}

// Only the stored rows travel. Every worker adds everyone's, in the order of their ranks.
static void sum_sparse(mx_builder *b, const push_call *call) {
  for (int i = 0; i < call->sparse.count && !b->failed; i++) {
    mx_transfer *push = &call->sparse.items[i];
    const mx_array *own = mx_shelf_sum(b, call->channel->shelf, push->arrays);
    mx_arrays all = mx_share_all(b, own, &call->channel->peers.traffic.bytes);
    push->value = mx_shelf_sum(b, call->channel->shelf, all);
  }
}

static int compare_storage(const void *first, const void *second) {
  const mx_transfer *a = first, *b = second;
  int order = (a->arrays.items[0]->stype != MX_DENSE) - (b->arrays.items[0]->stype != MX_DENSE);
  return order ? order : mx_key_compare(&a->entry->key, &b->entry->key);
}

static void sum_over_workers(mx_builder *b, mx_channel *channel, mx_transfers pushes) {
  lockstep *self = channel->state;
  qsort(pushes.items, pushes.count, sizeof *pushes.items, compare_storage);
  int dense = 0;
  while (dense < pushes.count && pushes.items[dense].arrays.items[0]->stype == MX_DENSE)
    dense++;
  push_call call = {channel,
                    {pushes.items, dense},
                    {pushes.items + dense, pushes.count - dense},
                    dense && channel->sharing == MX_SHARE_ON_DEVICE && !channel->shelf->threshold};
  if (call.sparse.count && channel->shelf->threshold)
    mx_builder_fail(b, "compression is for dense gradients");
  for (const mx_transfer *at = pushes.items; at < pushes.items + pushes.count; at++) {
    call.on_gpus &= at >= call.sparse.items || mx_is_gpu(at->arrays.items[0]->device);
    for (int i = 0; i < at->arrays.count && !b->failed; i++)
      mx_builder_check(b, mx_storage_wait(at->arrays.items[i]->storage));
  }
  bool met = false;
  if (!mx_builder_check(b, b->failed || (call.on_gpus && mx_nccl_check()) ||
                               mx_file_collect(describe_push, &call, &call.text, &(size_t){0})))
    mx_meet_with_error();
  else if (self->overlap && strcmp(self->overlapped, call.text) == 0)
    met = sum_overlapped(b, &call, self->overlap);
  else
    met = sum_at_once(b, &call);
  sum_sparse(b, &call);
  if (b->failed && met)
    mx_world_break();
  else if (b->failed && self->overlap)
    mx_overlap_notice(self->overlap, NULL, NULL);
  free(met ? self->latest : call.text);
  self->latest = met ? call.text : self->latest;
}

static void exchange(mx_builder *b, mx_peers *peers, mx_transfers pushes, mx_transfers pulls) {
  (void)pulls;
  mx_channel *channel = (mx_channel *)peers;
  if (!pushes.count || !mx_builder_check(b, mx_world_enter(NULL)))
    return;
  mx_builder talk = mx_unrecorded_builder();
  sum_over_workers(&talk, channel, pushes);
  mx_world_leave();
  for (int i = 0; i < pushes.count && !talk.failed; i++)
    mx_builder_hold(b, mx_retain(pushes.items[i].value));
  mx_builder_check(b, mx_world_close_builder(&talk));
  for (const mx_transfer *at = pushes.items; at < pushes.items + pushes.count && !b->failed; at++)
    mx_shelf_apply(b, channel->shelf, at->entry,
                   mx_fn_cast_to(b, at->value, at->arrays.items[0]->dtype), false);
}

static void init(mx_builder *b, mx_peers *peers, mx_args keys, mx_arrays values) {
  if (!mx_builder_check(b, mx_world_enter(NULL)))
    return;
  mx_builder talk = mx_unrecorded_builder();
  mx_channel_init(&talk, (mx_channel *)peers, keys, values);
  mx_world_leave();
  mx_builder_check(b, mx_world_close_builder(&talk));
}

static void shrink(mx_channel *channel) {
  const lockstep *self = channel->state;
  if (self && self->overlap)
    mx_overlap_stop(self->overlap);
}

static void retire(mx_builder *b, mx_channel *channel) {
  lockstep *self = channel->state;
  drop_overlap(b, self);
  if (b->failed)
    return;
  mx_release(self->ring);
  free(self->latest);
  free(self);
  channel->state = NULL;
}

int mx_lockstep_start(mx_channel *channel) {
  channel->peers.init = init;
  channel->peers.exchange = exchange;
  channel->shrink = shrink;
  channel->retire = retire;
  return (channel->state = MX_NEW(lockstep, 1)) ? 0 : -1;
}
