// Convolution and its two transposes as matrix products on OpenBLAS. One group of one image at a
// time is unfolded into a matrix with a row for each channel and tap, and a column for each window.
#include "kernels/convolution.h"

#include <cblas.h>
#include <limits.h>
#include <string.h>

#include "base/threads.h"

enum { LARGEST_UNFOLDED = 1 << 27 }; // elements

typedef struct {
  const mx_convolution *job;
  void *image, *unfolded; // `image` is the group's first channel
} unfolding;

// Rows are `width` elements apart in memory; if `transposed`, columns are.
typedef struct {
  void *data;
  int64_t width;
  bool transposed;
} matrix;

static matrix transpose(matrix m) {
  return (matrix){m.data, m.width, !m.transposed};
}

// result = lhs * rhs + kept * result, for (rows, depth) by (depth, columns).
static void multiply(mx_dtype dtype, matrix result, matrix lhs, matrix rhs, int64_t rows,
                     int64_t columns, int64_t depth, float kept) {
  CBLAS_ORDER order = result.transposed ? CblasColMajor : CblasRowMajor;
  CBLAS_TRANSPOSE lhs_form = lhs.transposed != result.transposed ? CblasTrans : CblasNoTrans;
  CBLAS_TRANSPOSE rhs_form = rhs.transposed != result.transposed ? CblasTrans : CblasNoTrans;
  if (dtype == MX_FLOAT32)
    cblas_sgemm(order, lhs_form, rhs_form, (int)rows, (int)columns, (int)depth, 1, lhs.data,
                (int)lhs.width, rhs.data, (int)rhs.width, kept, result.data, (int)result.width);
  else
    cblas_dgemm(order, lhs_form, rhs_form, (int)rows, (int)columns, (int)depth, 1, lhs.data,
                (int)lhs.width, rhs.data, (int)rhs.width, kept, result.data, (int)result.width);
}

#define MX_TEMPLATE "kernels/blas/convolution.tpl.h"
#include "kernels/each_real.h"

static void *element(const mx_convolution *job, mx_conv_operand which, int64_t offset) {
  return (char *)job->arrays[which]->data + offset * mx_dtype_size(job->arrays[which]->dtype);
}

static void convolve_group(const mx_convolution *job, int64_t image, int64_t group, void *scratch) {
  mx_dtype dtype = job->arrays[job->result]->dtype;
  int64_t filters = job->group_filters, windows = job->features.area;
  int64_t depth = job->group_channels * job->taps, grain = mx_grain_for(job->taps * windows);
  int64_t first_pixel = mx_images_plane(&job->images, image, group * job->group_channels);
  int64_t first_feature = mx_images_plane(&job->features, image, group * filters);
  unfolding task = {job, element(job, MX_CONV_IMAGES, first_pixel), scratch};
  matrix unfolded = {scratch, windows};
  matrix weight = {element(job, MX_CONV_WEIGHT, group * filters * depth), depth};
  matrix features = {element(job, MX_CONV_FEATURES, first_feature),
                     job->channels_last ? job->features.channels : windows, job->channels_last};
  if (job->result == MX_CONV_IMAGES)
    multiply(dtype, unfolded, transpose(weight), features, depth, windows, filters, 0);
  mx_parallel_for(job->group_channels, grain, MX_BY_REAL(dtype, move_channels), &task);
  if (job->result == MX_CONV_FEATURES)
    multiply(dtype, features, weight, unfolded, filters, windows, depth, job->bias != NULL);
  else if (job->result == MX_CONV_WEIGHT)
    multiply(dtype, weight, features, transpose(unfolded), filters, depth, windows, image > 0);
}

static bool accepts(const mx_call *call) {
  mx_convolution job = mx_convolution_describe(call);
  return job.group_channels * job.taps <= LARGEST_UNFOLDED / job.features.area &&
         job.features.channels <= INT_MAX;
}

static int run(const mx_call *call) {
  mx_convolution job = mx_convolution_describe(call);
  const mx_array *result = call->out[0];
  void *scratch =
      mx_scratch(job.group_channels * job.taps * job.features.area * mx_dtype_size(result->dtype));
  if (!scratch)
    return -1;
  if (job.result == MX_CONV_IMAGES)
    memset(result->data, 0, mx_array_bytes(result));
  for (int64_t image = 0; image < job.images.batch; image++) {
    if (job.bias)
      MX_BY_REAL(result->dtype, spread_bias)(&job, image);
    for (int64_t group = 0; group < job.groups; group++)
      convolve_group(&job, image, group, scratch);
  }
  return 0;
}

const mx_kernel mx_blas_convolution = {MX_REALS, accepts, .run = run};
