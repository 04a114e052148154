// Convolution and its two transposes on oneDNN, in float32. Operands are reordered to and from the
// layouts that oneDNN asks for; channels-last images usually need no reordering.
#include "kernels/convolution.h"

#include <limits.h>
#include <oneapi/dnnl/dnnl.h>
#include <pthread.h>

// These keep offsets within an image, and between taps, inside the 32 bits that oneDNN often uses.
enum { LARGEST_STEP = 1024, LARGEST_IMAGE = INT_MAX / 64 };

typedef struct {
  dnnl_memory_desc_t plain, packed;
  dnnl_primitive_t reorder; // towards `packed` for an input; NULL if the two are the same
} operand;

typedef struct {
  mx_object object;
  dnnl_primitive_t convolve;
  operand operands[MX_CONV_OPERANDS];
  dnnl_memory_desc_t bias;
  dnnl_memory_desc_t scratchpad; // the largest that any of the primitives needs
} plan;

static dnnl_engine_t engine;

static void create_engine(void) {
  if (dnnl_engine_create(&engine, dnnl_cpu, 0) != dnnl_success)
    engine = NULL;
}

static void destroy_plan(void *self) {
  plan *made = self;
  for (operand *each = made->operands; each < made->operands + MX_CONV_OPERANDS; each++) {
    dnnl_memory_desc_destroy(each->plain);
    dnnl_memory_desc_destroy(each->packed);
    dnnl_primitive_destroy(each->reorder);
  }
  dnnl_primitive_destroy(made->convolve);
  dnnl_memory_desc_destroy(made->bias);
  dnnl_memory_desc_destroy(made->scratchpad);
  free(made);
}

static dnnl_format_tag_t plain_tag(int ndim, bool channels_last) {
  if (channels_last)
    return ndim == 3 ? dnnl_nwc : ndim == 4 ? dnnl_nhwc : dnnl_ndhwc;
  return ndim == 3 ? dnnl_abc : ndim == 4 ? dnnl_abcd : ndim == 5 ? dnnl_abcde : dnnl_abcdef;
}

// An operand as it lies in memory or, if `any`, in a layout left to oneDNN. NULL on failure.
static dnnl_memory_desc_t describe(const mx_convolution *job, mx_conv_operand which, bool any) {
  const mx_shape *shape = &job->arrays[which]->shape;
  dnnl_dims_t sizes = {job->groups};
  bool grouped = which == MX_CONV_WEIGHT && job->groups > 1;
  bool last = which != MX_CONV_WEIGHT && job->channels_last;
  sizes[grouped] = grouped ? job->group_filters : shape->dim[0];
  sizes[grouped + 1] = shape->dim[last ? shape->ndim - 1 : 1];
  for (int k = 0; k < job->spatial_count; k++)
    sizes[grouped + 2 + k] = shape->dim[(last ? 1 : 2) + k];
  int ndim = shape->ndim + grouped;
  dnnl_format_tag_t tag = any ? dnnl_format_tag_any : plain_tag(ndim, last);
  dnnl_memory_desc_t desc = NULL;
  dnnl_memory_desc_create_with_tag(&desc, ndim, sizes, dnnl_f32, tag);
  return desc;
}

