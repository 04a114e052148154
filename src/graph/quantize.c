// mx_quantize: chooses the nodes, and replaces them with conversions where floats meet bytes.
#include "graph/quantize.h"

#include <string.h>

#include "base/names.h"
#include "graph/infer.h"
#include "op/quantized_form.h"

// The three outputs of a converter, or three variables.
typedef struct {
  mx_entry bytes, low, high;
} quantized;

typedef struct {
  quantized as_input, as_weight, as_shifted;
  mx_entry restored; // the floats of a weight that is stored in int8
  bool wanted;       // its range is to be calibrated
} value_state;

typedef struct {
  mx_quantized_form form; // without an `op` if the node stays float
  unsigned float_weights; // that a fused node rounds by itself, channel by channel
  bool fed, needed;       // in a run of quantized nodes, one that saves time is before it; after it
} node_plan;

typedef struct {
  mx_rewrite job; // its `copies` are floats, made when they are first needed
  const mx_quantization *options;
  bool by_channel;
  mx_dtype *dtypes;
  int *parameter; // for each value, its place in the options, or -1
  value_state *values;
  node_plan *plans;
  mx_symbol *calibrated;
} quantizer;

static bool has_port(const mx_node *node, unsigned ports, int input) {
  int port = mx_op_input_port(node->op, input);
  return node->inputs[input].node && port < 16 && ports & MX_INPUT_BIT(port);
}

// ---- Choosing the nodes

static node_plan fused_plan(const quantizer *self, const mx_node *node) {
  node_plan plan = {{node->op, node->op->name, .gives = MX_GIVES_SUMS, .saves_time = true}};
  plan.form.inputs = MX_INPUT_BIT(0);
  if (mx_node_is(node, "_sg_mkldnn_selfatt_valatt") || mx_node_flag(node, "with_sum"))
    plan.form.inputs |= MX_INPUT_BIT(MX_MIN(node->input_count - 1, 15));
  bool is_product = mx_node_is(node, "_sg_mkldnn_fully_connected");
  if (is_product && !self->by_channel)
    plan.form.weights = MX_INPUT_BIT(1) | MX_INPUT_BIT(2);
  else if (is_product || mx_node_is(node, "_sg_mkldnn_conv"))
    plan.float_weights = MX_INPUT_BIT(1);
  return plan;
}

// A fused node goes by the names of all its members, and by the operator of the first.
static bool is_excluded(const quantizer *self, const mx_node *node) {
  const mx_quantization *options = self->options;
  bool excluded = mx_node_is_among(node, options->excluded_ops);
  const mx_node *member = mx_node_is_fused(node) ? mx_node_subgraph(node)->heads.items->node : NULL;
  for (; member && member->op && member->input_count; member = member->inputs->node)
    excluded |= mx_names_index(options->excluded_nodes.items, options->excluded_nodes.count,
                               member->name) >= 0 ||
                (!member->inputs->node->op && mx_node_is_among(member, options->excluded_ops));
  return excluded || mx_names_index(options->excluded_nodes.items, options->excluded_nodes.count,
                                    node->name) >= 0;
}

static node_plan plan_of(quantizer *self, const mx_node *node) {
  if (!node->op || is_excluded(self, node))
    return (node_plan){0};
  if (mx_node_is_fused(node))
    return mx_node_flag(node, "quantized") ? (node_plan){0} : fused_plan(self, node);
  for (const mx_quantized_form *form = mx_quantized_forms; form->of; form++)
    if (form->of == node->op && (!form->applies || form->applies(&self->job.owner, node->params)) &&
        (form->gives != MX_GIVES_CALIBRATED || self->options->calibrated))
      return (node_plan){*form};
  return (node_plan){0};
}

