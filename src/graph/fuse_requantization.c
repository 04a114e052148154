// mx_fuse_requantization: a quantized node that knows its output's range, or whose output is only
// dequantized, has no need to give int32 sums.
#include <math.h>

#include "graph/partition.h"
#include "graph/quantize.h"

static bool is_quantized_convolution(const mx_node *node) {
  return mx_node_is(node, "_sg_mkldnn_conv") && mx_node_flag(node, "quantized");
}

static bool can_give_floats(const mx_node *node) {
  return mx_node_is(node, "_contrib_quantized_elemwise_mul") ||
         (mx_node_is_fused(node) && mx_node_flag(node, "quantized") &&
          !is_quantized_convolution(node));
}

static bool can_take_range(const mx_node *node) {
  return can_give_floats(node) || is_quantized_convolution(node) ||
         mx_node_is(node, "_contrib_quantized_elemwise_add");
}

// The one reader of a node, if that is an `op` that takes the node's three outputs in order; or -1.
static int converter_of(const mx_rewrite *job, int index, const char *op) {
  int reader = index < 0 ? -1 : mx_rewrite_only_reader(job, index);
  if (reader < 0 || !mx_node_is(mx_rewrite_old(job, reader), op))
    return -1;
  const mx_entry *inputs = mx_rewrite_old(job, reader)->inputs;
  for (int k = 0; k < 3; k++)
    if (inputs[k].node != mx_rewrite_old(job, index) || inputs[k].output != k)
      return -1;
  return reader;
}

// Gives whether the node took over from its readers, which are then already replaced.
static bool take_over(mx_rewrite *job, int index) {
  const mx_node *node = mx_rewrite_old(job, index);
  int requantizer = can_take_range(node) ? converter_of(job, index, "_contrib_requantize") : -1;
  if (requantizer < 0)
    return false;
  int last = can_give_floats(node) ? converter_of(job, requantizer, "_contrib_dequantize") : -1;
  mx_range range;
  if (last < 0 && !mx_range_of(mx_rewrite_old(job, requantizer), &range))
    return false;
  mx_attributes *attributes = mx_rewrite_attributes(job, &node->attributes);
  if (last >= 0)
    mx_rewrite_set(job, attributes, "enable_float_output", "True");
  else
    mx_range_state(job, attributes, range);
  mx_node *fused = mx_rewrite_copy(job, index, attributes);
  mx_rewrite_replace(job, requantizer, fused);
  if (last >= 0)
    mx_rewrite_replace(job, last, fused);
  return true;
}

static mx_symbol *take_over_all(mx_symbol *symbol) {
  mx_rewrite job;
  mx_rewrite_open(&job, symbol);
  for (int i = 0; !job.owner.failed && i < job.old.nodes.count; i++)
    if (!job.copies[job.old.nodes.items[i].first_value].node && !take_over(&job, i))
      mx_rewrite_copy(&job, i, NULL);
  return mx_rewrite_close(&job);
}

// The widest range of the convolutions that only one concatenation reads. With it, they round once.
static bool shared_range(const mx_rewrite *job, int index, mx_range *shared) {
  int reader = mx_rewrite_only_reader(job, index);
  const mx_node *join = reader < 0 ? NULL : mx_rewrite_old(job, reader);
  if (!join || !mx_node_is(join, "_contrib_quantized_concat") ||
      !is_quantized_convolution(mx_rewrite_old(job, index)) ||
      !mx_range_of(mx_rewrite_old(job, index), shared))
    return false;
  for (int k = 0; k < join->input_count; k++) {
    mx_range range;
    if (is_quantized_convolution(join->inputs[k].node) && mx_range_of(join->inputs[k].node, &range))
      *shared = (mx_range){fmin(shared->low, range.low), fmax(shared->high, range.high)};
  }
  return true;
}

mx_symbol *mx_fuse_requantization(mx_symbol *symbol) {
  mx_symbol *fused = take_over_all(symbol);
  if (!fused)
    return NULL;
  mx_rewrite job;
  mx_rewrite_open(&job, fused);
  mx_release(fused);
  for (int i = 0; !job.owner.failed && i < job.old.nodes.count; i++) {
    mx_range range;
    mx_attributes *attributes = NULL;
    if (shared_range(&job, i, &range)) {
      attributes = mx_rewrite_attributes(&job, &mx_rewrite_old(&job, i)->attributes);
      mx_range_state(&job, attributes, range);
    }
    mx_rewrite_copy(&job, i, attributes);
  }
  return mx_rewrite_close(&job);
}
