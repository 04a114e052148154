// Parameters given as text, on an operator that has one of each type.
#include <math.h>

#include "check.h"
#include "op/params.h"

typedef struct {
  int64_t count, axis, flag;
  double rate;
  mx_number value;
  mx_shape shape;
  mx_ints ints;
  mx_floats floats;
  mx_dtype dtype;
  const char *mode, *label;
  mx_device device;
} settings;

#define FIELD(name, type) #name, MX_PARAM_##type, offsetof(settings, name)
static const char *const modes[] = {"clip", "wrap", NULL};
static const mx_param table[] = {
    {FIELD(count, INT), .required = true, .bounded = true, .low = 1, .high = INFINITY},
    {FIELD(axis, INT), .nullable = true},
    {FIELD(flag, BOOL)},
    {FIELD(rate, FLOAT), .bounded = true, .low = 0, .high = 1},
    {FIELD(value, NUMBER)},
    {FIELD(shape, SHAPE), .nullable = true},
    {FIELD(ints, INTS)},
    {FIELD(floats, FLOATS)},
    {FIELD(dtype, DTYPE)},
    {FIELD(mode, CHOICE), .choices = modes},
    {FIELD(label, STRING)},
    {FIELD(device, DEVICE)},
};
static const settings defaults = {.axis = -1, .rate = 0.5, .mode = "clip"};
static const mx_op op = {.name = "probe",
                         .params = table,
                         .param_count = MX_COUNT(table),
                         .params_size = sizeof(settings),
                         .defaults = &defaults};

// The settings with `count` 1 and one parameter given, valid until the next call; NULL if refused.
static const settings *parse(const char *name, const char *text) {
  static settings *latest;
  mx_params_free(&op, latest);
  mx_arg args[MX_COUNT(table)] = {{MX_ARG_INT, .whole = 1}};
  int index = mx_params_find(&op, name);
  REQUIRE(index >= 0);
  args[index] = (mx_arg){MX_ARG_TEXT, .text = text};
  return latest = mx_params_parse(&op, (mx_args){args, MX_COUNT(args)}, 0);
}

static const settings *accepted(const char *name, const char *text) {
  const settings *result = parse(name, text);
  REQUIRE(result != NULL);
  return result;
}

static void test_scalars(void) {
  CHECK(accepted("count", " 12 ")->count == 12 && accepted("count", "3L")->count == 3);
  CHECK(accepted("count", "4.0")->count == 4 && accepted("count", "2")->rate == 0.5);
  CHECK(accepted("axis", "None")->axis == MX_NONE && accepted("axis", "-2")->axis == -2);
  CHECK(accepted("flag", "True")->flag == 1 && accepted("flag", "false")->flag == 0);
  CHECK(accepted("rate", "1e-3")->rate == 1e-3 && accepted("rate", "1")->rate == 1);
  CHECK(accepted("value", "9007199254740993")->value.whole == 9007199254740993);
  CHECK(accepted("value", "99999999999999999999")->value.real == 1e20);
  CHECK(accepted("value", "-inf")->value.real == -INFINITY);
  CHECK(signbit(accepted("value", "-0")->value.real) && accepted("axis", "-0")->axis == 0);
  CHECK(accepted("dtype", "int8")->dtype == MX_INT8);
  CHECK(accepted("mode", "wrap")->mode == modes[1]);
  CHECK(strcmp(accepted("label", "(1, None")->label, "(1, None") == 0);
  CHECK(accepted("device", "cpu(3)")->device.id == 3);
}

static void test_lists(void) {
  CHECK(mx_shape_equal(&accepted("shape", "(2, -1,)")->shape, &MX_SHAPE(2, -1)));
  CHECK(mx_shape_equal(&accepted("shape", "[None,3L]")->shape, &MX_SHAPE(MX_NONE, 3)));
  CHECK(mx_shape_equal(&accepted("shape", "7")->shape, &MX_SHAPE(7)));
  CHECK(accepted("shape", "()")->shape.ndim == 0 && accepted("shape", "None")->shape.ndim == -1);
  mx_ints ints = accepted("ints", "(1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17)")->ints;
  CHECK(ints.count == 17 && ints.items[16] == 17);
  mx_floats floats = accepted("floats", "[0.5, 2]")->floats;
  CHECK(floats.count == 2 && floats.items[0] == 0.5 && floats.items[1] == 2);
}

static void test_refusals(void) {
  static const char *const rows[][3] = {
      {"count", "0", "0 is not at least 1"},
      {"count", "1.5", "not 1.5"},
      {"count", "None", "required"},
      {"count", "", "'' is not a number"},
      {"count", "3 4", "'3 4'"},
      {"axis", "1e30", "expected an integer"},
      {"flag", "2", "True or False"},
      {"rate", "1.5", "1.5 is not from 0 to 1"},
      {"rate", "nan", "is not from 0 to 1"},
      {"shape", "(1, 2", "'(1, 2'"},
      {"shape", "(1, 2]", "'(1, 2]'"},
      {"shape", "(1,,2)", "'(1,,2)'"},
      {"shape", "((1, 2), 3)", "'((1, 2), 3)'"},
      {"shape", "(1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17)", "the limit is 16"},
      {"ints", "(1, None)", "not None"},
      {"floats", "(1, x)", "'(1, x)'"},
      {"dtype", "complex64", "'complex64'"},
      {"mode", "raise", "one of 'clip', 'wrap', not 'raise'"},
      {"device", "tpu(0)", "tpu(0)"},
  };
  for (int i = 0; i < MX_COUNT(rows); i++) {
    char start[40];
    snprintf(start, sizeof start, "probe: parameter %s", rows[i][0]);
    if (!CHECK_FAILS(!parse(rows[i][0], rows[i][1]), start) || !CHECK_FAILS(true, rows[i][2]))
      fprintf(stderr, "  for %s=%s\n", rows[i][0], rows[i][1]);
  }
  CHECK_FAILS(!mx_params_parse(&op, (mx_args){0}, 0), "count: a value is required");
  CHECK_FAILS(mx_params_find(&op, "size") < 0, "no parameter 'size'; it takes count, axis");
}

static bool sign_alike(const void *first, const void *second) {
  mx_signature a = {0}, b = {0};
  mx_signature_add_params(&a, &op, first);
  mx_signature_add_params(&b, &op, second);
  return a.count == b.count && memcmp(a.words, b.words, sizeof a.words) == 0;
}

// A copy outlives its source, and signatures tell every type's values apart.
static void test_copies_and_signatures(void) {
  static const char *const rows[][3] = {
      {"axis", "1", "None"},          {"flag", "0", "1"},
      {"rate", "0.1", "0.2"},         {"value", "9007199254740992", "9007199254740993"},
      {"shape", "(1, 0)", "(1,)"},    {"ints", "(1, 2)", "(1, 3)"},
      {"floats", "(1,)", "(1,0)"},    {"dtype", "int8", "uint8"},
      {"mode", "clip", "wrap"},       {"label", "long label a", "long label b"},
      {"device", "cpu(0)", "cpu(1)"},
  };
  for (int i = 0; i < MX_COUNT(rows); i++) {
    void *copy = mx_params_copy(&op, accepted(rows[i][0], rows[i][1]));
    REQUIRE(copy != NULL);
    CHECK(!sign_alike(copy, accepted(rows[i][0], rows[i][2])));
    CHECK(sign_alike(copy, accepted(rows[i][0], rows[i][1])));
    mx_params_free(&op, copy);
  }
}

int main(void) {
  test_scalars();
  test_lists();
  test_refusals();
  test_copies_and_signatures();
  return check_status();
}
