// The position of the largest or smallest element of each line.
#include "base/threads.h"
#include "kernels/lines.h"
#include "op/kernel.h"
#include "ops/order.h"

typedef struct {
  mx_lines lines;
  bool smallest;
  const void *input;
  int64_t *positions;
} search;

#define MX_TEMPLATE "kernels/ref/extreme.tpl.h"
#define MX_TEMPLATE_INT64
#include "kernels/each_real.h"

static int run_extreme_index(const mx_call *call) {
  const mx_params__extreme_index *params = call->params;
  const mx_array *data = call->in[0];
  search job = {mx_lines_along(&data->shape, (int)params->axis), params->smallest, data->data,
                call->out[0]->data};
  mx_parallel_for(mx_array_size(call->out[0]), mx_grain_for(job.lines.length),
                  MX_BY_WIDE(data->dtype, search_lines), &job);
  return 0;
}

const mx_kernel mx_ref_extreme_index = {MX_REALS | MX_ONLY(MX_INT64), .run = run_extreme_index};
