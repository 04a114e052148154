// The entry points of c_train_api.h.
#include "mxnet/c_train_api.h"

#include "api/mx/arguments.h"
#include "train/passes.h"

#define SETTINGS ((mx_settings){num_params, keys, vals})

// mx_named_arrays_borrow, for a list whose handles are not yet known to be arrays.
static int borrow(mx_named_arrays *list, const MXTrainArrays *given) {
  if (given && given->arrays && given->count > 0)
    MX_ALLOW_HANDLES(ARRAY, given->arrays, given->count);
  return mx_named_arrays_borrow(list, given);
}

static int give(void *made, void **out) {
  *out = made;
  return made ? 0 : -1;
}

int MXTrainFree(void *handle) {
  mx_c_kind kind = mx_c_kind_of(handle);
  if (handle && (kind < MX_C_INITIALIZER || kind == MX_C_NO_HANDLE))
    return mx_c_refuse_handle("handle", handle, "an object of c_train_api.h");
  mx_release(handle);
  return 0;
}

int MXTrainInitializerCreate(const char *name, int num_params, const char *const *keys,
                             const char *const *vals, TrainInitializerHandle *out) {
  MX_NEED(name, out);
  return give(mx_initializer_create(name, SETTINGS), out);
}

int MXTrainInitializerFill(TrainInitializerHandle initializer, const char *name,
                           NDArrayHandle array) {
  MX_NEED_HANDLE(INITIALIZER, initializer);
  MX_NEED_ARRAY(array);
  return mx_initializer_fill(initializer, name, array);
}

int MXTrainScheduleCreate(const char *name, int num_params, const char *const *keys,
                          const char *const *vals, TrainScheduleHandle *out) {
  MX_NEED(name, out);
  return give(mx_schedule_create(name, SETTINGS), out);
}

int MXTrainScheduleGetRate(TrainScheduleHandle schedule, int64_t num_update, double *rate) {
  MX_NEED_HANDLE(SCHEDULE, schedule);
  MX_NEED(rate);
  if (num_update < 0)
    return mx_fail("num_update is negative");
  double base = mx_schedule_base(schedule, MX_DEFAULT_RATE);
  MX_TRY(mx_schedule_check(schedule, base));
  *rate = mx_schedule_rate(schedule, base, num_update);
  return 0;
}

int MXTrainOptimizerCreate(const char *name, int num_params, const char *const *keys,
                           const char *const *vals, TrainScheduleHandle schedule,
                           TrainOptimizerHandle *out) {
  MX_NEED(name);
  MX_ALLOW_HANDLE(SCHEDULE, schedule);
  MX_NEED(out);
  return give(mx_optimizer_create(name, SETTINGS, schedule), out);
}

int MXTrainOptimizerUpdate(TrainOptimizerHandle optimizer, int index, NDArrayHandle grad,
                           NDArrayHandle weight) {
  MX_NEED_HANDLE(OPTIMIZER, optimizer);
  MX_NEED_ARRAY(grad);
  MX_NEED_ARRAY(weight);
  if (mx_optimizer_update(optimizer, index, grad, weight, MX_UNSCALED))
    return mx_fail_within("the update of index %d", index);
  return 0;
}

void MXTrainOptimizerUpdater(int index, NDArrayHandle grad, NDArrayHandle weight, void *optimizer) {
  if (MXTrainOptimizerUpdate(optimizer, index, grad, weight) &&
      mx_c_kind_of(weight) == MX_C_ARRAY && mx_c_optional(weight)) {
    mx_fault *fault = mx_fault_new();
    mx_storage_set_fault(((mx_array *)weight)->storage, fault);
    mx_release(fault);
  }
  MXNDArrayFree(grad);
  MXNDArrayFree(weight);
}

int MXTrainOptimizerSetMultipliers(TrainOptimizerHandle optimizer, int index, double lr_mult,
                                   double wd_mult) {
  MX_NEED_HANDLE(OPTIMIZER, optimizer);
  return mx_optimizer_set_multipliers(optimizer, index, lr_mult, wd_mult);
}

int MXTrainOptimizerGetRate(TrainOptimizerHandle optimizer, double *rate) {
  MX_NEED_HANDLE(OPTIMIZER, optimizer);
  MX_NEED(rate);
  *rate = mx_optimizer_rate(optimizer);
  return 0;
}

int MXTrainOptimizerSetRate(TrainOptimizerHandle optimizer, double rate) {
  MX_NEED_HANDLE(OPTIMIZER, optimizer);
  return mx_optimizer_set_rate(optimizer, rate);
}

int MXTrainOptimizerSaveStates(TrainOptimizerHandle optimizer, const char *path) {
  MX_NEED_HANDLE(OPTIMIZER, optimizer);
  MX_NEED(path);
  return mx_optimizer_save(optimizer, path);
}

