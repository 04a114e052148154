// The jobs of the sampling operators' calls.
#pragma once

#include "kernels/sampling.h"
#include "op/kernel.h"
#include "ops/sampling.h"

static inline mx_sampling_job mx_sampling_between(const mx_array *images, const mx_array *values,
                                                  const mx_array *image) {
  const int64_t *size = images->shape.dim;
  return (mx_sampling_job){size[0],      size[1],      size[2],    size[3], mx_array_size(image),
                           images->data, values->data, image->data};
}

// The two operators' parameters begin alike, but are of different types.
#define MX_DESCRIBE_SAMPLES(job, call, params) \
  ((job).y = (call)->in[2]->data, (job).x = (call)->in[3]->data, \
   (job).extent = (params)->regions ? (call)->in[4]->data : NULL, (job).ratio = (params)->ratio, \
   (job).extend = (params)->extend, (job).slope_y = (params)->slope_y, \
   (job).slope_x = (params)->slope_x)

static inline mx_sampling_job mx_sampling_describe(const mx_call *call) {
  const mx_params__interpolate *params = call->params;
  mx_sampling_job job = mx_sampling_between(call->in[0], call->out[0], call->in[1]);
  MX_DESCRIBE_SAMPLES(job, call, params);
  return job;
}

static inline mx_sampling_job mx_sampling_describe_transposed(const mx_call *call) {
  const mx_params__interpolate_transposed *params = call->params;
  mx_sampling_job job = mx_sampling_between(call->out[0], call->in[0], call->in[1]);
  MX_DESCRIBE_SAMPLES(job, call, params);
  job.transposed = true;
  return job;
}

static inline mx_sampling_job mx_sampling_describe_maximum(const mx_call *call) {
  mx_sampling_job job = mx_sampling_between(call->in[0], call->out[0], call->in[1]);
  job.extent = call->in[2]->data;
  job.positions = call->out[1]->data;
  return job;
}
