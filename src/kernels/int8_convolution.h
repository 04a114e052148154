// What the kernels of _int8_convolution_last share: its sizes, its weight, quantized and packed,
// and the numbers that finish each filter's sums.
#pragma once

#include "kernels/convolution.h"

// How a kernel lays int8 filters out.
typedef struct {
  mx_object object; // static: it marks what this packer derived from a weight
  // From filters in the weight's own order. NULL on failure.
  mx_storage *(*pack)(const mx_call *call, const int8_t *filters);
  // Whether filters that were packed for one state of the kernel serve another. NULL if all do.
  bool (*agree)(const mx_object *state, const mx_object *other);
} mx_int8_packer;

// A result is ((sum + bias) * multiplier + addend) * last_multiplier. The last two terms are there
// only with an addend, and the first two only if `finishes`.
typedef struct {
  mx_storage *filters; // the caller releases it
  float *bias, *multipliers, last_multiplier;
  const mx_array *addend;
  bool relu;
} mx_int8_terms;

mx_convolution mx_int8_describe(const mx_call *call);
const mx_array *mx_int8_addend(const mx_call *call);
// If not, the output is the sums themselves, which pass through no float.
bool mx_int8_finishes(const mx_call *call);

// Also writes the output `peak`. The packed filters stay with the weight's storage until that is
// written, and are made again if a step, a factor or a filter's scale changes.
int mx_int8_prepare(mx_int8_terms *terms, const mx_call *call, mx_int8_packer *packer);
