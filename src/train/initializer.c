#include "train/initializer.h"

#include <string.h>

#include "base/json.h"
#include "op/formula.h"
#include "ops/core.h"
#include "ops/random.h"
#include "train/arrays.h"

typedef struct {
  mx_floats value;
  double scale, sigma, magnitude, slope, forget_bias;
  const char *rand_type, *rnd_type, *factor_type;
} options;

static const mx_param option_table[] = {
    MX_SETTING(options, value, FLOATS),
    MX_SETTING(options, scale, FLOAT, MX_AT_LEAST(0)),
    MX_SETTING(options, sigma, FLOAT, MX_AT_LEAST(0)),
    MX_SETTING(options, magnitude, FLOAT, MX_AT_LEAST(0)),
    MX_SETTING(options, slope, FLOAT),
    MX_SETTING(options, forget_bias, FLOAT),
    MX_SETTING(options, rand_type, CHOICE, MX_CHOICES("uniform", "normal")),
    MX_SETTING(options, rnd_type, CHOICE, MX_CHOICES("uniform", "gaussian")),
    MX_SETTING(options, factor_type, CHOICE, MX_CHOICES("avg", "in", "out")),
};
static const mx_op family = MX_FAMILY(options, option_table);

// Gives the values for a weight like `array`, in any dtype.
typedef mx_array *rule(mx_builder *b, const options *o, const mx_array *array);

static mx_array *full(mx_builder *b, const mx_array *array, mx_dtype dtype, double value) {
  return mx_op__fill(b, .shape = array->shape, .dtype = dtype, .value = mx_number_real(value));
}

static mx_array *draw(mx_builder *b, const mx_array *like, bool uniform, double scale) {
  if (uniform)
    return mx_op__random_uniform(b, .low = -scale, .high = scale, .shape = like->shape,
                                 .dtype = like->dtype);
  return mx_op__random_normal(b, .scale = scale, .shape = like->shape, .dtype = like->dtype);
}

// float64 zeros on the host, for a rule to work on; NULL on failure.
static mx_array *worksheet(mx_builder *b, const mx_array *array, int least_axes) {
  if (array->shape.ndim < least_axes)
    mx_builder_fail(b, "it needs %d or more axes, not the shape %s", least_axes,
                    MX_SHAPE_TEXT(&array->shape));
  b->device = MX_HOST;
  mx_array *sheet = full(b, array, MX_FLOAT64, 0);
  return b->failed ? NULL : sheet;
}

static mx_array *zero(mx_builder *b, const options *o, const mx_array *array) {
  (void)o;
  return full(b, array, array->dtype, 0);
}

static mx_array *one(mx_builder *b, const options *o, const mx_array *array) {
  (void)o;
  return full(b, array, array->dtype, 1);
}

static mx_array *constant(mx_builder *b, const options *o, const mx_array *array) {
  if (o->value.count == 1)
    return full(b, array, array->dtype, o->value.items[0]);
  if (o->value.count != mx_array_size(array))
    return mx_builder_fail(b, "%d values do not fit the shape %s", o->value.count,
                           MX_SHAPE_TEXT(&array->shape));
  mx_array *sheet = worksheet(b, array, 0);
  if (sheet)
    memcpy(sheet->data, o->value.items, mx_array_bytes(sheet));
  return sheet;
}

static mx_array *uniform(mx_builder *b, const options *o, const mx_array *array) {
  return draw(b, array, true, o->scale);
}

static mx_array *normal(mx_builder *b, const options *o, const mx_array *array) {
  return draw(b, array, false, o->sigma);
}

static mx_array *xavier(mx_builder *b, const options *o, const mx_array *array) {
  const mx_shape *shape = &array->shape;
  if (shape->ndim < 2)
    return mx_builder_fail(b, "it needs 2 or more axes, not the shape %s", MX_SHAPE_TEXT(shape));
  double outputs = (double)shape->dim[0], inputs = (double)shape->dim[1];
  double units = mx_is(o->factor_type, "in")    ? inputs
                 : mx_is(o->factor_type, "out") ? outputs
                                                : (inputs + outputs) / 2;
  double fan = units * (double)mx_shape_span(shape, 2, shape->ndim);
  return draw(b, array, mx_is(o->rnd_type, "uniform"), sqrt(o->magnitude / fan));
}

