// Finding GPUs, entering them, waiting for them, and their memory.
#include "array/cuda/driver.h"

#include <stdio.h>

mx_cuda_driver mx_cuda;

static mx_cuda_device devices[MX_MAX_GPUS];
static atomic_bool opened[MX_MAX_GPUS];
static int device_count;
static char problem[320]; // why there are none

static _Thread_local mx_cuda_device *entered;
static _Thread_local int depth;

int mx_cuda_status(CUresult result, const char *function) {
  if (result == CUDA_SUCCESS)
    return 0;
  const char *text = NULL;
  mx_cuda.cuGetErrorString(result, &text);
  return mx_fail("CUDA's %s failed: %s", function, text ? text : "unknown error");
}

static void disown_in_child(void) {
  device_count = 0;
  snprintf(problem, sizeof problem,
           "CUDA does not work in a forked child of a process that used it; start the child with "
           "'spawn'");
}

static int count_devices(int *count) {
  static const char *const names[] = MX_LIBRARY_NAMES(MX_CUDA_FUNCTIONS);
  static mx_library library = {"libcuda.so.1", NULL, names, &mx_cuda};
  int version = 0;
  if (mx_library_load(&library))
    return mx_fail_within("NVIDIA's driver is missing");
  MX_TRY(MX_CUDA(cuDriverGetVersion, &version));
  if (version / 1000 < CUDA_VERSION / 1000)
    return mx_fail("NVIDIA's driver offers CUDA %d, and this build needs CUDA %d", version / 1000,
                   CUDA_VERSION / 1000);
  return MX_CUDA(cuInit, 0) || MX_CUDA(cuDeviceGetCount, count) ? -1 : 0;
}

static void start_driver(void) {
  int count = 0;
  if (count_devices(&count)) {
    snprintf(problem, sizeof problem, "%s", mx_error_message());
    return;
  }
  device_count = MX_MIN(count, MX_MAX_GPUS);
  for (int id = 0; id < device_count; id++)
    devices[id] = (mx_cuda_device){id, .lock = PTHREAD_MUTEX_INITIALIZER};
  pthread_atfork(NULL, NULL, disown_in_child);
}

int mx_gpu_count(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_driver);
  return device_count;
}

int mx_gpu_check(int id) {
  if (id >= 0 && id < mx_gpu_count())
    return 0;
  if (problem[0])
    return mx_fail("gpu(%d) cannot be used: %s", id, problem);
  return mx_fail("gpu(%d) cannot be used: the number of GPUs is %d", id, mx_gpu_count());
}

// The primary context is the one that cuBLAS, cuDNN and other frameworks in the process use.
static int open_device(mx_cuda_device *gpu) {
  CUdevice device = 0;
  int major = 0, minor = 0;
  MX_TRY(
      MX_CUDA(cuDeviceGet, &device, gpu->id) ||
      MX_CUDA(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) ||
      MX_CUDA(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device) ||
      MX_CUDA(cuDeviceGetAttribute, &gpu->processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
              device));
  gpu->capability = 10 * major + minor;
  MX_TRY(!gpu->context && MX_CUDA(cuDevicePrimaryCtxRetain, &gpu->context, device));
  MX_TRY(MX_CUDA(cuCtxPushCurrent, gpu->context));
  int status = MX_CUDA(cuStreamCreate, &gpu->stream, CU_STREAM_NON_BLOCKING);
  mx_cuda.cuCtxPopCurrent(&(CUcontext){0});
  opened[gpu->id] = status == 0;
  return status;
}

int mx_gpu_enter(int id) {
  if (entered && entered->id != id)
    return mx_fail("gpu(%d) cannot be used in the middle of work on gpu(%d)", id, entered->id);
  if (!entered) {
    MX_TRY(mx_gpu_check(id));
    mx_cuda_device *gpu = &devices[id];
    pthread_mutex_lock(&gpu->lock);
    if ((!opened[id] && open_device(gpu)) || MX_CUDA(cuCtxPushCurrent, gpu->context)) {
      pthread_mutex_unlock(&gpu->lock);
      return mx_fail_within("gpu(%d)", id);
    }
    entered = gpu;
  }
  depth++;
  return 0;
}

