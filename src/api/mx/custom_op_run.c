// The forward and backward passes of an operator of MXCustomOpRegister.
#include <stdio.h>

#include "api/mx/custom_op.h"
#include "api/mx/results.h"
#include "array/sparse.h"
#include "exec/eager.h"
#include "exec/function.h"
#include "graph/tape.h"

enum { ARGUMENT, OUTPUT, ARGUMENT_GRADIENT, OUTPUT_GRADIENT, AUXILIARY_STATE }; // MXNet's tags

// What CreateOperator made, for arguments like these.
typedef struct {
  mx_object object;
  struct MXCallbackList callbacks;
  mx_device device;
  int count;
  struct {
    mx_shape shape;
    mx_dtype dtype;
  } arguments[];
} instance;

static void destroy_instance(void *self) {
  mx_c_custom_delete(&((instance *)self)->callbacks);
  free(self);
}

static bool serves(const instance *made, mx_array *const *arguments, mx_device device) {
  bool same = made->device.type == device.type && made->device.id == device.id;
  for (int i = 0; i < made->count; i++)
    same &= made->arguments[i].dtype == arguments[i]->dtype &&
            mx_shape_equal(&made->arguments[i].shape, &arguments[i]->shape);
  return same;
}

static void create(mx_builder *b, const mx_c_custom *self, instance *made) {
  int count = made->count;
  unsigned **shapes = (unsigned **)mx_builder_alloc(b, count, sizeof *shapes);
  unsigned (*rows)[MX_MAX_DIMS] = mx_builder_alloc(b, count, sizeof *rows);
  int *ndims = mx_builder_alloc(b, count, sizeof *ndims);
  int *dtypes = mx_builder_alloc(b, count, sizeof *dtypes);
  for (int i = 0; i < count && !b->failed; i++) {
    const mx_shape *shape = &made->arguments[i].shape;
    dtypes[i] = made->arguments[i].dtype;
    mx_builder_check(
        b, mx_c_write_sizes(shape->dim, ndims[i] = shape->ndim, MX_C_UINT32, shapes[i] = rows[i]));
  }
  if (b->failed)
    return;
  char device[32];
  snprintf(device, sizeof device, "%s(%d)", mx_is_gpu(made->device) ? "gpu" : "cpu",
           made->device.id);
  struct MXCallbackList list = {0};
  int place = kCustomOpPropCreateOperator;
  int returned = MX_C_CALLBACK(CustomOpCreateFunc, &self->callbacks, place)(
      device, count, shapes, ndims, dtypes, &list, MX_C_STATE(&self->callbacks, place));
  if (!mx_builder_check(b, mx_c_custom_check(self, returned, "CreateOperator")))
    return;
  made->callbacks = list;
  mx_builder_check(b, mx_c_custom_check_list(self, &made->callbacks, kCustomOpForward + 1));
}

// The builder holds it.
static instance *take_instance(mx_builder *b, mx_c_custom *self, mx_array *const *arguments,
                               mx_device device) {
  instance *made = atomic_exchange(&self->idle, NULL);
  if (made && serves(made, arguments, device))
    return mx_builder_hold(b, made);
  mx_release(made);
  size_t size = sizeof *made + self->argument_count * sizeof *made->arguments;
  if (!(made = mx_builder_hold(b, mx_object_new(size, destroy_instance))))
    return NULL;
  made->device = device;
  for (; made->count < self->argument_count; made->count++) {
    made->arguments[made->count].shape = arguments[made->count]->shape;
    made->arguments[made->count].dtype = arguments[made->count]->dtype;
  }
  create(b, self, made);
  return made;
}

// The arrays of one call of a callback. NULL stands for one without elements.
typedef struct {
  mx_array **arrays;
  int *tags, *stypes;
  int count;
} tensors;

static tensors no_tensors(mx_builder *b, const mx_c_custom *self) {
  int room = 2 * (self->argument_count + self->output_count) + self->state_count;
  return (tensors){mx_builder_list(b, room, NULL).items, mx_builder_alloc(b, room, sizeof(int)),
                   mx_builder_alloc(b, room, sizeof(int))};
}

static void append(tensors *list, int tag, mx_array *const *arrays, int count) {
  for (int i = 0; i < count; i++, list->count++) {
    list->arrays[list->count] = arrays ? arrays[i] : NULL;
    list->tags[list->count] = tag;
    list->stypes[list->count] = arrays && arrays[i] ? (int)arrays[i]->stype : -1;
  }
}

// The array in the storage type that a callback has chosen, where undefined (-1) is dense. Without
// elements to keep, it gives zeros.
static mx_array *stored_as(mx_builder *b, mx_array *array, int stype) {
  if (stype < -1 || stype > MX_CSR)
    return mx_builder_fail(b, "%d is not the code of a storage type", stype);
  stype = MX_MAX(stype, MX_DENSE);
  if (b->failed || (array->storage && array->stype == (mx_stype)stype))
    return array;
  mx_array *made =
      mx_builder_hold(b, mx_array_new_as(&array->shape, array->dtype, array->device, stype));
  if (made)
    mx_builder_check(b, array->storage ? mx_array_convert(made, array) : mx_array_zero(made));
  return made;
}

