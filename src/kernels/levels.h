// Runs of quantized levels, to and from float32. These are inlined into vectorised loops.
#pragma once

#include <math.h>

#include "array/array.h"
#include "base/threads.h"

enum { MX_LEVELS_RUN = 512 }; // floats that a kernel holds on its stack

#define MX_LEVELS_LOAD(type) \
  for (int64_t i = 0; i < count; i++) \
  to[i] = (float)((const type *)from)[i]

// Elements [first, first + count) of an array of any dtype.
MX_INLINE void mx_levels_load(float *restrict to, const mx_array *array, int64_t first,
                              int64_t count) {
  const void *from = (const char *)array->data + first * mx_dtype_size(array->dtype);
  if (array->dtype == MX_INT8)
    MX_LEVELS_LOAD(int8_t);
  else if (array->dtype == MX_UINT8)
    MX_LEVELS_LOAD(uint8_t);
  else if (array->dtype == MX_INT32)
    MX_LEVELS_LOAD(int32_t);
  else
    mx_convert(to, MX_FLOAT32, from, array->dtype, count);
}

// The nearest whole number from `low` to `high`, ties to even. NaN gives 0.
MX_INLINE int32_t mx_level_nearest(float value, float low, float high) {
  value = isnan(value) ? 0 : value;
  value = value < low ? low : value;
  return (int32_t)rintf(value > high ? high : value);
}

#define MX_LEVELS_STORE(type, low, high) \
  for (int64_t i = 0; i < count; i++) \
  ((type *)to)[i] = (type)mx_level_nearest(from[i], MX_MAX(lowest, low), high)

// Stores nothing below `lowest`. int8, uint8 and int32 are rounded, and saturate.
MX_INLINE void mx_levels_store(mx_array *array, int64_t first, float *restrict from, int64_t count,
                               float lowest) {
  void *to = (char *)array->data + first * mx_dtype_size(array->dtype);
  if (array->dtype == MX_INT8) {
    MX_LEVELS_STORE(int8_t, -128.F, 127.F);
  } else if (array->dtype == MX_UINT8) {
    MX_LEVELS_STORE(uint8_t, 0.F, 255.F);
  } else if (array->dtype == MX_INT32) {
    MX_LEVELS_STORE(int32_t, -0x1p31F, 0x1.fffffep30F);
  } else {
    for (int64_t i = 0; i < count; i++)
      from[i] = from[i] < lowest ? lowest : from[i];
    mx_convert(to, array->dtype, from, MX_FLOAT32, count);
  }
}
