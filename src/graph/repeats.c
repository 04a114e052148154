// mx_graph_merge_repeats: the removal of common subexpressions.
#include <string.h>

#include "graph/infer.h"
#include "graph/passes.h"
#include "op/params.h"

typedef struct {
  mx_node *stand_in; // the node itself, a copy with other inputs, or an earlier one like it
  bool is_updated;   // an operator writes into one of its outputs
  bool is_head;
} fate;

typedef struct {
  const mx_graph *graph;
  mx_builder owner;
  fate *fates;
  mx_table by_hash; // the index of the first node with each hash
} merger;

static fate *fate_of(const merger *job, const mx_node *node) {
  return &job->fates[mx_graph_index(job->graph, node)];
}

static mx_entry stand_in(const merger *job, mx_entry entry) {
  return entry.node ? (mx_entry){fate_of(job, entry.node)->stand_in, entry.output} : entry;
}

static void mark_special(const merger *job) {
  const mx_graph *graph = job->graph;
  for (int i = 0; i < graph->symbol->heads.count; i++)
    fate_of(job, graph->symbol->heads.items[i].node)->is_head = true;
  for (int i = 0; i < graph->nodes.count; i++) {
    const mx_node *node = graph->nodes.items[i].node;
    for (int k = 0; k < node->input_count; k++)
      if (node->inputs[k].node && mx_infer_port(node, k)->mutated)
        fate_of(job, node->inputs[k].node)->is_updated = true;
  }
}

// False for a node that has to run even if another is like it.
static bool sign(const merger *job, const mx_node *node, mx_signature *signature) {
  bool pure = node->op && !node->op->draws && !fate_of(job, node)->is_updated &&
              !mx_infer_is_open(node, false, NULL);
  if (!pure)
    return false;
  signature->count = 0;
  mx_signature_add(signature, (intptr_t)node->op);
  mx_signature_add_params(signature, node->op, node->params);
  for (int k = 0; k < node->input_count; k++) {
    pure &= !node->inputs[k].node || !fate_of(job, node->inputs[k].node)->is_updated;
    mx_signature_add(signature, (intptr_t)stand_in(job, node->inputs[k]).node);
    mx_signature_add(signature, node->inputs[k].output);
  }
  return pure && signature->count <= MX_COUNT(signature->words);
}

// The stand-in of an earlier node that computes the same, or NULL.
static mx_node *find_twin(merger *job, int index) {
  mx_signature own, other;
  if (!sign(job, job->graph->nodes.items[index].node, &own))
    return NULL;
  const void *key = (const void *)(uintptr_t)(mx_signature_hash(&own) | 1); // NOLINT(*-int-to-ptr)
  int first = mx_table_get(&job->by_hash, key);
  if (first < 0)
    mx_builder_check(&job->owner, mx_table_put(&job->by_hash, key, index));
  // Each head needs an array of its own in any case.
  if (first < 0 || (job->fates[first].is_head && job->fates[index].is_head))
    return NULL;
  bool same = sign(job, job->graph->nodes.items[first].node, &other) && own.count == other.count &&
              memcmp(own.words, other.words, own.count * sizeof(int64_t)) == 0;
  return same ? job->fates[first].stand_in : NULL;
}

static mx_node *with_merged_inputs(merger *job, mx_node *node) {
  bool changed = false;
  for (int k = 0; k < node->input_count; k++)
    changed |= stand_in(job, node->inputs[k]).node != node->inputs[k].node;
  mx_entry *inputs =
      changed ? mx_builder_alloc(&job->owner, node->input_count, sizeof *inputs) : NULL;
  if (!inputs)
    return node;
  for (int k = 0; k < node->input_count; k++)
    inputs[k] = stand_in(job, node->inputs[k]);
  return mx_builder_hold(&job->owner, mx_node_create(node->op, node->name, &node->attributes,
                                                     inputs, node->input_count, false));
}

int mx_graph_merge_repeats(mx_graph *merged, const mx_graph *graph) {
  unsigned passes;
  *merged = (mx_graph){0};
  MX_TRY(mx_passes_enabled(&passes));
  if (!(passes & MX_PASS_REPEATS))
    return mx_graph_open(merged, graph->symbol);
  merger job = {graph};
  mx_builder *owner = &job.owner;
  mx_symbol *symbol = mx_builder_hold(owner, mx_symbol_new());
  if ((job.fates = mx_builder_alloc(owner, graph->nodes.count, sizeof(fate))))
    mark_special(&job);
  for (int i = 0; job.fates && !owner->failed && i < graph->nodes.count; i++) {
    mx_node *twin = find_twin(&job, i);
    job.fates[i].stand_in = twin ? twin : with_merged_inputs(&job, graph->nodes.items[i].node);
  }
  for (int i = 0; !owner->failed && i < graph->symbol->heads.count; i++)
    mx_builder_check(owner, mx_symbol_add(symbol, stand_in(&job, graph->symbol->heads.items[i])));
  if (!owner->failed)
    mx_builder_check(owner, mx_graph_open(merged, symbol));
  mx_table_free(&job.by_hash);
  return mx_builder_close(owner);
}