// The dtype of an input to convert that is known not to be float32, if there is one.
static mx_dtype other_dtype(const quantizer *self, int index) {
  const mx_graph_node *at = &self->job.old.nodes.items[index];
  const node_plan *plan = &self->plans[index];
  for (int k = 0; k < at->node->input_count; k++) {
    if (!has_port(at->node, plan->form.inputs | plan->form.weights | plan->float_weights, k))
      continue;
    mx_dtype dtype = self->dtypes[mx_infer_operand(&self->job.old, at, k)];
    if (dtype != MX_DTYPE_UNKNOWN && dtype != MX_FLOAT32)
      return dtype;
  }
  return MX_DTYPE_UNKNOWN;
}

// Operators that only pass values on stay as they are in other dtypes, such as those of indices.
static void choose_nodes(quantizer *self) {
  mx_rewrite *job = &self->job;
  const char **reasons =
      (const char **)mx_builder_alloc(&job->owner, job->old.nodes.count, sizeof *reasons);
  for (int i = 0; !job->owner.failed && i < job->old.nodes.count; i++) {
    node_plan *plan = &self->plans[i];
    *plan = plan_of(self, mx_rewrite_old(job, i));
    mx_dtype other = plan->form.op ? other_dtype(self, i) : MX_DTYPE_UNKNOWN;
    if (other != MX_DTYPE_UNKNOWN && !plan->form.saves_time)
      *plan = (node_plan){0};
    else if (other != MX_DTYPE_UNKNOWN)
      reasons[i] = mx_rewrite_text(job, "only float32 is quantized, not %s", mx_dtype_name(other));
    else if (self->by_channel && plan->form.saves_time && plan->form.weights)
      reasons[i] = "channel-wise needs layers that MKLDNN_QUANTIZE has fused";
  }
  mx_quantize_refuse(job, reasons, "quantize");
}

// The plan of the node that hands input `k` over in 8 bits, or NULL.
static node_plan *feeder(const quantizer *self, int index, int k) {
  const mx_node *node = mx_rewrite_old(&self->job, index);
  if (!has_port(node, self->plans[index].form.inputs, k) ||
      self->plans[index].form.gives == MX_GIVES_FLOATS)
    return NULL;
  node_plan *plan = &self->plans[mx_graph_index(&self->job.old, node->inputs[k].node)];
  return plan->form.op && plan->form.gives != MX_GIVES_FLOATS ? plan : NULL;
}

// The smart mode: a node that saves no time is quantized only between two that do.
static void keep_what_pays(quantizer *self) {
  int count = self->job.old.nodes.count;
  for (int i = 0; i < count; i++) {
    node_plan *plan = &self->plans[i];
    plan->fed = plan->needed = plan->form.saves_time;
    for (int k = 0; k < mx_rewrite_old(&self->job, i)->input_count; k++)
      plan->fed |= feeder(self, i, k) && feeder(self, i, k)->fed;
  }
  for (int i = count - 1; i >= 0; i--) {
    node_plan *plan = &self->plans[i];
    if (!plan->fed || !plan->needed)
      *plan = (node_plan){0};
    for (int k = 0; k < mx_rewrite_old(&self->job, i)->input_count; k++)
      if (feeder(self, i, k))
        feeder(self, i, k)->needed = true;
  }
}

// ---- Converting values

static quantized outputs_of(mx_node *node) {
  return (quantized){{node, 0}, {node, 1}, {node, 2}};
}

static mx_node *converter(quantizer *self, const char *op, const char *name, const char *out_type,
                          mx_entry *inputs, int count) {
  mx_attributes *attributes = mx_rewrite_attributes(&self->job, NULL);
  if (out_type)
    mx_rewrite_set(&self->job, attributes, "out_type", out_type);
  return mx_rewrite_node(&self->job, op, NULL, name, attributes, (mx_entries){inputs, count});
}

static int value_of(const quantizer *self, mx_entry old) {
  return mx_graph_value(&self->job.old, old);
}

