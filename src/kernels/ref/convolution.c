#include "kernels/convolution.h"

#include <string.h>

#include "base/threads.h"

#define MX_TEMPLATE "kernels/ref/convolution.tpl.h"
#include "kernels/each_real.h"

static int run(const mx_call *call) {
  mx_convolution job = mx_convolution_describe(call);
  const mx_array *result = call->out[0];
  memset(result->data, 0, mx_array_bytes(result));
  int64_t planes = job.result == MX_CONV_FEATURES ? job.features.batch * job.features.channels
                   : job.result == MX_CONV_IMAGES ? job.images.batch * job.images.channels
                                                  : job.features.channels * job.group_channels;
  mx_parallel_for(planes, mx_grain_for(job.features.area), MX_BY_REAL(result->dtype, fill_planes),
                  &job);
  return 0;
}

const mx_kernel mx_ref_convolution = {MX_REALS, .run = run};
