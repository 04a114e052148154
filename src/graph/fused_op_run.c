// What a fused operator computes. A float one is its subgraph, whose steps a plan joins as it does
// any others. A quantized one is one call of the int8 convolution wherever that can finish it.
#include <string.h>

#include "graph/fused_op.h"
#include "graph/program.h"
#include "ops/attention.h"
#include "ops/batch_norm.h"
#include "ops/broadcast.h"
#include "ops/convolution.h"
#include "ops/core.h"
#include "ops/elementwise.h"
#include "ops/int8.h"
#include "ops/nn.h"
#include "ops/quantization.h"
#include "ops/quantized_layers.h"
#include "ops/shape.h"

typedef struct {
  mx_builder *b;
  const mx_fused_op *self;
  mx_array *const *in, *const *ranges;
  mx_array *low, *high, *output_scale; // unless the output is int32
} layer;

static mx_array *peak_of(const layer *job, int64_t range) {
  return mx_fn_range_peak(job->b, job->ranges[2 * range], job->ranges[2 * range + 1]);
}

static mx_array *scale_of(const layer *job, const mx_array *levels, int64_t range) {
  return mx_fn_range_scale(job->b, levels->dtype, job->ranges[2 * range],
                           job->ranges[2 * range + 1]);
}

static void set_symmetric_range(layer *job, mx_array *peak) {
  job->low = mx_op_negative(job->b, peak);
  job->high = peak;
}

// A clip from 0 is a ReLU where the output saturates before the clip's top.
static bool is_relu(const mx_fused_op *self, const mx_node *node) {
  if (node->op == &mx_def_clip) {
    const mx_params_clip *p = node->params;
    return self->dtype == MX_UINT8 && p->a_min.real == 0 && p->a_max.real >= self->high;
  }
  return node->op == &mx_def_relu ||
         (node->op == &mx_def_Activation &&
          strcmp(((const mx_params_Activation *)node->params)->act_type, "relu") == 0);
}

static mx_array *activate(mx_builder *b, const mx_node *node, mx_array *real) {
  if (!node)
    return real;
  mx_arrays in = mx_builder_list(b, node->input_count, NULL);
  if (in.count)
    in.items[0] = real;
  mx_arrays out = mx_apply_all(b, node->op, node->params, in);
  return b->failed ? &mx_placeholder : out.items[0];
}

// A file may hold a weight as broadcast_mul(Cast(levels), step), with a step for each filter. In a
// plan this gives the levels, so that the weight is never expanded, and its packed form is kept.
static mx_array *stored_levels(mx_builder *b, mx_array *weight, mx_array **step) {
  const mx_call *product = mx_program_maker(b, weight);
  if (!product || product->op != &mx_def_broadcast_mul)
    return weight;
  const mx_call *cast = mx_program_maker(b, product->in[0]);
  const mx_shape *steps = &product->in[1]->shape;
  if (!cast || cast->op != &mx_def_Cast || cast->in[0]->dtype != MX_INT8 ||
      !mx_shape_equal(&cast->in[0]->shape, &weight->shape) || steps->ndim != weight->shape.ndim ||
      steps->dim[0] != weight->shape.dim[0] || mx_shape_size(steps) != steps->dim[0])
    return weight;
  mx_array *levels = cast->in[0]; // a new step may move the calls
  *step = mx_fn_view(b, product->in[1], MX_SHAPE(steps->dim[0]));
  return levels;
}

// The operands of _int8_convolution.
enum { DATA, ADDEND, WEIGHT, STEP, FACTOR, BIAS, DATA_SCALE, ADDEND_SCALE, OUTPUT_SCALE, OPERANDS };

