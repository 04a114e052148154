// The rules of operators see only known shapes. Where a size is unknown, a rule runs on trial sizes
// in its place, and the sizes on which the trials agree are the ones that it determines.
#include <math.h>
#include <string.h>

#include "graph/infer.h"
#include "graph/made_op.h"
#include "op/arg.h"
#include "op/params.h"
#include "op/rules.h"
#include "ops/elementwise.h"
#include "ops/rnn.h"
#include "ops/shape.h"

// The first two have many divisors, and must work. The last exposes rules that clamp a size.
static const int64_t trial_sizes[] = {840, 1680, 1};
enum { NEEDED_TRIALS = 2 };

mx_shape mx_shape_from_legacy(mx_shape shape) {
  for (int axis = 0; axis < shape.ndim; axis++)
    shape.dim[axis] = shape.dim[axis] ? shape.dim[axis] : -1;
  return shape.ndim ? shape : MX_SHAPE_UNKNOWN;
}

mx_shape mx_shape_to_legacy(mx_shape shape) {
  for (int axis = 0; axis < shape.ndim; axis++)
    shape.dim[axis] = MX_MAX(shape.dim[axis], 0);
  shape.ndim = MX_MAX(shape.ndim, 0);
  return shape;
}

typedef struct {
  const mx_graph *graph;
  mx_shape *shapes;
  bool np_shape, changed;
  bool *checked; // for each node: its inputs are known, and its rules have passed on them
  const mx_graph_node *at;
} inference;

static mx_shape *operand(const inference *job, int index) {
  int value = mx_infer_operand(job->graph, job->at, index);
  return value < 0 ? NULL : &job->shapes[value];
}

static int learn(inference *job, int index, const mx_shape *shape) {
  const mx_node *node = job->at->node;
  mx_shape *known = operand(job, index);
  if (!known)
    return 0;
  mx_shape before = *known;
  if (!mx_shape_merge(known, shape))
    return mx_fail("%s: %s has shape %s, but must have %s", node->op->name,
                   mx_infer_port(node, index)->name, MX_SHAPE_TEXT(known), MX_SHAPE_TEXT(shape));
  job->changed |= !mx_shape_equal(&before, known);
  return mx_shape_known(known) ? mx_shape_check(known) : 0;
}

static bool uses(const mx_node *node, unsigned ports, int index) {
  const mx_op *op = node->op;
  return ports & (index < node->input_count
                      ? MX_INPUT_BIT(mx_op_input_port(op, index))
                      : MX_OUTPUT_BIT(mx_op_output_port(op, index - node->input_count)));
}

typedef enum { NO_RANK, SOME_SIZES, ALL_SIZES } knowledge;

static knowledge knowledge_of(const inference *job, unsigned ports) {
  const mx_node *node = job->at->node;
  knowledge least = ALL_SIZES;
  for (int i = 0; i < node->input_count + node->output_count; i++) {
    const mx_shape *shape = uses(node, ports, i) ? operand(job, i) : NULL;
    if (shape && !mx_shape_known(shape))
      least = MX_MIN(least, shape->ndim < 0 ? NO_RANK : SOME_SIZES);
  }
  return least;
}

// A rule for a variadic input may read one of its arrays to give the shape of another.
static knowledge knowledge_for(const inference *job, const mx_deduction *rule) {
  const mx_op *op = job->at->node->op;
  knowledge known = knowledge_of(job, rule->uses);
  bool own = op->variadic && rule->uses == MX_INPUT_BIT(op->input_count - 1);
  return own ? MX_MAX(known, SOME_SIZES) : known;
}

