// Reads the calls of the spec's examples and cases, as gen/emit_cases.py writes them.
#pragma once

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "base/dtype.h"
#include "base/shape.h"

// The entries of all operators, if the working folder is the build's.
static inline json_t *load_cases(void) {
  return json_load_file("python/_mxnet/cases.json", 0, NULL);
}

static inline const json_t *field(const json_t *object, const char *key) {
  return json_object_get(object, key);
}

static inline const char *text_field(const json_t *object, const char *key) {
  return json_string_value(field(object, key));
}

static inline double random_fraction(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (double)(*state >> 11) * 0x1p-53;
}

// Appends nested values in row-major order. Infinities and NaN are text.
static inline double *flatten(const json_t *values, double *to) {
  if (!json_is_array(values)) {
    const char *text = json_string_value(values);
    *to = text ? strtod(text, NULL) : json_number_value(values) + json_is_true(values);
    return to + 1;
  }
  for (size_t i = 0; i < json_array_size(values); i++)
    to = flatten(json_array_get(values, i), to);
  return to;
}

static inline void draw(const json_t *input, mx_dtype dtype, double *values, int64_t count,
                        uint64_t *random) {
  double low = json_number_value(field(input, "low"));
  double high = json_number_value(field(input, "high"));
  bool whole = json_is_true(field(input, "whole")) || !mx_dtype_in(dtype, MX_FLOATS);
  if (whole) {
    low = dtype == MX_UINT8 || dtype == MX_BOOL ? fmax(ceil(low), 0) : ceil(low);
    high = fmax(floor(high), low) + 1;
  }
  for (int64_t i = 0; i < count; i++) {
    double value = low + (high - low) * random_fraction(random);
    values[i] = whole ? floor(value) : value;
  }
}

static inline mx_shape shape_of(const json_t *input) {
  mx_shape shape = {.ndim = (int)json_array_size(field(input, "shape"))};
  for (int axis = 0; axis < shape.ndim; axis++)
    shape.dim[axis] = json_integer_value(json_array_get(field(input, "shape"), axis));
  return shape;
}

// The place of an input among an operator's, given the first that is still free.
static inline int place_of(const json_t *op, const json_t *input, int place) {
  const json_t *ports = field(op, "ports");
  while (place + 1 < (int)json_array_size(ports) &&
         !json_equal(json_array_get(ports, place), field(input, "port")))
    place++;
  return place;
}
