// Softmax and its gradient in float32 vector code. A contiguous line is a row, and is vectorised
// along its length; strided lines are vectorised across a bundle.
#include "kernels/lines.h"
#include "kernels/scalar.h"
#include "op/kernel.h"
#include "ops/nn.h"

// Sums are kept in float32 over this many elements of a row, and in float64 beyond.
enum { SUM_BLOCK = 2048 };

typedef struct {
  mx_lines lines;
  float scale;
  bool logarithm;
  const int64_t *lengths; // may be NULL
  const float *x, *dy;    // backwards, x is the softmax's output
  float *result;
} softmax;

MX_INLINE void forward_row(const softmax *job, const float *x, float *y, int64_t count) {
  float sign = copysignf(1, job->scale), scale = fabsf(job->scale), top = -INFINITY;
  bool logarithm = job->logarithm;
#pragma omp simd reduction(max : top)
  for (int64_t k = 0; k < count; k++)
    top = sign * x[k] > top ? sign * x[k] : top;
  double total = 0;
  for (int64_t block = 0; block < count; block += SUM_BLOCK) {
    int64_t size = MX_MIN(count - block, SUM_BLOCK);
    float spare[SUM_BLOCK], *powers = logarithm ? spare : y + block, sum = 0;
    // As one loop, these two are not vectorised.
#pragma omp simd
    for (int64_t k = 0; k < size; k++)
      powers[k] = mx_exp_float32((sign * x[block + k] - top) * scale);
#pragma omp simd reduction(+ : sum)
    for (int64_t k = 0; k < size; k++)
      sum += powers[k];
    total += sum;
  }
  float finish = logarithm ? logf((float)total) : (float)(1 / total);
#pragma omp simd
  for (int64_t k = 0; k < count; k++)
    y[k] = logarithm ? (sign * x[k] - top) * scale - finish : y[k] * finish;
}

MX_VECTORIZED static void forward_rows(void *context, int64_t begin, int64_t end) {
  const softmax *job = context;
  int64_t length = job->lines.length;
  for (int64_t row = begin; row < end; row++) {
    int64_t used = job->lengths ? MX_MAX(0, MX_MIN(job->lengths[row], length)) : length;
    float *y = job->result + row * length;
    forward_row(job, job->x + row * length, y, used);
    for (int64_t k = used; k < length; k++)
      y[k] = 0;
  }
}

MX_INLINE void forward_bundle(const softmax *job, const float *x, float *y, int64_t width) {
  int64_t step = job->lines.inner, end = job->lines.length * step;
  float sign = copysignf(1, job->scale), scale = fabsf(job->scale);
  bool logarithm = job->logarithm;
  float top[MX_BUNDLE], finish[MX_BUNDLE];
  double total[MX_BUNDLE];
  for (int64_t j = 0; j < width; j++) {
    top[j] = -INFINITY;
    total[j] = 0;
  }
  for (int64_t at = 0; at < end; at += step)
#pragma omp simd
    for (int64_t j = 0; j < width; j++)
      top[j] = sign * x[at + j] > top[j] ? sign * x[at + j] : top[j];
  for (int64_t at = 0; at < end; at += step) {
#pragma omp simd
    for (int64_t j = 0; j < width; j++) {
      float shifted = (sign * x[at + j] - top[j]) * scale, power = mx_exp_float32(shifted);
      y[at + j] = logarithm ? shifted : power;
      total[j] += power;
    }
  }
#pragma omp simd
  for (int64_t j = 0; j < width; j++)
    finish[j] = logarithm ? mx_log_float32((float)total[j]) : 1 / (float)total[j];
  for (int64_t at = 0; at < end; at += step)
#pragma omp simd
    for (int64_t j = 0; j < width; j++)
      y[at + j] = logarithm ? y[at + j] - finish[j] : y[at + j] * finish[j];
}

MX_VECTORIZED static void forward_bundles(void *context, int64_t begin, int64_t end) {
  const softmax *job = context;
  for (int64_t line = begin, width; line < end; line += width) {
    int64_t start = mx_lines_start(&job->lines, line);
    width = mx_lines_bundle(&job->lines, line, end);
    forward_bundle(job, job->x + start, job->result + start, width);
  }
}

