// mx_fuse_layers: the chains that MXNet 1.9.1 makes _sg_mkldnn_* nodes of, under its names. A node
// gets only what 1.9.1 can run, so that the saved graph loads there.
#include <string.h>

#include "base/names.h"
#include "graph/made_op.h"
#include "graph/partition.h"
#include "ops/batch_norm.h"
#include "ops/convolution.h"
#include "ops/nn.h"
#include "ops/random.h"
#include "ops/shape.h"

typedef struct {
  int members[4], count;
  const char *op, *name;
  mx_attributes *attributes;
} chain;

typedef enum { CONVOLUTIONS, PRODUCTS, ATTENTIONS, KINDS } chain_kind;

typedef struct {
  mx_rewrite job;
  bool for_int8;
  chain **chains; // for each node, the one that it is in
  int numbers[KINDS];
} fuser;

static bool is_identity(const mx_node *node) {
  return mx_node_is(node, "_copy") ||
         (node->op == &mx_def_Dropout &&
          strcmp(((const mx_params_Dropout *)node->params)->mode, "training") == 0);
}

// An output keeps its node, and so its name.
static mx_symbol *drop_identities(mx_symbol *symbol) {
  mx_rewrite job;
  mx_rewrite_open(&job, symbol);
  for (int i = 0; !job.owner.failed && i < job.old.nodes.count; i++) {
    const mx_graph_node *at = &job.old.nodes.items[i];
    if (is_identity(at->node) && job.reader[at->first_value] >= 0)
      job.copies[at->first_value] = job.copies[mx_graph_value(&job.old, at->node->inputs[0])];
    else
      mx_rewrite_copy(&job, i, NULL);
  }
  return mx_rewrite_close(&job);
}

typedef enum { AFTER_CONVOLUTION, AFTER_SUM, AFTER_PRODUCT } position;

static bool is_activation(const mx_node *node, position after, bool for_int8) {
  bool limited = for_int8 && after == AFTER_SUM;
  if (node->op == &mx_def_Activation) {
    const char *type = ((const mx_params_Activation *)node->params)->act_type;
    return for_int8 ? strcmp(type, "relu") == 0 : strcmp(type, "softsign") != 0;
  }
  if (node->op == &mx_def_LeakyReLU) {
    const char *type = ((const mx_params_LeakyReLU *)node->params)->act_type;
    return strcmp(type, "leaky") == 0 || (!limited && strcmp(type, "gelu") == 0) ||
           (after == AFTER_PRODUCT && strcmp(type, "elu") == 0);
  }
  if (node->op == &mx_def_clip)
    return !limited && ((const mx_params_clip *)node->params)->a_min.real == 0;
  return after == AFTER_PRODUCT && !for_int8 && node->op &&
         MX_IS_ONE_OF(node->op->name, "square", "sqrt", "abs", "exp");
}

// The node that could come next in a chain, or else a node that no rule takes.
static const mx_node *follower(const fuser *self, const chain *found) {
  static const mx_node none;
  int next = mx_rewrite_only_reader(&self->job, found->members[found->count - 1]);
  return next < 0 || self->chains[next] ? &none : mx_rewrite_old(&self->job, next);
}

static void extend(fuser *self, chain *found, const char *word, const char *key,
                   const char *value) {
  int next = mx_rewrite_only_reader(&self->job, found->members[found->count - 1]);
  found->members[found->count++] = next;
  found->name = mx_rewrite_text(&self->job, "%s_%s", found->name, word);
  mx_rewrite_set(&self->job, found->attributes, key, value);
}

