// Short ways to make the objects of c_train_api.h. Parameters are "key=value", between spaces.
#pragma once

#include "arrays.h"
#include "mxnet/c_api.h"
#include "mxnet/c_train_api.h"

// The latest parameters that `split` was given.
static const char *keys[8], *values[8];

static inline int split(const char *parameters) {
  static char text[400];
  snprintf(text, sizeof text, "%s", parameters);
  int count = 0;
  for (char *rest, *key = strtok_r(text, " ", &rest); key; key = strtok_r(NULL, " ", &rest)) {
    char *equals = strchr(key, '=');
    REQUIRE(equals != NULL);
    *equals = '\0';
    keys[count] = key;
    values[count++] = equals + 1;
  }
  return count;
}

#define PARAMETERS(text) split(text), keys, values

// What `keep` was given, until `free_kept`.
static void *kept[400];
static int kept_count;

static inline void *keep(void *object) {
  REQUIRE(kept_count < MX_COUNT(kept));
  return kept[kept_count++] = object;
}

static inline void free_kept(void) {
  for (int i = 0; i < kept_count; i++) {
    mx_release(kept[i]);
    kept[i] = NULL;
  }
  kept_count = 0;
}

// These keep what they make, and give NULL on failure.

typedef int creator(const char *, int, const char *const *, const char *const *, void **);

static inline void *create(creator *function, const char *name, const char *parameters) {
  void *made;
  return function(name, PARAMETERS(parameters), &made) ? NULL : keep(made);
}

static inline void *optimizer_of(const char *name, const char *parameters, void *schedule) {
  void *made;
  return MXTrainOptimizerCreate(name, PARAMETERS(parameters), schedule, &made) ? NULL : keep(made);
}

static inline void *batches_of(const MXTrainArrays *arrays, const char *parameters) {
  void *made;
  return MXTrainIterCreateFromArrays(arrays, PARAMETERS(parameters), &made) ? NULL : keep(made);
}

static inline mx_array *array_of(mx_shape shape, const float *elements) {
  mx_array *array = keep(mx_array_new(&shape, MX_FLOAT32, MX_HOST));
  REQUIRE(array && mx_array_write(array, elements, mx_array_bytes(array)) == 0);
  return array;
}

#define VECTOR(...) array_of(MX_SHAPE(MX_COUNT(((float[]){__VA_ARGS__}))), (float[]){__VA_ARGS__})
#define LIST(...) \
  (&(MXTrainArrays){MX_COUNT(((void *[]){__VA_ARGS__})), NULL, (void *[]){__VA_ARGS__}})
#define NAMED(name, array) (&(MXTrainArrays){1, (const char *[]){name}, (void *[]){array}})

static inline double metric_value(void *metric, int index) {
  int count;
  const char *const *names;
  const double *results;
  REQUIRE(MXTrainMetricGet(metric, &count, &names, &results) == 0 && index < count);
  return results[index];
}
