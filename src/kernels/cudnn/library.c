#include "kernels/cudnn/library.h"

#include <limits.h>

#include "array/pool.h"

mx_cudnn_library mx_cudnn;

static atomic_bool mentioned;

static bool is_loaded(void) {
  static const char *const names[] = MX_LIBRARY_NAMES(MX_CUDNN_FUNCTIONS), *const none[] = {NULL};
  static mx_library library = {"libcudnn.so." MX_TEXT(CUDNN_MAJOR), MX_CUDNN_FOLDER, names,
                               &mx_cudnn};
  // Some engines open these by name, which finds them in the toolkit only if they are loaded.
  static mx_library needed[] = {{"libcublasLt.so." MX_TEXT(MX_CUDA_MAJOR), MX_CUDA_FOLDER, none},
                                {"libnvrtc.so." MX_TEXT(MX_CUDA_MAJOR), MX_CUDA_FOLDER, none}};
  if (mx_library_load(&library)) {
    mx_cuda_mention_missing("cuDNN", &mentioned);
    return false;
  }
  for (int i = 0; i < MX_COUNT(needed); i++)
    mx_library_load(&needed[i]);
  return true;
}

bool mx_cudnn_accepts(const mx_call *call) {
  for (int i = 0; i < call->in_count + call->out_count; i++)
    if (mx_call_operand(call, i) && mx_array_size(mx_call_operand(call, i)) >= INT_MAX)
      return false;
  return !mx_cuda_setting("MXNET_CUDNN_OFF", 0) && is_loaded();
}

int mx_cudnn_check(cudnnStatus_t status) {
  return status ? mx_fail("cuDNN failed: %s", mx_cudnn.cudnnGetErrorString(status)) : 0;
}

static cudnnHandle_t open_handle(void) {
  cudnnHandle_t handle = NULL;
  if (mx_cudnn.cudnnCreate(&handle)) {
    mx_pool_empty((mx_device){MX_GPU, mx_cuda_entered()->id});
    if (mx_cudnn_check(mx_cudnn.cudnnCreate(&handle)))
      return NULL;
  }
  if (mx_cudnn_check(mx_cudnn.cudnnSetStream(handle, mx_cuda_stream())) == 0)
    return handle;
  mx_cudnn.cudnnDestroy(handle);
  return NULL;
}

cudnnHandle_t mx_cudnn_handle(void) {
  static cudnnHandle_t handles[MX_MAX_GPUS];
  cudnnHandle_t *handle = &handles[mx_cuda_entered()->id];
  if (!*handle && !(*handle = open_handle()))
    mx_cuda_mention_missing("cuDNN", &mentioned);
  mx_cuda_stream();
  return *handle;
}

bool mx_cudnn_is_aligned(const mx_call *call) {
  uintptr_t addresses = 0;
  for (int i = 0; i < call->in_count + call->out_count; i++)
    addresses |= (uintptr_t)mx_call_operand(call, i)->data;
  return addresses % MX_CUDNN_ALIGNMENT == 0;
}

cudnnDataType_t mx_cudnn_type(mx_dtype dtype) {
  return dtype == MX_FLOAT64   ? CUDNN_DATA_DOUBLE
         : dtype == MX_FLOAT32 ? CUDNN_DATA_FLOAT
         : dtype == MX_FLOAT16 ? CUDNN_DATA_HALF
                               : CUDNN_DATA_BFLOAT16;
}

const void *mx_cudnn_factor(mx_dtype dtype, int value) {
  static const float single[] = {0, 1};
  static const double twice[] = {0, 1};
  return dtype == MX_FLOAT64 ? (const void *)&twice[value] : &single[value];
}

mx_cudnn_layout mx_cudnn_layout_of(const mx_shape *shape, bool channels_last) {
  int spatial_count = shape->ndim - 2;
  int64_t channels = shape->dim[channels_last ? shape->ndim - 1 : 1];
  mx_cudnn_layout layout = {MX_MAX(shape->ndim, 4), {shape->dim[0], channels, 1}};
  for (int k = 0; k < spatial_count; k++)
    layout.sizes[layout.ndim - spatial_count + k] = shape->dim[(channels_last ? 1 : 2) + k];
  int64_t stride = channels_last ? channels : 1;
  for (int axis = layout.ndim - 1; axis >= 2; stride *= layout.sizes[axis--])
    layout.strides[axis] = stride;
  layout.strides[1] = channels_last ? 1 : stride;
  layout.strides[0] = channels_last ? stride : stride * channels;
  return layout;
}

cudnnTensorDescriptor_t mx_cudnn_tensor(mx_cudnn_layout layout, mx_dtype dtype) {
  int sizes[MX_COUNT(layout.sizes)], strides[MX_COUNT(layout.sizes)];
  for (int axis = 0; axis < layout.ndim; axis++) {
    sizes[axis] = (int)layout.sizes[axis];
    strides[axis] = (int)layout.strides[axis];
  }
  cudnnTensorDescriptor_t tensor = NULL;
  if (mx_cudnn.cudnnCreateTensorDescriptor(&tensor))
    return NULL;
  if (!mx_cudnn.cudnnSetTensorNdDescriptor(tensor, mx_cudnn_type(dtype), layout.ndim, sizes,
                                           strides))
    return tensor;
  mx_cudnn_tensor_free(tensor);
  return NULL;
}

void mx_cudnn_tensor_free(cudnnTensorDescriptor_t tensor) {
  if (tensor)
    mx_cudnn.cudnnDestroyTensorDescriptor(tensor);
}