void mx_gpu_leave(int id) {
  if (--depth > 0)
    return;
  mx_cuda.cuCtxPopCurrent(&(CUcontext){0});
  entered = NULL;
  pthread_mutex_unlock(&devices[id].lock);
}

mx_cuda_device *mx_cuda_entered(void) {
  return entered;
}

CUstream mx_cuda_stream(void) {
  int (*launch)(void) = entered->launch_held;
  entered->launch_held = NULL;
  if (launch && launch() && !entered->held_problem[0])
    snprintf(entered->held_problem, sizeof entered->held_problem, "%s", mx_error_message());
  return entered->stream;
}

CUevent mx_cuda_mark(void) {
  CUevent event = NULL;
  if (MX_CUDA(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING))
    return NULL;
  if (MX_CUDA(cuEventRecord, event, mx_cuda_stream()) == 0)
    return event;
  mx_cuda.cuEventDestroy(event);
  return NULL;
}

// An event lets other threads go on giving work, or recording it, meanwhile.
int mx_gpu_wait(int id) {
  MX_TRY(mx_gpu_enter(id));
  CUevent done = mx_cuda_mark();
  int status = !done ? -1 : entered->held_problem[0] ? mx_fail("%s", entered->held_problem) : 0;
  entered->held_problem[0] = '\0';
  mx_gpu_leave(id);
  if (done) {
    mx_cuda.cuCtxPushCurrent(devices[id].context);
    status = MX_CUDA(cuEventSynchronize, done) || status;
    mx_cuda.cuEventDestroy(done);
    mx_cuda.cuCtxPopCurrent(&(CUcontext){0});
  }
  return status ? mx_fail_within("gpu(%d)", id) : 0;
}

// The GPU stays entered, since this would spoil a recording that another thread began.
int mx_gpu_wait_for_others(int id) {
  MX_TRY(mx_gpu_enter(id));
  int status = mx_cuda_status(mx_cuda.cuCtxSynchronize(), "cuCtxSynchronize");
  mx_gpu_leave(id);
  return status;
}

int mx_gpu_wait_all(void) {
  for (int id = 0; id < MX_MAX_GPUS; id++)
    if (opened[id] && id < device_count)
      MX_TRY(mx_gpu_wait(id));
  return 0;
}

int mx_gpu_memory(int id, size_t *free_bytes, size_t *total_bytes) {
  MX_TRY(mx_gpu_enter(id));
  int status = MX_CUDA(cuMemGetInfo, free_bytes, total_bytes);
  mx_gpu_leave(id);
  return status;
}

// NOLINTBEGIN(performance-no-int-to-ptr): the driver's addresses are integers
void *mx_gpu_allocate(mx_device device, size_t bytes) {
  CUdeviceptr address = 0;
  void *pinned = NULL;
  if (mx_gpu_enter(device.id))
    return NULL;
  int status = mx_is_gpu(device)
                   ? MX_CUDA(cuMemAlloc, &address, bytes)
                   : MX_CUDA(cuMemHostAlloc, &pinned, bytes, CU_MEMHOSTALLOC_PORTABLE);
  mx_gpu_leave(device.id);
  return status ? NULL : pinned ? pinned : (void *)address;
}
// NOLINTEND(performance-no-int-to-ptr)

void mx_gpu_free(mx_device device, void *block) {
  if (mx_gpu_enter(device.id))
    return;
  if (mx_is_gpu(device))
    mx_cuda.cuMemFree((CUdeviceptr)block);
  else
    mx_cuda.cuMemFreeHost(block);
  mx_gpu_leave(device.id);
}

int mx_gpu_set_bytes(int id, void *to, int value, size_t bytes) {
  MX_TRY(mx_gpu_enter(id));
  int status = MX_CUDA(cuMemsetD8Async, (CUdeviceptr)to, value, bytes, mx_cuda_stream());
  mx_gpu_leave(id);
  return status;
}
