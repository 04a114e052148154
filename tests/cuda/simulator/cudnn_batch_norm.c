// cuDNN's batch normalisation, in its spatial mode and without running averages.
#include <math.h>

#include "cudnn_parts.h"

// `spread` is the variance in inference, and otherwise 1 / sqrt(variance + eps).
typedef struct {
  enum { TRAINING, INFERENCE, BACKWARD } phase;
  tensor x, result, dy, vector;
  const void *scale, *bias, *mean, *spread;
  void *for_scale, *for_bias;
  double eps, alpha, beta, vector_alpha, vector_beta;
} normalisation;

#define FOR_EACH_ELEMENT(x) \
  for (int64_t image = 0; image < (x)->sizes[0]; image++) \
    for (int64_t position = 0; position < area_of((x)->sizes + 2); position++)

static double count_of(const tensor *x) {
  return (double)(x->sizes[0] * area_of(x->sizes + 2));
}

static void measure(const normalisation *job, int64_t channel) {
  double mean = 0, variance = 0;
  FOR_EACH_ELEMENT(&job->x) {
    mean += element_of(&job->x, image, channel, position) / count_of(&job->x);
  }
  FOR_EACH_ELEMENT(&job->x) {
    variance += pow(element_of(&job->x, image, channel, position) - mean, 2) / count_of(&job->x);
  }
  blend_element((void *)job->mean, job->vector.type, channel, mean, 1, 0);
  blend_element((void *)job->spread, job->vector.type, channel, 1 / sqrt(variance + job->eps), 1,
                0);
}

static void normalise_channel(const normalisation *job, int64_t channel) {
  cudaDataType type = job->vector.type;
  double mean = read_element(job->mean, type, channel);
  double spread = read_element(job->spread, type, channel);
  double inverse = job->phase == INFERENCE ? 1 / sqrt(spread + job->eps) : spread;
  double scale = read_element(job->scale, type, channel), for_scale = 0, for_bias = 0;
  if (job->phase == BACKWARD) {
    FOR_EACH_ELEMENT(&job->x) {
      double dy = element_of(&job->dy, image, channel, position);
      for_scale += dy * (element_of(&job->x, image, channel, position) - mean) * inverse;
      for_bias += dy;
    }
    blend_element(job->for_scale, type, channel, for_scale, job->vector_alpha, job->vector_beta);
    blend_element(job->for_bias, type, channel, for_bias, job->vector_alpha, job->vector_beta);
  }
  FOR_EACH_ELEMENT(&job->x) {
    double normal = (element_of(&job->x, image, channel, position) - mean) * inverse;
    double value = job->phase != BACKWARD
                       ? scale * normal + read_element(job->bias, type, channel)
                       : scale * inverse *
                             (element_of(&job->dy, image, channel, position) -
                              (for_bias + normal * for_scale) / count_of(&job->x));
    blend_element(job->result.data, job->result.type,
                  offset_in(&job->result, image, channel, position), value, job->alpha, job->beta);
  }
}

static void normalise(const void *arguments) {
  const normalisation *job = arguments;
  for (int64_t channel = 0; channel < job->x.sizes[1]; channel++) {
    if (job->phase == TRAINING)
      measure(job, channel);
    normalise_channel(job, channel);
  }
}

static bool holds_vectors(const normalisation *job) {
  const tensor *it = &job->vector;
  bool backward = job->phase == BACKWARD;
  const void *vectors[] = {job->scale, job->mean, job->spread, backward ? job->for_bias : job->bias,
                           backward ? job->for_scale : job->scale};
  bool sound = it->type == (job->x.type == CUDA_R_64F ? CUDA_R_64F : CUDA_R_32F) &&
               it->ndim == job->x.ndim && it->sizes[0] == 1 && it->sizes[1] == job->x.sizes[1] &&
               area_of(it->sizes + 2) == 1 && it->strides[1] == 1;
  for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
    sound &= holds_elements(vectors[i], it->type, it->sizes[1]);
  return sound;
}

static cudnnStatus_t start_normalising(cudnnHandle_t handle, cudnnBatchNormMode_t mode,
                                       normalisation job, const void *alpha, const void *beta) {
  if (mode != CUDNN_BATCHNORM_SPATIAL || !(job.eps >= CUDNN_BN_MIN_EPSILON))
    return REFUSE(BAD_PARAM, "the mode is not the spatial one, or epsilon is too small");
  if (!is_in_memory(&job.x) || !is_in_memory(&job.result) || !is_like(&job.x, &job.result) ||
      job.x.data == job.result.data || !holds_vectors(&job) ||
      (job.phase == BACKWARD && !(is_in_memory(&job.dy) && is_like(&job.x, &job.dy))))
    return REFUSE(BAD_PARAM,
                  "the tensors of a normalisation do not suit each other or their blocks");
  job.alpha = read_factor(alpha, job.x.type);
  job.beta = read_factor(beta, job.x.type);
  return start_work(handle, normalise, &job, sizeof job, NULL, 0, 0);
}

cudnnStatus_t cudnnBatchNormalizationForwardTraining(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void *alpha, const void *beta,
    cudnnTensorDescriptor_t x_layout, const void *x, cudnnTensorDescriptor_t y_layout, void *y,
    cudnnTensorDescriptor_t vector, const void *scale, const void *bias, double share,
    void *running_mean, void *running_variance, double eps, void *mean, void *inverse) {
  (void)share;
  if (running_mean || running_variance)
    return REFUSE(BAD_PARAM, "running averages are not simulated");
  normalisation job = {TRAINING,
                       at_address(x_layout, x),
                       at_address(y_layout, y),
                       .vector = vector->it,
                       scale,
                       bias,
                       mean,
                       inverse,
                       .eps = eps};
  return start_normalising(handle, mode, job, alpha, beta);
}

cudnnStatus_t cudnnBatchNormalizationForwardInference(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void *alpha, const void *beta,
    cudnnTensorDescriptor_t x_layout, const void *x, cudnnTensorDescriptor_t y_layout, void *y,
    cudnnTensorDescriptor_t vector, const void *scale, const void *bias, const void *mean,
    const void *variance, double eps) {
  normalisation job = {INFERENCE,
                       at_address(x_layout, x),
                       at_address(y_layout, y),
                       .vector = vector->it,
                       scale,
                       bias,
                       mean,
                       variance,
                       .eps = eps};
  return start_normalising(handle, mode, job, alpha, beta);
}

cudnnStatus_t cudnnBatchNormalizationBackward(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void *alpha, const void *beta,
    const void *vector_alpha, const void *vector_beta, cudnnTensorDescriptor_t x_layout,
    const void *x, cudnnTensorDescriptor_t dy_layout, const void *dy,
    cudnnTensorDescriptor_t dx_layout, void *dx, cudnnTensorDescriptor_t vector, const void *scale,
    void *for_scale, void *for_bias, double eps, const void *mean, const void *inverse) {
  normalisation job = {BACKWARD,
                       at_address(x_layout, x),
                       at_address(dx_layout, dx),
                       at_address(dy_layout, dy),
                       vector->it,
                       scale,
                       NULL,
                       mean,
                       inverse,
                       for_scale,
                       for_bias,
                       eps};
  job.vector_alpha = read_factor(vector_alpha, job.x.type);
  job.vector_beta = read_factor(vector_beta, job.x.type);
  return start_normalising(handle, mode, job, alpha, beta);
}