static void want_range(quantizer *self, mx_entry old) {
  value_state *state = &self->values[value_of(self, old)];
  if (!state->wanted && self->options->calibrated)
    mx_builder_check(&self->job.owner, mx_symbol_add(self->calibrated, old));
  state->wanted = true;
}

static mx_entry as_floats(quantizer *self, mx_entry old) {
  mx_entry *copy = &self->job.copies[value_of(self, old)];
  quantized from = self->values[value_of(self, old)].as_input;
  if (!copy->node)
    copy->node = converter(self, "_contrib_dequantize",
                           mx_rewrite_text(&self->job, "%s_dequantize", old.node->name), NULL,
                           (mx_entry[]){from.bytes, from.low, from.high}, 3);
  return *copy;
}

static quantized convert(quantizer *self, mx_entry old, const char *op, const char *out_type) {
  mx_entry floats = as_floats(self, old);
  char *stem = mx_entry_name(old);
  mx_builder_check(&self->job.owner, !stem);
  mx_node *node =
      converter(self, op, mx_rewrite_text(&self->job, "%s_quantize", stem), out_type, &floats, 1);
  free(stem);
  return outputs_of(node);
}

static mx_entry variable(quantizer *self, const char *stem, const char *suffix,
                         const mx_attributes *attributes) {
  const char *name = mx_rewrite_text(&self->job, "%s%s", stem, suffix);
  return (mx_entry){name ? mx_builder_hold(&self->job.owner, mx_node_variable(name, attributes))
                         : NULL};
}

// A weight that is computed finds its own range in each pass.
static quantized as_weight(quantizer *self, mx_entry old) {
  quantized *made = &self->values[value_of(self, old)].as_weight;
  const mx_attributes none = {0};
  if (made->bytes.node)
    return *made;
  if (self->parameter[value_of(self, old)] < 0)
    return *made = convert(self, old, "_contrib_quantize_v2", "int8");
  return *made = (quantized){variable(self, old.node->name, "_quantize", &none),
                             variable(self, old.node->name, "_quantize_min", &none),
                             variable(self, old.node->name, "_quantize_max", &none)};
}

static quantized as_input(quantizer *self, int index, int k) {
  const mx_node *node = mx_rewrite_old(&self->job, index);
  mx_entry old = node->inputs[k];
  bool shifted = self->plans[index].form.gives == MX_GIVES_FLOATS;
  // MXNet takes the weights of attention, which are never negative, only in uint8.
  const char *dtype =
      k == 1 && mx_node_is(node, "_sg_mkldnn_selfatt_valatt") ? "auto" : self->options->dtype;
  value_state *state = &self->values[value_of(self, old)];
  quantized *made = shifted ? &state->as_shifted : &state->as_input;
  if (made->bytes.node)
    return *made;
  if (!shifted && self->parameter[value_of(self, old)] >= 0)
    return as_weight(self, old);
  want_range(self, old);
  return *made = shifted ? convert(self, old, "_contrib_quantize_asym", NULL)
                         : convert(self, old, "_contrib_quantize_v2", dtype);
}

static mx_entry stated_variable(quantizer *self, const char *stem, const char *suffix,
                                const mx_shape *shape, mx_dtype dtype) {
  mx_rewrite *job = &self->job;
  mx_attributes *attributes = mx_rewrite_attributes(job, NULL);
  mx_rewrite_set(job, attributes, "__shape__", MX_SHAPE_TEXT(shape));
  mx_rewrite_set(job, attributes, "__dtype__", mx_rewrite_text(job, "%d", dtype));
  mx_rewrite_set(job, attributes, "__init__", "[\"one\", {}]");
  return variable(self, stem, suffix, attributes);
}