int MXTrainOptimizerLoadStates(TrainOptimizerHandle optimizer, const char *path) {
  MX_NEED_HANDLE(OPTIMIZER, optimizer);
  MX_NEED(path);
  return mx_optimizer_load(optimizer, path);
}

int MXTrainMetricCreate(const char *name, int num_params, const char *const *keys,
                        const char *const *vals, TrainMetricHandle *out) {
  MX_NEED(name, out);
  return give(mx_metric_create(name, SETTINGS), out);
}

int MXTrainMetricAdd(TrainMetricHandle metric, const char *name, int num_params,
                     const char *const *keys, const char *const *vals) {
  MX_NEED_HANDLE(METRIC, metric);
  MX_NEED(name);
  return mx_metric_add(metric, name, SETTINGS);
}

int MXTrainMetricUpdate(TrainMetricHandle metric, const MXTrainArrays *labels,
                        const MXTrainArrays *outputs) {
  MX_NEED_HANDLE(METRIC, metric);
  mx_named_arrays truth, guess;
  MX_TRY(borrow(&truth, labels) || borrow(&guess, outputs));
  return mx_metric_update(metric, &truth, &guess);
}

int MXTrainMetricReset(TrainMetricHandle metric) {
  MX_NEED_HANDLE(METRIC, metric);
  mx_metric_reset(metric);
  return 0;
}

int MXTrainMetricGet(TrainMetricHandle metric, int *count, const char *const **names,
                     const double **values) {
  MX_NEED_HANDLE(METRIC, metric);
  MX_NEED(count, names, values);
  *count = mx_metric_get(metric, names, values);
  return 0;
}

int MXTrainIterCreate(const MXTrainIterCallbacks *callbacks, void *context, TrainIterHandle *out) {
  MX_NEED(out);
  return give(mx_iterator_create(callbacks, context), out);
}

int MXTrainIterCreateFromArrays(const MXTrainArrays *arrays, int num_params,
                                const char *const *keys, const char *const *vals,
                                TrainIterHandle *out) {
  MX_NEED(out);
  mx_named_arrays list;
  MX_TRY(borrow(&list, arrays));
  return give(mx_iterator_of_arrays(&list, SETTINGS), out);
}

int MXTrainIterCreateFromFiles(const char *name, int num_params, const char *const *keys,
                               const char *const *vals, TrainIterHandle *out) {
  MX_NEED(name, out);
  MX_NEED_ITEMS(keys, num_params);
  MX_NEED_ITEMS(vals, num_params);
  return give(mx_iterator_of_files(name, SETTINGS), out);
}

int MXTrainIterReset(TrainIterHandle iter) {
  MX_NEED_HANDLE(ITERATOR, iter);
  return mx_iterator_reset(iter);
}

int MXTrainIterNext(TrainIterHandle iter, MXTrainArrays *batch, int64_t *pad) {
  MX_NEED_HANDLE(ITERATOR, iter);
  MX_NEED(batch, pad);
  mx_named_arrays list;
  MX_TRY(mx_iterator_next(iter, &list, pad));
  *batch = mx_named_arrays_lend(&list);
  return 0;
}

int MXTrainModelCreate(SymbolHandle symbol, int num_params, const char *const *keys,
                       const char *const *vals, TrainModelHandle *out) {
  MX_NEED_SYMBOL(symbol);
  MX_NEED(out);
  return give(mx_model_create(symbol, SETTINGS), out);
}

int MXTrainModelLoad(const char *prefix, int epoch, int num_params, const char *const *keys,
                     const char *const *vals, TrainModelHandle *out) {
  MX_NEED(prefix, out);
  MX_NEED_ITEMS(keys, num_params);
  MX_NEED_ITEMS(vals, num_params);
  return give(mx_model_load(prefix, epoch, SETTINGS), out);
}

int MXTrainModelSave(TrainModelHandle model, const char *prefix, int epoch) {
  MX_NEED_HANDLE(MODEL, model);
  MX_NEED(prefix);
  return mx_model_save(model, prefix, epoch);
}

static mx_array *describe(const MXTrainInput *input) {
  mx_shape shape;
  if (!input->name || (input->ndim && !input->shape))
    mx_error_set("an input's name or shape is NULL");
  else if (!mx_dtype_in(input->dtype, MX_ALL_DTYPES))
    mx_error_set("%s: %d is not the code of a supported dtype", input->name, input->dtype);
  else if (mx_shape_from(&shape, input->ndim, input->shape) || mx_shape_check(&shape))
    mx_error_wrap("%s", input->name);
  else
    return mx_array_describe(&shape, input->dtype, MX_HOST);
  return NULL;
}

