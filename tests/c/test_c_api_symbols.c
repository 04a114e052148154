// MXNet's C API: NNVM's names, each form of inference and binding, and the modes of a backward
// pass.
#include <math.h>

#include "c_api_calls.h"
#include "check.h"
#include "scratch_file.h"

enum { FLOAT64 = 1 };

// Whether the names, joined by spaces, are the text.
static bool are(uint32_t count, const char **names, const char *expected) {
  char text[200] = "";
  for (uint32_t i = 0; i < count; i++)
    snprintf(text + strlen(text), sizeof text - strlen(text), "%s%s", i ? " " : "", names[i]);
  return strcmp(text, expected) == 0;
}

// Frees the symbol.
static bool has_outputs(SymbolHandle symbol, const char *expected) {
  uint32_t count, listed;
  const char **names;
  MUST(NNSymbolGetNumOutputs(symbol, &count) || NNSymbolListOutputNames(symbol, &listed, &names));
  MUST(NNSymbolFree(symbol));
  return count == listed && are(count, names, expected);
}

static SymbolHandle norm(void) {
  return compose("n", "BatchNorm fix_gamma=0 eps=0 momentum=1", HANDLES(variable("data")));
}

static void test_nnvm_names(void) {
  SymbolHandle data, net, made, *variables;
  OpHandle op;
  MUST(NNSymbolCreateVariable("data", &data) || NNGetOpHandle("BatchNorm", &op));
  MUST(NNSymbolCreateAtomicSymbol(op, 1, WORDS("eps"), WORDS("0.5"), &net));
  MUST(NNSymbolCompose(net, "n", 1, WORDS("data"), &data));
  uint32_t count;
  const char **names, *text;
  CHECK(!NNSymbolListInputNames(net, 1, &count, &names) &&
        are(count, names, "data n_gamma n_beta"));
  CHECK_FAILS(NNSymbolListInputNames(net, 3, &count, &names), "option");
  MUST(NNSymbolListInputVariables(net, 2, &count, &variables));
  CHECK(count == 2 && has_outputs(variables[0], "n_moving_mean") &&
        has_outputs(variables[1], "n_moving_var"));
  CHECK(!NNSymbolPrint(net, &text) && strstr(text, "Op:BatchNorm, Name=n"));
  CHECK(!MXSymbolGetNumOutputs(net, &count) && count == 1);

  const char *inputs = "data n_gamma n_beta n_moving_mean n_moving_var";
  CHECK(!NNSymbolGetChildren(net, &made) && has_outputs(made, inputs));
  CHECK(!MXSymbolGetChildren(data, &made) && has_outputs(made, ""));
  SymbolHandle all;
  MUST(NNSymbolGetInternals(net, &all));
  CHECK(!NNSymbolGetOutput(all, 5, &made) && has_outputs(made, "n_output"));
  CHECK(!NNSymbolCreateGroup(HANDLES(net, data), &made) && has_outputs(made, "n_output data"));

  int found;
  MUST(NNSymbolCopy(data, &made) || NNSymbolSetAttrs(data, 1, WORDS("__mood__"), WORDS("calm")));
  CHECK(!NNSymbolGetAttr(data, "__mood__", &text, &found) && found && strcmp(text, "calm") == 0);
  CHECK(!NNSymbolGetAttr(made, "__mood__", &text, &found) && !found);
  CHECK(!NNSymbolListAttrs(data, 0, &count, &names) && are(2 * count, names, "data$__mood__ calm"));
  CHECK(!NNSymbolListAttrs(net, 1, &count, &names) && are(2 * count, names, "eps 0.5"));
  CHECK_FAILS(NNSymbolListAttrs(net, 2, &count, &names), "recursive_option");
  CHECK_FAILS(MXSymbolGrad(net, 1, WORDS("data"), &made), "MXExecutorBackward");
  free_symbols(HANDLES(data, net, made, all));
}

static void test_files_and_casts(void) {
  SymbolHandle net = compose("cast", "amp_cast dtype=float16", HANDLES(variable("data"))), loaded,
               bare, children;
  net = compose("top", "relu", HANDLES(net));
  const char *path = scratch_file("", 0);
  MUST(MXSymbolSaveToFile(net, path) || MXSymbolCreateFromFile(path, &loaded));
  CHECK(!MXSymbolGetChildren(loaded, &children) && has_outputs(children, "cast_output"));
  MUST(MXSymbolRemoveAmpCast(loaded, &bare));
  CHECK(!MXSymbolGetChildren(bare, &children) && has_outputs(children, "data"));
  free_symbols(HANDLES(net, loaded, bare));
}

