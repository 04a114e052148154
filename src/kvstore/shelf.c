#include "kvstore/shelf.h"

#include "base/lock.h"
#include "exec/eager.h"
#include "kvstore/nccl.h"
#include "op/formula.h"
#include "ops/core.h"
#include "ops/elementwise.h"
#include "ops/sparse.h"

// Counted, so that it can be replaced while it runs.
typedef struct mx_shared_updater {
  mx_object object;
  mx_updater updater;
} shared_updater;

static void destroy_shelf(void *self) {
  mx_shelf *shelf = self;
  mx_store_entries_free(&shelf->entries);
  mx_release(shelf->updater);
  free(shelf);
}

mx_shelf *mx_shelf_new(mx_device home, bool uses_nccl) {
  mx_shelf *shelf = mx_object_new(sizeof *shelf, destroy_shelf);
  if (shelf) {
    shelf->home = home;
    shelf->uses_nccl = uses_nccl;
  }
  return shelf;
}

static void release_updater(mx_updater updater) {
  if (updater.release)
    updater.release(updater.context);
}

static void destroy_updater(void *self) {
  release_updater(((shared_updater *)self)->updater);
  free(self);
}

int mx_shelf_set_updater(mx_shelf *shelf, mx_updater updater) {
  shared_updater *shared = updater.call ? mx_object_new(sizeof *shared, destroy_updater) : NULL;
  if (shared)
    shared->updater = updater;
  else
    release_updater(updater);
  if (!shared && updater.call)
    return -1;
  mx_lock();
  shared_updater *old = shelf->updater;
  shelf->updater = shared;
  mx_unlock();
  mx_release(old);
  return 0;
}

static bool each_has_its_own_gpu(mx_arrays arrays) {
  uint64_t seen = 0;
  for (int i = 0; i < arrays.count; i++) {
    mx_device device = arrays.items[i]->device;
    if (!mx_is_gpu(device) || seen >> device.id & 1)
      return false;
    seen |= (uint64_t)1 << device.id;
  }
  return true;
}

mx_array *mx_shelf_sum(mx_builder *b, const mx_shelf *shelf, mx_arrays arrays) {
  if (b->failed || arrays.count == 1)
    return b->failed ? &mx_placeholder : arrays.items[0];
  mx_array *first = arrays.items[0];
  if (shelf->uses_nccl && first->dtype != MX_BOOL && first->stype == MX_DENSE &&
      each_has_its_own_gpu(arrays)) {
    mx_array *sum = mx_builder_hold(b, mx_nccl_sum(arrays));
    return sum ? sum : &mx_placeholder;
  }
  mx_arrays terms = mx_builder_list(b, arrays.count, arrays.items);
  for (int i = 1; i < terms.count; i++)
    if (!mx_same_memory(terms.items[i]->device, first->device))
      terms.items[i] = mx_builder_hold(b, mx_array_copy_on(terms.items[i], first->device));
  return mx_op_add_n(b, terms, .num_args = terms.count);
}

mx_array *mx_shelf_fetch(mx_builder *b, mx_store_entry *entry, mx_array *rows) {
  mx_array *value = b->failed ? NULL : mx_builder_hold(b, mx_store_entry_value(entry));
  if (!value || !rows)
    return value ? value : &mx_placeholder;
  value = mx_op__sparse_retain(b, value, mx_fn_moved_to(b, rows, value->device));
  if (b->failed)
    mx_fail_at_key(&entry->key);
  return value;
}

static int run_updater(const mx_updater *updater, mx_store_entry *entry, const mx_array *sum) {
  // New handles, so that the updater reaches neither the history of a value nor the entry's own.
  mx_array *value = mx_store_entry_value(entry);
  mx_array *pushed = mx_array_alias(sum), *stored = mx_array_alias(value);
  mx_modes *modes = mx_thread_modes(), outer = *modes;
  modes->recording = false;
  int status = pushed && stored ? updater->call(updater->context, &entry->key, pushed, stored) : -1;
  *modes = outer;
  mx_release(pushed);
  mx_release(stored);
  mx_release(value);
  return status;
}

void mx_shelf_apply(mx_builder *b, mx_shelf *shelf, mx_store_entry *entry, mx_array *sum,
                    bool lent) {
  if (b->failed)
    return;
  mx_lock();
  shared_updater *shared = mx_retain(shelf->updater);
  mx_unlock();
  bool elsewhere = sum->device.type != entry->device.type || sum->device.id != entry->device.id;
  if (elsewhere || (!shared && lent))
    sum = mx_builder_hold(b, mx_array_copy_on(sum, entry->device));
  if (sum && shared)
    mx_builder_check(b, run_updater(&shared->updater, entry, sum));
  else if (sum)
    mx_store_entry_replace(entry, sum);
  mx_release(shared);
  if (b->failed)
    mx_fail_at_key(&entry->key);
}
