// What the parts of the stand-in for cuDNN share. Every descriptor also goes through the real
// library, which checks descriptors and plans without a GPU.
#pragma once

#include <cudnn.h>
#include <dlfcn.h>

#include "elements.h"

#define REAL(name) ((__typeof__(name) *)dlsym(real_cudnn(), #name))
void *real_cudnn(void);

#define REFUSE(status, ...) (refuse(CUDA_SUCCESS, "cuDNN: " __VA_ARGS__), CUDNN_STATUS_##status)

struct cudnnContext {
  int gpu;
  CUstream stream;
};

enum { SPATIAL = 3, AXES = 2 + SPATIAL };

// The axes are always batch, channels and three spatial ones, of which the last may be missing
// from `ndim` and then has size 1.
typedef struct {
  cudaDataType type;
  int ndim;
  int64_t sizes[AXES], strides[AXES];
  void *data;
} tensor;

struct cudnnTensorStruct {
  tensor it;
};

typedef struct {
  int64_t taps[SPATIAL], pad[SPATIAL], stride[SPATIAL], dilate[SPATIAL];
} windows;

cudaDataType element_type(cudnnDataType_t type);
tensor at_address(cudnnTensorDescriptor_t descriptor, const void *data);
bool is_in_memory(const tensor *it);
bool is_like(const tensor *a, const tensor *b);

int64_t area_of(const int64_t *spatial_sizes);
// `position` is row-major among the spatial axes.
int64_t offset_in(const tensor *it, int64_t image, int64_t channel, int64_t position);
double element_of(const tensor *it, int64_t image, int64_t channel, int64_t position);

// The position in `images` under a tap of the window at a position of `results`; -1 in the padding.
int64_t position_under(const windows *it, const tensor *images, const tensor *results,
                       int64_t window, int64_t tap);

// Zeroed totals, one for each offset of the tensor, and their blending into it, which frees them.
double *start_totals(const tensor *it);
void finish_totals(const tensor *it, double *totals, double alpha, double beta);

cudnnStatus_t start_work(cudnnHandle_t handle, task_body *body, const void *arguments, size_t size,
                         void *workspace, size_t workspace_bytes, int delay);