// Calls Forward or Backward with new handles, which are the callback's to free.
static void call_instance(mx_builder *b, const mx_c_custom *self, const instance *made, int place,
                          const tensors *list, bool training) {
  const char *name = place == kCustomOpForward ? "Forward" : "Backward";
  CustomOpFBFunc callback = MX_C_OPTIONAL(CustomOpFBFunc, &made->callbacks, place);
  if (!callback)
    mx_builder_fail(b, "the operator %s has no %s callback", self->type, name);
  int *requests = mx_builder_alloc(b, list->count, sizeof *requests);
  mx_array *none =
      mx_builder_hold(b, mx_array_describe(&MX_SHAPE_UNKNOWN, MX_DTYPE_UNKNOWN, (mx_device){0}));
  mx_arrays given = mx_builder_list(b, list->count, list->arrays), handles;
  for (int i = 0; i < given.count && !b->failed; i++) {
    requests[i] = MX_GRAD_WRITE;
    given.items[i] = given.items[i] ? given.items[i] : none;
  }
  if (b->failed || !mx_builder_check(b, mx_c_alias_all(given, &handles)))
    return;
  mx_modes *modes = mx_thread_modes(), outer = *modes;
  modes->recording = false;
  modes->training = training;
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the builder has failed without one
  int returned = callback(handles.count, (void **)handles.items, list->tags, requests, training,
                          MX_C_STATE(&made->callbacks, place));
  *modes = outer;
  free((void *)handles.items);
  mx_builder_check(b, mx_c_custom_check(self, returned, name));
}

// What a forward pass leaves on the tape. The arrays are the arguments, the outputs and the
// auxiliary states, without the elements of those that are not needed.
typedef struct {
  mx_c_custom *op;
  instance *made;
  mx_arrays arrays;
} saved;

static void give_back(mx_c_custom *self, instance *made) {
  mx_release(atomic_exchange(&self->idle, made));
}

static void release_saved(void *context) {
  saved *pass = context;
  give_back(pass->op, pass->made);
  mx_arrays_free(pass->arrays.items, pass->arrays.count);
  mx_release(pass->op);
  free(pass);
}

// The callback is shown only the needed ones of the first three kinds of tensor.
static void choose_backward_stypes(mx_builder *b, const mx_c_custom *self, tensors *list) {
  int place = kCustomOpPropBackwardInferStorageType;
  CustomOpBackwardInferStorageTypeFunc infer =
      MX_C_OPTIONAL(CustomOpBackwardInferStorageTypeFunc, &self->callbacks, place);
  tensors shown = no_tensors(b, self);
  for (int i = 0; i < list->count && !b->failed; i++)
    if (list->arrays[i]) {
      shown.tags[shown.count] = list->tags[i];
      shown.stypes[shown.count++] =
          infer && list->tags[i] != ARGUMENT_GRADIENT ? list->stypes[i] : -1;
    }
  if (infer && !b->failed) {
    int returned =
        infer(shown.count, shown.stypes, shown.tags, MX_C_STATE(&self->callbacks, place));
    mx_builder_check(b, mx_c_custom_check(self, returned, "BackwardInferStorageType"));
  }
  for (int i = 0, at = 0; i < list->count && !b->failed; i++)
    if (list->arrays[i] && list->tags[i] != AUXILIARY_STATE)
      list->arrays[i] = stored_as(b, list->arrays[i], shown.stypes[at++]);
}

static mx_status differentiate(void *context, mx_arrays heads, mx_arrays gradients) {
  const saved *pass = context;
  const mx_c_custom *self = pass->op;
  mx_array **arguments = pass->arrays.items, **outputs = arguments + self->argument_count;
  mx_builder b = {0};
  tensors list = no_tensors(&b, self);
  if (b.failed)
    return mx_builder_close(&b);
  append(&list, OUTPUT_GRADIENT, heads.items, heads.count);
  append(&list, ARGUMENT, arguments, self->argument_count);
  append(&list, OUTPUT, outputs, self->output_count);
  for (int i = 0; i < list.count; i++)
    list.arrays[i] = self->needed[i] ? list.arrays[i] : NULL;
  mx_array **results = list.arrays + list.count;
  append(&list, ARGUMENT_GRADIENT, NULL, self->argument_count);
  append(&list, AUXILIARY_STATE, outputs + self->output_count, self->state_count);
  for (int i = 0; i < self->argument_count; i++)
    results[i] = mx_builder_hold(&b, mx_array_outline(arguments[i]));
  choose_backward_stypes(&b, self, &list);
  call_instance(&b, self, pass->made, kCustomOpBackward, &list, mx_thread_modes()->training);
  for (int i = 0; i < gradients.count && !b.failed; i++)
    gradients.items[i] = mx_retain(results[i]);
  return mx_builder_close(&b);
}

