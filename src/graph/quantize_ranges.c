// The calibrated ranges of a quantized graph, and the report of nodes that cannot be quantized.
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/names.h"
#include "graph/quantize.h"
#include "op/arg.h"

// Each reason stands once, since a message has limited room.
void mx_quantize_refuse(mx_rewrite *job, const char **reasons, const char *action) {
  char *text = NULL;
  for (int i = 0; !job->owner.failed && i < job->old.nodes.count; i++) {
    const char *reason = reasons[i];
    for (int k = i; reason && !job->owner.failed && k < job->old.nodes.count; k++) {
      if (!reasons[k] || strcmp(reasons[k], reason) != 0)
        continue;
      const char *name = mx_rewrite_old(job, k)->name;
      char *longer = k == i ? mx_format("%s\n  %s: node %s", text ? text : "", reason, name)
                            : mx_format("%s, %s", text, name);
      mx_builder_check(&job->owner, !longer);
      free(text);
      text = longer;
      reasons[k] = NULL;
    }
  }
  if (text)
    mx_builder_fail(&job->owner, "cannot %s:%s", action, text);
  free(text);
}

static bool read_bound(const mx_node *node, const char *key, double *bound) {
  const char *text = mx_attributes_get(&node->attributes, key);
  mx_arg arg = {0};
  bool found =
      text && mx_arg_parse(text, &arg) == 0 && (arg.kind == MX_ARG_INT || arg.kind == MX_ARG_REAL);
  *bound = arg.kind == MX_ARG_INT ? (double)arg.whole : arg.real;
  mx_arg_free(&arg);
  return found;
}

bool mx_range_of(const mx_node *node, mx_range *range) {
  return read_bound(node, "min_calib_range", &range->low) &&
         read_bound(node, "max_calib_range", &range->high);
}

void mx_range_state(mx_rewrite *job, mx_attributes *attributes, mx_range range) {
  mx_rewrite_set(job, attributes, "min_calib_range", mx_rewrite_text(job, "%.9g", range.low));
  mx_rewrite_set(job, attributes, "max_calib_range", mx_rewrite_text(job, "%.9g", range.high));
}

// The name in the float graph of the output whose range the node takes, or NULL.
static const char *calibrated_name(mx_rewrite *job, const mx_node *node) {
  const char *prefix = "quantized_";
  bool converts =
      mx_node_is(node, "_contrib_quantize_v2") || mx_node_is(node, "_contrib_quantize_asym");
  if (!converts && !mx_node_is(node, "_contrib_requantize") &&
      !mx_node_is(node, "_contrib_quantized_batch_norm"))
    return NULL;
  mx_entry source = mx_node_is(node, "_contrib_quantized_batch_norm") ? (mx_entry){(mx_node *)node}
                                                                      : node->inputs[0];
  if (mx_node_is(source.node, "_contrib_dequantize"))
    source = source.node->inputs[0];
  if (converts && mx_node_is(source.node, "_contrib_requantize"))
    source = source.node->inputs[0];
  bool renamed = source.node->op && strncmp(source.node->name, prefix, strlen(prefix)) == 0 &&
                 (mx_node_is_fused(source.node) || strstr(source.node->op->name, prefix));
  const char *own = source.node->name + (renamed ? strlen(prefix) : 0);
  if (renamed && source.output == 0)
    return mx_rewrite_text(job, "%s_output", own);
  char *name = mx_entry_name(source);
  mx_builder_check(&job->owner, !name);
  const char *held = name ? mx_rewrite_text(job, "%s", name + (own - source.node->name)) : NULL;
  free(name);
  return held;
}

static const mx_range *find_range(const char *name, mx_strings names, const mx_range *ranges) {
  int place = name ? mx_names_index(names.items, names.count, name) : -1;
  return place < 0 ? NULL : &ranges[place];
}

mx_symbol *mx_quantize_set_ranges(mx_symbol *symbol, mx_strings names, const mx_range *ranges) {
  mx_rewrite job;
  mx_rewrite_open(&job, symbol);
  const char **reasons =
      (const char **)mx_builder_alloc(&job.owner, job.old.nodes.count, sizeof *reasons);
  for (int i = 0; !job.owner.failed && i < job.old.nodes.count; i++) {
    const mx_node *node = mx_rewrite_old(&job, i);
    const mx_range *range = find_range(calibrated_name(&job, node), names, ranges);
    mx_attributes *attributes = NULL;
    if (range && !(fabs(range->low) <= FLT_MAX && fabs(range->high) <= FLT_MAX)) {
      reasons[i] = "the values that it converts are not all finite";
    } else if (range) {
      attributes = mx_rewrite_attributes(&job, &node->attributes);
      // A product with an empty range, as of a recurrent cell's first state, could hold no bias.
      bool empty = range->low == 0 && range->high == 0;
      mx_range_state(&job, attributes, empty ? (mx_range){0, 1} : *range);
      // Sums that go below zero need a sign, whatever the inputs have.
      const char *type = mx_attributes_get(&node->attributes, "out_type");
      if (range->low < 0 && mx_node_is(node, "_contrib_requantize") && type &&
          strcmp(type, "uint8") == 0)
        mx_rewrite_set(&job, attributes, "out_type", "int8");
    }
    mx_rewrite_copy(&job, i, attributes);
  }
  mx_quantize_refuse(&job, reasons, "calibrate");
  return mx_rewrite_close(&job);
}
