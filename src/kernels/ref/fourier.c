// The discrete Fourier transform of lines of any length n, in float64 and in time n log n. A length
// that is not a power of two becomes a convolution of one that is, by Bluestein's method.
#include <complex.h>
#include <math.h>

#include "base/threads.h"
#include "op/kernel.h"

static const double PI = 3.14159265358979323846;

typedef struct {
  const mx_array *input, *output;
  bool inverse;
  int64_t length, padded; // `padded` is the power of two that is transformed
  double complex *roots;  // exp(-2 pi i k / padded), for the first half circle
  double complex *chirp;  // exp(-pi i k^2 / length), if the length is not `padded`
  double complex *filter; // the transform of the conjugate chirp, over `padded`
  double complex *work;   // a padded line for each thread
} fourier;

// The language's product also looks for infinities, which is slow.
static inline double complex times(double complex a, double complex b) {
  return creal(a) * b + cimag(a) * (-cimag(b) + creal(b) * I);
}

static void transform_padded(const fourier *job, double complex *line) {
  int64_t n = job->padded;
  for (int64_t i = 1, mirrored = 0; i < n; i++) {
    int64_t bit = n / 2;
    for (; mirrored & bit; bit /= 2)
      mirrored ^= bit;
    mirrored |= bit;
    if (i < mirrored) {
      double complex kept = line[i];
      line[i] = line[mirrored];
      line[mirrored] = kept;
    }
  }
  for (int64_t half = 1, step = n / 2; half < n; half *= 2, step /= 2)
    for (double complex *low = line; low < line + n; low += 2 * half)
      for (int64_t k = 0; k < half; k++) {
        double complex turned = times(low[k + half], job->roots[k * step]);
        low[k + half] = low[k] - turned;
        low[k] += turned;
      }
}

static void transform(const fourier *job, double complex *line) {
  if (!job->chirp) {
    transform_padded(job, line);
    return;
  }
  for (int64_t k = 0; k < job->padded; k++)
    line[k] = k < job->length ? times(line[k], job->chirp[k]) : 0;
  transform_padded(job, line);
  for (int64_t k = 0; k < job->padded; k++)
    line[k] = conj(times(line[k], job->filter[k]));
  transform_padded(job, line);
  for (int64_t k = 0; k < job->length; k++)
    line[k] = times(conj(line[k]), job->chirp[k]);
}

// The real part of the inverse transform is that of the conjugate's transform.
static void transform_lines(void *context, int64_t begin, int64_t end) {
  const fourier *job = context;
  mx_dtype dtype = job->input->dtype;
  int64_t n = job->length, taken = job->inverse ? 2 * n : n, given = job->inverse ? n : 2 * n;
  double complex *line = job->work + mx_thread_index() * job->padded;
  double *parts = (double *)line;
  for (int64_t i = begin; i < end; i++) {
    const char *source = (const char *)job->input->data + i * taken * mx_dtype_size(dtype);
    mx_convert(parts, MX_FLOAT64, source, dtype, taken);
    for (int64_t k = n - 1; k >= 0; k--)
      line[k] = job->inverse ? conj(line[k]) : parts[k];
    transform(job, line);
    for (int64_t k = 0; job->inverse && k < n; k++)
      parts[k] = parts[2 * k];
    char *target = (char *)job->output->data + i * given * mx_dtype_size(dtype);
    mx_convert(target, dtype, parts, MX_FLOAT64, given);
  }
}

static void prepare_chirp(fourier *job) {
  int64_t n = job->length;
  job->chirp = job->roots + job->padded;
  job->filter = job->chirp + job->padded;
  for (int64_t k = 0; k < job->padded; k++)
    job->filter[k] = 0;
  for (int64_t k = 0, square = 0; k < n; square = (square + 2 * k + 1) % (2 * n), k++) {
    job->chirp[k] = cexp(-PI * (double)square / (double)n * I);
    job->filter[k] = conj(job->chirp[k]) / (double)job->padded;
    job->filter[k ? job->padded - k : 0] = job->filter[k];
  }
  transform_padded(job, job->filter);
}

static int run_fourier(const mx_call *call) {
  const mx_array *input = call->in[0], *output = call->out[0];
  int64_t taken = input->shape.dim[input->shape.ndim - 1];
  bool inverse = mx_array_size(output) < mx_array_size(input);
  fourier job = {input, output, inverse, .length = inverse ? taken / 2 : taken, .padded = 1};
  bool direct = (job.length & (job.length - 1)) == 0;
  while (job.padded < (direct ? job.length : 2 * job.length))
    job.padded *= 2;
  job.roots = mx_scratch(3 * job.padded * sizeof *job.roots);
  job.work = mx_scratch(mx_thread_count() * job.padded * sizeof *job.work);
  if (!job.roots || !job.work)
    return -1;
  for (int64_t k = 0; k < job.padded / 2; k++)
    job.roots[k] = cexp(-2 * PI * (double)k / (double)job.padded * I);
  if (!direct)
    prepare_chirp(&job);
  mx_parallel_for(mx_array_size(input) / taken, mx_grain_for(8 * job.padded), transform_lines,
                  &job);
  return 0;
}

const mx_kernel mx_ref_fourier = {MX_FLOATS, .run = run_fourier};
