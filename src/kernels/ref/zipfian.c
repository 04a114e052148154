// Rows of different classes from the log-uniform distribution.
#include <math.h>
#include <string.h>

#include "kernels/philox.h"
#include "op/kernel.h"
#include "ops/density.h"

// Adds a class to an open-addressed set of 2^bits slots, each -1 if free. False if it is there.
static bool insert(int64_t *slots, int bits, int64_t class) {
  uint64_t mask = (UINT64_C(1) << bits) - 1;
  uint64_t at = (uint64_t)class * 0x9E3779B97F4A7C15U >> (64 - bits);
  for (; slots[at] >= 0; at = (at + 1) & mask)
    if (slots[at] == class)
      return false;
  slots[at] = class;
  return true;
}

static int run_unique_zipfian(const mx_call *call) {
  const mx_params__sample_unique_zipfian *params = call->params;
  int64_t rows = params->shape.dim[0], count = params->shape.dim[1];
  int64_t *classes = call->out[0]->data, *draws = call->out[1]->data;
  int bits = 1;
  while (INT64_C(1) << bits < 2 * count)
    bits++;
  int64_t *slots = mx_scratch(sizeof *slots << bits);
  if (!slots)
    return -1;
  double log_range = log1p((double)params->range_max);
  for (int64_t row = 0; row < rows; row++) {
    mx_random_stream stream = mx_random_stream_of(call->key, row);
    memset(slots, -1, sizeof *slots << bits);
    draws[row] = 0;
    for (int64_t found = 0; found < count; draws[row]++) {
      int64_t class = (int64_t)exp(mx_random_fraction(&stream) * log_range) - 1;
      if (class < params->range_max && insert(slots, bits, class))
        classes[row * count + found++] = class;
    }
  }
  return 0;
}

const mx_kernel mx_ref_unique_zipfian = {MX_ALL_DTYPES, .run = run_unique_zipfian};
