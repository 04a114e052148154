// The int8 convolution on oneDNN. Every scale is an argument of the call, so a primitive depends
// only on shapes and dtypes, and serves ranges that change with the data.
#include "kernels/int8_convolution.h"

#include <string.h>

#include "kernels/onednn/convolution.h"
#include "ops/int8.h"

typedef struct {
  mx_object object;
  dnnl_primitive_t convolve, pack;
} plan;

// The places of the steps that follow the sums.
enum { MULTIPLY, ADD, MULTIPLY_AGAIN };

static void destroy_plan(void *self) {
  plan *made = self;
  dnnl_primitive_destroy(made->convolve);
  dnnl_primitive_destroy(made->pack);
  free(made);
}

static dnnl_data_type_t type_of(const mx_array *array) {
  return array->dtype == MX_INT8      ? dnnl_s8
         : array->dtype == MX_UINT8   ? dnnl_u8
         : array->dtype == MX_INT32   ? dnnl_s32
         : array->dtype == MX_FLOAT32 ? dnnl_f32
                                      : dnnl_data_type_undef;
}

// Without VNNI, oneDNN adds pairs of products in 16 bits, where they saturate.
static bool sums_exactly(void) {
  dnnl_cpu_isa_t isa = dnnl_get_effective_cpu_isa();
  return (isa & dnnl_cpu_isa_avx512_core_vnni) == dnnl_cpu_isa_avx512_core_vnni ||
         (isa & dnnl_cpu_isa_avx2_vnni) == dnnl_cpu_isa_avx2_vnni;
}

// Consumes the layout.
static bool append(dnnl_post_ops_t steps, dnnl_alg_kind_t how, dnnl_memory_desc_t operand) {
  bool appended = operand && dnnl_post_ops_append_binary(steps, how, operand) == dnnl_success;
  dnnl_memory_desc_destroy(operand);
  return appended;
}

// Floats that broadcast to the features along the channels.
static dnnl_memory_desc_t by_channel(const mx_convolution *job, int64_t count) {
  dnnl_memory_desc_t layout = NULL;
  dnnl_memory_desc_create_with_tag(&layout, 2 + job->spatial_count,
                                   (dnnl_dims_t){1, count, 1, 1, 1}, dnnl_f32,
                                   job->spatial_count == 2 ? dnnl_nhwc : dnnl_ndhwc);
  return layout;
}

// oneDNN adds fastest what it finds in the output, so an addend of the same width goes there.
static bool adds_in_place(const mx_call *call) {
  const mx_array *addend = mx_int8_addend(call);
  return addend && mx_dtype_size(addend->dtype) == 1 && mx_dtype_size(call->out[0]->dtype) == 1;
}

static bool set_finishing(dnnl_primitive_attr_t options, const mx_call *call,
                          const mx_convolution *job) {
  const mx_params__int8_convolution_last *p = call->params;
  dnnl_post_ops_t steps = NULL;
  bool ready = dnnl_post_ops_create(&steps) == dnnl_success &&
               append(steps, dnnl_binary_mul, by_channel(job, job->features.channels));
  if (ready && p->summed) {
    dnnl_data_type_t type = type_of(mx_int8_addend(call));
    ready = adds_in_place(call) ? dnnl_post_ops_append_sum(steps, 1, 0, type) == dnnl_success
                                : append(steps, dnnl_binary_add,
                                         mx_onednn_describe(job, MX_CONV_FEATURES, type, false));
    ready = ready && append(steps, dnnl_binary_mul, by_channel(job, 1));
  }
  if (ready && p->relu && p->dtype != MX_UINT8)
    ready = dnnl_post_ops_append_eltwise(steps, dnnl_eltwise_relu, 0, 0) == dnnl_success;
  ready = ready && dnnl_primitive_attr_set_post_ops(options, steps) == dnnl_success;
  dnnl_post_ops_destroy(steps);
  return ready;
}

