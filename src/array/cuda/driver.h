// CUDA's driver API, loaded at first use, and what the library keeps for each GPU.
#pragma once

#include <cuda.h>
#include <pthread.h>

#include "array/gpu.h"
#include "base/alloc.h"
#include "base/library.h"

// clang-format off
#define MX_CUDA_FUNCTIONS(X) \
  X(cuInit) X(cuDriverGetVersion) X(cuGetErrorString) X(cuDeviceGetCount) X(cuDeviceGet) \
  X(cuDeviceGetAttribute) X(cuDevicePrimaryCtxRetain) X(cuCtxPushCurrent) X(cuCtxPopCurrent) \
  X(cuCtxSynchronize) X(cuStreamCreate) X(cuStreamWaitEvent) \
  X(cuEventCreate) X(cuEventRecord) X(cuEventQuery) X(cuEventSynchronize) X(cuEventDestroy) \
  X(cuEventElapsedTime) \
  X(cuMemGetInfo) X(cuMemAlloc) X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost) \
  X(cuMemsetD8Async) X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpyDtoDAsync) \
  X(cuMemcpyPeerAsync) \
  X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuFuncSetAttribute) \
  X(cuLaunchKernel) \
  X(cuStreamBeginCapture) X(cuStreamEndCapture) X(cuGraphInstantiateWithFlags) X(cuGraphLaunch) \
  X(cuGraphDestroy) X(cuGraphExecDestroy)
// clang-format on
typedef MX_LIBRARY_TYPE(MX_CUDA_FUNCTIONS) mx_cuda_driver;
extern mx_cuda_driver mx_cuda;

// Calls the driver, and gives 0 or -1.
#define MX_CUDA(function, ...) mx_cuda_status(mx_cuda.function(__VA_ARGS__), #function)
int mx_cuda_status(CUresult result, const char *function);

typedef struct {
  int id;
  int capability; // 90 for sm_90
  int processors;
  CUcontext context;
  // Set by a kernel that holds work back; it is called before the stream is next used.
  int (*launch_held)(void);

  // The rest is private.
  CUstream stream;
  pthread_mutex_t lock;
  char held_problem[160]; // the failure of `launch_held`, until the next wait
} mx_cuda_device;

// The GPU that this thread has entered, whose context is current.
mx_cuda_device *mx_cuda_entered(void);

// Its stream, after all the work that was given so far. Ask again for each use.
CUstream mx_cuda_stream(void);

// An event that is reached when the entered GPU has done the work given so far; NULL on failure.
CUevent mx_cuda_mark(void);
