// Batch normalisation of channels-first images on cuDNN. Its fast kernels for channels-last ones
// may overflow where the result does not, so those are left to ours.
#include "ops/batch_norm.h"
#include "kernels/cuda/channels.h"
#include "kernels/cudnn/library.h"

enum { LARGEST_BATCH = 65535 }; // some kernels put the batch on a short axis of the grid

typedef struct {
  mx_object object;
  cudnnTensorDescriptor_t images, vector;
} tensors;

static void destroy_tensors(void *self) {
  tensors *made = self;
  mx_cudnn_tensor_free(made->images);
  mx_cudnn_tensor_free(made->vector);
  free(made);
}

// cuDNN's gradient is only for the batch's own statistics.
static bool accepts(const mx_call *call) {
  mx_channels_job job = mx_cuda_batch_norm_describe(call);
  return job.inner > 1 && job.count / job.inner <= LARGEST_BATCH &&
         (job.from_batch || call->op == &mx_def__batch_norm_given) && mx_cudnn_accepts(call);
}

static mx_object *prepare(const mx_call *call) {
  mx_channels_job job = mx_cuda_batch_norm_describe(call);
  mx_dtype dtype = call->out[0]->dtype;
  tensors *made = mx_cudnn_handle() ? mx_object_new(sizeof *made, destroy_tensors) : NULL;
  if (!made)
    return NULL;
  mx_shape images = MX_SHAPE(job.count / job.inner, job.channels, job.inner, 1);
  mx_shape vector = MX_SHAPE(1, job.channels, 1, 1);
  made->images = mx_cudnn_tensor(mx_cudnn_layout_of(&images, false), dtype);
  made->vector = mx_cudnn_tensor(mx_cudnn_layout_of(&vector, false), mx_dtype_wide(dtype));
  if (made->images && made->vector)
    return &made->object;
  mx_release(made);
  return NULL;
}

// cuDNN keeps a batch's variance as `inverse`, which is 1 / sqrt(variance + eps).
static cudnnStatus_t normalise(const tensors *it, const mx_channels_job *job, mx_dtype dtype,
                               void *inverse) {
  const void *one = mx_cudnn_factor(dtype, 1), *zero = mx_cudnn_factor(dtype, 0);
  if (job->head)
    return mx_cudnn.cudnnBatchNormalizationBackward(
        mx_cudnn_handle(), CUDNN_BATCHNORM_SPATIAL, one, zero, one, zero, it->images, job->data,
        it->images, job->head, it->images, job->output, it->vector, job->gamma, job->for_gamma,
        job->for_beta, job->eps, job->mean, inverse);
  if (job->from_batch)
    return mx_cudnn.cudnnBatchNormalizationForwardTraining(
        mx_cudnn_handle(), CUDNN_BATCHNORM_SPATIAL, one, zero, it->images, job->data, it->images,
        job->output, it->vector, job->gamma, job->beta, 0, NULL, NULL, job->eps, job->mean,
        inverse);
  return mx_cudnn.cudnnBatchNormalizationForwardInference(
      mx_cudnn_handle(), CUDNN_BATCHNORM_SPATIAL, one, zero, it->images, job->data, it->images,
      job->output, it->vector, job->gamma, job->beta, job->mean, job->variance, job->eps);
}

static int run(const mx_call *call) {
  mx_channels_job job = mx_cuda_batch_norm_describe(call);
  mx_dtype dtype = call->out[0]->dtype;
  if (job.output == job.data || !mx_cudnn_is_aligned(call))
    return mx_cuda_batch_norm.run(call);
  void *inverse = mx_scratch(job.channels * sizeof(double));
  MX_TRY(!inverse || (job.head && mx_cuda_invert_variance(&job, dtype, inverse)));
  cudnnStatus_t status = normalise((const tensors *)call->state, &job, dtype, inverse);
  if (mx_cudnn_is_refusal(status))
    return mx_cuda_batch_norm.run(call);
  MX_TRY(mx_cudnn_check(status));
  return job.from_batch && !job.head ? mx_cuda_restore_variance(&job, dtype, inverse) : 0;
}

const mx_kernel mx_cudnn_batch_norm = {MX_REALS | MX_ONLY(MX_FLOAT16), accepts, prepare, run,
                                       MX_ON_GPU};