// The best implementation for operands of these layouts, or NULL.
static dnnl_primitive_desc_t choose(const mx_convolution *job, const dnnl_memory_desc_t *layouts,
                                    const_dnnl_memory_desc_t bias, dnnl_primitive_attr_t options) {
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
  dnnl_convolution_forward_primitive_desc_create(&forward, engine, dnnl_forward_training,
                                                 dnnl_convolution_direct, images, weight, bias,
                                                 features, stride, gaps, pad, pad, options);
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
static dnnl_primitive_desc_t choose_layouts(const mx_convolution *job, const plan *made,
                                            dnnl_primitive_attr_t options) {
  dnnl_memory_desc_t layouts[MX_CONV_OPERANDS];
  bool described = true;
  for (int which = 0; which < MX_CONV_OPERANDS; which++) {
    layouts[which] = describe(job, which, which == MX_CONV_WEIGHT || !job->channels_last);
    described &= layouts[which] != NULL;
  }
  dnnl_primitive_desc_t chosen = described ? choose(job, layouts, made->bias, options) : NULL;
  for (int which = 0; which < MX_CONV_OPERANDS; which++)
    dnnl_memory_desc_destroy(layouts[which]);
  return chosen;
}

// Makes a primitive, and room for its scratchpad.
static bool instantiate(plan *made, dnnl_primitive_t *primitive, dnnl_primitive_desc_t chosen) {
  const_dnnl_memory_desc_t needed =
      dnnl_primitive_desc_query_md(chosen, dnnl_query_scratchpad_md, 0);
  if (!made->scratchpad ||
      dnnl_memory_desc_get_size(needed) > dnnl_memory_desc_get_size(made->scratchpad)) {
    dnnl_memory_desc_destroy(made->scratchpad);
    made->scratchpad = NULL;
    if (dnnl_memory_desc_clone(&made->scratchpad, needed) != dnnl_success)
      return false;
  }
  return dnnl_primitive_create(primitive, chosen) == dnnl_success;
}

// oneDNN's name for an operand.
static int argument_of(const mx_convolution *job, mx_conv_operand which) {
  if (which == MX_CONV_FEATURES)
    return job->result == which ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST;
  if (which == MX_CONV_IMAGES)
    return job->result == which ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC;
  return job->result == which ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS;
}

static bool plan_operand(plan *made, const mx_convolution *job, mx_conv_operand which,
                         dnnl_primitive_desc_t chosen, dnnl_primitive_attr_t options) {
  operand *it = &made->operands[which];
  const_dnnl_memory_desc_t wanted =
      dnnl_primitive_desc_query_md(chosen, dnnl_query_exec_arg_md, argument_of(job, which));
  it->plain = describe(job, which, false);
  if (!it->plain || dnnl_memory_desc_clone(&it->packed, wanted) != dnnl_success)
    return false;
  if (dnnl_memory_desc_equal(it->plain, it->packed))
    return true;
  bool is_result = which == job->result;
  dnnl_primitive_desc_t reorder = NULL;
  dnnl_reorder_primitive_desc_create(&reorder, is_result ? it->packed : it->plain, engine,
                                     is_result ? it->plain : it->packed, engine, options);
  bool ready = reorder && instantiate(made, &it->reorder, reorder);
  dnnl_primitive_desc_destroy(reorder);
  return ready;
}

static bool fill_plan(plan *made, const mx_convolution *job, dnnl_primitive_attr_t options) {
  dnnl_dims_t filters = {job->features.channels};
  if (job->bias &&
      dnnl_memory_desc_create_with_tag(&made->bias, 1, filters, dnnl_f32, dnnl_a) != dnnl_success)
    return false;
  dnnl_primitive_desc_t chosen = choose_layouts(job, made, options);
  bool ready = chosen && instantiate(made, &made->convolve, chosen);
  for (int which = 0; ready && which < MX_CONV_OPERANDS; which++)
    ready = plan_operand(made, job, which, chosen, options);
  dnnl_primitive_desc_destroy(chosen);
  return ready;
}

static bool is_moderate(const mx_convolution *job) {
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
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_engine);
  mx_convolution job = mx_convolution_describe(call);
  dnnl_primitive_attr_t options = NULL;
  if (!is_moderate(&job) || overruns_scratchpad(&job) || suits_blas(&job))
    return NULL;
  if (!engine || dnnl_primitive_attr_create(&options) != dnnl_success)
    return NULL;
  // A scratchpad for each call lets threads share the primitives.
  dnnl_primitive_attr_set_scratchpad_mode(options, dnnl_scratchpad_mode_user);
  plan *made = mx_object_new(sizeof *made, destroy_plan);
  if (made && !fill_plan(made, &job, options)) {
    mx_release(made);
    made = NULL;
  }
  dnnl_primitive_attr_destroy(options);
  return (mx_object *)made;
}

// One call's stream and scratchpad.
typedef struct {
  const plan *plan;
  dnnl_stream_t stream;
  void *scratchpad;
} session;

typedef struct {
  int name;
  const_dnnl_memory_desc_t layout;
  void *data; // NULL to leave the argument out
} argument;

static int check(dnnl_status_t status) {
  return status == dnnl_success ? 0 : mx_fail("oneDNN failed with status %d", (int)status);
}

