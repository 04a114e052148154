// MXNet's C API: Custom operators that are written in C, and operators that take subgraphs.
#include "check.h"
#include "custom_square.h"

static void test_on_arrays(void) {
  NDArrayHandle x = VECTOR(1, 2, 3), count = VECTOR(0), gradient = VECTOR(0, 0, 0);
  NDArrayHandle y = invoke("Custom op_type=square scale=2 __note__=x", HANDLES(x, count));
  CHECK(HOLDS(y, 2, 8, 18) && HOLDS(count, 1) && !square_seen.forward_mode);
  CHECK(strcmp(square_seen.device, "cpu(0)") == 0);
  MUST(try_invoke("Custom op_type=untyped_square", HANDLES(x, count), &y));
  CHECK(HOLDS(y, 1, 4, 9) && HOLDS(count, 2));
  MUST(MXNDArrayFree(y));

  int was;
  MUST(MXAutogradMarkVariables(1, &x, (uint32_t[]){1}, &gradient));
  MUST(MXAutogradSetIsRecording(1, &was) || MXAutogradSetIsTraining(1, &was));
  y = invoke("Custom op_type=square scale=3", HANDLES(x, count));
  NDArrayHandle failing = invoke("Custom op_type=square fails=Backward", HANDLES(x, count));
  MUST(MXAutogradSetIsRecording(0, &was) || MXAutogradSetIsTraining(0, &was));
  NDArrayHandle head = VECTOR(1, 10, 100);
  MUST(MXAutogradBackward(1, &y, &head, 0));
  CHECK(HOLDS(gradient, 6, 120, 1800) && square_seen.forward_mode && square_seen.backward_mode);
  CHECK(square_seen.without_elements == 1); // the output, which it did not ask for
  CHECK_FAILS(MXAutogradBackward(1, &failing, NULL, 0), "Backward callback of the operator square");
  free_arrays(HANDLES(x, count, gradient, y, failing, head));
}

