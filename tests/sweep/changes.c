// Makes trials: the ways in which a sound call is changed.
#include <inttypes.h>
#include <string.h>

#include "array/sparse.h"
#include "base/file.h"
#include "base/table.h"
#include "trial.h"

#define ONE_OF(t, list) ((list)[pick(&(t)->random, MX_COUNT(list))])

static const int64_t vast_sizes[] = {INT32_MAX, 1L << 31, (1L << 32) + 1, 1L << 40, 1L << 57};
static const int64_t wholes[] = {0,
                                 1,
                                 2,
                                 3,
                                 -1,
                                 -2,
                                 -5,
                                 17,
                                 300,
                                 -300,
                                 INT32_MAX,
                                 1L << 31,
                                 1L << 32,
                                 1L << 40,
                                 1L << 62,
                                 INT64_MAX,
                                 INT32_MIN,
                                 -(1L << 40),
                                 INT64_MIN + 1,
                                 INT64_MIN};
static const double reals[] = {NAN, INFINITY, -INFINITY, 0,   1,    -1,    0.5,
                               7,   1e-30,    1e-320,    3e9, 1e19, -1e19, 1e300};
static const char *const malformed[] = {
    "",     "None",     "x",  "(", "[[1], [2]]",           "(1,,2)", "1e", "(1, None, x)", "1.5",
    "%s%n", "\xc3\xa9", "()", "-", "99999999999999999999", "True"};
static const char *const devices[] = {"cpu(-1)", "cpu_pinned(99)", "gpu(63)", "gpu(99)"};
static const mx_dtype dtypes[] = {MX_FLOAT32, MX_FLOAT64, MX_FLOAT16, MX_BFLOAT16, MX_UINT8,
                                  MX_INT8,    MX_INT32,   MX_INT64,   MX_BOOL};

// Changes of inputs. `axis` counts around, so that one number serves every input.

enum { EMPTY, SINGLE, NO_AXES, THIN, LONGER, SHORTER, FEWER, MORE, MOST, VAST, HOLLOW, RESHAPES };

static void reshape(trial *t, trial_input *input, int how, int axis) {
  mx_shape *shape = &input->shape;
  int ndim = shape->ndim;
  int64_t spare = 1, *size = ndim ? &shape->dim[axis % ndim] : &spare;
  if (how == EMPTY || how == THIN)
    *size = how == THIN;
  else if (how == LONGER || how == SHORTER)
    *size = how == LONGER ? *size + 1 : MX_MAX(*size - 1, 0);
  else if (how == NO_AXES || how == FEWER)
    shape->ndim = how == FEWER ? MX_MAX(ndim - 1, 0) : 0;
  else if (how == VAST || how == HOLLOW)
    *size = vast_sizes[axis % MX_COUNT(vast_sizes)];
  if (how == HOLLOW && ndim > 1)
    shape->dim[(axis + 1 + axis / ndim % (ndim - 1)) % ndim] = 0;
  for (int k = 0; how == SINGLE && k < ndim; k++)
    shape->dim[k] = 1;
  if (how == MORE || how == MOST)
    shape->ndim = how == MORE ? MX_MIN(ndim + 1, MX_MAX_DIMS) : MX_MAX_DIMS;
  for (int k = 0; k < shape->ndim; k++)
    shape->dim[k] = k < ndim ? shape->dim[k] : 1;
  (void)t;
}

static void retype(trial *t, trial_input *input, int how, int salt) {
  input->dtype = dtypes[how];
  (void)t, (void)salt;
}

static void spoil(trial *t, trial_input *input, int how, int salt) {
  input->odd_at = ONE_ELEMENT + salt % 3;
  input->odd =
      how < MX_COUNT(reals) ? mx_number_real(reals[how]) : mx_number_whole(ONE_OF(t, wholes));
  t->wild = true;
}

static void store_sparsely(trial *t, trial_input *input, int how, int salt) {
  input->stype = how % 2 ? MX_CSR : MX_ROW_SPARSE;
  if (mx_stype_check(input->stype, &input->shape))
    input->stype = input->shape.ndim ? MX_ROW_SPARSE : MX_DENSE;
  input->odd_at = how < 2 ? SOME_ELEMENTS : ALL_ELEMENTS;
  input->odd = mx_number_whole(0);
  t->wild = true;
  (void)salt;
}

