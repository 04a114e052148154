// The predict API: an executor whose weights come from a file and are shared with its copies.
#include "mxnet/c_predict_api.h"

#include <string.h>

#include "api/mx/results.h"
#include "api/mx/variables.h"
#include "array/array_file.h"
#include "array/sparse.h"
#include "base/destructors.h"
#include "exec/partial_pass.h"

typedef struct {
  mx_object object;
  mx_executor *executor;
  void *partial_pass;
  bool *is_weight; // for each variable
  uint32_t (*output_sizes)[MX_MAX_DIMS];
} predictor;

// The arguments of the four functions that create predictors.
typedef struct {
  const char *json;
  const void *param_bytes;
  int param_size;
  mx_device device;
  mx_c_shapes inputs;
  uint32_t dtype_count;
  const char **dtype_names;
  const int *dtypes;
  uint32_t output_count;
  const char **output_keys;
} model;

void mx_c_predictor_destroy(void *self) {
  predictor *it = self;
  mx_release(it->partial_pass);
  mx_release(it->executor);
  free(it->is_weight);
  free(it->output_sizes);
  free(it);
}

int MXPredFree(PredictorHandle handle) {
  return mx_c_free(MX_C_PREDICTOR, handle);
}

// A variable that has a value is a weight. Any other gets an array of its own, which starts as a
// copy of its item in `initial` if that fits.
static predictor *bind(const mx_c_variables *variables, mx_device device,
                       mx_array *const *initial) {
  mx_symbol *symbol = variables->graph.symbol;
  predictor *self = mx_object_new(sizeof *self, mx_c_predictor_destroy);
  if (!self || !(self->is_weight = MX_NEW(bool, variables->count)) ||
      !(self->output_sizes = mx_alloc(symbol->heads.count, sizeof *self->output_sizes)) ||
      !(self->executor = mx_executor_bind(symbol, &(mx_placement){device}, variables->bindings,
                                          variables->count))) {
    MXPredFree(self);
    return NULL;
  }
  for (int i = 0; i < variables->count; i++) {
    mx_array *own = self->executor->values.items[i];
    self->is_weight[i] = variables->bindings[i].value != NULL;
    if (!self->is_weight[i] && initial[i] && mx_shape_equal(&own->shape, &initial[i]->shape))
      mx_array_assign(own, initial[i]);
  }
  return self;
}

static int add_output(mx_symbol *outputs, const mx_symbol *internals, const char *key) {
  size_t length = strlen(key);
  for (int i = 0; i < internals->heads.count; i++) {
    char *name = mx_entry_name(internals->heads.items[i]);
    if (!name)
      return -1;
    bool found =
        strncmp(name, key, length) == 0 && (!name[length] || strcmp(name + length, "_output") == 0);
    free(name);
    if (found)
      return mx_symbol_add(outputs, internals->heads.items[i]);
  }
  return mx_fail("the graph has no output named %s_output", key);
}

static mx_symbol *read_graph(const model *given) {
  mx_symbol *whole, *internals = NULL;
  if (mx_api_symbol_parse(given->json, &whole))
    return NULL;
  if (!given->output_count)
    return whole;
  mx_symbol *outputs = mx_api_symbol_internals(whole, &internals) ? NULL : mx_symbol_new();
  for (uint32_t i = 0; outputs && i < given->output_count; i++)
    if (add_output(outputs, internals, given->output_keys[i])) {
      mx_release(outputs);
      outputs = NULL;
    }
  mx_release(internals);
  mx_release(whole);
  return outputs;
}

static int move_to(mx_array **array, mx_device device) {
  if ((*array)->device.type == device.type && (*array)->device.id == device.id)
    return 0;
  mx_array *moved = mx_array_new(&(*array)->shape, (*array)->dtype, device);
  if (!moved)
    return -1;
  mx_array_assign(moved, *array);
  mx_release(*array);
  *array = moved;
  return 0;
}

