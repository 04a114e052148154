// cuDNN's average pooling.
#include <stdlib.h>

#include "cudnn_parts.h"

struct cudnnPoolingStruct {
  cudnnPoolingDescriptor_t real;
  windows it;
  bool counts_padding;
};

cudnnStatus_t cudnnCreatePoolingDescriptor(cudnnPoolingDescriptor_t *descriptor) {
  if (!(*descriptor = calloc(1, sizeof **descriptor)))
    return CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED;
  return REAL(cudnnCreatePoolingDescriptor)(&(*descriptor)->real);
}

cudnnStatus_t cudnnDestroyPoolingDescriptor(cudnnPoolingDescriptor_t descriptor) {
  cudnnStatus_t status = REAL(cudnnDestroyPoolingDescriptor)(descriptor->real);
  free(descriptor);
  return status;
}

cudnnStatus_t cudnnSetPoolingNdDescriptor(cudnnPoolingDescriptor_t descriptor,
                                          const cudnnPoolingMode_t mode,
                                          const cudnnNanPropagation_t nans, int count,
                                          const int taps[], const int pad[], const int stride[]) {
  descriptor->counts_padding = mode == CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING;
  if (REAL(cudnnSetPoolingNdDescriptor)(descriptor->real, mode, nans, count, taps, pad, stride) ||
      count < 2 || count > SPATIAL ||
      !(descriptor->counts_padding || mode == CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING))
    return REFUSE(BAD_PARAM, "this is no average over two or three axes");
  for (int k = 0; k < SPATIAL; k++) {
    descriptor->it.taps[k] = k < count ? taps[k] : 1;
    descriptor->it.pad[k] = k < count ? pad[k] : 0;
    descriptor->it.stride[k] = k < count ? stride[k] : 1;
    descriptor->it.dilate[k] = 1;
  }
  return CUDNN_STATUS_SUCCESS;
}

typedef struct {
  struct cudnnPoolingStruct how;
  tensor images, pooled;
  double alpha, beta;
  bool backward;
} pooling;

static void pool_window(const pooling *job, double *totals, int64_t image, int64_t channel,
                        int64_t window) {
  const tensor *images = &job->images, *pooled = &job->pooled;
  int64_t taps = area_of(job->how.it.taps);
  double count = 0;
  for (int64_t tap = 0; tap < taps; tap++)
    count +=
        job->how.counts_padding || position_under(&job->how.it, images, pooled, window, tap) >= 0;
  for (int64_t tap = 0; tap < taps; tap++) {
    int64_t position = position_under(&job->how.it, images, pooled, window, tap);
    if (position >= 0 && job->backward)
      totals[offset_in(images, image, channel, position)] +=
          element_of(pooled, image, channel, window) / count;
    else if (position >= 0)
      totals[offset_in(pooled, image, channel, window)] +=
          element_of(images, image, channel, position) / count;
  }
}

static void pool(const void *arguments) {
  const pooling *job = arguments;
  const tensor *result = job->backward ? &job->images : &job->pooled;
  double *totals = start_totals(result);
  for (int64_t image = 0; image < result->sizes[0]; image++)
    for (int64_t channel = 0; channel < result->sizes[1]; channel++)
      for (int64_t window = 0; window < area_of(job->pooled.sizes + 2); window++)
        pool_window(job, totals, image, channel, window);
  finish_totals(result, totals, job->alpha, job->beta);
}

static cudnnStatus_t start_pooling(cudnnHandle_t handle, pooling job, const void *alpha,
                                   const void *beta) {
  const windows *it = &job.how.it;
  bool sound = is_in_memory(&job.images) && is_in_memory(&job.pooled) &&
               job.images.type == job.pooled.type && job.images.sizes[0] == job.pooled.sizes[0] &&
               job.images.sizes[1] == job.pooled.sizes[1];
  for (int k = 0; sound && k < SPATIAL; k++)
    sound = it->pad[k] < it->taps[k] &&
            job.pooled.sizes[2 + k] ==
                1 + (job.images.sizes[2 + k] + 2 * it->pad[k] - it->taps[k]) / it->stride[k];
  if (!sound)
    return REFUSE(BAD_PARAM, "the tensors of a pooling do not suit its windows or their blocks");
  job.alpha = read_factor(alpha, job.images.type);
  job.beta = read_factor(beta, job.images.type);
  return start_work(handle, pool, &job, sizeof job, NULL, 0, 0);
}

cudnnStatus_t cudnnPoolingForward(cudnnHandle_t handle, cudnnPoolingDescriptor_t how,
                                  const void *alpha, cudnnTensorDescriptor_t x_layout,
                                  const void *x, const void *beta, cudnnTensorDescriptor_t y_layout,
                                  void *y) {
  return start_pooling(handle, (pooling){*how, at_address(x_layout, x), at_address(y_layout, y)},
                       alpha, beta);
}

// An average does not use x and y, which may be NULL.
cudnnStatus_t cudnnPoolingBackward(cudnnHandle_t handle, cudnnPoolingDescriptor_t how,
                                   const void *alpha, cudnnTensorDescriptor_t y_layout,
                                   const void *y, cudnnTensorDescriptor_t dy_layout, const void *dy,
                                   cudnnTensorDescriptor_t x_layout, const void *x,
                                   const void *beta, cudnnTensorDescriptor_t dx_layout, void *dx) {
  if ((y && !is_like(&y_layout->it, &dy_layout->it)) ||
      (x && !is_like(&x_layout->it, &dx_layout->it)))
    return REFUSE(BAD_PARAM, "a gradient must have the layout of its tensor");
  pooling job = {*how, at_address(dx_layout, dx), at_address(dy_layout, dy), .backward = true};
  return start_pooling(handle, job, alpha, beta);
}
