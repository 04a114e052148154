// Moves strides upstream. A pointwise convolution with a stride reads only some pixels. If the same
// holds for all readers of a value, the others are not computed, nor what only they would need.
#include "graph/program.h"

#include <string.h>

#include "op/kernel.h"
#include "ops/batch_norm.h"
#include "ops/convolution.h"
#include "ops/int8.h"
#include "ops/pooling.h"

enum { UNREAD, LARGEST_STRIDE = 64 };

// A stride holds for all spatial axes of channels-first images.
struct mx_thinning {
  int64_t read;  // the greatest stride that serves all readers
  int64_t made;  // the one that it is computed with
  int64_t taken; // a greater one, at which a step that works pixel by pixel takes it; or 0
  mx_array *array, *thinner;
};

// Of a convolution of channels-first images; all NULL for another call.
typedef struct {
  const mx_shape *stride, *pad, *weight;
} windows;

static windows windows_of(const mx_call *call) {
  const mx_params__convolution *real = call->params;
  const mx_params__int8_convolution *quantized = call->params;
  if (call->op == &mx_def__convolution && !real->channels_last)
    return (windows){&real->stride, &real->pad, &call->in[1]->shape};
  if (call->op == &mx_def__int8_convolution && !quantized->channels_last)
    return (windows){&quantized->stride, &quantized->pad, &call->in[2]->shape};
  return (windows){0};
}

// Whether an input has the output's pixels, and is read pixel by pixel.
static bool is_pixelwise(const mx_call *call, int input) {
  if (call->op == &mx_def__batch_norm_given)
    return input == 0 && !((const mx_params__batch_norm_given *)call->params)->channels_last;
  if (call->op == &mx_def__int8_convolution)
    return input == 1 && call->in[1] && windows_of(call).stride; // the addend
  bool same = call->op->map && !call->op->mutates && call->out_count == 1 && call->in_count;
  for (int i = 0; same && i < call->in_count; i++)
    same = call->in[i] && mx_shape_equal(&call->in[i]->shape, &call->out[0]->shape) &&
           call->in[i]->dtype == call->out[0]->dtype;
  return same;
}

// The stride at which a convolution reads its images, to give outputs that are `apart`.
static int64_t reading_stride(windows conv, int64_t apart) {
  int64_t stride = conv.stride->dim[0];
  for (int k = 0; k < conv.stride->ndim; k++)
    if (conv.stride->dim[k] != stride || conv.pad->dim[k] || conv.weight->dim[k + 2] != 1)
      return 1;
  return stride * apart <= LARGEST_STRIDE ? stride * apart : 1;
}

static void note_read(mx_thinning *value, int64_t stride) {
  value->read = value->read == UNREAD || value->read == stride ? stride : 1;
}

static bool may_thin(const mx_call *call) {
  const mx_shape *stride = windows_of(call).stride;
  bool suits = stride || is_pixelwise(call, 0);
  for (int k = 0; stride && k < stride->ndim; k++)
    suits &= stride->dim[k] <= LARGEST_STRIDE;
  return suits && mx_array_size(call->out[0]) > 0;
}

// All readers of the step's output have been seen.
static int64_t choose_stride(mx_thinning *values, const mx_call *call) {
  mx_thinning *output = &values[call->out[0]->slot];
  windows conv = windows_of(call);
  int64_t stride = output->read > 1 && may_thin(call) ? output->read : 1;
  for (int i = 0; stride > 1 && i < call->in_count; i++) {
    int64_t taken = is_pixelwise(call, i) ? values[call->in[i]->slot].taken : 0;
    stride = taken && taken != stride ? 1 : stride; // a value has only one thinner copy
  }
  for (int i = 0; i < call->in_count; i++) {
    if (!call->in[i])
      continue;
    mx_thinning *input = &values[call->in[i]->slot];
    bool pixelwise = is_pixelwise(call, i), is_convolved = i == 0 && conv.stride;
    note_read(input, pixelwise ? stride : is_convolved ? reading_stride(conv, stride) : 1);
    if (pixelwise && stride > 1)
      input->taken = stride;
  }
  return output->made = stride;
}

