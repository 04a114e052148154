// The kernel of every `map` operator. The generator turns the scalar expression into loops over
// contiguous runs of one type; the kernel adds broadcasting, the other dtypes and threads.
#pragma once

#include "op/kernel.h"

// `operands` holds the inputs and then the outputs. An output may be the same memory as an input.
typedef void mx_map_loop(int64_t count, void *const *operands, const void *params);

struct mx_map {
  mx_map_loop *float32, *float64;
  mx_map_loop *int64; // NULL unless the expression is exact on integers; float64 serves then
  bool costly;        // it calls a transcendental function, so threads pay sooner
};

extern const mx_kernel mx_map_kernel;
