// mx_infer_storage. Only the operators that have a sparse body can give or pass on sparse arrays,
// so only those are applied, on a tape without elements. Any other node just gives dense arrays.
#include "graph/infer.h"

#include "graph/tape.h"
#include "op/arg.h"

static mx_array *dense_like(mx_builder *b, const mx_shape *shape, mx_dtype dtype) {
  mx_array *array = mx_builder_hold(b, mx_array_describe(shape, dtype, MX_HOST));
  return array ? array : &mx_placeholder;
}

static void give_dense_gradients(mx_builder *b, const mx_grad *grad) {
  for (int i = 0; i < grad->call.in_count; i++)
    if (grad->need[i])
      grad->dx[i] = dense_like(b, &grad->call.in[i]->shape, grad->call.in[i]->dtype);
}

static const mx_op dense_op = {.name = "a dense operator",
                               .input_count = 1,
                               .output_count = 1,
                               .variadic = true,
                               .grad = give_dense_gradients};

typedef struct {
  mx_builder b;
  const mx_graph *graph;
  const mx_shape *shapes;
  const mx_dtype *dtypes;
  mx_array **values;
} inference;

static bool is_known(const inference *job, int value) {
  return mx_shape_known(&job->shapes[value]) && job->dtypes[value] != MX_DTYPE_UNKNOWN;
}

static mx_array *stand_in(inference *job, int value) {
  return is_known(job, value) ? dense_like(&job->b, &job->shapes[value], job->dtypes[value])
                              : dense_like(&job->b, &MX_SHAPE(1), MX_FLOAT32);
}

static void visit(inference *job, const mx_graph_node *at) {
  mx_builder *b = &job->b;
  const mx_node *node = at->node;
  const mx_op *op = node->op;
  bool applied = op->takes_sparse || op->keeps_zeros || op->sparse || op->lazy, recorded = false;
  mx_arrays in = mx_builder_list(b, node->input_count, NULL);
  for (int k = 0; k < in.count; k++) {
    int value = mx_infer_operand(job->graph, at, k);
    in.items[k] = value < 0 ? NULL : job->values[value];
    applied &= value < 0 || is_known(job, value);
    recorded |= mx_array_recorded(in.items[k]);
  }
  mx_array **out = job->values + at->first_value;
  mx_call call = {op, node->params, in.items, out, in.count, node->output_count};
  if (applied) {
    mx_apply(b, &call);
  } else {
    for (int k = 0; k < call.out_count; k++)
      out[k] = stand_in(job, at->first_value + k);
    call.op = &dense_op;
    mx_builder_check(b, recorded && !b->failed && mx_tape_record(b, &call));
  }
  if (b->failed)
    mx_error_wrap("node %s", node->name);
}

static void infer_gradients(inference *job, mx_arrays variables, mx_stype *gradients) {
  mx_builder *b = &job->b;
  const mx_symbol *symbol = job->graph->symbol;
  mx_arrays heads = mx_builder_list(b, symbol->heads.count, NULL);
  bool any = false;
  for (int i = 0; i < heads.count; i++) {
    heads.items[i] = job->values[mx_graph_value(job->graph, symbol->heads.items[i])];
    any |= mx_array_recorded(heads.items[i]);
  }
  b->record = NULL;
  // A head stands for its own gradient, which is so taken to have its storage type.
  mx_arrays found =
      any ? mx_tape_gradients(b, &(mx_backward){heads, heads}, variables) : (mx_arrays){0};
  for (int i = 0; i < variables.count && !b->failed; i++)
    gradients[i] = i < found.count && found.items[i] ? found.items[i]->stype : MX_DENSE;
}

int mx_infer_storage(const mx_graph *graph, const mx_shape *shapes, const mx_dtype *dtypes,
                     bool np_shape, const bool *needs, mx_stype *stypes, mx_stype *gradients) {
  inference job = {{.record = mx_tape_record, .np_shape = np_shape}, graph, shapes, dtypes};
  mx_builder *b = &job.b;
  job.values = mx_builder_list(b, graph->value_count, NULL).items;
  mx_arrays variables = mx_builder_list(b, graph->variables.count, NULL);
  for (int i = 0; i < variables.count && !b->failed; i++) {
    int value = mx_graph_variable(graph, i)->first_value;
    mx_array *variable = variables.items[i] = job.values[value] = stand_in(&job, value);
    if (!b->failed)
      variable->stype = stypes[value];
    mx_builder_check(b, needs[i] && !b->failed &&
                            mx_tape_mark_variable(variable, NULL, MX_GRAD_WRITE));
  }
  for (int i = 0; i < graph->nodes.count && !b->failed; i++)
    if (graph->nodes.items[i].node->op)
      visit(&job, &graph->nodes.items[i]);
  for (int i = 0; i < graph->value_count && !b->failed; i++)
    stypes[i] = job.values[i]->stype;
  if (!b->failed)
    infer_gradients(&job, variables, gradients);
  return mx_builder_close(b);
}

int mx_infer_stated_storage(const mx_node *variable, mx_stype *stype) {
  const char *text = mx_attributes_get(&variable->attributes, "__storage_type__");
  mx_arg code = {MX_ARG_INT};
  bool valid = (!text || mx_arg_parse(text, &code) == 0) && code.kind == MX_ARG_INT &&
               code.whole >= -1 && code.whole <= MX_CSR;
  *stype = valid ? (mx_stype)MX_MAX(code.whole, MX_DENSE) : MX_DENSE;
  mx_arg_free(&code);
  return valid ? 0 : mx_fail("'%s' is not the code of a storage type", text);
}
