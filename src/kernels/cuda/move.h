// The GPU's side of kernels/strided.h.
#pragma once

#include "array/array.h"
#include "kernels/loop.h"

// The simplified loop has two operands: `to` and `from`.
int mx_cuda_strided_copy(mx_device gpu, const mx_loop *loop, size_t size, void *to,
                         const void *from);

// `element` holds one in its first bytes.
int mx_cuda_fill(const mx_array *array, int64_t element);
