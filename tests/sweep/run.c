// Runs a trial in each way that an operator can be used. Any call may fail; what is checked is what
// those that succeed give.
#include <string.h>

#include "../c/check.h"
#include "array/sparse.h"
#include "trial.h"

enum { WRITE = 1, MOST_OUTPUTS = 64 };

typedef struct {
  const trial *t;
  trial_log *log;
  int id;
  mx_arg args[MOST_PARAMS];
  char *attributes[2 * MOST_PARAMS];
  int attribute_count;
  const char *broken;
} job;

typedef struct {
  mx_array *items[MOST_INPUTS];
  int count;
} inputs;

static void expect(job *j, bool holds, const char *otherwise) {
  if (!holds && !j->broken)
    j->broken = otherwise;
}

// Whether a call succeeded. A failure must say why.
static bool succeeds(job *j, mx_status status) {
  expect(j, !status || *mx_api_last_error(), "an error has no message");
  mx_api_set_error("");
  return status == 0;
}

static bool is_small(const mx_shape *shape) {
  return mx_shape_check(shape) == 0 && mx_shape_size(shape) <= MOST_ELEMENTS;
}

static void fill(mx_array *array, const trial_input *input, uint64_t random) {
  int64_t count = mx_array_size(array);
  mx_shape own = shape_of(input->source);
  int64_t given = field(input->source, "values") ? mx_shape_size(&own) : 0;
  double *values = MX_NEW(double, MX_MAX(count, given));
  REQUIRE(values != NULL);
  if (given)
    flatten(field(input->source, "values"), values);
  else
    draw(input->source, array->dtype, values, count, &random);
  for (int64_t i = given; given && i < count; i++)
    values[i] = values[i - given];
  mx_convert(array->data, array->dtype, values, MX_FLOAT64, count);
  free(values);

  // Some elements are whole rows too, which a row_sparse array then leaves out.
  int64_t one = pick(&random, count), rows = array->shape.ndim ? array->shape.dim[0] : 1;
  for (int64_t i = 0; input->odd_at && i < count; i++)
    if (input->odd_at == ALL_ELEMENTS || i == one ||
        (input->odd_at == SOME_ELEMENTS && (i / (count / rows) % 3 == 1 || !pick(&random, 3))))
      mx_number_store((char *)array->data + i * mx_dtype_size(array->dtype), array->dtype,
                      input->odd);
}

// The same elements each time; NULL if the array cannot exist.
static mx_array *make_input(const trial *t, int index) {
  const trial_input *input = &t->inputs[index];
  if (!is_small(&input->shape))
    return input->stype == MX_DENSE || mx_shape_check(&input->shape)
               ? NULL
               : mx_array_new_as(&input->shape, input->dtype, MX_HOST, input->stype);
  mx_array *dense = mx_array_new(&input->shape, input->dtype, MX_HOST);
  REQUIRE(dense != NULL);
  fill(dense, input, t->random + index * 0x9E3779B97F4A7C15U);
  if (input->stype == MX_DENSE)
    return dense;
  mx_array *sparse = mx_array_new_as(&input->shape, input->dtype, MX_HOST, input->stype);
  if (sparse && mx_array_convert(sparse, dense)) {
    mx_release(sparse);
    sparse = NULL;
  }
  mx_release(dense);
  return sparse;
}

static void release_inputs(inputs *in) {
  while (in->count)
    mx_release(in->items[--in->count]);
}

// Also restarts the random numbers.
static bool make_inputs(const trial *t, inputs *in) {
  mx_api_seed_all(7);
  for (in->count = 0; in->count < t->input_count; in->count++) {
    int i = in->count;
    bool repeats = i && t->inputs[i].repeats && in->items[i - 1];
    in->items[i] = !t->inputs[i].source ? NULL
                   : repeats            ? mx_retain(in->items[i - 1])
                                        : make_input(t, i);
    if (t->inputs[i].source && !in->items[i]) {
      release_inputs(in);
      return false;
    }
  }
  return true;
}

