#include "kernels/int8_convolution.h"

#include <string.h>

#include "kernels/levels.h"
#include "ops/convolution.h"
#include "ops/int8.h"

enum { DATA, ADDEND, WEIGHT, STEP, FACTOR, BIAS, DATA_SCALE, ADDEND_SCALE, OUTPUT_SCALE };
typedef mx_params__int8_convolution_last parameters;

mx_convolution mx_int8_describe(const mx_call *call) {
  const parameters *p = call->params;
  mx_params__convolution geometry = {p->stride, p->dilate, p->pad, p->groups, true};
  mx_array *in[] = {call->in[DATA], call->in[WEIGHT], NULL};
  return mx_convolution_describe(&(mx_call){&mx_def__convolution, &geometry, in, call->out});
}

const mx_array *mx_int8_addend(const mx_call *call) {
  return call->in[ADDEND];
}

bool mx_int8_finishes(const mx_call *call) {
  const parameters *p = call->params;
  return p->dtype != MX_INT32 || p->summed || p->biased || p->scaled || p->relu;
}

// Vectors with a number for each filter. The filters were made from the last three.
enum { PEAKS, STEPS, FACTORS, SCALES, VECTORS };

typedef struct {
  mx_object object;
  mx_storage *filters;
  mx_object *state;
  mx_shape shape;
  mx_dtype dtype;
  int64_t groups;
  float vectors[];
} kept_weight;

typedef struct {
  const mx_array *weight;
  int64_t count, size; // of the filters
  float *vectors[VECTORS];
  int8_t *levels;
} weighing;

static void destroy_kept(void *self) {
  kept_weight *kept = self;
  mx_release(kept->filters);
  mx_release(kept->state);
  free(kept);
}

MX_VECTORIZED static void find_peaks(void *context, int64_t begin, int64_t end) {
  const weighing *job = context;
  float values[MX_LEVELS_RUN];
  for (int64_t filter = begin; filter < end; filter++) {
    float peak = 0;
    for (int64_t first = 0; first < job->size; first += MX_LEVELS_RUN) {
      int64_t count = MX_MIN(job->size - first, MX_LEVELS_RUN);
      mx_levels_load(values, job->weight, filter * job->size + first, count);
#pragma omp simd reduction(max : peak)
      for (int64_t i = 0; i < count; i++)
        peak = MX_MAX(fabsf(values[i]), peak);
    }
    job->vectors[PEAKS][filter] = peak;
  }
}

MX_VECTORIZED static void quantize_filters(void *context, int64_t begin, int64_t end) {
  const weighing *job = context;
  float values[MX_LEVELS_RUN];
  for (int64_t filter = begin; filter < end; filter++) {
    float step = job->vectors[STEPS][filter], factor = job->vectors[FACTORS][filter];
    float scale = job->vectors[SCALES][filter];
    for (int64_t first = 0; first < job->size; first += MX_LEVELS_RUN) {
      int64_t count = MX_MIN(job->size - first, MX_LEVELS_RUN);
      int8_t *levels = job->levels + filter * job->size + first;
      mx_levels_load(values, job->weight, filter * job->size + first, count);
      for (int64_t i = 0; i < count; i++)
        levels[i] = (int8_t)mx_level_nearest(values[i] * step * factor * scale, -128, 127);
    }
  }
}

MX_INLINE void copy_or_fill(float *to, const mx_array *vector, float otherwise, int64_t count) {
  for (int64_t i = 0; !vector && i < count; i++)
    to[i] = otherwise;
  if (vector)
    memcpy(to, vector->data, count * sizeof *to);
}

static float number_in(const mx_array *array) {
  return *(const float *)array->data;
}

