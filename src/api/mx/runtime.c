// Errors, features, seeds, threads and devices.
#include <errno.h>
#include <omp.h>
#include <pthread.h>
#include <string.h>

#include "api/lists.h"
#include "api/mx/arguments.h"
#include "mxnet/c_api_test.h"

const char *MXGetLastError(void) {
  return mx_error_message();
}

int MXGetVersion(int *out) {
  MX_NEED(out);
  *out = 10901;
  return 0;
}

// Bindings index this list by position, so it has the names and the order of 1.9.1.
static struct LibFeature features[] = {{"CUDA"},
                                       {"CUDNN"},
                                       {"NCCL"},
                                       {"CUDA_RTC"},
                                       {"TENSORRT"},
                                       {"CPU_SSE"},
                                       {"CPU_SSE2"},
                                       {"CPU_SSE3"},
                                       {"CPU_SSE4_1"},
                                       {"CPU_SSE4_2"},
                                       {"CPU_SSE4A"},
                                       {"CPU_AVX"},
                                       {"CPU_AVX2"},
                                       {"OPENMP"},
                                       {"SSE"},
                                       {"F16C"},
                                       {"JEMALLOC"},
                                       {"BLAS_OPEN"},
                                       {"BLAS_ATLAS"},
                                       {"BLAS_MKL"},
                                       {"BLAS_APPLE"},
                                       {"LAPACK"},
                                       {"MKLDNN"},
                                       {"OPENCV"},
                                       {"CAFFE"},
                                       {"PROFILER"},
                                       {"DIST_KVSTORE"},
                                       {"CXX14"},
                                       {"INT64_TENSOR_SIZE"},
                                       {"SIGNAL_HANDLER"},
                                       {"DEBUG"},
                                       {"TVM_OP"}};

static void mark_features(void) {
  mx_strings enabled;
  mx_api_features(&enabled); // empty if it fails
  for (int i = 0; i < MX_COUNT(features); i++)
    for (int k = 0; k < enabled.count; k++)
      features[i].enabled |= strcmp(features[i].name, enabled.items[k]) == 0;
  mx_strings_free(&enabled);
}

int MXLibInfoFeatures(const struct LibFeature **libFeature, size_t *size) {
  MX_NEED(libFeature, size);
  static pthread_once_t marked = PTHREAD_ONCE_INIT;
  pthread_once(&marked, mark_features);
  *libFeature = features;
  *size = MX_COUNT(features);
  return 0;
}

int MXRandomSeed(int seed) {
  return mx_api_seed_all(seed);
}

int MXRandomSeedContext(int seed, int dev_type, int dev_id) {
  return mx_api_seed_device(seed, dev_type, dev_id);
}

int MXNotifyShutdown(void) {
  return mx_api_wait_all();
}

int MXSetNumOMPThreads(int thread_num) {
  enum { MOST_THREADS = 1024 }; // the OpenMP runtime ends the process if it cannot start them
  if (thread_num < 1 || thread_num > MOST_THREADS)
    return mx_fail("the number of threads must be from 1 to %d, not %d", MOST_THREADS, thread_num);
  omp_set_num_threads(thread_num);
  return 0;
}

int MXGetGPUCount(int *out) {
  MX_NEED(out);
  return mx_api_gpu_count(out);
}

// In MiB.
int MXGetGPUMemoryInformation(int dev, int *free_mem, int *total_mem) {
  MX_NEED(free_mem, total_mem);
  uint64_t unused = 0, total = 0;
  MX_TRY(MXGetGPUMemoryInformation64(dev, &unused, &total));
  *free_mem = (int)(unused >> 20);
  *total_mem = (int)(total >> 20);
  return 0;
}

int MXGetGPUMemoryInformation64(int dev, uint64_t *free_mem, uint64_t *total_mem) {
  MX_NEED(free_mem, total_mem);
  return mx_api_gpu_memory(dev, (int64_t *)free_mem, (int64_t *)total_mem);
}

int MXStorageEmptyCache(int dev_type, int dev_id) {
  return mx_api_empty_cache(dev_type, dev_id);
}

int MXIsNumpyShape(int *curr) {
  MX_NEED(curr);
  return mx_api_np_shape(curr);
}

int MXSetIsNumpyShape(int is_np_shape, int *prev) {
  MX_NEED(prev);
  MX_TRY(mx_api_np_shape(prev));
  return mx_api_set_np_shape(is_np_shape);
}

int MXGetEnv(const char *name, const char **value) {
  MX_NEED(name, value);
  *value = getenv(name);
  return 0;
}

int MXSetEnv(const char *name, const char *value) {
  MX_NEED(name);
  if (value ? setenv(name, value, true) : unsetenv(name))
    return mx_fail("cannot set the environment variable '%s': %s", name, strerror(errno));
  return 0;
}