static bool is_mutated(const trial *t, int index) {
  return t->op->input_count && t->op->inputs[mx_op_input_port(t->op, index)].mutated;
}

// The elements as float64, which the caller frees; NULL if they are too many, or not to be had.
// Fresh memory is all ones, which no computation gives as a NaN.
static double *elements(job *j, mx_array *array) {
  if (!is_small(&array->shape))
    return NULL;
  int64_t count = mx_array_size(array);
  size_t size = mx_dtype_size(array->dtype);
  char *raw = mx_alloc(count, size);
  double *values = MX_NEW(double, count);
  REQUIRE(raw && values);
  bool read = succeeds(j, mx_array_read(array, raw, count * size));
  for (int64_t i = 0; read && mx_dtype_in(array->dtype, MX_REALS) && i < count; i++)
    expect(j, memcmp(raw + i * size, &(int64_t){-1}, size) != 0, "it gives unwritten memory");
  mx_convert(values, MX_FLOAT64, raw, array->dtype, count);
  free(raw);
  if (!read)
    free(values);
  return read ? values : NULL;
}

// Whether the arrays have been computed. A sparse one must be well formed.
static bool arrived(job *j, mx_arrays arrays) {
  bool all = true;
  for (int i = 0; i < arrays.count; i++)
    all &= succeeds(j, mx_api_array_wait(arrays.items[i]));
  for (int i = 0; all && i < arrays.count; i++) {
    mx_array *array = arrays.items[i];
    mx_parts *parts = array->stype == MX_DENSE ? NULL : mx_sparse_parts(array), sound = {0};
    bool is_sound = !parts || mx_sparse_check(array, parts, &sound) == 0;
    expect(j, is_sound, "it gives a malformed sparse array");
    mx_parts_release(&sound);
    mx_release(parts);
    free(is_sound ? elements(j, array) : NULL);
  }
  return all;
}

// To within a share of the largest element.
static bool agree(job *j, mx_array *one, mx_array *other, double share) {
  if (!mx_shape_equal(&one->shape, &other->shape) || one->dtype != other->dtype)
    return false;
  double *x = elements(j, one), *y = elements(j, other), largest = 1;
  int64_t count = x && y ? mx_array_size(one) : 0;
  for (int64_t i = 0; i < count; i++)
    largest = isfinite(x[i]) ? fmax(largest, fabs(x[i])) : largest;
  bool same = true;
  for (int64_t i = 0; i < count; i++)
    same &= x[i] == y[i] || (isnan(x[i]) && isnan(y[i])) || fabs(x[i] - y[i]) <= share * largest;
  free(x);
  free(y);
  return same;
}

static bool invoke(job *j, inputs *in, mx_arrays targets, mx_arrays *outputs) {
  *outputs = (mx_arrays){0};
  return succeeds(j,
                  mx_api_op_invoke(j->id, (mx_arrays){in->items, in->count},
                                   (mx_args){j->args, j->t->op->param_count}, targets, outputs)) &&
         arrived(j, targets.count ? targets : *outputs);
}

static bool run_forward(job *j, inputs *in, mx_arrays *outputs) {
  j->log->stage = "forward";
  bool done = invoke(j, in, (mx_arrays){0}, outputs);
  inputs fresh;
  if (!j->t->op->mutates && !j->t->op->compose && make_inputs(j->t, &fresh)) {
    for (int i = 0; i < fresh.count; i++)
      expect(j, !in->items[i] || !fresh.items[i] || agree(j, in->items[i], fresh.items[i], 0),
             "it changes an input");
    release_inputs(&fresh);
  }
  return done;
}

// Moves a dense input into a block, and gives an array like `output` that starts `shift` elements
// of its own into that block.
static mx_array *overlap(mx_array **input, const mx_array *output, int shift) {
  size_t offset = shift * mx_dtype_size(output->dtype);
  size_t bytes = MX_MAX(mx_array_bytes(*input), offset + mx_array_bytes(output));
  mx_array *block = mx_array_new(&MX_SHAPE((int64_t)bytes), MX_UINT8, MX_HOST);
  mx_array *moved = mx_array_outline(*input), *target = mx_array_outline(output);
  REQUIRE(block && moved && target);
  moved->storage = mx_retain(block->storage);
  moved->data = memcpy(block->data, (*input)->data, mx_array_bytes(*input));
  target->storage = mx_retain(block->storage);
  target->data = (char *)block->data + offset;
  mx_release(block);
  mx_release(*input);
  *input = moved;
  return target;
}

