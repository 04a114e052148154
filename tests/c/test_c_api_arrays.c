// MXNet's C API: arrays, operators, autograd, the KVStore and the engine.
#include <unistd.h>

#include "c_api_calls.h"
#include "check.h"

static void test_views(void) {
  NDArrayHandle matrix = array_of(SIZES(3, 2), FLOATS(0, 1, 2, 3, 4, 5)), rows, row, flat, out;
  MUST(MXNDArraySlice(matrix, 1, 3, &rows) || MXNDArrayAt(rows, 1, &row));
  MUST(MXNDArrayReshape(matrix, 1, (int[]){-1}, &flat));
  MUST(MXNDArraySyncCopyFromCPU(row, FLOATS(8, 9), 2));
  CHECK(HOLDS(rows, 2, 3, 8, 9) && HOLDS(flat, 0, 1, 2, 3, 8, 9));
  int ndim;
  const int64_t *sizes;
  CHECK(!MXNDArrayGetShapeEx64(row, &ndim, &sizes) && ndim == 1 && sizes[0] == 2);
  CHECK_FAILS(MXNDArraySlice(matrix, 2, 4, &out), "no rows from 2 up to 4");
  CHECK_FAILS(MXNDArrayAt64(matrix, -1, &out), "no rows");
  CHECK_FAILS(MXNDArraySyncCopyToCPU(matrix, (float[6]){0}, 5), "6 elements, not 5");
  CHECK(MXNDArrayReshape(matrix, 1, (int[]){7}, &out) == -1);
  free_arrays(HANDLES(matrix, rows, row, flat));
}

static void test_bad_arrays(void) {
  NDArrayHandle out;
  CHECK_FAILS(MXNDArrayCreate(NULL, 2, CPU, 0, 0, &out), "NULL");
  CHECK_FAILS(MXNDArrayCreate((uint32_t[]){1}, 1, CPU, 0, 0, NULL), "out is NULL");
  CHECK_FAILS(MXNDArrayCreate((uint32_t[]){1}, 1000, CPU, 0, 0, &out), "axes");
  CHECK_FAILS(MXNDArrayCreate((uint32_t[]){1}, 1, 9, 0, 0, &out), "9");
  CHECK_FAILS(MXNDArrayCreateEx((uint32_t[]){1}, 1, CPU, 0, 0, 99, &out), "99");
  CHECK(MXNDArrayCreateEx64((int64_t[]){-2}, 1, CPU, 0, 0, 0, &out) == -1);
  CHECK(MXNDArrayCreateEx64((int64_t[]){1L << 40, 1L << 40}, 2, CPU, 0, 0, 0, &out) == -1);
  int ndim;
  const int *sizes;
  MUST(MXNDArrayCreateEx64((int64_t[]){0, 1L << 32}, 2, CPU, 0, 0, 0, &out));
  CHECK_FAILS(MXNDArrayGetShapeEx(out, &ndim, &sizes), "64-bit");
  MUST(MXNDArrayFree(out));
}

static void test_arrays_without_elements(void) {
  NDArrayHandle none, copy, out = NULL, x = VECTOR(1, -2);
  int dtype;
  MUST(MXNDArrayCreateNone(&none) || MXShallowCopyNDArray(none, &copy));
  CHECK(!MXNDArrayGetDType(copy, &dtype) && dtype == -1);
  CHECK(!MXNDArrayGetGrad(none, &out) && !out);
  CHECK_FAILS(try_invoke("abs", 1, &none, &out), "without a shape");
  CHECK_FAILS(MXNDArrayAt(none, 0, &out), "without a shape");
  CHECK_FAILS(MXAutogradGetSymbol(none, &out), "not computed");
  CHECK(!try_invoke("abs", 1, &x, &none) && HOLDS(none, 1, 2));
  free_arrays(HANDLES(none, copy, x));
}

static void test_files(void) {
  char path[] = "arrays-XXXXXX";
  REQUIRE(close(mkstemp(path)) == 0);
  NDArrayHandle a = VECTOR(1, 2), b = VECTOR(3), *arrays, copy;
  MUST(MXNDArraySave(path, HANDLES(a, b), WORDS("a", "b")));
  int size;
  char *file = read_file(path, &size);
  uint32_t count, name_count;
  const char **names, *bytes;
  MUST(MXNDArrayLoadFromBuffer(file, size, &count, &arrays, &name_count, &names));
  CHECK(count == 2 && name_count == 2 && !strcmp(names[1], "b") && HOLDS(arrays[1], 3));
  free_arrays(count, arrays);
  CHECK(MXNDArrayLoadFromBuffer(file, size - 1, &count, &arrays, &name_count, &names) == -1);

  NDListHandle list;
  const float *elements;
  const uint32_t *sizes;
  MUST(MXNDListCreate(file, size, &list, &count));
  MUST(MXNDListGet(list, 0, &bytes, &elements, &sizes, &count));
  CHECK(!strcmp(bytes, "a") && count == 1 && sizes[0] == 2 && elements[1] == 2);
  CHECK_FAILS(MXNDListGet(list, 2, &bytes, &elements, &sizes, &count), "no item 2");
  MUST(MXNDListFree(list) || unlink(path));
  CHECK_FAILS(MXNDArrayLoad(path, &count, &arrays, &name_count, &names), path);

  size_t length;
  MUST(MXNDArraySaveRawBytes(a, &length, &bytes) ||
       MXNDArrayLoadFromRawBytes(bytes, length, &copy));
  CHECK(HOLDS(copy, 1, 2));
  free_arrays(HANDLES(a, b, copy));
  free(file);
}

