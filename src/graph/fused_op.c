// Making a fused operator from a node's attributes and subgraph, which may come from a file.
#include "graph/fused_op.h"

#include <string.h>

#include "base/names.h"
#include "graph/infer.h"
#include "op/arg.h"
#include "op/params.h"
#include "ops/attention.h"
#include "ops/batch_norm.h"
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/nn.h"
#include "ops/quantization.h"
#include "ops/shape.h"

static const struct {
  const char *name;
  const mx_op *product;
} kinds[] = {
    [MX_FUSED_CONV] = {"_sg_mkldnn_conv", &mx_def_Convolution},
    [MX_FUSED_DENSE] = {"_sg_mkldnn_fully_connected", &mx_def_FullyConnected},
    [MX_FUSED_SCORES] = {"_sg_mkldnn_selfatt_qk", &mx_def__contrib_interleaved_matmul_selfatt_qk},
    [MX_FUSED_SUMS] = {"_sg_mkldnn_selfatt_valatt",
                       &mx_def__contrib_interleaved_matmul_selfatt_valatt}};

static int kind_of(const char *name) {
  int kind = MX_COUNT(kinds) - 1;
  while (kind >= 0 && strcmp(kinds[kind].name, name) != 0)
    kind--;
  return kind;
}

bool mx_op_is_fused(const char *name) {
  return kind_of(name) >= 0;
}

// The with_* attributes and `heads` repeat what the subgraph says, and are not read.
typedef struct {
  int64_t quantized, enable_float_output, channel_wise_quantize;
  double min_calib_range, max_calib_range;
} settings;

#define SETTING(name, type) {#name, type, offsetof(settings, name), .nullable = true}
static const mx_param setting_list[] = {
    SETTING(quantized, MX_PARAM_BOOL), SETTING(enable_float_output, MX_PARAM_BOOL),
    SETTING(channel_wise_quantize, MX_PARAM_BOOL), SETTING(min_calib_range, MX_PARAM_FLOAT),
    SETTING(max_calib_range, MX_PARAM_FLOAT)};

static int read_settings(const char *name, const mx_attributes *attributes, settings *read) {
  const mx_op table = {name, .params = setting_list, .param_count = MX_COUNT(setting_list),
                       .params_size = sizeof(settings),
                       .defaults = &(settings){.min_calib_range = NAN, .max_calib_range = NAN}};
  mx_arg args[MX_COUNT(setting_list)] = {0};
  for (int i = 0; i < MX_COUNT(args); i++) {
    const char *text = mx_attributes_get(attributes, setting_list[i].name);
    if (text)
      args[i] = (mx_arg){MX_ARG_TEXT, .text = text};
  }
  settings *parsed = mx_params_parse(&table, (mx_args){args, MX_COUNT(args)}, 0);
  MX_TRY(!parsed);
  *read = *parsed;
  mx_params_free(&table, parsed);
  return 0;
}

static bool is_activation(const mx_node *node) {
  if (node->op == &mx_def_LeakyReLU)
    return !MX_IS_ONE_OF(((const mx_params_LeakyReLU *)node->params)->act_type, "prelu", "rrelu");
  return MX_IS_ONE_OF(node->op->name, "Activation", "clip", "relu", "square", "sqrt", "exp", "abs");
}

// Whether MXNet gives the activation's results in uint8.
static bool is_never_negative(const mx_node *activation) {
  if (!activation)
    return false;
  if (activation->op == &mx_def_Activation)
    return MX_IS_ONE_OF(((const mx_params_Activation *)activation->params)->act_type, "relu",
                        "sigmoid", "softrelu");
  if (activation->op == &mx_def_LeakyReLU) {
    const mx_params_LeakyReLU *p = activation->params;
    return strcmp(p->act_type, "leaky") == 0 && p->slope == 0;
  }
  return activation->op != &mx_def_clip ||
         ((const mx_params_clip *)activation->params)->a_min.real >= 0;
}

// Where the next node of the chain goes, or NULL if it may not come now.
static const mx_node **place_for(mx_fused_op *self, const mx_node *node) {
  bool is_conv = self->kind == MX_FUSED_CONV;
  if (!self->product)
    return node->op == kinds[self->kind].product ? &self->product : NULL;
  if (self->sum)
    return is_activation(node) ? &self->last_activation : NULL;
  if (is_activation(node))
    return is_conv || self->kind == MX_FUSED_DENSE ? &self->activation : NULL;
  if (is_conv && node->op == &mx_def_BatchNorm && !self->activation)
    return ((const mx_params_BatchNorm *)node->params)->axis == 1 ? &self->norm : NULL;
  return is_conv && strcmp(node->op->name, "elemwise_add") == 0 ? &self->sum : NULL;
}

