// mx_precision_convert: rewrites a finished graph for mixed precision.
#include <stdio.h>

#include "base/names.h"
#include "graph/infer.h"
#include "graph/precision.h"
#include "ops/elementwise.h"

typedef struct {
  mx_builder owner;
  const mx_precision_policy *policy;
  const mx_precision_conversion *options;
  mx_graph old;
  // For each value of the old graph.
  mx_dtype *dtypes;
  int *readers;
  bool *is_parameter;
  bool *follows; // a parameter that takes whatever dtype its one reader then runs in
  mx_entry *copies;
} conversion;

static mx_dtype *unknown_dtypes(mx_builder *owner, const mx_graph *graph) {
  mx_dtype *dtypes = mx_builder_alloc(owner, graph->value_count, sizeof *dtypes);
  for (int i = 0; dtypes && i < graph->value_count; i++)
    dtypes[i] = MX_DTYPE_UNKNOWN;
  return dtypes;
}

static int read_variables(conversion *job) {
  const mx_precision_conversion *options = job->options;
  if (options->inputs.count != options->input_dtypes.count)
    return mx_fail("there are %d dtypes for %d inputs", options->input_dtypes.count,
                   options->inputs.count);
  for (int i = 0; i < job->old.variables.count; i++) {
    const mx_graph_node *at = mx_graph_variable(&job->old, i);
    job->is_parameter[at->first_value] =
        mx_names_index(options->parameters.items, options->parameters.count, at->node->name) >= 0;
    int given = mx_names_index(options->inputs.items, options->inputs.count, at->node->name);
    int64_t code = given < 0 ? MX_DTYPE_UNKNOWN : options->input_dtypes.items[given];
    if (code != MX_DTYPE_UNKNOWN && (code != (int)code || !mx_dtype_in((int)code, MX_ALL_DTYPES)))
      return mx_fail("%s: %ld is not the code of a dtype", at->node->name, (long)code);
    job->dtypes[at->first_value] = (mx_dtype)code;
  }
  return 0;
}

// What does not follow is float32: first the inputs, which may settle the parameters.
static int infer_old_dtypes(conversion *job) {
  for (int parameters_too = 0; parameters_too < 2; parameters_too++) {
    MX_TRY(mx_infer_dtypes(&job->old, job->dtypes));
    for (int i = 0; i < job->old.variables.count; i++) {
      int value = mx_graph_variable(&job->old, i)->first_value;
      if (job->dtypes[value] == MX_DTYPE_UNKNOWN && (parameters_too || !job->is_parameter[value]))
        job->dtypes[value] = MX_FLOAT32;
    }
  }
  return mx_infer_dtypes(&job->old, job->dtypes);
}

static void count_readers(const mx_graph *graph, int *readers) {
  for (int i = 0; i < graph->nodes.count; i++) {
    const mx_graph_node *at = &graph->nodes.items[i];
    for (int k = 0; k < at->node->input_count; k++)
      if (at->node->inputs[k].node)
        readers[mx_infer_operand(graph, at, k)]++;
  }
  for (int i = 0; i < graph->symbol->heads.count; i++)
    readers[mx_graph_value(graph, graph->symbol->heads.items[i])]++;
}

// The old value of an input that the node's class applies to, or -1.
static int governed(const conversion *job, const mx_graph_node *at, int input) {
  return mx_precision_governs(at->node->op, input) ? mx_infer_operand(&job->old, at, input) : -1;
}

static bool let_weights_follow(conversion *job, const mx_graph_node *at) {
  for (int k = 1; k < at->node->input_count; k++) {
    int value = governed(job, at, k);
    if (value >= 0 && !(job->is_parameter[value] && job->readers[value] == 1))
      return false;
  }
  if (governed(job, at, 0) < 0)
    return false;
  for (int k = 1; k < at->node->input_count; k++)
    if (governed(job, at, k) >= 0)
      job->follows[governed(job, at, k)] = true;
  return true;
}

static void add_casts(conversion *job, const mx_graph_node *at, mx_entry *inputs) {
  const mx_node *node = at->node;
  mx_precision precision;
  if (!mx_builder_check(&job->owner, mx_precision_of(job->policy, node->op, node->params,
                                                     node->input_count, &precision)))
    return;
  // The bodies of control flow are not rewritten, so they need the dtypes that they had.
  bool keeps =
      mx_names_index(job->options->excluded.items, job->options->excluded.count, node->name) >= 0 ||
      (node->op->owner && precision != MX_PRECISION_NARROW);
  bool joins = !keeps && (precision == MX_PRECISION_WIDEST || precision == MX_PRECISION_FOLLOWS);
  if (joins && !(precision == MX_PRECISION_FOLLOWS && let_weights_follow(job, at)))
    mx_precision_cast_inputs(&job->owner, node, inputs, precision, job->policy->dtype);
  if (joins || (!keeps && precision == MX_PRECISION_ANY))
    return;
  for (int k = 0; k < node->input_count; k++) {
    int value = governed(job, at, k);
    if (value >= 0 && mx_precision_converts(job->dtypes[value]))
      mx_precision_cast_input(&job->owner, node, inputs, k,
                              keeps                              ? job->dtypes[value]
                              : precision == MX_PRECISION_NARROW ? job->policy->dtype
                                                                 : MX_FLOAT32);
  }
}

