// Compiling CUDA C++ with NVRTC, which needs no GPU.
#pragma once

#include <stddef.h>

#include "mxnet/c_binding_types.h"

// The symbol of each expression, each ended by a NUL, and then the machine code, which is aligned.
// Release with free(bytes).
typedef struct {
  char *bytes;
  size_t size, code_offset;
} mx_cuda_binary;

// Compiles for a capability such as 90. `expressions` name instances of kernel templates. With
// `own`, the source is one of the library's: it can include src/, and its functions are the
// device's. The message of a failure holds the compiler's.
int mx_cuda_compile(const char *source, mx_strings options, mx_strings expressions, bool own,
                    int capability, mx_cuda_binary *binary);

// Compiles one kernel of src/kernels/cuda/<file>, with `addition` after the file's text, or reads
// it from the cache on disk.
int mx_cuda_build(const char *file, const char *addition, const char *expression, int capability,
                  mx_cuda_binary *binary);