static void test_operators(void) {
  NDArrayHandle x = array_of(SIZES(1, 2), FLOATS(1, 2)), ints, out = NULL;
  NDArrayHandle dot = invoke("FullyConnected num_hidden=1 no_bias=True __note__=1", HANDLES(x, x));
  CHECK(HOLDS(dot, 5));
  CHECK_FAILS(try_invoke("FullyConnected num_hidden=1", HANDLES(x, x), &out), "3 inputs, not 2");
  CHECK_FAILS(try_invoke("abs colour=red", 1, &x, &out), "colour");
  CHECK_FAILS(try_invoke("sum axis=many", 1, &x, &out), "axis");
  CHECK_FAILS(try_invoke("abs", HANDLES(x, x), &out), "abs");
  CHECK_FAILS(try_invoke("abs", HANDLES(NULL), &out), "inputs[0] is NULL");
  CHECK_FAILS(try_invoke("abs", 1, &x, &dot), "abs");
  CHECK_FAILS(MXImperativeInvoke(x, 1, &x, &(int){0}, &(NDArrayHandle *){0}, 0, NULL, NULL),
              "not the handle of an operator");

  int32_t copied[2];
  MUST(MXNDArrayCreateEx((uint32_t[]){1, 2}, 2, CPU, 1, 0, 4, &ints));
  MUST(try_invoke("_copyto", 1, &x, &ints) || MXNDArraySyncCopyToCPU(ints, copied, 2));
  CHECK(copied[0] == 1 && copied[1] == 2);

  // The list that one call gave is the input of the next.
  op_call split, join;
  read_call(&split, "split num_outputs=2");
  read_call(&join, "add_n");
  NDArrayHandle *parts = NULL, *sum = NULL;
  int count;
  const int *stypes;
  MUST(MXImperativeInvokeEx(split.op, 1, &x, &count, &parts, 1, split.keys, split.values, &stypes));
  REQUIRE(count == 2 && stypes[1] == 0);
  NDArrayHandle first = parts[0], second = parts[1];
  MUST(MXImperativeInvoke(join.op, 2, parts, &count, &sum, 0, NULL, NULL));
  CHECK(HOLDS(sum[0], 3));
  free_arrays(HANDLES(x, dot, ints, first, second, sum[0]));
}

static void test_legacy_functions(void) {
  FunctionHandle set, encode;
  MUST(MXGetFunction("_set_value", &set) || MXGetFunction("_onehot_encode", &encode));
  NDArrayHandle hot = array_of(SIZES(2, 2), FLOATS(0, 0, 0, 0)), indices = VECTOR(1, 0);
  CHECK(!MXFuncInvoke(set, NULL, (float[]){0.1F}, &hot) && HOLDS(hot, 0.1F, 0.1F, 0.1F, 0.1F));
  CHECK(!MXFuncInvokeEx(encode, (void *[]){indices, hot}, NULL, &hot, 0, NULL, NULL));
  CHECK(HOLDS(hot, 0, 1, 1, 0));
  uint32_t inputs, scalars, outputs;
  CHECK(!MXFuncDescribe(set, &inputs, &scalars, &outputs, &(int){0}) && !inputs && scalars == 1);
  free_arrays(HANDLES(hot, indices));
}

static void record(bool on) {
  MUST(MXAutogradSetIsRecording(on, &(int){0}));
}

static void test_second_order_gradient(void) {
  NDArrayHandle x = VECTOR(1, 2), gradient = VECTOR(0, 0), *found;
  CHECK_FAILS(MXAutogradMarkVariables(1, &x, (uint32_t[]){7}, &gradient), "7");
  MUST(MXAutogradMarkVariables(1, &x, (uint32_t[]){1}, &gradient));
  record(true);
  NDArrayHandle cube = invoke("_power_scalar scalar=3", 1, &x);
  MUST(MXAutogradBackwardEx(1, &cube, NULL, 1, &x, true, true, true, &found, &(int *){0}));
  record(false);
  NDArrayHandle slope = found[0];
  int fresh;
  MUST(MXAutogradComputeGradient(1, &slope) || MXNDArrayGetGradState(x, &fresh));
  CHECK(HOLDS(slope, 3, 12) && HOLDS(gradient, 6, 12) && fresh);
  free_arrays(HANDLES(x, gradient, cube, slope));
}