static void take_weight(const layer *job, mx_array **operands, mx_params__int8_convolution *p) {
  mx_builder *b = job->b;
  const mx_fused_op *self = job->self;
  operands[DATA_SCALE] = scale_of(job, job->in[0], 0);
  operands[WEIGHT] = job->in[1];
  if (self->biased)
    operands[BIAS] = mx_fn_view(b, job->in[2], MX_SHAPE(job->in[1]->shape.dim[0]));
  if (!self->real_weight) {
    operands[DATA_SCALE] =
        mx_op_broadcast_mul(b, operands[DATA_SCALE], scale_of(job, job->in[1], 1));
    if (self->biased)
      operands[BIAS] = mx_op_round(b, mx_fn_bias_in_sums(b, operands[BIAS], job->ranges[4],
                                                         job->ranges[5], operands[DATA_SCALE]));
    return;
  }
  p->weights = self->dtype == MX_INT32 ? "whole" : "by_filter";
  operands[WEIGHT] = stored_levels(b, job->in[1], &operands[STEP]);
  if (!self->norm)
    return;
  const mx_params_BatchNorm *norm = self->norm->params;
  mx_array *const *vectors = job->in + 2 + self->biased; // gamma, beta, mean, variance
  mx_arrays folded =
      mx_op__fold_norm(b, vectors[0], vectors[1], vectors[2], vectors[3], operands[BIAS],
                       .eps = norm->eps, .fix_gamma = norm->fix_gamma, .biased = self->biased);
  operands[FACTOR] = b->failed ? NULL : folded.items[0];
  operands[BIAS] = b->failed ? NULL : folded.items[1];
}

static void take_geometry(const layer *job, mx_array **operands, mx_params__int8_convolution *p) {
  mx_builder *b = job->b;
  if (job->self->kind == MX_FUSED_DENSE) {
    const mx_params_FullyConnected *dense = job->self->product->params;
    const mx_shape *weight = &job->in[1]->shape;
    operands[DATA] = mx_fn_rows_as_image(b, job->in[0], dense->flatten);
    operands[WEIGHT] = mx_fn_view(b, operands[WEIGHT], MX_SHAPE(weight->dim[0], weight->dim[1], 1));
    p->channels_last = true;
    return;
  }
  const mx_params_Convolution *conv = job->self->product->params;
  operands[DATA] = job->in[0];
  p->stride = mx_fn_per_axis(b, "stride", conv->stride, conv->kernel.ndim, 1);
  p->dilate = mx_fn_per_axis(b, "dilate", conv->dilate, conv->kernel.ndim, 1);
  p->pad = mx_fn_per_axis(b, "pad", conv->pad, conv->kernel.ndim, 0);
  p->groups = conv->num_group;
}

static mx_array *apply_layer(layer *job) {
  mx_builder *b = job->b;
  const mx_fused_op *self = job->self;
  mx_array *operands[OPERANDS] = {0}, *one = mx_fn_one_float(b, 1);
  mx_params__int8_convolution p = {MX_SHAPE(1), MX_SHAPE(1), MX_SHAPE(0), 1, "given"};
  take_weight(job, operands, &p);
  take_geometry(job, operands, &p);
  mx_array *addend = self->sum ? job->in[self->graph.variables.count - 1] : NULL;
  mx_array *addend_scale = addend ? scale_of(job, addend, 1) : NULL;
  const mx_node *last = addend ? self->last_activation : self->activation;
  bool finishes = !(addend && self->activation) && (!last || is_relu(self, last));
  p.dtype = finishes ? self->dtype : MX_FLOAT32;
  p.relu = finishes && last;
  operands[ADDEND] = finishes ? addend : NULL;
  operands[ADDEND_SCALE] = finishes ? addend_scale : NULL;
  operands[OUTPUT_SCALE] = finishes ? job->output_scale : one;
  p.summed = operands[ADDEND] != NULL;
  p.stepped = operands[STEP] != NULL;
  p.factored = operands[FACTOR] != NULL;
  p.biased = operands[BIAS] != NULL;
  p.scaled = operands[OUTPUT_SCALE] != NULL;
  mx_arrays made = mx_apply_all(b, &mx_def__int8_convolution, &p, (mx_arrays){operands, OPERANDS});
  if (b->failed)
    return &mx_placeholder;

  mx_array *result = made.items[0], *weight_peak = made.items[1], *scale = job->output_scale;
  if (self->dtype == MX_INT32) {
    scale = operands[DATA_SCALE];
    if (self->real_weight)
      scale = mx_op_broadcast_mul(b, scale, mx_fn_levels_per_unit(b, 127.5, weight_peak));
    else
      weight_peak = peak_of(job, 1);
    set_symmetric_range(
        job, mx_fn_product_peak(b, job->in[0]->dtype, peak_of(job, 0), MX_INT8, weight_peak));
  }
  if (!finishes) {
    result = activate(b, self->activation, result);
    if (addend)
      result = mx_op__rescale(b, result, addend, one, mx_op_reciprocal(b, addend_scale), NULL,
                              .dtype = MX_FLOAT32, .summed = true);
    result = activate(b, self->last_activation, result);
    if (self->dtype != MX_FLOAT32)
      result = mx_op__rescale(b, result, NULL, scale, NULL, NULL, .dtype = self->dtype);
  }
  if (self->kind == MX_FUSED_CONV)
    return result;
  return mx_fn_as_layer_output(b, result, job->in[0],
                               ((const mx_params_FullyConnected *)self->product->params)->flatten);
}

