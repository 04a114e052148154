// Inference through control flow: what is known of the node's ports passes into each body, is
// inferred over there, and passes back.
#include "graph/control_flow.h"
#include "graph/infer.h"

// The value in a body of its variable or, from the number of those on, its head; and the port of
// the node that it is, or -1.
typedef struct {
  int value, port;
} link;

static int count_links(const mx_body *body) {
  return body->graph.variables.count + (body->decides ? 0 : body->graph.symbol->heads.count);
}

static link link_of(const mx_control_flow *self, const mx_body *body, int index) {
  const mx_graph *graph = &body->graph;
  int head = index - graph->variables.count;
  if (head < 0)
    return (link){mx_graph_variable(graph, index)->first_value, body->inputs[index]};
  return (link){mx_graph_value(graph, graph->symbol->heads.items[head]),
                self->made.op.input_count + head};
}

static int count_states(const mx_control_flow *self) {
  return self->state_inputs ? self->made.op.output_count - self->stacked_count : 0;
}

static int state_output(const mx_control_flow *self, int state) {
  return self->made.op.input_count + self->stacked_count + state;
}

static bool has_rows(const mx_control_flow *self, int port) {
  int output = port - self->made.op.input_count;
  return output < 0 ? port < self->sliced_count : output < self->stacked_count;
}

static int merge(const mx_control_flow *self, int port, mx_shape *known, mx_shape other) {
  if (mx_shape_merge(known, &other))
    return 0;
  return mx_fail("%s has shape %s, but must have %s", self->made.ports[port].name,
                 MX_SHAPE_TEXT(known), MX_SHAPE_TEXT(&other));
}

static mx_shape stacked(mx_shape row, int64_t length) {
  mx_shape whole = {row.ndim + 1, {length}};
  for (int axis = 0; whole.ndim <= MX_MAX_DIMS && axis < row.ndim; axis++)
    whole.dim[axis + 1] = row.dim[axis];
  return row.ndim < 0 || whole.ndim > MX_MAX_DIMS ? MX_SHAPE_UNKNOWN : whole;
}

static int infer_body_shapes(const mx_control_flow *self, const mx_body *body, mx_shape *ports,
                             mx_shape *values, bool np_shape) {
  int64_t length = self->max_iterations ? self->max_iterations : -1;
  for (int i = 0; i < body->graph.value_count; i++)
    values[i].ndim = -1;
  for (int i = 0; i < count_links(body); i++) {
    link at = link_of(self, body, i);
    const mx_shape *outer = &ports[at.port];
    bool rows = has_rows(self, at.port);
    length = rows && length < 0 && outer->ndim > 0 ? outer->dim[0] : length;
    MX_TRY(merge(self, at.port, &values[at.value], rows ? mx_row_shape(outer, np_shape) : *outer));
  }
  MX_TRY(mx_infer_shapes(&body->graph, values, np_shape));
  for (int i = 0; i < count_links(body); i++) {
    link at = link_of(self, body, i);
    mx_shape inner = values[at.value];
    if (has_rows(self, at.port))
      inner = ports[at.port].ndim == 1 ? MX_SHAPE(length) : stacked(inner, length);
    MX_TRY(merge(self, at.port, &ports[at.port], inner));
  }
  return 0;
}

int mx_control_flow_infer_shapes(const mx_made_op *made, mx_shape *shapes, bool np_shape) {
  const mx_control_flow *self = (const mx_control_flow *)made;
  for (int i = 0; i < count_states(self); i++)
    MX_TRY(merge(self, state_output(self, i), &shapes[state_output(self, i)],
                 shapes[self->state_inputs[i]]));
  for (const mx_body *body = self->bodies; body < self->bodies + made->subgraph_count; body++) {
    mx_shape *values = MX_NEW(mx_shape, body->graph.value_count);
    int status = values ? infer_body_shapes(self, body, shapes, values, np_shape) : -1;
    free(values);
    MX_TRY(status);
  }
  for (int i = 0; i < count_states(self); i++)
    MX_TRY(merge(self, self->state_inputs[i], &shapes[self->state_inputs[i]],
                 shapes[state_output(self, i)]));
  return 0;
}

static int unify(const mx_control_flow *self, int port, mx_dtype *a, mx_dtype *b) {
  if (*a != *b && *a != MX_DTYPE_UNKNOWN && *b != MX_DTYPE_UNKNOWN)
    return mx_fail("%s has dtype %s, but must have %s", self->made.ports[port].name,
                   mx_dtype_name(*a), mx_dtype_name(*b));
  *a = *b = *a == MX_DTYPE_UNKNOWN ? *b : *a;
  return 0;
}

static int infer_body_dtypes(const mx_control_flow *self, const mx_body *body, mx_dtype *ports,
                             mx_dtype *values) {
  for (int i = 0; i < body->graph.value_count; i++)
    values[i] = MX_DTYPE_UNKNOWN;
  for (int round = 0; round < 2; round++) {
    MX_TRY(round && mx_infer_dtypes(&body->graph, values));
    for (int i = 0; i < count_links(body); i++) {
      link at = link_of(self, body, i);
      MX_TRY(unify(self, at.port, &ports[at.port], &values[at.value]));
    }
  }
  return 0;
}

int mx_control_flow_infer_dtypes(const mx_made_op *made, mx_dtype *dtypes) {
  const mx_control_flow *self = (const mx_control_flow *)made;
  for (int i = 0; i < count_states(self); i++)
    MX_TRY(unify(self, state_output(self, i), &dtypes[state_output(self, i)],
                 &dtypes[self->state_inputs[i]]));
  for (const mx_body *body = self->bodies; body < self->bodies + made->subgraph_count; body++) {
    mx_dtype *values = MX_NEW(mx_dtype, body->graph.value_count);
    int status = values ? infer_body_dtypes(self, body, dtypes, values) : -1;
    free(values);
    MX_TRY(status);
  }
  return 0;
}
