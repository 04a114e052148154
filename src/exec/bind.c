// Making executors: their arrays, and where those live.
#include "array/sparse.h"
#include "base/destructors.h"
#include "exec/eager.h"
#include "exec/executor.h"
#include "graph/infer.h"
#include "graph/partition.h"

typedef struct {
  mx_executor *executor;
  const mx_binding *bindings;
  mx_arrays spare_outputs;
  mx_shape *shapes; // for each value, if any had to be inferred
  mx_dtype *dtypes;
  mx_stype *stypes, *gradient_stypes; // for each value and each variable; dense unless inferred
} binder;

void mx_executor_destroy(void *self) {
  mx_executor *executor = self;
  const mx_arrays lists[] = {executor->values,   executor->gradients, executor->outputs,
                             executor->recorded, executor->ones,      executor->targets};
  for (int i = 0; i < MX_COUNT(lists); i++)
    mx_arrays_free(lists[i].items, lists[i].count);
  for (int kind = 0; kind < MX_RUN_KINDS; kind++)
    mx_release(executor->frames[kind]);
  mx_observer_replace(&executor->monitor, (mx_observer){0});
  mx_attributes_free(&executor->placement.groups);
  mx_graph_close(&executor->graph);
  mx_graph_close(&executor->merged);
  free((void *)executor->heads.items);
  free(executor->requests);
  free(executor->needs);
  free(executor->devices);
  free(executor);
}

static int new_list(mx_arrays *list, int count) {
  list->items = MX_NEW(mx_array *, count);
  list->count = list->items ? count : 0;
  return list->items ? 0 : -1;
}

static const char *name_of(const mx_executor *executor, int variable) {
  return mx_graph_variable(&executor->graph, variable)->node->name;
}

static int value_of(const mx_executor *executor, int variable) {
  return mx_graph_variable(&executor->graph, variable)->first_value;
}

// A variable whose dtype does not follow is float32. One such choice may settle the others, so the
// first few are made one at a time.
static int infer_dtypes(const binder *job) {
  enum { SINGLE_CHOICES = 16 };
  const mx_executor *executor = job->executor;
  for (int round = 0, chosen = 1; chosen; round++) {
    MX_TRY(mx_infer_dtypes(&executor->graph, job->dtypes));
    chosen = 0;
    for (int i = 0; i < executor->values.count && (!chosen || round >= SINGLE_CHOICES); i++)
      if (job->dtypes[value_of(executor, i)] == MX_DTYPE_UNKNOWN) {
        job->dtypes[value_of(executor, i)] = MX_FLOAT32;
        chosen++;
      }
  }
  return 0;
}

static int infer(binder *job) {
  const mx_executor *executor = job->executor;
  int count = executor->graph.value_count;
  if (!(job->shapes = MX_NEW(mx_shape, count)) || !(job->dtypes = MX_NEW(mx_dtype, count)))
    return -1;
  for (int i = 0; i < count; i++) {
    job->shapes[i].ndim = -1;
    job->dtypes[i] = MX_DTYPE_UNKNOWN;
  }
  for (int i = 0; i < executor->values.count; i++) {
    const mx_binding *given = &job->bindings[i];
    job->shapes[value_of(executor, i)] = given->value ? given->value->shape : given->shape;
    job->dtypes[value_of(executor, i)] = given->value ? given->value->dtype : given->dtype;
  }
  MX_TRY(mx_infer_shapes(&executor->graph, job->shapes, executor->np_shape));
  for (int i = 0; i < executor->values.count; i++)
    if (!mx_shape_known(&job->shapes[value_of(executor, i)]))
      return mx_fail("the shape of %s does not follow from those given", name_of(executor, i));
  return infer_dtypes(job);
}