// The levels are multiplied as floats, which hold their products exactly.
static mx_array *apply_attention(layer *job) {
  mx_builder *b = job->b;
  const mx_fused_op *self = job->self;
  int other = self->kind == MX_FUSED_SUMS;
  mx_array *reals[2], *one = mx_fn_one_float(b, 1);
  for (int i = 0; i <= other; i++)
    reals[i] = mx_op__rescale(b, job->in[i], NULL, one, NULL, NULL, .dtype = MX_FLOAT32);
  mx_array *sums =
      mx_apply_one(b, self->product->op, self->product->params, (mx_arrays){reals, other + 1});
  mx_array *scale = one;
  if (self->dtype == MX_INT32)
    set_symmetric_range(job, mx_fn_product_peak(b, job->in[0]->dtype, peak_of(job, 0),
                                                job->in[other]->dtype, peak_of(job, other)));
  else
    scale = mx_op_broadcast_div(
        b, job->output_scale,
        mx_op_broadcast_mul(b, scale_of(job, job->in[0], 0), scale_of(job, job->in[other], other)));
  return mx_op__rescale(b, sums, NULL, scale, NULL, NULL, .dtype = self->dtype);
}

// A composition's inputs are not checked, so this asks the operator's own inference.
static void check_inputs(mx_builder *b, const mx_made_op *made, const mx_call *call) {
  int count = call->in_count + call->out_count;
  mx_shape *shapes = mx_builder_alloc(b, count, sizeof *shapes);
  mx_dtype *dtypes = mx_builder_alloc(b, count, sizeof *dtypes);
  for (int i = 0; !b->failed && i < count; i++) {
    shapes[i] = i < call->in_count ? call->in[i]->shape : MX_SHAPE_UNKNOWN;
    dtypes[i] = MX_DTYPE_UNKNOWN;
  }
  if (!b->failed)
    mx_builder_check(b, made->infer_shapes(made, shapes, true) || made->infer_dtypes(made, dtypes));
  for (int i = 0; !b->failed && i < call->in_count; i++)
    if (dtypes[i] == MX_DTYPE_UNKNOWN)
      mx_fn_is_signed_byte(b, made->ports[i].name, call->in[i]);
    else if (dtypes[i] != call->in[i]->dtype)
      mx_builder_fail(b, "%s has dtype %s, but must have %s", made->ports[i].name,
                      mx_dtype_name(call->in[i]->dtype), mx_dtype_name(dtypes[i]));
}

mx_arrays mx_fused_op_compose(mx_builder *b, const mx_call *call) {
  const mx_fused_op *self = (const mx_fused_op *)mx_made_op_of(call->op);
  if (!self->quantized) {
    bool training = b->training;
    b->training = false; // a fused batch norm is always fixed
    mx_arrays heads =
        mx_graph_apply(b, &self->graph, (mx_arrays){(mx_array **)call->in, call->in_count}, NULL);
    b->training = training;
    return heads;
  }
  check_inputs(b, &self->made, call);
  if (b->failed)
    return (mx_arrays){0};
  layer job = {b, self, call->in, call->in + self->graph.variables.count};
  if (self->dtype == MX_FLOAT32) {
    job.output_scale = mx_fn_one_float(b, 1);
  } else if (self->calibrated) {
    job.low = mx_fn_one_float(b, self->low);
    job.high = mx_fn_one_float(b, self->high);
    job.output_scale = mx_fn_range_scale(b, self->dtype, job.low, job.high);
  }
  bool is_layer = self->kind == MX_FUSED_CONV || self->kind == MX_FUSED_DENSE;
  mx_array *result = is_layer ? apply_layer(&job) : apply_attention(&job);
  return mx_builder_list(b, call->out_count, (mx_array *[]){result, job.low, job.high});
}
