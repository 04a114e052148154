// Linear recurrences that share a sequence of steps: each step advances the one that it marks.
#include <inttypes.h>

#include "op/kernel.h"
#include "ops/contrib.h"

#define MX_TEMPLATE "kernels/ref/recurrence.tpl.h"
#include "kernels/each_real.h"

static int run_marked_recurrence(const mx_call *call) {
  const int64_t *marks = call->in[2]->data;
  int64_t kinds = call->in[3]->shape.dim[1];
  for (int64_t i = 0, count = mx_array_size(call->in[2]); i < count; i++)
    if (marks[i] < 0 || marks[i] >= kinds)
      return mx_fail("marks holds %" PRId64 ", but there are only %" PRId64 " marks, from 0",
                     marks[i], kinds);
  MX_BY_REAL(call->in[0]->dtype, advance)(call);
  return 0;
}

const mx_kernel mx_ref_marked_recurrence = {MX_REALS, .run = run_marked_recurrence};