// Fills `saved` with the file's array for each variable that has one.
static int match_parameters(const mx_graph *graph, mx_array_file *file, mx_device device,
                            mx_array **saved) {
  if (file->count && !file->names)
    return mx_fail("the parameters have no names");
  for (int i = 0; i < file->count; i++) {
    const char *name = file->names[i];
    name += strncmp(name, "arg:", 4) == 0 || strncmp(name, "aux:", 4) == 0 ? 4 : 0;
    MX_EACH_NAMED(at, graph, name) {
      MX_TRY(move_to(&file->arrays[i], device));
      saved[at] = file->arrays[i];
    }
  }
  return 0;
}

static int state_model(mx_c_variables *variables, const model *given, mx_array *const *saved) {
  MX_TRY(mx_c_state_shapes(variables, &given->inputs));
  MX_TRY(mx_c_state_dtypes(variables, given->dtype_count, given->dtype_names, given->dtypes));
  for (int i = 0; i < variables->count; i++) {
    mx_binding *binding = &variables->bindings[i];
    if (saved[i] && binding->dtype != MX_DTYPE_UNKNOWN && binding->dtype != saved[i]->dtype)
      return mx_fail("the parameter %s is saved as %s, not %s",
                     mx_c_variable_name(&variables->graph, i), mx_dtype_name(saved[i]->dtype),
                     mx_dtype_name(binding->dtype));
    // An input's dtype is never inferred, since the caller has to know it to pass the elements.
    bool is_input = binding->shape.ndim >= 0;
    if (!is_input)
      binding->value = saved[i];
    else if (binding->dtype == MX_DTYPE_UNKNOWN)
      binding->dtype = saved[i] ? saved[i]->dtype : MX_FLOAT32;
  }
  return 0;
}

static int read_parameters(const model *given, mx_array_file *file) {
  MX_TRY(mx_c_check_list("param_bytes", given->param_bytes, given->param_size));
  return given->param_size ? mx_array_file_parse(given->param_bytes, given->param_size, file) : 0;
}

static int create(const model *given, int count, PredictorHandle *out) {
  MX_TRY(mx_c_check_pointers("symbol_json_str", (const void *[]){given->json}, 1));
  MX_NEED(out);
  MX_TRY(mx_c_check_list("input_keys", given->inputs.names, given->inputs.count));
  MX_TRY(mx_device_check(given->device));
  mx_array_file file = {0};
  mx_c_variables variables = {0};
  mx_array **saved = NULL;
  mx_symbol *symbol = read_graph(given);
  int status = !symbol || read_parameters(given, &file) ||
               mx_c_variables_open(&variables, symbol) ||
               !(saved = MX_NEW(mx_array *, variables.count)) ||
               match_parameters(&variables.graph, &file, given->device, saved) ||
               state_model(&variables, given, saved);
  int made = 0;
  while (!status && made < count)
    status = !(out[made++] = bind(&variables, given->device, saved));
  while (status && made--) {
    MXPredFree(out[made]);
    out[made] = NULL;
  }
  free((void *)saved);
  mx_c_variables_close(&variables);
  mx_array_file_free(&file);
  mx_release(symbol);
  return status ? -1 : 0;
}

#define INPUT_SHAPES {num_input_nodes, input_keys, input_shape_indptr, input_shape_data}
#define MODEL symbol_json_str, param_bytes, param_size, {dev_type, dev_id}, INPUT_SHAPES

int MXPredCreate(const char *symbol_json_str, const void *param_bytes, int param_size, int dev_type,
                 int dev_id, uint32_t num_input_nodes, const char **input_keys,
                 const uint32_t *input_shape_indptr, const uint32_t *input_shape_data,
                 PredictorHandle *out) {
  return create(&(model){MODEL}, 1, out);
}