// One output goes into one input, or into memory that overlaps it.
static void run_aliased(job *j, mx_arrays wanted, uint64_t *random) {
  j->log->stage = "with an input as its output";
  inputs in;
  if (!j->t->input_count || !wanted.count || wanted.count > MOST_OUTPUTS || !make_inputs(j->t, &in))
    return;
  int source = pick(random, in.count), aliased = pick(random, wanted.count), count = 0;
  mx_array **input = &in.items[source], *targets[MOST_OUTPUTS];
  for (; *input && count < wanted.count && is_small(&wanted.items[count]->shape); count++) {
    const mx_array *output = wanted.items[count];
    bool fits =
        mx_shape_equal(&output->shape, &(*input)->shape) && output->dtype == (*input)->dtype;
    bool dense = output->stype == MX_DENSE && (*input)->stype == MX_DENSE;
    if (count == aliased && fits && (!dense || pick(random, 2)))
      targets[count] = mx_retain(*input);
    else if (count == aliased && dense && (*input)->object.references == 1)
      targets[count] = overlap(input, output, pick(random, 2));
    else if (!(targets[count] = mx_array_new_as(&output->shape, output->dtype, MX_HOST, MX_DENSE)))
      break;
  }
  mx_arrays none;
  if (count == wanted.count && invoke(j, &in, (mx_arrays){targets, count}, &none)) {
    j->log->aliased++;
    for (int i = 0; i < count; i++)
      expect(j, agree(j, wanted.items[i], targets[i], 0), "the result differs");
  }
  while (count)
    mx_release(targets[--count]);
  release_inputs(&in);
}

static void mark_variables(job *j, inputs *in) {
  for (int i = 0; i < in->count; i++) {
    mx_array *input = in->items[i];
    if (!input || !mx_dtype_in(input->dtype, MX_FLOATS) || is_mutated(j->t, i))
      continue;
    mx_array *gradient = mx_array_new_as(&input->shape, input->dtype, MX_HOST, input->stype);
    if (gradient && mx_array_zero(gradient) == 0)
      succeeds(j, mx_api_mark_variable(input, gradient, WRITE));
    mx_release(gradient);
  }
}

// Keeps the gradients of the inputs, or NULLs, in `gradients`.
static void differentiate(job *j, const inputs *in, mx_arrays outputs, inputs *gradients) {
  mx_api_set_modes(false, -1);
  if (!succeeds(j, mx_api_backward(outputs, (mx_arrays){0}, true, j->t->training)))
    return;
  for (gradients->count = 0; gradients->count < in->count; gradients->count++) {
    mx_array *input = in->items[gradients->count], *gradient = NULL;
    bool found = input && mx_api_gradient_of(input, &gradient) == 0 && gradient &&
                 arrived(j, (mx_arrays){&gradient, 1});
    gradients->items[gradients->count] = found ? mx_retain(gradient) : NULL;
    mx_release(gradient);
  }
}

static void differentiate_twice(job *j, mx_array *input, mx_arrays outputs) {
  mx_arrays ones = {0}, variables = {&input, 1}, first, second;
  bool training = j->t->training;
  j->log->stage = "backward twice";
  if (!succeeds(j, mx_api_gradients(outputs, ones, variables, true, training, true, &first)))
    return;
  if (succeeds(j, mx_api_gradients(first, ones, variables, false, training, false, &second))) {
    arrived(j, second);
    mx_arrays_free(second.items, second.count);
  }
  mx_arrays_free(first.items, first.count);
}