// Each node reads the one before it first, and otherwise the next variables.
static int read_chain(mx_fused_op *self) {
  const mx_graph *graph = &self->graph;
  const mx_node *last = NULL;
  int variable = 0;
  for (int i = 0; i < graph->nodes.count; i++) {
    const mx_node *node = graph->nodes.items[i].node;
    if (!node->op)
      continue;
    const mx_node **place = place_for(self, node);
    bool fits =
        place && !*place && (!last || (node->inputs->node == last && !node->inputs->output));
    for (int k = last != NULL; fits && k < node->input_count; k++)
      if (node->inputs[k].node) {
        fits = variable < graph->variables.count &&
               node->inputs[k].node == mx_graph_variable(graph, variable)->node;
        variable++;
      }
    if (!fits)
      return mx_fail("it cannot run %s, node %s of its subgraph, quantized in that place",
                     node->op->name, node->name);
    *place = last = node;
  }
  if (!last || graph->symbol->heads.items->output)
    return mx_fail("its subgraph must give the result of a %s", kinds[self->kind].product->name);
  self->biased = self->product->input_count > 2 && self->product->inputs[2].node;
  if (self->kind != MX_FUSED_CONV)
    return 0;
  const char *layout = ((const mx_params_Convolution *)self->product->params)->layout;
  return layout && layout[1] != 'C' ? mx_fail("it cannot be quantized in layout %s", layout) : 0;
}

static int settle_output(mx_fused_op *self, const settings *given) {
  mx_builder b = {0};
  self->low = given->min_calib_range;
  self->high = given->max_calib_range;
  self->calibrated = mx_fn_is_calibrated(&b, self->low, self->high);
  MX_TRY(mx_builder_close(&b));
  self->real_weight = self->kind == MX_FUSED_CONV ||
                      (self->kind == MX_FUSED_DENSE && given->channel_wise_quantize > 0);
  const mx_node *activation = self->sum ? self->last_activation : self->activation;
  self->dtype = given->enable_float_output > 0  ? MX_FLOAT32
                : !self->calibrated             ? MX_INT32
                : is_never_negative(activation) ? MX_UINT8
                                                : MX_INT8;
  return 0;
}

typedef struct {
  const char *items[16];
  int count;
} names;

static void add_names(names *list, bool wanted, const char *const *words) {
  while (wanted && *words)
    list->items[list->count++] = *words++;
}

#define ADD(list, wanted, ...) add_names(list, wanted, (const char *const[]){__VA_ARGS__, NULL})

// MXNet's names for a quantized node's inputs.
static names name_inputs(const mx_fused_op *self) {
  names list = {0};
  bool is_conv = self->kind == MX_FUSED_CONV, is_dense = self->kind == MX_FUSED_DENSE;
  ADD(&list, is_conv || is_dense, "data", "weight");
  ADD(&list, self->biased, "bias");
  ADD(&list, self->norm, "gamma", "beta", "mean", "var");
  ADD(&list, self->sum, "sum");
  ADD(&list, is_conv, "data_min", "data_max");
  ADD(&list, self->sum, "sum_min", "sum_max");
  ADD(&list, is_dense, "min_data", "max_data");
  ADD(&list, is_dense && !self->real_weight, "min_weight", "max_weight");
  ADD(&list, self->biased && !self->real_weight, "min_bias", "max_bias");
  ADD(&list, self->kind == MX_FUSED_SCORES, "queries_keys_values", "min_qkv", "max_qkv");
  ADD(&list, self->kind == MX_FUSED_SUMS, "queries_keys_values", "attention", "min_qkv", "max_qkv",
      "min_attention", "max_attention");
  return list;
}

static int merge(const mx_made_op *made, int port, mx_shape *known, const mx_shape *other) {
  if (mx_shape_merge(known, other))
    return 0;
  return mx_fail("%s has shape %s, but must have %s", made->ports[port].name, MX_SHAPE_TEXT(known),
                 MX_SHAPE_TEXT(other));
}

// The value in the subgraph that a port stands for, or -1 for an end of a range.
static int value_of(const mx_fused_op *self, int port) {
  const mx_graph *graph = &self->graph;
  if (port == self->made.op.input_count)
    return mx_graph_value(graph, *graph->symbol->heads.items);
  return port < graph->variables.count ? mx_graph_variable(graph, port)->first_value : -1;
}

static int count_ports(const mx_made_op *made) {
  return made->op.input_count + made->op.output_count;
}

