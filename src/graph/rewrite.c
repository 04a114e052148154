#include "graph/rewrite.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "graph/infer.h"
#include "graph/made_op.h"

mx_symbol *mx_node_subgraph(const mx_node *node) {
  const mx_made_op *made = mx_made_op_of(node->op);
  return made && made->subgraph_count == 1 ? made->subgraphs[0] : NULL;
}

bool mx_node_is(const mx_node *node, const char *op) {
  return node->op && strcmp(node->op->name, op) == 0;
}

bool mx_node_is_among(const mx_node *node, mx_strings ops) {
  for (int i = 0; node->op && i < ops.count; i++)
    if (mx_node_is(node, ops.items[i]) || mx_op_find(ops.items[i]) == node->op)
      return true;
  return false;
}

bool mx_node_is_fused(const mx_node *node) {
  return node->op && mx_op_is_fused(node->op->name);
}

bool mx_node_flag(const mx_node *node, const char *key) {
  const char *value = mx_attributes_get(&node->attributes, key);
  return value && (strcasecmp(value, "true") == 0 || strcmp(value, "1") == 0);
}

bool mx_rewrite_open(mx_rewrite *job, mx_symbol *symbol) {
  *job = (mx_rewrite){0};
  const mx_graph *old = &job->old;
  mx_builder_check(&job->owner, mx_graph_open(&job->old, symbol));
  job->copies = mx_builder_alloc(&job->owner, old->value_count, sizeof(mx_entry));
  job->uses = mx_builder_alloc(&job->owner, old->value_count, sizeof(int));
  job->reader = mx_builder_alloc(&job->owner, old->value_count, sizeof(int));
  if (job->owner.failed)
    return false;
  for (int i = 0; i < old->value_count; i++)
    job->reader[i] = -1;
  for (int i = 0; i < old->nodes.count; i++)
    for (int k = 0; k < old->nodes.items[i].node->input_count; k++) {
      int value = mx_infer_operand(old, &old->nodes.items[i], k);
      if (value >= 0) {
        job->uses[value]++;
        job->reader[value] = i;
      }
    }
  for (int i = 0; i < symbol->heads.count; i++) {
    int value = mx_graph_value(old, symbol->heads.items[i]);
    job->uses[value]++;
    job->reader[value] = -1;
  }
  return true;
}

mx_symbol *mx_rewrite_close(mx_rewrite *job) {
  mx_builder *owner = &job->owner;
  mx_symbol *result = owner->failed ? NULL : mx_builder_hold(owner, mx_symbol_new());
  for (int i = 0; !owner->failed && i < job->old.symbol->heads.count; i++) {
    int value = mx_graph_value(&job->old, job->old.symbol->heads.items[i]);
    mx_builder_check(owner, mx_symbol_add(result, job->copies[value]));
  }
  result = owner->failed ? NULL : mx_retain(result);
  mx_graph_close(&job->old);
  mx_builder_close(owner);
  return result;
}

int mx_rewrite_only_reader(const mx_rewrite *job, int index) {
  const mx_graph_node *at = &job->old.nodes.items[index];
  int reader = job->reader[at->first_value];
  for (int value = at->first_value; value < at->first_value + at->node->output_count; value++)
    if (job->uses[value] > 1 || (job->uses[value] && job->reader[value] != reader))
      return -1;
  return reader;
}

const char *mx_rewrite_text(mx_rewrite *job, const char *format, ...) {
  va_list values, again;
  va_start(values, format);
  va_copy(again, values);
  size_t size = job->owner.failed ? 0 : (size_t)vsnprintf(NULL, 0, format, values) + 1;
  char *text = size ? mx_builder_alloc(&job->owner, size, 1) : NULL;
  if (text)
    vsnprintf(text, size, format, again);
  va_end(again);
  va_end(values);
  return text;
}

typedef struct {
  mx_object object;
  mx_attributes attributes;
} held_attributes;

static void destroy_attributes(void *self) {
  mx_attributes_free(&((held_attributes *)self)->attributes);
  free(self);
}