static mx_array *msra_prelu(mx_builder *b, const options *o, const mx_array *array) {
  options own = {.factor_type = o->factor_type, .magnitude = 2 / (1 + o->slope * o->slope)};
  return xavier(b, &own, array);
}

static double dot(const double *x, const double *y, int64_t count) {
  double sum = 0;
  for (int64_t i = 0; i < count; i++)
    sum += x[i] * y[i];
  return sum;
}

// Gram-Schmidt.
static void make_rows_orthonormal(double *matrix, int64_t rows, int64_t columns) {
  for (double *row = matrix; row < matrix + rows * columns; row += columns) {
    for (const double *earlier = matrix; earlier < row; earlier += columns) {
      double overlap = dot(row, earlier, columns);
      for (int64_t i = 0; i < columns; i++)
        row[i] -= overlap * earlier[i];
    }
    double length = sqrt(dot(row, row, columns));
    for (int64_t i = 0; i < columns; i++)
      row[i] /= length;
  }
}

static mx_array *orthogonal(mx_builder *b, const options *o, const mx_array *array) {
  mx_array *sheet = worksheet(b, array, 1);
  if (!sheet)
    return NULL;
  int64_t rows = array->shape.dim[0], columns = mx_array_size(array) / rows;
  bool tall = rows > columns; // then it is the columns that can be orthogonal
  mx_array like = {.shape = MX_SHAPE(rows, columns), .dtype = MX_FLOAT32};
  mx_array *sample = draw(b, &like, mx_is(o->rand_type, "uniform"), 1);
  double *basis =
      mx_doubles_of(b, tall ? mx_op__permute(b, sample, .axes = MX_SHAPE(1, 0)) : sample);
  if (!basis)
    return NULL;
  make_rows_orthonormal(basis, MX_MIN(rows, columns), MX_MAX(rows, columns));
  for (int64_t i = 0; i < rows * columns; i++)
    ((double *)sheet->data)[i] = o->scale * basis[tall ? i % columns * rows + i / columns : i];
  return sheet;
}

static mx_array *bilinear(mx_builder *b, const options *o, const mx_array *array) {
  (void)o;
  if (array->shape.ndim != 4)
    return mx_builder_fail(b, "it needs 4 axes, not the shape %s", MX_SHAPE_TEXT(&array->shape));
  mx_array *sheet = worksheet(b, array, 0);
  int64_t height = array->shape.dim[2], width = array->shape.dim[3], factor = (width + 1) / 2;
  double reach = (double)factor, center = reach - (factor % 2 ? 1 : 0.5);
  for (int64_t i = 0; sheet && i < mx_array_size(array); i++) {
    double y = (double)(i / width % height), x = (double)(i % width);
    ((double *)sheet->data)[i] = (1 - fabs(y - center) / reach) * (1 - fabs(x - center) / reach);
  }
  return sheet;
}

static mx_array *lstm_bias(mx_builder *b, const options *o, const mx_array *array) {
  mx_array *sheet = worksheet(b, array, 1);
  // The gates are input, forget, cell and output.
  int64_t gate = array->shape.dim[0] / 4 * mx_shape_span(&array->shape, 1, array->shape.ndim);
  for (int64_t i = gate; sheet && i < 2 * gate; i++)
    ((double *)sheet->data)[i] = o->forget_bias;
  return sheet;
}

typedef struct {
  mx_kind kind;
  rule *values;
} member;

static const member members[] = {
    {{"zero zeros", ""}, zero},
    {{"one ones", ""}, one},
    {{"constant", "value"}, constant},
    {{"uniform", "scale=0.07"}, uniform},
    {{"normal", "sigma=0.01"}, normal},
    {{"xavier", "rnd_type=uniform factor_type=avg magnitude=3"}, xavier},
    {{"msraprelu", "factor_type=avg slope=0.25"}, msra_prelu},
    {{"orthogonal", "scale=1.414 rand_type=uniform"}, orthogonal},
    {{"bilinear", ""}, bilinear},
    {{"lstmbias", "forget_bias=1"}, lstm_bias},
};

