#include "op/sparse.h"

#include <stdio.h>
#include <string.h>

#include "array/sparse.h"
#include "base/lock.h"
#include "base/table.h"
#include "op/kernel.h"
#include "op/rules.h"
#include "ops/core.h"
#include "ops/index.h"
#include "ops/sparse_parts.h"

static bool maps_zero_to_zero(mx_builder *b, const mx_call *call) {
  int64_t zero = 0, image = 0; // room for any dtype
  mx_array from = {.shape = MX_SHAPE(1), call->in[0]->dtype, MX_HOST, .data = &zero}, to = from;
  to.dtype = mx_rules_dtype(b, &call->op->outputs[0], call->params, from.dtype);
  to.data = &image;
  mx_call probe = {call->op, call->params, MX_ARRAYS(&from).items, MX_ARRAYS(&to).items, 1, 1};
  double value = 1;
  if (mx_builder_check(b, mx_kernel_run(call->op->kernel, &probe)))
    mx_convert(&value, MX_FLOAT64, &image, to.dtype, 1);
  return value == 0;
}

// A result that the operator's kernel may write into `target`, which may be NULL.
static mx_array *apply_into(mx_builder *b, const mx_op *op, const void *params, mx_arrays in,
                            mx_array *target) {
  mx_apply(b, &(mx_call){op, params, in.items, &target, in.count, .out_count = 1});
  return target;
}

static mx_array *put_rows(mx_builder *b, mx_array *table, mx_array *rows, mx_array *values,
                          bool in_place) {
  mx_array *flat = mx_fn_as_rows(b, table, 1);
  mx_arrays in = MX_ARRAYS(flat, mx_fn_as_index(b, rows), mx_fn_as_rows(b, values, 1));
  mx_array *put = apply_into(b, &mx_def__scatter_put, &(mx_params__scatter_put){.mode = "clip"}, in,
                             in_place ? flat : NULL);
  return mx_fn_view(b, put, table->shape);
}

// `tables` are the dense weight, an empty place, and the dense states. Gives the new weight.
static mx_array *update_rows(mx_builder *b, const mx_call *call, mx_arrays tables, bool in_place) {
  mx_array *rows = mx_fn_stored_indices(b, call->in[1]);
  mx_arrays in = mx_builder_list(b, tables.count, NULL);
  for (int i = 0; i < in.count && !b->failed; i++)
    in.items[i] =
        i == 1 ? mx_fn_stored_values(b, call->in[1]) : mx_fn_rows_at(b, tables.items[i], rows);
  mx_array *stepped = mx_apply_one(b, call->op, call->params, in);
  for (int i = 2; i < in.count && !b->failed; i++)
    put_rows(b, tables.items[i], rows, in.items[i], true);
  return put_rows(b, tables.items[0], rows, stepped, in_place);
}

// The inputs are the weight, the gradient and the states. A row_sparse array that is updated comes
// to hold every row, so that later steps cost no more than their gradient's rows.
static mx_array *update(mx_builder *b, const mx_call *call, const mx_array *target) {
  mx_array *weight = call->in[0], *gradient = call->in[1];
  bool lazy = call->op->lazy(b, call);
  for (int i = 0; i < call->in_count; i++) {
    const mx_array *input = call->in[i];
    if (gradient->stype != MX_ROW_SPARSE || input->stype == MX_CSR || input->shape.ndim == 0 ||
        input->shape.dim[0] != gradient->shape.dim[0])
      return NULL;
    lazy &= i == 1 || input->stype == weight->stype;
  }
  bool in_place = target && target->storage == weight->storage && target->data == weight->data &&
                  mx_shape_equal(&target->shape, &weight->shape) &&
                  weight->storage != gradient->storage;
  mx_arrays tables = mx_builder_list(b, call->in_count, NULL);
  for (int i = 0; i < tables.count && !b->failed; i++) {
    if (b->computes && call->in[i]->stype != MX_DENSE && (i > 1 || (i == 0 && in_place)))
      mx_builder_check(b, mx_sparse_hold_all_rows(call->in[i]));
    if (i != 1 || !lazy)
      tables.items[i] = mx_fn_dense(b, call->in[i]);
  }
  if (b->failed)
    return NULL;
  mx_array *result =
      lazy ? update_rows(b, call, tables, in_place)
           : apply_into(b, call->op, call->params, tables, in_place ? tables.items[0] : NULL);
  if (weight->stype == MX_DENSE || b->failed)
    return result;
  if (!in_place || result->data != tables.items[0]->data)
    return mx_fn_with_all_rows(b, result);
  mx_fault *fault = mx_storage_fault(result->storage);
  mx_storage_set_fault(weight->storage, fault);
  mx_release(fault);
  return weight;
}

mx_array *mx_sparse_body(mx_builder *b, const mx_call *call, const mx_array *target) {
  const mx_op *op = call->op;
  if (op->lazy)
    return update(b, call, target);
  if (op->sparse)
    return op->sparse(b, call);
  if (!op->keeps_zeros || !maps_zero_to_zero(b, call))
    return NULL;
  mx_array *values = mx_fn_stored_values(b, call->in[0]);
  return mx_fn_with_values(b, call->in[0], mx_apply_one(b, op, call->params, MX_ARRAYS(values)));
}

static void mention_once(const mx_op *op, const mx_call *call) {
  static mx_table mentioned;
  const char *verbose = getenv("MXNET_STORAGE_FALLBACK_LOG_VERBOSE");
  if (verbose && strcmp(verbose, "0") == 0)
    return;
  mx_lock();
  bool first = mx_table_get(&mentioned, op->name) < 0 && mx_table_put(&mentioned, op->name, 0) == 0;
  mx_unlock();
  int at = 0;
  while (!call->in[at] || call->in[at]->stype == MX_DENSE)
    at++;
  if (first)
    fprintf(stderr,
            "mxnet: %s falls back to dense storage for a %s input of shape %s; "
            "MXNET_STORAGE_FALLBACK_LOG_VERBOSE=0 hides this\n",
            op->name, mx_stype_name(call->in[at]->stype), MX_SHAPE_TEXT(&call->in[at]->shape));
}

void mx_sparse_fall_back(mx_builder *b, mx_call *call) {
  if (b->computes)
    mention_once(b->sparse_caller, call);
  mx_arrays in = mx_builder_list(b, call->in_count, call->in);
  for (int i = 0; i < in.count && !b->failed; i++)
    if (in.items[i])
      in.items[i] = mx_fn_dense(b, in.items[i]);
  mx_arrays results = mx_apply_all(b, call->op, call->params, in);
  for (int i = 0; i < results.count; i++)
    call->out[i] = results.items[i];
  for (int i = 0; i < in.count && b->computes && !b->failed; i++)
    if (in.items[i] != call->in[i] && call->op->inputs[mx_op_input_port(call->op, i)].mutated)
      mx_array_assign(call->in[i], in.items[i]);
}
