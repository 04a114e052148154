#include "kvstore/kvstore.h"

#include <string.h>
#include <strings.h>

#include "array/sparse.h"
#include "base/destructors.h"
#include "kvstore/compression.h"
#include "kvstore/nccl.h"
#include "kvstore/peers.h"

// What sets the types of store apart.
typedef struct {
  const char *name;
  bool on_host; // or else each array stays on the device of its first value
  mx_sharing sharing;
  bool uses_nccl;
} kind;

static const kind kinds[] = {
    {"local", true},
    {"local_update_cpu", true},
    {"local_allreduce_cpu", true},
    {"device"},
    {"local_allreduce_device"},
    {"nccl", .uses_nccl = true},
    {"dist", true, MX_SHARE_ON_HOST},
    {"dist_sync", true, MX_SHARE_ON_HOST},
    {"dist_device_sync", false, MX_SHARE_ON_DEVICE, true},
    {"dist_sync_device", false, MX_SHARE_ON_DEVICE, true},
    {"dist_async", true, MX_SHARE_SHARDS},
    {"dist_async_device", true, MX_SHARE_SHARDS},
};

struct mx_kvstore {
  mx_object object;
  const kind *kind;
  mx_shelf *shelf;
  mx_peers *peers; // NULL unless it is distributed
};

void mx_kvstore_destroy(void *self) {
  mx_kvstore *store = self;
  if (store->peers)
    store->peers->close(store->peers);
  mx_release(store->shelf);
  free(store);
}

int mx_kvstore_check_role(void) {
  const char *role = getenv("DMLC_ROLE");
  if (!role || (strcmp(role, "server") != 0 && strcmp(role, "scheduler") != 0))
    return 0;
  return mx_fail("this process was started with DMLC_ROLE=%s, but libmxnet has no parameter "
                 "servers or scheduler: its workers talk to each other through MPI. Start only "
                 "the workers, with 'mpiexec -n N COMMAND' or 'mxnet launch -n N COMMAND'",
                 role);
}

static int set_up(mx_kvstore *store, const kind *of) {
  store->kind = of;
  MX_TRY(of->sharing ? mx_kvstore_check_role() : of->uses_nccl && mx_nccl_check());
  MX_TRY(!(store->shelf = mx_shelf_new(of->on_host ? MX_HOST : (mx_device){0}, of->uses_nccl)));
  return !of->sharing || (store->peers = mx_peers_open(store->shelf, of->sharing)) ? 0 : -1;
}

mx_kvstore *mx_kvstore_new(const char *type) {
  for (const kind *of = kinds; of < kinds + MX_COUNT(kinds); of++) {
    if (strcasecmp(type, of->name) != 0)
      continue;
    mx_kvstore *store = mx_object_new(sizeof *store, mx_kvstore_destroy);
    if (store && set_up(store, of) == 0)
      return store;
    mx_release(store);
    mx_error_wrap("cannot make a '%s' KVStore", of->name);
    return NULL;
  }
  mx_error_set("ValueError: '%s' is not a type of KVStore; use 'local', 'device', 'nccl', "
               "'dist_sync', 'dist_device_sync' or 'dist_async'",
               type);
  return NULL;
}

const char *mx_kvstore_type(const mx_kvstore *store) {
  return store->kind->name;
}

int mx_kvstore_rank(const mx_kvstore *store) {
  return store->peers ? store->peers->rank : 0;
}

int mx_kvstore_size(const mx_kvstore *store) {
  return store->peers ? store->peers->size : 1;
}

bool mx_kvstore_is_async(const mx_kvstore *store) {
  return store->kind->sharing == MX_SHARE_SHARDS;
}

mx_kvstore_traffic mx_kvstore_traffic_of(const mx_kvstore *store) {
  return store->peers ? store->peers->traffic : (mx_kvstore_traffic){0};
}

int mx_kvstore_total(mx_kvstore *store, const char *doing, double *numbers, int count) {
  if (store->peers && store->peers->total(store->peers, doing, numbers, count))
    return mx_fail_within("KVStore");
  return 0;
}

int mx_kvstore_barrier(mx_kvstore *store) {
  return mx_kvstore_total(store, "is at a barrier", NULL, 0);
}

int mx_kvstore_find_silent(mx_kvstore *store, double seconds, bool *silent) {
  *silent = false;
  return store->peers ? store->peers->find_silent(seconds, silent) : 0;
}

int mx_kvstore_set_updater(mx_kvstore *store, mx_updater updater) {
  MX_TRY(mx_shelf_set_updater(store->shelf, updater));
  // No push may reach an owner that has yet to set its updater.
  return mx_kvstore_is_async(store) ? mx_kvstore_total(store, "sets an optimizer", NULL, 0) : 0;
}

