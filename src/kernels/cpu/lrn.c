// Local response normalisation in float32, in one pass.
#include "kernels/lines.h"
#include "kernels/scalar.h"
#include "op/kernel.h"
#include "ops/normalization.h"

enum { PART = 1024 };

// The range counts planes: the channels of all images.
MX_VECTORIZED static void normalize_planes(void *context, int64_t begin, int64_t end) {
  const mx_call *call = context;
  const mx_params_LRN *params = call->params;
  mx_lines lines = mx_lines_along(&call->in[0]->shape, 1);
  float weight = (float)(params->alpha / (double)params->nsize), offset = (float)params->knorm;
  float exponent = (float)-params->beta;
  for (int64_t plane = begin; plane < end; plane++)
    for (int64_t done = 0; done < lines.inner; done += PART) {
      int64_t channel = plane % lines.length, count = MX_MIN(PART, lines.inner - done);
      int64_t last = MX_MIN(params->nsize / 2, lines.length - 1 - channel);
      const float *x = (const float *)call->in[0]->data + plane * lines.inner + done;
      float *y = (float *)call->out[0]->data + plane * lines.inner + done, squares[PART] = {0};
      for (int64_t k = -MX_MIN(params->nsize / 2, channel); k <= last; k++) {
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
          squares[i] += x[k * lines.inner + i] * x[k * lines.inner + i];
      }
#pragma omp simd
      for (int64_t i = 0; i < count; i++) {
        float root = sqrtf(squares[i] * weight + offset);
        y[i] = exponent == -0.75F ? x[i] / (root * sqrtf(root))
                                  : x[i] * mx_exp_float32(2 * exponent * mx_log_float32(root));
      }
    }
}

// The power is taken through a logarithm, so its base must be positive.
static bool accepts(const mx_call *call) {
  const mx_params_LRN *params = call->params;
  return params->knorm > 0 && params->alpha >= 0 && params->beta > 0;
}

static int run(const mx_call *call) {
  mx_lines lines = mx_lines_along(&call->in[0]->shape, 1);
  mx_parallel_for(lines.outer * lines.length, mx_grain_for(8 * lines.inner), normalize_planes,
                  (void *)call);
  return 0;
}

const mx_kernel mx_cpu_lrn = {MX_ONLY(MX_FLOAT32), accepts, .run = run};
