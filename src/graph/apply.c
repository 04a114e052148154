// mx_graph_apply: runs a graph on a builder.
#include "base/interrupt.h"
#include "graph/application.h"
#include "graph/infer.h"
#include "op/params.h"
#include "op/timing.h"
#include "ops/core.h"

static void count_uses(const mx_application *job) {
  const mx_graph *graph = job->graph;
  for (int i = 0; i < graph->nodes.count; i++) {
    const mx_node *node = graph->nodes.items[i].node;
    for (int k = 0; k < node->input_count; k++)
      if (node->inputs[k].node)
        job->uses[mx_graph_value(graph, node->inputs[k])]++;
  }
  for (int i = 0; i < graph->symbol->heads.count; i++)
    job->uses[mx_graph_value(graph, graph->symbol->heads.items[i])]++;
}

static void infer_open_shapes(mx_application *job, mx_arrays inputs) {
  const mx_graph *graph = job->graph;
  bool any = false;
  for (int i = 0; i < graph->nodes.count; i++)
    any |= mx_infer_is_open(graph->nodes.items[i].node, job->b->np_shape, NULL);
  if (!any || !(job->shapes = mx_builder_alloc(job->b, graph->value_count, sizeof(mx_shape))))
    return;
  for (int i = 0; i < graph->value_count; i++)
    job->shapes[i] = MX_SHAPE_UNKNOWN;
  for (int i = 0; i < inputs.count; i++)
    job->shapes[mx_graph_variable(graph, i)->first_value] = inputs.items[i]->shape;
  mx_builder_check(job->b, mx_infer_shapes(graph, job->shapes, job->b->np_shape));
}

static mx_array *use(const mx_application *job, mx_entry entry) {
  if (!entry.node)
    return NULL;
  int value = mx_graph_value(job->graph, entry);
  mx_array *array = mx_builder_hold(job->b, mx_retain(job->values[value]));
  if (--job->uses[value] == 0) {
    mx_release(job->values[value]);
    job->values[value] = NULL;
  }
  return array;
}

// Frees `name`.
static void show(const mx_application *job, const mx_node *node, char *name,
                 const mx_array *array) {
  mx_builder *b = job->b;
  const mx_observer *observer = job->observer;
  mx_array *shown = mx_builder_check(b, !name) ? mx_builder_hold(b, mx_array_alias(array)) : NULL;
  if (shown && observer->call)
    mx_builder_check(b, observer->call(observer->context, name, node->op->name, shown));
  free(name);
}

static char *input_name(const mx_node *node, int k) {
  const mx_op *op = node->op;
  if (op->input_count == 1 && !op->names_input)
    return mx_format(op->variadic ? "%s_arg%d" : "%s_input%d", node->name, k);
  return mx_format("%s_%s", node->name, mx_infer_port(node, k)->name);
}

// An input that is a variable is shown under its own name too.
static void show_inputs(const mx_application *job, const mx_node *node, mx_arrays in) {
  for (int k = 0; k < in.count && !job->b->failed; k++) {
    if (!in.items[k])
      continue;
    if (!node->inputs[k].node->op && !job->observer->is_hook)
      show(job, node, mx_entry_name(node->inputs[k]), in.items[k]);
    show(job, node, input_name(node, k), in.items[k]);
  }
}

// The node's parameters with the shape that was inferred and with no device, since the graph's
// counts; or NULL if they serve as they are.
static void *settled_params(const mx_application *job, const mx_graph_node *at) {
  const mx_node *node = at->node;
  bool open = mx_infer_is_open(node, job->b->np_shape, NULL);
  const mx_param *place = node->input_count ? NULL : node->op->device_param;
  bool closes = open && job->shapes && mx_shape_known(&job->shapes[at->first_value]);
  void *params = NULL;
  if (!(closes || place) ||
      !mx_builder_check(job->b, !(params = mx_params_copy(node->op, node->params))))
    return NULL;
  if (closes)
    mx_builder_check(job->b, mx_infer_close(node, &job->shapes[at->first_value], params));
  if (place)
    MX_PARAM_AT(mx_device, params, place).type = MX_DEVICE_UNSET;
  return params;
}

// On a program's builder it only marks the steps, which are timed when they run.
static mx_arrays apply_timed(mx_builder *b, const mx_op *op, const void *params, mx_arrays in) {
  mx_op_use node = mx_op_use_new(op->name, MX_PROFILE_SYMBOLIC), outer = mx_op_use_set(node);
  mx_op_timer timer = {0};
  if (mx_profiling(MX_PROFILE_SYMBOLIC) && b->computes)
    mx_op_timer_switch(&timer, node);
  mx_arrays out = mx_apply_all(b, op, params, in);
  mx_builder_check(b, !b->failed && mx_op_timer_stop(&timer));
  mx_op_use_set(outer);
  return out;
}