mx_thinning *mx_program_find_strides(mx_program *program, mx_arrays results) {
  mx_builder *b = &program->builder;
  mx_thinning *values = mx_builder_alloc(b, program->values.count, sizeof *values);
  if (b->failed || !mx_kernel_fast_enabled())
    return NULL;
  for (int i = 0; i < program->values.count; i++)
    values[i].made = 1;
  for (int i = 0; i < results.count; i++)
    note_read(&values[results.items[i]->slot], 1);
  // An input that is updated in place must not be copied early.
  for (int index = 0; index < program->steps.count; index++) {
    const mx_call *call = &program->steps.items[index].call;
    for (int i = 0; call->op->mutates && i < call->in_count; i++)
      if (call->in[i])
        values[call->in[i]->slot].taken = 1;
  }
  bool any = false;
  for (int index = program->steps.count - 1; index >= 0; index--)
    any |= choose_stride(values, &program->steps.items[index].call) > 1;
  return any ? values : NULL;
}

// The thinner copy is made at once, so that the steps that take it can be joined.
static void define(mx_builder *b, mx_thinning *value, mx_array *array) {
  value->array = value->thinner = array;
  if (value->taken <= value->made || b->failed)
    return;
  mx_shape zeros = {array->shape.ndim - 2}, ones = zeros, stride = zeros;
  for (int k = 0; k < zeros.ndim; k++) {
    ones.dim[k] = 1;
    stride.dim[k] = value->taken;
  }
  value->thinner = array->dtype == MX_INT8 || array->dtype == MX_UINT8
                       ? mx_op__int8_pool(b, array, .kernel = ones, .stride = stride, .pad = zeros)
                       : mx_op__sum_pool(b, array, .kernel = ones, .stride = stride, .pad = zeros);
}

static void replay_step(mx_builder *b, mx_thinning *values, const mx_call *call) {
  int64_t stride = values[call->out[0]->slot].made;
  mx_arrays in = mx_builder_list(b, call->in_count, NULL);
  for (int i = 0; i < in.count; i++)
    if (call->in[i])
      in.items[i] = stride > 1 && is_pixelwise(call, i) ? values[call->in[i]->slot].thinner
                                                        : values[call->in[i]->slot].array;
  const mx_shape *old = windows_of(call).stride;
  char *params = old ? mx_builder_alloc(b, 1, call->op->params_size) : NULL;
  if (params) {
    memcpy(params, call->params, call->op->params_size);
    mx_shape *moved = (mx_shape *)(params + ((const char *)old - (const char *)call->params));
    for (int k = 0; k < old->ndim && call->in[0]; k++)
      moved->dim[k] = old->dim[k] * stride / values[call->in[0]->slot].made;
  }
  mx_arrays out = mx_apply_all(b, call->op, params ? params : call->params, in);
  for (int i = 0; i < out.count && !b->failed; i++)
    define(b, &values[call->out[i]->slot], out.items[i]);
}

mx_arrays mx_program_move_strides(mx_builder *b, const mx_program *program, mx_thinning *values,
                                  mx_arrays inputs, mx_arrays results) {
  mx_arrays moved = mx_builder_list(b, results.count, NULL);
  for (int i = 0; i < inputs.count; i++)
    define(b, &values[i], inputs.items[i]);
  for (int i = 0; i < program->steps.count && !b->failed; i++) {
    mx_op_use outer = mx_op_use_set(program->steps.items[i].use);
    replay_step(b, values, &program->steps.items[i].call);
    mx_op_use_set(outer);
  }
  for (int i = 0; i < moved.count && !b->failed; i++)
    moved.items[i] = values[results.items[i]->slot].array;
  return moved;
}