static mx_array *make_array(const mx_shape *shape, mx_dtype dtype, mx_device device, mx_stype stype,
                            const mx_array *spare) {
  if (mx_shape_check(shape))
    return NULL;
  bool fits = spare && spare->dtype == dtype && mx_same_memory(spare->device, device) &&
              spare->stype == stype &&
              (stype == MX_DENSE ? mx_array_size(spare) >= mx_shape_size(shape)
                                 : mx_shape_equal(&spare->shape, shape));
  mx_array *array = fits ? mx_array_alias(spare) : mx_array_new_as(shape, dtype, device, stype);
  if (array && fits)
    array->shape = *shape;
  if (!array || fits || mx_array_zero(array) == 0)
    return array;
  mx_release(array);
  return NULL;
}

static int bind_variable(binder *job, int index) {
  mx_executor *executor = job->executor;
  const mx_binding *given = &job->bindings[index];
  mx_device device = executor->devices[executor->graph.variables.items[index]];
  MX_TRY(!given->value && !job->shapes && infer(job));
  mx_stype *stype = &job->stypes[value_of(executor, index)];
  *stype = given->value ? given->value->stype : given->stype;
  if (!given->value && *stype == MX_DENSE &&
      mx_infer_stated_storage(mx_graph_variable(&executor->graph, index)->node, stype))
    return mx_fail_within("%s", name_of(executor, index));
  const mx_array *value = executor->values.items[index] =
      given->value
          ? mx_array_alias(given->value)
          : make_array(&job->shapes[value_of(executor, index)],
                       job->dtypes[value_of(executor, index)], device, *stype, given->spare_value);
  if (!value)
    return mx_fail_within("%s", name_of(executor, index));
  if (!mx_same_memory(value->device, device))
    return mx_fail("%s is on %s, but is needed on %s", name_of(executor, index),
                   MX_DEVICE_TEXT(value->device), MX_DEVICE_TEXT(device));
  if (given->request == MX_GRAD_NULL || mx_graph_variable(&executor->graph, index)->auxiliary)
    return 0;
  if (given->request != MX_GRAD_WRITE && given->request != MX_GRAD_ADD)
    return mx_fail("%d is not a gradient request for %s", given->request, name_of(executor, index));
  if (given->gradient && !mx_shape_equal(&given->gradient->shape, &value->shape))
    return mx_fail("%s has shape %s, but its gradient has %s", name_of(executor, index),
                   MX_SHAPE_TEXT(&value->shape), MX_SHAPE_TEXT(&given->gradient->shape));
  if (given->gradient && !mx_same_memory(given->gradient->device, device))
    return mx_fail("the gradient of %s is on %s, but is needed on %s", name_of(executor, index),
                   MX_DEVICE_TEXT(given->gradient->device), MX_DEVICE_TEXT(device));
  executor->requests[index] = given->request;
  executor->needs[index] = true;
  return 0;
}

static int bind_gradient(const binder *job, int index) {
  mx_executor *executor = job->executor;
  const mx_binding *given = &job->bindings[index];
  const mx_array *value = executor->values.items[index];
  executor->gradients.items[index] =
      given->gradient ? mx_array_alias(given->gradient)
                      : make_array(&value->shape, value->dtype, value->device,
                                   job->gradient_stypes[index], given->spare_gradient);
  return executor->gradients.items[index] ? 0 : -1;
}

// Describes each output as the plan has it or, for a graph that cannot be planned, as
// inference does. Sets `dynamic` if that cannot be done.
static int describe_outputs(binder *job, mx_array *described) {
  mx_executor *executor = job->executor;
  bool trains = false;
  for (int i = 0; i < executor->values.count; i++)
    trains |= executor->needs[i];
  const mx_frame *frame = NULL;
  MX_TRY(!executor->graph.devices &&
         !(frame = mx_executor_frame(executor, trains ? MX_TRAIN : MX_PREDICT)));
  if ((executor->unplanned = !frame || frame->plan->dynamic)) {
    MX_TRY(!job->shapes && infer(job));
    MX_TRY(mx_infer_storage(&executor->graph, job->shapes, job->dtypes, executor->np_shape,
                            executor->needs, job->stypes, job->gradient_stypes));
    frame = NULL;
  }
  for (int i = 0; i < executor->outputs.count && !executor->dynamic; i++) {
    int value = mx_graph_value(&executor->graph, executor->graph.symbol->heads.items[i]);
    described[i].shape = frame ? frame->plan->outputs.items[i]->shape : job->shapes[value];
    described[i].dtype = frame ? frame->plan->outputs.items[i]->dtype : job->dtypes[value];
    described[i].stype = job->stypes[value];
    executor->dynamic =
        !mx_shape_known(&described[i].shape) || described[i].dtype == MX_DTYPE_UNKNOWN;
  }
  return 0;
}

