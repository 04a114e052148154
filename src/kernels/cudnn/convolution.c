// Convolution and its two transposes on cuDNN, summed in float32 or float64.
#include "kernels/convolution.h"

#include <limits.h>

#include "kernels/cudnn/graph.h"
#include "kernels/strided.h"
#include "ops/broadcast.h"

extern const mx_kernel mx_cuda_map;

// cuDNN's names for the parts of the operation that makes each operand.
#define NAME(direction, part) CUDNN_ATTR_OPERATION_CONVOLUTION_##direction##_##part
#define NAMES(direction, images, weight, features) \
  {NAME(direction, images), NAME(direction, weight), NAME(direction, features)}, \
      NAME(direction, CONV_DESC), NAME(direction, ALPHA), NAME(direction, BETA)
static const struct {
  cudnnBackendDescriptorType_t type;
  cudnnBackendAttributeName_t operands[MX_CONV_OPERANDS], windows, alpha, beta;
} operations[MX_CONV_OPERANDS] = {
    [MX_CONV_IMAGES] = {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
                        NAMES(BWD_DATA, DX, W, DY)},
    [MX_CONV_WEIGHT] = {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
                        NAMES(BWD_FILTER, X, DW, DY)},
    [MX_CONV_FEATURES] = {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
                          NAMES(FORWARD, X, W, Y)}};

static cudnnBackendDescriptor_t describe_windows(mx_cudnn_graph *graph, const mx_convolution *job,
                                                 mx_dtype dtype) {
  int64_t count = MX_MAX(job->spatial_count, 2);
  int64_t stride[MX_SPATIAL], dilate[MX_SPATIAL], pad[MX_SPATIAL];
  for (int k = 0; k < count; k++) {
    const mx_window_axis *axis = &job->axes[MX_SPATIAL - count + k];
    stride[k] = axis->stride;
    dilate[k] = axis->dilate;
    pad[k] = axis->pad;
  }
  cudnnDataType_t arithmetic = mx_cudnn_type(mx_dtype_wide(dtype));
  cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
  return MX_CUDNN_DESCRIBE(
      graph, CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR,
      {CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, 1, &arithmetic},
      {CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, 1, &mode},
      {CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, 1, &count},
      {CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64, count, pad},
      {CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64, count, pad},
      {CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64, count, dilate},
      {CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64, count, stride});
}

// cuDNN wants the weight in the layout of the images, and finds the groups from its shape.
static mx_cudnn_layout layout_of(const mx_convolution *job, mx_conv_operand which) {
  mx_shape shape = job->arrays[which]->shape;
  if (which == MX_CONV_WEIGHT && job->channels_last) {
    for (int axis = 1; axis < shape.ndim - 1; axis++)
      shape.dim[axis] = shape.dim[axis + 1];
    shape.dim[shape.ndim - 1] = job->group_channels;
  }
  return mx_cudnn_layout_of(&shape, job->channels_last);
}

static cudnnBackendDescriptor_t describe(mx_cudnn_graph *graph, const mx_convolution *job,
                                         mx_dtype dtype) {
  cudnnBackendAttributeType_t factor = dtype == MX_FLOAT64 ? CUDNN_TYPE_DOUBLE : CUDNN_TYPE_FLOAT;
  cudnnBackendDescriptor_t windows = describe_windows(graph, job, dtype), tensors[MX_CONV_OPERANDS];
  mx_cudnn_attribute parts[MX_CONV_OPERANDS + 3] = {
      [MX_CONV_OPERANDS] = {operations[job->result].windows, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                            (const void *)&windows},
      {operations[job->result].alpha, factor, 1, mx_cudnn_factor(dtype, 1)},
      {operations[job->result].beta, factor, 1, mx_cudnn_factor(dtype, 0)}};
  for (int which = 0; which < MX_CONV_OPERANDS; which++) {
    tensors[which] = mx_cudnn_graph_tensor(graph, which, layout_of(job, which), dtype);
    parts[which] =
        (mx_cudnn_attribute){operations[job->result].operands[which], CUDNN_TYPE_BACKEND_DESCRIPTOR,
                             1, (const void *)&tensors[which]};
  }
  return mx_cudnn_describe(graph, operations[job->result].type, parts, MX_COUNT(parts));
}

