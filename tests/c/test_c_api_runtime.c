// MXNet's C API: the runtime, the lists of operators, and the functions that only refuse.
#include <mxnet/c_api_test.h>
#include <mxnet/runtime/c_runtime_api.h>

#include "c_api_calls.h"
#include "check.h"

static void test_build_and_environment(void) {
  int version;
  CHECK(!MXGetVersion(&version) && version == 10901);
  const struct LibFeature *features;
  size_t count;
  MUST(MXLibInfoFeatures(&features, &count));
  CHECK(count == 32 && strcmp(features[13].name, "OPENMP") == 0 && features[13].enabled);
  CHECK(strcmp(features[31].name, "TVM_OP") == 0 && !features[31].enabled);

  const char *value;
  CHECK(!MXSetEnv("COLOUR", "red") && !MXGetEnv("COLOUR", &value) && strcmp(value, "red") == 0);
  CHECK(!MXSetEnv("COLOUR", NULL) && !MXGetEnv("COLOUR", &value) && !value);
  CHECK_FAILS(MXSetEnv("A=B", "C"), "'A=B'");
  NNAPISetLastError("on purpose");
  CHECK(strcmp(NNGetLastError(), "on purpose") == 0);
}

static void test_devices(void) {
  int gpus, unused, total;
  uint64_t unused_bytes, total_bytes;
  MUST(MXGetGPUCount(&gpus));
  CHECK_FAILS(MXGetGPUMemoryInformation(gpus, &unused, &total), "gpu");
  CHECK_FAILS(MXGetGPUMemoryInformation64(gpus, &unused_bytes, &total_bytes), "gpu");
  CHECK(!MXStorageEmptyCache(CPU, 0) && MXStorageEmptyCache(2, gpus) == -1);

  NDArrayHandle drawn[3];
  for (int i = 0; i < 3; i++) {
    MUST(MXRandomSeedContext(i / 2, CPU, 0));
    drawn[i] = invoke("_random_uniform shape=(4,)", 0, NULL);
  }
  CHECK(holds(drawn[0], 4, elements_of(drawn[1])) && !holds(drawn[0], 4, elements_of(drawn[2])));
  MUST(MXNotifyShutdown());
  free_arrays(3, drawn);

  // Kernels run only in tests/cuda. Here they compile, unless the build or the machine lacks CUDA.
  CudaModuleHandle module = NULL;
  CudaKernelHandle kernel = NULL;
  const char *source = "extern \"C\" __global__ void nothing() {}";
  bool compiled = !MXRtcCudaModuleCreate(source, 0, NULL, 0, NULL, &module);
  CHECK(compiled == (module != NULL));
  CHECK(compiled == !MXRtcCudaKernelCreate(module, "nothing", 0, NULL, NULL, NULL, &kernel));
  CHECK_FAILS(MXRtcCudaKernelCall(kernel, gpus, NULL, 1, 1, 1, 1, 1, 1, 0),
              compiled ? "gpu" : "NULL");
  if (compiled)
    CHECK_FAILS(MXRtcCudaKernelFree(module), "but of a CUDA module");
  MUST(MXRtcCudaKernelFree(kernel) || MXRtcCudaModuleFree(module));
}

static void test_modes(void) {
  int was;
  bool on;
  CHECK(!MXAutogradSetIsTraining(1, &was) && !was && !MXAutogradIsTraining(&on) && on);
  CHECK(!MXAutogradIsRecording(&on) && !on && !MXAutogradSetIsTraining(0, &was) && was);
  CHECK(!MXAutogradSetIsRecording(1, &was) && !MXAutogradIsRecording(&on) && on);
  MUST(MXAutogradSetIsRecording(0, &was));
  CHECK(!MXEngineSetBulkSize(15, &was) && !MXEngineSetBulkSize(0, &was) && was == 15);

  NDArrayHandle pair = VECTOR(1, 2);
  for (int round = 1; round <= 3; round++) {
    int scope = round % 3, now;
    CHECK(!MXSetIsNumpyShape(scope, &was) && was == round - 1);
    CHECK(!MXIsNumpyShape(&now) && now == scope);
    NDArrayHandle empty = NULL;
    CHECK(try_invoke("tile reps=(0,)", 1, &pair, &empty) == (scope ? 0 : -1));
    MUST(MXNDArrayFree(empty));
  }
  MUST(MXNDArrayFree(pair));
}

static void test_lists_of_operators(void) {
  uint32_t name_count, count, same_count, found = 0;
  const char **names, **same_names, *name, *doc, **arguments, **types, **docs, *counter, *result;
  AtomicSymbolCreator *creators, *same_creators, op;
  MUST(MXListAllOpNames(&name_count, &names) || NNListAllOpNames(&same_count, &same_names));
  CHECK(name_count == same_count && names == same_names);
  for (uint32_t i = 0; i < name_count; i++)
    found += !NNGetOpHandle(names[i], &op);
  MUST(MXSymbolListAtomicSymbolCreators(&count, &creators));
  MUST(NNListUniqueOps(&same_count, &same_creators));
  CHECK(found == name_count && count > 500 && count < name_count && count == same_count);
  for (uint32_t i = 0; i < count; i++)
    CHECK(!MXSymbolGetAtomicSymbolName(creators[i], &name) && !NNGetOpHandle(name, &op) &&
          op == same_creators[i]);

  MUST(NNGetOpHandle("concat", &op));
  MUST(MXSymbolGetAtomicSymbolInfo(op, &name, &doc, &count, &arguments, &types, &docs, &counter,
                                   &result));
  CHECK(!strcmp(name, "Concat") && *doc && count == 3 && !strcmp(counter, "num_args"));
  CHECK(!strcmp(types[0], "NDArray-or-Symbol[]") && !strcmp(arguments[2], "dim") && *docs[2]);
  MUST(NNGetOpHandle("Custom", &op));
  MUST(NNGetOpInfo(op, &name, &doc, &count, &arguments, &types, &docs, NULL));
  CHECK(!strcmp(name, "Custom") && count == 2 && !strcmp(arguments[1], "op_type"));

  FunctionHandle *functions;
  MUST(MXListFunctions(&count, &functions));
  CHECK(count == 3);
  MUST(MXFuncGetInfo(functions[0], &name, &doc, &count, &arguments, &types, &docs, &result));
  CHECK(!strcmp(name, "_set_value") && count == 1 && !strcmp(arguments[0], "src"));
}

