// What the kernels that call NVIDIA's libraries share.
#pragma once

#include "op/kernel.h"

// Kernels of our own, which also finish a call that a library refuses only when it is run.
extern const mx_kernel mx_cuda_matmul, mx_cuda_convolution, mx_cuda_pooling, mx_cuda_batch_norm;

// The whole number in an environment variable; `usual` if it is unset or empty.
long mx_cuda_setting(const char *name, long usual);

// Whether products of float32 may round their factors to TF32. It is decided once.
bool mx_cuda_allows_tf32(void);

// Prints the thread's error as the reason why a library is not used, unless `*said`.
void mx_cuda_mention_missing(const char *library, atomic_bool *said);
