// The kernel of evenly spaced numbers.
#include "base/threads.h"
#include "op/kernel.h"
#include "ops/init.h"

enum { BLOCK = 512 };

// Values are computed in 64 bits, a block at a time, and then converted.
static void write_range(void *context, int64_t begin, int64_t end) {
  const mx_call *call = context;
  const mx_params__sequence *params = call->params;
  size_t size = mx_dtype_size(params->dtype);
  bool whole = !mx_dtype_in(params->dtype, MX_FLOATS);
  union {
    uint64_t wholes[BLOCK];
    double reals[BLOCK];
  } block;
  for (int64_t first = begin; first < end; first += BLOCK) {
    int64_t count = MX_MIN(BLOCK, end - first);
    for (int64_t i = 0; i < count; i++) {
      int64_t steps = params->repeat == 1 ? first + i : (first + i) / params->repeat;
      if (whole)
        block.wholes[i] = params->start.whole + (uint64_t)steps * params->step.whole;
      else
        block.reals[i] = params->start.real + (double)steps * params->step.real;
    }
    mx_convert((char *)call->out[0]->data + first * size, params->dtype, &block,
               whole ? MX_INT64 : MX_FLOAT64, count);
  }
}

static int run_sequence(const mx_call *call) {
  mx_parallel_for(mx_array_size(call->out[0]), MX_GRAIN, write_range, (void *)call);
  return 0;
}

const mx_kernel mx_ref_sequence = {MX_ALL_DTYPES, .run = run_sequence};