// A call on arrays that have `size` for each unknown size, and dtypes that the operator takes. An
// unknown number of axes differs between the trials too.
static mx_call trial_call(const inference *job, mx_builder *b, int64_t size) {
  const mx_node *node = job->at->node;
  mx_dtype common = mx_dtype_in(MX_FLOAT32, node->op->dtypes) ? MX_FLOAT32 : MX_INT64;
  mx_arrays arrays = mx_builder_list(b, node->input_count + node->output_count, NULL);
  for (int i = 0; i < arrays.count; i++) {
    if (!operand(job, i))
      continue;
    mx_shape shape = *operand(job, i);
    if (shape.ndim < 0)
      shape = (mx_shape){.ndim = size == trial_sizes[0] ? 1 : 2, .dim = {-1, -1}};
    for (int axis = 0; axis < shape.ndim; axis++)
      shape.dim[axis] = shape.dim[axis] < 0 ? size : shape.dim[axis];
    mx_dtype dtype = mx_rules_dtype(b, mx_infer_port(node, i), node->params, common);
    if (mx_builder_check(b, mx_shape_check(&shape)))
      arrays.items[i] = mx_builder_hold(b, mx_array_describe(&shape, dtype, MX_HOST));
  }
  if (b->failed)
    return (mx_call){0};
  return (mx_call){node->op,          node->params,
                   arrays.items,      arrays.items + node->input_count,
                   node->input_count, node->output_count};
}

static void keep_agreement(mx_shape *kept, const mx_shape *other) {
  if (kept->ndim != other->ndim)
    *kept = MX_SHAPE_UNKNOWN;
  for (int axis = 0; axis < kept->ndim; axis++)
    kept->dim[axis] = kept->dim[axis] == other->dim[axis] ? kept->dim[axis] : -1;
}

// Gives the `count` shapes that a deduction, or else the operator itself, has in one trial.
static int run_trial(const inference *job, const mx_deduction *rule, int trial, mx_shape *found,
                     int count) {
  mx_builder b = {.np_shape = job->np_shape};
  mx_call call = trial_call(job, &b, trial_sizes[trial]);
  mx_arrays out = {0};
  if (!rule && !b.failed)
    out = mx_apply_all(&b, call.op, call.params, (mx_arrays){(mx_array **)call.in, call.in_count});
  for (int i = 0; i < count && !b.failed; i++) {
    mx_shape shape = rule ? rule->shape(&b, &call, i) : out.items[i]->shape;
    if (trial == 0)
      found[i] = shape;
    else if (!b.failed && (trial < NEEDED_TRIALS || shape.ndim == found[i].ndim))
      keep_agreement(&found[i], &shape);
  }
  for (int i = 0; i < count && b.met_dynamic; i++)
    found[i] = MX_SHAPE_UNKNOWN;
  return mx_builder_close(&b) && !b.met_dynamic ? -1 : 0;
}

// Learns the shapes of `count` operands from `first` on. A failure on trial sizes proves nothing.
static int apply_rule(inference *job, const mx_deduction *rule, knowledge known, int first,
                      int count) {
  if (known == NO_RANK)
    return 0;
  mx_shape *found = MX_NEW(mx_shape, count);
  if (!found)
    return -1;
  bool worked = true;
  for (int trial = 0; worked && trial < (known == ALL_SIZES ? 1 : MX_COUNT(trial_sizes)); trial++)
    worked = run_trial(job, rule, trial, found, count) == 0 || trial >= NEEDED_TRIALS;
  int status = worked || known != ALL_SIZES ? 0 : -1;
  if (status && rule)
    mx_error_wrap("%s", job->at->node->op->name);
  // What an output suggests for an input is only a default, such as the usual shape of a label.
  bool suggests = rule && rule->uses >= MX_OUTPUT_BIT(0);
  for (int i = 0; worked && !status && i < count; i++)
    if (!suggests || mx_shape_merge(&found[i], operand(job, first + i)))
      status = learn(job, first + i, &found[i]);
  free(found);
  return status;
}

static int unify(inference *job) {
  const mx_node *node = job->at->node;
  for (int i = 0; i < node->input_count + node->output_count; i++)
    if (operand(job, i))
      MX_TRY(learn(job, node->input_count, operand(job, i)));
  for (int i = 0; i < node->input_count + node->output_count; i++)
    MX_TRY(learn(job, i, operand(job, node->input_count)));
  return 0;
}

// Each output has the shape of its own input, whatever is known of the others.
static int unify_pairs(inference *job) {
  int count = job->at->node->input_count;
  for (int i = 0; i < count; i++)
    MX_TRY(learn(job, count + i, operand(job, i)) || learn(job, i, operand(job, count + i)));
  return 0;
}

