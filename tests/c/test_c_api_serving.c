// MXNet's C API: predictors, and one model on many threads.
#include <pthread.h>
#include <unistd.h>

#include "c_api_calls.h"
#include "check.h"

enum { THREADS = 8, ROUNDS = 200, INT8 = 5 };

typedef struct {
  char *json, *params;
  int size;
} saved_model;

// Frees the symbol and the weight.
static saved_model save(SymbolHandle symbol, const char *key, NDArrayHandle weight) {
  char path[] = "model-XXXXXX";
  const char *json;
  REQUIRE(close(mkstemp(path)) == 0);
  MUST(MXNDArraySave(path, 1, &weight, &key) || MXSymbolSaveToJSON(symbol, &json));
  saved_model model = {strdup(json)};
  model.params = read_file(path, &model.size);
  MUST(unlink(path) || MXSymbolFree(symbol) || MXNDArrayFree(weight));
  return model;
}

static void free_model(saved_model model) {
  free(model.json);
  free(model.params);
}

#define MODEL(model, ...) \
  (model).json, (model).params, (model).size, CPU, 0, 1, WORDS("data"), (uint32_t[]){0, 2}, \
      (uint32_t[]) { \
    __VA_ARGS__ \
  }

// With the weight, it gives -(2 a + 3 b) for each row (a, b).
static SymbolHandle network(void) {
  SymbolHandle net = variable("data");
  net = compose("fc", "FullyConnected num_hidden=1 no_bias=1", HANDLES(net));
  return compose("minus", "negative", HANDLES(net));
}

static NDArrayHandle weight(void) {
  return array_of(SIZES(1, 2), FLOATS(2, 3));
}

static float predict_last(PredictorHandle predictor, const float *rows, uint32_t count) {
  float outputs[4];
  MUST(MXPredSetInput(predictor, "data", rows, 2 * count) || MXPredForward(predictor));
  MUST(MXPredGetOutput(predictor, 0, outputs, count));
  return outputs[count - 1];
}

static void test_predictor(saved_model model) {
  PredictorHandle one, four, inner;
  MUST(MXPredCreate(MODEL(model, 1, 2), &one));
  CHECK_FAILS(MXPredReshape(1, WORDS("data"), (uint32_t[]){0, 2}, (uint32_t[]){4, 3}, one, &four),
              "fc");
  MUST(MXPredReshape(1, WORDS("data"), (uint32_t[]){0, 2}, (uint32_t[]){4, 2}, one, &four));
  CHECK(predict_last(one, FLOATS(1, 2), 1) == -8);
  CHECK(predict_last(four, FLOATS(0, 0, 0, 0, 0, 0, 1, 2), 4) == -8);
  MUST(MXPredSetInput(one, "fc_weight", FLOATS(1, 1), 2) || MXPredFree(one));
  CHECK(predict_last(four, FLOATS(0, 0, 0, 0, 0, 0, 1, 2), 4) == -3);

  CHECK_FAILS(MXPredSetInput(four, "date", FLOATS(1, 2), 2), "date");
  CHECK_FAILS(MXPredSetInput(four, "data", FLOATS(1, 2), 2), "8 elements, not 2");
  CHECK_FAILS(MXPredGetOutput(four, 1, (float[4]){0}, 4), "no output 1");
  CHECK_FAILS(MXPredCreatePartialOut(MODEL(model, 1, 2), 1, WORDS("f"), &inner), "f_output");
  MUST(MXPredCreatePartialOut(MODEL(model, 1, 2), 1, WORDS("fc"), &inner));
  CHECK(predict_last(inner, FLOATS(1, 2), 1) == 8);
  MUST(MXPredFree(four) || MXPredFree(inner));
  while (--model.size)
    CHECK(MXPredCreate(MODEL(model, 1, 2), &one) == -1);
}

static void note_output(const char *name, NDArrayHandle array, void *latest) {
  snprintf(latest, 16, "%s", name);
  MUST(MXNDArrayFree(array));
}

static void test_one_node_at_a_time(saved_model model) {
  PredictorHandle predictor;
  char latest[16] = "";
  int left;
  float output;
  MUST(MXPredCreate(MODEL(model, 1, 2), &predictor));
  CHECK(predict_last(predictor, FLOATS(1, 0), 1) == -2);
  MUST(MXPredSetMonitorCallback(predictor, note_output, latest, false));
  MUST(MXPredSetInput(predictor, "data", FLOATS(1, 2), 2));
  CHECK_FAILS(MXPredPartialForward(predictor, 1, &left), "next step is 0, not 1");
  CHECK_FAILS(MXPredPartialForward(predictor, -1, &left), "no step -1");
  const char *shown[] = {"", "", "fc_output", "minus_output"}; // the variables come first
  for (int step = 0; step < 4; step++) {
    MUST(MXPredPartialForward(predictor, step, &left) || MXPredGetOutput(predictor, 0, &output, 1));
    CHECK(left == 3 - step && strcmp(latest, shown[step]) == 0 && output == (left ? -2 : -8));
  }
  CHECK(!MXPredPartialForward(predictor, 4, &left) && left == 0);
  MUST(MXPredPartialForward(predictor, 0, &left) || MXPredPartialForward(predictor, 0, &left));
  CHECK_FAILS(MXPredPartialForward(predictor, 2, &left), "next step is 1, not 2");
  MUST(MXPredFree(predictor));
}

