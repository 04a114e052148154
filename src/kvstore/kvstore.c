#include "kvstore/kvstore.h"

#include <string.h>
#include <strings.h>

#include "base/lock.h"
#include "exec/eager.h"
#include "kvstore/entries.h"
#include "ops/elementwise.h"

// What sets the types of store apart.
typedef struct {
  const char *name;
  mx_device home; // of the stored arrays; unset for the device of each one's first value
  // The sum of one key's values over all who share the store. It may be one of the values.
  mx_array *(*reduce)(mx_builder *b, mx_arrays values);
} kind;

static mx_array *add_here(mx_builder *b, mx_arrays values) {
  return values.count == 1 ? values.items[0] : mx_op_add_n(b, values, .num_args = values.count);
}

static const kind kinds[] = {
    {"local", {MX_CPU, 0}, add_here},
    {"local_update_cpu", {MX_CPU, 0}, add_here},
    {"local_allreduce_cpu", {MX_CPU, 0}, add_here},
    {"device", {MX_DEVICE_UNSET}, add_here},
    {"local_allreduce_device", {MX_DEVICE_UNSET}, add_here},
};

// Counted, so that it can be replaced while it runs.
typedef struct {
  mx_object object;
  mx_updater updater;
} shared_updater;

struct mx_kvstore {
  mx_object object;
  const kind *kind;
  mx_entries entries;
  shared_updater *updater;
};

static void destroy_store(void *self) {
  mx_kvstore *store = self;
  mx_entries_free(&store->entries);
  mx_release(store->updater);
  free(store);
}

mx_kvstore *mx_kvstore_new(const char *type) {
  for (int i = 0; i < MX_COUNT(kinds); i++) {
    if (strcasecmp(type, kinds[i].name) != 0)
      continue;
    mx_kvstore *store = mx_object_new(sizeof *store, destroy_store);
    if (store)
      store->kind = &kinds[i];
    return store;
  }
  if (strcasestr(type, "dist") || strcasestr(type, "nccl"))
    mx_error_set("NotImplementedError: the KVStore type '%s' is not supported; use 'local' or "
                 "'device'",
                 type);
  else
    mx_error_set("ValueError: '%s' is not a type of KVStore; use 'local' or 'device'", type);
  return NULL;
}

const char *mx_kvstore_type(const mx_kvstore *store) {
  return store->kind->name;
}

int mx_kvstore_rank(const mx_kvstore *store) {
  (void)store;
  return 0;
}

int mx_kvstore_size(const mx_kvstore *store) {
  (void)store;
  return 1;
}

int mx_kvstore_barrier(mx_kvstore *store) {
  (void)store; // a lone process has no one to wait for
  return 0;
}

static void release_updater(mx_updater updater) {
  if (updater.release)
    updater.release(updater.context);
}

static void destroy_updater(void *self) {
  release_updater(((shared_updater *)self)->updater);
  free(self);
}

int mx_kvstore_set_updater(mx_kvstore *store, mx_updater updater) {
  shared_updater *shared = updater.call ? mx_object_new(sizeof *shared, destroy_updater) : NULL;
  if (shared)
    shared->updater = updater;
  else
    release_updater(updater);
  if (!shared && updater.call)
    return -1;
  mx_lock();
  shared_updater *old = store->updater;
  store->updater = shared;
  mx_unlock();
  mx_release(old);
  return 0;
}

int mx_kvstore_set_compression(mx_kvstore *store, mx_strings settings) {
  (void)store;
  for (int i = 0; i + 1 < settings.count; i += 2)
    if (strcmp(settings.items[i], "type") == 0 && strcmp(settings.items[i + 1], "none") == 0)
      return 0;
  return mx_fail("NotImplementedError: gradient compression is not supported");
}

static int check_pairs(mx_args keys, mx_arrays arrays) {
  if (keys.count != arrays.count)
    return mx_fail("there are %d keys for %d arrays", keys.count, arrays.count);
  for (int i = 0; i < keys.count; i++) {
    const mx_arg *key = &keys.items[i];
    if (key->kind != MX_ARG_INT && (key->kind != MX_ARG_TEXT || !key->text))
      return mx_fail("TypeError: a key must be an integer or a string");
    if (!arrays.items[i]) {
      mx_error_set("its array is missing");
      return mx_fail_at_key(key);
    }
  }
  return 0;
}

// The arrays of one call with their entries, in the order of the keys and then of the call.
typedef struct {
  mx_entry *entry;
  mx_array *array;
  int position;
} transfer;
typedef MX_LIST(transfer) transfers;

