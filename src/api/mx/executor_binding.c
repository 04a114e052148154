// Making executors: MXExecutorBind*, MXExecutorSimpleBind* and MXExecutorReshape*.
#include <string.h>

#include "api/lists.h"
#include "api/mx/results.h"
#include "api/mx/variables.h"
#include "base/names.h"

// A default device, and the device of each ctx_group.
typedef struct {
  mx_device device;
  uint32_t count;
  const char **groups;
  const int *types, *ids;
} device_map;

// The caller frees the placement's groups, even on failure.
static int read_placement(const device_map *map, mx_placement *placement) {
  *placement = (mx_placement){map->device};
  MX_TRY(mx_device_check(map->device));
  MX_NEED_ITEMS(map->groups, map->count);
  MX_NEED_LIST(map->types, map->count);
  MX_NEED_LIST(map->ids, map->count);
  for (uint32_t i = 0; i < map->count; i++) {
    mx_device device = {map->types[i], map->ids[i]};
    MX_TRY(mx_device_check(device));
    MX_TRY(mx_attributes_set(&placement->groups, map->groups[i], MX_DEVICE_TEXT(device)));
  }
  return 0;
}

static mx_executor *bind(const mx_c_variables *variables, const device_map *map) {
  mx_placement placement;
  mx_executor *executor = NULL;
  if (read_placement(map, &placement) == 0)
    executor = mx_executor_bind(variables->graph.symbol, &placement, variables->bindings,
                                variables->count);
  mx_attributes_free(&placement.groups);
  return executor;
}

static int state_arrays(const mx_c_variables *variables, mx_arrays arguments,
                        NDArrayHandle *gradients, const uint32_t *requests, mx_arrays auxiliary) {
  if (arguments.count != variables->argument_count ||
      auxiliary.count != variables->count - variables->argument_count)
    return mx_fail("the graph has %d arguments and %d auxiliary states, not %d and %d",
                   variables->argument_count, variables->count - variables->argument_count,
                   arguments.count, auxiliary.count);
  for (int i = 0; i < auxiliary.count; i++)
    variables->bindings[variables->order[arguments.count + i]].value = auxiliary.items[i];
  for (int i = 0; i < arguments.count; i++) {
    mx_binding *binding = &variables->bindings[variables->order[i]];
    binding->value = arguments.items[i];
    if ((binding->gradient = mx_c_optional(gradients[i])))
      MX_TRY(mx_c_read_request(requests[i], (int *)&binding->request));
  }
  return 0;
}

int MXExecutorBindX(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_map_keys,
                    const char **map_keys, const int *map_dev_types, const int *map_dev_ids,
                    uint32_t len, NDArrayHandle *in_args, NDArrayHandle *arg_grad_store,
                    uint32_t *grad_req_type, uint32_t aux_states_len, NDArrayHandle *aux_states,
                    ExecutorHandle *out) {
  MX_NEED(out);
  MX_NEED_ARRAYS(in_args, len);
  MX_ALLOW_HANDLES(ARRAY, arg_grad_store, len);
  MX_NEED_LIST(grad_req_type, len);
  MX_NEED_ARRAYS(aux_states, aux_states_len);
  device_map map = {{dev_type, dev_id}, num_map_keys, map_keys, map_dev_types, map_dev_ids};
  mx_c_variables variables;
  int status = mx_c_variables_open(&variables, symbol_handle) ||
               state_arrays(&variables, mx_c_arrays(in_args, len), arg_grad_store, grad_req_type,
                            mx_c_arrays(aux_states, aux_states_len)) ||
               !(*out = bind(&variables, &map));
  mx_c_variables_close(&variables);
  return status ? -1 : 0;
}

