#include "kernels/cuda/boxes_job.h"
#include "kernels/cuda/launch.h"
#include "ops/detection.h"

enum { WARP = 32 };

static int run(const mx_call *call) {
  const mx_params__surviving_boxes *params = call->params;
  const mx_array *corners = call->in[0];
  mx_boxes_job job = {corners->data,          call->in[1]->data,     call->in[2]->data,
                      call->out[0]->data,     corners->shape.dim[0], corners->shape.dim[1],
                      params->overlap_thresh, params->limit};
  mx_cuda_grid grid = {{mx_cuda_blocks(job.images)},
                       {MX_MAX(mx_cuda_side(job.count, MX_BOX_THREADS), WARP)}};
  return mx_cuda_launch(grid, &job, "boxes.cu", "surviving_boxes<%s>",
                        mx_dtype_name(corners->dtype));
}

const mx_kernel mx_cuda_surviving_boxes = {MX_FLOATS, .run = run, MX_ON_GPU};
