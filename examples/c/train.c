// Trains a small network to tell which of three rings a point lies on, and saves it.
//
//   train PREFIX    writes PREFIX-symbol.json and PREFIX-0020.params
#include <math.h>
#include <mxnet/c_api.h>
#include <mxnet/c_train_api.h>
#include <nnvm/c_api.h>
#include <stdio.h>
#include <stdlib.h>

enum { SAMPLES = 600, RINGS = 3, CPU = 1, FLOAT32 = 0 };

#define TEXTS(...) ((const char *[]){__VA_ARGS__})

static void check(int status) {
  if (status != 0) {
    fprintf(stderr, "train: %s\n", MXGetLastError());
    exit(EXIT_FAILURE);
  }
}

// Puts an operator, which has one parameter, after `input`, and frees that handle.
static SymbolHandle layer(SymbolHandle input, const char *op_name, const char *name,
                          const char *key, const char *value) {
  OpHandle op;
  SymbolHandle output;
  check(NNGetOpHandle(op_name, &op));
  check(MXSymbolCreateAtomicSymbol(op, 1, &key, &value, &output));
  check(MXSymbolCompose(output, name, 1, NULL, &input));
  check(MXSymbolFree(input));
  return output;
}

static SymbolHandle network(void) {
  SymbolHandle net;
  check(MXSymbolCreateVariable("data", &net));
  net = layer(net, "FullyConnected", "hidden", "num_hidden", "32");
  net = layer(net, "Activation", "relu", "act_type", "relu");
  net = layer(net, "FullyConnected", "scores", "num_hidden", "3");
  return layer(net, "SoftmaxOutput", "softmax", "normalization", "null");
}

// Ring k has the radius k + 1, give or take a quarter.
static TrainIterHandle rings(void) {
  static float points[SAMPLES][2], labels[SAMPLES];
  for (int i = 0; i < SAMPLES; i++) {
    labels[i] = (float)(i % RINGS);
    float angle = (float)i, radius = labels[i] + 1 + sinf(angle * 17) / 4;
    points[i][0] = radius * cosf(angle);
    points[i][1] = radius * sinf(angle);
  }
  NDArrayHandle arrays[2];
  check(MXNDArrayCreateEx((uint32_t[]){SAMPLES, 2}, 2, CPU, 0, 0, FLOAT32, &arrays[0]));
  check(MXNDArrayCreateEx((uint32_t[]){SAMPLES}, 1, CPU, 0, 0, FLOAT32, &arrays[1]));
  check(MXNDArraySyncCopyFromCPU(arrays[0], points, sizeof points / sizeof(float)));
  check(MXNDArraySyncCopyFromCPU(arrays[1], labels, SAMPLES));

  TrainIterHandle batches;
  check(MXTrainIterCreateFromArrays(&(MXTrainArrays){.count = 2, .arrays = arrays}, 2,
                                    TEXTS("batch_size", "shuffle"), TEXTS("20", "True"), &batches));
  check(MXNDArrayFree(arrays[0]));
  check(MXNDArrayFree(arrays[1]));
  return batches;
}

static int report(const MXTrainProgress *progress, void *metric) {
  int count;
  const char *const *names;
  const double *values;
  if (progress->event != MX_TRAIN_EPOCH_END)
    return 0;
  if (MXTrainMetricGet(metric, &count, &names, &values) != 0)
    return -1;
  printf("epoch %d: %s %.3f\n", progress->epoch + 1, names[0], values[0]);
  return 0;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: train PREFIX\n");
    return EXIT_FAILURE;
  }
  check(MXRandomSeed(1));
  SymbolHandle symbol = network();
  TrainIterHandle batches = rings();
  TrainModelHandle model;
  TrainInitializerHandle initializer;
  TrainOptimizerHandle optimizer;
  TrainMetricHandle metric;
  check(MXTrainModelCreate(symbol, 0, NULL, NULL, &model));
  check(MXTrainInitializerCreate("xavier", 0, NULL, NULL, &initializer));
  check(MXTrainOptimizerCreate("adam", 1, TEXTS("learning_rate"), TEXTS("0.02"), NULL, &optimizer));
  check(MXTrainMetricCreate("accuracy", 0, NULL, NULL, &metric));

  check(MXTrainModelFit(model, batches, NULL, initializer, optimizer, metric, 1, TEXTS("num_epoch"),
                        TEXTS("20"), report, metric));
  check(MXTrainModelSave(model, argv[1], 20));

  check(MXTrainFree(metric));
  check(MXTrainFree(optimizer));
  check(MXTrainFree(initializer));
  check(MXTrainFree(model));
  check(MXTrainFree(batches));
  check(MXSymbolFree(symbol));
  return EXIT_SUCCESS;
}
