#include "kernels/cuda/flag.h"
#include "kernels/cuda/line_grid.h"
#include "kernels/cuda/sample_job.h"
#include "ops/random.h"

static mx_samples samples_of(const mx_call *call) {
  return (mx_samples){call->key, call->out[0]->data, mx_array_size(call->out[0])};
}

// A thread makes `at_once` samples at a time.
static int launch(const mx_call *call, const void *job, const char *name, int at_once) {
  mx_cuda_grid grid = mx_cuda_grid_for((mx_array_size(call->out[0]) + at_once - 1) / at_once);
  return mx_cuda_launch(grid, job, "sample.cu", "%s<%s>", name, mx_dtype_name(call->out[0]->dtype));
}

static int check_on_gpu(const mx_call *call, mx_draw_job job) {
  MX_TRY(!(job.flag = mx_cuda_new_flag(call)));
  MX_TRY(mx_cuda_launch(mx_cuda_grid_for(job.sampling.pairs), &job, "sample.cu", "check_pairs"));
  return mx_cuda_heed_flag(job.flag, call);
}

static int run_draw(const mx_call *call) {
  mx_draw_job job = {samples_of(call), mx_sampling_describe(call)};
  MX_TRY(job.sampling.first ? check_on_gpu(call, job) : mx_sampling_check(&job.sampling));
  return mx_sampling_is_narrow(&job.sampling) ? launch(call, &job, "draw_narrow", 4)
                                              : launch(call, &job, "draw_wide", 1);
}

const mx_kernel mx_cuda_draw = {MX_FLOATS, .run = run_draw, MX_ON_GPU, .waits = true};
const mx_kernel mx_cuda_draw_plain = {MX_FLOATS, .run = run_draw, MX_ON_GPU};

static int run_dropout_mask(const mx_call *call) {
  mx_dropout_job job = {samples_of(call)};
  MX_TRY(mx_dropping_describe(&job.dropping, call));
  return launch(call, &job, "dropout_mask", 4);
}

const mx_kernel mx_cuda_dropout_mask = {MX_FLOATS, .run = run_dropout_mask, MX_ON_GPU};

static int run_randint(const mx_call *call) {
  const mx_params__random_randint *params = call->params;
  MX_TRY(mx_randint_check(call));
  mx_randint_job job = {samples_of(call), params->low, (uint64_t)params->high - params->low};
  return launch(call, &job, "draw_integers", 1);
}

const mx_kernel mx_cuda_randint = {MX_ONLY(MX_INT32) | MX_ONLY(MX_INT64), .run = run_randint,
                                   MX_ON_GPU};

// Bad weights give positions that mean nothing but are in range, so the flag can be read last.
static int run_draw_category(const mx_call *call) {
  const mx_array *weights = call->in[0];
  mx_lines rows = mx_lines_along(&weights->shape, 1);
  mx_lottery_job job = {samples_of(call), rows.outer, rows.length, call->out[0]->shape.dim[1],
                        weights->data};
  MX_TRY(!(job.totals = mx_scratch(mx_array_size(weights) * sizeof(double))));
  MX_TRY(!(job.flag = mx_cuda_new_flag(call)));
  MX_TRY(mx_cuda_launch(mx_cuda_line_grid(&rows, MX_WEIGHTS_EACH), &job, "sample.cu",
                        "accumulate_weights<%s>", mx_dtype_name(weights->dtype)));
  MX_TRY(mx_cuda_launch(mx_cuda_grid_for(job.samples.count), &job, "sample.cu", "draw_categories"));
  return mx_cuda_heed_flag(job.flag, call);
}

const mx_kernel mx_cuda_draw_category = {MX_NUMBERS, .run = run_draw_category, MX_ON_GPU,
                                         .waits = true};
