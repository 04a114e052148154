// Making control flow's operators from a node's attributes, which may come from a file.
#include "graph/control_flow.h"

#include <string.h>

#include "graph/json.h"
#include "op/arg.h"

typedef struct {
  mx_builder owner;
  mx_control_flow *self;
  const mx_attributes *attributes;
  int input_count;
} maker;

typedef struct {
  int *items;
  int count;
} numbers;

// An attribute that is a number or a list of them, each from 0 to below `limit`.
static numbers read_numbers(maker *job, const char *key, int64_t limit) {
  const char *text = mx_attributes_get(job->attributes, key);
  mx_arg arg = {0};
  if (!job->owner.failed && text && mx_arg_parse(text, &arg))
    mx_builder_fail(&job->owner, "%s must hold whole numbers: %s", key, mx_error_message());
  bool valid = !job->owner.failed && text;
  mx_args given = arg.kind == MX_ARG_LIST ? (mx_args){arg.items, arg.count} : (mx_args){&arg, 1};
  numbers read = {valid ? mx_builder_alloc(&job->owner, given.count, sizeof(int)) : NULL};
  for (; read.items && valid && read.count < given.count; read.count++) {
    const mx_arg *item = &given.items[read.count];
    valid = item->kind == MX_ARG_INT && item->whole >= 0 && item->whole < limit;
    read.items[read.count] = (int)item->whole;
  }
  mx_arg_free(&arg);
  if (!valid)
    mx_builder_fail(&job->owner, "%s must hold whole numbers from 0 to %ld, not %s", key,
                    (long)limit - 1, text ? text : "nothing");
  return job->owner.failed ? (numbers){0} : read;
}

static int read_number(maker *job, const char *key, int64_t limit) {
  numbers read = read_numbers(job, key, limit);
  if (read.count != 1)
    mx_builder_fail(&job->owner, "%s must be one number", key);
  return read.count == 1 ? read.items[0] : 0;
}

static void read_inputs(maker *job, mx_body *body, const char *key) {
  numbers read = read_numbers(job, key, job->input_count);
  if (read.count != body->graph.variables.count)
    mx_builder_fail(&job->owner, "%s has %d items for the %d inputs of its subgraph", key,
                    read.count, body->graph.variables.count);
  for (int i = 0; !job->owner.failed && i < read.count; i++)
    body->inputs[i] = read.items[i];
}

// Reads the places among the body's variables of the loop's states.
static numbers read_states(maker *job, const mx_body *body, const char *key) {
  mx_control_flow *self = job->self;
  int outputs = self->made.op.output_count;
  self->stacked_count = read_number(job, "num_out_data", outputs + 1);
  numbers places = read_numbers(job, key, body->graph.variables.count);
  if (places.count != outputs - self->stacked_count)
    mx_builder_fail(&job->owner, "%s has %d items for %d states", key, places.count,
                    outputs - self->stacked_count);
  mx_builder_check(&job->owner,
                   !job->owner.failed && !(self->state_inputs = MX_NEW(int, places.count)));
  return job->owner.failed ? (numbers){0} : places;
}

// The node's inputs are the data, the states and the rest. Each list gives places in the body.
static void read_foreach(maker *job) {
  mx_body *body = job->self->bodies;
  int count = body->graph.variables.count, input = 0;
  numbers lists[] = {read_numbers(job, "in_data_locs", count),
                     read_states(job, body, "in_state_locs"),
                     read_numbers(job, "remain_locs", count)};
  bool *placed = mx_builder_alloc(&job->owner, count, sizeof *placed);
  bool fits = placed && lists[0].count && count == job->input_count;
  for (int k = 0; k < MX_COUNT(lists); k++)
    for (int i = 0; fits && i < lists[k].count; i++, input++) {
      fits = !placed[lists[k].items[i]];
      placed[lists[k].items[i]] = true;
      body->inputs[lists[k].items[i]] = input;
      if (k == 1)
        job->self->state_inputs[i] = input;
    }
  if (!fits || input != count)
    mx_builder_fail(&job->owner, "it needs data, and a place in its subgraph for each input");
  job->self->sliced_count = lists[0].count;
  job->self->made.op.compose = mx_foreach_compose;
}

static void read_while_loop(maker *job) {
  mx_control_flow *self = job->self;
  self->bodies[0].decides = true;
  read_inputs(job, &self->bodies[0], "cond_input_locs");
  read_inputs(job, &self->bodies[1], "func_input_locs");
  numbers states = read_states(job, &self->bodies[1], "func_var_locs");
  for (int i = 0; i < states.count; i++)
    self->state_inputs[i] = self->bodies[1].inputs[states.items[i]];
  if (!(self->max_iterations = read_number(job, "max_iterations", INT32_MAX)))
    mx_builder_fail(&job->owner, "max_iterations must be at least 1");
  self->made.op.compose = mx_while_loop_compose;
}

static void read_cond(maker *job) {
  static const char *const keys[] = {"cond_input_locs", "then_input_locs", "else_input_locs"};
  job->self->bodies[0].decides = true;
  for (int i = 0; i < MX_COUNT(keys); i++)
    read_inputs(job, &job->self->bodies[i], keys[i]);
  job->self->made.op.compose = mx_cond_compose;
}