mx_attributes *mx_rewrite_attributes(mx_rewrite *job, const mx_attributes *from) {
  held_attributes *held =
      mx_builder_hold(&job->owner, mx_object_new(sizeof *held, destroy_attributes));
  for (int i = 0; held && from && i < from->count; i++)
    mx_rewrite_set(job, &held->attributes, from->items[i].key, from->items[i].value);
  return job->owner.failed ? NULL : &held->attributes;
}

void mx_rewrite_set(mx_rewrite *job, mx_attributes *attributes, const char *key,
                    const char *value) {
  if (!job->owner.failed)
    mx_builder_check(&job->owner, mx_attributes_set(attributes, key, value));
}

mx_entries mx_rewrite_inputs(mx_rewrite *job, int index, int room) {
  const mx_node *node = mx_rewrite_old(job, index);
  mx_entries inputs = {
      mx_builder_alloc(&job->owner, (size_t)node->input_count + room, sizeof(mx_entry))};
  for (int k = 0; inputs.items && k < node->input_count; k++)
    if (node->inputs[k].node)
      inputs.items[inputs.count++] = job->copies[mx_graph_value(&job->old, node->inputs[k])];
  return inputs;
}

static mx_node *create(mx_rewrite *job, const mx_op *op, const char *name,
                       const mx_attributes *attributes, mx_entries inputs) {
  if (job->owner.failed)
    return NULL;
  return mx_builder_hold(&job->owner,
                         op ? mx_node_create(op, name, attributes, inputs.items, inputs.count, true)
                            : NULL);
}

mx_node *mx_rewrite_node(mx_rewrite *job, const char *op, mx_symbol *subgraph, const char *name,
                         const mx_attributes *attributes, mx_entries inputs) {
  if (job->owner.failed)
    return NULL;
  if (!subgraph)
    return create(job, mx_op_find(op), name, attributes, inputs);
  mx_made_op *made = mx_builder_hold(
      &job->owner, mx_op_make(op, attributes, (mx_symbols){&subgraph, 1}, inputs.count));
  if (!made)
    mx_error_wrap("node %s", name);
  return made ? create(job, &made->op, name, attributes, inputs) : NULL;
}

void mx_rewrite_replace(mx_rewrite *job, int index, mx_node *node) {
  const mx_graph_node *at = &job->old.nodes.items[index];
  for (int k = 0; node && k < MX_MIN(at->node->output_count, node->output_count); k++)
    job->copies[at->first_value + k] = (mx_entry){node, k};
}

mx_node *mx_rewrite_copy(mx_rewrite *job, int index, const mx_attributes *attributes) {
  mx_node *node = job->old.nodes.items[index].node;
  // A made operator has read its node's attributes, so other attributes need another one.
  if (node->op && attributes)
    node = mx_rewrite_node(job, node->op->name, mx_node_subgraph(node), node->name, attributes,
                           mx_rewrite_inputs(job, index, 0));
  else if (node->op)
    node = create(job, node->op, node->name, &node->attributes, mx_rewrite_inputs(job, index, 0));
  mx_rewrite_replace(job, index, node);
  return node;
}

typedef struct {
  mx_entry entry; // in the subgraph
  int value;      // of the old graph
  int uses;       // by members
} inner_value;

typedef struct {
  mx_rewrite *job;
  bool shares_inputs;
  MX_LIST(inner_value) values;
  mx_table of_value, of_variable; // places in `values`
} grouping;

static int add_inner(grouping *group, mx_entry entry, int value, bool findable) {
  int place = group->values.count;
  MX_TRY(!entry.node || MX_PUSH(&group->values, (inner_value){entry, value}));
  MX_TRY(findable && mx_table_put(&group->of_value, &group->job->copies[value], place));
  return entry.node->op ? 0 : mx_table_put(&group->of_variable, entry.node, place);
}