struct mx_initializer {
  mx_object object;
  const member *member;
  options *options;
};

void mx_initializer_destroy(void *self) {
  mx_params_free(&family, ((mx_initializer *)self)->options);
  free(self);
}

static mx_initializer *create_named(const char *name, mx_settings settings) {
  const member *found = MX_KIND_FIND("initializer", name, members);
  mx_initializer *made = found ? mx_object_new(sizeof *made, mx_initializer_destroy) : NULL;
  if (made && (made->options = mx_settings_parse(&family, &found->kind, "", settings))) {
    made->member = found;
    return made;
  }
  mx_release(made);
  return NULL;
}

// A value as a parameter's text, with nested lists made flat.
static int add_json_text(mx_names *texts, const json_t *value) {
  if (json_is_string(value))
    return mx_names_add(texts, json_string_value(value), json_string_length(value));
  char *text = mx_json_format(value, JSON_ENCODE_ANY);
  if (!text)
    return mx_fail("out of memory");
  for (char *at = text + 1; at[0] && at[1]; at++)
    if (*at == '[' || *at == ']')
      *at = ' ';
  int status = mx_names_add(texts, text, strlen(text));
  free(text);
  return status;
}

static mx_initializer *create_from_json(const char *text) {
  json_error_t error;
  json_t *root = mx_json_parse(text, strlen(text), 0, &error), *pairs, *value;
  const char *name, *key;
  if (!root || json_unpack(root, "[so!]", &name, &pairs) || !json_is_object(pairs)) {
    mx_error_set("the initializer '%.200s' is not JSON of the form [\"name\", {...}]%s%s", text,
                 root ? "" : ": ", root ? "" : error.text);
    json_decref(root);
    return NULL;
  }
  mx_names keys = {0}, values = {0};
  bool failed = false;
  json_object_foreach(pairs, key, value) {
    failed = failed || mx_names_add(&keys, key, strlen(key)) || add_json_text(&values, value);
  }
  mx_settings settings = {keys.count, (const char *const *)keys.items,
                          (const char *const *)values.items};
  mx_initializer *made = failed ? NULL : create_named(name, settings);
  mx_names_free(&keys);
  mx_names_free(&values);
  json_decref(root);
  return made;
}

mx_initializer *mx_initializer_create(const char *name, mx_settings settings) {
  if (name[0] != '[')
    return create_named(name, settings);
  if (settings.count == 0)
    return create_from_json(name);
  mx_error_set("an initializer in JSON holds its own parameters, and takes no others");
  return NULL;
}

static rule *rule_for(const mx_initializer *initializer, const char *name) {
  static const struct {
    const char *suffix;
    rule *values;
  } fixed[] = {{"bias", zero},      {"gamma", one},       {"beta", zero},
               {"min", zero},       {"max", one},         {"moving_mean", zero},
               {"moving_var", one}, {"moving_avg", zero}, {"moving_inv_var", zero}};
  if (!name || mx_name_ends_with(name, "weight"))
    return initializer->member->values;
  for (int i = 0; i < MX_COUNT(fixed); i++)
    if (mx_name_ends_with(name, fixed[i].suffix))
      return fixed[i].values;
  return NULL;
}

int mx_initializer_fill(const mx_initializer *initializer, const char *name, mx_array *array) {
  rule *values = rule_for(initializer, name);
  if (!values)
    return mx_fail("cannot tell how to initialize '%s': give it an __init__ attribute, or a name "
                   "that ends in weight, bias, gamma or beta",
                   name);
  if (mx_array_size(array) == 0)
    return 0;
  mx_builder b = mx_unrecorded_builder();
  b.device = array->device;
  b.np_shape = true; // the array's shape is taken as it is
  mx_assign(&b, array, values(&b, initializer->options, array));
  if (mx_builder_close(&b) || mx_storage_wait(array->storage))
    return mx_fail_within("cannot fill %s by %s", name ? name : "a weight",
                          initializer->member->kind.names);
  return 0;
}
