// The scalar functions of `map` expressions that C's library lacks, or cannot vectorise. The
// float32 exp, log and tanh are branch-free and within 3 units in the last place.
#pragma once

#include <math.h>
#include <stdint.h>

#include "base/literal.h"
#include "base/threads.h"

typedef union {
  float real;
  int32_t bits;
} mx_float_bits;

#define MX_LN2_HIGH 0.693359375F // few bits, so that its small multiples are exact
#define MX_LN2_LOW (-2.12194440e-4F)

MX_INLINE float mx_power_of_two(int32_t exponent) {
  return MX_LITERAL(mx_float_bits, .bits = (int32_t)((uint32_t)(exponent + 127) << 23)).real;
}

// exp(r) - 1 by its series, for |r| <= ln(2) / 2.
MX_INLINE float mx_expm1_near_zero(float r) {
  float tail = 1.F / 24 + r * (1.F / 120 + r * (1.F / 720 + r * (1.F / 5040 + r * (1.F / 40320))));
  return r + r * r * (0.5F + r * (1.F / 6 + r * tail));
}

// Splits x into n ln(2) + r.
MX_INLINE float mx_reduce_by_ln2(float x, int32_t *n) {
  mx_float_bits shifted = {x * 1.44269504F + 0x1.8p23F}; // rounds to a whole number
  *n = (int32_t)((uint32_t)shifted.bits - 0x4B400000U);
  float whole = shifted.real - 0x1.8p23F;
  return x - whole * MX_LN2_HIGH - whole * MX_LN2_LOW;
}

MX_INLINE float mx_exp_float32(float x) {
  int32_t n;
  float r = mx_reduce_by_ln2(x > 89 ? 89 : x < -104 ? 0 : x, &n);
  // Two factors reach the subnormals and infinity. Far below, no subnormal is touched: it is slow.
  float result = (1 + mx_expm1_near_zero(r)) * mx_power_of_two(n / 2) * mx_power_of_two(n - n / 2);
  return x < -104 ? 0 : result;
}

MX_INLINE float mx_log_float32(float x) {
  enum { ROOT_HALF = 0x3F3504F3 };
  int subnormal = x < 0x1p-126F;
  uint32_t bits = (uint32_t)MX_LITERAL(mx_float_bits, subnormal ? x * 0x1p23F : x).bits - ROOT_HALF;
  float n = (float)(((int32_t)bits >> 23) - (subnormal ? 23 : 0));
  // x = 2^n (1 + f), and log(1 + f) = 2 atanh(s).
  float f = MX_LITERAL(mx_float_bits, .bits = (int32_t)(bits & 0x7FFFFF) + ROOT_HALF).real - 1;
  float s = f / (2 + f), z = s * s;
  float series = z * (2.F / 3 + z * (2.F / 5 + z * (2.F / 7 + z * (2.F / 9))));
  float result = n * MX_LN2_HIGH + (f - (s * (f - series) - n * MX_LN2_LOW));
  result = x < INFINITY ? result : x;
  return x < 0 ? NAN : x == 0 ? -INFINITY : result;
}

MX_INLINE float mx_tanh_float32(float x) {
  int32_t n;
  float twice = 2 * fabsf(x), r = mx_reduce_by_ln2(twice > 20 ? 20 : twice, &n);
  float scale = mx_power_of_two(n), grown = scale * mx_expm1_near_zero(r) + (scale - 1);
  return copysignf(grown / (grown + 2), x);
}

#define mx_exp_float64 exp
#define mx_log_float64 log
#define mx_tanh_float64 tanh

// In float64 only: kernels/special.c.
double mx_erfinv(double x);
double mx_polygamma(int64_t order, double x);
double mx_lgamma(double x);

// `f` is the suffix of C's functions for the type.
#define MX_DEFINE_REAL_FUNCTIONS(Real, name, f) \
  MX_INLINE Real mx_divide_##name(Real x, Real y) { \
    return x / y; \
  } \
  MX_INLINE Real mx_power_##name(Real x, Real y) { \
    return y == 2 ? x * x : y == 1 ? x : pow##f(x, y); \
  } \
  MX_INLINE Real mx_mod_##name(Real x, Real y) { \
    Real rest = fmod##f(x, y); \
    return y == 0 ? 0 : rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest; \
  }
MX_DEFINE_REAL_FUNCTIONS(float, float32, f)
MX_DEFINE_REAL_FUNCTIONS(double, float64, )

// Truncates. Division by zero gives zero, where the processor would trap.
MX_INLINE int64_t mx_divide_int64(int64_t x, int64_t y) {
  return y == 0 ? 0 : y == -1 ? (int64_t)-(uint64_t)x : x / y;
}

MX_INLINE int64_t mx_mod_int64(int64_t x, int64_t y) {
  int64_t rest = y == 0 || y == -1 ? 0 : x % y;
  return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

MX_INLINE int64_t mx_power_int64(int64_t x, int64_t y) {
  if (y < 0)
    return x == 1 || x == -1 ? (y % 2 ? x : 1) : 0;
  uint64_t result = 1;
  for (uint64_t factor = x; y; y /= 2, factor *= factor)
    result *= y % 2 ? factor : 1;
  return (int64_t)result;
}
