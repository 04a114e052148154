// Samplers of integers: from a range, and from categories with given weights.
#include <inttypes.h>

#include "kernels/sampler.h"
#include "op/kernel.h"
#include "ops/random.h"

// A sample costs about as much as this many elements of cheap work.
enum { SAMPLE_COST = 16 };

static void draw_integers(void *context, int64_t begin, int64_t end) {
  const mx_call *call = context;
  const mx_params__random_randint *params = call->params;
  const mx_array *output = call->out[0];
  uint64_t low = (uint64_t)params->low, count = (uint64_t)params->high - low;
  for (int64_t i = begin; i < end; i++) {
    mx_random_stream stream = mx_random_stream_of(call->key, i);
    int64_t value = (int64_t)(low + mx_draw_below(&stream, count));
    if (output->dtype == MX_INT64)
      ((int64_t *)output->data)[i] = value;
    else
      ((int32_t *)output->data)[i] = (int32_t)value;
  }
}

static int run_randint(const mx_call *call) {
  MX_TRY(mx_randint_check(call));
  mx_parallel_for(mx_array_size(call->out[0]), mx_grain_for(SAMPLE_COST), draw_integers,
                  (void *)call);
  return 0;
}

const mx_kernel mx_ref_randint = {MX_ONLY(MX_INT32) | MX_ONLY(MX_INT64), .run = run_randint};

typedef struct {
  mx_random_key key;
  int64_t categories, each; // the lengths of a row of weights and of a row of samples
  double *totals;           // each row's running totals
  int64_t *samples;
} lottery;

// Turns a row of weights into its running totals.
static int accumulate(double *weights, int64_t count, int64_t row) {
  double total = 0;
  for (int64_t i = 0; i < count; i++) {
    if (!(weights[i] >= 0))
      return mx_fail("data must not be negative or NaN, but row %" PRId64 " holds %g", row,
                     weights[i]);
    total += weights[i];
    weights[i] = total;
  }
  if (!isnormal(total))
    return mx_fail("row %" PRId64 " of data must have a positive, finite sum, not %g", row, total);
  return 0;
}

static void draw_categories(void *context, int64_t begin, int64_t end) {
  const lottery *job = context;
  for (int64_t i = begin; i < end; i++) {
    const double *totals = job->totals + i / job->each * job->categories;
    mx_random_stream stream = mx_random_stream_of(job->key, i);
    job->samples[i] = mx_draw_category(&stream, totals, job->categories);
  }
}

static int run_draw_category(const mx_call *call) {
  const mx_array *data = call->in[0], *output = call->out[0];
  int64_t size = mx_array_size(data);
  lottery job = {call->key, data->shape.dim[1], output->shape.dim[1],
                 mx_scratch(size * sizeof(double)), output->data};
  if (!job.totals)
    return -1;
  mx_convert(job.totals, MX_FLOAT64, data->data, data->dtype, size);
  for (int64_t row = 0; row < data->shape.dim[0]; row++)
    MX_TRY(accumulate(job.totals + row * job.categories, job.categories, row));
  mx_parallel_for(mx_array_size(output), mx_grain_for(SAMPLE_COST), draw_categories, &job);
  return 0;
}

const mx_kernel mx_ref_draw_category = {MX_NUMBERS, .run = run_draw_category};
