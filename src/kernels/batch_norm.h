// The operands of a call of _batch_norm or _batch_norm_given, for their kernels.
#pragma once

#include "kernels/window.h"
#include "op/kernel.h"
#include "ops/batch_norm.h"

typedef struct {
  mx_images images;
  double eps;
  bool from_batch; // the kernel writes `mean` and `variance`
  const void *data, *gamma, *beta;
  void *mean, *variance, *output;
} mx_batch_norm;

static inline mx_batch_norm mx_batch_norm_describe(const mx_call *call) {
  const mx_params__batch_norm *own = call->params;
  const mx_params__batch_norm_given *given = call->params;
  bool from_batch = call->op == &mx_def__batch_norm;
  bool channels_last = from_batch ? own->channels_last : given->channels_last;
  return (mx_batch_norm){.images = mx_images_describe(&call->in[0]->shape, channels_last),
                         .eps = from_batch ? own->eps : given->eps,
                         .from_batch = from_batch,
                         .data = call->in[0]->data,
                         .gamma = call->in[1]->data,
                         .beta = call->in[2]->data,
                         .mean = (from_batch ? call->out[1] : call->in[3])->data,
                         .variance = (from_batch ? call->out[2] : call->in[4])->data,
                         .output = call->out[0]->data};
}
