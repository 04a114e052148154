// Nodes without inputs that take their sizes from the rest of the graph.
#include <math.h>
#include <string.h>

#include "graph/infer.h"
#include "op/params.h"
#include "ops/init.h"

static const mx_param *shape_param(const mx_op *op) {
  for (int i = 0; op && !op->input_count && i < op->param_count; i++)
    if (op->params[i].type == MX_PARAM_SHAPE && strcmp(op->params[i].name, "shape") == 0)
      return &op->params[i];
  return NULL;
}

bool mx_infer_is_open(const mx_node *node, bool np_shape, mx_shape *stated) {
  mx_shape shape = {0};
  const mx_param *param = shape_param(node->op);
  if (param) {
    shape = MX_PARAM_AT(mx_shape, node->params, param);
    shape = np_shape ? shape : mx_shape_from_legacy(shape);
  } else if (node->op == &mx_def__arange) {
    const mx_params__arange *range = node->params;
    if (range->infer_range && isnan(range->stop.real))
      shape = (mx_shape){1, {-1}};
  }
  if (stated)
    *stated = shape;
  return !mx_shape_known(&shape);
}

int mx_infer_close(const mx_node *node, const mx_shape *shape, void *params) {
  if (node->op != &mx_def__arange) {
    MX_PARAM_AT(mx_shape, params, shape_param(node->op)) = *shape;
    return 0;
  }
  mx_params__arange *range = params;
  if (shape->dim[0] % range->repeat)
    return mx_fail("_arange: repeat does not divide the inferred shape %s", MX_SHAPE_TEXT(shape));
  int64_t steps = shape->dim[0] / range->repeat;
  // Half a step short, so that rounding cannot add a value.
  range->stop = mx_number_real(range->start.real + ((double)steps - 0.5) * range->step.real);
  return 0;
}
