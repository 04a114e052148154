#include "graph/infer.h"

#include "graph/made_op.h"
#include "op/arg.h"
#include "op/rules.h"
#include "ops/numpy_types.h"

int mx_infer_sweep(const mx_graph *graph, mx_infer_visit *visit, void *context, bool *changed) {
  enum { MOST_PASSES = 1000 }; // networks take a handful, but a contrived order takes one a node
  int count = graph->nodes.count, passes = 0;
  bool backwards = false;
  do {
    if (passes++ == MOST_PASSES)
      return mx_fail("inference has not ended after %d passes: state more of the inputs",
                     MOST_PASSES);
    *changed = false;
    for (int i = 0; i < count; i++) {
      const mx_graph_node *at = &graph->nodes.items[backwards ? count - 1 - i : i];
      if (at->node->op && visit(context, at))
        return mx_fail_within("node %s", at->node->name);
    }
    backwards = !backwards;
  } while (*changed);
  return 0;
}

typedef struct {
  const mx_graph *graph;
  mx_dtype *dtypes;
  bool changed;
  bool settling; // nothing more follows, so an index that may have any dtype becomes float32
  int *asked;    // for each made operator: 0, or 1 + how many dtypes it lacked when last asked
} inference;

static int learn(inference *job, const mx_graph_node *at, int index, mx_dtype dtype) {
  mx_dtype *known = &job->dtypes[mx_infer_operand(job->graph, at, index)];
  if (dtype == MX_DTYPE_UNKNOWN || dtype == *known)
    return 0;
  if (*known != MX_DTYPE_UNKNOWN)
    return mx_fail("%s: %s has dtype %s, but must have %s", at->node->op->name,
                   mx_infer_port(at->node, index)->name, mx_dtype_name(*known),
                   mx_dtype_name(dtype));
  *known = dtype;
  job->changed = true;
  return 0;
}

static mx_dtype find_common(const inference *job, const mx_graph_node *at, mx_builder *b) {
  const mx_node *node = at->node;
  for (int i = 0; i < node->input_count + node->output_count; i++) {
    const mx_port *port = mx_infer_port(node, i);
    int value = mx_infer_operand(job->graph, at, i);
    mx_dtype dtype = value < 0 ? MX_DTYPE_UNKNOWN : job->dtypes[value];
    if (dtype == MX_DTYPE_UNKNOWN || port->typing == MX_TYPED_FREE)
      continue;
    // An output whose rule passes T through also tells what T is.
    if (port->typing == MX_TYPED_COMMON ||
        (i >= node->input_count && port->dtype(b, node->params, dtype) == dtype &&
         port->dtype(b, node->params, MX_DTYPE_UNKNOWN) == MX_DTYPE_UNKNOWN))
      return dtype;
  }
  return node->input_count ? MX_DTYPE_UNKNOWN : MX_FLOAT32;
}

// Outputs of any dtype get theirs from a trial of the composition on arrays of one shape.
static int learn_by_trial(inference *job, const mx_graph_node *at, mx_shape shape) {
  const mx_node *node = at->node;
  mx_builder b = {0};
  mx_arrays in = mx_builder_list(&b, node->input_count, NULL), out = {0};
  bool known = true;
  for (int i = 0; known && i < in.count; i++) {
    int value = mx_infer_operand(job->graph, at, i);
    if (value >= 0 && (known = job->dtypes[value] != MX_DTYPE_UNKNOWN))
      in.items[i] = mx_builder_hold(&b, mx_array_describe(&shape, job->dtypes[value], MX_HOST));
  }
  if (known)
    out = mx_apply_all(&b, node->op, node->params, in);
  for (int i = 0; i < out.count && !b.failed; i++)
    mx_builder_check(&b, learn(job, at, in.count + i, out.items[i]->dtype));
  return mx_builder_close(&b);
}

// Where no trial shape suits an operator, its outputs have the promoted dtype of its inputs.
static int learn_by_promotion(inference *job, const mx_graph_node *at, int output) {
  mx_builder b = {0};
  mx_dtype dtype = MX_BOOL;
  for (int i = 0; i < at->node->input_count; i++) {
    int value = mx_infer_operand(job->graph, at, i);
    if (value >= 0)
      dtype = mx_fn_promoted(&b, dtype, job->dtypes[value]);
  }
  return mx_builder_close(&b) ? -1 : learn(job, at, output, dtype);
}

