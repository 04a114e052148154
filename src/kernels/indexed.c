#include "kernels/indexed.h"

#include <string.h>

#include "op/kernel.h"
#include "ops/index.h"

mx_indexed mx_indexed_describe(const mx_call *call) {
  bool gathers = call->op == &mx_def__gather, adds = call->op == &mx_def__scatter_add;
  const mx_array *whole = gathers ? call->in[0] : call->out[0];
  const mx_array *part = gathers ? call->out[0] : call->in[adds ? 0 : 2];
  const mx_shape *index = &call->in[1]->shape;
  const char *mode = gathers ? ((const mx_params__gather *)call->params)->mode
                     : adds  ? ((const mx_params__scatter_add *)call->params)->mode
                             : ((const mx_params__scatter_put *)call->params)->mode;
  return (mx_indexed){.outer = whole->shape.dim[0],
                      .size = whole->shape.dim[1],
                      .count = part->shape.dim[1],
                      .inner = whole->shape.dim[2],
                      .outer_stride = index->dim[0] == 1 ? 0 : mx_shape_span(index, 1, 3),
                      .whole_rows = index->dim[2] == 1,
                      .bounds = strcmp(mode, "clip") == 0   ? MX_CLIP
                                : strcmp(mode, "wrap") == 0 ? MX_WRAP
                                                            : MX_RAISE,
                      .whole = whole->data,
                      .part = part->data,
                      .element_size = mx_dtype_size(whole->dtype)};
}