// MXNet 1.9.1 gives a fused node float weights. So that files are small and still load there, the
// graph restores those from NAME_int8 and a factor for each channel, NAME_int8_scale.
static mx_entry as_restored(quantizer *self, mx_entry old) {
  mx_rewrite *job = &self->job;
  int parameter = self->parameter[value_of(self, old)];
  mx_entry *made = &self->values[value_of(self, old)].restored;
  if (made->node || parameter < 0 || !self->options->shapes.count)
    return made->node ? *made : as_floats(self, old);
  mx_ints sizes = self->options->shapes.items[parameter];
  mx_shape whole = {MX_MIN(sizes.count, MX_MAX_DIMS)}, column = whole;
  for (int axis = 0; axis < whole.ndim; axis++) {
    whole.dim[axis] = sizes.items[axis];
    column.dim[axis] = axis ? 1 : sizes.items[axis];
  }
  const char *stem = old.node->name;
  mx_entry levels = stated_variable(self, stem, "_int8", &whole, MX_INT8);
  mx_attributes *cast = mx_rewrite_attributes(job, NULL);
  mx_rewrite_set(job, cast, "dtype", "float32");
  mx_entry factors[] = {{mx_rewrite_node(job, "Cast", NULL, mx_rewrite_text(job, "%s_cast", stem),
                                         cast, (mx_entries){&levels, 1})},
                        stated_variable(self, stem, "_int8_scale", &column, MX_FLOAT32)};
  made->node =
      converter(self, "broadcast_mul", mx_rewrite_text(job, "%s_restored", stem), NULL, factors, 2);
  return *made;
}

// ---- Replacing nodes

static mx_attributes *quantized_attributes(quantizer *self, const mx_node *node) {
  mx_rewrite *job = &self->job;
  mx_attributes *attributes = mx_rewrite_attributes(job, NULL);
  bool fused = mx_node_is_fused(node);
  // An operator without parameters takes any attribute as a note, and its form may not.
  for (int i = 0; i < node->attributes.count; i++) {
    const mx_attribute *each = &node->attributes.items[i];
    if (fused || node->op->param_count || strncmp(each->key, "__", 2) == 0)
      mx_rewrite_set(job, attributes, each->key, each->value);
  }
  if (fused)
    mx_rewrite_set(job, attributes, "quantized",
                   mx_node_is(node, "_sg_mkldnn_conv") ? "true" : "True");
  if (self->by_channel && mx_node_is(node, "_sg_mkldnn_fully_connected"))
    mx_rewrite_set(job, attributes, "channel_wise_quantize", "True");
  return attributes;
}

static mx_entries quantized_inputs(quantizer *self, int index) {
  const mx_node *node = mx_rewrite_old(&self->job, index);
  const node_plan *plan = &self->plans[index];
  mx_entries inputs = mx_rewrite_inputs(&self->job, index, 2 * node->input_count);
  for (int k = 0, place = 0; !self->job.owner.failed && k < node->input_count; k++) {
    mx_entry old = node->inputs[k];
    if (has_port(node, plan->form.inputs | plan->form.weights, k)) {
      quantized input =
          has_port(node, plan->form.weights, k) ? as_weight(self, old) : as_input(self, index, k);
      inputs.items[place++] = input.bytes;
      inputs.items[inputs.count++] = input.low;
      inputs.items[inputs.count++] = input.high;
    } else if (old.node) {
      inputs.items[place++] =
          has_port(node, plan->float_weights, k) ? as_restored(self, old) : as_floats(self, old);
    }
  }
  return inputs;
}

static void quantize_node(quantizer *self, int index) {
  mx_rewrite *job = &self->job;
  mx_entry output = {job->old.nodes.items[index].node};
  const mx_node *old = output.node;
  const mx_quantized_form *form = &self->plans[index].form;
  mx_entries inputs = quantized_inputs(self, index);
  mx_node *node = mx_rewrite_node(job, form->op, mx_node_subgraph(old),
                                  mx_rewrite_text(job, "quantized_%s", old->name),
                                  quantized_attributes(self, old), inputs);
  if (form->gives == MX_GIVES_SUMS)
    node = converter(self, "_contrib_requantize", mx_rewrite_text(job, "requantize_%s", old->name),
                     self->options->dtype, (mx_entry[]){{node, 0}, {node, 1}, {node, 2}}, 3);
  if (form->gives == MX_GIVES_SUMS || form->gives == MX_GIVES_CALIBRATED)
    want_range(self, output);
  if (form->gives == MX_GIVES_FLOATS)
    mx_rewrite_replace(job, index, node);
  else
    self->values[value_of(self, output)].as_input = outputs_of(node);
}