static void run_backward(job *j, inputs *gradients, uint64_t *random) {
  j->log->stage = "backward";
  inputs in;
  mx_arrays outputs;
  if (!make_inputs(j->t, &in))
    return;
  mark_variables(j, &in);
  mx_api_set_modes(true, -1);
  if (invoke(j, &in, (mx_arrays){0}, &outputs))
    differentiate(j, &in, outputs, gradients);
  int chosen = pick(random, 4 * (size_t)in.count);
  for (int i = 0; i < gradients->count; i++)
    if (i == chosen && !j->broken && gradients->items[i])
      differentiate_twice(j, in.items[i], outputs);
  mx_api_set_modes(false, -1);
  mx_arrays_free(outputs.items, outputs.count);
  release_inputs(&in);
}

// NULL unless the node exists, and its variables are just the trial's inputs.
static mx_symbol *make_node(job *j) {
  mx_symbol *variables[MOST_INPUTS] = {0}, *node = NULL;
  int count = 0;
  for (int i = 0; i < j->t->input_count; i++) {
    char name[16];
    snprintf(name, sizeof name, "x%d", i);
    count += j->t->inputs[i].source != NULL;
    REQUIRE(!j->t->inputs[i].source ||
            mx_api_symbol_variable(name, (mx_strings){0}, &variables[i]) == 0);
  }
  mx_ints marks = {0};
  bool made = succeeds(j, mx_api_symbol_apply(j->id, "node",
                                              (mx_strings){j->attributes, j->attribute_count},
                                              (mx_symbols){variables, j->t->input_count}, &node)) &&
              mx_api_symbol_auxiliary_marks(node, &marks) == 0 && marks.count == count;
  free(marks.items);
  for (int i = 0; i < j->t->input_count; i++)
    mx_release(variables[i]);
  if (!made)
    mx_release(node);
  return made ? node : NULL;
}

static void free_shapes(mx_shapes shapes) {
  for (int i = 0; i < shapes.count; i++)
    free(shapes.items[i].items);
  free(shapes.items);
}

// With `hidden`, that input's shape and dtype are unknown. `wanted` is what the call gave, if any.
static void infer(job *j, mx_symbol *node, int hidden, mx_arrays wanted) {
  const trial *t = j->t;
  mx_ints shapes[MOST_INPUTS], dtypes = {(int64_t[MOST_INPUTS]){0}}, in = {0}, out = {0};
  bool exact = hidden < 0, complete = false;
  for (int i = 0; i < t->input_count; i++) {
    const mx_shape *shape = &t->inputs[i].shape;
    if (!t->inputs[i].source)
      continue;
    shapes[dtypes.count] =
        (mx_ints){(int64_t *)shape->dim, i == hidden ? -t->np_shape : shape->ndim};
    dtypes.items[dtypes.count++] = i == hidden ? MX_DTYPE_UNKNOWN : t->inputs[i].dtype;
    exact &= !t->inputs[i].repeats &&
             (t->np_shape || (shape->ndim && is_small(shape) && mx_shape_size(shape)));
  }
  mx_shapes variables = {0}, outputs = {0};
  if (succeeds(j, mx_api_symbol_infer_dtypes(node, dtypes, &in, &out, &complete))) {
    free(in.items);
    free(out.items);
  }
  if (!succeeds(j, mx_api_symbol_infer_shapes(node, (mx_shapes){shapes, dtypes.count}, &variables,
                                              &outputs, &complete)))
    return;
  j->log->inferred++;
  for (int i = 0; exact && complete && i < MX_MIN(wanted.count, outputs.count); i++) {
    mx_shape shape;
    expect(j,
           mx_shape_from(&shape, outputs.items[i].count, outputs.items[i].items) == 0 &&
               mx_shape_equal(&shape, &wanted.items[i]->shape),
           "the inferred shape is not the result's");
  }
  free_shapes(variables);
  free_shapes(outputs);
}

static double tolerance(const trial *t, const mx_array *output) {
  unsigned dtypes = MX_ONLY(output->dtype);
  for (int i = 0; i < t->input_count; i++)
    dtypes |= MX_ONLY(t->inputs[i].dtype);
  return dtypes & (MX_ONLY(MX_FLOAT16) | MX_ONLY(MX_BFLOAT16)) ? 0.1 : 1e-3;
}

