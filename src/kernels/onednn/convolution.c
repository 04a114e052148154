// Convolution and its two transposes on oneDNN, in float32. Operands are reordered to and from the
// layouts that oneDNN asks for; channels-last images usually need no reordering.
#include "kernels/onednn/convolution.h"

#include <limits.h>

// These keep offsets within an image, and between taps, inside the 32 bits that oneDNN often uses.
enum { LARGEST_STEP = 1024, LARGEST_IMAGE = INT_MAX / 64 };

typedef struct {
  dnnl_primitive_t reorder; // to or from the layout that oneDNN wants; NULL if it lies so
  size_t packed_bytes;
} operand;

typedef struct {
  mx_object object;
  dnnl_primitive_t convolve;
  operand operands[MX_CONV_OPERANDS];
} plan;

static void destroy_plan(void *self) {
  plan *made = self;
  for (operand *each = made->operands; each < made->operands + MX_CONV_OPERANDS; each++)
    dnnl_primitive_destroy(each->reorder);
  dnnl_primitive_destroy(made->convolve);
  free(made);
}

static dnnl_format_tag_t plain_tag(int ndim, bool channels_last) {
  if (channels_last)
    return ndim == 3 ? dnnl_nwc : ndim == 4 ? dnnl_nhwc : dnnl_ndhwc;
  return ndim == 3 ? dnnl_abc : ndim == 4 ? dnnl_abcd : ndim == 5 ? dnnl_abcde : dnnl_abcdef;
}

dnnl_memory_desc_t mx_onednn_describe(const mx_convolution *job, mx_conv_operand which,
                                      dnnl_data_type_t type, bool any) {
  const mx_images *images = which == MX_CONV_IMAGES ? &job->images : &job->features;
  bool is_weight = which == MX_CONV_WEIGHT, grouped = is_weight && job->groups > 1;
  bool last = !is_weight && job->channels_last;
  dnnl_dims_t sizes = {job->groups};
  int ndim = grouped;
  sizes[ndim++] = is_weight ? job->group_filters : images->batch;
  sizes[ndim++] = is_weight ? job->group_channels : images->channels;
  for (int k = MX_SPATIAL - job->spatial_count; k < MX_SPATIAL; k++) {
    const mx_window_axis *axis = &job->axes[k];
    sizes[ndim++] = is_weight ? axis->taps : which == MX_CONV_IMAGES ? axis->size : axis->windows;
  }
  dnnl_format_tag_t tag = any ? dnnl_format_tag_any : plain_tag(ndim, last);
  dnnl_memory_desc_t desc = NULL;
  dnnl_memory_desc_create_with_tag(&desc, ndim, sizes, type, tag);
  return desc;
}

dnnl_primitive_desc_t mx_onednn_choose(const mx_convolution *job, dnnl_prop_kind_t purpose,
                                       const dnnl_memory_desc_t *layouts,
                                       const_dnnl_memory_desc_t bias,
                                       const_dnnl_primitive_attr_t options) {
  dnnl_engine_t engine = mx_onednn_engine();
  dnnl_dims_t stride = {0}, gaps = {0}, pad = {0};
  for (int k = 0; k < job->spatial_count; k++) {
    const mx_window_axis *axis = &job->axes[MX_SPATIAL - job->spatial_count + k];
    stride[k] = axis->stride;
    gaps[k] = axis->dilate - 1;
    pad[k] = axis->pad;
  }
  const_dnnl_memory_desc_t images = layouts[MX_CONV_IMAGES], weight = layouts[MX_CONV_WEIGHT];
  const_dnnl_memory_desc_t features = layouts[MX_CONV_FEATURES];
  dnnl_primitive_desc_t forward = NULL, backward = NULL;
  dnnl_convolution_forward_primitive_desc_create(&forward, engine, purpose, dnnl_convolution_direct,
                                                 images, weight, bias, features, stride, gaps, pad,
                                                 pad, options);
  if (!forward || job->result == MX_CONV_FEATURES)
    return forward;
  if (job->result == MX_CONV_IMAGES)
    dnnl_convolution_backward_data_primitive_desc_create(&backward, engine, dnnl_convolution_direct,
                                                         images, weight, features, stride, gaps,
                                                         pad, pad, forward, options);
  else
    dnnl_convolution_backward_weights_primitive_desc_create(
        &backward, engine, dnnl_convolution_direct, images, weight, NULL, features, stride, gaps,
        pad, pad, forward, options);
  dnnl_primitive_desc_destroy(forward);
  return backward;
}

