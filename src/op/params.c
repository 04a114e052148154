#include "op/params.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/table.h"
#include "op/arg.h"

static int expected(const char *what, const mx_arg *arg) {
  char text[200];
  mx_arg_describe(arg, text, sizeof text);
  return mx_fail("expected %s, not %s", what, text);
}

static int check_range(const mx_param *param, double value) {
  if (!param->bounded || (value >= param->low && value <= param->high))
    return 0;
  if (isinf(param->high))
    return mx_fail("%.10g is not at least %g", value, param->low);
  return mx_fail("%.10g is not from %g to %g", value, param->low, param->high);
}

static int read_int(const mx_param *param, const mx_arg *arg, int64_t *value) {
  bool whole_real = arg->kind == MX_ARG_REAL && (double)mx_truncate(arg->real) == arg->real;
  if (arg->kind != MX_ARG_INT && !whole_real)
    return expected("an integer", arg);
  *value = whole_real ? mx_truncate(arg->real) : arg->whole;
  return check_range(param, (double)*value);
}

static int read_number(const mx_param *param, const mx_arg *arg, mx_number *value) {
  if (arg->kind != MX_ARG_INT && arg->kind != MX_ARG_REAL)
    return expected("a number", arg);
  *value = arg->kind == MX_ARG_INT ? mx_number_whole(arg->whole) : mx_number_real(arg->real);
  return check_range(param, value->real);
}

static int read_float(const mx_param *param, const mx_arg *arg, double *value) {
  mx_number number = {0};
  MX_TRY(read_number(param, arg, &number));
  *value = number.real;
  return 0;
}

// A lone value is a list of one.
static mx_args items_of(const mx_arg *arg) {
  return arg->kind == MX_ARG_LIST ? (mx_args){arg->items, arg->count} : (mx_args){(mx_arg *)arg, 1};
}

static int read_shape(const mx_param *param, mx_args list, mx_shape *shape) {
  if (list.count > MX_MAX_DIMS)
    return mx_fail("%d items, where the limit is %d", list.count, MX_MAX_DIMS);
  *shape = (mx_shape){.ndim = list.count};
  for (int i = 0; i < list.count; i++)
    if (list.items[i].kind == MX_ARG_NONE && !param->bounded)
      shape->dim[i] = MX_NONE;
    else
      MX_TRY(read_int(param, &list.items[i], &shape->dim[i]));
  return 0;
}

static int read_ints(const mx_param *param, mx_args list, mx_ints *ints) {
  free(ints->items);
  *ints = (mx_ints){MX_NEW(int64_t, list.count), list.count};
  for (int i = 0; ints->items && i < list.count; i++)
    MX_TRY(read_int(param, &list.items[i], &ints->items[i]));
  return ints->items ? 0 : -1;
}

static int read_floats(const mx_param *param, mx_args list, mx_floats *floats) {
  free(floats->items);
  *floats = (mx_floats){MX_NEW(double, list.count), list.count};
  for (int i = 0; floats->items && i < list.count; i++)
    MX_TRY(read_float(param, &list.items[i], &floats->items[i]));
  return floats->items ? 0 : -1;
}

static int read_choice(const mx_param *param, const mx_arg *arg, const char **value) {
  for (int i = 0; arg->kind == MX_ARG_TEXT && param->choices[i]; i++)
    if (strcmp(param->choices[i], arg->text) == 0) {
      *value = param->choices[i];
      return 0;
    }
  char names[400] = "one of";
  for (size_t i = 0, used; param->choices[i] && (used = strlen(names)) < sizeof names; i++)
    snprintf(names + used, sizeof names - used, "%s '%s'", i ? "," : "", param->choices[i]);
  return expected(names, arg);
}

static int read_dtype(const mx_arg *arg, mx_dtype *dtype) {
  *dtype = arg->kind == MX_ARG_TEXT ? mx_dtype_named(arg->text) : MX_DTYPE_UNKNOWN;
  return *dtype == MX_DTYPE_UNKNOWN ? expected("a supported dtype", arg) : 0;
}

