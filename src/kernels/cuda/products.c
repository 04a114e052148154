// Matrix products and convolutions for the calls that cuBLAS and cuDNN do not take.
#include <string.h>

#include "kernels/convolution.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/libraries.h"
#include "kernels/cuda/products_job.h"
#include "kernels/matmul.h"

static int run_matmul(const mx_call *call) {
  mx_matmul sizes = mx_matmul_describe(call);
  mx_matmul_job job = {sizes.lhs,
                       sizes.rhs,
                       sizes.product,
                       mx_array_size(call->out[0]),
                       sizes.rows,
                       sizes.columns,
                       sizes.depth,
                       .row_step = sizes.transpose_a ? 1 : sizes.depth,
                       .lhs_depth_step = sizes.transpose_a ? sizes.rows : 1,
                       .column_step = sizes.transpose_b ? sizes.depth : 1,
                       .rhs_depth_step = sizes.transpose_b ? 1 : sizes.columns};
  return mx_cuda_launch(mx_cuda_grid_for(job.count), &job, "products.cu", "matmul<%s>",
                        mx_dtype_name(sizes.dtype));
}

static int run_convolution(const mx_call *call) {
  static const char *const names[] = {"convolve_images", "convolve_weight", "convolve_features"};
  mx_convolution sizes = mx_convolution_describe(call);
  mx_convolution_job job = {sizes.arrays[MX_CONV_IMAGES]->data,
                            sizes.arrays[MX_CONV_WEIGHT]->data,
                            sizes.arrays[MX_CONV_FEATURES]->data,
                            sizes.bias ? sizes.bias->data : NULL,
                            mx_array_size(call->out[0]),
                            sizes.group_channels,
                            sizes.group_filters,
                            sizes.taps,
                            sizes.images,
                            sizes.features};
  memcpy(job.axes, sizes.axes, sizeof job.axes);
  mx_cuda_grid grid = mx_cuda_grid_for(job.count);
  if (sizes.result == MX_CONV_WEIGHT) {
    grid = mx_cuda_grid_for(sizes.features.batch * sizes.features.area);
    grid.blocks[0] = mx_cuda_blocks(job.count);
  }
  return mx_cuda_launch(grid, &job, "products.cu", "%s<%s>", names[sizes.result],
                        mx_dtype_name(call->out[0]->dtype));
}

const mx_kernel mx_cuda_matmul = {MX_ALL_DTYPES, .run = run_matmul, MX_ON_GPU};
const mx_kernel mx_cuda_convolution = {MX_FLOATS, .run = run_convolution, MX_ON_GPU};