// Channels-last images are used as they lie.
static dnnl_primitive_desc_t choose_layouts(const mx_convolution *job) {
  dnnl_primitive_attr_t options = mx_onednn_options();
  dnnl_memory_desc_t layouts[MX_CONV_OPERANDS], bias = NULL;
  dnnl_dims_t filters = {job->features.channels};
  bool described =
      options && (!job->bias || dnnl_memory_desc_create_with_tag(&bias, 1, filters, dnnl_f32,
                                                                 dnnl_a) == dnnl_success);
  for (int which = 0; which < MX_CONV_OPERANDS; which++) {
    layouts[which] =
        mx_onednn_describe(job, which, dnnl_f32, which == MX_CONV_WEIGHT || !job->channels_last);
    described &= layouts[which] != NULL;
  }
  dnnl_primitive_desc_t chosen =
      described ? mx_onednn_choose(job, dnnl_forward_training, layouts, bias, options) : NULL;
  for (int which = 0; which < MX_CONV_OPERANDS; which++)
    dnnl_memory_desc_destroy(layouts[which]);
  dnnl_memory_desc_destroy(bias);
  dnnl_primitive_attr_destroy(options);
  return chosen;
}

// oneDNN's name for an operand.
static int argument_of(const mx_convolution *job, mx_conv_operand which) {
  if (which == MX_CONV_FEATURES)
    return job->result == which ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST;
  if (which == MX_CONV_IMAGES)
    return job->result == which ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC;
  return job->result == which ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS;
}

static bool plan_operand(plan *made, const mx_convolution *job, mx_conv_operand which) {
  operand *it = &made->operands[which];
  const_dnnl_memory_desc_t wanted = mx_onednn_layout(made->convolve, argument_of(job, which));
  dnnl_memory_desc_t plain = mx_onednn_describe(job, which, dnnl_f32, false);
  bool same = plain && dnnl_memory_desc_equal(plain, wanted);
  it->packed_bytes = dnnl_memory_desc_get_size(wanted);
  if (!same)
    it->reorder =
        which == job->result ? mx_onednn_reorder(wanted, plain) : mx_onednn_reorder(plain, wanted);
  dnnl_memory_desc_destroy(plain);
  return same || it->reorder;
}

bool mx_onednn_is_moderate(const mx_convolution *job) {
  bool moderate = job->images.channels * job->images.area <= LARGEST_IMAGE &&
                  job->features.channels * job->features.area <= LARGEST_IMAGE &&
                  mx_array_size(job->arrays[MX_CONV_WEIGHT]) <= INT_MAX / 8 &&
                  job->images.batch <= INT_MAX;
  for (const mx_window_axis *axis = job->axes; axis < job->axes + MX_SPATIAL; axis++)
    moderate &= MX_MAX(axis->stride, MX_MAX(axis->dilate, axis->pad)) <= LARGEST_STEP;
  return moderate;
}

// For the weight of a strided 1x1 convolution with less than a vector of channels, oneDNN 3.13
// writes past its scratchpad.
static bool overruns_scratchpad(const mx_convolution *job) {
  bool strided = job->axes[0].stride > 1 || job->axes[1].stride > 1 || job->axes[2].stride > 1;
  return job->result == MX_CONV_WEIGHT && job->taps == 1 && strided && job->group_channels < 16;
}

// oneDNN gives each channel of the result a lane of a vector, so with few a matrix product wins.
static bool suits_blas(const mx_convolution *job) {
#ifdef MX_USE_BLAS
  return job->result == MX_CONV_IMAGES && job->images.channels <= 4;
#else
  (void)job;
  return false;
#endif
}

