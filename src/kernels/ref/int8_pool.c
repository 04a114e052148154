// Pooling of bytes, a run of neighbouring channels at a time. Channels-first images have runs of
// one.
#include <math.h>
#include <string.h>

#include "base/threads.h"
#include "kernels/pooling_job.h"
#include "op/kernel.h"
#include "ops/int8.h"

enum { RUN = 64 };

typedef struct {
  mx_pooling job;
  int64_t lanes;
  uint8_t sign; // flipping this bit orders int8 as uint8, and adds 128
  bool maximum;
} pooling;

// `from` is the run at the image's first position.
MX_INLINE void pool_window(const pooling *self, const int64_t *window, const uint8_t *from,
                           uint8_t *to, int64_t count) {
  const mx_window_axis *axes = self->job.axes;
  mx_span spans[MX_SPATIAL];
  int64_t taps = 1;
  float divisor = 1;
  for (int k = 0; k < MX_SPATIAL; k++) {
    spans[k] = mx_pooling_span(&axes[k], window[k]);
    taps *= MX_MAX(spans[k].end - spans[k].begin, 0);
    divisor *= (float)mx_pooling_count(&axes[k], window[k], self->job.divisor);
  }
  uint8_t best[RUN], sign = self->sign;
  int64_t totals[RUN];
  if (self->maximum)
    memset(best, taps ? 0 : sign, count);
  else
    memset(totals, 0, count * sizeof *totals);
  for (int64_t z = spans[0].begin; z < spans[0].end; z++)
    for (int64_t y = spans[1].begin; y < spans[1].end; y++)
      for (int64_t x = spans[2].begin; x < spans[2].end; x++) {
        const uint8_t *tap = from + ((z * axes[1].size + y) * axes[2].size + x) * self->lanes;
        if (self->maximum)
          for (int64_t i = 0; i < count; i++)
            best[i] = MX_MAX(best[i], (uint8_t)(tap[i] ^ sign));
        else
          for (int64_t i = 0; i < count; i++)
            totals[i] += (uint8_t)(tap[i] ^ sign);
      }
  if (self->maximum)
    for (int64_t i = 0; i < count; i++)
      to[i] = best[i] ^ sign;
  else
    for (int64_t i = 0; i < count; i++)
      to[i] = (uint8_t)(int32_t)rintf((float)(totals[i] - taps * sign) / divisor);
}

MX_VECTORIZED static void pool_rows(void *context, int64_t begin, int64_t end) {
  const pooling self = *(const pooling *)context;
  const mx_window_axis *axes = self.job.axes;
  int64_t rows = axes[0].windows * axes[1].windows;
  for (int64_t row = begin; row < end; row++) {
    const uint8_t *from =
        (const uint8_t *)self.job.from + row / rows * self.job.images.area * self.lanes;
    uint8_t *to = (uint8_t *)self.job.to + row * axes[2].windows * self.lanes;
    int64_t window[MX_SPATIAL] = {row % rows / axes[1].windows, row % axes[1].windows};
    for (; window[2] < axes[2].windows; window[2]++, to += self.lanes)
      for (int64_t lane = 0; lane < self.lanes; lane += RUN)
        if (self.lanes - lane >= RUN) // a constant count keeps the run in registers
          pool_window(&self, window, from + lane, to + lane, RUN);
        else
          pool_window(&self, window, from + lane, to + lane, self.lanes - lane);
  }
}

static int run(const mx_call *call) {
  const mx_params__int8_pool *p = call->params;
  const mx_array *images = call->in[0], *pooled = call->out[0];
  pooling self = {
      {.images = mx_images_describe(&images->shape, p->channels_last),
       .divisor = strcmp(p->reduction, "padded") == 0 ? MX_DIVIDE_BY_PADDED : MX_DIVIDE_BY_INSIDE,
       .from = images->data,
       .to = pooled->data},
      .sign = images->dtype == MX_INT8 ? 128 : 0,
      .maximum = strcmp(p->reduction, "max") == 0};
  self.lanes = self.job.images.position_step;
  mx_window_describe(self.job.axes, &images->shape, &pooled->shape, p->channels_last, p->kernel.dim,
                     &p->stride, NULL, &p->pad);
  int64_t planes = self.job.images.batch * (p->channels_last ? 1 : self.job.images.channels);
  int64_t rows = planes * self.job.axes[0].windows * self.job.axes[1].windows;
  mx_parallel_for(rows, mx_grain_for(mx_array_size(images) / MX_MAX(rows, 1)), pool_rows, &self);
  return 0;
}

const mx_kernel mx_ref_int8_pool = {MX_ALL_DTYPES, .run = run};