static void test_failures(void) {
  NDArrayHandle x = VECTOR(1, 2), count = VECTOR(0), out = NULL;
  NDArrayHandle whole = invoke("Cast dtype=int32", 1, &x);
  const char *cases[][2] = {{"op_type=cube", "cube is not registered"},
                            {"scale=1", "no op_type"},
                            {"op_type=square colour=red", "creator"},
                            {"op_type=square fails=list", "no callback at place 4"},
                            {"op_type=square fails=id", "depends on 3"},
                            {"op_type=square fails=ListArguments", "ListArguments"},
                            {"op_type=square fails=ListOutputs", "ListOutputs"},
                            {"op_type=square fails=InferShape", "InferShape"},
                            {"op_type=square fails=InferType", "InferType"},
                            {"op_type=square fails=CreateOperator", "CreateOperator"},
                            {"op_type=square fails=Forward", "Forward"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    char words[80];
    snprintf(words, sizeof words, "Custom %s", cases[i][0]);
    CHECK_FAILS(try_invoke(words, HANDLES(x, count), &out), cases[i][1]);
  }
  CHECK_FAILS(try_invoke("Custom op_type=square", HANDLES(x), &out), "2 inputs, not 1");
  CHECK_FAILS(try_invoke("Custom op_type=square", HANDLES(x, x), &out), "for count, not (2");
  CHECK_FAILS(try_invoke("Custom op_type=square", HANDLES(whole, count), &out), "not int32");
  CHECK_FAILS(try_invoke("_foreach", HANDLES(x), &out), "only be part of a symbol");
  free_arrays(HANDLES(x, count, whole));
}

static void test_in_a_graph(void) {
  SymbolHandle made = compose("sq", "Custom op_type=square scale=2", HANDLES(variable("data")));
  SymbolHandle net;
  const char *json, **names;
  uint32_t count;
  MUST(MXSymbolListOutputs(made, &count, &names));
  CHECK(count == 1 && strcmp(*names, "sq_squared") == 0);
  made = compose("minus", "negative", HANDLES(made));
  MUST(MXSymbolSaveToJSON(made, &json) || MXSymbolCreateFromJSON(json, &net));
  MUST(MXSymbolListAuxiliaryStates(net, &count, &names));
  CHECK(count == 1 && strcmp(*names, "sq_count") == 0);

  bound run = simple_bind(net, SIZES(2));
  MUST(MXNDArraySyncCopyFromCPU(run.arguments[0], FLOATS(3, 4), 2));
  square_seen.instances_made = 0;
  for (int is_train = 0; is_train < 2; is_train++) {
    MUST(MXExecutorForward(run.executor, 1) ||
         MXExecutorBackwardEx(run.executor, 0, NULL, is_train));
    CHECK(HOLDS(run.output, -18, -32) && HOLDS(run.gradients[0], -12, -16));
    CHECK(square_seen.forward_mode && square_seen.backward_mode == is_train);
  }
  CHECK(HOLDS(run.states[0], 2) && square_seen.instances_made == 1);

  CachedOpHandle op;
  NDArrayHandle longer = VECTOR(1, 2, 3), *outputs = NULL;
  int output_count;
  MUST(MXCreateCachedOp(net, &op) ||
       MXInvokeCachedOp(op, HANDLES(longer, run.states[0]), &output_count, &outputs));
  CHECK(HOLDS(outputs[0], -2, -8, -18) && square_seen.instances_made == 2);
  free_arrays(HANDLES(outputs[0], longer));
  MUST(MXFreeCachedOp(op));
  free_bound(&run);
  free_symbols(HANDLES(made, net));
}

// The operator `sparse` is `square`, but wants its output, and its input's gradient, row_sparse.
enum { ROW_SPARSE = 1 };

static int sparse_forward_stypes(int count, int *stypes, void *state) {
  bool as_expected = count == 3 && stypes[0] == 0 && stypes[1] == -1;
  stypes[1] = square_works(state, "stype") ? ROW_SPARSE : 7;
  return as_expected;
}

static int sparse_backward_stypes(int count, int *stypes, int *tags, void *state) {
  (void)state;
  stypes[2] = ROW_SPARSE;
  return count == 4 && !memcmp(tags, (int[]){3, 0, 2, 4}, sizeof(int[4]));
}

// Either pass copies its first array to its result, which is the last but one.
static int sparse_copy(int size, void **arrays, int *tags, const int *requests, int is_train,
                       void *state) {
  (void)tags, (void)requests, (void)is_train, (void)state;
  int stype;
  MUST(MXNDArrayGetStorageType(arrays[size - 2], &stype));
  MUST(try_invoke("cast_storage stype=row_sparse", 1, arrays, &arrays[size - 2]));
  free_arrays(size, arrays);
  return stype == ROW_SPARSE;
}

static int sparse_instance(const char *device, int count, unsigned **shapes, const int *ndims,
                           const int *dtypes, struct MXCallbackList *list, void *state) {
  REQUIRE(square_instance(device, count, shapes, ndims, dtypes, list, state));
  list->callbacks[kCustomOpForward] = list->callbacks[kCustomOpBackward] = GENERIC(sparse_copy);
  return 1;
}

static int sparse_describe(const char *type, int count, const char **keys, const char **values,
                           struct MXCallbackList *list) {
  REQUIRE(square_describe(type, count, keys, values, list));
  list->callbacks[kCustomOpPropCreateOperator] = GENERIC(sparse_instance);
  list->callbacks[kCustomOpPropInferStorageType] = GENERIC(sparse_forward_stypes);
  list->callbacks[kCustomOpPropBackwardInferStorageType] = GENERIC(sparse_backward_stypes);
  square_fill(list->contexts[0], kCustomOpPropBackwardInferStorageType + 1, list);
  return 1;
}

static void test_storage_types(void) {
  MUST(MXCustomOpRegister("sparse", square_describe));
  MUST(MXCustomOpRegister("sparse", sparse_describe));
  NDArrayHandle x = array_of(SIZES(2, 1), FLOATS(0, 5)), count = VECTOR(0), out = NULL;
  NDArrayHandle gradient = array_of(SIZES(2, 1), FLOATS(0, 0));
  int was, stype;
  MUST(MXAutogradMarkVariables(1, &x, (uint32_t[]){1}, &gradient));
  MUST(MXAutogradSetIsRecording(1, &was));
  NDArrayHandle y = invoke("Custom op_type=sparse", HANDLES(x, count));
  MUST(MXAutogradSetIsRecording(0, &was) || MXNDArrayGetStorageType(y, &stype));
  MUST(MXAutogradComputeGradient(1, &y));
  CHECK(stype == ROW_SPARSE && elements_of(y)[0] == 5 && HOLDS(gradient, 1, 1));
  CHECK_FAILS(try_invoke("Custom op_type=sparse fails=stype", HANDLES(x, count), &out), "7 is not");
  free_arrays(HANDLES(x, count, gradient, y));
}

// As MXNet's bindings build a loop: the body is written on outer values, and then cut off.
static void test_a_loop(void) {
  SymbolHandle outer = compose("twice", "_mul_scalar scalar=2", HANDLES(variable("w")));
  SymbolHandle body =
      compose("product", "elemwise_mul __subgraph_name__=loop", HANDLES(variable("slice"), outer));
  SymbolHandle *cut, data = variable("data");
  int cut_count;
  MUST(MXSymbolCutSubgraph(data, &cut, &cut_count));
  CHECK(cut_count == 0);
  MUST(MXSymbolCutSubgraph(body, &cut, &cut_count));
  const char **names;
  uint32_t count;
  MUST(MXSymbolListArguments(body, &count, &names));
  REQUIRE(cut_count == 2 && count == 2 && strcmp(names[1], "twice_output") == 0);

  SymbolHandle draft = atomic("_foreach num_args=3 num_outputs=1 num_out_data=1 in_data_locs=[0] "
                              "in_state_locs=[] remain_locs=[1]");
  SymbolHandle loop;
  MUST(MXSymbolCopy(draft, &loop));
  CHECK_FAILS(MXSymbolCompose(loop, "loop", 0, NULL, NULL), "takes 1 subgraphs");
  MUST(MXSymbolCompose(loop, "loop", 3, NULL, (SymbolHandle[]){body, data, cut[1]}));
  free_symbols(HANDLES(body, data, cut[0], cut[1], draft));
  NDArrayHandle rows = array_of(SIZES(3, 1), FLOATS(1, 2, 3)), w = VECTOR(5), *outputs = NULL;
  CachedOpHandle op;
  int output_count;
  MUST(MXCreateCachedOp(loop, &op) ||
       MXInvokeCachedOp(op, HANDLES(rows, w), &output_count, &outputs));
  CHECK(HOLDS(outputs[0], 10, 20, 30));
  free_arrays(HANDLES(rows, w, outputs[0]));
  MUST(MXFreeCachedOp(op) || MXSymbolFree(loop));
}

int main(void) {
  MUST(MXCustomOpRegister("square", square_describe));
  MUST(MXCustomOpRegister("untyped_square", square_describe));
  test_on_arrays();
  test_failures();
  test_in_a_graph();
  test_storage_types();
  test_a_loop();
  CHECK(square_seen.descriptions == 0 && square_seen.instances == 0);
  return check_status();
}