static int bind_outputs(binder *job) {
  mx_executor *executor = job->executor;
  mx_array *described = MX_NEW(mx_array, executor->outputs.count);
  int status = described ? describe_outputs(job, described) : -1;
  for (int i = 0; !status && i < executor->outputs.count; i++) {
    const mx_node *node = executor->graph.symbol->heads.items[i].node;
    mx_device device = executor->devices[mx_graph_index(&executor->graph, node)];
    const mx_array *spare = job->spare_outputs.count ? job->spare_outputs.items[i] : NULL;
    executor->outputs.items[i] = executor->dynamic
                                     ? make_array(&MX_SHAPE(0), MX_FLOAT32, device, MX_DENSE, NULL)
                                     : make_array(&described[i].shape, described[i].dtype, device,
                                                  described[i].stype, spare);
    status = executor->outputs.items[i] ? 0 : -1;
  }
  free(described);
  return status;
}

// Notes in `uses` whether each storage is met once (0) or more often (1).
static int count_uses(mx_table *uses, mx_arrays arrays) {
  for (int i = 0; i < arrays.count; i++)
    if (arrays.items[i])
      MX_TRY(mx_table_put(uses, arrays.items[i]->storage,
                          mx_table_get(uses, arrays.items[i]->storage) >= 0));
  return 0;
}

static int choose_targets(mx_executor *executor) {
  mx_table uses = {0};
  int status = count_uses(&uses, executor->values) || count_uses(&uses, executor->gradients);
  for (int i = 0; !status && i < executor->values.count; i++) {
    mx_array *gradient = executor->gradients.items[i];
    if (executor->requests[i] == MX_GRAD_WRITE && mx_table_get(&uses, gradient->storage) == 0 &&
        gradient->stype == MX_DENSE && gradient->dtype == executor->values.items[i]->dtype)
      executor->targets.items[i] = mx_retain(gradient);
  }
  mx_table_free(&uses);
  return status ? -1 : 0;
}

static int fill(binder *job, mx_symbol *symbol, const mx_placement *placement, int count) {
  mx_executor *executor = job->executor;
  MX_TRY(mx_graph_open(&executor->graph, symbol));
  MX_TRY(mx_graph_merge_repeats(&executor->merged, &executor->graph));
  if (count != executor->graph.variables.count)
    return mx_fail("the graph has %d variables, not %d", executor->graph.variables.count, count);
  bool has_gradients = false;
  for (int i = 0; i < count; i++)
    has_gradients |= job->bindings[i].request != MX_GRAD_NULL &&
                     !mx_graph_variable(&executor->graph, i)->auxiliary;
  MX_TRY(mx_partition_bound(&executor->merged, has_gradients));
  executor->placement.device = placement->device;
  for (int i = 0; i < placement->groups.count; i++)
    MX_TRY(mx_attributes_set(&executor->placement.groups, placement->groups.items[i].key,
                             placement->groups.items[i].value));
  int outputs = symbol->heads.count;
  MX_TRY(new_list(&executor->values, count) || new_list(&executor->gradients, count) ||
         new_list(&executor->targets, count) || new_list(&executor->outputs, outputs) ||
         new_list(&executor->ones, outputs) || new_list(&executor->heads, outputs));
  executor->requests = MX_NEW(mx_grad_request, count);
  executor->needs = MX_NEW(bool, count);
  executor->devices = MX_NEW(mx_device, executor->graph.nodes.count);
  job->stypes = MX_NEW(mx_stype, executor->graph.value_count);
  job->gradient_stypes = MX_NEW(mx_stype, count);
  MX_TRY(!job->stypes || !job->gradient_stypes || !executor->requests || !executor->needs ||
         !executor->devices ||
         mx_placement_resolve(placement, &executor->graph, executor->devices));
  for (int i = 0; i < executor->graph.nodes.count; i++)
    if (!mx_same_memory(executor->devices[i], placement->device))
      executor->graph.devices = executor->devices;
  for (int i = 0; i < count; i++)
    MX_TRY(bind_variable(job, i));
  MX_TRY(bind_outputs(job));
  for (int i = 0; i < count; i++)
    MX_TRY(executor->needs[i] && bind_gradient(job, i));
  return choose_targets(executor);
}

