// Copies between strided windows: what lies under transposing, slicing, broadcasting and joining.
#pragma once

#include <stddef.h>

#include "array/array.h"

// For each index of `shape`, copies one element of `size` bytes (1, 2, 4 or 8). Strides count
// elements and may be negative; those of `from` may be 0. The windows must not overlap.
int mx_strided_copy(mx_device device, const mx_shape *shape, size_t size, void *to,
                    const int64_t *to_strides, const void *from, const int64_t *from_strides);

typedef struct {
  int64_t row, column;
} mx_block_steps;

// Copies a strided block to a row-major one, on the calling thread.
void mx_pack_block(void *to, const void *from, mx_block_steps steps, int64_t rows, int64_t columns,
                   size_t size);

// Sets every element.
int mx_array_fill(const mx_array *array, mx_number value);

// Writes `count` copies of one element, on the calling thread.
void mx_fill(void *to, int64_t count, const void *element, size_t size);
