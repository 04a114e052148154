#include "kernels/chain.h"

#include "op/params.h"

const mx_op mx_chain_op = {.name = "fused",
                           .inputs = &(const mx_port){"data", .shares_output = true},
                           .input_count = 1,
                           .output_count = 1,
                           .variadic = true};

static mx_scalar scalar_of(const mx_param *param, const void *params, mx_dtype dtype) {
  mx_number number = param->type == MX_PARAM_NUMBER ? MX_PARAM_AT(mx_number, params, param)
                     : param->type == MX_PARAM_FLOAT
                         ? mx_number_real(MX_PARAM_AT(double, params, param))
                         : mx_number_whole(MX_PARAM_AT(int64_t, params, param));
  mx_scalar scalar = {.as_int64 = dtype == MX_INT64 ? number.whole : 0};
  if (dtype == MX_FLOAT32)
    scalar.as_float32 = (float)number.real;
  else if (dtype == MX_FLOAT64)
    scalar.as_float64 = number.real;
  return scalar;
}

bool mx_chain_add(mx_chain *chain, const mx_call *call, const int *values) {
  const mx_map *map = call->op->map;
  if (chain->link_count == MX_CHAIN_LINKS ||
      (map && chain->scalar_count + map->scalar_count > MX_MAP_SCALARS))
    return false;
  mx_link *link = &chain->links[chain->link_count++];
  *link = (mx_link){call->op, map ? mx_map_dtype(call) : call->out[0]->dtype, chain->scalar_count};
  for (int k = 0; k < call->in_count + call->out_count; k++) {
    link->values[k] = values[k];
    chain->dtypes[values[k]] = mx_call_operand(call, k)->dtype;
    chain->value_count = MX_MAX(chain->value_count, values[k] + 1);
  }
  for (int i = 0; map && i < map->scalar_count; i++)
    chain->scalars[chain->scalar_count++] =
        scalar_of(&call->op->params[map->scalars[i]], call->params, link->dtype);
  return true;
}
