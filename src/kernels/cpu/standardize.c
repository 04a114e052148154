// Zero mean and unit variance, and the gradient, in float32 vector code. Sums are in float64, and
// the variance is taken around the mean, so a large offset costs no precision.
#include <math.h>

#include "base/threads.h"
#include "kernels/lines.h"
#include "op/kernel.h"
#include "ops/normalization.h"

typedef struct {
  mx_lines lines;
  double eps;
  const float *x;
  float *y, *means, *stds;
} forward;

MX_VECTORIZED static void forward_rows(void *context, int64_t begin, int64_t end) {
  const forward *job = context;
  int64_t count = job->lines.length;
  for (int64_t row = begin; row < end; row++) {
    const float *x = job->x + row * count;
    float *y = job->y + row * count;
    double sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t k = 0; k < count; k++)
      sum += x[k];
    double mean = sum / (double)count;
#pragma omp simd reduction(+ : squares)
    for (int64_t k = 0; k < count; k++)
      squares += (x[k] - mean) * (x[k] - mean);
    double std = sqrt(squares / (double)count + job->eps), inverse = 1 / std;
#pragma omp simd
    for (int64_t k = 0; k < count; k++)
      y[k] = (float)((x[k] - mean) * inverse);
    job->means[row] = (float)mean;
    job->stds[row] = (float)std;
  }
}

MX_INLINE void forward_bundle(const forward *job, int64_t line, int64_t width) {
  const float *x = job->x + mx_lines_start(&job->lines, line);
  float *y = job->y + mx_lines_start(&job->lines, line);
  int64_t step = job->lines.inner, end = job->lines.length * step;
  double share = 1 / (double)job->lines.length;
  double mean[MX_BUNDLE] = {0}, squares[MX_BUNDLE] = {0}, inverse[MX_BUNDLE] = {0};
  for (int64_t at = 0; at < end; at += step)
#pragma omp simd
    for (int64_t j = 0; j < width; j++)
      mean[j] += x[at + j];
  for (int64_t j = 0; j < width; j++)
    mean[j] /= (double)job->lines.length;
  for (int64_t at = 0; at < end; at += step)
#pragma omp simd
    for (int64_t j = 0; j < width; j++)
      squares[j] += (x[at + j] - mean[j]) * (x[at + j] - mean[j]);
  for (int64_t j = 0; j < width; j++) {
    double std = sqrt(squares[j] * share + job->eps);
    job->means[line + j] = (float)mean[j];
    job->stds[line + j] = (float)std;
    inverse[j] = 1 / std;
  }
  for (int64_t at = 0; at < end; at += step)
#pragma omp simd
    for (int64_t j = 0; j < width; j++)
      y[at + j] = (float)((x[at + j] - mean[j]) * inverse[j]);
}

MX_VECTORIZED static void forward_bundles(void *context, int64_t begin, int64_t end) {
  const forward *job = context;
  for (int64_t line = begin, width; line < end; line += width) {
    width = mx_lines_bundle(&job->lines, line, end);
    forward_bundle(job, line, width);
  }
}

static int run_forward(const mx_call *call) {
  const mx_params__standardize *params = call->params;
  forward job = {.lines = mx_lines_along(&call->in[0]->shape, (int)params->axis),
                 .eps = params->eps,
                 .x = call->in[0]->data,
                 .y = call->out[0]->data,
                 .means = call->out[1]->data,
                 .stds = call->out[2]->data};
  mx_parallel_for(mx_lines_count(&job.lines), mx_grain_for(2 * job.lines.length),
                  job.lines.inner == 1 ? forward_rows : forward_bundles, &job);
  return 0;
}

// dx = (dy - mean(dy) - y * mean(dy * y)) / std
typedef struct {
  mx_lines lines;
  const float *dy, *y, *stds;
  float *dx;
} backward;

MX_VECTORIZED static void backward_rows(void *context, int64_t begin, int64_t end) {
  const backward *job = context;
  int64_t count = job->lines.length;
  for (int64_t row = begin; row < end; row++) {
    const float *dy = job->dy + row * count, *y = job->y + row * count;
    float *dx = job->dx + row * count, inverse = 1 / job->stds[row];
    double sum = 0, dot = 0;
#pragma omp simd reduction(+ : sum, dot)
    for (int64_t k = 0; k < count; k++) {
      sum += dy[k];
      dot += dy[k] * y[k];
    }
    float offset = (float)(sum / (double)count), slope = (float)(dot / (double)count);
#pragma omp simd
    for (int64_t k = 0; k < count; k++)
      dx[k] = (dy[k] - offset - y[k] * slope) * inverse;
  }
}

MX_INLINE void backward_bundle(const backward *job, int64_t line, int64_t width) {
  int64_t start = mx_lines_start(&job->lines, line);
  int64_t step = job->lines.inner, end = job->lines.length * step;
  const float *dy = job->dy + start, *y = job->y + start, *stds = job->stds + line;
  float *dx = job->dx + start;
  double share = 1 / (double)job->lines.length, sum[MX_BUNDLE] = {0}, dot[MX_BUNDLE] = {0};
  for (int64_t at = 0; at < end; at += step)
#pragma omp simd
    for (int64_t j = 0; j < width; j++) {
      sum[j] += dy[at + j];
      dot[j] += dy[at + j] * y[at + j];
    }
  for (int64_t at = 0; at < end; at += step)
#pragma omp simd
    for (int64_t j = 0; j < width; j++)
      dx[at + j] = (dy[at + j] - (float)((sum[j] + y[at + j] * dot[j]) * share)) / stds[j];
}

MX_VECTORIZED static void backward_bundles(void *context, int64_t begin, int64_t end) {
  const backward *job = context;
  for (int64_t line = begin, width; line < end; line += width) {
    width = mx_lines_bundle(&job->lines, line, end);
    backward_bundle(job, line, width);
  }
}

static int run_backward(const mx_call *call) {
  const mx_params__standardize_backward *params = call->params;
  backward job = {.lines = mx_lines_along(&call->in[0]->shape, (int)params->axis),
                  .dy = call->in[0]->data,
                  .y = call->in[1]->data,
                  .stds = call->in[2]->data,
                  .dx = call->out[0]->data};
  mx_parallel_for(mx_lines_count(&job.lines), mx_grain_for(2 * job.lines.length),
                  job.lines.inner == 1 ? backward_rows : backward_bundles, &job);
  return 0;
}

const mx_kernel mx_cpu_standardize = {MX_ONLY(MX_FLOAT32), .run = run_forward};
const mx_kernel mx_cpu_standardize_backward = {MX_ONLY(MX_FLOAT32), .run = run_backward};
