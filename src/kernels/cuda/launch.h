// Launching kernels on the entered GPU. A kernel is a template in a .cu file of this folder, and
// takes one struct. Each instance is compiled when it is first launched; since no size is compiled
// in, there are only so many.
#pragma once

#include "base/file.h"
#include "op/kernel.h"

// The sizes along x and y; 0 stands for 1. At most 65,535 blocks lie along y.
typedef struct {
  unsigned blocks[2], threads[2];
} mx_cuda_grid;

// A grid for FOR_EACH over `count` items, which must not be 0.
mx_cuda_grid mx_cuda_grid_for(int64_t count);

// As many blocks as are wanted, up to as many as keep the GPU busy.
unsigned mx_cuda_blocks(int64_t wanted);

// The least power of two that is at least `count`, up to `most`.
static inline unsigned mx_cuda_side(int64_t count, unsigned most) {
  unsigned side = 1;
  while (side < most && side < count)
    side *= 2;
  return side;
}

// The format gives the instance, as in "reduce<%s>". A dtype's name is also its type's.
int mx_cuda_launch(mx_cuda_grid grid, const void *job, const char *file, const char *format, ...)
    MX_PRINTF(4, 5);

// The same in two steps, for an instance that needs generated code after the file's. `key`
// identifies the instance and that code.
typedef struct CUfunc_st *mx_cuda_function;
int mx_cuda_find(const char *file, const char *expression, const char *key, mx_writer *write,
                 const void *context, mx_cuda_function *function);
int mx_cuda_run(mx_cuda_function function, mx_cuda_grid grid, const void *job);
