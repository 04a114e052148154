// A csr matrix, transposed or not, times a dense one. Each output is added up in one order,
// whatever the number of threads.
#include <string.h>

#include "base/threads.h"
#include "kernels/csr.h"
#include "op/kernel.h"
#include "ops/sparse_products.h"

typedef struct {
  const void *values, *dense;
  const int64_t *columns, *starts;
  void *out;
  int64_t rows, width; // of the csr matrix, and of the output
  uint64_t depth;      // the csr matrix's columns
} product;

// Threads share out the values and the rows together, counted as one range.
static int64_t row_at(const product *job, int64_t work) {
  int64_t low = 0, high = job->rows;
  while (low < high) {
    int64_t middle = low + (high - low) / 2;
    if (job->starts[middle] + middle < work)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

#define MX_TEMPLATE "kernels/ref/csr_matmul.tpl.h"
#define MX_TEMPLATE_INT64
#include "kernels/each_real.h"

static int run(const mx_call *call) {
  const mx_params__csr_matmul *params = call->params;
  const mx_array *dense = call->in[3], *out = call->out[0];
  int64_t count = mx_array_size(call->in[0]);
  MX_TRY(mx_check_indptr(call->in[2], count));
  bool transposed = params->columns != MX_NONE;
  product job = {
      call->in[0]->data, dense->data,
      call->in[1]->data, call->in[2]->data,
      out->data,         mx_array_size(call->in[2]) - 1,
      out->shape.dim[1], transposed ? params->columns : dense->shape.dim[params->transpose_b]};
  if (transposed && job.width == 1)
    MX_BY_WIDE(out->dtype, spread_column)(&job);
  else if (transposed) // each thread reads all of the matrix, which only wide rows repay
    mx_parallel_for(params->columns,
                    job.width >= 8 && count > mx_grain_for(job.width) ? 1 : INT64_MAX,
                    MX_BY_WIDE(out->dtype, spread_rows), &job);
  else
    mx_parallel_for(count + job.rows, mx_grain_for(job.width),
                    params->transpose_b || job.width == 1 ? MX_BY_WIDE(out->dtype, dot_rows)
                                                          : MX_BY_WIDE(out->dtype, combine_rows),
                    &job);
  return 0;
}

const mx_kernel mx_ref_csr_matmul = {MX_REALS | MX_ONLY(MX_INT64), .run = run};
