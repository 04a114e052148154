// Counts the elements that fall between each pair of neighbouring edges.
#include <inttypes.h>
#include <string.h>

#include "op/kernel.h"

#define MX_TEMPLATE "kernels/ref/histogram.tpl.h"
#define MX_TEMPLATE_INT64
#include "kernels/each_real.h"

static int run_count_bins(const mx_call *call) {
  const mx_array *data = call->in[0];
  mx_array *counts = call->out[0];
  memset(counts->data, 0, mx_array_bytes(counts));
  return MX_BY_WIDE(data->dtype, count_bins)(data->data, mx_array_size(data), call->in[1]->data,
                                             counts->data, mx_array_size(counts));
}

const mx_kernel mx_ref_count_bins = {MX_REALS | MX_ONLY(MX_INT64), .run = run_count_bins};
