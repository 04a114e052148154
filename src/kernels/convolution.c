#include "kernels/convolution.h"

#include "ops/convolution.h"

typedef struct {
  const mx_shape *stride, *dilate, *pad;
  int64_t groups;
  bool channels_last;
} geometry;

#define GEOMETRY(params) \
  ((geometry){&(params)->stride, &(params)->dilate, &(params)->pad, (params)->groups, \
              (params)->channels_last})

// Says which array is which operand.
static geometry assign_operands(mx_convolution *job, const mx_call *call) {
  mx_array *first = call->in[0], *second = call->in[1], *result = call->out[0];
  if (call->op == &mx_def__convolution) {
    *job = (mx_convolution){MX_CONV_FEATURES, {first, second, result}, call->in[2]};
    return GEOMETRY((const mx_params__convolution *)call->params);
  }
  if (call->op == &mx_def__convolution_transposed) {
    *job = (mx_convolution){MX_CONV_IMAGES, {result, second, first}};
    return GEOMETRY((const mx_params__convolution_transposed *)call->params);
  }
  *job = (mx_convolution){MX_CONV_WEIGHT, {first, result, second}};
  return GEOMETRY((const mx_params__convolution_weight *)call->params);
}

mx_convolution mx_convolution_describe(const mx_call *call) {
  mx_convolution job;
  geometry given = assign_operands(&job, call);
  const mx_shape *images = &job.arrays[MX_CONV_IMAGES]->shape;
  const mx_shape *weight = &job.arrays[MX_CONV_WEIGHT]->shape;
  const mx_shape *features = &job.arrays[MX_CONV_FEATURES]->shape;
  job.images = mx_images_describe(images, given.channels_last);
  job.features = mx_images_describe(features, given.channels_last);
  job.groups = given.groups;
  job.group_channels = weight->dim[1];
  job.group_filters = weight->dim[0] / given.groups;
  job.taps = mx_shape_span(weight, 2, weight->ndim);
  job.channels_last = given.channels_last;
  job.spatial_count = weight->ndim - 2;
  mx_window_describe(job.axes, images, features, given.channels_last, weight->dim + 2, given.stride,
                     given.dilate, given.pad);
  return job;
}

mx_tap_reach mx_convolution_reach(const mx_convolution *job, int64_t tap) {
  mx_tap_reach reach;
  int64_t counts[MX_SPATIAL];
  for (int k = MX_SPATIAL - 1; k >= 0; tap /= job->axes[k--].taps) {
    reach.tap[k] = tap % job->axes[k].taps;
    reach.windows[k] = mx_window_reach(&job->axes[k], reach.tap[k]);
    counts[k] = reach.windows[k].end - reach.windows[k].begin;
  }
  reach.length = counts[2];
  reach.lines = reach.length ? counts[0] * counts[1] : 0;
  return reach;
}

mx_tap_line mx_convolution_line(const mx_convolution *job, const mx_tap_reach *reach,
                                int64_t line) {
  int64_t height = reach->windows[1].end - reach->windows[1].begin;
  int64_t offsets[MX_SPATIAL] = {line / height, line % height, 0};
  mx_tap_line first = {0, 0};
  for (int k = 0; k < MX_SPATIAL; k++) {
    const mx_window_axis *axis = &job->axes[k];
    int64_t window = reach->windows[k].begin + offsets[k];
    first.window = first.window * axis->windows + window;
    first.position = first.position * axis->size + mx_window_position(axis, window, reach->tap[k]);
  }
  return first;
}
