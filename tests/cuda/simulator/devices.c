// The GPUs, their contexts and their memory. SIMULATED_GPUS and SIMULATED_MEBIBYTES size them.
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "simulator.h"

enum { PAGE = 4096, DEEPEST_STACK = 8 };
static const size_t address_space = (size_t)1 << 38;

// Addresses are never used twice.
struct CUctx_st {
  char *base;
  size_t end, used;
};
static struct CUctx_st contexts[MOST_GPUS];
static _Thread_local CUcontext stack[DEEPEST_STACK];
static _Thread_local int depth;
static int gpu_count = -1;
static size_t capacity;
static unsigned exposed;
long counts[COUNTERS];

typedef struct {
  const char *start;
  size_t bytes;
  int gpu; // -1 for pinned memory
} block;
static void *blocks;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

int lock_simulator(void) {
  return pthread_mutex_lock(&lock);
}

void unlock_simulator(const int *locked) {
  (void)locked;
  pthread_mutex_unlock(&lock);
}

long simulated_count(counter which) {
  return counts[which];
}

CUresult refuse(CUresult result, const char *format, ...) {
  va_list values;
  va_start(values, format);
  fputs("simulated GPU: ", stderr);
  vfprintf(stderr, format, values);
  fputc('\n', stderr);
  va_end(values);
  return result;
}

CUresult cuGetErrorString(CUresult error, const char **text) {
  *text = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory"
          : error == CUDA_ERROR_NO_DEVICE   ? "no CUDA-capable device is detected"
                                            : "the simulator refused the call";
  return CUDA_SUCCESS;
}

static long setting(const char *name, long usual) {
  const char *text = getenv(name);
  return text ? strtol(text, NULL, 10) : usual;
}

CUresult cuInit(unsigned flags) {
  (void)flags;
  gpu_count = (int)setting("SIMULATED_GPUS", 2);
  capacity = (size_t)setting("SIMULATED_MEBIBYTES", 2048) << 20;
  return gpu_count > 0 && gpu_count <= MOST_GPUS ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version) {
  *version = (int)setting("SIMULATED_DRIVER", CUDA_VERSION);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  *count = gpu_count;
  return gpu_count < 0 ? CUDA_ERROR_NOT_INITIALIZED : CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  *device = ordinal;
  return ordinal >= 0 && ordinal < gpu_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

// With one processor, small arrays are enough to make a grid go round more than once.
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  (void)device;
  *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? 9
           : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0
           : attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT     ? 1
                                                                       : -1;
  return *value < 0 ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  LOCKED;
  *context = &contexts[device];
  if (!contexts[device].base)
    contexts[device].base =
        mmap(NULL, address_space, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return contexts[device].base == MAP_FAILED ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  if (!context || depth == DEEPEST_STACK)
    return refuse(CUDA_ERROR_INVALID_CONTEXT, "no context was given, or pushes were not popped");
  stack[depth++] = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  if (depth == 0)
    return refuse(CUDA_ERROR_INVALID_CONTEXT, "there is no context to pop");
  *context = stack[--depth];
  return CUDA_SUCCESS;
}

int gpu_of(CUcontext context) {
  return (int)(context - contexts);
}

int current_gpu(void) {
  return depth ? gpu_of(stack[depth - 1]) : -1;
}

void expose_memory(unsigned gpus) {
  for (int gpu = 0; gpu < gpu_count; gpu++)
    if ((gpus ^ exposed) >> gpu & 1 && contexts[gpu].end)
      mprotect(contexts[gpu].base, contexts[gpu].end, gpus >> gpu & 1 ? PROT_READ | PROT_WRITE : 0);
  exposed = gpus;
}

static int compare_blocks(const void *a, const void *b) {
  const block *first = a, *second = b;
  return first->start + first->bytes <= second->start
             ? -1
             : second->start + second->bytes <= first->start;
}

static const block *block_at(const void *address) {
  const block *const *found = (const block **)tfind(&(block){address, 1}, &blocks, compare_blocks);
  return found ? *found : NULL;
}

bool gpu_holds(int gpu, const void *address, size_t bytes) {
  LOCKED;
  const block *found = block_at(address);
  return found && found->gpu == gpu && (const char *)address + bytes <= found->start + found->bytes;
}

// The latest blocks that kernels touched.
static block recent[4];

bool kernel_may_touch(const char *address, size_t bytes) {
  static unsigned next;
  for (const block *at = recent; at < recent + 4; at++)
    if (address >= at->start && address + bytes <= at->start + at->bytes)
      return true;
  const block *found = block_at(address);
  if (!found || found->gpu < 0 || !(exposed >> found->gpu & 1))
    return false;
  recent[next++ % 4] = *found;
  return address + bytes <= found->start + found->bytes;
}

bool is_pinned(const void *address) {
  return gpu_holds(-1, address, 1);
}

static CUresult add_block(block made) {
  block *kept = made.start ? malloc(sizeof *kept) : NULL;
  if (!kept)
    return CUDA_ERROR_OUT_OF_MEMORY;
  *kept = made;
  counts[ALLOCATIONS]++;
  return tsearch(kept, &blocks, compare_blocks) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

// Gives the block's size, or 0.
static size_t remove_block(const void *start, int gpu) {
  block *found = (block *)block_at(start);
  if (!found || found->start != start || found->gpu != gpu)
    return 0;
  size_t bytes = found->bytes;
  memset(recent, 0, sizeof recent);
  tdelete(found, &blocks, compare_blocks);
  free(found);
  return bytes;
}

CUresult cuMemGetInfo(size_t *unused, size_t *total) {
  if (current_gpu() < 0)
    return CUDA_ERROR_INVALID_CONTEXT;
  *unused = capacity - contexts[current_gpu()].used;
  *total = capacity;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  LOCKED;
  if (current_gpu() < 0 || bytes == 0)
    return refuse(CUDA_ERROR_INVALID_VALUE, "an allocation of nothing, or with no context");
  CUcontext own = &contexts[current_gpu()];
  if (bytes > capacity - own->used || own->end + bytes + PAGE > address_space)
    return CUDA_ERROR_OUT_OF_MEMORY;
  char *start = own->base + own->end;
  own->end += (bytes + PAGE - 1) / PAGE * PAGE;
  own->used += bytes;
  *address = (CUdeviceptr)start;
  return add_block((block){start, bytes, current_gpu()});
}

CUresult cuMemFree(CUdeviceptr address) {
  LOCKED;
  void *start = (void *)address; // NOLINT(performance-no-int-to-ptr)
  size_t bytes = current_gpu() < 0 ? 0 : remove_block(start, current_gpu());
  if (!bytes)
    return refuse(CUDA_ERROR_INVALID_VALUE, "%p is not a block of the current context", start);
  contexts[current_gpu()].used -= bytes;
  madvise(start, bytes, MADV_DONTNEED);
  return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **address, size_t bytes, unsigned flags) {
  LOCKED;
  if (current_gpu() < 0 || !(flags & CU_MEMHOSTALLOC_PORTABLE))
    return refuse(CUDA_ERROR_INVALID_VALUE, "pinned memory needs a context, and must be portable");
  *address = aligned_alloc(PAGE, (bytes + PAGE - 1) / PAGE * PAGE);
  return add_block((block){*address, bytes, -1});
}

CUresult cuMemFreeHost(void *address) {
  LOCKED;
  size_t bytes = remove_block(address, -1);
  if (!bytes)
    return refuse(CUDA_ERROR_INVALID_VALUE, "%p is not a pinned block", address);
  explicit_bzero(address, bytes);
  free(address);
  return CUDA_SUCCESS;
}
