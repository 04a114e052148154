// What the samplers' kernels share: the description of a call, the ranges of parameters, and the
// making of each element. CUDA kernels include this too.
#pragma once

#include "base/dtype.h"
#include "kernels/distributions.h"

struct mx_call;

typedef enum {
  MX_UNIFORM,
  MX_NORMAL,
  MX_EXPONENTIAL,
  MX_GAMMA,
  MX_POISSON,
  MX_NEGATIVE_BINOMIAL,
  MX_GENERALIZED_NEGATIVE_BINOMIAL,
} mx_distribution;

typedef struct {
  double first, second;
} mx_pair;

// Each pair of parameters serves `each` consecutive samples.
typedef struct {
  mx_distribution kind;
  mx_dtype dtype; // of the samples
  int64_t pairs, each;
  const double *first, *second; // NULL if the only pair is `plain`
  mx_pair plain;
} mx_sampling;

// For a call of _draw or _draw_plain.
mx_sampling mx_sampling_describe(const struct mx_call *call);

// Fails, naming it, if a parameter is out of range. The host must be able to read them.
int mx_sampling_check(const mx_sampling *sampling);

static inline mx_pair mx_sampling_pair(const mx_sampling *sampling, int64_t pair) {
  return sampling->first ? MX_LITERAL(mx_pair, sampling->first[pair], sampling->second[pair])
                         : sampling->plain;
}

typedef enum { MX_SOUND, MX_BAD_FIRST, MX_BAD_SECOND, MX_REVERSED, MX_TOO_LARGE } mx_pair_flaw;

static inline mx_pair_flaw mx_flaw_unless(bool first_is_sound, bool second_is_sound) {
  return !first_is_sound ? MX_BAD_FIRST : !second_is_sound ? MX_BAD_SECOND : MX_SOUND;
}

// kernels/sampler.c has these ranges in words.
static inline mx_pair_flaw mx_sampling_flaw(const mx_sampling *sampling, int64_t pair) {
  double a = mx_sampling_pair(sampling, pair).first, b = mx_sampling_pair(sampling, pair).second;
  bool a_finite = fabs(a) <= DBL_MAX, b_finite = fabs(b) <= DBL_MAX;
  switch (sampling->kind) {
  case MX_UNIFORM: {
    mx_dtype dtype = sampling->dtype;
    double largest = dtype == MX_FLOAT64 ? DBL_MAX : dtype == MX_FLOAT16 ? 65504 : FLT_MAX;
    if (!a_finite || !b_finite)
      return mx_flaw_unless(a_finite, b_finite);
    return a > b ? MX_REVERSED : a < -largest || b > largest ? MX_TOO_LARGE : MX_SOUND;
  }
  case MX_NORMAL:
    return mx_flaw_unless(true, b_finite && b >= 0);
  case MX_EXPONENTIAL:
    return mx_flaw_unless(a > 0, true);
  case MX_GAMMA:
    return mx_flaw_unless(a_finite && a > 0, b_finite && b > 0);
  case MX_POISSON:
    return mx_flaw_unless(a_finite && a >= 0, true);
  case MX_NEGATIVE_BINOMIAL:
    return mx_flaw_unless(a_finite && a >= 0, b > 0 && b <= 1);
  default:
    return mx_flaw_unless(a_finite && a >= 0, b_finite && b >= 0);
  }
}

// Whether the samples are made in float32, four from each block of bits, and then stretched.
static inline bool mx_sampling_is_narrow(const mx_sampling *sampling) {
  return (sampling->kind == MX_UNIFORM || sampling->kind == MX_NORMAL) &&
         sampling->dtype != MX_FLOAT64;
}

// The distance between the values of float16 or bfloat16 around `x`.
static inline float mx_spacing_near(float x, mx_dtype dtype) {
  mx_float_bits power = {x};
  power.bits &= 0x7F800000;
  return dtype == MX_FLOAT16 ? fmaxf(power.real, 0x1p-14F) * 0x1p-10F
                             : fmaxf(power.real, 0x1p-126F) * 0x1p-7F;
}

// The largest value of a dtype narrower than float64 that is below `high` when that is rounded to
// it. Without this bound, rounding would let a uniform sample reach `high`.
static inline float mx_value_below(float high, mx_dtype dtype) {
  if (dtype == MX_FLOAT32)
    return nextafterf(high, -INFINITY);
  float spacing = mx_spacing_near(high, dtype);
  float below = nextafterf(rintf(high / spacing) * spacing, -INFINITY);
  spacing = mx_spacing_near(below, dtype);
  return floorf(below / spacing) * spacing;
}

// What turns a standard narrow sample into one for a pair of parameters.
typedef struct {
  float first, second, ceiling;
} mx_stretch;

static inline mx_stretch mx_stretch_for(const mx_sampling *sampling, int64_t pair) {
  mx_pair given = mx_sampling_pair(sampling, pair);
  mx_stretch stretch = {(float)given.first, (float)given.second, INFINITY};
  if (sampling->kind == MX_UNIFORM)
    stretch.ceiling = fmaxf(stretch.first, mx_value_below(stretch.second, sampling->dtype));
  return stretch;
}

MX_INLINE float mx_stretch_normal(mx_stretch stretch, float standard) {
  return stretch.first + stretch.second * standard;
}

MX_INLINE float mx_stretch_uniform(mx_stretch stretch, float standard) {
  float half = stretch.second / 2 - stretch.first / 2; // the whole width may overflow
  float value = 2 * (stretch.first / 2 + half * standard);
  return value < stretch.ceiling ? value : stretch.ceiling;
}

// One sample that is not narrow.
static inline double mx_sample_wide(const mx_sampling *sampling, mx_random_key key,
                                    int64_t element) {
  mx_random_stream stream = mx_random_stream_of(key, element);
  mx_pair pair = mx_sampling_pair(sampling, element / sampling->each);
  double first = pair.first, second = pair.second, rate = first;
  switch (sampling->kind) {
  case MX_UNIFORM: {
    double half = first / 2 + (second / 2 - first / 2) * mx_random_fraction(&stream);
    return fmin(2 * half, fmax(first, nextafter(second, -(double)INFINITY)));
  }
  case MX_NORMAL:
    return first + second * mx_draw_normal(&stream);
  case MX_EXPONENTIAL:
    return -log(mx_random_fraction(&stream)) / first;
  case MX_GAMMA:
    return mx_draw_gamma(&stream, first) * second;
  case MX_POISSON:
    break;
  case MX_NEGATIVE_BINOMIAL:
    rate = mx_draw_gamma(&stream, first) * (1 - second) / second;
    break;
  default: // a dispersion too small to invert leaves the rate as it is
    if (second >= DBL_MIN)
      rate *= mx_draw_gamma(&stream, 1 / second) * second;
  }
  return mx_draw_poisson(&stream, rate);
}

// Fails unless the range of a call of _random_randint has an integer, and fits the dtype.
int mx_randint_check(const struct mx_call *call);

typedef struct {
  uint32_t threshold; // the chance of a zero, in multiples of 2^-31
  double scale;       // the value of the other elements
} mx_dropping;

// For a call of _dropout_mask.
int mx_dropping_describe(mx_dropping *dropping, const struct mx_call *call);

MX_INLINE bool mx_is_dropped(mx_dropping dropping, uint32_t bits) {
  return bits >> 1 < dropping.threshold;
}
