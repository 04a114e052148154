// MXKVStore*. Calls finish before they return, so priorities change nothing.
#include "kvstore/kvstore.h"

#include <string.h>

#include "api/mx/results.h"

int MXKVStoreCreate(const char *type, KVStoreHandle *out) {
  MX_NEED(type, out);
  return (*out = mx_kvstore_new(type)) ? 0 : -1;
}

int MXKVStoreFree(KVStoreHandle handle) {
  return mx_c_free(MX_C_KVSTORE, handle);
}

// Arrays with a key each: a number, or a name.
typedef struct {
  uint32_t count;
  NDArrayHandle *arrays;
  const int *numbers;
  const char **names;
} keyed;

// The caller frees the keys.
static int read_keys(keyed given, mx_args *keys) {
  MX_TRY(mx_c_check_arrays("the arrays", given.arrays, given.count));
  MX_TRY(given.numbers ? 0
                       : mx_c_check_items("keys", (const void *const *)given.names, given.count));
  *keys = (mx_args){MX_NEW(mx_arg, given.count), (int)given.count};
  for (int i = 0; keys->items && i < keys->count; i++)
    keys->items[i] = given.numbers ? (mx_arg){MX_ARG_INT, .whole = given.numbers[i]}
                                   : (mx_arg){MX_ARG_TEXT, .text = given.names[i]};
  return keys->items ? 0 : -1;
}

static int transfer(int (*action)(mx_kvstore *, mx_args, mx_arrays), KVStoreHandle handle,
                    keyed given, int priority) {
  (void)priority;
  MX_NEED_HANDLE(KVSTORE, handle);
  mx_args keys;
  MX_TRY(read_keys(given, &keys));
  int status = action(handle, keys, mx_c_arrays(given.arrays, given.count));
  free(keys.items);
  return status;
}

static int exchange(int (*action)(mx_kvstore *, mx_args, mx_arrays, mx_args, mx_arrays),
                    KVStoreHandle handle, keyed in, keyed out, int priority) {
  (void)priority;
  MX_NEED_HANDLE(KVSTORE, handle);
  mx_args keys = {0}, out_keys = {0};
  int status = read_keys(in, &keys) || read_keys(out, &out_keys) ||
               action(handle, keys, mx_c_arrays(in.arrays, in.count), out_keys,
                      mx_c_arrays(out.arrays, out.count));
  free(keys.items);
  free(out_keys.items);
  return status ? -1 : 0;
}

int MXKVStoreInit(KVStoreHandle handle, uint32_t num, const int *keys, NDArrayHandle *vals) {
  return transfer(mx_kvstore_init, handle, (keyed){num, vals, keys}, 0);
}

int MXKVStoreInitEx(KVStoreHandle handle, uint32_t num, const char **keys, NDArrayHandle *vals) {
  return transfer(mx_kvstore_init, handle, (keyed){num, vals, .names = keys}, 0);
}

int MXKVStorePush(KVStoreHandle handle, uint32_t num, const int *keys, NDArrayHandle *vals,
                  int priority) {
  return transfer(mx_kvstore_push, handle, (keyed){num, vals, keys}, priority);
}

int MXKVStorePushEx(KVStoreHandle handle, uint32_t num, const char **keys, NDArrayHandle *vals,
                    int priority) {
  return transfer(mx_kvstore_push, handle, (keyed){num, vals, .names = keys}, priority);
}

int MXKVStorePull(KVStoreHandle handle, uint32_t num, const int *keys, NDArrayHandle *vals,
                  int priority) {
  return MXKVStorePullWithSparse(handle, num, keys, vals, priority, true);
}

int MXKVStorePullEx(KVStoreHandle handle, uint32_t num, const char **keys, NDArrayHandle *vals,
                    int priority) {
  return MXKVStorePullWithSparseEx(handle, num, keys, vals, priority, true);
}

int MXKVStorePullWithSparse(KVStoreHandle handle, uint32_t num, const int *keys,
                            NDArrayHandle *vals, int priority, bool ignore_sparse) {
  return transfer(ignore_sparse ? mx_kvstore_pull_dense : mx_kvstore_pull, handle,
                  (keyed){num, vals, keys}, priority);
}