// A known size other than 1 settles an axis, whatever the unknown ones are.
static int broadcast_partly(inference *job) {
  const mx_node *node = job->at->node;
  mx_shape shape = {0};
  for (int i = 0; i < node->input_count; i++)
    shape.ndim = MX_MAX(shape.ndim, operand(job, i) ? operand(job, i)->ndim : 0);
  for (int back = 1; back <= shape.ndim; back++) {
    int64_t *size = &shape.dim[shape.ndim - back];
    *size = 1;
    for (int i = 0; i < node->input_count; i++) {
      const mx_shape *input = operand(job, i);
      int64_t own = input && back <= input->ndim ? input->dim[input->ndim - back] : 1;
      if (own != 1 && (*size == 1 || *size < 0))
        *size = own;
    }
  }
  return learn(job, node->input_count, &shape);
}

// A trial of the operator in which one of the unknown sizes is `size`.
static int run_with(const inference *job, int64_t *unknown, int64_t size, mx_shape *found) {
  *unknown = size;
  int status = run_trial(job, NULL, 0, found, job->at->node->output_count);
  *unknown = -1;
  return status;
}

// An unknown input size that an output repeats is known if the output's is.
static void learn_repeated_size(inference *job, int64_t *unknown, mx_shape *found) {
  int outputs = job->at->node->output_count;
  const mx_shape *other = found + outputs, *known = operand(job, job->at->node->input_count);
  if (run_with(job, unknown, trial_sizes[0], found) ||
      run_with(job, unknown, trial_sizes[1], found + outputs))
    return;
  for (int k = 0; k < outputs; k++)
    for (int axis = 0; axis < MX_MIN(found[k].ndim, MX_MIN(other[k].ndim, known[k].ndim)); axis++)
      if (found[k].dim[axis] == trial_sizes[0] && other[k].dim[axis] == trial_sizes[1] &&
          known[k].dim[axis] >= 0) {
        *unknown = known[k].dim[axis];
        job->changed = true;
      }
}

static int infer_backwards(inference *job) {
  enum { MOST_INPUTS = 9 }; // each unknown size costs two trials
  const mx_node *node = job->at->node;
  if (node->input_count > MOST_INPUTS)
    return 0;
  mx_shape *found = MX_NEW(mx_shape, 2 * (size_t)node->output_count);
  for (int i = 0; found && i < node->input_count; i++)
    for (int axis = 0; operand(job, i) && axis < operand(job, i)->ndim; axis++)
      if (operand(job, i)->dim[axis] < 0)
        learn_repeated_size(job, &operand(job, i)->dim[axis], found);
  free(found);
  return found ? 0 : -1;
}

// Splits a shape's number of elements into `fixed + x * each`, where x is its one unknown size.
static bool count_elements(const mx_shape *shape, double *fixed, double *each) {
  double known = 1;
  int unknown = 0;
  for (int axis = 0; axis < shape->ndim; axis++) {
    unknown += shape->dim[axis] < 0;
    known *= shape->dim[axis] < 0 ? 1 : (double)shape->dim[axis];
  }
  *(unknown ? each : fixed) += known;
  return shape->ndim >= 0 && unknown <= 1;
}

// An output that holds every element of the inputs gives a size that they lack. This is how a
// recurrent layer's weights, flattened and joined, learn the width of its input.
static void learn_from_element_count(inference *job) {
  int inputs = job->at->node->input_count;
  double fixed = 0, each = 0, total = 0, open = 0;
  bool solvable = count_elements(operand(job, inputs), &total, &open) && open == 0;
  for (int i = 0; i < inputs; i++)
    solvable &= count_elements(operand(job, i), &fixed, &each);
  if (!solvable || each == 0 || total <= fixed || total >= 0x1p53 || fmod(total - fixed, each) != 0)
    return;
  for (int i = 0; i < inputs; i++)
    for (int axis = 0; axis < operand(job, i)->ndim; axis++)
      if (operand(job, i)->dim[axis] < 0)
        operand(job, i)->dim[axis] = (int64_t)((total - fixed) / each);
  job->changed = true;
}