int MXExecutorBind(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t len,
                   NDArrayHandle *in_args, NDArrayHandle *arg_grad_store, uint32_t *grad_req_type,
                   uint32_t aux_states_len, NDArrayHandle *aux_states, ExecutorHandle *out) {
  return MXExecutorBindX(symbol_handle, dev_type, dev_id, 0, NULL, NULL, NULL, len, in_args,
                         arg_grad_store, grad_req_type, aux_states_len, aux_states, out);
}

int MXExecutorBindEX(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_map_keys,
                     const char **map_keys, const int *map_dev_types, const int *map_dev_ids,
                     uint32_t len, NDArrayHandle *in_args, NDArrayHandle *arg_grad_store,
                     uint32_t *grad_req_type, uint32_t aux_states_len, NDArrayHandle *aux_states,
                     ExecutorHandle shared_exec, ExecutorHandle *out) {
  MX_ALLOW_HANDLE(EXECUTOR, shared_exec); // all executors take their working memory from one pool
  return MXExecutorBindX(symbol_handle, dev_type, dev_id, num_map_keys, map_keys, map_dev_types,
                         map_dev_ids, len, in_args, arg_grad_store, grad_req_type, aux_states_len,
                         aux_states, out);
}

// Where a function that makes an executor's arrays puts them, and the executor.
typedef struct {
  uint32_t *num_in_args;
  NDArrayHandle **in_args, **arg_grads;
  uint32_t *num_aux_states;
  NDArrayHandle **aux_states;
  ExecutorHandle *out;
} destination;

#define DESTINATION {num_in_args, in_args, arg_grads, num_aux_states, aux_states, out}
#define NEED_DESTINATION MX_NEED(num_in_args, in_args, arg_grads, num_aux_states, aux_states, out)

// Gives the executor, and new handles on its values, its gradients and then `extra`, in one list.
static int give_executor(mx_executor *executor, const mx_c_variables *variables, mx_arrays extra,
                         const destination *to) {
  int count = variables->count, arguments = variables->argument_count;
  mx_arrays all = {MX_NEW(mx_array *, count + arguments + extra.count)}, handles;
  for (int i = 0; all.items && i < count; i++)
    all.items[all.count++] = executor->values.items[variables->order[i]];
  for (int i = 0; all.items && i < arguments; i++)
    all.items[all.count++] = executor->gradients.items[variables->order[i]];
  for (int i = 0; all.items && i < extra.count; i++)
    all.items[all.count++] = extra.items[i];
  int status = all.items ? mx_c_alias_all(all, &handles) : -1;
  free((void *)all.items);
  MX_TRY(status);
  *to->in_args = mx_c_keep(MX_C_BOUND_ARRAYS, handles.items);
  *to->num_in_args = arguments;
  *to->num_aux_states = count - arguments;
  *to->aux_states = *to->in_args + arguments;
  *to->arg_grads = *to->in_args + count;
  *to->out = mx_retain(executor);
  return 0;
}

// The arguments of MXExecutorSimpleBind.
typedef struct {
  device_map map;
  mx_c_shapes shapes;
  struct {
    uint32_t count;
    const char **names, **words;
  } requests;
  struct {
    uint32_t count;
    const char **names;
    const int *codes;
  } dtypes, stypes;
  struct {
    mx_executor *executor;
    uint32_t count;
    const char **names;
  } shared;
  struct {
    int *count; // -1 without a buffer
    const char **names;
    NDArrayHandle *arrays;
    const char ***updated_names;
    NDArrayHandle **updated_arrays;
  } buffer;
  destination to;
} simple_binding;

static int read_request(const char *word, mx_grad_request *request) {
  *request = strcmp(word, "write") == 0 ? MX_GRAD_WRITE
             : strcmp(word, "add") == 0 ? MX_GRAD_ADD
                                        : MX_GRAD_NULL;
  if (*request == MX_GRAD_NULL && strcmp(word, "null") != 0)
    return mx_fail("a gradient request is null, write or add, not '%s'", word);
  return 0;
}

