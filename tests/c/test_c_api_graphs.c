// MXNet's C API: symbols and executors.
#include "c_api_calls.h"
#include "check.h"

// Whether the list is these names, each followed by a space.
static bool lists(int (*list)(SymbolHandle, uint32_t *, const char ***), SymbolHandle symbol,
                  const char *expected) {
  uint32_t count;
  const char **names;
  MUST(list(symbol, &count, &names));
  for (uint32_t i = 0; i < count; expected += strlen(names[i++]) + 1)
    if (strncmp(expected, names[i], strlen(names[i])) != 0 || expected[strlen(names[i])] != ' ')
      return false;
  return !*expected;
}

static SymbolHandle dense(void) {
  return compose("fc", "FullyConnected num_hidden=1", HANDLES(variable("data")));
}

static void test_composition(void) {
  SymbolHandle x = variable("x"), w = variable("w"), layer = atomic("FullyConnected num_hidden=2");
  SymbolHandle copy, pair, sum = atomic("add_n num_args=2");
  MUST(MXSymbolSetAttr(layer, "lr_mult", "2") || MXSymbolCopy(layer, &copy));
  MUST(MXSymbolCreateGroup(HANDLES(x, w), &pair));
  CHECK_FAILS(MXSymbolCompose(layer, "a", 1, WORDS("kernel"), &w), "no input named 'kernel'");
  CHECK_FAILS(MXSymbolCompose(layer, "a", 1, NULL, &pair), "2 outputs");
  CHECK_FAILS(MXSymbolCompose(layer, "a", 4, NULL, (void *[]){x, x, x, x}), "FullyConnected");
  MUST(MXSymbolCompose(layer, "a", 2, WORDS("weight", "data"), (void *[]){w, x}));
  MUST(NNSymbolCompose(copy, "b", 1, NULL, &layer));
  CHECK(lists(MXSymbolListArguments, copy, "x w a_bias b_weight b_bias "));
  const char *text;
  int found;
  CHECK(!MXSymbolGetAttr(copy, "__lr_mult__", &text, &found) && found && !strcmp(text, "2"));
  CHECK(!MXSymbolGetName(pair, &text, &found) && !found);

  CHECK_FAILS(MXSymbolCompose(copy, NULL, 1, WORDS("y"), &w), "no variable named y");
  MUST(MXSymbolCompose(copy, NULL, 1, WORDS("x"), &w));
  CHECK(lists(MXSymbolListArguments, copy, "w a_bias b_weight b_bias "));
  CHECK(lists(MXSymbolListArguments, layer, "x w a_bias "));
  MUST(MXSymbolCompose(sum, "sum", 2, WORDS("arg1", "arg0"), (void *[]){x, w}));
  CHECK(lists(MXSymbolListArguments, sum, "w x ") &&
        lists(MXSymbolListOutputs, sum, "sum_output "));
  free_symbols(HANDLES(x, w, layer, copy, pair, sum));
}

static void test_bad_symbols(void) {
  op_call call;
  SymbolHandle out, x = variable("x");
  read_call(&call, "FullyConnected num_hidden=many");
  CHECK_FAILS(MXSymbolCreateAtomicSymbol(call.op, 1, call.keys, call.values, &out), "num_hidden");
  CHECK_FAILS(NNGetOpHandle("Unheard", &call.op), "Unheard");
  CHECK_FAILS(MXSymbolGetOutput(x, 1, &out), "1");
  CHECK_FAILS(MXGenAtomicSymbolFromSymbol(x, &out), "one operator");
  CHECK_FAILS(MXSymbolCompose(x, "y", 1, NULL, &x), "output of an operator");
  CHECK(MXSymbolCreateFromJSON("{", &out) == -1);
  MUST(MXSymbolFree(x));
}

static void test_queries(void) {
  SymbolHandle net = dense(), parsed, internals, *inputs;
  const char *text, **pairs;
  MUST(MXSymbolSaveToJSON(net, &text) || MXSymbolCreateFromJSON(text, &parsed));
  MUST(MXSymbolGetInternals(parsed, &internals));
  CHECK(lists(MXSymbolListOutputs, internals, "data fc_weight fc_bias fc_output "));
  CHECK(!MXSymbolPrint(net, &text) && strstr(text, "Op:FullyConnected, Name=fc"));
  uint32_t count;
  MUST(MXSymbolListAttrShallow(net, &count, &pairs));
  CHECK(count == 1 && !strcmp(pairs[0], "num_hidden") && !strcmp(pairs[1], "1"));
  MUST(MXSymbolListAttr(net, &count, &pairs));
  CHECK(!strcmp(pairs[2 * count - 2], "fc$num_hidden"));
  int input_count;
  MUST(MXSymbolGetInputSymbols(net, &inputs, &input_count));
  CHECK(input_count == 3 && lists(MXSymbolListOutputs, inputs[2], "fc_bias "));
  free_symbols(input_count, inputs);
  free_symbols(HANDLES(net, parsed, internals));
}