static void follow_convolution(fuser *self, chain *found) {
  const mx_node *next = follower(self, found);
  const mx_params_BatchNorm *norm = next->params;
  if (next->op == &mx_def_BatchNorm && norm->axis == 1 && !norm->output_mean_var &&
      next->inputs[0].node == mx_rewrite_old(&self->job, *found->members))
    extend(self, found, "bn", "with_bn", "true");
  bool sums = mx_node_is(follower(self, found), "elemwise_add");
  if (sums)
    extend(self, found, "add", "with_sum", "true");
  if (is_activation(follower(self, found), sums ? AFTER_SUM : AFTER_CONVOLUTION, self->for_int8))
    extend(self, found, "act", sums ? "with_postsum_act" : "with_act", "true");
}

static const char *fused_form(const mx_node *node) {
  if (node->op == &mx_def_Convolution) {
    const mx_params_Convolution *p = node->params;
    bool fits = p->kernel.ndim > 1 && (!p->layout || MX_IS_ONE_OF(p->layout, "NCHW", "NCDHW"));
    return fits ? "_sg_mkldnn_conv" : NULL;
  }
  return node->op == &mx_def_FullyConnected                           ? "_sg_mkldnn_fully_connected"
         : mx_node_is(node, "_contrib_interleaved_matmul_selfatt_qk") ? "_sg_mkldnn_selfatt_qk"
         : mx_node_is(node, "_contrib_interleaved_matmul_selfatt_valatt")
             ? "_sg_mkldnn_selfatt_valatt"
             : NULL;
}

static chain_kind kind_of(const char *fused_op) {
  return strcmp(fused_op, "_sg_mkldnn_conv") == 0              ? CONVOLUTIONS
         : strcmp(fused_op, "_sg_mkldnn_fully_connected") == 0 ? PRODUCTS
                                                               : ATTENTIONS;
}

static void start_chain(fuser *self, int index, const char *op) {
  mx_rewrite *job = &self->job;
  chain *found = mx_builder_alloc(&job->owner, 1, sizeof *found);
  if (!found)
    return;
  *found = (chain){{index}, 1, op, op + 1, mx_rewrite_attributes(job, NULL)};
  chain_kind kind = kind_of(op);
  if (kind == CONVOLUTIONS)
    follow_convolution(self, found);
  if (kind == PRODUCTS && is_activation(follower(self, found), AFTER_PRODUCT, self->for_int8))
    extend(self, found, "eltwise", "with_eltwise", "True");
  if (kind == ATTENTIONS) {
    mx_rewrite_set(job, found->attributes, "heads",
                   mx_attributes_get(&mx_rewrite_old(job, index)->attributes, "heads"));
    mx_rewrite_set(job, found->attributes, "quantized", "False");
    mx_rewrite_set(job, found->attributes, "enable_float_output", "False");
  }
  found->name = mx_rewrite_text(job, "%s_%d", found->name, self->numbers[kind]++);
  for (int i = 0; i < found->count; i++)
    self->chains[found->members[i]] = found;
}

mx_symbol *mx_fuse_layers(mx_symbol *symbol, bool for_int8) {
  mx_symbol *direct = drop_identities(symbol);
  if (!direct)
    return NULL;
  fuser self = {.for_int8 = for_int8};
  mx_rewrite *job = &self.job;
  int count = mx_rewrite_open(job, direct) ? job->old.nodes.count : 0;
  mx_release(direct);
  self.chains = (chain **)mx_builder_alloc(&job->owner, count, sizeof *self.chains);
  // New names follow those of an earlier partition.
  for (int i = 0; i < count; i++) {
    const mx_op *op = mx_rewrite_old(job, i)->op;
    if (op && mx_op_is_fused(op->name))
      self.numbers[kind_of(op->name)]++;
  }
  for (int i = 0; !job->owner.failed && i < count; i++) {
    const char *op = fused_form(mx_rewrite_old(job, i));
    if (op)
      start_chain(&self, i, op);
    const chain *in = self.chains[i];
    if (!in)
      mx_rewrite_copy(job, i, NULL);
    else if (i == in->members[in->count - 1])
      mx_rewrite_group(job, in->members, in->count, in->op, in->name, in->attributes);
  }
  return mx_rewrite_close(job);
}
