// One sample of each distribution, as a function of random bits alone. Every loop ends with
// probability 1 whatever the parameters; NaN and infinity pass through.
#pragma once

#include <float.h>

#include "kernels/philox.h"
#include "kernels/scalar.h"

// Uniform on [0, 1).
MX_INLINE float mx_uniform_float32(uint32_t bits) {
  return (float)(int32_t)(bits >> 8) * 0x1p-24F;
}

// Two standard normal samples by the Box-Muller transform, without branches. An angle within 45
// degrees of an axis needs only short series; two spare bits choose among the four such sectors.
MX_INLINE void mx_normal_pair_float32(uint32_t radius_bits, uint32_t angle_bits, float *pair) {
  float radius = sqrtf(-2 * mx_log_float32(((float)(int32_t)(radius_bits >> 1) + 0.5F) * 0x1p-31F));
  float t = (mx_uniform_float32(angle_bits) - 0.5F + 0x1p-25F) * (float)M_PI_2, z = t * t;
  float sine = t * (1 + z * (-1.F / 6 + z * (1.F / 120 + z * (-1.F / 5040 + z * (1.F / 362880)))));
  float cosine = 1 + z * (-1.F / 2 + z * (1.F / 24 + z * (-1.F / 720 + z * (1.F / 40320))));
  radius = angle_bits & 1 ? -radius : radius;
  pair[0] = radius * (angle_bits & 2 ? sine : cosine);
  pair[1] = radius * (angle_bits & 2 ? cosine : sine);
}

// Uniform on the integers of [0, count), which must not be empty.
static inline uint64_t mx_draw_below(mx_random_stream *stream, uint64_t count) {
  uint64_t uneven = -count % count, bits;
  do
    bits = mx_random_bits(stream);
  while (bits < uneven);
  return bits % count;
}

// A position, by the running totals of the weights. A ticket is above zero and at most the last
// total, so it never falls on a weight of zero.
static inline int64_t mx_draw_category(mx_random_stream *stream, const double *totals,
                                       int64_t count) {
  double ticket = fmax(mx_random_fraction(stream) * totals[count - 1], DBL_TRUE_MIN);
  int64_t winner = 0; // becomes the first whose total reaches the ticket
  for (int64_t span = count; span > 1; span -= span / 2)
    winner += totals[winner + span / 2 - 1] < ticket ? span / 2 : 0;
  return winner;
}

static inline double mx_draw_normal(mx_random_stream *stream) {
  double radius = sqrt(-2 * log(mx_random_fraction(stream)));
  return radius * cos(2 * M_PI * mx_random_fraction(stream));
}

// With a scale of 1: Marsaglia and Tsang, "A simple method for generating gamma variables" (2000).
static inline double mx_draw_gamma(mx_random_stream *stream, double shape) {
  if (!(shape > 0 && shape < INFINITY))
    return shape;
  double shrink = shape < 1 ? pow(mx_random_fraction(stream), 1 / shape) : 1;
  double d = (shape < 1 ? shape + 1 : shape) - 1. / 3, c = 1 / (3 * sqrt(d));
  for (;;) {
    double x = mx_draw_normal(stream), root = 1 + c * x, v = root * root * root;
    double u = mx_random_fraction(stream), square = x * x;
    if (v > 0 && (u < 1 - 0.0331 * square * square || log(u) < square / 2 + d * (1 - v + log(v))))
      return d * v * shrink;
  }
}

// The logarithm of the Poisson probability of `k`. Stirling's series lets the large terms cancel
// before they are rounded.
static inline double mx_poisson_log_mass(double k, double rate) {
  if (k < 100)
    return k * log(rate) - rate - mx_lgamma(k + 1);
  double excess = k - rate;
  return excess - k * log1p(excess / rate) - log(2 * M_PI * k) / 2 -
         (1 - 1 / (30 * k * k)) / (12 * k);
}

// For a rate of 10 or more: Hörmann, "The transformed rejection method for generating Poisson
// random variables" (1993).
static inline double mx_draw_large_poisson(mx_random_stream *stream, double rate) {
  double b = 0.931 + 2.53 * sqrt(rate), a = -0.059 + 0.02483 * b;
  double hat = 1.1239 + 1.1328 / (b - 3.4), sure = 0.9277 - 3.6224 / (b - 2);
  for (;;) {
    double u = mx_random_fraction(stream) - 0.5, v = mx_random_fraction(stream);
    double margin = 0.5 - fabs(u), k = floor((2 * a / margin + b) * u + rate + 0.43);
    if (margin >= 0.07 && v <= sure)
      return k;
    if (k >= 0 && log(v * hat / (a / (margin * margin) + b)) <= mx_poisson_log_mass(k, rate))
      return k;
  }
}

static inline double mx_draw_poisson(mx_random_stream *stream, double rate) {
  if (!(rate < INFINITY))
    return rate;
  if (rate >= 10)
    return mx_draw_large_poisson(stream, rate);
  // Inverts the distribution function. Rounding can leave a little of `rest` when `mass` runs out.
  double rest = mx_random_fraction(stream), mass = exp(-rate);
  int k = 0;
  while (rest > mass && mass > 0x1p-60) {
    rest -= mass;
    mass *= rate / ++k;
  }
  return k;
}
