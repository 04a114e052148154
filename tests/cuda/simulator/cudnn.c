// cuDNN's handles and tensors.
#include <stdlib.h>

#include "cudnn_parts.h"

void *real_cudnn(void) {
  static void *_Atomic library;
  if (!library)
    library = dlopen(REAL_CUDNN, RTLD_NOW);
  return library;
}

const char *cudnnGetErrorString(cudnnStatus_t status) {
  return REAL(cudnnGetErrorString)(status);
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
  if (current_gpu() < 0)
    return REFUSE(NOT_INITIALIZED, "a handle needs a context");
  if (!(*handle = calloc(1, sizeof **handle)))
    return CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED;
  (*handle)->gpu = current_gpu();
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  free(handle);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t start_work(cudnnHandle_t handle, task_body *body, const void *arguments, size_t size,
                         void *workspace, size_t workspace_bytes, int delay) {
  if (handle->gpu != current_gpu())
    return REFUSE(BAD_PARAM_STREAM_MISMATCH, "the handle is not one of the current context");
  if (refuses_work())
    return CUDNN_STATUS_NOT_SUPPORTED_SHAPE;
  return enqueue_call(handle->stream, body, arguments, size, workspace, workspace_bytes, delay)
             ? CUDNN_STATUS_EXECUTION_FAILED
             : CUDNN_STATUS_SUCCESS;
}

cudaDataType element_type(cudnnDataType_t type) {
  return type == CUDNN_DATA_DOUBLE     ? CUDA_R_64F
         : type == CUDNN_DATA_HALF     ? CUDA_R_16F
         : type == CUDNN_DATA_BFLOAT16 ? CUDA_R_16BF
                                       : CUDA_R_32F;
}

cudnnStatus_t cudnnCreateTensorDescriptor(cudnnTensorDescriptor_t *descriptor) {
  *descriptor = calloc(1, sizeof **descriptor);
  return *descriptor ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED;
}

cudnnStatus_t cudnnDestroyTensorDescriptor(cudnnTensorDescriptor_t descriptor) {
  free(descriptor);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t descriptor, cudnnDataType_t type,
                                         int ndim, const int sizes[], const int strides[]) {
  cudnnTensorDescriptor_t real = NULL;
  REAL(cudnnCreateTensorDescriptor)(&real);
  cudnnStatus_t status = REAL(cudnnSetTensorNdDescriptor)(real, type, ndim, sizes, strides);
  REAL(cudnnDestroyTensorDescriptor)(real);
  if (status || ndim < 4 || ndim > AXES)
    return REFUSE(BAD_PARAM, "a tensor of %d axes is wrongly described", ndim);
  descriptor->it = (tensor){element_type(type), ndim};
  for (int axis = 0; axis < AXES; axis++) {
    descriptor->it.sizes[axis] = axis < ndim ? sizes[axis] : 1;
    descriptor->it.strides[axis] = axis < ndim ? strides[axis] : 1;
  }
  return CUDNN_STATUS_SUCCESS;
}

tensor at_address(cudnnTensorDescriptor_t descriptor, const void *data) {
  tensor placed = descriptor->it;
  placed.data = (void *)data;
  return placed;
}

static int64_t extent_of(const tensor *it) {
  int64_t extent = 1;
  for (int axis = 0; axis < AXES; axis++)
    extent += (it->sizes[axis] - 1) * it->strides[axis];
  return extent;
}

bool is_in_memory(const tensor *it) {
  return it->ndim && holds_elements(it->data, it->type, extent_of(it));
}

bool is_like(const tensor *a, const tensor *b) {
  bool same = a->type == b->type && a->ndim == b->ndim;
  for (int axis = 0; axis < AXES; axis++)
    same &= a->sizes[axis] == b->sizes[axis] && a->strides[axis] == b->strides[axis];
  return same;
}

int64_t area_of(const int64_t *spatial_sizes) {
  return spatial_sizes[0] * spatial_sizes[1] * spatial_sizes[2];
}

int64_t offset_in(const tensor *it, int64_t image, int64_t channel, int64_t position) {
  int64_t offset = image * it->strides[0] + channel * it->strides[1];
  for (int axis = AXES - 1; axis >= 2; position /= it->sizes[axis--])
    offset += position % it->sizes[axis] * it->strides[axis];
  return offset;
}

double element_of(const tensor *it, int64_t image, int64_t channel, int64_t position) {
  return read_element(it->data, it->type, offset_in(it, image, channel, position));
}

int64_t position_under(const windows *it, const tensor *images, const tensor *results,
                       int64_t window, int64_t tap) {
  int64_t position = 0, weight = 1;
  for (int k = SPATIAL - 1; k >= 0; k--) {
    int64_t along = window % results->sizes[2 + k] * it->stride[k] - it->pad[k] +
                    tap % it->taps[k] * it->dilate[k];
    if (along < 0 || along >= images->sizes[2 + k])
      return -1;
    position += along * weight;
    weight *= images->sizes[2 + k];
    window /= results->sizes[2 + k];
    tap /= it->taps[k];
  }
  return position;
}

double *start_totals(const tensor *it) {
  double *totals = calloc(extent_of(it), sizeof *totals);
  if (!totals)
    abort();
  return totals;
}

void finish_totals(const tensor *it, double *totals, double alpha, double beta) {
  for (int64_t image = 0; image < it->sizes[0]; image++)
    for (int64_t channel = 0; channel < it->sizes[1]; channel++)
      for (int64_t position = 0; position < area_of(it->sizes + 2); position++) {
        int64_t at = offset_in(it, image, channel, position);
        blend_element(it->data, it->type, at, totals[at], alpha, beta);
      }
  free(totals);
}
