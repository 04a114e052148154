// mx_symbol_from_tape: turns a recorded computation into a graph.
#include <stdio.h>

#include "graph/graph.h"
#include "graph/tape.h"
#include "op/params.h"

typedef struct {
  mx_tape_nodes recorded;
  mx_table index_of_recorded;
  mx_symbol **results; // the outputs of each recorded node
  int variable_count;
} conversion;

static mx_node *new_variable(conversion *job) {
  char name[24];
  snprintf(name, sizeof name, "var%d", job->variable_count++);
  return mx_node_variable(name, &(mx_attributes){0});
}

// An array without a history becomes a variable of its own. The entry is retained.
static mx_entry entry_for(conversion *job, const mx_array *array) {
  if (!mx_array_recorded(array))
    return (mx_entry){new_variable(job), 0};
  const mx_symbol *outputs = job->results[mx_table_get(&job->index_of_recorded, array->origin)];
  mx_entry entry = outputs->heads.items[array->origin_output];
  return (mx_entry){mx_retain(entry.node), entry.output};
}

// Hidden outputs too. Consumes the reference; NULL gives NULL.
static mx_symbol *all_outputs(mx_node *node) {
  mx_symbol *symbol = node ? mx_symbol_new() : NULL;
  for (int k = 0; symbol && k < node->output_count; k++)
    if (mx_symbol_add(symbol, (mx_entry){node, k})) {
      mx_release(symbol);
      symbol = NULL;
    }
  mx_release(node);
  return symbol;
}

static mx_node *make_node(const mx_call *call, const mx_entry *inputs, int index) {
  const mx_op *op = call->op;
  mx_attributes attributes = {0};
  int status = mx_op_find(op->name) ? 0 : -1;
  for (int i = 0; !status && i < op->param_count; i++) {
    char *text = mx_params_format(&op->params[i], call->params);
    status = text ? mx_attributes_set(&attributes, op->params[i].name, text) : -1;
    free(text);
  }
  char name[24];
  snprintf(name, sizeof name, "node_%d", index);
  mx_node *node =
      status ? NULL : mx_node_create(op, name, &attributes, inputs, call->in_count, false);
  mx_attributes_free(&attributes);
  return node;
}

// A graph that was run is copied in.
static mx_symbol *convert_call(conversion *job, const mx_call *call, int index) {
  mx_entry *inputs = MX_NEW(mx_entry, call->in_count);
  int status = inputs ? 0 : -1;
  for (int i = 0; !status && i < call->in_count; i++)
    if (call->in[i] && !(inputs[i] = entry_for(job, call->in[i])).node)
      status = -1;
  const mx_graph_run *run = call->op->runs_graph ? (const mx_graph_run *)call->state : NULL;
  mx_symbol *outputs = status ? NULL
                       : run  ? mx_graph_copy(run->graph, inputs, NULL, NULL)
                              : all_outputs(make_node(call, inputs, index));
  for (int i = 0; inputs && i < call->in_count; i++)
    mx_release(inputs[i].node);
  free(inputs);
  return outputs;
}

static int convert(conversion *job, mx_array *array, mx_symbol *symbol) {
  if (!mx_array_recorded(array))
    return mx_fail("the array was not computed from a variable while recording");
  MX_TRY(mx_tape_collect((mx_arrays){&array, 1}, &job->recorded));
  if (!(job->results = MX_NEW(mx_symbol *, job->recorded.count)))
    return -1;
  for (int i = 0; i < job->recorded.count; i++) {
    const mx_call *call = &job->recorded.items[i]->call;
    MX_TRY(mx_table_put(&job->index_of_recorded, job->recorded.items[i], i));
    job->results[i] = call->op ? convert_call(job, call, i) : all_outputs(new_variable(job));
    if (!job->results[i])
      return mx_fail_within("cannot make a graph of the recorded computation");
  }
  mx_entry head = entry_for(job, array);
  int status = mx_symbol_add(symbol, head);
  mx_release(head.node);
  return status;
}

mx_symbol *mx_symbol_from_tape(mx_array *array) {
  conversion job = {0};
  mx_symbol *symbol = mx_symbol_new();
  if (symbol && convert(&job, array, symbol)) {
    mx_release(symbol);
    symbol = NULL;
  }
  for (int i = 0; job.results && i < job.recorded.count; i++)
    mx_release(job.results[i]);
  free((void *)job.results);
  free((void *)job.recorded.items);
  mx_table_free(&job.index_of_recorded);
  return symbol;
}
