#include "kernels/matmul.h"

#include "base/threads.h"

#define MX_TEMPLATE "kernels/ref/matmul.tpl.h"
#define MX_TEMPLATE_INT64
#include "kernels/each_real.h"

static int run(const mx_call *call) {
  mx_matmul job = mx_matmul_describe(call);
  mx_parallel_for(job.batch * job.rows, mx_grain_for(job.columns * job.depth),
                  MX_BY_WIDE(job.dtype, multiply_rows), &job);
  return 0;
}

const mx_kernel mx_ref_matmul = {MX_REALS | MX_ONLY(MX_INT64), .run = run};
