// MXFunc*: operators that take their scalars as floats, and write into one array.
#include <stdio.h>
#include <string.h>

#include "api/mx/arguments.h"
#include "nnvm/c_api.h"

enum { ARRAYS_FIRST = 1, ACCEPTS_EMPTY_TARGET = 4 }; // MXNet's bits of a type mask

typedef struct {
  const char *name; // of the operator
  int inputs;
  const char *scalar; // the parameter, if there is one
  int type_mask;
} function;

static const function *const functions[] = {
    &(const function){"_set_value", 0, "src"},
    &(const function){"_onehot_encode", 2, NULL, ARRAYS_FIRST | ACCEPTS_EMPTY_TARGET},
    &(const function){"fill_element_0index", 3, NULL, ARRAYS_FIRST | ACCEPTS_EMPTY_TARGET},
};

static int check_function(FunctionHandle fun) {
  for (int i = 0; i < MX_COUNT(functions); i++)
    if (fun == functions[i])
      return 0;
  return mx_c_refuse_handle("fun", fun, "a function");
}

int MXListFunctions(uint32_t *out_size, FunctionHandle **out_array) {
  MX_NEED(out_size, out_array);
  *out_size = MX_COUNT(functions);
  *out_array = (FunctionHandle *)functions;
  return 0;
}

int MXGetFunction(const char *name, FunctionHandle *out) {
  MX_NEED(name, out);
  *out = NULL; // which is how 1.9.1 reports an unknown name
  for (int i = 0; i < MX_COUNT(functions); i++)
    if (strcmp(functions[i]->name, name) == 0)
      *out = functions[i];
  return 0;
}

int MXFuncGetInfo(FunctionHandle fun, const char **name, const char **description,
                  uint32_t *num_args, const char ***arg_names, const char ***arg_type_infos,
                  const char ***arg_descriptions, const char **return_type) {
  MX_TRY(check_function(fun));
  const function *self = fun;
  OpHandle op;
  MX_TRY(NNGetOpHandle(self->name, &op));
  MX_TRY(NNGetOpInfo(op, name, description, num_args, arg_names, arg_type_infos, arg_descriptions,
                     NULL));
  *num_args = self->inputs + (self->scalar != NULL);
  if (return_type)
    *return_type = "";
  return 0;
}

int MXFuncDescribe(FunctionHandle fun, uint32_t *num_use_vars, uint32_t *num_scalars,
                   uint32_t *num_mutate_vars, int *type_mask) {
  MX_TRY(check_function(fun));
  MX_NEED(num_use_vars, num_scalars, num_mutate_vars, type_mask);
  const function *self = fun;
  *num_use_vars = self->inputs;
  *num_scalars = self->scalar != NULL;
  *num_mutate_vars = 1;
  *type_mask = self->type_mask;
  return 0;
}

int MXFuncInvoke(FunctionHandle fun, NDArrayHandle *use_vars, float *scalar_args,
                 NDArrayHandle *mutate_vars) {
  MX_TRY(check_function(fun));
  MX_NEED(mutate_vars);
  const function *self = fun;
  int scalar_count = self->scalar != NULL, output_count = 1;
  MX_NEED_LIST(scalar_args, scalar_count);
  char text[32];
  snprintf(text, sizeof text, "%.17g", scalar_count ? scalar_args[0] : 0);
  OpHandle op;
  MX_TRY(NNGetOpHandle(self->name, &op));
  return MXImperativeInvoke(op, self->inputs, use_vars, &output_count, &mutate_vars, scalar_count,
                            (const char *[]){self->scalar}, (const char *[]){text});
}

int MXFuncInvokeEx(FunctionHandle fun, NDArrayHandle *use_vars, float *scalar_args,
                   NDArrayHandle *mutate_vars, int num_params, char **param_keys,
                   char **param_vals) {
  MX_NEED_ITEMS(param_keys, num_params);
  MX_NEED_ITEMS(param_vals, num_params);
  if (num_params)
    return mx_fail("the function has no parameter '%s'", param_keys[0]);
  return MXFuncInvoke(fun, use_vars, scalar_args, mutate_vars);
}