int mx_kvstore_set_compression(mx_kvstore *store, mx_strings settings) {
  double threshold;
  MX_TRY(mx_compression_parse(settings, &threshold));
  if (threshold && !store->peers && !strstr(store->kind->name, "device"))
    return mx_fail("a '%s' KVStore does not compress gradients; 'device' and the 'dist' types do",
                   store->kind->name);
  store->shelf->threshold = threshold;
  return 0;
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

// One array of a call.
typedef struct {
  mx_store_entry *entry;
  int position;
} pairing;

static int compare_pairings(const void *first, const void *second) {
  const pairing *a = first, *b = second;
  return a->entry == b->entry ? a->position - b->position
                              : mx_key_compare(&a->entry->key, &b->entry->key);
}

static mx_transfers list_transfers(mx_builder *b, mx_kvstore *store, mx_args keys,
                                   mx_arrays arrays) {
  if (b->failed || !mx_builder_check(b, check_pairs(keys, arrays)) || !keys.count)
    return (mx_transfers){0};
  pairing *pairs = mx_builder_alloc(b, keys.count, sizeof *pairs);
  mx_transfers list = {mx_builder_alloc(b, keys.count, sizeof *list.items)};
  mx_arrays sorted = mx_builder_list(b, keys.count, NULL);
  for (int i = 0; i < keys.count && !b->failed; i++) {
    pairs[i] = (pairing){
        mx_store_entries_find(&store->shelf->entries, &keys.items[i], arrays.items[i]), i};
    mx_builder_check(b, !pairs[i].entry);
  }
  if (b->failed)
    return (mx_transfers){0};
  qsort(pairs, keys.count, sizeof *pairs, compare_pairings);
  for (int i = 0; i < keys.count; i++) {
    sorted.items[i] = arrays.items[pairs[i].position];
    if (i == 0 || pairs[i].entry != pairs[i - 1].entry)
      list.items[list.count++] = (mx_transfer){pairs[i].entry, {sorted.items + i}};
    list.items[list.count - 1].arrays.count++;
  }
  return list;
}

static int check_pushes(mx_transfers pushes) {
  for (const mx_transfer *at = pushes.items; at < pushes.items + pushes.count; at++)
    for (int i = 1; i < at->arrays.count; i++) {
      const mx_array *first = at->arrays.items[0], *other = at->arrays.items[i];
      if (first->dtype != other->dtype)
        mx_error_set("its values mix %s and %s", mx_dtype_name(first->dtype),
                     mx_dtype_name(other->dtype));
      else if (first->stype != other->stype)
        mx_error_set("its values mix %s and %s storage", mx_stype_name(first->stype),
                     mx_stype_name(other->stype));
      else
        continue;
      return mx_fail_at_key(&at->entry->key);
    }
  return 0;
}

// Each device's value is compressed where it is, with a residual of its own.
static mx_array *sum_compressed(mx_builder *b, const mx_shelf *shelf, const mx_transfer *push) {
  mx_arrays signs = mx_builder_list(b, push->arrays.count, NULL);
  for (int i = 0; i < signs.count; i++)
    signs.items[i] =
        mx_compression_signs(b, push->entry, i, push->arrays.items[i], shelf->threshold);
  return mx_compression_expand(b, mx_shelf_sum(b, shelf, signs), push->arrays.items[0]->dtype,
                               shelf->threshold);
}

static void push_here(mx_builder *b, mx_shelf *shelf, mx_transfers pushes) {
  for (int i = 0, mark = b->held_count; i < pushes.count && !b->failed; i++) {
    const mx_transfer *push = &pushes.items[i];
    mx_array *sum =
        shelf->threshold ? sum_compressed(b, shelf, push) : mx_shelf_sum(b, shelf, push->arrays);
    if (b->failed)
      mx_fail_at_key(&push->entry->key);
    mx_shelf_apply(b, shelf, push->entry, sum, sum == push->arrays.items[0]);
    mx_builder_rewind(b, mark, NULL, 0);
  }
}

static int finish(mx_builder *b) {
  return mx_builder_close(b) ? mx_fail_within("KVStore") : 0;
}

static void deliver(mx_builder *b, mx_transfers pulls) {
  for (int i = 0, mark = b->held_count; i < pulls.count && !b->failed; i++) {
    const mx_transfer *pull = &pulls.items[i];
    const mx_array *value = pull->value ? pull->value : mx_shelf_fetch(b, pull->entry, pull->rows);
    for (int k = 0; k < pull->arrays.count && !b->failed; k++)
      mx_array_assign(pull->arrays.items[k], value);
    mx_builder_rewind(b, mark, NULL, 0);
  }
}

int mx_kvstore_pushpull(mx_kvstore *store, mx_args keys, mx_arrays values, mx_args out_keys,
                        mx_arrays out) {
  mx_builder b = mx_unrecorded_builder();
  mx_transfers pushes = list_transfers(&b, store, keys, values);
  mx_transfers pulls = list_transfers(&b, store, out_keys, out);
  mx_builder_check(&b, b.failed || check_pushes(pushes));
  if (!store->peers)
    push_here(&b, store->shelf, pushes);
  else if (!b.failed)
    store->peers->exchange(&b, store->peers, pushes, pulls);
  else if (keys.count && !mx_kvstore_is_async(store))
    store->peers->refuse(store->peers);
  deliver(&b, pulls);
  return finish(&b);
}

int mx_kvstore_push(mx_kvstore *store, mx_args keys, mx_arrays values) {
  return mx_kvstore_pushpull(store, keys, values, (mx_args){0}, (mx_arrays){0});
}

int mx_kvstore_pull(mx_kvstore *store, mx_args keys, mx_arrays out) {
  return mx_kvstore_pushpull(store, (mx_args){0}, (mx_arrays){0}, keys, out);
}

int mx_kvstore_pull_dense(mx_kvstore *store, mx_args keys, mx_arrays out) {
  mx_builder b = mx_unrecorded_builder();
  mx_transfers pulls = list_transfers(&b, store, keys, out);
  int wanted = 0;
  for (int i = 0; i < pulls.count; i++) {
    mx_arrays all = pulls.items[i].arrays, dense = {all.items};
    for (int k = 0; k < all.count; k++)
      if (all.items[k]->stype == MX_DENSE)
        dense.items[dense.count++] = all.items[k];
    if (dense.count)
      pulls.items[wanted++] = (mx_transfer){pulls.items[i].entry, dense};
  }
  pulls.count = wanted;
  if (store->peers && !b.failed)
    store->peers->exchange(&b, store->peers, (mx_transfers){0}, pulls);
  deliver(&b, pulls);
  return finish(&b);
}

static int list_row_pull(mx_kvstore *store, const mx_arg *key, mx_array **out, mx_array *rows,
                         mx_transfer *pull) {
  *pull = (mx_transfer){
      mx_store_entries_find(&store->shelf->entries, key, *out), {out, 1}, .rows = rows};
  MX_TRY(!pull->entry);
  if ((*out)->stype != MX_ROW_SPARSE)
    mx_error_set("rows are pulled into a row_sparse array, not a %s one",
                 mx_stype_name((*out)->stype));
  else if (!rows || rows->stype != MX_DENSE)
    mx_error_set("its row_ids must be a dense array");
  else
    return 0;
  return mx_fail_at_key(key);
}

int mx_kvstore_pull_rows(mx_kvstore *store, mx_args keys, mx_arrays out, mx_arrays rows) {
  mx_builder b = mx_unrecorded_builder();
  if (mx_builder_check(&b, check_pairs(keys, out)) && rows.count != out.count)
    mx_builder_fail(&b, "there are %d row_ids for %d arrays", rows.count, out.count);
  mx_transfers pulls = {mx_builder_alloc(&b, keys.count, sizeof *pulls.items), keys.count};
  for (int i = 0; i < pulls.count && !b.failed; i++)
    mx_builder_check(
        &b, list_row_pull(store, &keys.items[i], &out.items[i], rows.items[i], &pulls.items[i]));
  if (store->peers && !b.failed)
    store->peers->exchange(&b, store->peers, (mx_transfers){0}, pulls);
  deliver(&b, pulls);
  return finish(&b);
}

int mx_kvstore_overwrite(mx_kvstore *store, mx_args keys, mx_arrays values) {
  mx_builder b = mx_unrecorded_builder();
  mx_transfers list = list_transfers(&b, store, keys, values);
  for (int i = 0; i < list.count && !b.failed && !mx_kvstore_is_async(store); i++) {
    mx_store_entry *entry = list.items[i].entry;
    mx_array *copy = mx_array_copy_on(list.items[i].arrays.items[0], entry->device);
    if (mx_builder_check(&b, !copy))
      mx_store_entry_replace(entry, copy);
    mx_release(copy);
  }
  return finish(&b);
}

int mx_kvstore_init(mx_kvstore *store, mx_args keys, mx_arrays values) {
  mx_builder b = mx_unrecorded_builder();
  mx_builder_check(&b, check_pairs(keys, values));
  if (store->peers && b.failed)
    store->peers->refuse(store->peers);
  else if (store->peers)
    store->peers->init(&b, store->peers, keys, values);
  else if (!b.failed)
    mx_builder_check(
        &b, mx_store_entries_add(&store->shelf->entries, keys, values, store->shelf->home));
  return finish(&b);
}

int mx_kvstore_broadcast(mx_kvstore *store, mx_args keys, mx_arrays values, mx_args out_keys,
                         mx_arrays out) {
  MX_TRY(mx_kvstore_init(store, keys, values));
  return mx_kvstore_pull(store, out_keys, out);
}
