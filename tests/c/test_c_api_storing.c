// MXNet's C API: the 64-bit forms for arrays, stores with named keys, and files of records.
#include <mxnet/c_train_api.h>

#include "c_api_calls.h"
#include "check.h"
#include "scratch_file.h"

enum { INT64 = 6, CSR = 2 };

static void test_wide_forms(void) {
  NDArrayHandle array = array_of(SIZES(3, 2), FLOATS(1, 2, 3, 4, 5, 6)), rows, reshaped, sparse;
  NDArrayHandle starts;
  int ndim, dtype;
  const int64_t *sizes;
  CHECK(!MXNDArraySlice64(array, 1, 3, &rows) && HOLDS(rows, 3, 4, 5, 6));
  CHECK_FAILS(MXNDArraySlice64(array, 1, (INT64_C(1) << 32) + 2, &reshaped), "4294967298");
  MUST(MXNDArrayReshape64(array, 3, (dim_t[]){1, -1, 0}, true, &reshaped));
  CHECK(!MXNDArrayGetShapeEx64(reshaped, &ndim, &sizes) && ndim == 3 && sizes[2] == 2);

  int64_t columns = INT64_C(1) << 40;
  MUST(MXNDArrayCreateSparseEx64(CSR, (int64_t[]){2, columns}, 2, CPU, 0, 1, 0, 2,
                                 (int[]){INT64, INT64}, (int[]){1, 1}, (int64_t[]){0, 0}, &sparse));
  CHECK(!MXNDArrayGetShapeEx64(sparse, &ndim, &sizes) && sizes[1] == columns);
  CHECK(!MXNDArrayGetAuxType64(sparse, 1, &dtype) && dtype == INT64);
  CHECK_FAILS(MXNDArrayGetAuxType64(sparse, 2, &dtype), "no index array 2");
  CHECK(!MXNDArrayGetAuxNDArray64(sparse, 0, &starts) && size_of(starts) == 3);
  free_arrays(HANDLES(array, rows, reshaped, sparse, starts));
}

static void test_histories_and_waits(void) {
  NDArrayHandle x = VECTOR(3), gradient = VECTOR(0), constant, index = VECTOR(9);
  int was, fresh;
  MUST(MXAutogradMarkVariables(1, &x, (uint32_t[]){1}, &gradient) || MXNDArrayDetach(x, &constant));
  MUST(MXAutogradSetIsRecording(1, &was));
  NDArrayHandle product = invoke("elemwise_mul", HANDLES(x, constant));
  MUST(MXAutogradSetIsRecording(0, &was) || MXAutogradComputeGradient(1, &product));
  CHECK(HOLDS(gradient, 3) && !MXNDArrayGetGradState(x, &fresh) && fresh);
  CHECK(!MXNDArraySetGradState(x, 0) && !MXNDArrayGetGradState(x, &fresh) && !fresh);

  // A kernel's failure is raised once.
  for (int all = 0; all < 2; all++) {
    NDArrayHandle taken = invoke("take mode=raise", HANDLES(constant, index));
    CHECK_FAILS(all ? MXNDArrayWaitAll() : MXNDArrayWaitToWrite(taken), "index 9");
    CHECK(!MXNDArrayWaitToWrite(taken) && !MXNDArrayWaitAll());
    MUST(MXNDArrayFree(taken));
  }
  free_arrays(HANDLES(x, gradient, constant, product, index));
}

static void subtract(const char *key, NDArrayHandle pushed, NDArrayHandle stored, void *count) {
  *(int *)count += strcmp(key, "w") == 0;
  MUST(try_invoke("elemwise_sub", HANDLES(stored, pushed), &stored));
  free_arrays(HANDLES(pushed, stored));
}

static void test_named_keys(void) {
  KVStoreHandle store;
  const char *type;
  int updates = 0;
  NDArrayHandle value = array_of(SIZES(2, 1), FLOATS(5, 7)), ones = invoke("ones_like", 1, &value);
  NDArrayHandle out = invoke("zeros_like", 1, &value), row = VECTOR(1);
  NDArrayHandle sparse = invoke("cast_storage stype=row_sparse", 1, &value);
  MUST(MXKVStoreCreate("local", &store) || MXKVStoreGetType(store, &type));
  CHECK(strcmp(type, "local") == 0);
  MUST(MXKVStoreInitEx(store, 2, WORDS("w", "rows"), (NDArrayHandle[]){value, sparse}));
  MUST(MXKVStoreSetUpdaterEx(store, NULL, subtract, &updates));
  MUST(MXKVStorePushEx(store, 2, WORDS("w", "w"), (NDArrayHandle[]){ones, ones}, 0));
  CHECK(!MXKVStorePullEx(store, 1, WORDS("w"), &out, 0) && HOLDS(out, 3, 5) && updates == 1);
  MUST(MXKVStorePullRowSparseEx(store, 1, WORDS("rows"), &sparse, &row, 0));
  CHECK(elements_of(sparse)[0] == 7);
  for (int ignore = 1; ignore >= 0; ignore--) {
    MUST(MXKVStorePullWithSparseEx(store, 1, WORDS("rows"), &sparse, 0, ignore));
    CHECK(elements_of(sparse)[0] == (ignore ? 7 : 5));
  }
  MUST(MXKVStoreFree(store) || MXKVStoreCreate("device", &store));
  CHECK(!MXKVStoreBroadcast(store, 1, (int[]){3}, 1, (int[]){3}, &value, &out, 0));
  CHECK(HOLDS(out, 5, 7));
  MUST(MXKVStorePushPull(store, 2, (int[]){3, 3}, 1, (int[]){3}, (NDArrayHandle[]){value, ones},
                         &out, 0));
  CHECK(HOLDS(out, 6, 8));
  free_arrays(HANDLES(value, ones, out, row, sparse));
  MUST(MXKVStoreFree(store));
}