// Infers the norm's shapes from data of (4, 3), and then from nothing.
#define CHECK_INFERENCE(function, partial, Start, Count, Axes, Size) \
  for (uint32_t given = 1; given < 2; given--) { \
    Count counts[3]; \
    const Axes *ndims[3]; \
    const Size **sizes[3]; \
    int complete; \
    MUST(function(net, given, WORDS("data"), (Start[]){0, 2}, (Size[]){4, 3}, counts, ndims, \
                  sizes, counts + 1, ndims + 1, sizes + 1, counts + 2, ndims + 2, sizes + 2, \
                  &complete)); \
    CHECK(complete == (given || (partial)) && counts[0] == 3 && counts[1] == 1 && counts[2] == 2); \
    CHECK(given ? ndims[1][0] == 2 && sizes[1][0][0] == 4 && sizes[2][1][0] == 3 \
                : (int)ndims[1][0] <= 0); \
  }

static void test_inference(void) {
  SymbolHandle net = norm();
  CHECK_INFERENCE(MXSymbolInferShape, false, uint32_t, uint32_t, uint32_t, uint32_t)
  CHECK_INFERENCE(MXSymbolInferShapePartial, true, uint32_t, uint32_t, uint32_t, uint32_t)
  CHECK_INFERENCE(MXSymbolInferShapeEx, false, uint32_t, uint32_t, int, int)
  CHECK_INFERENCE(MXSymbolInferShapePartialEx, true, uint32_t, uint32_t, int, int)
  CHECK_INFERENCE(MXSymbolInferShapePartialEx64, true, int64_t, size_t, int, int64_t)
  for (uint32_t given = 0; given < 2; given++) {
    uint32_t counts[3];
    const int *dtypes[3];
    int complete;
    MUST(MXSymbolInferTypePartial(net, given, NULL, (int[]){FLOAT64}, counts, dtypes, counts + 1,
                                  dtypes + 1, counts + 2, dtypes + 2, &complete));
    CHECK(complete && counts[2] == 2 && dtypes[1][0] == (given ? FLOAT64 : -1));
  }
  MUST(MXSymbolFree(net));
}

static void count_array(const char *name, NDArrayHandle array, void *count) {
  *(int *)count += *name != 0;
  MUST(MXNDArrayFree(array));
}

static bool gives(ExecutorHandle executor, float first, int device_id) {
  uint32_t count;
  NDArrayHandle *outputs;
  int type, id;
  MUST(MXExecutorForward(executor, 0) || MXExecutorOutputs(executor, &count, &outputs));
  MUST(MXNDArrayGetContext(outputs[0], &type, &id));
  bool same = elements_of(outputs[0])[0] == first && type == CPU && id == device_id;
  free_arrays(count, outputs);
  return same;
}