static void misplace(trial *t, trial_input *input, int how, int salt) {
  if (how == 0)
    input->source = NULL;
  else if (how == 1)
    input->repeats = t->wild = true;
  else if (input == t->inputs + t->input_count - 1 && t->input_count < MOST_INPUTS)
    t->inputs[t->input_count++] = *input;
  (void)salt;
}

static const struct {
  void (*change)(trial *t, trial_input *input, int how, int salt);
  int ways;
} input_changes[] = {{reshape, RESHAPES},
                     {retype, MX_COUNT(dtypes)},
                     {spoil, MX_COUNT(reals) + 4},
                     {store_sparsely, 4},
                     {misplace, 3}};

static int count_input_ways(void) {
  int ways = 0;
  for (int i = 0; i < MX_COUNT(input_changes); i++)
    ways += input_changes[i].ways;
  return ways;
}

// Changes the input of one port, or, past the last port, all of them alike.
static void change_input(trial *t, int port, int way) {
  int kind = 0, salt = pick(&t->random, 5040), count = t->input_count;
  while (way >= input_changes[kind].ways)
    way -= input_changes[kind++].ways;
  bool all = port == t->op->input_count;
  if (port == t->op->input_count - 1 && count > port)
    port += pick(&t->random, count - port);
  for (int i = 0; i < count; i++)
    if (all || i == port)
      input_changes[kind].change(t, &t->inputs[i], way, salt);
}

// Changes of one size wherever it stands, which keep a call sound and so reach its kernels.

static void replace_wholes(json_t *value, int64_t old, int64_t size) {
  if (json_is_integer(value) && json_integer_value(value) == old)
    json_integer_set(value, size);
  for (size_t i = 0; i < json_array_size(value); i++)
    replace_wholes(json_array_get(value, i), old, size);
}

static void resize(trial *t, int64_t size) {
  const mx_shape *shape = &t->inputs[pick(&t->random, t->input_count)].shape;
  int64_t old = shape->ndim ? shape->dim[pick(&t->random, shape->ndim)] : 1;
  for (int i = 0; i < t->input_count; i++)
    for (int axis = 0; axis < t->inputs[i].shape.ndim; axis++)
      if (t->inputs[i].shape.dim[axis] == old)
        t->inputs[i].shape.dim[axis] = size;
  const char *name;
  json_t *value;
  if (pick(&t->random, 2))
    json_object_foreach(t->params, name, value) replace_wholes(value, old, size);
}

enum { SIZE_WAYS = 18 };

static void change_size(trial *t, unsigned way) {
  static const int64_t sizes[] = {0, 0, 0, 0, 1, 1, 1, 2, 7, 16, 33, 70};
  resize(t, way < (unsigned)MX_COUNT(sizes) ? sizes[way] : ONE_OF(t, vast_sizes));
  if (way >= MX_COUNT(sizes) + 2U)
    resize(t, 0);
}

// Changes of parameters.

static json_t *number(const mx_param *param, int way) {
  if (param->type != MX_PARAM_FLOAT && param->type != MX_PARAM_FLOATS &&
      param->type != MX_PARAM_NUMBER)
    return json_integer(wholes[way]);
  if (way >= MX_COUNT(reals))
    return json_integer(wholes[way]);
  return isfinite(reals[way]) ? json_real(reals[way]) : json_sprintf("%g", reals[way]);
}

enum { LIST_WAYS = 6, TEXT_WAYS = 12, MALFORMED_WAYS = 2 };

static json_t *changed_list(trial *t, const mx_param *param, const json_t *old, int way) {
  json_t *list = json_is_array(old) ? json_deep_copy(old) : json_array();
  size_t count = json_array_size(list), at = pick(&t->random, count);
  if (way < MX_COUNT(wholes)) {
    bool all = pick(&t->random, 3) == 0;
    for (size_t i = 0; i < count; i++)
      if (all || i == at)
        json_array_set_new(list, i, number(param, way));
    for (int i = count ? 0 : 1 + pick(&t->random, 3); i > 0; i--)
      json_array_append_new(list, number(param, way));
    return list;
  }
  way -= MX_COUNT(wholes);
  if (way == 0)
    json_array_clear(list);
  else if (way == 1)
    json_array_remove(list, at);
  else if (way == 2)
    json_array_set_new(list, at, json_null());
  size_t wanted = way == 3 ? count + 1 : way == 4 ? MX_MAX_DIMS : way == 5 ? 100 : 0;
  while (json_array_size(list) < wanted)
    json_array_append_new(list, count ? json_deep_copy(json_array_get(list, at)) : json_integer(1));
  return list;
}