static int compare_transfers(const void *first, const void *second) {
  const transfer *a = first, *b = second;
  return a->entry == b->entry ? a->position - b->position
                              : mx_key_compare(&a->entry->key, &b->entry->key);
}

static int list_transfers(mx_kvstore *store, mx_args keys, mx_arrays arrays, transfers *list) {
  MX_TRY(check_pairs(keys, arrays));
  for (int i = 0; i < keys.count; i++) {
    mx_entry *entry = mx_entries_find(&store->entries, &keys.items[i], arrays.items[i]);
    MX_TRY(entry ? MX_PUSH(list, (transfer){entry, arrays.items[i], i}) : -1);
  }
  if (list->count > 1)
    qsort(list->items, list->count, sizeof *list->items, compare_transfers);
  return 0;
}

static int check_dtypes(const transfers *list) {
  for (int i = 1; i < list->count; i++) {
    const transfer *a = &list->items[i - 1], *b = &list->items[i];
    if (a->entry != b->entry || a->array->dtype == b->array->dtype)
      continue;
    mx_error_set("its values mix %s and %s", mx_dtype_name(a->array->dtype),
                 mx_dtype_name(b->array->dtype));
    return mx_fail_at_key(&a->entry->key);
  }
  return 0;
}

static int run_updater(const mx_updater *updater, mx_entry *entry, const mx_array *sum) {
  // New handles, so that the updater reaches neither the history of a value nor the entry's own.
  mx_array *value = mx_entry_value(entry);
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

static int push_key(const kind *of, const shared_updater *shared, const transfer *run, int count) {
  mx_entry *entry = run->entry;
  mx_builder b = mx_eager_builder();
  b.record = NULL;
  mx_arrays values = mx_builder_list(&b, count, NULL);
  for (int i = 0; i < values.count; i++)
    values.items[i] = run[i].array;
  mx_array *sum = b.failed ? NULL : of->reduce(&b, values);
  if (sum && !b.failed) {
    bool elsewhere = sum->device.type != entry->device.type || sum->device.id != entry->device.id;
    if (elsewhere || (!shared && sum == run->array))
      sum = mx_builder_hold(&b, mx_array_copy_on(sum, entry->device));
  }
  if (!b.failed && shared)
    mx_builder_check(&b, run_updater(&shared->updater, entry, sum));
  else if (!b.failed)
    mx_entry_replace(entry, sum);
  return mx_builder_close(&b) ? mx_fail_at_key(&entry->key) : 0;
}

static int push_all(mx_kvstore *store, const transfers *list) {
  MX_TRY(check_dtypes(list));
  mx_lock();
  shared_updater *updater = mx_retain(store->updater);
  mx_unlock();
  int status = 0;
  for (int begin = 0, end = 1; !status && begin < list->count; begin = end++) {
    while (end < list->count && list->items[end].entry == list->items[begin].entry)
      end++;
    status = push_key(store->kind, updater, &list->items[begin], end - begin);
  }
  mx_release(updater);
  return status;
}

int mx_kvstore_pushpull(mx_kvstore *store, mx_args keys, mx_arrays values, mx_args out_keys,
                        mx_arrays out) {
  transfers pushes = {0}, pulls = {0};
  bool failed = list_transfers(store, keys, values, &pushes) ||
                list_transfers(store, out_keys, out, &pulls) || push_all(store, &pushes);
  for (int i = 0; !failed && i < pulls.count; i++) {
    mx_array *value = mx_entry_value(pulls.items[i].entry);
    mx_array_assign(pulls.items[i].array, value);
    mx_release(value);
  }
  free(pushes.items);
  free(pulls.items);
  return failed ? mx_fail_within("KVStore") : 0;
}

int mx_kvstore_push(mx_kvstore *store, mx_args keys, mx_arrays values) {
  return mx_kvstore_pushpull(store, keys, values, (mx_args){0}, (mx_arrays){0});
}

int mx_kvstore_pull(mx_kvstore *store, mx_args keys, mx_arrays out) {
  return mx_kvstore_pushpull(store, (mx_args){0}, (mx_arrays){0}, keys, out);
}

int mx_kvstore_init(mx_kvstore *store, mx_args keys, mx_arrays values) {
  if (check_pairs(keys, values) || mx_entries_add(&store->entries, keys, values, store->kind->home))
    return mx_fail_within("KVStore");
  return 0;
}

int mx_kvstore_broadcast(mx_kvstore *store, mx_args keys, mx_arrays values, mx_args out_keys,
                         mx_arrays out) {
  MX_TRY(mx_kvstore_init(store, keys, values));
  return mx_kvstore_pull(store, out_keys, out);
}
