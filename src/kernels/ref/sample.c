// Samplers of real numbers. Outputs are made a tile at a time, each from its own positions alone.
#include <float.h>
#include <string.h>

#include "kernels/distributions.h"
#include "op/kernel.h"
#include "ops/random.h"

enum { TILE = 1024, BLOCK = 4, TILES_PER_THREAD = 8 };

typedef enum {
  UNIFORM,
  NORMAL,
  EXPONENTIAL,
  GAMMA,
  POISSON,
  NEGATIVE_BINOMIAL,
  GENERALIZED_NEGATIVE_BINOMIAL,
} distribution;

// A parameter's range, with both ends included.
typedef struct {
  const char *name, *words;
  double low, high;
} domain;

#define FINITE "finite", -DBL_MAX, DBL_MAX
#define POSITIVE "positive and finite", DBL_TRUE_MIN, DBL_MAX
#define NOT_NEGATIVE "finite and not negative", 0, DBL_MAX

// A parameter without a name may have any value.
static const struct {
  const char *name;
  domain first, second;
} distributions[] = {
    [UNIFORM] = {"uniform", {"low", FINITE}, {"high", FINITE}},
    [NORMAL] = {"normal", .second = {"scale (sigma)", NOT_NEGATIVE}},
    [EXPONENTIAL] = {"exponential", {"lam", "positive", DBL_TRUE_MIN, INFINITY}},
    [GAMMA] = {"gamma", {"alpha", POSITIVE}, {"beta", POSITIVE}},
    [POISSON] = {"poisson", {"lam", NOT_NEGATIVE}},
    [NEGATIVE_BINOMIAL] = {"negative_binomial",
                           {"k", NOT_NEGATIVE},
                           {"p", "above 0 and at most 1", DBL_TRUE_MIN, 1}},
    [GENERALIZED_NEGATIVE_BINOMIAL] = {"generalized_negative_binomial",
                                       {"mu", NOT_NEGATIVE},
                                       {"alpha", NOT_NEGATIVE}},
};

typedef struct sampler sampler;

// Makes the elements from `start` on: `count` of them, though there is room for a whole tile.
typedef void tile_filler(const sampler *job, int64_t start, int64_t count, void *tile);

struct sampler {
  mx_random_key key;
  mx_array *output;
  tile_filler *fill;
  mx_dtype tile_dtype;
  distribution kind;
  const double *first, *second; // each pair of parameters serves `each` consecutive elements
  int64_t each;
};

static void fill_tiles(void *context, int64_t begin, int64_t end) {
  const sampler *job = context;
  mx_dtype dtype = job->output->dtype;
  int64_t size = mx_array_size(job->output);
  union {
    float narrow[TILE];
    double wide[TILE];
  } tile;
  for (int64_t start = begin * TILE; start < end * TILE; start += TILE) {
    int64_t count = MX_MIN(TILE, size - start);
    void *target = (char *)job->output->data + start * mx_dtype_size(dtype);
    bool direct = count == TILE && dtype == job->tile_dtype;
    job->fill(job, start, count, direct ? target : &tile);
    if (!direct)
      mx_convert(target, dtype, &tile, job->tile_dtype, count);
  }
}

static void run_tiles(sampler *job) {
  mx_parallel_for((mx_array_size(job->output) + TILE - 1) / TILE, TILES_PER_THREAD, fill_tiles,
                  job);
}

// One word for each element, rounded up to whole blocks.
MX_INLINE void fill_words(mx_random_key key, int64_t start, int64_t count, uint32_t *words) {
  for (int64_t i = 0, index = start / BLOCK; i < count; i += BLOCK, index++) {
    mx_philox_block block = mx_random_block(key, index);
    for (int k = 0; k < BLOCK; k++)
      words[i + k] = block.word[k];
  }
}

// The largest value of a float dtype that is below `high` when rounded to that dtype, or `low` if
// that is more. Without it, rounding would let a uniform sample reach `high`.
static double uniform_ceiling(double low, double high, mx_dtype dtype) {
  double below =
      dtype == MX_FLOAT64 ? nextafter(high, -INFINITY) : nextafterf((float)high, -INFINITY);
  if (mx_dtype_size(dtype) == 2) {
    enum { SIGN = 0x8000 };
    uint16_t bits;
    mx_convert(&bits, dtype, &high, MX_FLOAT64, 1);
    bits = bits == 0 ? SIGN + 1 : bits & SIGN ? bits + 1 : bits - 1;
    mx_convert(&below, MX_FLOAT64, &bits, dtype, 1);
  }
  return fmax(low, below);
}

MX_INLINE void scale_run(const sampler *job, int64_t pair, float *values, int64_t count) {
  float first = (float)job->first[pair], second = (float)job->second[pair];
  if (job->kind == NORMAL) {
    for (int64_t i = 0; i < count; i++)
      values[i] = first + second * values[i];
    return;
  }
  float ceiling = (float)uniform_ceiling(first, second, job->output->dtype);
  float half = second / 2 - first / 2; // the whole width may overflow
  for (int64_t i = 0; i < count; i++) {
    float value = 2 * (first / 2 + half * values[i]);
    values[i] = value < ceiling ? value : ceiling;
  }
}