static int execute(const session *s, dnnl_primitive_t primitive, const argument *given, int count) {
  argument scratchpad = {DNNL_ARG_SCRATCHPAD, s->plan->scratchpad, s->scratchpad};
  dnnl_exec_arg_t bound[MX_CONV_OPERANDS + 2];
  int bound_count = 0, status = 0;
  for (int i = 0; !status && i <= count; i++) {
    const argument *next = i < count ? &given[i] : &scratchpad;
    if (!next->data)
      continue;
    bound[bound_count].arg = next->name;
    status =
        check(dnnl_memory_create(&bound[bound_count].memory, next->layout, engine, next->data));
    bound_count += !status;
  }
  if (!status)
    status = check(dnnl_primitive_execute(primitive, s->stream, bound_count, bound));
  if (!status)
    status = check(dnnl_stream_wait(s->stream));
  for (int i = 0; i < bound_count; i++)
    dnnl_memory_destroy(bound[i].memory);
  return status;
}

static int reorder(const session *s, const operand *it, void *plain, void *packed, bool unpack) {
  argument both[] = {{unpack ? DNNL_ARG_TO : DNNL_ARG_FROM, it->plain, plain},
                     {unpack ? DNNL_ARG_FROM : DNNL_ARG_TO, it->packed, packed}};
  return execute(s, it->reorder, both, MX_COUNT(both));
}

// The packed weight, which stays with the weight's storage until that is written. Retained.
static mx_storage *packed_weight(const session *s, const mx_array *weight, mx_object *maker) {
  const operand *it = &s->plan->operands[MX_CONV_WEIGHT];
  mx_storage *packed = (mx_storage *)mx_storage_find_derived(weight->storage, weight->data, maker);
  if (packed)
    return packed;
  packed = mx_storage_new(MX_HOST, dnnl_memory_desc_get_size(it->packed));
  if (!packed || reorder(s, it, weight->data, packed->data, false)) {
    mx_release(packed);
    return NULL;
  }
  mx_storage_keep_derived(weight->storage, weight->data, maker, &packed->object);
  return packed;
}

// `weight` is the packed weight, or NULL to pack it here if need be.
static int convolve(const session *s, const mx_convolution *job, const mx_storage *weight) {
  const operand *result = &s->plan->operands[job->result];
  argument arguments[MX_CONV_OPERANDS + 1] = {
      [MX_CONV_OPERANDS] = {DNNL_ARG_BIAS, s->plan->bias, job->bias ? job->bias->data : NULL}};
  for (mx_conv_operand which = 0; which < MX_CONV_OPERANDS; which++) {
    const operand *it = &s->plan->operands[which];
    void *plain = job->arrays[which]->data, *packed = plain;
    if (which == MX_CONV_WEIGHT && weight) {
      packed = weight->data;
    } else if (it->reorder) {
      if (!(packed = mx_scratch(dnnl_memory_desc_get_size(it->packed))))
        return -1;
      MX_TRY(which == job->result ? 0 : reorder(s, it, plain, packed, false));
    }
    arguments[which] = (argument){argument_of(job, which), it->packed, packed};
  }
  MX_TRY(execute(s, s->plan->convolve, arguments, MX_COUNT(arguments)));
  if (!result->reorder)
    return 0;
  return reorder(s, result, job->arrays[job->result]->data, arguments[job->result].data, true);
}

static int run(const mx_call *call) {
  mx_convolution job = mx_convolution_describe(call);
  session s = {.plan = (const plan *)call->state};
  size_t bytes = dnnl_memory_desc_get_size(s.plan->scratchpad);
  if (bytes && !(s.scratchpad = mx_scratch(bytes)))
    return -1;
  MX_TRY(check(dnnl_stream_create(&s.stream, engine, dnnl_stream_default_flags)));
  // A storage keeps one derived form, so the transposes would only evict this one.
  bool keeps = job.result == MX_CONV_FEATURES && s.plan->operands[MX_CONV_WEIGHT].reorder;
  mx_storage *weight = keeps ? packed_weight(&s, job.arrays[MX_CONV_WEIGHT], call->state) : NULL;
  int status = keeps && !weight ? -1 : convolve(&s, &job, weight);
  mx_release(weight);
  dnnl_stream_destroy(s.stream);
  return status;
}

const mx_kernel mx_onednn_convolution = {MX_ONLY(MX_FLOAT32), .prepare = prepare, .run = run};