// Gives the outputs with their history.
static mx_arrays record(mx_builder *b, mx_c_custom *self, instance *made, const tensors *list,
                        mx_array *const *inputs) {
  saved *pass = MX_NEW(saved, 1);
  if (!mx_builder_check(b, !pass))
    return (mx_arrays){0};
  *pass = (saved){mx_retain(self), mx_retain(made), {MX_NEW(mx_array *, list->count)}};
  mx_builder_check(b, !pass->arrays.items);
  for (int i = 0; i < list->count && !b->failed; i++) {
    bool kept = list->tags[i] == AUXILIARY_STATE || self->needed[self->output_count + i];
    mx_array *array = (kept ? mx_array_alias : mx_array_outline)(list->arrays[i]);
    mx_builder_check(b, !(pass->arrays.items[pass->arrays.count++] = array));
  }
  mx_arrays outputs = {list->arrays + self->argument_count, self->output_count}, recorded;
  if (b->failed)
    release_saved(pass);
  if (b->failed ||
      !mx_builder_check(
          b, mx_function_record((mx_arrays){(mx_array **)inputs, self->argument_count}, outputs,
                                (mx_callback){differentiate, release_saved, pass}, &recorded)))
    return outputs;
  for (int i = 0; i < recorded.count; i++)
    outputs.items[i] = mx_builder_hold(b, recorded.items[i]);
  free((void *)recorded.items);
  return outputs;
}

// Checks the inputs against what is inferred, and puts outputs without elements in the list.
static void outline_outputs(mx_builder *b, const mx_c_custom *self, tensors *list,
                            mx_device device) {
  mx_shape *shapes = mx_builder_alloc(b, list->count, sizeof *shapes);
  mx_dtype *dtypes = mx_builder_alloc(b, list->count, sizeof *dtypes);
  for (int port = 0; port < list->count && !b->failed; port++) {
    const mx_array *given = list->arrays[mx_c_custom_tensor(self, port)];
    shapes[port] = given ? given->shape : MX_SHAPE_UNKNOWN;
    dtypes[port] = given ? given->dtype : MX_DTYPE_UNKNOWN;
  }
  mx_builder_check(b, b->failed || self->made.infer_shapes(&self->made, shapes, b->np_shape) ||
                          self->made.infer_dtypes(&self->made, dtypes));
  for (int port = 0; port < list->count && !b->failed; port++) {
    mx_array **array = &list->arrays[mx_c_custom_tensor(self, port)];
    const char *name = self->made.ports[port].name;
    bool shaped = mx_shape_known(&shapes[port]), typed = dtypes[port] != MX_DTYPE_UNKNOWN;
    if (!*array && shaped && typed)
      *array = mx_builder_hold(b, mx_array_describe(&shapes[port], dtypes[port], device));
    else if (!*array)
      mx_builder_fail(b, "%s did not infer the shape and dtype of %s", self->type, name);
    else if (shaped && !mx_shape_equal(&shapes[port], &(*array)->shape))
      mx_builder_fail(b, "%s needs the shape %s for %s, not %s", self->type,
                      MX_SHAPE_TEXT(&shapes[port]), name, MX_SHAPE_TEXT(&(*array)->shape));
    else if (typed && dtypes[port] != (*array)->dtype)
      mx_builder_fail(b, "%s needs the dtype %s for %s, not %s", self->type,
                      mx_dtype_name(dtypes[port]), name, mx_dtype_name((*array)->dtype));
  }
}

static void choose_forward_stypes(mx_builder *b, const mx_c_custom *self, tensors *list) {
  int place = kCustomOpPropInferStorageType;
  CustomOpInferStorageTypeFunc infer =
      MX_C_OPTIONAL(CustomOpInferStorageTypeFunc, &self->callbacks, place);
  if (infer && !b->failed) {
    int returned = infer(list->count, list->stypes, MX_C_STATE(&self->callbacks, place));
    mx_builder_check(b, mx_c_custom_check(self, returned, "InferStorageType"));
  }
  for (int i = 0; i < self->argument_count + self->output_count && !b->failed; i++)
    list->arrays[i] = stored_as(b, list->arrays[i], infer ? list->stypes[i] : MX_DENSE);
}

mx_arrays mx_c_custom_run(mx_builder *b, const mx_call *call) {
  mx_c_custom *self = (mx_c_custom *)call->op->owner;
  mx_arrays unmade = mx_builder_list(b, call->out_count, NULL);
  tensors list = no_tensors(b, self);
  if (!mx_builder_must_compute(b))
    return unmade;
  append(&list, ARGUMENT, call->in, self->argument_count);
  append(&list, OUTPUT, NULL, self->output_count);
  append(&list, AUXILIARY_STATE, call->in + self->argument_count, self->state_count);
  mx_device device = call->in_count ? call->in[0]->device : b->device;
  outline_outputs(b, self, &list, device);
  choose_forward_stypes(b, self, &list);
  instance *made = b->failed ? NULL : take_instance(b, self, call->in, device);
  if (!b->failed)
    call_instance(b, self, made, kCustomOpForward, &list, b->training);
  if (b->failed)
    return unmade;
  if (b->record)
    return record(b, self, made, &list, call->in);
  give_back(self, mx_retain(made));
  return (mx_arrays){list.arrays + self->argument_count, self->output_count};
}