// From the peaks, gives the other vectors and the terms. It runs at every call.
MX_VECTORIZED static void find_scales(const weighing *job, const mx_call *call,
                                      mx_int8_terms *terms) {
  const parameters *p = call->params;
  const int64_t count = job->count;
  bool given = strcmp(p->weights, "given") == 0, whole = strcmp(p->weights, "whole") == 0;
  float *restrict scales = job->vectors[SCALES], *restrict bias = terms->bias;
  float data_scale = number_in(call->in[DATA_SCALE]), peak = 0;
  copy_or_fill(job->vectors[STEPS], call->in[STEP], 1, count);
  copy_or_fill(job->vectors[FACTORS], call->in[FACTOR], 1, count);
  copy_or_fill(bias, call->in[BIAS], 0, count);
#pragma omp simd reduction(max : peak)
  for (int64_t i = 0; i < count; i++) {
    scales[i] = fabsf(job->vectors[PEAKS][i] * job->vectors[STEPS][i] * job->vectors[FACTORS][i]);
    peak = MX_MAX(scales[i], peak);
  }
  *(float *)call->out[1]->data = peak;
  if (given)
    copy_or_fill(scales, NULL, 1, count);
  else
    for (int64_t i = 0; i < count; i++) {
      float reach = whole ? peak : scales[i], scale = reach > 0x1p-100F ? 127.5F / reach : 0x1p31F;
      // A filter that is tiny beside its bias gives up levels, so that the bias fits in 31 bits.
      float most = 0x1p30F / fabsf(bias[i]) / data_scale;
      scales[i] = !whole && most < scale ? most : scale;
      bias[i] = rintf(bias[i] * (scales[i] * data_scale));
    }
  float output_scale = p->scaled ? number_in(call->in[OUTPUT_SCALE]) : data_scale * scales[0];
  float first_scale = p->summed ? number_in(call->in[ADDEND_SCALE]) : output_scale;
  terms->last_multiplier = output_scale / first_scale;
  if (p->scaled || p->summed)
    for (int64_t i = 0; i < count; i++)
      terms->multipliers[i] = first_scale / data_scale / scales[i];
  else
    copy_or_fill(terms->multipliers, NULL, 1, count);
}

static kept_weight *pack_anew(weighing *job, const mx_call *call, const mx_int8_packer *packer) {
  size_t bytes = VECTORS * job->count * sizeof(float);
  kept_weight *kept = mx_object_new(sizeof *kept + bytes, destroy_kept);
  int mark = mx_scratch_mark();
  if (kept && (job->levels = mx_scratch(mx_array_size(job->weight)))) {
    mx_parallel_for(job->count, mx_grain_for(job->size), quantize_filters, job);
    kept->filters = packer->pack(call, job->levels);
  }
  mx_scratch_rewind(mark);
  if (!kept || !kept->filters) {
    mx_release(kept);
    return NULL;
  }
  kept->state = mx_retain(call->state);
  kept->shape = job->weight->shape;
  kept->dtype = job->weight->dtype;
  kept->groups = ((const parameters *)call->params)->groups;
  memcpy(kept->vectors, job->vectors[0], bytes);
  return kept;
}

int mx_int8_prepare(mx_int8_terms *terms, const mx_call *call, mx_int8_packer *packer) {
  const parameters *p = call->params;
  const mx_array *weight = call->in[WEIGHT];
  weighing job = {weight, weight->shape.dim[0],
                  mx_shape_span(&weight->shape, 1, weight->shape.ndim)};
  size_t bytes = job.count * sizeof(float);
  float *room = mx_scratch((VECTORS + 2) * bytes);
  MX_TRY(!room);
  for (int k = 0; k < VECTORS; k++)
    job.vectors[k] = room + k * job.count;
  *terms = (mx_int8_terms){.bias = room + VECTORS * job.count,
                           .multipliers = room + (VECTORS + 1) * job.count,
                           .addend = call->in[ADDEND],
                           .relu = p->relu};

  kept_weight *kept =
      (kept_weight *)mx_storage_find_derived(weight->storage, weight->data, &packer->object);
  bool same = kept && kept->dtype == weight->dtype && mx_shape_equal(&kept->shape, &weight->shape);
  if (same)
    memcpy(job.vectors[PEAKS], kept->vectors, bytes);
  else
    mx_parallel_for(job.count, mx_grain_for(job.size), find_peaks, &job);
  find_scales(&job, call, terms);
  if (!same || kept->groups != p->groups || memcmp(kept->vectors, room, VECTORS * bytes) != 0 ||
      (packer->agree && !packer->agree(kept->state, call->state))) {
    mx_release(kept);
    MX_TRY(!(kept = pack_anew(&job, call, packer)));
    mx_storage_keep_derived(weight->storage, weight->data, &packer->object, &kept->object);
  }
  terms->filters = mx_retain(kept->filters);
  mx_release(kept);
  return 0;
}
