// MXCustomOpRegister: describing such an operator, and inferring its shapes and dtypes.
#include "api/mx/custom_op.h"

#include <string.h>

#include "api/lists.h"
#include "api/mx/results.h"
#include "graph/custom.h"

int mx_c_custom_check(const mx_c_custom *self, int returned, const char *callback) {
  return returned ? 0 : mx_fail("the %s callback of the operator %s failed", callback, self->type);
}

int mx_c_custom_check_list(const mx_c_custom *self, struct MXCallbackList *list, int count) {
  if (!list->callbacks || !list->contexts)
    list->num_callbacks = 0;
  for (int place = 1; place < count; place++)
    if (!MX_C_OPTIONAL(MXGenericCallback, list, place))
      return mx_fail("the operator %s has no callback at place %d of a list that needs %d",
                     self->type, place, count);
  return 0;
}

void mx_c_custom_delete(const struct MXCallbackList *list) {
  CustomOpDelFunc deleter = MX_C_OPTIONAL(CustomOpDelFunc, list, 0);
  if (deleter)
    deleter(MX_C_STATE(list, 0));
}

#define ASK(Type, self, What, ...) \
  mx_c_custom_check(self, \
                    MX_C_CALLBACK(Type, &(self)->callbacks, kCustomOpProp##What)( \
                        __VA_ARGS__, MX_C_STATE(&(self)->callbacks, kCustomOpProp##What)), \
                    #What)

static int read_shape(const char *name, int ndim, int *sizes, bool np_shape, mx_shape *shape) {
  mx_shape given = MX_SHAPE_UNKNOWN;
  if ((ndim >= 0 && mx_c_read_shape(sizes, MX_C_INT, ndim, &given)) ||
      mx_partial_shape_read(shape, (mx_ints){given.dim, given.ndim}, np_shape))
    return mx_fail_within("the inferred shape of %s", name);
  return 0;
}

// Callbacks expect the first argument to be known, and MXNet's marks for what else is not.
static int infer_shapes(const mx_made_op *made, mx_shape *shapes, bool np_shape) {
  const mx_c_custom *self = (const mx_c_custom *)made;
  if (self->argument_count && !mx_shape_known(shapes))
    return 0;
  int count = made->op.input_count + self->output_count, unknown = np_shape ? -1 : 0;
  mx_builder owner = {0};
  int *ndims = mx_builder_alloc(&owner, count, sizeof *ndims);
  int **sizes = (int **)mx_builder_alloc(&owner, count, sizeof *sizes);
  int (*rows)[MX_MAX_DIMS] = mx_builder_alloc(&owner, count, sizeof *rows);
  for (int i = 0; i < count && !owner.failed; i++) {
    mx_shape shape = i < self->argument_count ? shapes[i] : MX_SHAPE_UNKNOWN;
    for (int axis = 0; axis < shape.ndim; axis++)
      shape.dim[axis] = MX_MAX(shape.dim[axis], unknown);
    ndims[i] = MX_MAX(shape.ndim, unknown);
    mx_builder_check(&owner, mx_c_write_sizes(shape.dim, shape.ndim, MX_C_INT, sizes[i] = rows[i]));
  }
  mx_builder_check(&owner, owner.failed ||
                               ASK(CustomOpInferShapeFunc, self, InferShape, count, ndims, sizes));
  for (int port = 0; port < count && !owner.failed; port++) {
    int at = mx_c_custom_tensor(self, port);
    mx_builder_check(
        &owner, read_shape(made->ports[port].name, ndims[at], sizes[at], np_shape, &shapes[port]));
  }
  return mx_builder_close(&owner);
}

// Without a callback, all have the dtype of the first argument.
static int infer_dtypes(const mx_made_op *made, mx_dtype *dtypes) {
  const mx_c_custom *self = (const mx_c_custom *)made;
  mx_dtype first = self->argument_count ? dtypes[0] : MX_FLOAT32;
  if (first == MX_DTYPE_UNKNOWN)
    return 0;
  int count = made->op.input_count + self->output_count, *codes = MX_NEW(int, count);
  MX_TRY(!codes);
  bool asks = MX_C_OPTIONAL(CustomOpInferTypeFunc, &self->callbacks, kCustomOpPropInferType);
  for (int port = 0; port < count; port++)
    codes[mx_c_custom_tensor(self, port)] = asks ? dtypes[port] : first;
  int status = asks ? ASK(CustomOpInferTypeFunc, self, InferType, count, codes) : 0;
  for (int port = 0; !status && port < count; port++)
    status = mx_partial_dtype_read(&dtypes[port], codes[mx_c_custom_tensor(self, port)]);
  free(codes);
  return status;
}

// Gives their number, or -1.
static int append_names(const mx_c_custom *self, int place, const char *what,
                        mx_string_list *names) {
  char **given = NULL;
  CustomOpListFunc list = MX_C_CALLBACK(CustomOpListFunc, &self->callbacks, place);
  MX_TRY(mx_c_custom_check(self, list(&given, MX_C_STATE(&self->callbacks, place)), what));
  int count = 0;
  for (; given && given[count]; count++)
    MX_TRY(mx_string_list_take(names, mx_strdup(given[count])));
  return count;
}

static int name_ports(mx_c_custom *self) {
  mx_string_list names = {0};
  int status =
      (self->argument_count =
           append_names(self, kCustomOpPropListArguments, "ListArguments", &names)) < 0 ||
      (self->state_count = append_names(self, kCustomOpPropListAuxiliaryStates,
                                        "ListAuxiliaryStates", &names)) < 0 ||
      (self->output_count = append_names(self, kCustomOpPropListOutputs, "ListOutputs", &names)) <
          0 ||
      mx_made_op_start(&self->made, "Custom", names.count - self->output_count, self->output_count);
  for (int i = 0; i < names.count; i++)
    if (status) {
      free(names.items[i]);
    } else {
      self->made.ports[i].name = names.items[i];
      self->made.ports[i].mutated = i >= self->argument_count && i < self->made.op.input_count;
    }
  free((void *)names.items);
  return status ? -1 : 0;
}

static int mark_needed(mx_c_custom *self) {
  int count = self->argument_count + 2 * self->output_count, chosen_count = 0, *chosen = NULL;
  int *ids = (self->needed = MX_NEW(bool, count)) ? MX_NEW(int, count) : NULL;
  MX_TRY(!ids);
  for (int i = 0; i < count; i++)
    ids[i] = i;
  int status =
      ASK(CustomOpBwdDepFunc, self, DeclareBackwardDependency, ids, ids + self->output_count,
          ids + count - self->output_count, &chosen_count, &chosen) ||
      mx_c_check_list("the list of backward dependencies", chosen, chosen_count);
  for (int i = 0; !status && i < chosen_count; i++)
    if (chosen[i] >= 0 && chosen[i] < count)
      self->needed[chosen[i]] = true;
    else
      status =
          mx_fail("the operator %s depends on %d, which is no array's id", self->type, chosen[i]);
  free(ids);
  return status ? -1 : 0;
}

// The operator's parameters are the attributes other than op_type and notes such as __lr_mult__.
static int describe(mx_c_custom *self, CustomOpPropCreator creator,
                    const mx_attributes *attributes) {
  const char **keys = MX_NEW(const char *, 2 * (size_t)attributes->count);
  MX_TRY(!keys);
  const char **values = keys + attributes->count;
  int count = 0;
  for (int i = 0; i < attributes->count; i++) {
    keys[count] = attributes->items[i].key;
    values[count] = attributes->items[i].value;
    count += strcmp(keys[count], "op_type") != 0 && strncmp(keys[count], "__", 2) != 0;
  }
  struct MXCallbackList list = {0};
  int returned = creator(self->type, count, keys, values, &list);
  free((void *)keys);
  MX_TRY(mx_c_custom_check(self, returned, "creator"));
  self->callbacks = list;
  return mx_c_custom_check_list(self, &self->callbacks, kCustomOpPropCreateOperator + 1);
}

static void destroy(void *object) {
  mx_c_custom *self = object;
  mx_release(self->idle);
  mx_c_custom_delete(&self->callbacks);
  free(self->needed);
  free(self->type);
  mx_made_op_free(&self->made);
}

static mx_made_op *make(const mx_attributes *attributes, void (*creator)(void)) {
  mx_c_custom *self = mx_object_new(sizeof *self, destroy);
  if (!self || !(self->type = mx_strdup(mx_attributes_get(attributes, "op_type"))) ||
      describe(self, (CustomOpPropCreator)creator, attributes) || name_ports(self) ||
      mark_needed(self)) {
    mx_release(self);
    return NULL;
  }
  self->made.op.mutates = self->state_count > 0;
  self->made.op.compose = mx_c_custom_run;
  self->made.infer_shapes = infer_shapes;
  self->made.infer_dtypes = infer_dtypes;
  return &self->made;
}

int MXCustomOpRegister(const char *op_type, CustomOpPropCreator creator) {
  MX_NEED(op_type);
  if (!creator)
    return mx_fail("creator is NULL");
  return mx_custom_register(op_type, make, (void (*)(void))creator);
}