static int read_string(const mx_arg *arg, char **value) {
  if (arg->kind != MX_ARG_TEXT)
    return expected("text", arg);
  free(*value);
  return (*value = mx_strdup(arg->text)) ? 0 : -1;
}

static int read_bool(const mx_arg *arg, int64_t *value) {
  if (arg->kind != MX_ARG_INT || (arg->whole != 0 && arg->whole != 1))
    return expected("True or False", arg);
  *value = arg->whole;
  return 0;
}

static void store_none(const mx_param *param, void *field) {
  switch (param->type) {
  case MX_PARAM_INT:
  case MX_PARAM_BOOL:
    *(int64_t *)field = MX_NONE;
    break;
  case MX_PARAM_FLOAT:
    *(double *)field = NAN;
    break;
  case MX_PARAM_SHAPE:
    *(mx_shape *)field = MX_SHAPE_UNKNOWN;
    break;
  case MX_PARAM_DTYPE:
    *(mx_dtype *)field = MX_DTYPE_UNKNOWN;
    break;
  case MX_PARAM_CHOICE:
    *(const char **)field = NULL;
    break;
  default: // the other types can be None only by default
    break;
  }
}

static int store(const mx_param *param, const mx_arg *arg, void *field) {
  if (arg->kind == MX_ARG_DEFAULT || arg->kind == MX_ARG_NONE) {
    if (arg->kind == MX_ARG_NONE && param->nullable)
      store_none(param, field);
    else if (param->required)
      return mx_fail("a value is required");
    return 0;
  }
  switch (param->type) {
  case MX_PARAM_INT:
    return read_int(param, arg, field);
  case MX_PARAM_BOOL:
    return read_bool(arg, field);
  case MX_PARAM_FLOAT:
    return read_float(param, arg, field);
  case MX_PARAM_NUMBER:
    return read_number(param, arg, field);
  case MX_PARAM_SHAPE:
    return read_shape(param, items_of(arg), field);
  case MX_PARAM_INTS:
    return read_ints(param, items_of(arg), field);
  case MX_PARAM_FLOATS:
    return read_floats(param, items_of(arg), field);
  case MX_PARAM_DTYPE:
    return read_dtype(arg, field);
  case MX_PARAM_CHOICE:
    return read_choice(param, arg, (const char **)field);
  case MX_PARAM_STRING:
    return read_string(arg, (char **)field);
  case MX_PARAM_DEVICE:
    return arg->kind == MX_ARG_TEXT ? mx_device_parse(arg->text, field) : expected("a device", arg);
  }
  return 0;
}

static int store_any(const mx_param *param, const mx_arg *arg, void *field) {
  if (arg->kind != MX_ARG_TEXT || param->type == MX_PARAM_STRING)
    return store(param, arg, field);
  bool textual = param->type >= MX_PARAM_DTYPE;
  if (textual)
    return store(param, strcmp(arg->text, "None") ? arg : &(mx_arg){.kind = MX_ARG_NONE}, field);
  mx_arg parsed;
  MX_TRY(mx_arg_parse(arg->text, &parsed));
  int status = store(param, &parsed, field);
  mx_arg_free(&parsed);
  return status;
}

static int store_count(const mx_op *op, const mx_arg *arg, int input_count, int64_t *field) {
  *field = input_count;
  if (arg->kind != MX_ARG_DEFAULT)
    MX_TRY(store_any(op->count_param, arg, field));
  return *field == input_count
             ? check_range(op->count_param, input_count)
             : mx_fail("%d inputs were given, not %ld", input_count, (long)*field);
}

void *mx_params_parse(const mx_op *op, mx_args args, int input_count) {
  void *params = mx_params_copy(op, op->defaults);
  for (int i = 0; params && i < op->param_count; i++) {
    const mx_param *param = &op->params[i];
    const mx_arg *arg = i < args.count ? &args.items[i] : &(mx_arg){0};
    void *field = (char *)params + param->offset;
    if (param == op->count_param ? store_count(op, arg, input_count, field)
                                 : store_any(param, arg, field)) {
      mx_error_wrap("%s: parameter %s", op->name, param->name);
      mx_params_free(op, params);
      return NULL;
    }
  }
  return params;
}

