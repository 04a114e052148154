// cuDNN 9, loaded at first use, and its handle for each GPU.
#pragma once

#include <cudnn.h>

#include "array/cuda/driver.h"
#include "kernels/cuda/libraries.h"

// clang-format off
#define MX_CUDNN_FUNCTIONS(X) \
  X(cudnnCreate) X(cudnnDestroy) X(cudnnSetStream) X(cudnnGetErrorString) \
  X(cudnnBackendCreateDescriptor) X(cudnnBackendDestroyDescriptor) X(cudnnBackendSetAttribute) \
  X(cudnnBackendGetAttribute) X(cudnnBackendFinalize) X(cudnnBackendExecute) \
  X(cudnnCreateTensorDescriptor) X(cudnnDestroyTensorDescriptor) X(cudnnSetTensorNdDescriptor) \
  X(cudnnCreatePoolingDescriptor) X(cudnnDestroyPoolingDescriptor) X(cudnnSetPoolingNdDescriptor) \
  X(cudnnPoolingForward) X(cudnnPoolingBackward) \
  X(cudnnBatchNormalizationForwardTraining) X(cudnnBatchNormalizationForwardInference) \
  X(cudnnBatchNormalizationBackward)
// clang-format on
typedef MX_LIBRARY_TYPE(MX_CUDNN_FUNCTIONS) mx_cudnn_library;
extern mx_cudnn_library mx_cudnn;

// What cuDNN's fast kernels ask of an address.
enum { MX_CUDNN_ALIGNMENT = 16 };

// Whether cuDNN is there and wanted, and each array of the call is small enough for its 32-bit
// indices.
bool mx_cudnn_accepts(const mx_call *call);

// The entered GPU's handle, after all the work that was given so far. Ask again for each use. It
// can be NULL only until it has once been had.
cudnnHandle_t mx_cudnn_handle(void);

int mx_cudnn_check(cudnnStatus_t status);

static inline bool mx_cudnn_is_refusal(cudnnStatus_t status) {
  return CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED;
}

// Whether every array of the call has MX_CUDNN_ALIGNMENT.
bool mx_cudnn_is_aligned(const mx_call *call);

cudnnDataType_t mx_cudnn_type(mx_dtype dtype);

// 0 or 1 as a scaling factor for arrays of this dtype, which is a value of its wide type.
const void *mx_cudnn_factor(mx_dtype dtype, int value);

// The sizes are always in the order (batch, channels, spatial...), and the strides give the layout.
typedef struct {
  int ndim;
  int64_t sizes[5], strides[5];
} mx_cudnn_layout;

// Of an array with that shape, or with its channels last. cuDNN wants two or three spatial axes,
// so a single one gets another of size 1 before it.
mx_cudnn_layout mx_cudnn_layout_of(const mx_shape *shape, bool channels_last);

// A descriptor for the functions that take no graph; NULL on failure.
cudnnTensorDescriptor_t mx_cudnn_tensor(mx_cudnn_layout layout, mx_dtype dtype);
void mx_cudnn_tensor_free(cudnnTensorDescriptor_t tensor);