// With one character left out, doubled, or swapped for another of the text or of einsum's.
static json_t *changed_text(trial *t, const json_t *old) {
  const char *text = json_is_string(old) ? json_string_value(old) : "a";
  int length = (int)strlen(text), at = pick(&t->random, length), how = pick(&t->random, 4);
  const char *put = how == 3 ? &".,->zZ9 "[pick(&t->random, 8)]
                             : text + (how == 1 ? at : pick(&t->random, length));
  return json_sprintf("%.*s%.*s%s", at, text, how > 0, put, text + at + (length && how != 1));
}

static int count_param_ways(const mx_param *param) {
  int ways = 0;
  switch (param->type) {
  case MX_PARAM_BOOL:
    return MALFORMED_WAYS + 2;
  case MX_PARAM_DEVICE:
    return MALFORMED_WAYS + MX_COUNT(devices);
  case MX_PARAM_DTYPE:
    return MALFORMED_WAYS + MX_COUNT(dtypes);
  case MX_PARAM_STRING:
    return MALFORMED_WAYS + TEXT_WAYS;
  case MX_PARAM_CHOICE:
    while (param->choices[ways])
      ways++;
    return MALFORMED_WAYS + ways;
  case MX_PARAM_SHAPE:
  case MX_PARAM_INTS:
  case MX_PARAM_FLOATS:
    return MALFORMED_WAYS + MX_COUNT(wholes) + LIST_WAYS;
  default:
    return MALFORMED_WAYS + MX_COUNT(wholes);
  }
}

static json_t *changed_value(trial *t, const mx_param *param, const json_t *old, int way) {
  if (way < MALFORMED_WAYS)
    return way ? json_null() : json_string(ONE_OF(t, malformed));
  way -= MALFORMED_WAYS;
  switch (param->type) {
  case MX_PARAM_BOOL:
    return json_boolean(way);
  case MX_PARAM_DEVICE:
    return json_string(devices[way]);
  case MX_PARAM_DTYPE:
    return json_string(mx_dtype_name(dtypes[way]));
  case MX_PARAM_STRING:
    return changed_text(t, old);
  case MX_PARAM_CHOICE:
    return json_string(param->choices[way]);
  case MX_PARAM_SHAPE:
  case MX_PARAM_INTS:
  case MX_PARAM_FLOATS:
    return changed_list(t, param, old, way);
  default:
    return number(param, way);
  }
}

static void change_param(trial *t, int index, int way) {
  const mx_param *param = &t->op->params[index];
  const json_t *old = field(t->params, param->name);
  if (!old)
    old = field(json_array_get(field(t->entry, "params"), index), "default");
  json_object_set_new(t->params, param->name, changed_value(t, param, old, way));
  t->wild |= param->type == MX_PARAM_FLOAT || param->type == MX_PARAM_FLOATS ||
             param->type == MX_PARAM_NUMBER;
  t->wild |= param->type == MX_PARAM_DEVICE; // a graph draws from its own device's stream
}

// The changes of an operator are numbered: those of sizes, of inputs, and of parameters.

static int count_input_changes(const mx_op *op) {
  return (op->input_count + (op->input_count > 1 || op->variadic)) * count_input_ways();
}

static int count_changes(const mx_op *op) {
  int count = op->input_count ? SIZE_WAYS + count_input_changes(op) : 0;
  for (int i = 0; i < op->param_count; i++)
    count += count_param_ways(&op->params[i]);
  return count;
}

static void change(trial *t, int number) {
  const mx_op *op = t->op;
  int index = 0, input_end = op->input_count ? SIZE_WAYS + count_input_changes(op) : 0;
  if (number >= input_end) {
    for (number -= input_end; number >= count_param_ways(&op->params[index]);)
      number -= count_param_ways(&op->params[index++]);
    change_param(t, index, number);
  } else if (number < SIZE_WAYS) {
    change_size(t, number);
  } else {
    number -= SIZE_WAYS;
    change_input(t, number / count_input_ways(), number % count_input_ways());
  }
}

int trial_count(const json_t *entry) {
  return count_changes(mx_op_find(text_field(entry, "name"))) * 5 / 4;
}