static void test_inference(void) {
  SymbolHandle net = compose("norm", "BatchNorm", HANDLES(dense()));
  size_t counts[3];
  const int *ndims[3];
  const int64_t **sizes[3];
  int complete;
#define INFER(count, keys, ...) \
  MXSymbolInferShapeEx64(net, count, keys, (int64_t[]){0, 2}, (int64_t[]){__VA_ARGS__}, \
                         &counts[0], &ndims[0], &sizes[0], &counts[1], &ndims[1], &sizes[1], \
                         &counts[2], &ndims[2], &sizes[2], &complete)
  MUST(INFER(1, NULL, 5, 1L << 32));
  CHECK(complete && counts[0] == 5 && counts[1] == 1 && counts[2] == 2);
  CHECK(ndims[0][1] == 2 && sizes[0][1][1] == 1L << 32 && sizes[1][0][0] == 5 && ndims[2][1] == 1);
  CHECK(!INFER(1, WORDS("data"), 5, 0) && !complete);
  CHECK_FAILS(INFER(1, WORDS("date"), 5, 3), "date");
  CHECK_FAILS(INFER(1, WORDS("data"), 5, -3), "not a shape");

  uint32_t count;
  const int *dtypes[3];
  MUST(MXSymbolInferType(net, 1, WORDS("data"), (int[]){1}, &count, &dtypes[0], &count, &dtypes[1],
                         &count, &dtypes[2], &complete));
  CHECK(complete && dtypes[0][1] == 1 && dtypes[1][0] == 1 && count == 2);
  MUST(MXSymbolFree(net));
}

static void count_arrays(const char *name, NDArrayHandle array, void *count) {
  *(int *)count += strcmp(name, "fc_output") == 0;
  MUST(MXNDArrayFree(array));
}

static void test_bind(void) {
  SymbolHandle net = dense();
  NDArrayHandle arguments[] = {array_of(SIZES(1, 2), FLOATS(1, 2)),
                               array_of(SIZES(1, 2), FLOATS(3, 4)), VECTOR(5)};
  NDArrayHandle gradients[] = {NULL, array_of(SIZES(1, 2), FLOATS(0, 0)), VECTOR(1)}, *outputs;
  NDArrayHandle head = array_of(SIZES(1, 1), FLOATS(2));
  uint32_t requests[] = {0, 1, 3}, count;
  ExecutorHandle executor;
  CHECK_FAILS(MXExecutorBind(net, CPU, 0, 2, arguments, gradients, requests, 0, NULL, &executor),
              "3 arguments");
  MUST(MXExecutorBind(net, CPU, 0, 3, arguments, gradients, requests, 0, NULL, &executor));
  MUST(MXSymbolFree(net) || MXExecutorOutputs(executor, &count, &outputs));
  MUST(MXExecutorForward(executor, true) || MXExecutorBackward(executor, 1, &head));
  CHECK(count == 1 && HOLDS(outputs[0], 16) && HOLDS(gradients[1], 2, 4) && HOLDS(gradients[2], 3));
  CHECK_FAILS(MXExecutorBackward(executor, HANDLES(head, head)), "2 head gradients");
  int shown = 0;
  MUST(MXExecutorSetMonitorCallback(executor, count_arrays, &shown));
  CHECK(!MXExecutorForward(executor, false) && shown == 1);
  MUST(MXExecutorFree(executor));
  free_arrays(HANDLES(head, outputs[0], gradients[1], gradients[2]));
  free_arrays(3, arguments);
}

static int reshape(const bound *old, uint32_t rows, bool may_grow, bound *self) {
  NDArrayHandle *arguments, *gradients, *states;
  int status = MXExecutorReshape(false, may_grow, CPU, 0, 0, NULL, NULL, NULL, 1, WORDS("data"),
                                 (uint32_t[]){rows, 1}, (uint32_t[]){0, 2}, &self->argument_count,
                                 &arguments, &gradients, &self->state_count, &states, old->executor,
                                 &self->executor);
  if (!status)
    keep_arrays(self, arguments, gradients, states);
  return status;
}

static void test_reshape(void) {
  SymbolHandle net = dense();
  bound old = simple_bind(net, SIZES(1, 1)), larger = {0};
  MUST(MXNDArraySyncCopyFromCPU(old.arguments[2], FLOATS(7), 1));
  CHECK_FAILS(reshape(&old, 2, false, &larger), "data");
  MUST(reshape(&old, 2, true, &larger));
  CHECK(!MXExecutorForward(old.executor, false) && HOLDS(old.output, 7));
  free_bound(&old);
  CHECK(!MXExecutorForward(larger.executor, false) && HOLDS(larger.output, 7, 7));
  free_bound(&larger);
  MUST(MXSymbolFree(net));
}

// The weight is the first executor's, the data is in the buffer's memory, and the bias is new.
static void test_shared_memory(void) {
  SymbolHandle net = dense();
  bound first = simple_bind(net, SIZES(4, 2)), second = {0};
  NDArrayHandle *arguments, *gradients, *states, *buffer;
  const char **names;
  int length = 1;
  MUST(MXExecutorSimpleBindEx(
      net, CPU, 0, 0, NULL, NULL, NULL, 1, WORDS("fc_bias"), WORDS("add"), 1, WORDS("data"),
      (int[]){3, 2}, (uint32_t[]){0, 2}, 0, NULL, NULL, 0, NULL, NULL, 1, WORDS("fc_weight"),
      &length, WORDS("data"), first.arguments, &names, &buffer, &second.argument_count, &arguments,
      &gradients, &second.state_count, &states, first.executor, &second.executor));
  CHECK(length == 3 && !strcmp(names[1], "fc_bias") && !strcmp(names[2], "grad of fc_bias"));
  CHECK(elements_of(buffer[2]) == elements_of(gradients[2]) && !gradients[0]);
  free_arrays(length, buffer);
  keep_arrays(&second, arguments, gradients, states);
  for (int i = 0; i < 3; i++)
    CHECK((elements_of(first.arguments[i]) == elements_of(second.arguments[i])) == (i < 2));
  free_bound(&first);
  free_bound(&second);
  MUST(MXSymbolFree(net));
}

int main(void) {
  test_composition();
  test_bad_symbols();
  test_queries();
  test_inference();
  test_bind();
  test_reshape();
  test_shared_memory();
  return check_status();
}