static int state_requests(const mx_c_variables *variables, int64_t count, const char **names,
                          const char **words) {
  MX_NEED_ITEMS(words, count || !words || names ? count : 1);
  MX_TRY(mx_c_check_targets(variables, names, count));
  if (!names && count && count != variables->argument_count)
    return mx_fail("there are %d gradient requests for %d arguments", (int)count,
                   variables->argument_count);
  for (int i = 0; words && i < (names ? count : variables->argument_count); i++)
    for (int at = -1; (at = mx_c_next_target(variables, names, i, at + 1)) >= 0;)
      MX_TRY(read_request(words[count ? i : 0], &variables->bindings[at].request));
  return 0;
}

static int state_stypes(const mx_c_variables *variables, uint32_t count, const char **names,
                        const int *stypes) {
  MX_NEED_ITEMS(names, count);
  MX_NEED_LIST(stypes, count);
  for (uint32_t i = 0; i < count; i++)
    MX_EACH_NAMED(at, &variables->graph, names[i]) {
      variables->bindings[at].stype = MX_MAX(stypes[i], MX_DENSE);
    }
  return 0;
}

static int take_shared(const mx_c_variables *variables, int index, const mx_executor *shared) {
  const char *name = mx_c_variable_name(&variables->graph, index);
  int found = mx_c_find_variable(&shared->graph, name, 0);
  if (found < 0)
    return mx_fail("the shared executor has no variable named %s", name);
  variables->bindings[index].value = shared->values.items[found];
  variables->bindings[index].gradient = shared->gradients.items[found];
  return 0;
}

static int state_shared(const mx_c_variables *variables, const mx_executor *shared, uint32_t count,
                        const char **names) {
  MX_NEED_ITEMS(names, count);
  for (uint32_t i = 0; i < count; i++)
    MX_EACH_NAMED(at, &variables->graph, names[i]) {
      MX_TRY(take_shared(variables, at, shared));
    }
  for (int i = variables->argument_count; i < variables->count; i++)
    MX_TRY(take_shared(variables, variables->order[i], shared));
  return 0;
}

// Arrays by name, whose memory executors of different shapes share. They are borrowed.
typedef struct {
  mx_string_list names;
  MX_LIST(mx_array *) arrays;
} buffer;

// The place of the array under this name, or under "grad of" it, which is added if need be.
static mx_array **buffer_place(buffer *self, const char *name, bool gradient) {
  char *key = mx_format("%s%s", gradient ? "grad of " : "", name);
  int place = key ? mx_names_index(self->names.items, self->names.count, key) : -1;
  if (place >= 0) {
    free(key);
    return &self->arrays.items[place];
  }
  if (mx_string_list_take(&self->names, key))
    return NULL;
  int status = MX_PUSH(&self->arrays, NULL);
  return status ? NULL : &self->arrays.items[self->arrays.count - 1];
}

// Before binding, offers the buffer's arrays as spares. After, stores those that were made instead.
static int visit_buffer(buffer *self, const mx_c_variables *variables, const mx_executor *bound) {
  for (int i = 0; i < variables->argument_count; i++) {
    int at = variables->order[i];
    mx_binding *binding = &variables->bindings[at];
    int uses = binding->value ? 0 : binding->request == MX_GRAD_NULL ? 1 : 2;
    for (int gradient = 0; gradient < uses; gradient++) {
      mx_array **place = buffer_place(self, mx_c_variable_name(&variables->graph, at), gradient);
      MX_TRY(!place);
      mx_array *made = bound ? (gradient ? bound->gradients : bound->values).items[at] : NULL;
      if (!made)
        *(gradient ? &binding->spare_gradient : &binding->spare_value) = *place;
      else if (!*place || (*place)->storage != made->storage)
        *place = made;
    }
  }
  return 0;
}