static dnnl_primitive_desc_t choose(const mx_call *call, const mx_convolution *job) {
  dnnl_primitive_attr_t options = mx_onednn_options();
  dnnl_memory_desc_t layouts[MX_CONV_OPERANDS], bias = NULL;
  bool ready = options;
  for (mx_conv_operand which = 0; which < MX_CONV_OPERANDS; which++) {
    bool is_weight = which == MX_CONV_WEIGHT;
    layouts[which] = mx_onednn_describe(
        job, which, is_weight ? dnnl_s8 : type_of(job->arrays[which]), is_weight);
    ready &= layouts[which] != NULL;
  }
  if (ready && mx_int8_finishes(call))
    ready = dnnl_memory_desc_create_with_tag(&bias, 1, (dnnl_dims_t){job->features.channels},
                                             dnnl_f32, dnnl_a) == dnnl_success &&
            set_finishing(options, call, job);
  dnnl_primitive_desc_t chosen =
      ready ? mx_onednn_choose(job, dnnl_forward_inference, layouts, bias, options) : NULL;
  for (int which = 0; which < MX_CONV_OPERANDS; which++)
    dnnl_memory_desc_destroy(layouts[which]);
  dnnl_memory_desc_destroy(bias);
  dnnl_primitive_attr_destroy(options);
  return chosen;
}

static mx_object *prepare(const mx_call *call) {
  mx_convolution job = mx_int8_describe(call);
  job.spatial_count = MX_MAX(job.spatial_count, 2); // on one axis, oneDNN cannot scale by channel
  if (!sums_exactly() || !mx_onednn_is_moderate(&job))
    return NULL;
  dnnl_primitive_desc_t chosen = choose(call, &job);
  const char *name = "ref";
  if (chosen)
    dnnl_primitive_desc_query(chosen, dnnl_query_impl_info_str, 0, (void *)&name);
  // oneDNN's own plain kernel is far slower than ours.
  plan *made = strstr(name, "ref") ? NULL : mx_object_new(sizeof *made, destroy_plan);
  if (!made) {
    dnnl_primitive_desc_destroy(chosen);
    return NULL;
  }
  dnnl_memory_desc_t plain = mx_onednn_describe(&job, MX_CONV_WEIGHT, dnnl_s8, false);
  if ((made->convolve = mx_onednn_primitive(chosen)))
    made->pack = mx_onednn_reorder(plain, mx_onednn_layout(made->convolve, DNNL_ARG_WEIGHTS));
  dnnl_memory_desc_destroy(plain);
  if (made->pack)
    return &made->object;
  mx_release(made);
  return NULL;
}

static const_dnnl_memory_desc_t packed_layout(const mx_object *state) {
  return mx_onednn_layout(((const plan *)state)->convolve, DNNL_ARG_WEIGHTS);
}

static mx_storage *pack(const mx_call *call, const int8_t *filters) {
  mx_storage *packed =
      mx_storage_new(MX_HOST, dnnl_memory_desc_get_size(packed_layout(call->state)));
  if (packed && mx_onednn_move(((const plan *)call->state)->pack, filters, packed->data) == 0)
    return packed;
  mx_release(packed);
  return NULL;
}

static bool agree(const mx_object *state, const mx_object *other) {
  return state == other || dnnl_memory_desc_equal(packed_layout(state), packed_layout(other));
}

static mx_int8_packer packer = {{1}, pack, agree};

static int operand_of(int step) {
  return DNNL_ARG_ATTR_MULTIPLE_POST_OP(step) | DNNL_ARG_SRC_1;
}

static int run(const mx_call *call) {
  mx_int8_terms terms;
  MX_TRY(mx_int8_prepare(&terms, call, &packer));
  bool finishes = mx_int8_finishes(call), in_place = adds_in_place(call);
  if (in_place && call->out[0]->data != terms.addend->data)
    memcpy(call->out[0]->data, terms.addend->data, mx_array_bytes(terms.addend));
  mx_onednn_argument arguments[] = {
      {DNNL_ARG_SRC, call->in[0]->data},
      {DNNL_ARG_WEIGHTS, terms.filters->data},
      {DNNL_ARG_DST, call->out[0]->data},
      {DNNL_ARG_BIAS, finishes ? terms.bias : NULL},
      {operand_of(MULTIPLY), finishes ? terms.multipliers : NULL},
      {operand_of(ADD), terms.addend && !in_place ? terms.addend->data : NULL},
      {operand_of(MULTIPLY_AGAIN), terms.addend ? &terms.last_multiplier : NULL}};
  int status = mx_onednn_run(((const plan *)call->state)->convolve, arguments, MX_COUNT(arguments));
  mx_release(terms.filters);
  return status;
}

const mx_kernel mx_onednn_int8_convolution = {MX_ONLY(MX_INT8) | MX_ONLY(MX_UINT8),
                                              .prepare = prepare, .run = run};
