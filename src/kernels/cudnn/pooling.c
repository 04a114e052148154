// Average pooling and its transpose on cuDNN.
#include "kernels/pooling.h"

#include "kernels/cudnn/library.h"

enum { LARGEST_SIZE = 65535 };

typedef struct {
  mx_object object;
  cudnnTensorDescriptor_t images, pooled;
  cudnnPoolingDescriptor_t windows;
} descriptors;

static void destroy_descriptors(void *self) {
  descriptors *made = self;
  mx_cudnn_tensor_free(made->images);
  mx_cudnn_tensor_free(made->pooled);
  if (made->windows)
    mx_cudnn.cudnnDestroyPoolingDescriptor(made->windows);
  free(made);
}

// cuDNN has only the windows that fit in the padded image, and each must hold an element. The mean
// of a whole image is a reduction, which our kernel shares among threads.
static bool accepts(const mx_call *call) {
  mx_pooling job = mx_pooling_describe(call);
  bool suits = job.divisor != MX_DIVIDE_BY_ONE && !mx_pooling_is_global(&job) &&
               MX_MAX(job.images.batch, job.images.channels) <= LARGEST_SIZE;
  for (const mx_window_axis *axis = job.axes; axis < job.axes + MX_SPATIAL; axis++)
    suits &= axis->pad < axis->taps && MX_MAX(axis->taps, axis->stride) <= LARGEST_SIZE &&
             axis->size + 2 * axis->pad >= axis->taps &&
             axis->windows == (axis->size + 2 * axis->pad - axis->taps) / axis->stride + 1;
  return suits && mx_cudnn_accepts(call);
}

static cudnnStatus_t describe_windows(descriptors *made, const mx_pooling *job, int count) {
  int taps[MX_SPATIAL], pad[MX_SPATIAL], stride[MX_SPATIAL];
  for (int k = 0; k < count; k++) {
    const mx_window_axis *axis = &job->axes[MX_SPATIAL - count + k];
    taps[k] = (int)axis->taps;
    pad[k] = (int)axis->pad;
    stride[k] = (int)axis->stride;
  }
  cudnnPoolingMode_t mode = job->divisor == MX_DIVIDE_BY_PADDED
                                ? CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING
                                : CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING;
  cudnnStatus_t status = mx_cudnn.cudnnCreatePoolingDescriptor(&made->windows);
  return status ? status
                : mx_cudnn.cudnnSetPoolingNdDescriptor(made->windows, mode, CUDNN_PROPAGATE_NAN,
                                                       count, taps, pad, stride);
}

static mx_object *prepare(const mx_call *call) {
  mx_pooling job = mx_pooling_describe(call);
  const mx_array *images = job.transposed ? call->out[0] : call->in[0];
  const mx_array *pooled = job.transposed ? call->in[0] : call->out[0];
  descriptors *made = mx_cudnn_handle() ? mx_object_new(sizeof *made, destroy_descriptors) : NULL;
  if (!made)
    return NULL;
  mx_cudnn_layout layout = mx_cudnn_layout_of(&images->shape, job.channels_last);
  made->images = mx_cudnn_tensor(layout, images->dtype);
  made->pooled =
      mx_cudnn_tensor(mx_cudnn_layout_of(&pooled->shape, job.channels_last), pooled->dtype);
  if (made->images && made->pooled && !describe_windows(made, &job, layout.ndim - 2))
    return &made->object;
  mx_release(made);
  return NULL;
}

// The gradient of an average does not depend on the forward pass's arrays, so any will do for them.
static cudnnStatus_t pool(const descriptors *it, const mx_pooling *job, mx_dtype dtype) {
  const void *one = mx_cudnn_factor(dtype, 1), *zero = mx_cudnn_factor(dtype, 0);
  if (job->transposed)
    return mx_cudnn.cudnnPoolingBackward(mx_cudnn_handle(), it->windows, one, it->pooled, job->from,
                                         it->pooled, job->from, it->images, job->to, zero,
                                         it->images, job->to);
  return mx_cudnn.cudnnPoolingForward(mx_cudnn_handle(), it->windows, one, it->images, job->from,
                                      zero, it->pooled, job->to);
}

static int run(const mx_call *call) {
  mx_pooling job = mx_pooling_describe(call);
  if (!mx_cudnn_is_aligned(call))
    return mx_cuda_pooling.run(call);
  cudnnStatus_t status = pool((const descriptors *)call->state, &job, call->out[0]->dtype);
  return mx_cudnn_is_refusal(status) ? mx_cuda_pooling.run(call) : mx_cudnn_check(status);
}

const mx_kernel mx_cudnn_pooling = {MX_REALS | MX_ONLY(MX_FLOAT16), accepts, prepare, run,
                                    MX_ON_GPU};
