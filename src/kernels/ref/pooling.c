#include "kernels/pooling.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/threads.h"
#include "ops/pooling.h"

// The elements that one window covers, and what their sum is divided by.
typedef struct {
  mx_span z, y, x;
  int64_t divisor;
} box;

static box box_of(const mx_pooling *job, int64_t window) {
  const mx_window_axis *z = job->axes, *y = z + 1, *x = z + 2;
  int64_t i = window / x->windows / y->windows, j = window / x->windows % y->windows;
  int64_t k = window % x->windows;
  return (box){mx_pooling_span(z, i), mx_pooling_span(y, j), mx_pooling_span(x, k),
               mx_pooling_count(z, i, job->divisor) * mx_pooling_count(y, j, job->divisor) *
                   mx_pooling_count(x, k, job->divisor)};
}

// Runs the next statement with `position` at each element of a box, in row-major order.
#define FOR_EACH_POSITION(job, covered) \
  for (int64_t i = (covered).z.begin; i < (covered).z.end; i++) \
    for (int64_t j = (covered).y.begin; j < (covered).y.end; j++) \
      for (int64_t row = (i * (job)->axes[1].size + j) * (job)->axes[2].size, \
                   position = row + (covered).x.begin; \
           position < row + (covered).x.end; position++)

// A call of _pool_gather or _pool_scatter. `chosen` describes the positions and their elements.
typedef struct {
  mx_images images, chosen;
  bool scatters;
  const int32_t *positions;
  const void *from;
  void *to;
} selection;

#define MX_TEMPLATE "kernels/ref/pooling.tpl.h"
#define MX_TEMPLATE_INT64
#include "kernels/each_real.h"

static int run_on_planes(const mx_call *call, mx_range_task *task) {
  mx_pooling job = mx_pooling_describe(call);
  if (job.transposed)
    memset(job.to, 0, mx_array_bytes(call->out[0]));
  mx_parallel_for(job.images.batch * job.images.channels, mx_grain_for(job.images.area * 4), task,
                  &job);
  return 0;
}

static int run_max(const mx_call *call) {
  return run_on_planes(call, MX_BY_WIDE(call->out[0]->dtype, max_planes));
}

static int run_sum(const mx_call *call) {
  return run_on_planes(call, MX_BY_WIDE(call->out[0]->dtype, sum_planes));
}

static int run_select(const mx_call *call) {
  bool scatters = call->op == &mx_def__pool_scatter;
  bool last = scatters ? ((const mx_params__pool_scatter *)call->params)->channels_last
                       : ((const mx_params__pool_gather *)call->params)->channels_last;
  selection job = {mx_images_describe(&(scatters ? call->out[0] : call->in[0])->shape, last),
                   mx_images_describe(&call->in[1]->shape, last),
                   scatters,
                   call->in[1]->data,
                   call->in[0]->data,
                   call->out[0]->data};
  if (!last) { // each channel is then an image of its own, which stays in the cache
    job.images.batch = job.chosen.batch *= job.chosen.channels;
    job.images.channels = job.chosen.channels = 1;
  }
  mx_parallel_for(job.images.batch, mx_grain_for(job.images.channels * job.images.area),
                  MX_BY_WIDE(call->out[0]->dtype, select_images), &job);
  return 0;
}

const mx_kernel mx_ref_max_pool = {MX_REALS | MX_ONLY(MX_INT64), .run = run_max};
const mx_kernel mx_ref_sum_pool = {MX_REALS | MX_ONLY(MX_INT64), .run = run_sum};
const mx_kernel mx_ref_pool_select = {MX_REALS | MX_ONLY(MX_INT64), .run = run_select};