static int count_unknown(const inference *job, const mx_graph_node *at) {
  int count = 0;
  for (int i = 0; i < at->node->input_count + at->node->output_count; i++)
    count += job->dtypes[mx_infer_operand(job->graph, at, i)] == MX_DTYPE_UNKNOWN;
  return count;
}

// It is asked again only if there is news and more to learn, or each level of subgraphs would
// multiply the work.
static int infer_made(inference *job, const mx_graph_node *at, const mx_made_op *made) {
  int *asked = &job->asked[at - job->graph->nodes.items], unknown = count_unknown(job, at);
  if (*asked && (!unknown || *asked == 1 + unknown))
    return 0;
  *asked = 1 + unknown;
  int count = made->op.input_count + made->op.output_count;
  mx_dtype *dtypes = MX_NEW(mx_dtype, count);
  for (int i = 0; dtypes && i < count; i++)
    dtypes[i] = job->dtypes[mx_infer_operand(job->graph, at, i)];
  int status = dtypes ? 0 : -1;
  if (dtypes && made->infer_dtypes(made, dtypes))
    status = mx_fail_within("%s", made->op.name);
  for (int i = 0; !status && i < count; i++)
    status = learn(job, at, i, dtypes[i]);
  free(dtypes);
  return status;
}

static int visit(void *context, const mx_graph_node *at) {
  inference *job = context;
  const mx_node *node = at->node;
  if (mx_made_op_of(node->op))
    return infer_made(job, at, mx_made_op_of(node->op));
  mx_builder b = {0};
  mx_dtype common = find_common(job, at, &b);
  int status = 0;
  for (int i = 0; !status && i < node->input_count + node->output_count; i++) {
    const mx_port *port = mx_infer_port(node, i);
    int value = mx_infer_operand(job->graph, at, i);
    if (value < 0)
      continue;
    if (port->typing != MX_TYPED_FREE)
      status = learn(job, at, i, mx_rules_dtype(&b, port, node->params, common));
    else if (job->dtypes[value] != MX_DTYPE_UNKNOWN)
      continue;
    else if (i >= node->input_count)
      // Inputs may hold one element, one for each output, or more axes.
      status = learn_by_trial(job, at, MX_SHAPE(1)) &&
               learn_by_trial(job, at, MX_SHAPE(node->output_count)) &&
               learn_by_trial(job, at, MX_SHAPE(1, 1)) &&
               learn_by_trial(job, at, MX_SHAPE(1, 1, 1, 1, 1)) && learn_by_promotion(job, at, i);
    else if (job->settling && common != MX_DTYPE_UNKNOWN && !node->inputs[i].node->op)
      status = learn(job, at, i, MX_FLOAT32);
  }
  return mx_builder_close(&b) || status ? -1 : 0;
}

static int read_attribute(const mx_node *variable, mx_dtype *dtype) {
  const char *text = mx_attributes_get(&variable->attributes, "__dtype__");
  mx_arg code;
  if (!text || *dtype != MX_DTYPE_UNKNOWN)
    return 0;
  bool valid = mx_arg_parse(text, &code) == 0 && code.kind == MX_ARG_INT &&
               code.whole == (int)code.whole &&
               (code.whole == MX_DTYPE_UNKNOWN || mx_dtype_in((int)code.whole, MX_ALL_DTYPES));
  if (valid)
    *dtype = (mx_dtype)code.whole;
  mx_arg_free(&code);
  return valid ? 0 : mx_fail("variable %s: '%s' is not the code of a dtype", variable->name, text);
}

int mx_infer_dtypes(const mx_graph *graph, mx_dtype *dtypes) {
  for (int i = 0; i < graph->variables.count; i++) {
    const mx_graph_node *at = mx_graph_variable(graph, i);
    MX_TRY(read_attribute(at->node, &dtypes[at->first_value]));
  }
  inference job = {graph, dtypes, .asked = MX_NEW(int, graph->nodes.count)};
  int status = job.asked ? mx_infer_sweep(graph, visit, &job, &job.changed) : -1;
  job.settling = true;
  if (!status)
    status = mx_infer_sweep(graph, visit, &job, &job.changed);
  free(job.asked);
  return status;
}