static int triple_gradient(int heads, int inputs, void **arrays, const int *requests, int training,
                           void *state) {
  CHECK(heads == 1 && inputs == 1 && requests[0] == 1 && training && state);
  int status = try_invoke("_mul_scalar scalar=3", 1, &arrays[0], &arrays[1]);
  free_arrays(2, arrays);
  return status == 0;
}

static int count_call(void *calls) {
  return ++*(int *)calls;
}

static void test_custom_function(void) {
  NDArrayHandle x = VECTOR(1, 2), y = VECTOR(5, 5), gradient = VECTOR(0, 0), head = VECTOR(1, 10);
  int deletions = 0;
  MXGenericCallback callbacks[] = {(MXGenericCallback)(void (*)(void))triple_gradient,
                                   (MXGenericCallback)(void (*)(void))count_call};
  struct MXCallbackList list = {2, callbacks, (void *[]){&deletions, &deletions}};
  MUST(MXAutogradMarkVariables(1, &x, (uint32_t[]){1}, &gradient));
  MUST(MXCustomFunctionRecord(1, &x, 1, &y, &list) || MXAutogradBackward(1, &y, &head, false));
  CHECK(HOLDS(gradient, 3, 30));
  free_arrays(HANDLES(x, y, gradient, head));
  CHECK(deletions == 1);
}

static void subtract(int key, NDArrayHandle pushed, NDArrayHandle stored, void *last_key) {
  *(int *)last_key = key;
  MUST(try_invoke("elemwise_sub", HANDLES(stored, pushed), &stored));
  free_arrays(HANDLES(pushed, stored));
}

static void test_kvstore(void) {
  KVStoreHandle numbered, named;
  NDArrayHandle a = VECTOR(10, 20), b = VECTOR(1, 2), out = VECTOR(0, 0), both[] = {b, b};
  int key = 0;
  MUST(MXKVStoreCreate("local", &numbered) || MXKVStoreSetUpdater(numbered, subtract, &key));
  MUST(MXKVStoreInit(numbered, 1, (int[]){7}, &a));
  MUST(MXKVStorePush(numbered, 2, (int[]){7, 7}, both, 0));
  CHECK(!MXKVStorePull(numbered, 1, &key, &out, 0) && key == 7 && HOLDS(out, 8, 16));
  CHECK_FAILS(MXKVStorePull(numbered, 1, (int[]){8}, &out, 0), "8");
  CHECK_FAILS(MXKVStorePull(numbered, 1, NULL, &out, 0), "keys is NULL");

  MUST(MXKVStoreCreate("device", &named));
  MUST(MXKVStoreBroadcastEx(named, 1, WORDS("w"), 1, WORDS("w"), &a, &out, 0));
  CHECK(HOLDS(out, 10, 20));
  MUST(MXKVStorePushPullEx(named, 2, WORDS("w", "w"), 1, WORDS("w"), both, &out, 0));
  CHECK(HOLDS(out, 2, 4));
  CHECK_FAILS(MXKVStoreCreate("remote", &(KVStoreHandle){0}), "remote");
  MUST(MXKVStoreFree(numbered) || MXKVStoreFree(named));
  free_arrays(HANDLES(a, b, out));
}

static void set_to_four(void *run_context, void *array) {
  CHECK(((const int *)run_context)[0] == CPU);
  MUST(MXNDArraySyncCopyFromCPU(array, FLOATS(4), 1));
}

// Completes as MXNet's C++ class does: it holds a function and that function's first two arguments.
static void report(void *run_context, void *on_complete, void *error) {
  (void)run_context;
  const struct {
    void (*call)(void *, void *, const void *);
    void *engine, *param;
  } *completion = on_complete;
  completion->call(completion->engine, completion->param, error);
}

static void test_engine(void) {
  NDArrayHandle x = VECTOR(0);
  const int device[] = {CPU, 0};
  MUST(MXEnginePushSyncND(set_to_four, x, NULL, device, NULL, 0, &x, 1, NULL, 0, NULL));
  CHECK(HOLDS(x, 4));
  CHECK(!MXEnginePushAsync(report, NULL, NULL, device, NULL, 0, NULL, 0, NULL, 0, NULL, false));
  CHECK_FAILS(MXEnginePushAsync(report, x, NULL, device, NULL, 0, NULL, 0, NULL, 0, NULL, false),
              "reported a failure");
  CHECK_FAILS(MXSetNumOMPThreads(0), "threads");
  MUST(MXNDArrayFree(x));
}

int main(void) {
  test_views();
  test_bad_arrays();
  test_arrays_without_elements();
  test_files();
  test_operators();
  test_legacy_functions();
  test_second_order_gradient();
  test_custom_function();
  test_kvstore();
  test_engine();
  return check_status();
}
