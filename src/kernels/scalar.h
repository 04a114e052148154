// The scalar functions of `map` expressions that C's library lacks, or cannot vectorise. The
// float32 ones are branch-free and within 4 units in the last place.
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

// Where `?:` would let the compiler branch around the work for `other`, and so not vectorise.
MX_INLINE float mx_choose(int condition, float chosen, float other) {
  int32_t mask = -condition, bits = MX_LITERAL(mx_float_bits, chosen).bits & mask;
  return MX_LITERAL(mx_float_bits, .bits = bits | (MX_LITERAL(mx_float_bits, other).bits & ~mask))
      .real;
}

MX_INLINE float mx_exp_float32(float x) {
  int32_t n;
  float r = mx_reduce_by_ln2(mx_choose(x > 89, 89, mx_choose(x < -104, 0, x)), &n);
  // Two factors reach the subnormals and infinity. Far below, no subnormal is touched: it is slow.
  float result = (1 + mx_expm1_near_zero(r)) * mx_power_of_two(n / 2) * mx_power_of_two(n - n / 2);
  return mx_choose(x < -104, 0, result);
}

// This finds half of the result, so that the power of two is finite wherever the result is.
MX_INLINE float mx_expm1_float32(float x) {
  int32_t n;
  float r = mx_reduce_by_ln2(mx_choose(x > 89, 89, mx_choose(x < -20, -20, x)), &n);
  float scale = mx_power_of_two(n - 1), half = scale * mx_expm1_near_zero(r) + (scale - 0.5F);
  return mx_choose(fabsf(x) < 0x1p-30F, x, half + half);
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

// The second term restores what rounding took from 1 + x.
MX_INLINE float mx_log1p_float32(float x) {
  float sum = 1 + x, logarithm = mx_log_float32(sum);
  float result =
      mx_choose((sum > 0) & (sum < 0x1p24F), logarithm + (x - (sum - 1)) / sum, logarithm);
  return mx_choose(x == 0, x, result);
}

MX_INLINE float mx_tanh_float32(float x) {
  float grown = mx_expm1_float32(mx_choose(fabsf(x) > 10, 20, 2 * fabsf(x)));
  return copysignf(grown / (grown + 2), x);
}

// The coefficients, from the constant one on, are least-squares fits at Chebyshev's points.
MX_INLINE float mx_polynomial(float x, const float *terms, int count) {
  float sum = terms[count - 1];
#pragma GCC unroll 10
  for (int k = count - 2; k >= 0; k--)
    sum = sum * x + terms[k];
  return sum;
}

MX_INLINE float mx_erf_float32(float x) {
  // erf(x) / x in x^2, up to 1; and log(erfc(x)) in x - 1, up to 4.
  const float near[] = {1.12837917F,    -0.376126256F,    0.112835822F,   -0.0268536911F,
                        0.00518809889F, -0.000800818933F, 7.84725913e-05F};
  const float far[] = {-1.84960551F,  -2.63896752F,    -0.843106967F,   -0.0415639896F,
                       0.0100475101F, -0.00201306503F, 0.000290075428F, -2.17903215e-05F};
  float size = mx_choose(fabsf(x) > 4, 4, fabsf(x));
  float beyond = 1 - mx_exp_float32(mx_polynomial(size - 1, far, 8));
  return copysignf(mx_choose(size < 1, size * mx_polynomial(size * size, near, 7), beyond), x);
}

MX_INLINE float mx_erfinv_float32(float x) {
  // erfinv(x) / x, with w = -log(1 - x^2): in w - 2.5 up to w = 5, and beyond in sqrt(w) - 3.
  const float near[] = {1.50140936F,     0.246640278F,     -0.00417738847F,  -0.00125272523F,
                        0.000218345887F, -4.97306967e-06F, -3.46309307e-06F, 4.68266974e-07F,
                        2.32648001e-08F, -8.94141409e-09F};
  const float far[] = {2.8329768F,       1.00167501F,     0.0094456412F,  -0.00763816664F,
                       0.0056838828F,    -0.00359274494F, 0.00149342114F, -6.66115591e-05F,
                       -0.000316473389F, 0.000123007051F};
  float w = -mx_log_float32((1 - x) * (1 + x));
  float ratio = mx_choose(w < 5, mx_polynomial(w - 2.5F, near, 10),
                          mx_polynomial(sqrtf(fabsf(w)) - 3, far, 10));
  return x * ratio;
}

#define mx_exp_float64 exp
#define mx_expm1_float64 expm1
#define mx_log_float64 log
#define mx_log1p_float64 log1p
#define mx_tanh_float64 tanh
#define mx_erf_float64 erf
#define mx_erfinv_float64 mx_erfinv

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