static int state_buffer(buffer *self, const mx_c_variables *variables,
                        const simple_binding *given) {
  MX_NEED(given->buffer.updated_names, given->buffer.updated_arrays);
  MX_NEED_ITEMS(given->buffer.names, *given->buffer.count);
  MX_NEED_ARRAYS(given->buffer.arrays, *given->buffer.count);
  for (int i = 0; i < *given->buffer.count; i++) {
    mx_array **place = buffer_place(self, given->buffer.names[i], false);
    MX_TRY(!place);
    *place = given->buffer.arrays[i];
  }
  if (given->shared.executor)
    MX_TRY(
        state_shared(variables, given->shared.executor, given->shared.count, given->shared.names));
  return visit_buffer(self, variables, NULL);
}

static int simple_bind(mx_symbol *symbol, const simple_binding *given) {
  bool buffered = given->buffer.count && *given->buffer.count >= 0;
  mx_c_variables variables;
  buffer spares = {0};
  mx_executor *executor = NULL;
  int status =
      mx_c_variables_open(&variables, symbol) || mx_c_state_shapes(&variables, &given->shapes) ||
      mx_c_state_dtypes(&variables, given->dtypes.count, given->dtypes.names,
                        given->dtypes.codes) ||
      state_stypes(&variables, given->stypes.count, given->stypes.names, given->stypes.codes) ||
      state_requests(&variables, given->requests.count, given->requests.names,
                     given->requests.words) ||
      (buffered && state_buffer(&spares, &variables, given)) ||
      !(executor = bind(&variables, &given->map)) ||
      (buffered && visit_buffer(&spares, &variables, executor));
  mx_strings names;
  status = mx_string_list_finish(&spares.names, status, &names) ||
           (buffered && mx_c_give_strings(MX_C_BUFFER_NAMES, names, (uint32_t *)given->buffer.count,
                                          given->buffer.updated_names)) ||
           give_executor(executor, &variables,
                         (mx_arrays){spares.arrays.items, spares.arrays.count}, &given->to);
  if (!status && buffered)
    *given->buffer.updated_arrays = *given->to.arg_grads + variables.argument_count;
  mx_release(executor);
  free((void *)spares.arrays.items);
  mx_c_variables_close(&variables);
  return status ? -1 : 0;
}

#define PROVIDED_SHAPES(width) \
  {num_provided_arg_shapes, \
   provided_arg_shape_names, \
   provided_arg_shape_idx, \
   provided_arg_shape_data, \
   MX_C_UINT32, \
   width}

// The functions differ only in the type of a size.
#define DEFINE_SIMPLE_BIND(name, Size) \
  int name(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_g2c_keys, \
           const char **g2c_keys, const int *g2c_dev_types, const int *g2c_dev_ids, \
           uint32_t provided_grad_req_list_len, const char **provided_grad_req_names, \
           const char **provided_grad_req_types, uint32_t num_provided_arg_shapes, \
           const char **provided_arg_shape_names, const Size *provided_arg_shape_data, \
           const uint32_t *provided_arg_shape_idx, uint32_t num_provided_arg_dtypes, \
           const char **provided_arg_dtype_names, const int *provided_arg_dtypes, \
           uint32_t num_provided_arg_stypes, const char **provided_arg_stype_names, \
           const int *provided_arg_stypes, uint32_t num_shared_arg_names, \
           const char **shared_arg_name_list, int *shared_buffer_len, \
           const char **shared_buffer_name_list, NDArrayHandle *shared_buffer_handle_list, \
           const char ***updated_shared_buffer_name_list, \
           NDArrayHandle **updated_shared_buffer_handle_list, uint32_t *num_in_args, \
           NDArrayHandle **in_args, NDArrayHandle **arg_grads, uint32_t *num_aux_states, \
           NDArrayHandle **aux_states, ExecutorHandle shared_exec_handle, ExecutorHandle *out) { \
    NEED_DESTINATION; \
    MX_ALLOW_HANDLE(EXECUTOR, shared_exec_handle); \
    simple_binding given = { \
        {{dev_type, dev_id}, num_g2c_keys, g2c_keys, g2c_dev_types, g2c_dev_ids}, \
        PROVIDED_SHAPES(MX_C_WIDTH(Size)), \
        {provided_grad_req_list_len, provided_grad_req_names, provided_grad_req_types}, \
        {num_provided_arg_dtypes, provided_arg_dtype_names, provided_arg_dtypes}, \
        {num_provided_arg_stypes, provided_arg_stype_names, provided_arg_stypes}, \
        {shared_exec_handle, num_shared_arg_names, shared_arg_name_list}, \
        {shared_buffer_len, shared_buffer_name_list, shared_buffer_handle_list, \
         updated_shared_buffer_name_list, updated_shared_buffer_handle_list}, \
        DESTINATION}; \
    return simple_bind(symbol_handle, &given); \
  }