static int infer_made(inference *job, const mx_made_op *made) {
  int count = made->op.input_count + made->op.output_count;
  mx_shape *shapes = MX_NEW(mx_shape, count);
  for (int i = 0; shapes && i < count; i++)
    shapes[i] = *operand(job, i);
  int status = shapes ? 0 : -1;
  if (shapes && made->infer_shapes(made, shapes, job->np_shape))
    status = mx_fail_within("%s", made->op.name);
  bool all_known = true;
  for (int i = 0; !status && i < count; i++) {
    status = learn(job, i, &shapes[i]);
    all_known &= mx_shape_known(&shapes[i]);
  }
  job->checked[job->at - job->graph->nodes.items] = all_known;
  free(shapes);
  return status;
}

static int visit(void *context, const mx_graph_node *at) {
  inference *job = context;
  const mx_node *node = at->node;
  const mx_op *op = node->op;
  bool *checked = &job->checked[at - job->graph->nodes.items];
  if (*checked)
    return 0;
  job->at = at;
  if (mx_made_op_of(op))
    return infer_made(job, mx_made_op_of(op));
  mx_shape stated;
  if (mx_infer_is_open(node, job->np_shape, &stated))
    return learn(job, 0, &stated);
  if (op == &mx_def_amp_multicast && node->input_count == node->output_count)
    return unify_pairs(job);
  if (op->same_shape)
    MX_TRY(unify(job));
  for (const mx_deduction *rule = op->deductions; rule < op->deductions + op->deduction_count;
       rule++) {
    int count = rule->port == op->input_count - 1 ? node->input_count - rule->port : 1;
    int first =
        rule->port + (rule->port < op->input_count ? 0 : node->input_count - op->input_count);
    if (operand(job, first))
      MX_TRY(apply_rule(job, rule, knowledge_for(job, rule), first, count));
  }
  if (op == &mx_def_Reshape || op == &mx_def__rnn_param_concat)
    learn_from_element_count(job);
  knowledge known = knowledge_of(job, MX_OUTPUT_BIT(0) - 1);
  *checked = known == ALL_SIZES;
  if (op->broadcasts && known == SOME_SIZES)
    return broadcast_partly(job);
  MX_TRY(apply_rule(job, NULL, known, node->input_count, node->output_count));
  return known == SOME_SIZES && !op->same_shape ? infer_backwards(job) : 0;
}

static int read_attribute(const mx_node *variable, mx_shape *shape, bool np_shape) {
  const char *text = mx_attributes_get(&variable->attributes, "__shape__");
  mx_arg arg;
  if (!text || shape->ndim >= 0)
    return 0;
  bool valid = mx_arg_parse(text, &arg) == 0;
  mx_args sizes = arg.kind == MX_ARG_LIST ? (mx_args){arg.items, arg.count} : (mx_args){&arg, 1};
  mx_shape stated = {.ndim = arg.kind == MX_ARG_NONE ? -1 : sizes.count};
  valid &= stated.ndim <= MX_MAX_DIMS;
  for (int axis = 0; valid && axis < stated.ndim; axis++) {
    valid = sizes.items[axis].kind == MX_ARG_INT && sizes.items[axis].whole >= -1;
    stated.dim[axis] = sizes.items[axis].whole;
  }
  mx_arg_free(&arg);
  if (!valid)
    return mx_fail("variable %s: '%s' is not a shape", variable->name, text);
  *shape = np_shape ? stated : mx_shape_from_legacy(stated);
  return 0;
}

int mx_infer_shapes(const mx_graph *graph, mx_shape *shapes, bool np_shape) {
  for (int i = 0; i < graph->variables.count; i++) {
    const mx_graph_node *at = mx_graph_variable(graph, i);
    MX_TRY(read_attribute(at->node, &shapes[at->first_value], np_shape));
  }
  inference job = {graph, shapes, np_shape, .checked = MX_NEW(bool, graph->nodes.count)};
  int status = job.checked ? mx_infer_sweep(graph, visit, &job, &job.changed) : -1;
  // A node that is given no shape, and gets none from its users, may have a default.
  for (int i = 0; !status && i < graph->nodes.count; i++) {
    job.at = &graph->nodes.items[i];
    if (mx_infer_is_open(job.at->node, np_shape, NULL) && shapes[job.at->first_value].ndim < 0)
      status = apply_rule(&job, NULL, SOME_SIZES, 0, job.at->node->output_count);
  }
  if (!status && job.changed)
    status = mx_infer_sweep(graph, visit, &job, &job.changed);
  free(job.checked);
  return status;
}
