// The clipping threshold that loses the least information (Migacz, "8-bit Inference with
// TensorRT", 2017). Each candidate is a window of bins about the middle one.
#include <math.h>

#include "op/kernel.h"
#include "ops/calibration.h"

// Gives each empty bin a little, at the cost of the others, and returns the sum; or 0 if that
// cannot be done.
static double smooth(double *bins, int64_t count) {
  const double little = 1e-4;
  int64_t empty = 0;
  for (int64_t i = 0; i < count; i++)
    empty += bins[i] == 0;
  double cost = little * (double)empty / (double)MX_MAX(count - empty, 1), sum = 0;
  for (int64_t i = 0; i < count; i++)
    sum += bins[i] = bins[i] == 0 ? little : bins[i] - cost;
  return empty == count || cost >= 1 ? 0 : sum;
}

// As in MXNet, the window's first bin counts as clipped. `clipped` has the outliers in its end
// bins, and `rounded` spreads the count of each level over those of its bins that are in use.
static double divergence_of(const double *window, int64_t width, int64_t levels, double *clipped,
                            double *rounded) {
  int64_t step = width / levels;
  for (int64_t level = 0; level < levels; level++) {
    int64_t begin = level * step, end = level == levels - 1 ? width : begin + step, used = 0;
    double total = 0;
    for (int64_t i = MX_MAX(begin, 1); i < end; i++) {
      total += window[i];
      used += window[i] != 0;
    }
    for (int64_t i = begin; i < end; i++)
      rounded[i] = used && clipped[i] != 0 ? total / (double)used : 0;
  }
  double clipped_sum = smooth(clipped, width), rounded_sum = smooth(rounded, width), sum = 0;
  if (clipped_sum == 0 || rounded_sum == 0)
    return INFINITY;
  for (int64_t i = 0; i < width; i++)
    sum += clipped[i] == rounded[i] ? 0 : clipped[i] * log(clipped[i] / rounded[i]);
  return sum / clipped_sum + log(rounded_sum / clipped_sum);
}

static double element(const mx_array *array, int64_t index) {
  return array->dtype == MX_FLOAT64 ? ((const double *)array->data)[index]
                                    : ((const float *)array->data)[index];
}

static int run_calibrate_entropy(const mx_call *call) {
  int64_t levels = ((const mx_params__contrib_calibrate_entropy *)call->params)->num_quantized_bins;
  int64_t count = mx_array_size(call->in[0]), middle = count / 2, best = levels / 2;
  double *counts = mx_scratch(3 * (size_t)count * sizeof *counts), least = INFINITY;
  MX_TRY(!counts);
  double *clipped = counts + count, *rounded = clipped + count;
  for (int64_t i = 0; i < count; i++)
    counts[i] = element(call->in[0], i);
  for (int64_t half = levels / 2; half <= middle; half++) {
    int64_t first = middle - half, width = 2 * half + 1;
    for (int64_t i = 0; i < width; i++)
      clipped[i] = 0;
    for (int64_t i = 0; i < count; i++)
      clipped[MX_MAX(0, MX_MIN(i - first, width - 1))] += counts[i];
    double divergence = divergence_of(counts + first, width, levels, clipped, rounded);
    if (divergence < least) {
      least = divergence;
      best = half;
    }
  }
  mx_dtype dtype = call->in[0]->dtype;
  mx_number_store(call->out[0]->data, dtype,
                  mx_number_real(element(call->in[1], middle + best + 1)));
  mx_number_store(call->out[1]->data, dtype, mx_number_real(least));
  return 0;
}

const mx_kernel mx_ref_calibrate_entropy = {MX_REALS, .run = run_calibrate_entropy};