static void test_roles(void) {
  const char *roles[] = {"worker", "server", "scheduler"};
  for (int i = 0, is[3]; i < 3; i++) {
    MUST(i ? setenv("DMLC_ROLE", roles[i], true) : unsetenv("DMLC_ROLE"));
    MUST(MXKVStoreIsWorkerNode(is) || MXKVStoreIsServerNode(is + 1) ||
         MXKVStoreIsSchedulerNode(is + 2));
    CHECK(is[i] && is[0] + is[1] + is[2] == 1);
  }
  MUST(unsetenv("DMLC_ROLE"));
}

static void test_records(void) {
  const char *path = scratch_file("", 0), *record;
  RecordIOHandle writer, reader;
  size_t second, place, size;
  MUST(MXRecordIOWriterCreate(path, &writer) || MXRecordIOWriterWriteRecord(writer, "first", 5));
  MUST(MXRecordIOWriterTell(writer, &second) || MXRecordIOWriterWriteRecord(writer, "a\0b", 3));
  MUST(MXRecordIOWriterFree(writer) || MXRecordIOReaderCreate(path, &reader));
  CHECK(second == 16); // a header of 8 bytes, and padding to a multiple of 4
  MUST(MXRecordIOReaderSeek(reader, second) || MXRecordIOReaderReadRecord(reader, &record, &size));
  CHECK(size == 3 && memcmp(record, "a\0b", 3) == 0);
  CHECK(!MXRecordIOReaderReadRecord(reader, &record, &size) && !record && size == 0);
  MUST(MXRecordIOReaderSeek(reader, 0) || MXRecordIOReaderReadRecord(reader, &record, &size));
  CHECK(size == 5 && !MXRecordIOReaderTell(reader, &place) && place == second);
  MUST(MXRecordIOReaderFree(reader));

  uint32_t count;
  DataIterCreator *creators;
  DataIterHandle rows;
  MUST(MXListDataIters(&count, &creators));
  MUST(MXDataIterCreateIter(creators[0], 3, WORDS("data_csv", "data_shape", "batch_size"),
                            WORDS(scratch_file("1\n2\n", 4), "(1,)", "2"), &rows));
  int more;
  NDArrayHandle batch;
  MUST(MXDataIterNext(rows, &more) || MXDataIterGetData(rows, &batch) || MXDataIterFree(rows));
  CHECK(more && HOLDS(batch, 1, 2)); // it outlives the iterator
  MUST(MXNDArrayFree(batch));
}

static void test_a_schedule_and_a_padded_batch(void) {
  TrainScheduleHandle schedule;
  double rate;
  MUST(MXTrainScheduleCreate("factor", 3, WORDS("step", "factor", "base_lr"),
                             WORDS("2", "0.5", "8"), &schedule));
  CHECK(!MXTrainScheduleGetRate(schedule, 5, &rate) && rate == 2);
  CHECK_FAILS(MXTrainScheduleGetRate(schedule, -1, &rate), "negative");

  SymbolHandle net = compose("softmax", "SoftmaxOutput", HANDLES(variable("data")));
  NDArrayHandle batch[] = {array_of(SIZES(2, 2), FLOATS(0, 1, 0, 1)), VECTOR(1, 0)};
  TrainModelHandle model;
  TrainMetricHandle metric;
  MUST(MXTrainModelCreate(net, 0, NULL, NULL, &model));
  MUST(MXTrainMetricCreate("accuracy", 0, NULL, NULL, &metric));
  MUST(MXTrainModelForward(model, &(MXTrainArrays){2, NULL, batch}, 0));
  for (int pad = 0, count; pad < 2; pad++) {
    const char *const *names;
    const double *values;
    MUST(MXTrainMetricReset(metric) || MXTrainModelUpdateMetric(model, metric, pad));
    CHECK(!MXTrainMetricGet(metric, &count, &names, &values) && values[0] == (pad ? 1 : 0.5));
  }
  MXTrainOptimizerUpdater(0, schedule, metric, model); // which must leave all three alone
  MUST(MXTrainFree(schedule) || MXTrainFree(model) || MXTrainFree(metric) || MXSymbolFree(net));
  free_arrays(2, batch);
}

int main(void) {
  test_wide_forms();
  test_histories_and_waits();
  test_named_keys();
  test_roles();
  test_records();
  test_a_schedule_and_a_padded_batch();
  return check_status();
}