static mx_entry inner_input(grouping *group, mx_entry old) {
  mx_rewrite *job = group->job;
  int value = mx_graph_value(&job->old, old);
  int place = mx_table_get(&group->of_value, &job->copies[value]);
  if (place < 0) {
    place = group->values.count;
    char *stem = mx_entry_name(old), *name = stem ? mx_format("%s_%d", stem, place) : NULL;
    mx_node *variable =
        mx_builder_hold(&job->owner, name ? mx_node_variable(name, &(mx_attributes){0}) : NULL);
    free(name);
    free(stem);
    mx_builder_check(&job->owner,
                     add_inner(group, (mx_entry){variable}, value, group->shares_inputs));
  }
  if (job->owner.failed || !group->values.items)
    return (mx_entry){0};
  group->values.items[place].uses++;
  return group->values.items[place].entry;
}

static void copy_member(grouping *group, int index) {
  mx_rewrite *job = group->job;
  const mx_node *node = mx_rewrite_old(job, index);
  mx_entries inputs = {mx_builder_alloc(&job->owner, node->input_count, sizeof(mx_entry))};
  for (int k = 0; !job->owner.failed && k < node->input_count; k++)
    if (node->inputs[k].node)
      inputs.items[inputs.count++] = inner_input(group, node->inputs[k]);
  if (!job->owner.failed && !group->shares_inputs && mx_node_is(node, "elemwise_add") &&
      inputs.items[1].node && inputs.items[1].node->op) {
    mx_entry addend = inputs.items[0];
    inputs.items[0] = inputs.items[1];
    inputs.items[1] = addend;
  }
  mx_node *copy = create(job, node->op, node->name, &node->attributes, inputs);
  for (int k = 0; !job->owner.failed && k < node->output_count; k++)
    mx_builder_check(&job->owner, add_inner(group, (mx_entry){copy, k},
                                            job->old.nodes.items[index].first_value + k, true));
}

static bool is_result(const grouping *group, const inner_value *inner) {
  return inner->entry.node->op && inner->uses < group->job->uses[inner->value];
}

static mx_entries outer_inputs(const grouping *group, mx_symbol *subgraph) {
  mx_builder *owner = &group->job->owner;
  mx_graph graph = {0};
  mx_builder_check(owner, !owner->failed && mx_graph_open(&graph, subgraph));
  mx_entries inputs = {mx_builder_alloc(owner, graph.variables.count, sizeof(mx_entry))};
  for (; !owner->failed && group->values.items && inputs.count < graph.variables.count;
       inputs.count++) {
    int place = mx_table_get(&group->of_variable, mx_graph_variable(&graph, inputs.count)->node);
    inputs.items[inputs.count] = group->job->copies[group->values.items[place].value];
  }
  mx_graph_close(&graph);
  return inputs;
}

void mx_rewrite_group(mx_rewrite *job, const int *members, int count, const char *op,
                      const char *name, mx_attributes *attributes) {
  mx_builder *owner = &job->owner;
  grouping group = {job, strcmp(op, "_CachedOp") == 0};
  for (int i = 0; i < count; i++)
    copy_member(&group, members[i]);
  mx_symbol *subgraph = mx_builder_hold(owner, mx_symbol_new());
  for (int i = 0; !owner->failed && i < group.values.count; i++)
    if (is_result(&group, &group.values.items[i]))
      mx_builder_check(owner, mx_symbol_add(subgraph, group.values.items[i].entry));
  const char *device = mx_attributes_get(&mx_rewrite_old(job, *members)->attributes, "ctx_group");
  if (device)
    mx_rewrite_set(job, attributes, "ctx_group", device);
  mx_node *node =
      mx_rewrite_node(job, op, subgraph, name, attributes, outer_inputs(&group, subgraph));
  for (int i = 0, output = 0; node && i < group.values.count; i++)
    if (is_result(&group, &group.values.items[i]))
      job->copies[group.values.items[i].value] = (mx_entry){node, output++};
  free(group.values.items);
  mx_table_free(&group.of_value);
  mx_table_free(&group.of_variable);
}