static void add_one(void *context, void *count) {
  (void)context;
  ++*(int *)count;
}

static void add_ten(void *count) {
  *(int *)count += 10;
}

// `on_complete` has the layout of MXNet's CallbackOnComplete.
static void add_one_and_complete(void *context, void *on_complete, void *count) {
  struct {
    void (*call)(void *engine, void *param, const void *error);
    void *engine, *param;
  } *completion = on_complete;
  add_one(context, count);
  completion->call(completion->engine, completion->param, NULL);
}

static void test_pushed_functions(void) {
  int count = 0, device[] = {CPU, 0};
  NDArrayHandle array = VECTOR(1);
  MUST(MXEnginePushSync(add_one, &count, add_ten, device, NULL, 0, NULL, 0, NULL, 0, NULL));
  CHECK(count == 11);
  MUST(MXEnginePushAsyncND(add_one_and_complete, &count, add_ten, device, &array, 1, NULL, 0, NULL,
                           0, "add", true));
  CHECK(count == 22);
  MUST(MXNDArrayFree(array));
}

static bool profile_mentions(const char *name) {
  const char *table;
  MUST(MXAggregateProfileStatsPrint(&table, true));
  return strstr(table, name);
}

static void test_profiling_a_process(void) {
  enum { WORKER, SERVER };
  const char *path = "runtime-profile.json";
  MUST(MXSetProcessProfilerConfig(3, WORDS("filename", "aggregate_stats", "continuous_dump"),
                                  WORDS(path, "1", "0"), NULL));
  CHECK_FAILS(MXSetProcessProfilerState(1, SERVER, NULL), "no parameter servers");
  MUST(MXSetProcessProfilerState(1, WORKER, NULL));
  ProfileHandle domain, frame;
  MUST(MXProfileCreateDomain("game", &domain) || MXProfileCreateFrame(domain, "scene", &frame));
  for (int round = 0; round < 4; round++) {
    int paused = round % 2 == 0;
    MUST(round < 2 ? MXProfilePause(paused) : MXProcessProfilePause(paused, WORKER, NULL));
    MUST(MXProfileDurationStart(frame) || MXProfileDurationStop(frame));
    CHECK(profile_mentions("scene") == !paused);
  }
  MUST(MXDumpProcessProfile(true, WORKER, NULL));
  int size;
  char *trace = read_file(path, &size);
  CHECK(strstr(trace, "game,frame") != NULL);
  free(trace);
  MUST(remove(path) || MXProfileDestroyHandle(frame) || MXProfileDestroyHandle(domain));
}

static void test_refusals(void) {
  void *handle = NULL;
  CHECK_FAILS(MXInitPSEnv(0, NULL, NULL), "MXInitPSEnv is for parameter servers");
  CHECK_FAILS(MXKVStoreRunServer(NULL, NULL, NULL), "parameter servers");
  CHECK_FAILS(MXKVStoreSendCommmandToServers(NULL, 0, ""), "parameter servers");
  CHECK_FAILS(MXLoadLib("plugin.so", 0), "plug-ins");
  CHECK_FAILS(MXLoadTVMOp("operators.so"), "compiled by TVM");
  CHECK_FAILS(MXLoadTVMConfig((ConfigSpaces){0}), "compiled by TVM");
  CHECK_FAILS(MXRtcCreate("", 0, 0, NULL, NULL, NULL, NULL, "", &handle), "MXRtcCudaModuleCreate");
  CHECK_FAILS(MXRtcPush(handle, 0, 0, NULL, NULL, 1, 1, 1, 1, 1, 1), "MXRtcCudaModuleCreate");
  CHECK_FAILS(MXRtcFree(handle), "MXRtcCudaModuleCreate");
  CHECK_FAILS(MXNetFuncListGlobalNames(&(int){0}, &(const char **){NULL}), "packed");
  CHECK_FAILS(MXNetFuncGetGlobal("_npi.add", &handle), "packed");
  CHECK_FAILS(MXNetFuncCall(handle, NULL, NULL, 0, &(MXNetValue){0}, &(int){0}), "packed");
  CHECK_FAILS(MXNetFuncFree(handle), "packed");
  CHECK_FAILS(MXNetObjectFree(handle), "packed");
}

int main(void) {
  test_build_and_environment();
  test_devices();
  test_modes();
  test_lists_of_operators();
  test_pushed_functions();
  test_profiling_a_process();
  test_refusals();
  return check_status();
}
