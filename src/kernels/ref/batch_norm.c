#include "kernels/batch_norm.h"

#include <math.h>

#include "base/threads.h"

// Runs the next statement with `at` as the offset of each element of a channel.
#define FOR_EACH_ELEMENT(images, channel) \
  for (int64_t image = 0; (images)->area && image < (images)->batch; image++) \
    for (int64_t position = 0, at = mx_images_plane(images, image, channel); \
         position < (images)->area; position++, at += (images)->position_step)

#define MX_TEMPLATE "kernels/ref/batch_norm.tpl.h"
#include "kernels/each_real.h"

static int run(const mx_call *call) {
  mx_batch_norm job = mx_batch_norm_describe(call);
  mx_parallel_for(job.images.channels, mx_grain_for(job.images.batch * job.images.area),
                  MX_BY_REAL(call->out[0]->dtype, normalise_channels), &job);
  return 0;
}

const mx_kernel mx_ref_batch_norm = {MX_REALS, .run = run};