int mx_subgraph_check_depth(int depth) {
  enum { DEEPEST = 10 }; // inference takes a few passes at each level
  return depth > DEEPEST ? mx_fail("control flow nests at most %d deep", DEEPEST) : 0;
}

static int open_bodies(mx_control_flow *self, mx_symbols subgraphs) {
  for (int i = 0; i < subgraphs.count; i++) {
    mx_body *body = &self->bodies[i];
    self->made.subgraphs[self->made.subgraph_count++] = mx_retain(subgraphs.items[i]);
    MX_TRY(mx_graph_open(&body->graph, subgraphs.items[i]) ||
           !(body->inputs = MX_NEW(int, body->graph.variables.count)));
    for (int k = 0; k < body->graph.nodes.count; k++) {
      const mx_made_op *inner = mx_made_op_of(body->graph.nodes.items[k].node->op);
      self->made.depth = MX_MAX(self->made.depth, inner ? inner->depth + 1 : 1);
    }
  }
  return mx_subgraph_check_depth(self->made.depth);
}

static int check_and_name(mx_control_flow *self) {
  const mx_op *op = &self->made.op;
  for (const mx_body *body = self->bodies; body < self->bodies + self->made.subgraph_count; body++)
    if (body->graph.symbol->heads.count != (body->decides ? 1 : op->output_count))
      return mx_fail("a subgraph has %d outputs, where %d are needed",
                     body->graph.symbol->heads.count, body->decides ? 1 : op->output_count);
  for (int i = 0; i < op->input_count + op->output_count; i++)
    MX_TRY(!(self->made.ports[i].name = i < op->input_count ? mx_format("data%d", i)
                                        : op->output_count == 1
                                            ? mx_strdup("output")
                                            : mx_format("output%d", i - op->input_count)));
  return 0;
}

static void destroy(void *object) {
  mx_control_flow *self = object;
  for (int i = 0; i < self->made.subgraph_count; i++) {
    mx_graph_close(&self->bodies[i].graph);
    free(self->bodies[i].inputs);
  }
  free(self->state_inputs);
  mx_made_op_free(&self->made);
}

mx_made_op *mx_control_flow_make(const char *name, const mx_attributes *attributes,
                                 mx_symbols subgraphs, int input_count) {
  static const struct {
    const char *name;
    void (*read)(maker *job);
  } kinds[] = {{"_foreach", read_foreach}, {"_while_loop", read_while_loop}, {"_cond", read_cond}};
  int kind = subgraphs.count - 1;
  if (kind < 0 || kind >= MX_COUNT(kinds) || strcmp(kinds[kind].name, name) != 0) {
    mx_error_set("it does not take %d subgraphs", subgraphs.count);
    return NULL;
  }
  maker job = {.attributes = attributes, .input_count = input_count};
  mx_control_flow *self = job.self =
      mx_builder_hold(&job.owner, mx_object_new(sizeof *self, destroy));
  int outputs = read_number(&job, "num_outputs", INT32_MAX);
  if (!job.owner.failed &&
      mx_builder_check(&job.owner,
                       mx_made_op_start(&self->made, kinds[kind].name, input_count, outputs) ||
                           open_bodies(self, subgraphs))) {
    self->made.infer_shapes = mx_control_flow_infer_shapes;
    self->made.infer_dtypes = mx_control_flow_infer_dtypes;
    kinds[kind].read(&job);
  }
  bool made = !job.owner.failed && check_and_name(self) == 0;
  self = made ? mx_retain(self) : NULL;
  mx_builder_close(&job.owner);
  return (mx_made_op *)self;
}

// The node's inputs and outputs are those of its graph, under their names.
static int open_call(mx_control_flow *self, mx_symbol *symbol) {
  const mx_graph *graph = &self->bodies->graph;
  MX_TRY(open_bodies(self, (mx_symbols){&symbol, 1}) ||
         mx_made_op_start(&self->made, "_CachedOp", graph->variables.count, symbol->heads.count));
  mx_port *port = self->made.ports;
  for (int i = 0; i < graph->variables.count; i++, port++) {
    self->bodies->inputs[i] = i;
    self->made.op.mutates |= port->mutated = mx_graph_variable(graph, i)->auxiliary;
    MX_TRY(!(port->name = mx_strdup(mx_graph_variable(graph, i)->node->name)));
  }
  for (int i = 0; i < symbol->heads.count; i++, port++)
    MX_TRY(!(port->name = mx_entry_name(symbol->heads.items[i])));
  self->made.op.compose = mx_graph_call_compose;
  self->made.infer_shapes = mx_control_flow_infer_shapes;
  self->made.infer_dtypes = mx_control_flow_infer_dtypes;
  return 0;
}

mx_made_op *mx_graph_call_make(const mx_attributes *attributes, mx_symbols subgraphs) {
  const char *text = mx_attributes_get(attributes, "subgraph");
  if (subgraphs.count > 1 || !(subgraphs.count || text)) {
    mx_error_set("it takes one subgraph");
    return NULL;
  }
  mx_symbol *symbol = subgraphs.count ? mx_retain(*subgraphs.items) : mx_symbol_parse(text, false);
  mx_control_flow *self = symbol ? mx_object_new(sizeof *self, destroy) : NULL;
  if (self && open_call(self, symbol)) {
    mx_release(self);
    self = NULL;
  }
  mx_release(symbol);
  return (mx_made_op *)self;
}
