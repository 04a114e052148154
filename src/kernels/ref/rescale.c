#include "kernels/levels.h"
#include "op/kernel.h"
#include "ops/int8.h"

enum { DATA, ADDEND, SCALE, ADDEND_SCALE, SHIFT };

typedef struct {
  const mx_call *call;
  const float *scale, *shift;
  int64_t channels, stretch; // `stretch` neighbours share a channel
  float lowest;
} rescaling;

// Scales as many of `count` values, from element `first` on, as one loop can, and says how many.
MX_INLINE int64_t scale_some(const rescaling *job, float *values, int64_t first, int64_t count) {
  int64_t channel = first / job->stretch % job->channels;
  const float *scale = job->scale + channel, *shift = job->shift ? job->shift + channel : NULL;
  if (job->stretch > 1) {
    float factor = *scale, term = shift ? *shift : 0;
    count = MX_MIN(count, job->stretch - first % job->stretch);
    for (int64_t i = 0; i < count; i++)
      values[i] = values[i] * factor + term;
    return count;
  }
  count = MX_MIN(count, job->channels - channel);
  for (int64_t i = 0; i < count; i++)
    values[i] = values[i] * scale[i] + (shift ? shift[i] : 0);
  return count;
}

MX_VECTORIZED static void rescale(void *context, int64_t begin, int64_t end) {
  const rescaling *job = context;
  mx_array *const *in = job->call->in;
  float values[MX_LEVELS_RUN], others[MX_LEVELS_RUN];
  for (int64_t first = begin; first < end; first += MX_LEVELS_RUN) {
    int64_t count = MX_MIN(end - first, MX_LEVELS_RUN);
    mx_levels_load(values, in[DATA], first, count);
    for (int64_t done = 0, some = 1; done < count && some > 0; done += some)
      some = scale_some(job, values + done, first + done, count - done);
    if (in[ADDEND]) {
      float factor = *(const float *)in[ADDEND_SCALE]->data;
      mx_levels_load(others, in[ADDEND], first, count);
      for (int64_t i = 0; i < count; i++)
        values[i] += others[i] * factor;
    }
    mx_levels_store(job->call->out[0], first, values, count, job->lowest);
  }
}

static int run(const mx_call *call) {
  const mx_params__rescale *p = call->params;
  int64_t size = mx_array_size(call->in[DATA]);
  rescaling job = {call,
                   call->in[SCALE]->data,
                   p->shifted ? call->in[SHIFT]->data : NULL,
                   mx_array_size(call->in[SCALE]),
                   size,
                   isnan(p->lowest) ? -INFINITY : (float)p->lowest};
  const mx_shape *shape = &call->in[DATA]->shape;
  if (job.channels > 1)
    job.stretch = p->channels_last ? 1 : mx_shape_span(shape, 2, shape->ndim);
  mx_parallel_for(size, MX_GRAIN, rescale, &job);
  return 0;
}

const mx_kernel mx_ref_rescale = {MX_ALL_DTYPES, .run = run};