static void copy_with_casts(conversion *job, const mx_graph_node *at) {
  const mx_node *node = at->node;
  mx_entry *inputs = mx_builder_alloc(&job->owner, node->input_count, sizeof *inputs);
  for (int k = 0; inputs && k < node->input_count; k++)
    if (node->inputs[k].node)
      inputs[k] = job->copies[mx_infer_operand(&job->old, at, k)];
  if (inputs && node->op)
    add_casts(job, at, inputs);
  if (job->owner.failed)
    return;
  mx_node *copy = node->op ? mx_node_create(node->op, node->name, &node->attributes, inputs,
                                            node->input_count, false)
                           : mx_node_variable(node->name, &node->attributes);
  copy = mx_builder_hold(&job->owner, copy);
  for (int k = 0; k < node->output_count; k++)
    job->copies[at->first_value + k] = (mx_entry){copy, k};
}

// Whether a node makes `narrow` of its inputs: a cast to it, or a multicast of variables of which
// one is narrow already.
static bool narrows(const mx_graph *graph, const mx_graph_node *at, const mx_dtype *dtypes,
                    mx_dtype narrow) {
  const mx_node *node = at->node;
  if (!mx_precision_is_cast(node))
    return false;
  if (node->op != &mx_def_amp_multicast)
    return mx_dtype_named(mx_attributes_get(&node->attributes, "dtype")) == narrow;
  bool any = false;
  for (int k = 0; k < node->input_count; k++) {
    if (node->inputs[k].node->op)
      return false;
    any |= dtypes[mx_infer_operand(graph, at, k)] == narrow;
  }
  return any;
}

// For each value of the new graph, how many of its readers need it wider than the narrow dtype.
static int *count_wide_readers(conversion *job, const mx_graph *graph, const mx_dtype *dtypes) {
  int *readers = mx_builder_alloc(&job->owner, graph->value_count, sizeof *readers);
  if (!readers)
    return NULL;
  count_readers(graph, readers);
  for (int i = 0; i < graph->nodes.count; i++) {
    const mx_graph_node *at = &graph->nodes.items[i];
    int count = narrows(graph, at, dtypes, job->policy->dtype) ? at->node->input_count : 0;
    for (int k = 0; k < count; k++)
      readers[mx_infer_operand(graph, at, k)]--;
  }
  return readers;
}

static int state_dtype(mx_node *variable, mx_dtype dtype) {
  char code[12];
  snprintf(code, sizeof code, "%d", dtype);
  return mx_attributes_set(&variable->attributes, "__dtype__", code);
}

static int settle_parameters(conversion *job, const mx_graph *graph) {
  mx_dtype *dtypes = unknown_dtypes(&job->owner, graph);
  MX_TRY(!dtypes);
  for (int i = 0; i < job->old.variables.count; i++) {
    int old = mx_graph_variable(&job->old, i)->first_value;
    if (job->follows[old])
      MX_TRY(state_dtype(job->copies[old].node, MX_DTYPE_UNKNOWN));
    else
      dtypes[mx_graph_value(graph, job->copies[old])] = job->dtypes[old];
  }
  const int *wide_readers = count_wide_readers(job, graph, dtypes);
  MX_TRY(!wide_readers);
  for (int i = 0; job->options->narrow_parameters && i < job->old.variables.count; i++) {
    int old = mx_graph_variable(&job->old, i)->first_value;
    int value = mx_graph_value(graph, job->copies[old]);
    if (job->is_parameter[old] && dtypes[value] == MX_FLOAT32 && !wide_readers[value])
      dtypes[value] = job->policy->dtype;
  }
  MX_TRY(mx_infer_dtypes(graph, dtypes));
  for (int i = 0; i < job->old.variables.count; i++) {
    int old = mx_graph_variable(&job->old, i)->first_value;
    if (job->is_parameter[old])
      MX_TRY(state_dtype(job->copies[old].node, dtypes[mx_graph_value(graph, job->copies[old])]));
  }
  return 0;
}

static int convert(conversion *job, mx_symbol *result) {
  mx_builder *owner = &job->owner;
  int count = job->old.value_count;
  job->dtypes = unknown_dtypes(owner, &job->old);
  job->readers = mx_builder_alloc(owner, count, sizeof(int));
  job->is_parameter = mx_builder_alloc(owner, count, sizeof(bool));
  job->follows = mx_builder_alloc(owner, count, sizeof(bool));
  job->copies = mx_builder_alloc(owner, count, sizeof(mx_entry));
  MX_TRY(owner->failed || read_variables(job) || infer_old_dtypes(job));
  count_readers(&job->old, job->readers);
  for (int i = 0; i < job->old.nodes.count; i++) {
    copy_with_casts(job, &job->old.nodes.items[i]);
    MX_TRY(owner->failed);
  }
  const mx_symbol *old = job->old.symbol;
  for (int i = 0; i < old->heads.count; i++)
    MX_TRY(mx_symbol_add(result, job->copies[mx_graph_value(&job->old, old->heads.items[i])]));
  mx_graph graph;
  int status = mx_graph_open(&graph, result) || settle_parameters(job, &graph) ? -1 : 0;
  mx_graph_close(&graph);
  return status;
}

mx_symbol *mx_precision_convert(mx_symbol *symbol, const mx_precision_policy *policy,
                                const mx_precision_conversion *options) {
  conversion job = {.policy = policy, .options = options};
  mx_symbol *result = mx_symbol_new();
  int status = mx_graph_open(&job.old, symbol) || !result || convert(&job, result);
  mx_graph_close(&job.old);
  mx_builder_close(&job.owner);
  if (!status)
    return result;
  mx_release(result);
  return NULL;
}