static void keep_node(quantizer *self, int index) {
  const mx_node *node = mx_rewrite_old(&self->job, index);
  for (int k = 0; k < node->input_count; k++)
    if (node->inputs[k].node)
      as_floats(self, node->inputs[k]);
  mx_rewrite_copy(&self->job, index, NULL);
}

static int check_choice(const char *what, const char *given, const char *choices) {
  size_t length = strlen(given);
  for (const char *at = choices; *at; at += strcspn(at, ","), at += strspn(at, ", "))
    if (length == strcspn(at, ",") && strncmp(at, given, length) == 0)
      return 0;
  return mx_fail("ValueError: %s must be one of %s, not '%s'", what, choices, given);
}

static int read_options(quantizer *self) {
  const mx_quantization *options = self->options;
  const mx_graph *old = &self->job.old;
  MX_TRY(check_choice("quantized_dtype", options->dtype, "auto, int8, uint8") ||
         check_choice("quantize_mode", options->mode, "smart, full") ||
         check_choice("quantize_granularity", options->granularity, "tensor-wise, channel-wise"));
  if ((options->dtypes.count && options->dtypes.count != options->parameters.count) ||
      (options->shapes.count && options->shapes.count != options->parameters.count))
    return mx_fail("there must be a dtype and a shape for each parameter, or for none");
  self->by_channel = strcmp(options->granularity, "channel-wise") == 0;
  for (int i = 0; i < old->value_count; i++) {
    self->dtypes[i] = MX_DTYPE_UNKNOWN;
    self->parameter[i] = -1;
  }
  for (int i = 0; i < old->variables.count; i++) {
    const mx_graph_node *at = mx_graph_variable(old, i);
    int place = self->parameter[at->first_value] =
        mx_names_index(options->parameters.items, options->parameters.count, at->node->name);
    int64_t code = place >= 0 && options->dtypes.count ? options->dtypes.items[place] : -1;
    if (code == (int)code && code >= 0 && mx_dtype_in((int)code, MX_ALL_DTYPES))
      self->dtypes[at->first_value] = (mx_dtype)code;
  }
  return mx_infer_dtypes(old, self->dtypes);
}

mx_symbol *mx_quantize(mx_symbol *symbol, const mx_quantization *options, mx_symbol *calibrated) {
  quantizer self = {.options = options, .calibrated = calibrated};
  mx_rewrite *job = &self.job;
  mx_builder *owner = &job->owner;
  mx_rewrite_open(job, symbol);
  self.dtypes = mx_builder_alloc(owner, job->old.value_count, sizeof *self.dtypes);
  self.parameter = mx_builder_alloc(owner, job->old.value_count, sizeof *self.parameter);
  self.values = mx_builder_alloc(owner, job->old.value_count, sizeof *self.values);
  self.plans = mx_builder_alloc(owner, job->old.nodes.count, sizeof *self.plans);
  if (!owner->failed && mx_builder_check(owner, read_options(&self)))
    choose_nodes(&self);
  if (!owner->failed && strcmp(options->mode, "smart") == 0)
    keep_what_pays(&self);
  for (int i = 0; !owner->failed && i < job->old.nodes.count; i++)
    (self.plans[i].form.op ? quantize_node : keep_node)(&self, i);
  for (int i = 0; !owner->failed && i < symbol->heads.count; i++)
    as_floats(&self, symbol->heads.items[i]);
  return mx_rewrite_close(job);
}