// What one element adds to its line's sum, and its gradient given that sum.
MX_INLINE float backward_term(bool logarithm, float dy, float y) {
  return logarithm ? dy : dy * y;
}

MX_INLINE float backward_element(bool logarithm, float dy, float y, float sum) {
  return logarithm ? dy - mx_exp_float32(y) * sum : y * (dy - sum);
}

MX_INLINE void backward_row(const softmax *job, bool logarithm, int64_t start) {
  const float *dy = job->dy + start, *y = job->x + start;
  float *dx = job->result + start, scale = job->scale;
  int64_t count = job->lines.length;
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (int64_t k = 0; k < count; k++)
    total += backward_term(logarithm, dy[k], y[k]);
#pragma omp simd
  for (int64_t k = 0; k < count; k++)
    dx[k] = scale * backward_element(logarithm, dy[k], y[k], (float)total);
}

MX_INLINE void backward_bundle(const softmax *job, bool logarithm, int64_t start, int64_t width) {
  const float *dy = job->dy + start, *y = job->x + start;
  float *dx = job->result + start, scale = job->scale;
  int64_t step = job->lines.inner, end = job->lines.length * step;
  double total[MX_BUNDLE] = {0};
  for (int64_t at = 0; at < end; at += step)
#pragma omp simd
    for (int64_t j = 0; j < width; j++)
      total[j] += backward_term(logarithm, dy[at + j], y[at + j]);
  for (int64_t at = 0; at < end; at += step)
#pragma omp simd
    for (int64_t j = 0; j < width; j++)
      dx[at + j] = scale * backward_element(logarithm, dy[at + j], y[at + j], (float)total[j]);
}

MX_INLINE void backward_range(const softmax *job, bool logarithm, int64_t begin, int64_t end) {
  if (job->lines.inner == 1) {
    for (int64_t row = begin; row < end; row++)
      backward_row(job, logarithm, row * job->lines.length);
    return;
  }
  for (int64_t line = begin, width; line < end; line += width) {
    width = mx_lines_bundle(&job->lines, line, end);
    backward_bundle(job, logarithm, mx_lines_start(&job->lines, line), width);
  }
}

// Each branch is compiled with its own constant, so the plain one has no exponential.
MX_VECTORIZED static void backward_lines(void *context, int64_t begin, int64_t end) {
  const softmax *job = context;
  if (job->logarithm)
    backward_range(job, true, begin, end);
  else
    backward_range(job, false, begin, end);
}

static void run_lines(softmax *job, mx_range_task *task) {
  mx_parallel_for(mx_lines_count(&job->lines), mx_grain_for(4 * job->lines.length), task, job);
}

static bool accepts_forward(const mx_call *call) {
  const mx_params__softmax *params = call->params;
  return !params->use_length || mx_lines_along(&call->in[0]->shape, (int)params->axis).inner == 1;
}

static int run_forward(const mx_call *call) {
  const mx_params__softmax *params = call->params;
  softmax job = {.lines = mx_lines_along(&call->in[0]->shape, (int)params->axis),
                 .scale = (float)params->scale,
                 .logarithm = params->logarithm,
                 .lengths = call->in[1] ? call->in[1]->data : NULL,
                 .x = call->in[0]->data,
                 .result = call->out[0]->data};
  run_lines(&job, job.lines.inner == 1 ? forward_rows : forward_bundles);
  return 0;
}

static int run_backward(const mx_call *call) {
  const mx_params__softmax_backward *params = call->params;
  softmax job = {.lines = mx_lines_along(&call->in[0]->shape, (int)params->axis),
                 .scale = (float)params->scale,
                 .logarithm = params->logarithm,
                 .dy = call->in[0]->data,
                 .x = call->in[1]->data,
                 .result = call->out[0]->data};
  run_lines(&job, backward_lines);
  return 0;
}

const mx_kernel mx_cpu_softmax = {MX_ONLY(MX_FLOAT32), accepts_forward, .run = run_forward};
const mx_kernel mx_cpu_softmax_backward = {MX_ONLY(MX_FLOAT32), .run = run_backward};