int mx_params_find(const mx_op *op, const char *name) {
  for (int i = 0; i < op->param_count; i++)
    if (strcmp(op->params[i].name, name) == 0)
      return i;
  char names[1000] = "none";
  for (int i = 0, used = 0; i < op->param_count && used < (int)sizeof names; i++)
    used += snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", op->params[i].name);
  return mx_fail("%s has no parameter '%s'; it takes %s", op->name, name, names);
}

// The block that a parameter points to, which is the first member of its C form, and its size.
static void *owned_block(const mx_param *param, const void *params, size_t *bytes) {
  if (param->type == MX_PARAM_INTS) {
    *bytes = MX_PARAM_AT(mx_ints, params, param).count * sizeof(int64_t);
    return MX_PARAM_AT(mx_ints, params, param).items;
  }
  if (param->type == MX_PARAM_FLOATS) {
    *bytes = MX_PARAM_AT(mx_floats, params, param).count * sizeof(double);
    return MX_PARAM_AT(mx_floats, params, param).items;
  }
  char *text = param->type == MX_PARAM_STRING ? MX_PARAM_AT(char *, params, param) : NULL;
  *bytes = text ? strlen(text) + 1 : 0;
  return text;
}

void *mx_params_copy(const mx_op *op, const void *params) {
  char *copy = mx_alloc_raw(op->params_size);
  if (!copy || !op->params_size)
    return copy;
  memcpy(copy, params, op->params_size);
  bool failed = false;
  for (int i = 0; i < op->param_count; i++) {
    size_t bytes;
    const void *block = owned_block(&op->params[i], params, &bytes);
    if (!block)
      continue;
    void *own = mx_alloc_raw(bytes);
    if (own)
      memcpy(own, block, bytes);
    failed |= !own;
    memcpy(copy + op->params[i].offset, (void *)&own, sizeof own);
  }
  if (failed)
    mx_params_free(op, copy);
  return failed ? NULL : copy;
}

void mx_params_free(const mx_op *op, void *params) {
  size_t bytes;
  for (int i = 0; params && i < op->param_count; i++)
    free(owned_block(&op->params[i], params, &bytes));
  free(params);
}

void mx_signature_add(mx_signature *signature, int64_t word) {
  if (signature->count >= 0 && signature->count < MX_COUNT(signature->words))
    signature->words[signature->count] = word;
  signature->count++;
}

static void add_bytes(mx_signature *signature, const void *bytes, size_t size) {
  for (size_t at = 0; at < size; at += sizeof(int64_t)) {
    int64_t word = 0;
    memcpy(&word, (const char *)bytes + at, MX_MIN(sizeof word, size - at));
    mx_signature_add(signature, word);
  }
}

void mx_signature_add_params(mx_signature *signature, const mx_op *op, const void *params) {
  for (const mx_param *param = op->params; param < op->params + op->param_count; param++) {
    const void *field = (const char *)params + param->offset;
    size_t bytes;
    const void *block = owned_block(param, params, &bytes);
    if (param->type == MX_PARAM_SHAPE) {
      const mx_shape *shape = field;
      mx_signature_add(signature, shape->ndim);
      add_bytes(signature, shape->dim, MX_MAX(shape->ndim, 0) * sizeof(int64_t));
    } else if (block) {
      mx_signature_add(signature, (int64_t)bytes);
      add_bytes(signature, block, bytes);
    } else if (param->type == MX_PARAM_NUMBER) {
      add_bytes(signature, field, offsetof(mx_number, exact));
    } else {
      add_bytes(signature, field, param->type == MX_PARAM_DTYPE ? sizeof(mx_dtype) : 8);
    }
  }
}

uint64_t mx_signature_hash(const mx_signature *signature) {
  uint64_t hash = 0;
  for (int i = 0; i < signature->count; i++)
    hash = mx_hash_mix(hash, signature->words[i]);
  return hash;
}
