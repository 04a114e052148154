// A small network, and what programs do with one through the C API. A job gives 0 or -1, adds what
// it computed to `digest`, and leaves its handles to `free_owned`. Each thread has its own of both.
#pragma once

#include <math.h>
#include <mxnet/c_train_api.h>

#include "base/alloc.h"
#include "c_api_calls.h"
#include "check.h"

static _Thread_local double digest;

static inline bool digest_is(double expected) {
  return fabs(digest - expected) <= 1e-5 * fabs(expected);
}

static _Thread_local struct {
  void *handle;
  int (*release)(void *);
} owned[400];
static _Thread_local int owned_count;

static inline void *own(void *handle, int (*release)(void *)) {
  REQUIRE(owned_count < MX_COUNT(owned));
  owned[owned_count].handle = handle;
  owned[owned_count++].release = release;
  return handle;
}

static inline void own_arrays(size_t count, const NDArrayHandle *arrays) {
  for (size_t i = 0; i < count; i++)
    own(arrays[i], MXNDArrayFree);
}

static inline void free_owned(void) {
  for (; owned_count; owned[owned_count].handle = NULL)
    if (owned[--owned_count].handle)
      MUST(owned[owned_count].release(owned[owned_count].handle));
}

// Makes a call whose last argument is a new handle's place.
#define MAKE(handle, release, function, ...) \
  (function(__VA_ARGS__, &(handle)) || !own(handle, release))

enum { MOST_ELEMENTS = 1 << 16 };

static inline int digest_array(NDArrayHandle array) {
  static _Thread_local float elements[MOST_ELEMENTS];
  size_t size = size_of(array);
  REQUIRE(size <= MOST_ELEMENTS);
  MX_TRY(MXNDArraySyncCopyToCPU(array, elements, size));
  for (size_t i = 0; i < size; i++)
    digest += fabs(elements[i]) * (double)(i % 7 + 1);
  return 0;
}

static inline int digest_arrays(size_t count, const NDArrayHandle *arrays) {
  for (size_t i = 0; i < count; i++)
    MX_TRY(arrays[i] && digest_array(arrays[i]));
  return 0;
}

static inline void digest_text(const char *text, size_t size) {
  for (size_t i = 0; i < size; i++)
    digest += (unsigned char)text[i] * (double)(i % 7 + 1);
}

// Its elements lie between 0 and 1, and depend only on their places.
static inline NDArrayHandle patterned(uint32_t ndim, const uint32_t *sizes) {
  size_t size = 1;
  for (uint32_t axis = 0; axis < ndim; axis++)
    size *= sizes[axis];
  float *elements = calloc(size, sizeof *elements);
  REQUIRE(elements != NULL);
  for (size_t i = 0; i < size; i++)
    elements[i] = (float)((i * 7 + size) % 11 + 1) / 12;
  NDArrayHandle array = array_of(ndim, sizes, elements);
  free(elements);
  return own(array, MXNDArrayFree);
}

// The network's variables, in its own order.
enum { DATA, FILTERS, GAMMA, BETA, MEAN, VARIANCE, WEIGHT, BIAS, LABEL, VARIABLES };
static const char *variable_names[] = {"data",      "conv_weight",      "norm_gamma",
                                       "norm_beta", "norm_moving_mean", "norm_moving_var",
                                       "fc_weight", "fc_bias",          "softmax_label"};
enum { PARAMS = LABEL - FILTERS };
__attribute__((unused)) static const char *param_names[PARAMS] = {
    "arg:conv_weight",     "arg:norm_gamma", "arg:norm_beta", "aux:norm_moving_mean",
    "aux:norm_moving_var", "arg:fc_weight",  "arg:fc_bias"};
static const int trained[] = {FILTERS, GAMMA, BETA, WEIGHT, BIAS};
enum { TRAINED = MX_COUNT(trained), CHANNELS = 2, CLASSES = 3 };

static const struct {
  const char *name, *words;
  int first, count; // of the variables that follow its first input
} layers[] = {
    {"conv", "Convolution kernel=(3,3) num_filter=4 no_bias=True", FILTERS, 1},
    {"norm", "BatchNorm fix_gamma=False", GAMMA, 4},
    {"relu", "Activation act_type=relu"},
    {"pool", "Pooling global_pool=True pool_type=avg kernel=(1,1)"},
    {"fc", "FullyConnected num_hidden=3", WEIGHT, 2},
    {"softmax", "SoftmaxOutput", LABEL, 1},
};

static inline int build_network(SymbolHandle *top) {
  MX_TRY(MAKE(*top, MXSymbolFree, MXSymbolCreateVariable, "data"));
  for (int i = 0; i < MX_COUNT(layers); i++) {
    op_call call;
    read_call(&call, layers[i].words);
    SymbolHandle below = *top;
    MX_TRY(MAKE(*top, MXSymbolFree, MXSymbolCreateAtomicSymbol, call.op, call.count, call.keys,
                call.values));
    MX_TRY(MXSymbolCompose(*top, layers[i].name, 1, NULL, &below));
  }
  return 0;
}

static inline void make_batch(NDArrayHandle *values, uint32_t samples, uint32_t side) {
  values[DATA] = patterned(SIZES(samples, CHANNELS, side, side));
  values[LABEL] = patterned(SIZES(samples)); // all of class 0
}

static inline void make_params(NDArrayHandle *values) {
  values[FILTERS] = patterned(SIZES(4, CHANNELS, 3, 3));
  for (int i = GAMMA; i <= VARIANCE; i++)
    values[i] = patterned(SIZES(4));
  values[WEIGHT] = patterned(SIZES(CLASSES, 4));
  values[BIAS] = patterned(SIZES(CLASSES));
}

