// Zeroes arrays in place.
#include <string.h>

#include "base/threads.h"
#include "op/kernel.h"

static void zero_bytes(void *memory, int64_t begin, int64_t end) {
  memset((char *)memory + begin, 0, end - begin);
}

// The hidden output is there because a call without one would never run.
static int run(const mx_call *call) {
  for (int i = 0; i < call->in_count; i++)
    mx_parallel_for((int64_t)mx_array_bytes(call->in[i]), 16 * (int64_t)MX_GRAIN, zero_bytes,
                    call->in[i]->data);
  *(bool *)call->out[0]->data = true;
  return 0;
}

const mx_kernel mx_ref_reset = {MX_ALL_DTYPES, .run = run};
