#include "graph/trace.h"

#include "base/json.h"
#include "base/names.h"
#include "graph/infer.h"
#include "op/params.h"
#include "op/rules.h"

typedef struct {
  mx_builder builder;
  const mx_graph *graph;
  const mx_trace_request *request;
  mx_array **values; // held by the builder; NULL where unknown
  int array_count;
  json_t *steps; // of the present node
  bool opened;
} tracing;

static mx_array *new_array(tracing *job, const mx_shape *shape, mx_dtype dtype) {
  mx_builder *b = &job->builder;
  mx_array *array = mx_builder_hold(b, mx_array_describe(shape, dtype, b->device));
  if (array)
    array->slot = job->array_count++;
  return array;
}

// Takes both over. NULL if either is.
static json_t *appended(json_t *list, json_t *item) {
  if (json_array_append_new(list, item) == 0)
    return list;
  json_decref(list);
  return NULL;
}

static json_t *pack_array(const mx_array *array) {
  if (!array)
    return json_null();
  json_t *shape = json_array();
  for (int axis = 0; axis < array->shape.ndim; axis++)
    shape = appended(shape, json_integer(array->shape.dim[axis]));
  return json_pack("[iso]", array->slot, mx_dtype_name(array->dtype), shape);
}

static json_t *pack_arrays(mx_array *const *arrays, int count) {
  json_t *packed = json_array();
  for (int i = 0; i < count; i++)
    packed = appended(packed, pack_array(arrays[i]));
  return packed;
}

static json_t *pack_params(const mx_call *call) {
  json_t *packed = json_array();
  for (int i = 0; i < call->op->param_count; i++) {
    char *text = mx_params_format(&call->op->params[i], call->params);
    packed = appended(packed, json_pack("[ss]", call->op->params[i].name, text));
    free(text);
  }
  return packed;
}

// Replaces the call's outputs with numbered arrays like them.
static int add_step(tracing *job, mx_call *call) {
  for (int i = 0; i < call->out_count; i++)
    if (!(call->out[i] = new_array(job, &call->out[i]->shape, call->out[i]->dtype)))
      return -1;
  json_t *step = json_pack("{sssososo}", "op", call->op->name, "params", pack_params(call), "in",
                           pack_arrays(call->in, call->in_count), "out",
                           pack_arrays(call->out, call->out_count));
  return json_array_append_new(job->steps, step) ? mx_fail("out of memory for its trace") : 0;
}

static bool stays_whole(const tracing *job, const mx_op *op) {
  return !job->opened &&
         mx_names_index(job->request->whole, job->request->whole_count, op->name) >= 0;
}

static int emit(mx_builder *b, const mx_kernel *kernel, mx_call *call) {
  (void)kernel;
  tracing *job = (tracing *)b;
  if (call->op->dynamic)
    return mx_fail("the shape of its output depends on the data");
  if (!call->op->compose || stays_whole(job, call->op))
    return add_step(job, call);
  mx_rules_compose(b, call, mx_rules_check_inputs(b, call));
  return b->failed ? -1 : 0;
}

static void apply_whole(tracing *job, mx_call *call) {
  mx_builder inferring = {.np_shape = job->builder.np_shape, .device = job->builder.device};
  mx_apply(&inferring, call);
  mx_builder_check(&job->builder, inferring.failed || add_step(job, call));
  mx_builder_close(&inferring);
}

static void apply_node(tracing *job, const mx_graph_node *at, mx_array *const *in) {
  const mx_node *node = at->node;
  void *params = mx_params_copy(node->op, node->params);
  const mx_shape *inferred = &job->request->shapes[at->first_value];
  if (!mx_builder_check(&job->builder, !params))
    return;
  if (mx_infer_is_open(node, job->builder.np_shape, NULL) && mx_shape_known(inferred))
    mx_builder_check(&job->builder, mx_infer_close(node, inferred, params));
  if (node->op->device_param)
    MX_PARAM_AT(mx_device, params, node->op->device_param).type = MX_DEVICE_UNSET;
  mx_array **out = job->values + at->first_value;
  mx_call call = {node->op, params, in, out, node->input_count, node->output_count};
  if (stays_whole(job, node->op))
    apply_whole(job, &call);
  else
    mx_apply(&job->builder, &call);
  mx_params_free(node->op, params);
}

// Gives a variable, or a node that failed, what inference knows, so that the trace can go on.
static void assume_outputs(tracing *job, const mx_graph_node *at) {
  for (int value = at->first_value; value < at->first_value + at->node->output_count; value++) {
    const mx_shape *shape = &job->request->shapes[value];
    mx_dtype dtype = job->request->dtypes[value];
    dtype = dtype == MX_DTYPE_UNKNOWN ? MX_FLOAT32 : dtype;
    job->values[value] = mx_shape_known(shape) ? new_array(job, shape, dtype) : NULL;
  }
}

static json_t *trace_node(tracing *job, int index) {
  mx_builder *b = &job->builder;
  const mx_graph_node *at = &job->graph->nodes.items[index];
  const mx_node *node = at->node;
  mx_arrays in = mx_builder_list(b, node->input_count, NULL);
  if (b->failed)
    return NULL;
  const char *problem = NULL;
  for (int k = 0; k < in.count; k++) {
    int value = mx_infer_operand(job->graph, at, k);
    if (value >= 0 && !(in.items[k] = job->values[value]))
      problem = "";
  }
  job->opened = false;
  for (int i = 0; i < job->request->opened.count; i++)
    job->opened |= job->request->opened.items[i] == index;
  job->steps = json_array();
  if (node->op && !problem)
    apply_node(job, at, in.items);
  if (b->failed)
    problem = mx_error_message();
  b->failed = false;
  if (!node->op || problem)
    assume_outputs(job, at);
  return json_pack("{ssss?ss?sososo}", "name", node->name, "op", node->op ? node->op->name : NULL,
                   "problem", problem, "in", pack_arrays(in.items, in.count), "out",
                   pack_arrays(job->values + at->first_value, node->output_count), "steps",
                   job->steps);
}

char *mx_graph_trace(const mx_graph *graph, const mx_trace_request *request) {
  tracing job = {
      {.emit = emit, .keeps_operators = true, .np_shape = request->np_shape, .device = MX_HOST},
      graph,
      request};
  job.values = mx_builder_list(&job.builder, graph->value_count, NULL).items;
  json_t *nodes = json_array(), *outputs = json_array();
  for (int i = 0; nodes && i < graph->nodes.count; i++)
    nodes = appended(nodes, trace_node(&job, i));
  for (int i = 0; nodes && i < graph->symbol->heads.count; i++)
    outputs = appended(
        outputs, pack_array(job.values[mx_graph_value(graph, graph->symbol->heads.items[i])]));
  json_t *root = json_pack("{soso}", "nodes", nodes, "outputs", outputs);
  char *text = mx_builder_close(&job.builder) ? NULL : mx_json_format(root, JSON_COMPACT);
  json_decref(root);
  if (!text)
    mx_error_set("the graph cannot be traced: a name is not UTF-8, or memory ran out");
  return text;
}