static mx_executor *bind(mx_symbol *symbol, const mx_placement *placement, binder job, int count,
                         bool np_shape) {
  if (!(job.executor = mx_object_new(sizeof(mx_executor), mx_executor_destroy)))
    return NULL;
  job.executor->np_shape = np_shape;
  if (fill(&job, symbol, placement, count)) {
    mx_error_wrap("cannot bind");
    mx_release(job.executor);
    job.executor = NULL;
  }
  free(job.shapes);
  free(job.dtypes);
  free(job.stypes);
  free(job.gradient_stypes);
  return job.executor;
}

mx_executor *mx_executor_bind(mx_symbol *symbol, const mx_placement *placement,
                              const mx_binding *bindings, int count) {
  return bind(symbol, placement, (binder){.bindings = bindings}, count,
              mx_eager_builder().np_shape);
}

// A variable whose shape does not follow from the given ones keeps its old one.
static int infer_new_shapes(const mx_executor *old, const mx_shape *given, mx_shape *shapes) {
  for (int i = 0; i < old->graph.value_count; i++)
    shapes[i].ndim = -1;
  for (int i = 0; i < old->values.count; i++)
    shapes[value_of(old, i)] = given[i];
  MX_TRY(mx_infer_shapes(&old->graph, shapes, old->np_shape));
  for (int i = 0; i < old->values.count; i++)
    if (shapes[value_of(old, i)].ndim < 0)
      shapes[value_of(old, i)] = old->values.items[i]->shape;
  return mx_infer_shapes(&old->graph, shapes, old->np_shape);
}

static int rebind_variable(const mx_executor *old, int index, const mx_shape *shape,
                           bool may_change, bool may_grow, mx_binding *binding) {
  mx_array *value = old->values.items[index];
  if (mx_shape_check(shape))
    return mx_fail_within("%s", name_of(old, index));
  bool grows = mx_shape_size(shape) > mx_array_size(value);
  if ((!may_change && !mx_shape_equal(shape, &value->shape)) || (grows && !may_grow))
    return mx_fail("%s would change from shape %s to %s, which needs %s", name_of(old, index),
                   MX_SHAPE_TEXT(&value->shape), MX_SHAPE_TEXT(shape),
                   may_change ? "allow_up_sizing" : "partial_shaping");
  *binding = (mx_binding){.spare_value = value,
                          .spare_gradient = old->gradients.items[index],
                          .request = old->requests[index],
                          .shape = *shape,
                          .dtype = value->dtype,
                          .stype = value->stype};
  return 0;
}

mx_executor *mx_executor_reshape(const mx_executor *old, const mx_shape *shapes, bool partial,
                                 bool may_grow) {
  int count = old->values.count;
  mx_shape *inferred = MX_NEW(mx_shape, old->graph.value_count);
  mx_binding *bindings = MX_NEW(mx_binding, count);
  int status = inferred && bindings ? infer_new_shapes(old, shapes, inferred) : -1;
  for (int i = 0; !status && i < count; i++)
    status = rebind_variable(old, i, &inferred[value_of(old, i)], partial || shapes[i].ndim >= 0,
                             may_grow, &bindings[i]);
  binder job = {.bindings = bindings, .spare_outputs = old->outputs};
  mx_executor *executor =
      status ? NULL : bind(old->graph.symbol, &old->placement, job, count, old->np_shape);
  if (status)
    mx_error_wrap("cannot reshape");
  free(inferred);
  free(bindings);
  return executor;
}
