// Zero mean and unit variance, a line at a time, computed in float64.
#include <math.h>

#include "base/threads.h"
#include "kernels/lines.h"
#include "op/kernel.h"
#include "ops/normalization.h"

#define MX_TEMPLATE "kernels/ref/standardize.tpl.h"
#include "kernels/each_real.h"

static int run(const mx_call *call) {
  const mx_params__standardize *params = call->params;
  mx_lines lines = mx_lines_along(&call->in[0]->shape, (int)params->axis);
  mx_parallel_for(mx_lines_count(&lines), mx_grain_for(8 * lines.length),
                  MX_BY_REAL(call->in[0]->dtype, standardize_lines), (void *)call);
  return 0;
}

const mx_kernel mx_ref_standardize = {MX_REALS, .run = run};
