// A Custom operator in C: output = scale * data * data, with a state that counts forward passes.
// It uses only MXNet's C API.
#pragma once

#include "c_api_calls.h"

static struct {
  int descriptions, instances; // that are alive
  int instances_made;
  int forward_mode, backward_mode;
  int without_elements; // of the arrays of the latest backward pass
  char device[16];
} square_seen;

// The parameters: scale, and `fails`, which names a callback that is to fail.
typedef struct {
  float scale;
  char fails[16];
  MXGenericCallback callbacks[kCustomOpPropBackwardInferStorageType + 1];
  void *contexts[kCustomOpPropBackwardInferStorageType + 1];
  int needed[2];
} square;

#define GENERIC(function) ((MXGenericCallback)(void (*)(void))(function))

static inline int square_works(const void *state, const char *callback) {
  return strcmp(((const square *)state)->fails, callback) != 0;
}

static inline int square_delete(void *state) {
  square_seen.descriptions--;
  free(state);
  return 1;
}

static inline int square_delete_instance(void *state) {
  square_seen.instances--;
  free(state);
  return 1;
}

static inline int square_arguments(char ***names, void *state) {
  static char *list[] = {"data", NULL};
  *names = list;
  return square_works(state, "ListArguments");
}

static inline int square_outputs(char ***names, void *state) {
  static char *list[] = {"squared", NULL};
  *names = list;
  return square_works(state, "ListOutputs");
}

static inline int square_states(char ***names, void *state) {
  static char *list[] = {"count", NULL};
  *names = list;
  (void)state;
  return 1;
}

static inline int square_shapes(int count, int *ndims, int **shapes, void *state) {
  static int one[] = {1};
  ndims[1] = ndims[0];
  shapes[1] = shapes[0];
  ndims[2] = 1;
  shapes[2] = one;
  return count == 3 && square_works(state, "InferShape");
}

static inline int square_dtypes(int count, int *dtypes, void *state) {
  dtypes[0] = dtypes[1] = dtypes[2] = 0;
  return count == 3 && square_works(state, "InferType");
}

static inline int square_needs(const int *out_grad, const int *in_data, const int *out_data,
                               int *count, int **chosen, void *state) {
  square *self = state;
  self->needed[0] = out_grad[0];
  self->needed[1] = square_works(state, "id") ? in_data[0] : out_data[0] + 1;
  *count = 2;
  *chosen = self->needed;
  return 1;
}

static inline float *writable(NDArrayHandle array) {
  return (float *)elements_of(array);
}

static inline int square_forward(int size, void **arrays, int *tags, const int *requests,
                                 int is_train, void *state) {
  bool as_expected = size == 3 && !memcmp(tags, (int[]){0, 1, 4}, sizeof(int[3])) && *requests == 1;
  square_seen.forward_mode = is_train;
  for (size_t i = 0; i < size_of(arrays[0]); i++) {
    float x = elements_of(arrays[0])[i];
    writable(arrays[1])[i] = ((square *)state)->scale * x * x;
  }
  writable(arrays[2])[0]++;
  free_arrays(size, arrays);
  return as_expected && square_works(state, "Forward");
}

static inline int square_backward(int size, void **arrays, int *tags, const int *requests,
                                  int is_train, void *state) {
  bool as_expected =
      size == 5 && !memcmp(tags, (int[]){3, 0, 1, 2, 4}, sizeof(int[5])) && *requests == 1;
  square_seen.backward_mode = is_train;
  square_seen.without_elements = 0;
  for (int i = 0, dtype; i < size; i++) {
    MUST(MXNDArrayGetDType(arrays[i], &dtype));
    square_seen.without_elements += dtype < 0;
  }
  for (size_t i = 0; i < size_of(arrays[0]); i++)
    writable(arrays[3])[i] =
        2 * ((square *)state)->scale * elements_of(arrays[1])[i] * elements_of(arrays[0])[i];
  free_arrays(size, arrays);
  return as_expected && square_works(state, "Backward");
}

static inline void square_fill(square *self, int count, struct MXCallbackList *list) {
  for (int i = 0; i < count; i++)
    self->contexts[i] = self;
  *list = (struct MXCallbackList){count, self->callbacks, self->contexts};
}

static inline int square_instance(const char *device, int count, unsigned **shapes,
                                  const int *ndims, const int *dtypes, struct MXCallbackList *list,
                                  void *state) {
  if (count != 1 || ndims[0] < 1 || !shapes[0][0] || dtypes[0] ||
      !square_works(state, "CreateOperator"))
    return 0;
  snprintf(square_seen.device, sizeof square_seen.device, "%s", device);
  square *self = malloc(sizeof *self);
  MUST(!self);
  *self = *(square *)state;
  self->callbacks[kCustomOpDelete] = GENERIC(square_delete_instance);
  self->callbacks[kCustomOpForward] = GENERIC(square_forward);
  self->callbacks[kCustomOpBackward] = GENERIC(square_backward);
  square_fill(self, 3, list);
  square_seen.instances++;
  square_seen.instances_made++;
  return 1;
}

static inline int square_describe(const char *type, int count, const char **keys,
                                  const char **values, struct MXCallbackList *list) {
  square made = {1,
                 "",
                 {GENERIC(square_delete), GENERIC(square_arguments), GENERIC(square_outputs),
                  GENERIC(square_states), GENERIC(square_shapes), GENERIC(square_needs),
                  GENERIC(square_instance), GENERIC(square_dtypes)}};
  for (int i = 0; i < count; i++)
    if (strcmp(keys[i], "scale") == 0)
      made.scale = strtof(values[i], NULL);
    else if (strcmp(keys[i], "fails") == 0)
      snprintf(made.fails, sizeof made.fails, "%s", values[i]);
    else
      return 0;
  square *self = malloc(sizeof *self);
  MUST(!self);
  *self = made;
  bool typed = strcmp(type, "untyped_square") != 0;
  square_fill(self, square_works(self, "list") ? kCustomOpPropInferType + typed : 4, list);
  square_seen.descriptions++;
  return 1;
}
