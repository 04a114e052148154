#include "kernels/sampler.h"

#include <inttypes.h>
#include <string.h>

#include "op/kernel.h"
#include "ops/random.h"

typedef struct {
  const char *name, *range;
} parameter;

#define POSITIVE "positive and finite"
#define NOT_NEGATIVE "finite and not negative"

// A parameter that is left out may have any value.
static const struct {
  const char *name;
  parameter first, second;
} distributions[] = {
    [MX_UNIFORM] = {"uniform", {"low", "finite"}, {"high", "finite"}},
    [MX_NORMAL] = {"normal", .second = {"scale (sigma)", NOT_NEGATIVE}},
    [MX_EXPONENTIAL] = {"exponential", {"lam", "positive"}},
    [MX_GAMMA] = {"gamma", {"alpha", POSITIVE}, {"beta", POSITIVE}},
    [MX_POISSON] = {"poisson", {"lam", NOT_NEGATIVE}},
    [MX_NEGATIVE_BINOMIAL] = {"negative_binomial",
                              {"k", NOT_NEGATIVE},
                              {"p", "above 0 and at most 1"}},
    [MX_GENERALIZED_NEGATIVE_BINOMIAL] = {"generalized_negative_binomial",
                                          {"mu", NOT_NEGATIVE},
                                          {"alpha", NOT_NEGATIVE}},
};

mx_sampling mx_sampling_describe(const mx_call *call) {
  mx_sampling sampling = {.dtype = call->out[0]->dtype, .pairs = 1};
  const char *name;
  if (call->op == &mx_def__draw_plain) {
    const mx_params__draw_plain *params = call->params;
    name = params->distribution;
    sampling.plain = (mx_pair){params->first, params->second};
  } else {
    name = ((const mx_params__draw *)call->params)->distribution;
    sampling.pairs = mx_array_size(call->in[0]);
    sampling.first = call->in[0]->data;
    sampling.second = call->in[1]->data;
  }
  sampling.each = mx_array_size(call->out[0]) / sampling.pairs;
  while (strcmp(distributions[sampling.kind].name, name) != 0)
    sampling.kind++;
  return sampling;
}

static int explain(const mx_sampling *sampling, mx_pair pair, mx_pair_flaw flaw) {
  if (flaw == MX_REVERSED)
    return mx_fail("low of the uniform distribution, %g, is above high, %g", pair.first,
                   pair.second);
  if (flaw == MX_TOO_LARGE)
    return mx_fail("low, %g, and high, %g, must fit dtype %s", pair.first, pair.second,
                   mx_dtype_name(sampling->dtype));
  bool first = flaw == MX_BAD_FIRST;
  parameter bad =
      first ? distributions[sampling->kind].first : distributions[sampling->kind].second;
  return mx_fail("%s of the %s distribution must be %s, not %g", bad.name,
                 distributions[sampling->kind].name, bad.range, first ? pair.first : pair.second);
}

int mx_sampling_check(const mx_sampling *sampling) {
  for (int64_t pair = 0; pair < sampling->pairs; pair++) {
    mx_pair_flaw flaw = mx_sampling_flaw(sampling, pair);
    if (flaw != MX_SOUND)
      return explain(sampling, mx_sampling_pair(sampling, pair), flaw);
  }
  return 0;
}

int mx_randint_check(const mx_call *call) {
  const mx_params__random_randint *params = call->params;
  if (params->low >= params->high)
    return mx_fail("low, %" PRId64 ", must be below high, %" PRId64, params->low, params->high);
  if (call->out[0]->dtype == MX_INT32 && (params->low < INT32_MIN || params->high - 1 > INT32_MAX))
    return mx_fail("the range from low, %" PRId64 ", to high, %" PRId64 ", needs dtype int64",
                   params->low, params->high);
  return 0;
}

int mx_dropping_describe(mx_dropping *dropping, const mx_call *call) {
  double chance = ((const mx_params__dropout_mask *)call->params)->p;
  if (!(chance >= 0 && chance <= 1))
    return mx_fail("p must be from 0 to 1, not %g", chance);
  *dropping = (mx_dropping){(uint32_t)llround(chance * 0x1p31), 1 / (1 - chance)};
  return 0;
}