static int infer_shapes(const mx_made_op *made, mx_shape *shapes, bool np_shape) {
  const mx_fused_op *self = (const mx_fused_op *)made;
  mx_shape *values = MX_NEW(mx_shape, self->graph.value_count);
  MX_TRY(!values);
  for (int i = 0; i < self->graph.value_count; i++)
    values[i] = MX_SHAPE_UNKNOWN;
  for (int port = 0; port < count_ports(made); port++)
    if (value_of(self, port) >= 0)
      values[value_of(self, port)] = shapes[port];
  int status = mx_infer_shapes(&self->graph, values, np_shape);
  for (int port = 0; !status && port < count_ports(made); port++) {
    int value = value_of(self, port);
    status = merge(made, port, &shapes[port], value < 0 ? &MX_SHAPE(1) : &values[value]);
  }
  free(values);
  return status;
}

static int infer_real_dtypes(const mx_made_op *made, mx_dtype *dtypes) {
  const mx_fused_op *self = (const mx_fused_op *)made;
  mx_dtype *values = MX_NEW(mx_dtype, self->graph.value_count);
  MX_TRY(!values);
  for (int i = 0; i < self->graph.value_count; i++)
    values[i] = MX_DTYPE_UNKNOWN;
  for (int port = 0; port < count_ports(made); port++)
    values[value_of(self, port)] = dtypes[port];
  int status = mx_infer_dtypes(&self->graph, values);
  for (int port = 0; port < count_ports(made); port++)
    dtypes[port] = values[value_of(self, port)];
  free(values);
  return status;
}

// The data, the sum and the attention's operands may each be int8 or uint8.
static int infer_quantized_dtypes(const mx_made_op *made, mx_dtype *dtypes) {
  const mx_fused_op *self = (const mx_fused_op *)made;
  int operands = self->graph.variables.count, output = made->op.input_count;
  for (int port = self->kind == MX_FUSED_SUMS ? 2 : 1; port < count_ports(made); port++)
    if (port == output)
      dtypes[port] = self->dtype;
    else if (port >= operands)
      dtypes[port] = MX_FLOAT32;
    else if (!(self->sum && port == operands - 1))
      dtypes[port] = self->real_weight ? MX_FLOAT32 : MX_INT8;
  return 0;
}

static int make_ports(mx_fused_op *self) {
  const mx_graph *graph = &self->graph;
  names inputs = self->quantized ? name_inputs(self) : (names){.count = graph->variables.count};
  int outputs = self->quantized && self->dtype != MX_FLOAT32 ? 3 : 1;
  MX_TRY(mx_made_op_start(&self->made, kinds[self->kind].name, inputs.count, outputs));
  mx_port *port = self->made.ports;
  for (int i = 0; i < inputs.count; i++, port++) {
    self->made.op.mutates |= port->mutated =
        i < graph->variables.count && mx_graph_variable(graph, i)->auxiliary;
    const char *name = self->quantized ? inputs.items[i] : mx_graph_variable(graph, i)->node->name;
    MX_TRY(!(port->name = mx_strdup(name)));
  }
  static const char *const output_names[][3] = {{"output", "min_output", "max_output"},
                                                {"output", "output_min", "output_max"}};
  for (int i = 0; i < outputs; i++, port++)
    MX_TRY(!(port->name = mx_strdup(output_names[self->kind == MX_FUSED_CONV][i])));
  self->made.op.compose = mx_fused_op_compose;
  self->made.infer_shapes = infer_shapes;
  self->made.infer_dtypes = self->quantized ? infer_quantized_dtypes : infer_real_dtypes;
  return 0;
}

static int open_subgraph(mx_fused_op *self, mx_symbols subgraphs) {
  if (subgraphs.count != 1 || subgraphs.items[0]->heads.count != 1)
    return mx_fail("it takes one subgraph, with one output");
  self->made.subgraphs[self->made.subgraph_count++] = mx_retain(*subgraphs.items);
  self->made.depth = 1;
  MX_TRY(mx_graph_open(&self->graph, *subgraphs.items));
  for (int i = 0; i < self->graph.nodes.count; i++)
    if (mx_made_op_of(self->graph.nodes.items[i].node->op))
      return mx_fail("its subgraph cannot hold a %s", self->graph.nodes.items[i].node->op->name);
  return 0;
}

static void destroy(void *object) {
  mx_fused_op *self = object;
  mx_graph_close(&self->graph);
  mx_made_op_free(&self->made);
}

mx_made_op *mx_fused_op_make(const char *name, const mx_attributes *attributes,
                             mx_symbols subgraphs) {
  settings given;
  mx_fused_op *self =
      read_settings(name, attributes, &given) ? NULL : mx_object_new(sizeof *self, destroy);
  if (!self)
    return NULL;
  self->kind = kind_of(name);
  self->quantized = given.quantized > 0;
  if (open_subgraph(self, subgraphs) ||
      (self->quantized && (read_chain(self) || settle_output(self, &given))) || make_ports(self)) {
    mx_release(self);
    return NULL;
  }
  return &self->made;
}