static void test_binding(void) {
  SymbolHandle net = compose("minus", "negative ctx_group=far", HANDLES(variable("data"))), graph;
  NDArrayHandle data = VECTOR(3, 4), none = NULL, *arguments, *gradients, *states;
  ExecutorHandle first, second, large, small;
#define MAP 1, WORDS("far"), (int[]){CPU}, (int[]){0}
  MUST(MXExecutorBindX(net, CPU, 0, MAP, 1, &data, &none, (uint32_t[]){0}, 0, NULL, &first));
  MUST(MXExecutorBindEX(net, CPU, 0, MAP, 1, &data, &none, (uint32_t[]){0}, 0, NULL, first,
                        &second));
  CHECK(gives(first, -3, 0) && gives(second, -3, 0));
  const char *text;
  CHECK(!MXExecutorPrint(first, &text) && strstr(text, "negative"));
  CHECK(!MXExecutorGetOptimizedSymbol(first, &graph) && has_outputs(graph, "minus_output"));
  for (int all = 0; all < 2; all++) {
    int shown = 0;
    MUST(MXExecutorSetMonitorCallbackEX(second, count_array, &shown, all));
    CHECK(gives(second, -3, 0) && shown == (all ? 3 : 1));
  }

  uint32_t count, state_count;
  MUST(MXExecutorSimpleBindEx64(net, CPU, 0, MAP, 0, NULL, WORDS("null"), 1, WORDS("data"),
                                (int64_t[]){3}, (uint32_t[]){0, 1}, 0, NULL, NULL, 0, NULL, NULL, 0,
                                NULL, NULL, NULL, NULL, NULL, NULL, &count, &arguments, &gradients,
                                &state_count, &states, NULL, &large));
  CHECK(count == 1 && state_count == 0 && !gradients[0]);
  MUST(MXNDArraySyncCopyFromCPU(arguments[0], FLOATS(7, 8, 9), 3) || MXNDArrayFree(arguments[0]));
  MUST(MXExecutorReshapeEx(false, false, CPU, 0, MAP, 1, WORDS("data"), (int[]){2},
                           (uint32_t[]){0, 1}, &count, &arguments, &gradients, &state_count,
                           &states, large, &small));
  CHECK(HOLDS(arguments[0], 7, 8) && gives(small, -7, 0));
  free_arrays(HANDLES(data, arguments[0]));
  MUST(MXExecutorFree(first) || MXExecutorFree(second) || MXExecutorFree(large) ||
       MXExecutorFree(small) || MXSymbolFree(net));
}

static char hooked[40];

static void hook(const char *name, const char *op_name, NDArrayHandle array) {
  snprintf(hooked, sizeof hooked, "%s %s %g", name, op_name, elements_of(array)[0]);
  MUST(MXNDArrayFree(array));
}

static void test_cached_op_hook(void) {
  SymbolHandle net = compose("minus", "negative", HANDLES(variable("data")));
  NDArrayHandle data = VECTOR(3), *outputs = NULL;
  CachedOpHandle op;
  int count;
  const int *stypes;
  MUST(MXCreateCachedOp(net, &op) || MXCachedOpRegisterOpHook(op, hook, false));
  MUST(MXInvokeCachedOpEx(op, 1, &data, &count, &outputs, &stypes));
  CHECK(count == 1 && stypes[0] == 0 && strcmp(hooked, "minus_output negative -3") == 0);
  free_arrays(HANDLES(data, outputs[0]));
  MUST(MXFreeCachedOp(op) || MXSymbolFree(net));
}

// On the batch's statistics the outputs sum to a constant. On a moving variance of 4 each has a
// slope of a half, times dropout's factor.
static void test_the_mode_of_a_backward_pass(bool monitored) {
  enum { ROWS = 64 };
  SymbolHandle plain = norm(), dropped = compose("drop", "Dropout p=0.5", HANDLES(norm()));
  float rows[ROWS];
  for (int i = 0; i < ROWS; i++)
    rows[i] = (float)i;
  for (int drops = 0, shown = 0; drops < 2; drops++) {
    bound run = simple_bind(drops ? dropped : plain, SIZES(ROWS, 1));
    MUST(MXNDArraySyncCopyFromCPU(run.arguments[0], rows, ROWS));
    MUST(MXNDArraySyncCopyFromCPU(run.arguments[1], FLOATS(1), 1));
    MUST(MXNDArraySyncCopyFromCPU(run.states[1], FLOATS(4), 1));
    MUST(MXExecutorSetMonitorCallback(run.executor, monitored ? count_array : NULL, &shown));
    MUST(MXExecutorForward(run.executor, 1) || MXExecutorBackwardEx(run.executor, 0, NULL, 0));
    for (int i = 0; i < ROWS; i++) {
      float factor = drops ? 2.0F * (float)(elements_of(run.output)[i] != 0) : 1;
      CHECK(fabsf(elements_of(run.gradients[0])[i] - factor / 2) < 1e-5);
    }
    MUST(MXExecutorBackwardEx(run.executor, 0, NULL, 1));
    CHECK(drops || fabsf(elements_of(run.gradients[0])[0]) < 1e-5);
    free_bound(&run);
  }
  free_symbols(HANDLES(plain, dropped));
}

int main(void) {
  test_nnvm_names();
  test_files_and_casts();
  test_inference();
  test_binding();
  test_cached_op_hook();
  test_the_mode_of_a_backward_pass(false);
  test_the_mode_of_a_backward_pass(true);
  return check_status();
}
