#include "graph/made_op.h"

#include <string.h>

#include "base/names.h"

enum { MOST_PORTS = 1 << 20 };

bool mx_op_is_made(const char *name) {
  return MX_IS_ONE_OF(name, "Custom", "_foreach", "_while_loop", "_cond", "_CachedOp") ||
         mx_op_is_fused(name);
}

mx_made_op *mx_op_make(const char *name, const mx_attributes *attributes, mx_symbols subgraphs,
                       int input_count) {
  mx_made_op *made = NULL;
  if (strcmp(name, "_CachedOp") == 0)
    made = mx_graph_call_make(attributes, subgraphs);
  else if (mx_op_is_fused(name))
    made = mx_fused_op_make(name, attributes, subgraphs);
  else if (strcmp(name, "Custom") != 0)
    made = mx_control_flow_make(name, attributes, subgraphs, input_count);
  else if (subgraphs.count == 0)
    made = mx_custom_make(attributes);
  else
    mx_error_set("it takes no subgraphs");
  if (!made)
    mx_error_wrap("%s", name);
  return made;
}

int mx_made_op_start(mx_made_op *self, const char *name, int input_count, int output_count) {
  if (output_count < 1 || output_count > MOST_PORTS || input_count > MOST_PORTS)
    return mx_fail("it needs an output, and at most %d inputs and as many outputs", MOST_PORTS);
  MX_TRY(!(self->ports = MX_NEW(mx_port, (size_t)input_count + output_count)));
  for (int i = 0; i < input_count + output_count; i++)
    self->ports[i].typing = MX_TYPED_FREE;
  self->op = (mx_op){name,          self->ports,           self->ports + input_count,
                     input_count,   output_count,          .dtypes = MX_ALL_DTYPES,
                     .draws = true, .owner = &self->object};
  return 0;
}

void mx_made_op_free(mx_made_op *self) {
  for (int i = 0; i < self->op.input_count + self->op.output_count; i++)
    free((void *)self->ports[i].name);
  for (int i = 0; i < self->subgraph_count; i++)
    mx_release(self->subgraphs[i]);
  free(self->ports);
  free(self);
}

bool mx_builder_must_compute(mx_builder *b) {
  if (!b->computes && !b->failed) {
    b->met_dynamic = true;
    mx_builder_fail(b, "it needs the elements of its inputs");
  }
  return !b->failed;
}

typedef struct {
  const mx_graph *graph;
  mx_builder owner;
  mx_entry *copies;     // what stands for each value
  mx_entry *originals;  // of each new variable
  mx_table of_variable; // its place in `originals`
} cutting;

static mx_entry copy_of(cutting *job, mx_entry entry) {
  int value = entry.node ? mx_graph_value(job->graph, entry) : -1;
  if (value < 0 || job->copies[value].node)
    return value < 0 ? entry : job->copies[value];
  char *name = mx_entry_name(entry);
  const mx_attributes *attributes = entry.node->op ? &(mx_attributes){0} : &entry.node->attributes;
  mx_node *variable =
      mx_builder_hold(&job->owner, name ? mx_node_variable(name, attributes) : NULL);
  free(name);
  if (variable)
    mx_builder_check(&job->owner, mx_table_put(&job->of_variable, variable, value));
  job->originals[value] = entry;
  return job->copies[value] = (mx_entry){variable};
}

static void copy_inside(cutting *job, const mx_graph_node *at) {
  const mx_node *node = at->node;
  mx_entry *inputs = mx_builder_alloc(&job->owner, node->input_count, sizeof *inputs);
  for (int k = 0; !job->owner.failed && k < node->input_count; k++)
    inputs[k] = copy_of(job, node->inputs[k]);
  if (job->owner.failed)
    return;
  mx_node *copy =
      mx_builder_hold(&job->owner, mx_node_create(node->op, node->name, &node->attributes, inputs,
                                                  node->input_count, false));
  for (int k = 0; k < node->output_count; k++)
    job->copies[at->first_value + k] = (mx_entry){copy, k};
}

mx_symbol *mx_graph_cut(const mx_graph *graph, const char *name, mx_symbol *outside) {
  cutting job = {graph};
  mx_builder *owner = &job.owner;
  job.copies = mx_builder_alloc(owner, graph->value_count, sizeof(mx_entry));
  job.originals = mx_builder_alloc(owner, graph->value_count, sizeof(mx_entry));
  mx_symbol *inside = mx_builder_hold(owner, mx_symbol_new());
  for (int i = 0; !owner->failed && i < graph->nodes.count; i++) {
    const mx_node *node = graph->nodes.items[i].node;
    const char *own = mx_attributes_get(&node->attributes, "__subgraph_name__");
    if (node->op && own && strcmp(own, name) == 0)
      copy_inside(&job, &graph->nodes.items[i]);
  }
  for (int i = 0; !owner->failed && i < graph->symbol->heads.count; i++) {
    mx_entry head = copy_of(&job, graph->symbol->heads.items[i]);
    mx_builder_check(owner, head.node && mx_symbol_add(inside, head));
  }
  mx_graph cut = {0};
  mx_builder_check(owner, !owner->failed && mx_graph_open(&cut, inside));
  for (int i = 0; !owner->failed && i < cut.variables.count; i++) {
    int value = mx_table_get(&job.of_variable, mx_graph_variable(&cut, i)->node);
    mx_builder_check(owner, mx_symbol_add(outside, job.originals[value]));
  }
  mx_graph_close(&cut);
  mx_table_free(&job.of_variable);
  inside = owner->failed ? NULL : mx_retain(inside);
  mx_builder_close(owner);
  return inside;
}
