#include "kvstore/mpi/overlap.h"

#include <limits.h>

#include "array/watch.h"
#include "base/table.h"
#include "kvstore/mpi/lockstep.h"

// The flags of a meeting: a bit for each bucket, modulo 64, that must be redone; and whether any
// gradient has changed after it was finished.
enum { REDO, CHANGED };

// One of a key's arrays, of which each device has one.
typedef struct {
  mx_array *gradient;
  int slot;
  enum { UNSEEN, PROMISED, WRITTEN, SPOILED } state;
  unsigned long version; // of its storage, once it is written
} part;

typedef struct {
  int first_part, part_count;
  int seen;        // parts in this round
  int finished_as; // its place among the keys that were finished in this round, or INT_MAX
} key_state;

struct mx_overlap {
  mx_object object;
  mx_channel *channel;
  mx_buckets *buckets;
  key_state *keys;
  int *unfinished; // keys, for each bucket
  MX_LIST(part) parts;
  mx_table part_of_address;
  int finished_count;
  bool ordered; // the buckets follow the order of the backward pass
  bool eager;   // they are filled and started early in this round
};

static void forget_parts(mx_overlap *self) {
  for (int i = 0; i < self->parts.count; i++)
    mx_release(self->parts.items[i].gradient);
  self->parts.count = 0;
  mx_table_free(&self->part_of_address);
  self->part_of_address = (mx_table){0};
}

static void destroy_overlap(void *object) {
  mx_overlap *self = object;
  forget_parts(self);
  mx_release(self->buckets);
  free(self->parts.items);
  free(self->keys);
  free(self->unfinished);
  free(self);
}

static int watch(mx_overlap *self, int slot, const mx_array *array) {
  MX_TRY(MX_PUSH(&self->parts, (part){.slot = slot}));
  MX_TRY(!(self->parts.items[self->parts.count - 1].gradient = mx_array_alias(array)));
  // Copying from a GPU would stall the backward pass.
  if (mx_is_gpu(array->device))
    return 0;
  mx_gradient_watch(array->storage, mx_lockstep_listen);
  return mx_table_put(&self->part_of_address, array->data, self->parts.count - 1);
}

static int begin_round(mx_overlap *self, mx_transfers pushes) {
  mx_buckets_clear(self->buckets);
  self->buckets->comm = self->channel->comm;
  forget_parts(self);
  self->finished_count = 0;
  for (int i = 0; i < pushes.count; i++) // there are no more buckets than keys
    self->unfinished[i] = 0;
  for (int slot = 0; slot < pushes.count; slot++) {
    mx_arrays arrays = pushes.items[slot].arrays;
    self->keys[slot] = (key_state){self->parts.count, arrays.count, .finished_as = INT_MAX};
    self->unfinished[self->buckets->slots[slot].bucket]++;
    for (int i = 0; i < arrays.count; i++)
      MX_TRY(watch(self, slot, arrays.items[i]));
  }
  return 0;
}

mx_overlap *mx_overlap_new(mx_channel *channel, mx_transfers pushes) {
  mx_overlap *self = mx_object_new(sizeof *self, destroy_overlap);
  if (!self)
    return NULL;
  self->channel = channel;
  if ((self->buckets = mx_buckets_new(pushes, NULL, MX_HOST, channel->bucket_bytes)) &&
      (self->keys = MX_NEW(key_state, pushes.count)) &&
      (self->unfinished = MX_NEW(int, pushes.count)) && begin_round(self, pushes) == 0)
    return self;
  mx_release(self);
  return NULL;
}

static void start_full_buckets(mx_overlap *self) {
  mx_buckets *all = self->buckets;
  while (all->started < all->buckets.count && !self->unfinished[all->started] &&
         mx_buckets_start(all, all->started, self->channel) == 0) {
    all->started++;
    self->channel->peers.traffic.early++;
    mx_world_hurry();
  }
}

// A failure only leaves the work to the push.
static bool take(mx_overlap *self, int slot, const mx_array *value) {
  key_state *key = &self->keys[slot];
  mx_builder b = mx_unrecorded_builder();
  if (self->eager)
    mx_buckets_fill(&b, self->buckets, slot, (mx_array *)value, key->seen > 0);
  if (mx_builder_close(&b))
    return false;
  if (++key->seen < key->part_count)
    return true;
  key->finished_as = self->finished_count++;
  self->unfinished[self->buckets->slots[slot].bucket]--;
  if (self->eager)
    start_full_buckets(self);
  return true;
}

void mx_overlap_notice(mx_overlap *self, const mx_array *gradient, const mx_array *value) {
  for (int i = 0; !gradient && i < self->parts.count; i++)
    self->parts.items[i].state = SPOILED;
  int index = gradient ? mx_table_get(&self->part_of_address, gradient->data) : -1;
  if (index < 0)
    return;
  part *at = &self->parts.items[index];
  bool written = value->data == gradient->data;
  bool fits = mx_shape_equal(&value->shape, &at->gradient->shape) &&
              value->dtype == at->gradient->dtype && !mx_is_gpu(value->device);
  bool sound =
      at->state == UNSEEN ? fits && take(self, at->slot, value) : at->state == PROMISED && written;
  at->state = !sound ? SPOILED : written ? WRITTEN : PROMISED;
  at->version = gradient->storage->version;
}