static mx_object *prepare(const mx_call *call) {
  mx_convolution job = mx_convolution_describe(call);
  if (!mx_onednn_is_moderate(&job) || overruns_scratchpad(&job) || suits_blas(&job))
    return NULL;
  plan *made = mx_object_new(sizeof *made, destroy_plan);
  bool ready = made && (made->convolve = mx_onednn_primitive(choose_layouts(&job)));
  for (int which = 0; ready && which < MX_CONV_OPERANDS; which++)
    ready = plan_operand(made, &job, which);
  if (ready)
    return &made->object;
  mx_release(made);
  return NULL;
}

typedef struct {
  mx_object object;
  plan *packer;
  mx_storage *elements;
} packed_weight;

static void destroy_weight(void *self) {
  packed_weight *packed = self;
  mx_release(packed->packer);
  mx_release(packed->elements);
  free(packed);
}

// It stays with the weight's storage until that is written, and serves every plan that wants its
// layout. Retained.
static packed_weight *pack_weight(plan *made, const mx_array *weight) {
  static mx_object maker = {1};
  const operand *it = &made->operands[MX_CONV_WEIGHT];
  packed_weight *packed =
      (packed_weight *)mx_storage_find_derived(weight->storage, weight->data, &maker);
  if (packed && dnnl_memory_desc_equal(mx_onednn_layout(packed->packer->convolve, DNNL_ARG_WEIGHTS),
                                       mx_onednn_layout(made->convolve, DNNL_ARG_WEIGHTS)))
    return packed;
  mx_release(packed);
  packed = mx_object_new(sizeof *packed, destroy_weight);
  if (!packed || !(packed->elements = mx_storage_new(MX_HOST, it->packed_bytes)) ||
      mx_onednn_move(it->reorder, weight->data, packed->elements->data)) {
    mx_release(packed);
    return NULL;
  }
  packed->packer = mx_retain(made);
  mx_storage_keep_derived(weight->storage, weight->data, &maker, &packed->object);
  return packed;
}

// Without `weight`, it is packed here if need be.
static int convolve(const plan *made, const mx_convolution *job, const packed_weight *weight) {
  const operand *result = &made->operands[job->result];
  mx_onednn_argument arguments[MX_CONV_OPERANDS + 1] = {
      [MX_CONV_OPERANDS] = {DNNL_ARG_BIAS, job->bias ? job->bias->data : NULL}};
  for (mx_conv_operand which = 0; which < MX_CONV_OPERANDS; which++) {
    const operand *it = &made->operands[which];
    void *plain = job->arrays[which]->data, *packed = plain;
    if (which == MX_CONV_WEIGHT && weight) {
      packed = weight->elements->data;
    } else if (it->reorder) {
      if (!(packed = mx_scratch(it->packed_bytes)))
        return -1;
      MX_TRY(which == job->result ? 0 : mx_onednn_move(it->reorder, plain, packed));
    }
    arguments[which] = (mx_onednn_argument){argument_of(job, which), packed};
  }
  MX_TRY(mx_onednn_run(made->convolve, arguments, MX_COUNT(arguments)));
  if (!result->reorder)
    return 0;
  return mx_onednn_move(result->reorder, arguments[job->result].data,
                        job->arrays[job->result]->data);
}

static int run(const mx_call *call) {
  mx_convolution job = mx_convolution_describe(call);
  plan *made = (plan *)call->state;
  // A storage keeps one derived form, so the transposes would only evict this one.
  bool keeps = job.result == MX_CONV_FEATURES && made->operands[MX_CONV_WEIGHT].reorder;
  packed_weight *weight = keeps ? pack_weight(made, job.arrays[MX_CONV_WEIGHT]) : NULL;
  int status = keeps && !weight ? -1 : convolve(made, &job, weight);
  mx_release(weight);
  return status;
}

const mx_kernel mx_onednn_convolution = {MX_ONLY(MX_FLOAT32), .prepare = prepare, .run = run};
