// Loading and launching what compiler.c made.
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "simulator.h"

enum { MOST_ARGUMENTS = 64, ARGUMENT_BYTES = 4096, MOST_SHARED_BYTES = 48 << 10 };

struct CUmod_st {
  void *library;
  int gpu;
};

struct CUfunc_st {
  const simulated_kernel *kernel;
  int gpu;
};

static void check_access(const char *address, unsigned long bytes);
static simulated_machine machine = {
    .barrier = barrier, .exchange = exchange, .check = check_access};

static void check_access(const char *address, unsigned long bytes) {
  if ((uintptr_t)address - (uintptr_t)&machine >= sizeof machine && !is_on_own_stack(address) &&
      !kernel_may_touch(address, bytes)) {
    refuse(CUDA_ERROR_ILLEGAL_ADDRESS, "a kernel touched %lu bytes at %p, in no block of its GPU",
           bytes, (const void *)address);
    abort();
  }
}

CUresult cuModuleLoadData(CUmodule *module, const void *code) {
  static _Atomic int loaded;
  const simulated_image *image = code;
  char path[64];
  // The loader knows a library by its name, so each gets another.
  snprintf(path, sizeof path, "/tmp/simulated-%d-%d-XXXXXX", getpid(), loaded++);
  int file = current_gpu() < 0 ? -1 : mkstemp(path);
  if (file < 0)
    return refuse(CUDA_ERROR_INVALID_CONTEXT, "a module needs a context and a temporary file");
  bool written = write(file, image->bytes, image->size) == (ssize_t)image->size;
  close(file);
  dlopen("libm.so.6", RTLD_NOW | RTLD_GLOBAL);
  void *library = written ? dlopen(path, RTLD_NOW) : NULL;
  unlink(path);
  if (!library || !(*module = malloc(sizeof **module)))
    return refuse(CUDA_ERROR_INVALID_IMAGE, "%s", dlerror());
  *(simulated_machine **)dlsym(library, "machine") = &machine;
  **module = (struct CUmod_st){library, current_gpu()};
  return CUDA_SUCCESS;
}

// Unmaps the code, so that a launch which is still pending faults.
CUresult cuModuleUnload(CUmodule module) {
  dlclose(module->library);
  free(module);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  char symbol[256];
  snprintf(symbol, sizeof symbol, "simulated_%s", name);
  const simulated_kernel *kernel = dlsym(module->library, symbol);
  if (!kernel || !(*function = malloc(sizeof **function)))
    return CUDA_ERROR_NOT_FOUND;
  **function = (struct CUfunc_st){kernel, module->gpu};
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  (void)function;
  return refuse(CUDA_ERROR_NOT_SUPPORTED, "attribute %d cannot be set to %d", attribute, value);
}

typedef struct {
  const simulated_kernel *kernel;
  simulated_index grid, block;
  _Alignas(16) char arguments[ARGUMENT_BYTES];
} launch;

static size_t room_for(size_t bytes) {
  return (bytes + 15) / 16 * 16;
}

static void run_launch(const void *arguments) {
  const launch *job = arguments;
  void *pointers[MOST_ARGUMENTS];
  for (size_t i = 0, offset = 0; job->kernel->sizes[i]; offset += room_for(job->kernel->sizes[i++]))
    pointers[i] = (void *)(job->arguments + offset);
  machine.grid_size = job->grid;
  machine.block_size = job->block;
  run_grid(&machine, job->kernel->run, pointers);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra) {
  LOCKED;
  size_t threads = (size_t)block_x * block_y * block_z, offset = 0;
  if (function->gpu != current_gpu() || extra)
    return refuse(CUDA_ERROR_INVALID_HANDLE, "the kernel is not one of the current context");
  if (!grid_x || grid_x > INT32_MAX || !grid_y || grid_y > 65535 || !grid_z || grid_z > 65535 ||
      !threads || threads > 1024 || block_z > 64 || shared_bytes > MOST_SHARED_BYTES)
    return refuse(CUDA_ERROR_INVALID_VALUE, "no GPU takes %u x %u x %u blocks of %zu threads",
                  grid_x, grid_y, grid_z, threads);
  static launch job;
  job.kernel = function->kernel;
  job.grid = (simulated_index){grid_x, grid_y, grid_z};
  job.block = (simulated_index){block_x, block_y, block_z};
  for (size_t i = 0, size; (size = job.kernel->sizes[i]); i++, offset += room_for(size)) {
    if (i == MOST_ARGUMENTS || offset + size > ARGUMENT_BYTES)
      return refuse(CUDA_ERROR_INVALID_VALUE, "argument %zu does not fit", i);
    memcpy(job.arguments + offset, arguments[i], size);
  }
  counts[LAUNCHES]++;
  return enqueue(stream, run_launch, &job, offsetof(launch, arguments) + offset);
}