static inline int apply(const char *words, int count, NDArrayHandle *inputs,
                        NDArrayHandle *output) {
  NDArrayHandle made = NULL;
  MX_TRY(try_invoke(words, count, inputs, &made));
  *output = own(made, MXNDArrayFree);
  return 0;
}

// `cached` is NULL for a run operator by operator.
static inline int forward(CachedOpHandle cached, NDArrayHandle *values, NDArrayHandle *output) {
  if (cached) {
    NDArrayHandle *outputs = NULL;
    MX_TRY(MXInvokeCachedOp(cached, VARIABLES, values, &(int){0}, &outputs));
    *output = own(outputs[0], MXNDArrayFree);
    return 0;
  }
  *output = values[DATA];
  for (int i = 0; i < MX_COUNT(layers); i++) {
    NDArrayHandle inputs[VARIABLES] = {*output};
    memcpy((void *)(inputs + 1), (void *)(values + layers[i].first),
           layers[i].count * sizeof *inputs);
    MX_TRY(apply(layers[i].words, 1 + layers[i].count, inputs, output));
  }
  return 0;
}

static inline int attach_gradient(NDArrayHandle value, NDArrayHandle *gradient) {
  MX_TRY(apply("ones_like", 1, &value, gradient));
  return MXAutogradMarkVariables(1, &value, &(uint32_t){1}, gradient);
}

static inline void set_training(bool training) {
  MUST(MXAutogradSetIsRecording(training, &(int){0}) ||
       MXAutogradSetIsTraining(training, &(int){0}));
}

// The new weights go to arrays of their own, so that a step can be repeated.
static inline int take_step(CachedOpHandle cached, NDArrayHandle *values) {
  NDArrayHandle gradients[TRAINED], output;
  for (int i = 0; i < TRAINED; i++)
    MX_TRY(attach_gradient(values[trained[i]], &gradients[i]));
  set_training(true);
  int status = forward(cached, values, &output);
  set_training(false);
  MX_TRY(status || MXAutogradBackward(1, &output, NULL, false) || digest_array(output));
  for (int i = 0; i < TRAINED; i++)
    MX_TRY(apply("sgd_update lr=10", HANDLES(values[trained[i]], gradients[i]), &output) ||
           digest_array(output));
  return 0;
}

static inline int bind_executor(SymbolHandle network, NDArrayHandle *values,
                                ExecutorHandle *executor, NDArrayHandle *gradients) {
  NDArrayHandle arguments[TRAINED + 2] = {values[DATA], [TRAINED + 1] = values[LABEL]};
  NDArrayHandle all_gradients[TRAINED + 2] = {0};
  uint32_t requests[TRAINED + 2] = {0};
  for (int i = 0; i < TRAINED; i++) {
    arguments[i + 1] = values[trained[i]];
    requests[i + 1] = 1;
    MX_TRY(apply("ones_like", 1, &arguments[i + 1], &gradients[i]));
    all_gradients[i + 1] = gradients[i];
  }
  return MAKE(*executor, MXExecutorFree, MXExecutorBind, network, CPU, 0, TRAINED + 2, arguments,
              all_gradients, requests, 2, values + MEAN);
}

static inline int run_executor(ExecutorHandle executor, NDArrayHandle *gradients) {
  uint32_t count;
  NDArrayHandle *outputs;
  MX_TRY(MXExecutorForward(executor, true) || MXExecutorBackward(executor, 0, NULL) ||
         MXExecutorOutputs(executor, &count, &outputs));
  own_arrays(count, outputs);
  return digest_array(outputs[0]) || digest_arrays(TRAINED, gradients);
}

static inline int run_predictor(PredictorHandle predictor, NDArrayHandle data) {
  float scores[CLASSES];
  MX_TRY(MXPredSetInput(predictor, "data", elements_of(data), size_of(data)) ||
         MXPredForward(predictor) || MXPredGetOutput(predictor, 0, scores, CLASSES));
  digest += scores[0] + 2 * scores[1];
  return 0;
}

typedef struct {
  TrainModelHandle model;
  TrainIterHandle batches;
  TrainMetricHandle metric;
  TrainOptimizerHandle optimizer;
} training;

static inline int make_training(SymbolHandle network, NDArrayHandle *values, const char *devices,
                                training *self) {
  MXTrainArrays data = {2, NULL, (NDArrayHandle[]){values[DATA], values[LABEL]}};
  return MAKE(self->model, MXTrainFree, MXTrainModelCreate, network, 1, WORDS("context"),
              WORDS(devices)) ||
         MAKE(self->batches, MXTrainFree, MXTrainIterCreateFromArrays, &data, 1,
              WORDS("batch_size"), WORDS("2")) ||
         MAKE(self->metric, MXTrainFree, MXTrainMetricCreate, "ce", 0, NULL, NULL);
}

static inline int digest_model(TrainModelHandle model) {
  MXTrainArrays params;
  MX_TRY(MXTrainModelGetArrays(model, "params", &params));
  own_arrays(params.count, params.arrays);
  return digest_arrays(params.count, params.arrays);
}

// Starts from `values` each time.
static inline int fit(training *self, NDArrayHandle *values, const char *epochs) {
  MXTrainArrays params = {PARAMS, variable_names + FILTERS, values + FILTERS};
  return MXTrainModelSetParams(self->model, &params, false) ||
         MAKE(self->optimizer, MXTrainFree, MXTrainOptimizerCreate, "sgd", 2,
              WORDS("momentum", "learning_rate"), WORDS("0.9", "0.5"), NULL) ||
         MXTrainModelFit(self->model, self->batches, NULL, NULL, self->optimizer, self->metric, 1,
                         WORDS("num_epoch"), WORDS(epochs), NULL, NULL) ||
         digest_model(self->model);
}