// Whether the arrays of a push are the ones that were seen, as they were then.
static bool is_unchanged(const mx_overlap *self, const key_state *key, mx_arrays arrays) {
  bool same = arrays.count == key->part_count;
  for (int i = 0; same && i < arrays.count; i++) {
    const part *at = &self->parts.items[key->first_part + i];
    const mx_storage *storage = arrays.items[i]->storage;
    same = at->state == WRITTEN && at->gradient->data == arrays.items[i]->data &&
           at->gradient->storage == storage && at->version == storage->version && !storage->exposed;
  }
  return same;
}

static void refill(mx_builder *b, mx_overlap *self, mx_transfers pushes, int slot) {
  int mark = b->held_count;
  mx_buckets_fill(b, self->buckets, slot,
                  mx_shelf_sum(b, self->channel->shelf, pushes.items[slot].arrays), false);
  mx_builder_rewind(b, mark, NULL, 0);
}

static uint64_t bit_of(int bucket) {
  return (uint64_t)1 << bucket % 64;
}

void mx_overlap_prepare(mx_builder *b, mx_overlap *self, mx_transfers pushes, uint64_t *flags) {
  for (int slot = 0; slot < pushes.count && !b->failed; slot++) {
    const key_state *key = &self->keys[slot];
    int bucket = self->buckets->slots[slot].bucket;
    bool unchanged = is_unchanged(self, key, pushes.items[slot].arrays);
    flags[CHANGED] |= key->seen == key->part_count && !unchanged;
    if (bucket < self->buckets->started)
      flags[REDO] |= unchanged ? 0 : bit_of(bucket);
    else if (!unchanged || !self->eager)
      refill(b, self, pushes, slot);
  }
}

static void redo(mx_builder *b, mx_overlap *self, mx_transfers pushes, uint64_t bits) {
  mx_buckets *all = self->buckets;
  for (int slot = 0; slot < pushes.count; slot++)
    if (bits & bit_of(all->slots[slot].bucket))
      refill(b, self, pushes, slot);
  for (int i = 0; i < all->buckets.count && !b->failed; i++)
    if (bits & bit_of(i)) {
      self->channel->peers.traffic.redone++;
      mx_builder_check(b, mx_buckets_start(all, i, self->channel));
    }
  mx_builder_check(b, b->failed || mx_buckets_finish(all, all->buckets.count, self->channel));
}

static int compare_finishes(const void *first, const void *second, void *keys) {
  int a = *(const int *)first, b = *(const int *)second;
  int x = ((key_state *)keys)[a].finished_as, y = ((key_state *)keys)[b].finished_as;
  return x != y ? (x > y) - (x < y) : a - b;
}

// Lays the buckets out again, in the order in which the first worker finished the gradients.
static void adopt_order(mx_builder *b, mx_overlap *self, mx_transfers pushes) {
  int *order = b->failed ? NULL : mx_builder_alloc(b, pushes.count, sizeof *order);
  if (!order)
    return;
  for (int i = 0; i < pushes.count; i++)
    order[i] = i;
  qsort_r(order, pushes.count, sizeof *order, compare_finishes, self->keys);
  if (!mx_builder_check(b,
                        MX_MPI_AWAIT(MPI_Ibcast_c, order, pushes.count, MPI_INT, 0, mx_world.comm)))
    return;
  mx_buckets *sorted = mx_buckets_new(pushes, order, MX_HOST, self->channel->bucket_bytes);
  if (!mx_builder_check(b, !sorted))
    return;
  mx_release(self->buckets);
  self->buckets = sorted;
  self->ordered = true;
}

void mx_overlap_finish(mx_builder *b, mx_overlap *self, mx_transfers pushes,
                       const uint64_t *flags) {
  mx_buckets *all = self->buckets;
  if (mx_builder_check(b, mx_buckets_finish(all, all->buckets.count, self->channel)) && flags[REDO])
    redo(b, self, pushes, flags[REDO]);
  for (int slot = 0; slot < pushes.count; slot++)
    pushes.items[slot].value = mx_buckets_view(b, all, slot);
  if (!self->ordered)
    adopt_order(b, self, pushes);
  self->eager = !flags[CHANGED];
  mx_builder_check(b, b->failed || begin_round(self, pushes));
}

void mx_overlap_stop(mx_overlap *self) {
  forget_parts(self);
  if (!self->buckets->started)
    mx_buckets_clear(self->buckets);
}

void mx_overlap_drain(mx_builder *b, mx_overlap *self) {
  int *most = b->failed ? NULL : mx_builder_alloc(b, 1, sizeof *most);
  if (!most)
    return;
  mx_overlap_stop(self);
  *most = self->buckets->started;
  mx_builder_check(
      b, MX_MPI_AWAIT(MPI_Iallreduce_c, MPI_IN_PLACE, most, 1, MPI_INT, MPI_MAX, mx_world.comm) ||
             mx_buckets_finish(self->buckets, *most, self->channel));
}