// Uniform and normal samples in float32.
MX_VECTORIZED static void fill_narrow(const sampler *job, int64_t start, int64_t count,
                                      void *tile) {
  float *values = tile;
  uint32_t words[TILE];
  fill_words(job->key, start, count, words);
  if (job->kind == NORMAL)
    for (int64_t i = 0; i < (count + 1) / 2; i++)
      mx_normal_pair_float32(words[2 * i], words[2 * i + 1], values + 2 * i);
  else
    for (int64_t i = 0; i < count; i++)
      values[i] = mx_uniform_float32(words[i]);
  for (int64_t done = 0, run; done < count; done += run) {
    run = MX_MIN(count - done, job->each - (start + done) % job->each);
    scale_run(job, (start + done) / job->each, values + done, run);
  }
}

static double draw(distribution kind, mx_random_stream *stream, double first, double second) {
  switch (kind) {
  case UNIFORM: {
    double half = first / 2 + (second / 2 - first / 2) * mx_random_fraction(stream);
    return fmin(2 * half, uniform_ceiling(first, second, MX_FLOAT64));
  }
  case NORMAL:
    return first + second * mx_draw_normal(stream);
  case EXPONENTIAL:
    return -log(mx_random_fraction(stream)) / first;
  case GAMMA:
    return mx_draw_gamma(stream, first) * second;
  case POISSON:
    return mx_draw_poisson(stream, first);
  case NEGATIVE_BINOMIAL:
    return mx_draw_poisson(stream, mx_draw_gamma(stream, first) * (1 - second) / second);
  default: // a dispersion too small to invert leaves the rate as it is
    if (second >= DBL_MIN)
      first *= mx_draw_gamma(stream, 1 / second) * second;
    return mx_draw_poisson(stream, first);
  }
}

static void fill_wide(const sampler *job, int64_t start, int64_t count, void *tile) {
  double *values = tile;
  for (int64_t i = 0; i < count; i++) {
    mx_random_stream stream = mx_random_stream_of(job->key, start + i);
    int64_t pair = (start + i) / job->each;
    values[i] = draw(job->kind, &stream, job->first[pair], job->second[pair]);
  }
}

static int check_value(distribution kind, const domain *range, double value) {
  if (range->name && !(value >= range->low && value <= range->high))
    return mx_fail("%s of the %s distribution must be %s, not %g", range->name,
                   distributions[kind].name, range->words, value);
  return 0;
}

static int check_pair(distribution kind, double first, double second, mx_dtype dtype) {
  MX_TRY(check_value(kind, &distributions[kind].first, first));
  MX_TRY(check_value(kind, &distributions[kind].second, second));
  if (kind == UNIFORM && first > second)
    return mx_fail("low of the uniform distribution, %g, is above high, %g", first, second);
  double largest = dtype == MX_FLOAT64 ? DBL_MAX : dtype == MX_FLOAT16 ? 65504 : FLT_MAX;
  if (kind == UNIFORM && (first < -largest || second > largest))
    return mx_fail("low, %g, and high, %g, must fit dtype %s", first, second, mx_dtype_name(dtype));
  return 0;
}

static int run_draw(const mx_call *call) {
  const mx_params__draw *params = call->params;
  int64_t pairs = mx_array_size(call->in[0]);
  sampler job = {call->key, call->out[0], .first = call->in[0]->data, .second = call->in[1]->data,
                 .each = mx_array_size(call->out[0]) / pairs};
  while (strcmp(distributions[job.kind].name, params->distribution) != 0)
    job.kind++;
  for (int64_t pair = 0; pair < pairs; pair++)
    MX_TRY(check_pair(job.kind, job.first[pair], job.second[pair], params->dtype));
  bool narrow = (job.kind == UNIFORM || job.kind == NORMAL) && params->dtype != MX_FLOAT64;
  job.fill = narrow ? fill_narrow : fill_wide;
  job.tile_dtype = narrow ? MX_FLOAT32 : MX_FLOAT64;
  run_tiles(&job);
  return 0;
}

const mx_kernel mx_ref_draw = {MX_FLOATS, .run = run_draw};

// The only parameter is the chance of a zero, which is rounded to a multiple of 2^-31.
MX_INLINE void fill_mask(const sampler *job, int64_t start, int64_t count, void *tile, bool wide) {
  double chance = *job->first, scale = 1 / (1 - chance);
  uint32_t words[TILE], threshold = (uint32_t)llround(chance * 0x1p31);
  fill_words(job->key, start, count, words);
  for (int64_t i = 0; i < count; i++)
    if (wide)
      ((double *)tile)[i] = words[i] >> 1 < threshold ? 0 : scale;
    else
      ((float *)tile)[i] = words[i] >> 1 < threshold ? 0 : (float)scale;
}

MX_VECTORIZED static void fill_any_mask(const sampler *job, int64_t start, int64_t count,
                                        void *tile) {
  if (job->tile_dtype == MX_FLOAT64)
    fill_mask(job, start, count, tile, true);
  else
    fill_mask(job, start, count, tile, false);
}

static int run_dropout_mask(const mx_call *call) {
  const mx_params__dropout_mask *params = call->params;
  if (!(params->p >= 0 && params->p <= 1))
    return mx_fail("p must be from 0 to 1, not %g", params->p);
  run_tiles(&(sampler){call->key, call->out[0], fill_any_mask, mx_dtype_wide(params->dtype),
                       .first = &params->p});
  return 0;
}

const mx_kernel mx_ref_dropout_mask = {MX_FLOATS, .run = run_dropout_mask};
