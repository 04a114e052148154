// Composes a network, binds, trains, saves and predicts with MXNet's C API, in the current folder.
// Each line that it prints is a label and then words, or, after a colon, numbers.
#include "../c/c_api_calls.h"

enum { BATCH = 8, SIDE = 6, CLASSES = 3, STEPS = 20 };

static void print_floats(const char *label, const float *values, size_t count) {
  printf("%s:", label);
  for (size_t i = 0; i < count; i++)
    printf(" %.9g", values[i]);
  puts("");
}

static void print_array(const char *label, NDArrayHandle array) {
  print_floats(label, elements_of(array), size_of(array));
}

static void print_names(const char *label, int (*list)(SymbolHandle, uint32_t *, const char ***),
                        SymbolHandle symbol) {
  uint32_t count;
  const char **names;
  MUST(list(symbol, &count, &names));
  fputs(label, stdout);
  for (uint32_t i = 0; i < count; i++)
    printf(" %s", names[i]);
  puts("");
}

// Without a bias before the BatchNorm, whose gradient would be only rounding error.
static SymbolHandle make_network(void) {
  SymbolHandle net = variable("data"), other;
  net = compose("conv", "Convolution kernel=(3,3) num_filter=4 no_bias=True", HANDLES(net));
  net = compose("norm", "BatchNorm fix_gamma=False", HANDLES(net));
  MUST(MXShallowCopySymbol(net, &other));
  net = compose("relu", "Activation act_type=relu", HANDLES(net));
  other = compose("tanh", "tanh", HANDLES(other));
  net = compose("both", "Concat num_args=2 dim=1", HANDLES(net, other));
  net = compose("pool", "Pooling kernel=(2,2) stride=(2,2) pool_type=avg", HANDLES(net));
  net = compose("dense", "FullyConnected num_hidden=3", HANDLES(net));
  return compose("softmax", "SoftmaxOutput normalization=batch", HANDLES(net));
}

static void print_shapes(SymbolHandle net) {
  uint32_t counts[3];
  const int *ndims[3], **sizes[3];
  int complete;
  MUST(MXSymbolInferShapeEx(net, 1, WORDS("data"), (uint32_t[]){0, 4},
                            (int[]){BATCH, 1, SIDE, SIDE}, &counts[0], &ndims[0], &sizes[0],
                            &counts[1], &ndims[1], &sizes[1], &counts[2], &ndims[2], &sizes[2],
                            &complete));
  printf("shapes complete=%d", complete);
  for (int part = 0; part < 3; part++)
    for (uint32_t i = 0; i < counts[part]; i++)
      for (int axis = 0; axis < ndims[part][i]; axis++)
        printf("%c%d", axis ? 'x' : ' ', sizes[part][i][axis]);
  puts("");
}

// The libraries' own generators differ. With `classes`, the elements are labels.
static void fill(NDArrayHandle array, int classes) {
  static uint32_t state = 1;
  float values[BATCH * SIDE * SIDE];
  for (size_t i = 0; i < size_of(array); i++) {
    state = state * 1664525 + 1013904223;
    values[i] = classes ? (float)((state >> 16) % classes) : (float)(state >> 16) / 65536 - 0.5F;
  }
  MUST(MXNDArraySyncCopyFromCPU(array, values, size_of(array)));
}

// The first argument is the data and the last is the label.
static void train(bound *model) {
  uint32_t label = model->argument_count - 1;
  for (uint32_t i = 0; i <= label; i++)
    fill(model->arguments[i], i == label ? CLASSES : 0);
  MUST(try_invoke("_zeros shape=(4,) dtype=float32", 0, NULL, &model->states[0]));
  MUST(try_invoke("_ones shape=(4,) dtype=float32", 0, NULL, &model->states[1]));
  float losses[STEPS] = {0};
  for (int step = 0; step < STEPS; step++) {
    MUST(MXExecutorForward(model->executor, 1));
    MUST(MXExecutorBackward(model->executor, 0, NULL));
    for (uint32_t i = 1; i < label; i++)
      MUST(try_invoke("sgd_update lr=0.5 wd=0.001",
                      HANDLES(model->arguments[i], model->gradients[i]), &model->arguments[i]));
    NDArrayHandle right = invoke("pick", HANDLES(model->output, model->arguments[label]));
    NDArrayHandle logs = invoke("log", HANDLES(right)), mean = invoke("mean", HANDLES(logs));
    losses[step] = -elements_of(mean)[0];
    free_arrays(HANDLES(right, logs, mean));
  }
  print_floats("losses", losses, STEPS);
}