DEFINE_SIMPLE_BIND(MXExecutorSimpleBind, uint32_t)
DEFINE_SIMPLE_BIND(MXExecutorSimpleBindEx, int)
DEFINE_SIMPLE_BIND(MXExecutorSimpleBindEx64, int64_t)

static int check_same_devices(const device_map *map, const mx_placement *old) {
  mx_placement placement;
  int status = read_placement(map, &placement);
  bool same = map->device.type == old->device.type && map->device.id == old->device.id;
  for (int i = 0; !status && i < placement.groups.count; i++) {
    const char *device = mx_attributes_get(&old->groups, placement.groups.items[i].key);
    same &= device && strcmp(device, placement.groups.items[i].value) == 0;
  }
  mx_attributes_free(&placement.groups);
  return status || same ? status : mx_fail("reshaping cannot move an executor to other devices");
}

static int reshape(const mx_executor *shared_exec, const device_map *map, const mx_c_shapes *given,
                   bool partial, bool may_grow, const destination *to) {
  MX_NEED_HANDLE(EXECUTOR, shared_exec);
  MX_TRY(check_same_devices(map, &shared_exec->placement));
  mx_c_variables variables;
  mx_shape *shapes = NULL;
  mx_executor *executor = NULL;
  int status = mx_c_variables_open(&variables, shared_exec->graph.symbol) ||
               mx_c_state_shapes(&variables, given) ||
               !(shapes = MX_NEW(mx_shape, variables.count));
  for (int i = 0; !status && i < variables.count; i++)
    shapes[i] = variables.bindings[i].shape;
  status = status || !(executor = mx_executor_reshape(shared_exec, shapes, partial, may_grow)) ||
           give_executor(executor, &variables, (mx_arrays){0}, to);
  mx_release(executor);
  free(shapes);
  mx_c_variables_close(&variables);
  return status ? -1 : 0;
}

#define DEFINE_RESHAPE(name, Size) \
  int name(int partial_shaping, int allow_up_sizing, int dev_type, int dev_id, \
           uint32_t num_map_keys, const char **map_keys, const int *map_dev_types, \
           const int *map_dev_ids, uint32_t num_provided_arg_shapes, \
           const char **provided_arg_shape_names, const Size *provided_arg_shape_data, \
           const uint32_t *provided_arg_shape_idx, uint32_t *num_in_args, NDArrayHandle **in_args, \
           NDArrayHandle **arg_grads, uint32_t *num_aux_states, NDArrayHandle **aux_states, \
           ExecutorHandle shared_exec, ExecutorHandle *out) { \
    NEED_DESTINATION; \
    device_map map = {{dev_type, dev_id}, num_map_keys, map_keys, map_dev_types, map_dev_ids}; \
    return reshape(shared_exec, &map, &(mx_c_shapes)PROVIDED_SHAPES(MX_C_WIDTH(Size)), \
                   partial_shaping, allow_up_sizing, &(destination)DESTINATION); \
  }

DEFINE_RESHAPE(MXExecutorReshape, uint32_t)
DEFINE_RESHAPE(MXExecutorReshapeEx, int)
