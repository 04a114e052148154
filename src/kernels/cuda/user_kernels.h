// Kernels that users write in CUDA C++: mx.rtc. Both types are counted objects.
#pragma once

#include "array/array.h"

typedef struct mx_user_module mx_user_module;
typedef struct mx_user_kernel mx_user_kernel;

// Compiles at once for gpu(0), and for another GPU when it is first used. `exports` name the
// kernels that are not extern "C", such as instances of templates.
mx_user_module *mx_user_module_new(const char *source, mx_strings options, mx_strings exports);

typedef struct {
  mx_dtype dtype;
  bool is_array, is_const;
} mx_user_argument;

mx_user_kernel *mx_user_kernel_new(mx_user_module *module, const char *name,
                                   const mx_user_argument *arguments, int count);
int mx_user_kernel_arity(const mx_user_kernel *kernel);

typedef struct {
  unsigned blocks[3], threads[3], shared_bytes;
} mx_user_grid;

// Each value is an array on that GPU, or the address of a number.
int mx_user_kernel_launch(mx_user_kernel *kernel, int gpu, void *const *values, mx_user_grid grid);