static void save(SymbolHandle net, const bound *model) {
  const NDArrayHandle *weights = model->arguments + 1;
  const char **keys =
      WORDS("arg:conv_weight", "arg:norm_gamma", "arg:norm_beta", "arg:dense_weight",
            "arg:dense_bias", "aux:norm_moving_mean", "aux:norm_moving_var");
  MUST(MXSymbolSaveToFile(net, "net-symbol.json"));
  MUST(MXNDArraySave("net-0000.params",
                     HANDLES(weights[0], weights[1], weights[2], weights[3], weights[4],
                             model->states[0], model->states[1]),
                     keys));
  uint32_t count, name_count;
  NDArrayHandle *arrays;
  const char **names;
  MUST(MXNDArrayLoad("net-0000.params", &count, &arrays, &name_count, &names));
  print_names("outputs", MXSymbolListOutputs, net); // which must leave the file's names alone
  for (uint32_t i = 0; i < count; i++)
    print_array(names[i] + strlen("arg:"), arrays[i]);
  free_arrays(count, arrays);
}

static void predict(const char *label, PredictorHandle predictor, const float *images, int count) {
  float scores[BATCH * CLASSES];
  uint32_t ndim, *sizes;
  MUST(MXPredSetInput(predictor, "data", images, count * SIDE * SIDE));
  MUST(MXPredForward(predictor));
  MUST(MXPredGetOutputShape(predictor, 0, &sizes, &ndim));
  MUST(MXPredGetOutput(predictor, 0, scores, sizes[0] * sizes[1]));
  print_floats(label, scores, (size_t)sizes[0] * sizes[1]);
}

static void predict_from_files(const float *images) {
  int size;
  char *json = read_file("net-symbol.json", &size), *params = read_file("net-0000.params", &size);
  PredictorHandle whole, fewer, inner;
  uint32_t starts[] = {0, 4}, shape[] = {BATCH, 1, SIDE, SIDE};
  MUST(MXPredCreate(json, params, size, CPU, 0, 1, WORDS("data"), starts, shape, &whole));
  predict("predictions", whole, images, BATCH);
  MUST(MXPredCreatePartialOut(json, params, size, CPU, 0, 1, WORDS("data"), starts, shape, 1,
                              WORDS("dense"), &inner));
  predict("logits", inner, images, BATCH);
  shape[0] = 2;
  MUST(MXPredReshape(1, WORDS("data"), starts, shape, inner, &fewer));
  predict("reshaped", fewer, images, 2);
  MUST(MXPredFree(whole) || MXPredFree(fewer) || MXPredFree(inner));
  free(json);
  free(params);
}

static void differentiate_cached_op(void) {
  SymbolHandle graph = compose("wave", "sin", HANDLES(variable("x")));
  CachedOpHandle op;
  MUST(MXCreateCachedOp(graph, &op));
  NDArrayHandle x = VECTOR(1, 2, 3), gradient = VECTOR(0, 0, 0), *outputs = NULL;
  int count = 0, was;
  MUST(MXAutogradMarkVariables(1, &x, (uint32_t[]){1}, &gradient));
  MUST(MXAutogradSetIsRecording(1, &was));
  MUST(MXInvokeCachedOp(op, 1, &x, &count, &outputs));
  NDArrayHandle wave = outputs[0], product = invoke("elemwise_mul", HANDLES(wave, x));
  MUST(MXAutogradSetIsRecording(was, &was));
  MUST(MXAutogradBackward(1, &product, NULL, 0));
  print_array("gradient", gradient);
  free_arrays(HANDLES(x, gradient, wave, product));
  MUST(MXFreeCachedOp(op) || MXSymbolFree(graph));
}

// Tells which library ran: it is the only line that may differ.
static void print_library(void) {
  OpHandle op;
  printf("library %s\n", NNGetOpHandle("_backward_sin", &op) ? "libmxnet" : "MXNet");
}

int main(void) {
  print_library();
  SymbolHandle net = make_network();
  print_names("arguments", MXSymbolListArguments, net);
  print_names("states", MXSymbolListAuxiliaryStates, net);
  print_shapes(net);
  bound model = simple_bind(net, SIZES(BATCH, 1, SIDE, SIDE));
  train(&model);
  save(net, &model);
  predict_from_files(elements_of(model.arguments[0]));
  differentiate_cached_op();
  free_bound(&model);
  MUST(MXSymbolFree(net) || MXNotifyShutdown());
  return 0;
}