int MXPredCreateEx(const char *symbol_json_str, const void *param_bytes, int param_size,
                   int dev_type, int dev_id, uint32_t num_input_nodes, const char **input_keys,
                   const uint32_t *input_shape_indptr, const uint32_t *input_shape_data,
                   uint32_t num_provided_arg_dtypes, const char **provided_arg_dtype_names,
                   const int *provided_arg_dtypes, PredictorHandle *out) {
  MX_NEED_LIST(provided_arg_dtype_names, num_provided_arg_dtypes);
  model given = {MODEL, num_provided_arg_dtypes, provided_arg_dtype_names, provided_arg_dtypes};
  return create(&given, 1, out);
}

int MXPredCreatePartialOut(const char *symbol_json_str, const void *param_bytes, int param_size,
                           int dev_type, int dev_id, uint32_t num_input_nodes,
                           const char **input_keys, const uint32_t *input_shape_indptr,
                           const uint32_t *input_shape_data, uint32_t num_output_nodes,
                           const char **output_keys, PredictorHandle *out) {
  MX_NEED_ITEMS(output_keys, num_output_nodes);
  model given = {MODEL, .output_count = num_output_nodes, .output_keys = output_keys};
  return create(&given, 1, out);
}

int MXPredCreateMultiThread(const char *symbol_json_str, const void *param_bytes, int param_size,
                            int dev_type, int dev_id, uint32_t num_input_nodes,
                            const char **input_keys, const uint32_t *input_shape_indptr,
                            const uint32_t *input_shape_data, int num_threads,
                            PredictorHandle *out) {
  if (num_threads < 1)
    return mx_fail("num_threads must be at least 1, not %d", num_threads);
  return create(&(model){MODEL}, num_threads, out);
}

int MXPredReshape(uint32_t num_input_nodes, const char **input_keys,
                  const uint32_t *input_shape_indptr, const uint32_t *input_shape_data,
                  PredictorHandle handle, PredictorHandle *out) {
  MX_NEED_HANDLE(PREDICTOR, handle);
  MX_NEED(out);
  MX_NEED_LIST(input_keys, num_input_nodes);
  const predictor *self = handle;
  const mx_executor *old = self->executor;
  mx_c_variables variables;
  int status = mx_c_variables_open(&variables, old->graph.symbol) ||
               mx_c_state_shapes(&variables, &(mx_c_shapes)INPUT_SHAPES);
  for (int i = 0; !status && i < variables.count; i++) {
    mx_binding *binding = &variables.bindings[i];
    binding->dtype = old->values.items[i]->dtype;
    if (self->is_weight[i] && binding->shape.ndim < 0)
      binding->value = old->values.items[i];
  }
  status = status || !(*out = bind(&variables, old->placement.device, old->values.items));
  mx_c_variables_close(&variables);
  return status ? -1 : 0;
}

int MXPredSetInput(PredictorHandle handle, const char *key, const float *data, uint32_t size) {
  MX_NEED_HANDLE(PREDICTOR, handle);
  MX_NEED(key);
  const mx_executor *executor = ((predictor *)handle)->executor;
  MX_TRY(mx_c_check_names(&executor->graph, &key, 1));
  MX_EACH_NAMED(at, &executor->graph, key) {
    if (MXNDArraySyncCopyFromCPU(executor->values.items[at], data, size))
      return mx_fail_within("input %s", key);
  }
  return 0;
}

int MXPredForward(PredictorHandle handle) {
  MX_NEED_HANDLE(PREDICTOR, handle);
  return mx_executor_forward(((predictor *)handle)->executor, false);
}

int MXPredPartialForward(PredictorHandle handle, int step, int *step_left) {
  MX_NEED_HANDLE(PREDICTOR, handle);
  MX_NEED(step_left);
  predictor *self = handle;
  return mx_partial_pass_step(&self->partial_pass, self->executor, step, step_left);
}

