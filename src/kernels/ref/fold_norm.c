#include "base/threads.h"
#include "op/kernel.h"
#include "ops/int8.h"

// Three loops, so that no multiplication is fused with an addition. The rounded filters of an int8
// convolution then do not depend on the processor.
MX_VECTORIZED static int run(const mx_call *call) {
  const mx_params__fold_norm *p = call->params;
  const float *gamma = call->in[0]->data, *beta = call->in[1]->data, *mean = call->in[2]->data;
  const float *variance = call->in[3]->data, *bias = p->biased ? call->in[4]->data : NULL;
  float *restrict factor = call->out[0]->data, *restrict term = call->out[1]->data;
  int64_t count = mx_array_size(call->out[0]);
  bool fix_gamma = p->fix_gamma;
  double eps = p->eps;
  for (int64_t i = 0; i < count; i++)
    factor[i] = (float)((fix_gamma ? 1.0 : gamma[i]) / sqrt(variance[i] + eps));
  for (int64_t i = 0; i < count; i++)
    term[i] = factor[i] * ((bias ? bias[i] : 0) - mean[i]);
  for (int64_t i = 0; i < count; i++)
    term[i] += beta[i];
  return 0;
}

const mx_kernel mx_ref_fold_norm = {MX_ONLY(MX_FLOAT32), .run = run};