static void test_dtypes_are_kept(void) {
  NDArrayHandle floats = weight(), bytes = invoke("Cast dtype=int8", 1, &floats);
  saved_model model = save(compose("sum", "elemwise_add", HANDLES(variable("data"), variable("w"))),
                           "arg:w", bytes);
  PredictorHandle predictor;
  MUST(MXPredCreateEx(MODEL(model, 1, 2), 1, WORDS("data"), (int[]){INT8}, &predictor));
  _Alignas(float) int8_t elements[] = {10, -20};
  int dtype;
  MUST(MXPredSetInput(predictor, "data", (float *)elements, 2));
  MUST(MXPredForward(predictor));
  MUST(MXPredGetOutputType(predictor, 0, &dtype) ||
       MXPredGetOutput(predictor, 0, (float *)elements, 2));
  CHECK(dtype == INT8 && elements[0] == 12 && elements[1] == -17);
  MUST(MXPredFree(predictor) || MXNDArrayFree(floats));
  free_model(model);
}

static void test_shape_that_depends_on_the_data(void) {
  SymbolHandle net =
      compose("some", "_contrib_boolean_mask", HANDLES(variable("data"), variable("m")));
  saved_model model = save(net, "arg:m", VECTOR(0, 1, 0));
  PredictorHandle predictor;
  uint32_t ndim, *sizes;
  MUST(MXPredCreate(MODEL(model, 3, 2), &predictor));
  CHECK(!MXPredGetOutputShape(predictor, 0, &sizes, &ndim) && ndim == 1 && sizes[0] == 0);
  MUST(MXPredForward(predictor) || MXPredGetOutputShape(predictor, 0, &sizes, &ndim));
  CHECK(ndim == 2 && sizes[0] == 1 && sizes[1] == 2);
  MUST(MXPredFree(predictor));
  free_model(model);
}

typedef struct {
  PredictorHandle predictor;
  CachedOpHandle op;
  NDArrayHandle weight;
  uint32_t id;
} worker;

// Each thread has inputs, a number of rows, returned lists and an error message of its own.
static void *serve(void *argument) {
  const worker *self = argument;
  char name[16];
  snprintf(name, sizeof name, "thread%u", self->id);
  for (int round = 0; round < ROUNDS; round++) {
    float rows[2 * THREADS] = {(float)self->id, (float)round},
                   expected = -2 * rows[0] - 3 * rows[1];
    NDArrayHandle inputs[] = {array_of(SIZES(self->id + 1, 2), rows), self->weight},
                  *outputs = NULL;
    int count;
    MUST(MXInvokeCachedOp(self->op, 2, inputs, &count, &outputs));
    CHECK(MXPredSetInput(self->predictor, name, rows, 2) == -1);
    CHECK(predict_last(self->predictor, rows, 1) == expected);
    CHECK(size_of(outputs[0]) == self->id + 1 && elements_of(outputs[0])[0] == expected);
    CHECK(strstr(MXGetLastError(), name) != NULL);
    free_arrays(HANDLES(inputs[0], outputs[0]));
  }
  return NULL;
}

static void test_threads(saved_model model) {
  PredictorHandle predictors[THREADS];
  CachedOpHandle op;
  SymbolHandle net = network();
  NDArrayHandle shared = weight();
  CHECK_FAILS(MXPredCreateMultiThread(MODEL(model, 1, 2), 0, predictors), "num_threads");
  MUST(MXPredCreateMultiThread(MODEL(model, 1, 2), THREADS, predictors));
  CHECK_FAILS(MXCreateCachedOpEx(net, 1, WORDS("speed"), WORDS("1"), &op), "speed");
  MUST(MXCreateCachedOpEX(net, 1, WORDS("static_alloc"), WORDS("true"), &op, true));
  pthread_t threads[THREADS];
  worker workers[THREADS];
  for (uint32_t i = 0; i < THREADS; i++) {
    workers[i] = (worker){predictors[i], op, shared, i};
    REQUIRE(pthread_create(&threads[i], NULL, serve, &workers[i]) == 0);
  }
  for (int i = 0; i < THREADS; i++)
    MUST(pthread_join(threads[i], NULL) || MXPredFree(predictors[i]));
  MUST(MXFreeCachedOp(op) || MXSymbolFree(net) || MXNDArrayFree(shared));
}

int main(void) {
  saved_model model = save(network(), "arg:fc_weight", weight());
  test_predictor(model);
  test_one_node_at_a_time(model);
  test_dtypes_are_kept();
  test_shape_that_depends_on_the_data();
  test_threads(model);
  // A program may end with a predictor that it has not freed.
  static PredictorHandle left_over;
  MUST(MXPredCreate(MODEL(model, 1, 2), &left_over) || MXPredForward(left_over));
  free_model(model);
  return check_status();
}