static int find_output(PredictorHandle handle, uint32_t index, mx_array **output) {
  MX_NEED_HANDLE(PREDICTOR, handle);
  const mx_executor *executor = ((predictor *)handle)->executor;
  int count = executor->graph.symbol->heads.count;
  if (index >= (uint32_t)count)
    return mx_fail("a model with %d outputs has no output %u", count, index);
  *output = executor->outputs.items[index];
  return 0;
}

int MXPredGetOutput(PredictorHandle handle, uint32_t index, float *data, uint32_t size) {
  mx_array *output;
  MX_TRY(find_output(handle, index, &output));
  return MXNDArraySyncCopyToCPU(output, data, size);
}

int MXPredGetOutputShape(PredictorHandle handle, uint32_t index, uint32_t **shape_data,
                         uint32_t *shape_ndim) {
  MX_NEED(shape_data, shape_ndim);
  mx_array *output;
  MX_TRY(find_output(handle, index, &output));
  *shape_data = ((predictor *)handle)->output_sizes[index];
  *shape_ndim = output->shape.ndim;
  return mx_c_write_sizes(output->shape.dim, output->shape.ndim, MX_C_UINT32, *shape_data);
}

int MXPredGetOutputType(PredictorHandle handle, uint32_t out_index, int *out_dtype) {
  mx_array *output;
  MX_TRY(find_output(handle, out_index, &output));
  return MXNDArrayGetDType(output, out_dtype);
}

int MXPredSetMonitorCallback(PredictorHandle handle, PredMonitorCallback callback,
                             void *callback_handle, bool monitor_all) {
  MX_NEED_HANDLE(PREDICTOR, handle);
  return MXExecutorSetMonitorCallbackEX(((predictor *)handle)->executor, callback, callback_handle,
                                        monitor_all);
}

typedef struct {
  mx_object object;
  mx_array_file file;
  uint32_t (*sizes)[MX_MAX_DIMS];
} array_list;

void mx_c_array_list_destroy(void *self) {
  array_list *list = self;
  mx_array_file_free(&list->file);
  free(list->sizes);
  free(list);
}

int MXNDListFree(NDListHandle handle) {
  return mx_c_free(MX_C_ARRAY_LIST, handle);
}

int MXNDListCreate(const char *nd_file_bytes, int nd_file_size, NDListHandle *out,
                   uint32_t *out_length) {
  MX_NEED(out, out_length);
  MX_NEED_LIST(nd_file_bytes, nd_file_size);
  array_list *list = mx_object_new(sizeof *list, mx_c_array_list_destroy);
  int status = !list || mx_array_file_parse(nd_file_bytes, nd_file_size, &list->file) ||
               !(list->sizes = mx_alloc(list->file.count, sizeof *list->sizes));
  for (int i = 0; !status && i < list->file.count; i++) {
    const mx_shape *shape = &list->file.arrays[i]->shape;
    status = mx_c_write_sizes(shape->dim, shape->ndim, MX_C_UINT32, list->sizes[i]);
  }
  if (status) {
    MXNDListFree(list);
    return -1;
  }
  *out = list;
  *out_length = list->file.count;
  return 0;
}

int MXNDListGet(NDListHandle handle, uint32_t index, const char **out_key, const float **out_data,
                const uint32_t **out_shape, uint32_t *out_ndim) {
  MX_NEED_HANDLE(ARRAY_LIST, handle);
  MX_NEED(out_key, out_data, out_shape, out_ndim);
  const array_list *list = handle;
  if (index >= (uint32_t)list->file.count)
    return mx_fail("a list of %d arrays has no item %u", list->file.count, index);
  const mx_array *array = list->file.arrays[index];
  if (array->dtype != MX_FLOAT32)
    return mx_fail("array %u is %s, not float32", index, mx_dtype_name(array->dtype));
  MX_TRY(mx_array_need_dense(array, "read as floats"));
  *out_key = list->file.names ? list->file.names[index] : "";
  *out_data = array->data;
  *out_shape = list->sizes[index];
  *out_ndim = array->shape.ndim;
  return 0;
}
