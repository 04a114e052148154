// Fails each allocation of every operator, forward and backward, in the spec's first call of it.
// It reads the generated cases from the build folder; an argument picks one operator.
#include "failing.h"
#include "spec_data.h"

enum { MOST = 64 };

static const json_t *op, *call, *dtypes;
static int input_count, param_count;
static mx_array *inputs[MOST], *gradients[MOST];
static const char *keys[MOST];
static char *texts[MOST];

static int make_input(const json_t *input, mx_dtype dtype, mx_array **array, uint64_t *random) {
  static double numbers[MOST_ELEMENTS], elements[MOST_ELEMENTS];
  mx_shape shape = shape_of(input);
  int64_t count = mx_shape_size(&shape);
  REQUIRE(count <= MOST_ELEMENTS);
  if (field(input, "values"))
    flatten(field(input, "values"), numbers);
  else
    draw(input, dtype, numbers, count, random);
  mx_convert(elements, dtype, numbers, MX_FLOAT64, count);
  return MAKE(*array, MXNDArrayFree, mx_api_array_new, (mx_ints){shape.dim, shape.ndim}, dtype, CPU,
              0) ||
         mx_api_array_write(*array, (mx_bytes){elements, count * mx_dtype_size(dtype)});
}

// Afresh for each try, since an operator may change them.
static int make_inputs(void) {
  uint64_t random = 0;
  input_count = (int)json_array_size(dtypes);
  for (int i = 0; i < input_count; i++) {
    const json_t *input = json_array_get(field(call, "inputs"), i);
    mx_dtype dtype = mx_dtype_named(json_string_value(json_array_get(dtypes, i)));
    gradients[i] = NULL;
    MX_TRY(make_input(input, dtype, &inputs[i], &random));
    if (mx_dtype_in(dtype, MX_FLOATS) && !json_is_true(field(input, "mutated")))
      MX_TRY(
          make_input(input, dtype, &gradients[i], &random) ||
          MXAutogradMarkVariables(1, (void **)&inputs[i], &(uint32_t){1}, (void **)&gradients[i]));
  }
  return 0;
}

static int digest_finite(mx_array *array) {
  static double numbers[MOST_ELEMENTS];
  size_t count = size_of(array);
  REQUIRE(count <= MOST_ELEMENTS);
  MX_TRY(mx_api_array_read_as(array, MX_FLOAT64, (mx_buffer){numbers, count * sizeof *numbers}));
  for (size_t i = 0; i < count; i++)
    digest += isfinite(numbers[i]) ? fabs(numbers[i]) * (double)(i % 7 + 1) : 1;
  return 0;
}

static int run_forward_and_backward(void) {
  OpHandle handle;
  NDArrayHandle *outputs = NULL, heads[2 * MOST];
  int count = 0;
  MX_TRY(MXRandomSeed(1) || make_inputs() || NNGetOpHandle(text_field(op, "name"), &handle));
  set_training(true);
  int status = MXImperativeInvoke(handle, input_count, (void **)inputs, &count, &outputs,
                                  param_count, keys, (const char **)texts);
  set_training(false);
  MX_TRY(status);
  if (count < 0 || count > MOST)
    return mx_fail("%d outputs are too many for this test", count);
  own_arrays(count, memcpy((void *)heads, (void *)outputs, count * sizeof *heads));
  int head_count = count;
  for (int i = 0; i < input_count; i++) // these are heads too, since an operator may ignore one
    if (gradients[i])
      heads[head_count++] = inputs[i];
  MX_TRY(head_count > count && MXAutogradBackward(head_count, heads, NULL, false));
  for (int i = 0; i < count + input_count; i++) {
    mx_array *result = i < count ? heads[i] : gradients[i - count];
    MX_TRY(result && digest_finite(result));
  }
  return 0;
}

// As Python would print them.
static void write_params(void) {
  const char *key;
  json_t *value;
  param_count = 0;
  json_object_foreach(json_object_get(call, "params"), key, value) {
    char *text = json_is_string(value) ? strdup(json_string_value(value))
                                       : json_dumps(value, JSON_ENCODE_ANY);
    for (char *null; (null = strstr(text, "null"));)
      memcpy(null, (char[]){'N', 'o', 'n', 'e'}, 4);
    keys[param_count] = key;
    texts[param_count++] = text;
  }
}

static int nothing(void) {
  return 0;
}

static long fail_in_operator(void) {
  call = json_array_get(field(op, "cases"), 0);
  call = call ? call : json_array_get(field(op, "examples"), 0);
  json_t *typings = json_object_get(call, "dtypes"), *single = json_object_get(typings, "float32");
  dtypes = field(single ? single : json_object_iter_value(json_object_iter(typings)), "inputs");
  if (!dtypes)
    return 0;
  write_params();
  long count = 0;
  if (run_forward_and_backward() == 0)
    count = fail_each_allocation(&(job){text_field(op, "name"), nothing, run_forward_and_backward},
                                 false);
  else if (!CHECK(strstr(MXGetLastError(), "images need OpenCV") != NULL))
    fprintf(stderr, "  in %s\n", text_field(op, "name"));
  free_owned();
  for (int i = 0; i < param_count; i++)
    free(texts[i]);
  return count;
}

int main(int count, char **words) {
  json_t *ops = load_cases();
  long total = 0;
  MUST(MXSetIsNumpyShape(1, &(int){0}));
  for (size_t i = 0; (op = json_array_get(ops, i)); i++)
    if (count < 2 || strcmp(words[1], text_field(op, "name")) == 0)
      total += fail_in_operator();
  json_decref(ops);
  printf("%ld allocations\n", total);
  CHECK(total > 0);
  return check_status();
}