int MXTrainModelBind(TrainModelHandle model, int num_inputs, const MXTrainInput *inputs,
                     int for_training) {
  MX_NEED_HANDLE(MODEL, model);
  MX_NEED(inputs);
  mx_builder b = mx_unrecorded_builder();
  mx_named_arrays list = mx_named_arrays_held(&b, MX_MAX(num_inputs, 0));
  for (int i = 0; i < list.count && !b.failed; i++) {
    list.names[i] = (char *)inputs[i].name;
    list.arrays[i] = mx_builder_hold(&b, describe(&inputs[i]));
  }
  mx_builder_check(&b, b.failed || mx_model_bind(model, &list, for_training));
  return mx_builder_close(&b);
}

int MXTrainModelInitParams(TrainModelHandle model, TrainInitializerHandle initializer, int force) {
  MX_NEED_HANDLE(MODEL, model);
  MX_ALLOW_HANDLE(INITIALIZER, initializer);
  return mx_model_init_params(model, initializer, force);
}

int MXTrainModelSetParams(TrainModelHandle model, const MXTrainArrays *params, int allow_extra) {
  MX_NEED_HANDLE(MODEL, model);
  mx_named_arrays list;
  MX_TRY(borrow(&list, params));
  return mx_model_set_params(model, &list, allow_extra);
}

int MXTrainModelGetArrays(TrainModelHandle model, const char *which, MXTrainArrays *out) {
  MX_NEED_HANDLE(MODEL, model);
  MX_NEED(which, out);
  mx_named_arrays list;
  MX_TRY(mx_model_get_arrays(model, which, 0, &list));
  mx_model_keep_lists(model, &list);
  *out = mx_named_arrays_lend(&list);
  return 0;
}

int MXTrainModelForward(TrainModelHandle model, const MXTrainArrays *batch, int is_train) {
  MX_NEED_HANDLE(MODEL, model);
  mx_named_arrays list;
  MX_TRY(borrow(&list, batch));
  return mx_model_forward(model, &list, is_train);
}

int MXTrainModelBackward(TrainModelHandle model, const MXTrainArrays *out_grads) {
  MX_NEED_HANDLE(MODEL, model);
  mx_named_arrays list = {0};
  MX_TRY(out_grads && borrow(&list, out_grads));
  MX_TRY(mx_model_check_output_names(model, &list));
  return mx_model_backward(model, (mx_arrays){list.arrays, list.count});
}

int MXTrainModelUpdate(TrainModelHandle model, TrainOptimizerHandle optimizer) {
  MX_NEED_HANDLE(MODEL, model);
  MX_NEED_HANDLE(OPTIMIZER, optimizer);
  return mx_model_update(model, optimizer);
}

int MXTrainModelUpdateMetric(TrainModelHandle model, TrainMetricHandle metric, int64_t pad) {
  MX_NEED_HANDLE(MODEL, model);
  MX_NEED_HANDLE(METRIC, metric);
  return mx_model_update_metric(model, metric, pad);
}

int MXTrainModelFit(TrainModelHandle model, TrainIterHandle train_data, TrainIterHandle eval_data,
                    TrainInitializerHandle initializer, TrainOptimizerHandle optimizer,
                    TrainMetricHandle metric, int num_params, const char *const *keys,
                    const char *const *vals, MXTrainCallback callback, void *context) {
  MX_NEED_HANDLE(MODEL, model);
  MX_NEED_HANDLE(ITERATOR, train_data);
  MX_ALLOW_HANDLE(ITERATOR, eval_data);
  MX_ALLOW_HANDLE(INITIALIZER, initializer);
  MX_NEED_HANDLE(OPTIMIZER, optimizer);
  MX_ALLOW_HANDLE(METRIC, metric);
  mx_pass pass = {model, train_data, metric, callback, context};
  return mx_pass_fit(&pass, eval_data, initializer, optimizer, SETTINGS);
}

int MXTrainModelScore(TrainModelHandle model, TrainIterHandle data, TrainMetricHandle metric,
                      MXTrainCallback callback, void *context) {
  MX_NEED_HANDLE(MODEL, model);
  MX_NEED_HANDLE(ITERATOR, data);
  MX_NEED_HANDLE(METRIC, metric);
  return mx_pass_score(&(mx_pass){model, data, metric, callback, context});
}

int MXTrainModelPredict(TrainModelHandle model, TrainIterHandle data, MXTrainCallback callback,
                        void *context, MXTrainArrays *out) {
  MX_NEED_HANDLE(MODEL, model);
  MX_NEED_HANDLE(ITERATOR, data);
  MX_NEED(out);
  mx_named_arrays list;
  MX_TRY(mx_pass_predict(&(mx_pass){model, data, NULL, callback, context}, &list));
  mx_model_keep_lists(model, &list);
  *out = mx_named_arrays_lend(&list);
  return 0;
}
