// Classifies one sample with a saved model, whose input "data" is a row of numbers.
//
//   predict PREFIX-symbol.json PREFIX-0020.params 0.5 -1.9
#include <limits.h>
#include <mxnet/c_predict_api.h>
#include <stdio.h>
#include <stdlib.h>

enum { CPU = 1 };

static void require(bool holds, const char *problem, const char *subject) {
  if (!holds) {
    fprintf(stderr, "predict: %s%s\n", problem, subject);
    exit(EXIT_FAILURE);
  }
}

static void check(int status) {
  require(status == 0, MXGetLastError(), "");
}

static void *allocate(size_t count, size_t size) {
  void *memory = calloc(count, size);
  require(memory, "out of memory", "");
  return memory;
}

// The file's bytes, followed by a NUL.
static char *read_file(const char *path, int *size) {
  FILE *file = fopen(path, "rb");
  long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  require(length >= 0 && length < INT_MAX && fseek(file, 0, SEEK_SET) == 0, "cannot read ", path);
  char *bytes = allocate(length + 1, 1);
  require(fread(bytes, 1, length, file) == (size_t)length, "cannot read ", path);
  fclose(file);
  *size = (int)length;
  return bytes;
}

static PredictorHandle load(const char *symbol_path, const char *params_path, uint32_t width) {
  int symbol_size, params_size;
  char *symbol = read_file(symbol_path, &symbol_size);
  char *params = read_file(params_path, &params_size);
  const char *input = "data";
  const uint32_t shape[] = {1, width}, shape_bounds[] = {0, 2};
  PredictorHandle predictor;
  check(MXPredCreate(symbol, params, params_size, CPU, 0, 1, &input, shape_bounds, shape,
                     &predictor));
  free(symbol);
  free(params);
  return predictor;
}

static void print_best_class(PredictorHandle predictor) {
  uint32_t *shape, ndim, classes = 1, best = 0;
  check(MXPredGetOutputShape(predictor, 0, &shape, &ndim));
  for (uint32_t axis = 0; axis < ndim; axis++)
    classes *= shape[axis];
  float *scores = allocate(classes, sizeof *scores);
  check(MXPredGetOutput(predictor, 0, scores, classes));
  for (uint32_t i = 1; i < classes; i++)
    if (scores[i] > scores[best])
      best = i;
  printf("class %u, with a score of %.3f\n", best, scores[best]);
  free(scores);
}

int main(int argc, char **argv) {
  require(argc > 3, "usage: predict SYMBOL_FILE PARAMS_FILE NUMBER...", "");
  uint32_t width = argc - 3;
  float *sample = allocate(width, sizeof *sample);
  for (uint32_t i = 0; i < width; i++) {
    char *text = argv[3 + i], *end;
    sample[i] = strtof(text, &end);
    require(end != text && *end == '\0', "not a number: ", text);
  }

  PredictorHandle predictor = load(argv[1], argv[2], width);
  check(MXPredSetInput(predictor, "data", sample, width));
  check(MXPredForward(predictor));
  print_best_class(predictor);
  check(MXPredFree(predictor));
  free(sample);
  return EXIT_SUCCESS;
}