// Half of all trials are in float32, which has the most kernels.
static const json_t *pick_dtypes(trial *t, const json_t *call) {
  json_t *typings = json_object_get(call, "dtypes");
  void *at = json_object_iter(typings);
  for (int i = pick(&t->random, json_object_size(typings)); i > 0; i--)
    at = json_object_iter_next(typings, at);
  const json_t *usual = pick(&t->random, 2) ? field(typings, "float32") : NULL;
  return field(usual ? usual : json_object_iter_value(at), "inputs");
}

static void start_from_spec(trial *t) {
  const json_t *cases = field(t->entry, "cases"), *examples = field(t->entry, "examples");
  size_t at = pick(&t->random, json_array_size(cases) + json_array_size(examples));
  const json_t *call = at < json_array_size(cases)
                           ? json_array_get(cases, at)
                           : json_array_get(examples, at - json_array_size(cases));
  const json_t *names = pick_dtypes(t, call), *given = field(call, "inputs");
  t->params = json_deep_copy(field(call, "params"));
  for (size_t i = 0; i < json_array_size(given) && t->input_count < MOST_INPUTS; i++) {
    const json_t *input = json_array_get(given, i);
    t->input_count = place_of(t->entry, input, t->input_count);
    t->inputs[t->input_count++] = (trial_input){
        input, shape_of(input), mx_dtype_named(json_string_value(json_array_get(names, i)))};
  }
  if (!t->op->variadic)
    t->input_count = t->op->input_count;
}

void trial_make(trial *t, const json_t *entry, int seed, int number) {
  *t = (trial){entry, mx_op_find(text_field(entry, "name"))};
  t->random = mx_hash_mix(mx_hash_mix(1, seed), number);
  for (const char *letter = t->op->name; *letter; letter++)
    t->random = mx_hash_mix(t->random, *letter);
  t->training = pick(&t->random, 3);
  t->fast = pick(&t->random, 2);
  t->np_shape = pick(&t->random, json_is_true(field(entry, "is_numpy")) ? 8 : 2);
  start_from_spec(t);
  int changes = count_changes(t->op);
  t->wild = strstr(text_field(entry, "family"), "linalg"); // a factorization need not be unique
  if (number < changes) {
    change(t, number);
    return;
  }
  for (int i = 2 + pick(&t->random, 2); i > 0; i--)
    change(t, pick(&t->random, t->op->input_count && !pick(&t->random, 3) ? SIZE_WAYS : changes));
  // Together with other large sizes, this one could ask for seconds of honest work.
  const char *name;
  json_t *value;
  json_object_foreach(t->params, name, value) replace_wholes(value, 300, 30);
}

void trial_free(trial *t) {
  json_decref(t->params);
}

static int write_value(FILE *stream, const void *context) {
  const json_t *value = context;
  if (json_is_string(value))
    fputs(json_string_value(value), stream);
  else if (json_is_integer(value))
    fprintf(stream, "%lld", json_integer_value(value));
  else if (json_is_real(value))
    fprintf(stream, "%.17g", json_real_value(value));
  else if (!json_is_array(value))
    fputs(json_is_null(value) ? "None" : json_is_true(value) ? "True" : "False", stream);
  else
    fputc('[', stream);
  for (size_t i = 0; i < json_array_size(value); i++) {
    fputs(i ? ", " : "", stream);
    write_value(stream, json_array_get(value, i));
  }
  fputs(json_is_array(value) ? "]" : "", stream);
  return 0;
}

char *trial_text(const json_t *value) {
  char *text = NULL;
  size_t size;
  mx_file_collect(write_value, value, &text, &size);
  return text;
}

void trial_describe(const trial *t, FILE *stream) {
  fprintf(stream, "%s(", t->op->name);
  for (const trial_input *input = t->inputs; input < t->inputs + t->input_count; input++) {
    if (!input->source || (input->repeats && input > t->inputs)) {
      fputs(input->source ? "the same, " : "None, ", stream);
      continue;
    }
    fprintf(stream, "%s%s", mx_dtype_name(input->dtype), MX_SHAPE_TEXT(&input->shape));
    if (input->stype != MX_DENSE)
      fprintf(stream, " %s", mx_stype_name(input->stype));
    if (input->odd_at)
      fprintf(stream, " with %g", input->odd.real);
    fputs(", ", stream);
  }
  const char *name;
  json_t *value;
  json_object_foreach(t->params, name, value) {
    fprintf(stream, "%s=", name);
    write_value(stream, value);
    fputs(", ", stream);
  }
  fprintf(stream, "training=%d, fast=%d, np_shape=%d)\n", t->training, t->fast, t->np_shape);
}