static void apply_node(mx_application *job, const mx_graph_node *at) {
  mx_builder *b = job->b;
  const mx_node *node = at->node;
  void *closed = settled_params(job, at);
  int mark = b->held_count;
  if (job->graph->devices)
    b->device = job->graph->devices[at - job->graph->nodes.items];
  mx_arrays in = mx_builder_list(b, node->input_count, NULL);
  for (int k = 0; k < in.count; k++)
    if ((in.items[k] = use(job, node->inputs[k])) && job->graph->devices)
      in.items[k] = mx_fn_moved_to(b, in.items[k], b->device);
  for (int k = 0; job->taps && k < in.count; k++, job->taps++)
    if (mx_array_recorded(in.items[k]))
      *job->taps =
          mx_retain(in.items[k] = mx_op__view(b, in.items[k], .shape = in.items[k]->shape));
  if (job->observer && job->observer->inputs_too)
    show_inputs(job, node, in);
  mx_arrays out = apply_timed(b, node->op, closed ? closed : node->params, in);
  int shown = !job->observer ? 0 : job->observer->is_hook ? node->visible_count : out.count;
  for (int k = 0; k < shown && !b->failed; k++)
    show(job, node, mx_entry_name((mx_entry){at->node, k}), out.items[k]);
  for (int k = 0; k < out.count && !b->failed; k++)
    if (job->uses[at->first_value + k])
      job->values[at->first_value + k] = mx_retain(out.items[k]);
  mx_builder_rewind(b, mark, NULL, 0);
  mx_params_free(node->op, closed);
  if (b->failed)
    mx_error_wrap("node %s", node->name);
}

void mx_observer_replace(mx_observer *place, mx_observer observer) {
  mx_observer old = *place;
  *place = observer;
  if (old.release)
    old.release(old.context);
}

mx_arrays mx_graph_apply(mx_builder *b, const mx_graph *graph, mx_arrays inputs,
                         const mx_observer *observer) {
  return mx_graph_apply_tapped(b, graph, inputs, observer, NULL);
}

void mx_graph_show_gradients(mx_builder *b, const mx_graph *graph, const mx_observer *observer,
                             mx_array *const *gradients) {
  for (int i = 0; i < graph->nodes.count; i++) {
    const mx_node *node = graph->nodes.items[i].node;
    for (int k = 0; k < node->input_count && !b->failed; k++, gradients++)
      if (*gradients)
        show(&(mx_application){b, graph, observer}, node,
             mx_format(node->input_count == 1 ? "%s_backward_output" : "%s_backward_output%d",
                       node->name, k),
             *gradients);
  }
}

void mx_application_begin(mx_application *job, mx_arrays inputs) {
  mx_builder *b = job->b;
  const mx_graph *graph = job->graph;
  job->observer = job->observer && job->observer->call ? job->observer : NULL;
  job->values = mx_builder_list(b, graph->value_count, NULL).items;
  job->uses = mx_builder_alloc(b, graph->value_count, sizeof(int));
  if (inputs.count != graph->variables.count)
    mx_builder_fail(b, "the graph takes %d inputs, not %d", graph->variables.count, inputs.count);
  if (b->failed)
    return;
  count_uses(job);
  infer_open_shapes(job, inputs);
  for (int i = 0; i < inputs.count; i++)
    job->values[mx_graph_variable(graph, i)->first_value] = mx_retain(inputs.items[i]);
  if (inputs.count)
    b->device = inputs.items[0]->device;
}

void mx_application_step(mx_application *job, int node) {
  const mx_graph_node *at = &job->graph->nodes.items[node];
  if (mx_builder_check(job->b, job->b->computes && mx_interrupt_check()) && at->node->op)
    apply_node(job, at);
}

mx_arrays mx_application_end(mx_application *job) {
  mx_builder *b = job->b;
  const mx_symbol *symbol = job->graph->symbol;
  mx_arrays heads = b->failed ? (mx_arrays){0} : mx_builder_list(b, symbol->heads.count, NULL);
  for (int i = 0; i < heads.count && !b->failed; i++)
    heads.items[i] = use(job, symbol->heads.items[i]);
  for (int i = 0; job->values && i < job->graph->value_count; i++)
    mx_release(job->values[i]);
  job->values = NULL;
  return b->failed ? (mx_arrays){0} : heads;
}

mx_arrays mx_graph_apply_tapped(mx_builder *b, const mx_graph *graph, mx_arrays inputs,
                                const mx_observer *observer, mx_array **taps) {
  mx_application job = {b, graph, observer, taps};
  mx_application_begin(&job, inputs);
  for (int i = 0; i < graph->nodes.count && !b->failed; i++)
    mx_application_step(&job, i);
  return mx_application_end(&job);
}
