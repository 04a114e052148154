#include "kernels/pooling.h"

#include <string.h>

#include "ops/pooling.h"

static mx_pooling lay_out(const mx_call *call, const mx_shape *kernel, const mx_shape *stride,
                          const mx_shape *pad, bool channels_last, const char *divisor) {
  bool transposed = call->op == &mx_def__sum_pool_transposed;
  const mx_shape *images = &(transposed ? call->out[0] : call->in[0])->shape;
  const mx_shape *pooled = &(transposed ? call->in[0] : call->out[0])->shape;
  mx_pooling job = {.images = mx_images_describe(images, channels_last),
                    .pooled = mx_images_describe(pooled, channels_last),
                    .divisor = strcmp(divisor, "padded") == 0   ? MX_DIVIDE_BY_PADDED
                               : strcmp(divisor, "inside") == 0 ? MX_DIVIDE_BY_INSIDE
                                                                : MX_DIVIDE_BY_ONE,
                    .channels_last = channels_last,
                    .transposed = transposed,
                    .from = call->in[0]->data,
                    .to = call->out[0]->data,
                    .positions = call->out_count > 1 ? call->out[1]->data : NULL};
  mx_window_describe(job.axes, images, pooled, channels_last, kernel->dim, stride, NULL, pad);
  return job;
}

mx_pooling mx_pooling_describe(const mx_call *call) {
  if (call->op == &mx_def__max_pool) {
    const mx_params__max_pool *p = call->params;
    return lay_out(call, &p->kernel, &p->stride, &p->pad, p->channels_last, "one");
  }
  if (call->op == &mx_def__sum_pool) {
    const mx_params__sum_pool *p = call->params;
    return lay_out(call, &p->kernel, &p->stride, &p->pad, p->channels_last, p->divisor);
  }
  const mx_params__sum_pool_transposed *p = call->params;
  return lay_out(call, &p->kernel, &p->stride, &p->pad, p->channels_last, p->divisor);
}

bool mx_pooling_is_global(const mx_pooling *job) {
  bool global = true;
  for (const mx_window_axis *axis = job->axes; axis < job->axes + MX_SPATIAL; axis++)
    global &= axis->windows == 1 && axis->taps - axis->pad >= axis->size;
  return global;
}
