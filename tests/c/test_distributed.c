// The distributed stores through the C API. CTest runs it as three workers, or, in a build without
// MPI, as one.
#include "array/sparse.h"
#include "check.h"
#include "kvstore/kvstore.h"
#include "mxnet/c_api.h"

enum { SIZE = 5 };

#ifdef __SANITIZE_ADDRESS__
// As it starts, MPICH 5 copies 4,096 bytes from a shorter address of its own.
const char *__asan_default_suppressions(void) {
  return "interceptor_via_fun:MPIDI_UCX_comm_addr_exchange\n";
}
#endif

static NDArrayHandle filled(float value) {
  NDArrayHandle array;
  float values[SIZE] = {value, value, value, value, value};
  REQUIRE(!MXNDArrayCreate((uint32_t[]){SIZE}, 1, 1, 0, 0, &array));
  REQUIRE(!MXNDArraySyncCopyFromCPU(array, values, SIZE));
  return array;
}

static int push(KVStoreHandle store, int key, float value) {
  NDArrayHandle array = filled(value);
  int status = MXKVStorePush(store, 1, &key, &array, 0);
  MXNDArrayFree(array);
  return status;
}

static bool stores(KVStoreHandle store, int key, float value) {
  NDArrayHandle array = filled(-1);
  float values[SIZE];
  bool pulled =
      !MXKVStorePull(store, 1, &key, &array, 0) && !MXNDArraySyncCopyToCPU(array, values, SIZE);
  MXNDArrayFree(array);
  return pulled && values[0] == value && values[SIZE - 1] == value;
}

static int rank, size;

// With the keys 0 and 1, which start as rank 0's ones.
static KVStoreHandle new_store(const char *type) {
  KVStoreHandle store;
  REQUIRE(!MXKVStoreCreate(type, &store));
  REQUIRE(!MXKVStoreGetRank(store, &rank) && !MXKVStoreGetGroupSize(store, &size));
  NDArrayHandle value = filled((float)rank + 1);
  REQUIRE(!MXKVStoreInit(store, 2, (int[]){0, 1}, (NDArrayHandle[]){value, value}));
  MXNDArrayFree(value);
  return store;
}

static void compress(KVStoreHandle store) {
  CHECK(!MXKVStoreSetGradientCompression(store, 2, (const char *[]){"type", "threshold"},
                                         (const char *[]){"2bit", "2"}));
}

static void test_sums(void) {
  KVStoreHandle store = new_store("dist_sync");
  CHECK(size == 3 && stores(store, 0, 1));
  CHECK(!push(store, 0, (float)rank) && stores(store, 0, 3));
  CHECK_FAILS(push(store, rank == 2, 1), "but rank 2 pushes key 1");
  CHECK_FAILS(push(store, rank == 1 ? 7 : 0, 1), "key 7: it has not been initialized");
  compress(store);
  CHECK(!push(store, 1, 1.5F) && stores(store, 1, 0));
  CHECK(!push(store, 1, rank ? 0.5F : -4) && stores(store, 1, 2));
  int dead = -1;
  CHECK(!MXKVStoreGetNumDeadNode(store, 4, &dead, 60) && dead == 0);
  CHECK_FAILS(MXKVStoreSetBarrierBeforeExit(store, 0), "end together");
  CHECK_FAILS(MXKVStoreRunServer(store, NULL, NULL), "parameter servers");
  MXKVStoreFree(store);
}

static void test_rows(const char *type) {
  KVStoreHandle store = new_store(type);
  mx_array *out =
      mx_array_new_as(&(mx_shape){.ndim = 1, .dim = {SIZE}}, MX_FLOAT32, MX_HOST, MX_ROW_SPARSE);
  NDArrayHandle rows = filled((float)rank), outs[] = {out};
  float values[SIZE];
  CHECK(!MXKVStorePullRowSparse(store, 1, (int[]){1}, outs, &rows, 0));
  CHECK(!mx_array_read(out, values, sizeof values) && values[rank] == 1 && values[rank + 1] == 0);
  CHECK_FAILS(MXKVStorePullRowSparse(store, 1, (int[]){1}, &rows, &rows, 0), "into a row_sparse");
  if (!mx_kvstore_is_async(store)) {
    CHECK(!MXKVStorePush(store, 1, (int[]){0}, outs, 0));
    CHECK(!MXKVStorePullWithSparse(store, 1, (int[]){0}, outs, 0, false));
    CHECK(!mx_array_read(out, values, sizeof values) && values[0] + values[2] == 2 && !values[3]);
  }
  mx_release(out);
  MXNDArrayFree(rows);
  MXKVStoreFree(store);
}

// Differentiates the variable itself, so its gradient is the head gradient.
static void backward(NDArrayHandle variable, float head) {
  NDArrayHandle gradient = filled(head);
  CHECK(!MXAutogradBackward(1, &variable, &gradient, 0));
  MXNDArrayFree(gradient);
}

static void test_overlap(void) {
  KVStoreHandle store = new_store("dist_sync");
  NDArrayHandle variable = filled(0), gradient = filled(0);
  REQUIRE(!MXAutogradMarkVariables(1, &variable, (uint32_t[]){1}, &gradient));
  for (int step = 0; step < 4; step++) {
    backward(variable, 1);
    bool again = step == 3 && rank == 1;
    if (again)
      backward(variable, 10);
    CHECK(!MXKVStorePush(store, 1, (int[]){0}, &gradient, 0) &&
          stores(store, 0, step == 3 ? 12 : 3));
  }
  mx_kvstore_traffic traffic = mx_kvstore_traffic_of(store);
  CHECK(traffic.early == 2 && traffic.redone == 1);
  MXNDArrayFree(variable);
  MXNDArrayFree(gradient);
  MXKVStoreFree(store);
}

static void add(int key, NDArrayHandle pushed, NDArrayHandle stored, void *context) {
  (void)key, (void)context;
  for (int i = 0; i < SIZE; i++)
    ((float *)((mx_array *)stored)->data)[i] += ((float *)((mx_array *)pushed)->data)[i];
  MXNDArrayFree(pushed);
  MXNDArrayFree(stored);
}

static void test_shards(void) {
  KVStoreHandle store = new_store("dist_async");
  CHECK(!MXKVStoreSetUpdater(store, add, NULL) && !push(store, 0, 2));
  compress(store);
  CHECK(!push(store, 1, -3) && !MXKVStoreBarrier(store));
  CHECK(stores(store, 0, 7) && stores(store, 1, -5));
  // The owners have left by the time that rank 2 is through.
  if (rank == 2)
    CHECK_FAILS(MXKVStoreBarrier(store), "rank 0 has ended");
  CHECK(stores(store, 0, 7));
  MXKVStoreFree(store);
}

int main(int count, char **words) {
  if (count > 1 && strcmp(words[1], "without-mpi") == 0) {
    CHECK_FAILS(!mx_kvstore_new("dist_sync"), "'dist_sync' KVStore: it needs MPI");
    return check_status();
  }
  test_sums();
  test_rows("dist_sync");
  test_rows("dist_async");
  test_overlap();
  test_shards();
  return check_status();
}
