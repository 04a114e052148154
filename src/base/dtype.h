// Element types, and conversion between them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/literal.h"

// The values are MXNet's codes, which files and the C API carry.
typedef enum {
  MX_DTYPE_UNKNOWN = -1,
  MX_FLOAT32 = 0,
  MX_FLOAT64 = 1,
  MX_FLOAT16 = 2,
  MX_UINT8 = 3,
  MX_INT32 = 4,
  MX_INT8 = 5,
  MX_INT64 = 6,
  MX_BOOL = 7,
  MX_BFLOAT16 = 12,
} mx_dtype;

// Sets of dtypes.
#define MX_ONLY(dtype) (1U << (dtype))
enum {
  MX_REALS = MX_ONLY(MX_FLOAT32) | MX_ONLY(MX_FLOAT64),
  MX_FLOATS = MX_REALS | MX_ONLY(MX_FLOAT16) | MX_ONLY(MX_BFLOAT16),
  MX_INTEGERS = MX_ONLY(MX_UINT8) | MX_ONLY(MX_INT8) | MX_ONLY(MX_INT32) | MX_ONLY(MX_INT64),
  MX_NUMBERS = MX_FLOATS | MX_INTEGERS,
  MX_ALL_DTYPES = MX_NUMBERS | MX_ONLY(MX_BOOL),
};

// Accepts any code, valid or not.
static inline bool mx_dtype_in(int dtype, unsigned set) {
  return dtype >= 0 && dtype <= MX_BFLOAT16 && (MX_ONLY(dtype) & set);
}

static inline size_t mx_dtype_size(mx_dtype dtype) {
  static const unsigned char sizes[] = {4, 8, 2, 1, 4, 1, 8, 1, 0, 0, 0, 0, 2};
  return sizes[dtype];
}

// The type that arithmetic on `dtype` is done in: float32, float64 or int64.
static inline mx_dtype mx_dtype_wide(mx_dtype dtype) {
  if (dtype == MX_FLOAT64 || dtype == MX_DTYPE_UNKNOWN)
    return dtype;
  return mx_dtype_in(dtype, MX_FLOATS) ? MX_FLOAT32 : MX_INT64;
}

const char *mx_dtype_name(mx_dtype dtype);
mx_dtype mx_dtype_named(const char *name); // MX_DTYPE_UNKNOWN if there is none

// Converts `count` elements on the calling thread. Floats become integers by truncation, and
// narrow integers wrap around.
void mx_convert(void *to, mx_dtype to_dtype, const void *from, mx_dtype from_dtype, int64_t count);

// A parameter that is either a float or an exact 64-bit integer.
typedef struct {
  double real;
  int64_t whole; // the truncation of `real`, unless `exact`
  bool exact;
} mx_number;

// Truncates; NaN and values out of range give INT64_MIN, as x86 does.
static inline int64_t mx_truncate(double value) {
  return value >= -0x1p63 && value < 0x1p63 ? (int64_t)value : INT64_MIN;
}

static inline mx_number mx_number_real(double value) {
  return MX_LITERAL(mx_number, value, mx_truncate(value), false);
}

static inline mx_number mx_number_whole(int64_t value) {
  return MX_LITERAL(mx_number, (double)value, value, true);
}

// Writes one element.
void mx_number_store(void *to, mx_dtype dtype, mx_number value);