static void compare(job *j, mx_arrays wanted, mx_arrays seen, const char *otherwise) {
  for (int i = 0; !j->t->wild && i < MX_MIN(wanted.count, seen.count); i++)
    if (wanted.items[i] && seen.items[i])
      expect(j, agree(j, wanted.items[i], seen.items[i], tolerance(j->t, wanted.items[i])),
             otherwise);
}

// With fast kernels on if they were off, and off if they were on.
static void run_planned(job *j, mx_symbol *node, mx_arrays wanted, inputs *wanted_gradients) {
  j->log->stage = "as a CachedOp";
  mx_api_set_fast_kernels(!j->t->fast);
  inputs in, gradients = {0};
  mx_cached_op *cached = NULL;
  if (!make_inputs(j->t, &in))
    return;
  mark_variables(j, &in);
  mx_arrays given = {(mx_array *[MOST_INPUTS]){0}}, outputs = {0};
  for (int i = 0; i < in.count; i++)
    if (in.items[i])
      given.items[given.count++] = in.items[i];
  mx_api_set_modes(true, -1);
  if (succeeds(j, mx_api_cached_op_new(node, false, &cached)) &&
      succeeds(j, mx_api_cached_op_invoke(cached, given, (mx_arrays){0}, MX_CPU, 0, &outputs)) &&
      arrived(j, outputs)) {
    j->log->planned++;
    compare(j, wanted, outputs, "the result differs");
    differentiate(j, &in, outputs, &gradients);
    compare(j, (mx_arrays){wanted_gradients->items, wanted_gradients->count},
            (mx_arrays){gradients.items, gradients.count}, "a gradient differs");
    release_inputs(&gradients);
  }
  mx_api_set_modes(false, -1);
  mx_arrays_free(outputs.items, outputs.count);
  mx_release(cached);
  release_inputs(&in);
}

static void write_params(job *j) {
  const mx_op *op = j->t->op;
  REQUIRE(op->param_count <= MOST_PARAMS && mx_api_op_find(op->name, &j->id) == 0);
  for (int i = 0; i < op->param_count; i++) {
    const json_t *value = field(j->t->params, op->params[i].name);
    if (!value)
      continue;
    char *text = trial_text(value);
    REQUIRE(text != NULL);
    j->args[i] = (mx_arg){MX_ARG_TEXT, .text = text};
    j->attributes[j->attribute_count++] = (char *)op->params[i].name;
    j->attributes[j->attribute_count++] = text;
  }
}

const char *trial_run(const trial *t, trial_log *log) {
  job j = {t, log};
  uint64_t random = t->random;
  write_params(&j);
  mx_api_set_modes(false, t->training);
  mx_api_set_fast_kernels(t->fast);
  mx_api_set_np_shape(t->np_shape);

  inputs in, gradients = {0};
  mx_arrays outputs = {0};
  log->stage = "making its inputs";
  bool done = make_inputs(t, &in) && run_forward(&j, &in, &outputs);
  *(done ? &log->results : &log->errors) += 1;
  mx_arrays wanted = done ? outputs : (mx_arrays){0};
  if (!j.broken && done)
    run_aliased(&j, wanted, &random);
  if (!j.broken && done)
    run_backward(&j, &gradients, &random);
  mx_symbol *node = j.broken ? NULL : (log->stage = "inference", make_node(&j));
  if (node)
    infer(&j, node, -1, wanted);
  if (node && t->input_count)
    infer(&j, node, pick(&random, t->input_count), wanted);
  if (node && !j.broken)
    run_planned(&j, node, wanted, &gradients);

  mx_api_wait_all();
  mx_release(node);
  mx_arrays_free(outputs.items, outputs.count);
  release_inputs(&in);
  release_inputs(&gradients);
  for (int i = 1; i < j.attribute_count; i += 2)
    free(j.attributes[i]);
  return j.broken;
}
