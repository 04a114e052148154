// Short forms of calls of MXNet's C API. They use nothing else, so they also run on 1.9.1. A call
// that fails ends the program.
#pragma once

#include <mxnet/c_api.h>
#include <mxnet/c_predict_api.h>
#include <nnvm/c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void must(int status, const char *call) {
  if (status) {
    fprintf(stderr, "%s failed: %s\n", call, MXGetLastError());
    exit(EXIT_FAILURE);
  }
}
#define MUST(...) must((__VA_ARGS__), #__VA_ARGS__)

// Each gives two arguments: a count and a list.
#define LIST(Type, ...) sizeof((Type[]){__VA_ARGS__}) / sizeof(Type), ((Type[]){__VA_ARGS__})
#define HANDLES(...) LIST(void *, __VA_ARGS__)
#define SIZES(...) LIST(uint32_t, __VA_ARGS__)

#define WORDS(...) ((const char *[]){__VA_ARGS__})
#define FLOATS(...) ((const float[]){__VA_ARGS__})

enum { CPU = 1, MOST_PARAMS = 8 };

static inline size_t size_of(NDArrayHandle array) {
  uint32_t ndim;
  const uint32_t *sizes;
  MUST(MXNDArrayGetShape(array, &ndim, &sizes));
  size_t size = 1;
  for (uint32_t axis = 0; axis < ndim; axis++)
    size *= sizes[axis];
  return size;
}

static inline NDArrayHandle array_of(uint32_t ndim, const uint32_t *sizes, const float *elements) {
  NDArrayHandle array;
  MUST(MXNDArrayCreate(sizes, ndim, CPU, 0, 0, &array));
  MUST(MXNDArraySyncCopyFromCPU(array, elements, size_of(array)));
  return array;
}
#define VECTOR(...) array_of(SIZES(sizeof FLOATS(__VA_ARGS__) / sizeof(float)), FLOATS(__VA_ARGS__))

static inline const float *elements_of(NDArrayHandle array) {
  void *data;
  MUST(MXNDArrayWaitToRead(array));
  MUST(MXNDArrayGetData(array, &data));
  return data;
}

static inline bool holds(NDArrayHandle array, size_t count, const float *expected) {
  bool same = size_of(array) == count;
  for (size_t i = 0; same && i < count; i++)
    same = elements_of(array)[i] == expected[i];
  return same;
}
#define HOLDS(array, ...) holds(array, LIST(float, __VA_ARGS__))

static inline void free_arrays(size_t count, NDArrayHandle *arrays) {
  for (size_t i = 0; i < count; i++)
    MUST(MXNDArrayFree(arrays[i]));
}

static inline void free_symbols(size_t count, SymbolHandle *symbols) {
  for (size_t i = 0; i < count; i++)
    MUST(MXSymbolFree(symbols[i]));
}

// An operator and its parameters, from words such as "Activation act_type=relu".
typedef struct {
  char text[200];
  OpHandle op;
  int count;
  const char *keys[MOST_PARAMS], *values[MOST_PARAMS];
} op_call;

static inline void read_call(op_call *call, const char *words) {
  char *rest, *key;
  snprintf(call->text, sizeof call->text, "%s", words);
  MUST(NNGetOpHandle(strtok_r(call->text, " ", &rest), &call->op));
  for (call->count = 0; (key = strtok_r(NULL, "=", &rest)); call->count++) {
    call->keys[call->count] = key;
    call->values[call->count] = strtok_r(NULL, " ", &rest);
  }
}

// Writes into `*output`, or makes it if it is NULL.
static inline int try_invoke(const char *words, int count, NDArrayHandle *inputs,
                             NDArrayHandle *output) {
  op_call call;
  read_call(&call, words);
  NDArrayHandle *outputs = *output ? output : NULL;
  int output_count = *output != NULL;
  int status = MXImperativeInvoke(call.op, count, inputs, &output_count, &outputs, call.count,
                                  call.keys, call.values);
  if (!status)
    *output = outputs[0];
  return status;
}

static inline NDArrayHandle invoke(const char *words, int count, NDArrayHandle *inputs) {
  NDArrayHandle output = NULL;
  must(try_invoke(words, count, inputs, &output), words);
  return output;
}

static inline SymbolHandle variable(const char *name) {
  SymbolHandle symbol;
  MUST(MXSymbolCreateVariable(name, &symbol));
  return symbol;
}

static inline SymbolHandle atomic(const char *words) {
  op_call call;
  read_call(&call, words);
  SymbolHandle symbol;
  MUST(MXSymbolCreateAtomicSymbol(call.op, call.count, call.keys, call.values, &symbol));
  return symbol;
}

// Frees the inputs.
static inline SymbolHandle compose(const char *name, const char *words, uint32_t count,
                                   SymbolHandle *inputs) {
  SymbolHandle symbol = atomic(words);
  MUST(MXSymbolCompose(symbol, name, count, NULL, inputs));
  free_symbols(count, inputs);
  return symbol;
}

// An executor, and the arrays that were made for it.
enum { MOST_ARRAYS = 16 };
typedef struct {
  ExecutorHandle executor;
  uint32_t argument_count, state_count;
  NDArrayHandle arguments[MOST_ARRAYS], gradients[MOST_ARRAYS], states[MOST_ARRAYS], output;
} bound;

static inline void keep_arrays(bound *self, NDArrayHandle *arguments, NDArrayHandle *gradients,
                               NDArrayHandle *states) {
  for (uint32_t i = 0; i < self->argument_count; i++) {
    self->arguments[i] = arguments[i];
    self->gradients[i] = gradients[i];
  }
  for (uint32_t i = 0; i < self->state_count; i++)
    self->states[i] = states[i];
  uint32_t count;
  NDArrayHandle *outputs;
  MUST(MXExecutorOutputs(self->executor, &count, &outputs));
  self->output = outputs[0];
}

// For a symbol with one output, given the shape of "data".
static inline bound simple_bind(SymbolHandle symbol, uint32_t ndim, const uint32_t *sizes) {
  bound self = {0};
  NDArrayHandle *arguments, *gradients, *states, *buffer;
  const char **buffer_names;
  MUST(MXExecutorSimpleBind(symbol, CPU, 0, 0, NULL, NULL, NULL, 0, NULL, WORDS("write"), 1,
                            WORDS("data"), sizes, (uint32_t[]){0, ndim}, 0, NULL, NULL, 0, NULL,
                            NULL, 0, NULL, &(int){-1}, NULL, NULL, &buffer_names, &buffer,
                            &self.argument_count, &arguments, &gradients, &self.state_count,
                            &states, NULL, &self.executor));
  keep_arrays(&self, arguments, gradients, states);
  return self;
}

static inline void free_bound(bound *self) {
  free_arrays(self->argument_count, self->arguments);
  free_arrays(self->argument_count, self->gradients);
  free_arrays(self->state_count, self->states);
  MUST(MXNDArrayFree(self->output));
  MUST(MXExecutorFree(self->executor));
}

// The caller frees the contents, which end with a NUL that `size` does not count.
static inline char *read_file(const char *path, int *size) {
  FILE *file = fopen(path, "rb");
  MUST(!file || fseek(file, 0, SEEK_END) || (*size = (int)ftell(file)) < 0 ||
       fseek(file, 0, SEEK_SET));
  char *bytes = calloc(*size + 1, 1);
  MUST(!bytes || fread(bytes, *size, 1, file) != 1 || fclose(file));
  return bytes;
}