int MXKVStorePullWithSparseEx(KVStoreHandle handle, uint32_t num, const char **keys,
                              NDArrayHandle *vals, int priority, bool ignore_sparse) {
  return transfer(ignore_sparse ? mx_kvstore_pull_dense : mx_kvstore_pull, handle,
                  (keyed){num, vals, .names = keys}, priority);
}

static int pull_rows(KVStoreHandle handle, keyed out, const NDArrayHandle *row_ids, int priority) {
  (void)priority;
  MX_NEED_HANDLE(KVSTORE, handle);
  NDArrayHandle *rows = (NDArrayHandle *)row_ids;
  mx_args keys;
  MX_TRY(mx_c_check_arrays("row_ids", rows, out.count) || read_keys(out, &keys));
  int status = mx_kvstore_pull_rows(handle, keys, mx_c_arrays(out.arrays, out.count),
                                    mx_c_arrays(rows, out.count));
  free(keys.items);
  return status;
}

int MXKVStorePullRowSparse(KVStoreHandle handle, uint32_t num, const int *keys, NDArrayHandle *vals,
                           const NDArrayHandle *row_ids, int priority) {
  return pull_rows(handle, (keyed){num, vals, keys}, row_ids, priority);
}

int MXKVStorePullRowSparseEx(KVStoreHandle handle, uint32_t num, const char **keys,
                             NDArrayHandle *vals, const NDArrayHandle *row_ids, int priority) {
  return pull_rows(handle, (keyed){num, vals, .names = keys}, row_ids, priority);
}

int MXKVStorePushPull(KVStoreHandle handle, mx_uint vnum, const int *vkeys, mx_uint onum,
                      const int *okeys, NDArrayHandle *vals, NDArrayHandle *outs, int priority) {
  return exchange(mx_kvstore_pushpull, handle, (keyed){vnum, vals, vkeys},
                  (keyed){onum, outs, okeys}, priority);
}

int MXKVStorePushPullEx(KVStoreHandle handle, mx_uint vnum, const char **vkeys, mx_uint onum,
                        const char **okeys, NDArrayHandle *vals, NDArrayHandle *outs,
                        int priority) {
  return exchange(mx_kvstore_pushpull, handle, (keyed){vnum, vals, .names = vkeys},
                  (keyed){onum, outs, .names = okeys}, priority);
}

int MXKVStoreBroadcast(KVStoreHandle handle, mx_uint vnum, const int *vkeys, mx_uint onum,
                       const int *okeys, NDArrayHandle *vals, NDArrayHandle *outs, int priority) {
  return exchange(mx_kvstore_broadcast, handle, (keyed){vnum, vals, vkeys},
                  (keyed){onum, outs, okeys}, priority);
}

int MXKVStoreBroadcastEx(KVStoreHandle handle, mx_uint vnum, const char **vkeys, mx_uint onum,
                         const char **okeys, NDArrayHandle *vals, NDArrayHandle *outs,
                         int priority) {
  return exchange(mx_kvstore_broadcast, handle, (keyed){vnum, vals, .names = vkeys},
                  (keyed){onum, outs, .names = okeys}, priority);
}

typedef struct {
  MXKVStoreUpdater *by_number;
  MXKVStoreStrUpdater *by_name;
  void *context;
} updaters;

static mx_status update(void *context, const mx_arg *key, mx_array *pushed, mx_array *stored) {
  const updaters *self = context;
  bool named = key->kind == MX_ARG_TEXT;
  if (named ? !self->by_name : !self->by_number)
    return mx_fail("no updater was set for keys that are %s", named ? "strings" : "numbers");
  mx_arrays handles;
  MX_TRY(mx_c_alias_all((mx_arrays){(mx_array *[]){pushed, stored}, 2}, &handles));
  if (named)
    self->by_name(key->text, handles.items[0], handles.items[1], self->context);
  else
    self->by_number((int)key->whole, handles.items[0], handles.items[1], self->context);
  free((void *)handles.items);
  return 0;
}

