// Runs every example and case of the spec forward and twice backward, in each dtype and mode, with
// and without fast kernels, so that the sanitizers see every kernel. tests/python/spec checks the
// values. It reads the generated cases from the build folder; an argument picks one operator.
#include "base/alloc.h"
#include "check.h"
#include "spec_data.h"

enum { MOST_INPUTS = 64, MOST_PARAMS = 64, CPU = 1, WRITE = 1 };

static mx_array *new_array(mx_ints shape, mx_dtype dtype) {
  mx_array *array;
  REQUIRE(mx_api_array_new(shape, dtype, CPU, 0, &array) == 0);
  return array;
}

static mx_array *make_input(const json_t *input, mx_dtype dtype, bool variable) {
  static uint64_t random;
  mx_shape shape = shape_of(input);
  int64_t count = mx_shape_size(&shape);
  double *values = MX_NEW(double, count), *elements = MX_NEW(double, count);
  REQUIRE(values && elements);
  if (field(input, "values"))
    flatten(field(input, "values"), values);
  else
    draw(input, dtype, values, count, &random);
  mx_convert(elements, dtype, values, MX_FLOAT64, count);

  mx_ints sizes = {shape.dim, shape.ndim};
  mx_array *array = new_array(sizes, dtype);
  CHECK(mx_api_array_write(array, (mx_bytes){elements, count * mx_dtype_size(dtype)}) == 0);
  free(values);
  free(elements);
  if (variable) {
    mx_array *gradient = new_array(sizes, dtype);
    CHECK(mx_api_mark_variable(array, gradient, WRITE) == 0);
    mx_api_release(gradient);
  }
  return array;
}

// Inputs go at their ports' places, which leaves NULL for an optional one that is absent.
typedef struct {
  mx_array *items[MOST_INPUTS], *variables[MOST_INPUTS];
  int count, variable_count;
} inputs;

static void make_inputs(const json_t *op, const json_t *call, const json_t *dtypes, inputs *in) {
  const json_t *given = field(call, "inputs");
  for (size_t i = 0; i < json_array_size(given); i++) {
    const json_t *input = json_array_get(given, i);
    in->count = place_of(op, input, in->count);
    REQUIRE(in->count < MOST_INPUTS);
    mx_dtype dtype = mx_dtype_named(json_string_value(json_array_get(dtypes, i)));
    bool variable = mx_dtype_in(dtype, MX_FLOATS) && !json_is_true(field(input, "mutated"));
    mx_array *array = in->items[in->count++] = make_input(input, dtype, variable);
    if (variable)
      in->variables[in->variable_count++] = array;
  }
  if (!json_is_true(field(op, "variadic")))
    in->count = (int)json_array_size(field(op, "ports"));
}

// The caller frees the items of a list.
static mx_arg to_arg(const json_t *value) {
  if (!value || json_is_null(value))
    return (mx_arg){value ? MX_ARG_NONE : MX_ARG_DEFAULT};
  if (json_is_string(value))
    return (mx_arg){MX_ARG_TEXT, .text = json_string_value(value)};
  if (json_is_real(value))
    return (mx_arg){MX_ARG_REAL, .real = json_real_value(value)};
  if (!json_is_array(value))
    return (mx_arg){MX_ARG_INT, .whole = json_integer_value(value) + json_is_true(value)};
  int count = (int)json_array_size(value);
  mx_arg list = {MX_ARG_LIST, count, .items = MX_NEW(mx_arg, count)};
  REQUIRE(list.items != NULL);
  for (int i = 0; i < count; i++)
    list.items[i] = to_arg(json_array_get(value, i));
  return list;
}

static mx_status invoke(const json_t *op, const json_t *call, inputs *in, mx_results *outputs) {
  mx_arg args[MOST_PARAMS];
  int id, count = (int)json_array_size(field(op, "params"));
  REQUIRE(count <= MOST_PARAMS && mx_api_op_find(text_field(op, "name"), &id) == 0);
  for (int i = 0; i < count; i++) {
    const char *name = text_field(json_array_get(field(op, "params"), i), "name");
    args[i] = to_arg(field(field(call, "params"), name));
  }
  mx_status status = mx_api_op_invoke(id, (mx_arrays){in->items, in->count}, (mx_args){args, count},
                                      (mx_arrays){0}, outputs);
  for (int i = 0; i < count; i++)
    if (args[i].kind == MX_ARG_LIST)
      free(args[i].items);
  return status;
}

static void release_all(mx_arrays arrays) {
  for (int i = 0; i < arrays.count; i++)
    mx_api_release(arrays.items[i]);
}

// The variables are heads too, since an operator may ignore one.
static mx_status differentiate(mx_arrays outputs, mx_arrays variables, bool training) {
  mx_arrays heads = {MX_NEW(mx_array *, outputs.count + variables.count), 0}, gradients = {0};
  REQUIRE(heads.items != NULL);
  for (int i = 0; i < outputs.count + variables.count; i++)
    heads.items[heads.count++] =
        i < outputs.count ? outputs.items[i] : variables.items[i - outputs.count];
  const mx_arrays ones = {0};
  bool failed = mx_api_backward(heads, ones, true, training) ||
                mx_api_gradients(heads, ones, variables, true, training, true, &gradients) ||
                mx_api_backward(gradients, ones, false, training);
  release_all(gradients);
  free((void *)gradients.items);
  free((void *)heads.items);
  return failed ? -1 : 0;
}

static bool runs(const json_t *op, const json_t *call, const json_t *dtypes, int setting) {
  bool recording = setting & 1, training = setting & 2, fast = setting & 4;
  inputs in = {0};
  mx_results outputs = {0};
  make_inputs(op, call, dtypes, &in);
  mx_api_set_modes(recording, training);
  mx_api_set_fast_kernels(fast);
  mx_status status = invoke(op, call, &in, &outputs);
  if (!status && recording && in.variable_count)
    status = differentiate(outputs, (mx_arrays){in.variables, in.variable_count}, training);
  status |= mx_api_wait_all();
  release_all(outputs);
  free((void *)outputs.items);
  release_all((mx_arrays){in.items, in.count});
#ifndef MX_USE_OPENCV
  if (status && strstr(mx_api_last_error(), "images need OpenCV"))
    return true;
#endif
  return status == 0;
}

static int run_calls(const json_t *op, const json_t *calls) {
  int count = 0;
  for (size_t i = 0; i < json_array_size(calls); i++) {
    const json_t *call = json_array_get(calls, i);
    json_t *typings = json_object_get(call, "dtypes"), *typing;
    const char *dtype;
    json_object_foreach(typings, dtype, typing) {
      for (int setting = 0; setting < 8; setting++, count++)
        if (!CHECK(runs(op, call, field(typing, "inputs"), setting))) {
          fprintf(stderr, "  in %s of %s, as %s\n", text_field(call, "label"),
                  text_field(op, "name"), dtype);
          break;
        }
    }
  }
  return count;
}

int main(int argc, char **argv) {
  json_t *ops = load_cases();
  REQUIRE(ops != NULL);
  int count = 0;
  for (size_t i = 0; i < json_array_size(ops); i++) {
    const json_t *op = json_array_get(ops, i);
    if (argc < 2 || strcmp(argv[1], text_field(op, "name")) == 0)
      count += run_calls(op, field(op, "examples")) + run_calls(op, field(op, "cases"));
  }
  json_decref(ops);
  printf("%d calls\n", count);
  CHECK(count > 0);
  return check_status();
}