static bool accepts(const mx_call *call) {
  mx_convolution job = mx_convolution_describe(call);
  bool moderate = true;
  for (const mx_window_axis *axis = job.axes; axis < job.axes + MX_SPATIAL; axis++)
    moderate &= axis->size + 2 * axis->pad + axis->stride + axis->dilate < INT_MAX;
  return moderate && mx_cudnn_accepts(call);
}

static mx_object *prepare(const mx_call *call) {
  mx_convolution job = mx_convolution_describe(call);
  mx_dtype dtype = call->out[0]->dtype;
  mx_cudnn_graph *graph = mx_cudnn_graph_new();
  if (graph && mx_cudnn_graph_plan(graph, describe(graph, &job, dtype), dtype))
    return &graph->object;
  mx_release(graph);
  return NULL;
}

static bool is_reordered(const mx_convolution *job, mx_conv_operand which) {
  return which == MX_CONV_WEIGHT && job->channels_last && job->taps > 1 && job->group_channels > 1;
}

// Copies an input to where cuDNN reads it, or the result from where cuDNN wrote it.
static int copy_staged(const mx_convolution *job, mx_conv_operand which, void *staged) {
  const mx_array *array = job->arrays[which];
  int64_t channels = is_reordered(job, which) ? job->group_channels : 1;
  int64_t taps = is_reordered(job, which) ? job->taps : 1, filter = channels * taps;
  int64_t filters = mx_array_size(array) / filter;
  size_t size = mx_dtype_size(array->dtype);
  if (which == job->result)
    return mx_strided_copy(array->device, &MX_SHAPE(filters, channels, taps), size, array->data,
                           (int64_t[]){filter, taps, 1}, staged, (int64_t[]){filter, 1, channels});
  return mx_strided_copy(array->device, &MX_SHAPE(filters, taps, channels), size, staged,
                         (int64_t[]){filter, channels, 1}, array->data,
                         (int64_t[]){filter, 1, taps});
}

static int add_bias(const mx_convolution *job) {
  mx_array *features = job->arrays[MX_CONV_FEATURES], bias = *job->bias;
  bias.shape.ndim = job->channels_last ? 1 : 1 + job->spatial_count;
  for (int axis = 1; axis < bias.shape.ndim; axis++)
    bias.shape.dim[axis] = 1;
  return mx_cuda_map.run(
      &(mx_call){&mx_def_broadcast_add, NULL, (mx_array *[]){features, &bias}, &features, 2, 1});
}

static int run(const mx_call *call) {
  mx_convolution job = mx_convolution_describe(call);
  void *addresses[MX_CONV_OPERANDS];
  for (mx_conv_operand which = 0; which < MX_CONV_OPERANDS; which++) {
    addresses[which] = job.arrays[which]->data;
    if (is_reordered(&job, which) || (uintptr_t)addresses[which] % MX_CUDNN_ALIGNMENT)
      MX_TRY(!(addresses[which] = mx_scratch(mx_array_bytes(job.arrays[which]))) ||
             (which != job.result && copy_staged(&job, which, addresses[which])));
  }
  bool refused;
  MX_TRY(mx_cudnn_graph_run((mx_cudnn_graph *)call->state, addresses, &refused));
  if (refused)
    return mx_cuda_convolution.run(call);
  if (addresses[job.result] != call->out[0]->data)
    MX_TRY(copy_staged(&job, job.result, addresses[job.result]));
  return job.bias ? add_bias(&job) : 0;
}

const mx_kernel mx_cudnn_convolution = {MX_FLOATS, accepts, prepare, run, MX_ON_GPU};