int MXKVStoreSetUpdaterEx(KVStoreHandle handle, MXKVStoreUpdater updater,
                          MXKVStoreStrUpdater str_updater, void *updater_handle) {
  MX_NEED_HANDLE(KVSTORE, handle);
  if (!updater && !str_updater)
    return mx_kvstore_set_updater(handle, (mx_updater){0});
  updaters *self = MX_NEW(updaters, 1);
  if (!self)
    return -1;
  *self = (updaters){updater, str_updater, updater_handle};
  return mx_kvstore_set_updater(handle, (mx_updater){update, free, self});
}

int MXKVStoreSetUpdater(KVStoreHandle handle, MXKVStoreUpdater updater, void *updater_handle) {
  return MXKVStoreSetUpdaterEx(handle, updater, NULL, updater_handle);
}

int MXKVStoreSetGradientCompression(KVStoreHandle handle, uint32_t num_params, const char **keys,
                                    const char **vals) {
  MX_NEED_HANDLE(KVSTORE, handle);
  MX_NEED_ITEMS(keys, num_params);
  MX_NEED_ITEMS(vals, num_params);
  mx_strings settings = {MX_NEW(char *, 2 * (size_t)num_params)};
  for (uint32_t i = 0; settings.items && i < num_params; i++) {
    settings.items[settings.count++] = (char *)keys[i];
    settings.items[settings.count++] = (char *)vals[i];
  }
  int status = settings.items ? mx_kvstore_set_compression(handle, settings) : -1;
  free((void *)settings.items);
  return status;
}

int MXKVStoreGetType(KVStoreHandle handle, const char **type) {
  MX_NEED_HANDLE(KVSTORE, handle);
  MX_NEED(type);
  *type = mx_kvstore_type(handle);
  return 0;
}

int MXKVStoreGetRank(KVStoreHandle handle, int *ret) {
  MX_NEED_HANDLE(KVSTORE, handle);
  MX_NEED(ret);
  *ret = mx_kvstore_rank(handle);
  return 0;
}

int MXKVStoreGetGroupSize(KVStoreHandle handle, int *ret) {
  MX_NEED_HANDLE(KVSTORE, handle);
  MX_NEED(ret);
  *ret = mx_kvstore_size(handle);
  return 0;
}

int MXKVStoreBarrier(KVStoreHandle handle) {
  MX_NEED_HANDLE(KVSTORE, handle);
  return mx_kvstore_barrier(handle);
}

int MXKVStoreSetBarrierBeforeExit(KVStoreHandle handle, int barrier_before_exit) {
  MX_NEED_HANDLE(KVSTORE, handle);
  if (barrier_before_exit || mx_kvstore_size(handle) == 1)
    return 0;
  return mx_fail("the workers of an MPI job always end together");
}

// The numbers are ps-lite's: below 8 a set of roles, and from there servers and workers by turns.
static bool names_worker(int node_id, int rank) {
  enum { WORKERS = 4, FIRST_NODE = 8 };
  return node_id < FIRST_NODE ? node_id & WORKERS : node_id == FIRST_NODE + 2 * rank + 1;
}

int MXKVStoreGetNumDeadNode(KVStoreHandle handle, int node_id, int *number, int timeout_sec) {
  MX_NEED_HANDLE(KVSTORE, handle);
  MX_NEED(number);
  if (timeout_sec < 1 && mx_kvstore_size(handle) > 1)
    return mx_fail("timeout_sec must be at least 1, not %d", timeout_sec);
  bool *silent = MX_NEW(bool, mx_kvstore_size(handle));
  int status = silent ? mx_kvstore_find_silent(handle, timeout_sec, silent) : -1;
  *number = 0;
  for (int rank = 0; !status && rank < mx_kvstore_size(handle); rank++)
    *number += silent[rank] && names_worker(node_id, rank);
  free(silent);
  return status;
}

static int has_role(const char *role, int *ret) {
  MX_NEED(ret);
  const char *given = getenv("DMLC_ROLE");
  *ret = strcmp(given ? given : "worker", role) == 0;
  return 0;
}

int MXKVStoreIsWorkerNode(int *ret) {
  return has_role("worker", ret);
}

int MXKVStoreIsServerNode(int *ret) {
  return has_role("server", ret);
}

int MXKVStoreIsSchedulerNode(int *ret) {
  return has_role("scheduler", ret);
}
