#include "api/mx/handles.h"

#include <stdio.h>

#include "api/mx/arguments.h"
#include "base/destructors.h"
#include "train/passes.h"

#ifdef MX_USE_CUDA
#define WITH_CUDA(destructor) destructor
#else
#define WITH_CUDA(destructor) NULL
#endif

static const struct {
  const char *noun;
  void (*destroy)(void *self);
} kinds[MX_C_NO_HANDLE] = {
    [MX_C_ARRAY] = {"an array", mx_array_destroy},
    [MX_C_SYMBOL] = {"a symbol", mx_symbol_destroy},
    [MX_C_EXECUTOR] = {"an executor", mx_executor_destroy},
    [MX_C_CACHED_OP] = {"a CachedOp", mx_cached_op_destroy},
    [MX_C_KVSTORE] = {"a KVStore", mx_kvstore_destroy},
    [MX_C_DATA_ITER] = {"a data iterator", mx_data_iter_destroy},
    [MX_C_RECORD_WRITER] = {"a RecordIO writer", mx_record_writer_destroy},
    [MX_C_RECORD_READER] = {"a RecordIO reader", mx_record_reader_destroy},
    [MX_C_CUDA_MODULE] = {"a CUDA module", WITH_CUDA(mx_user_module_destroy)},
    [MX_C_CUDA_KERNEL] = {"a CUDA kernel", WITH_CUDA(mx_user_kernel_destroy)},
    [MX_C_PREDICTOR] = {"a predictor", mx_c_predictor_destroy},
    [MX_C_ARRAY_LIST] = {"a list of arrays", mx_c_array_list_destroy},
    [MX_C_PROFILE_ITEM] = {"an object of the profiler", mx_c_profile_item_destroy},
    [MX_C_INITIALIZER] = {"an initializer", mx_initializer_destroy},
    [MX_C_SCHEDULE] = {"a schedule", mx_schedule_destroy},
    [MX_C_OPTIMIZER] = {"an optimizer", mx_optimizer_destroy},
    [MX_C_METRIC] = {"a metric", mx_metric_destroy},
    [MX_C_ITERATOR] = {"a training iterator", mx_iterator_destroy},
    [MX_C_MODEL] = {"a model", mx_model_destroy}};

mx_c_kind mx_c_kind_of(const void *handle) {
  void (*destroy)(void *self) = handle ? ((const mx_object *)handle)->destroy : NULL;
  for (int kind = 0; destroy && kind < MX_C_NO_HANDLE; kind++)
    if (destroy == kinds[kind].destroy)
      return kind;
  return destroy == mx_c_atomic_symbol_destroy ? MX_C_SYMBOL : MX_C_NO_HANDLE;
}

int mx_c_refuse_handle(const char *name, const void *handle, const char *wanted) {
  mx_c_kind kind = mx_c_kind_of(handle);
  if (!handle)
    return mx_fail("%s is NULL", name);
  if (kind == MX_C_NO_HANDLE)
    return mx_fail("%s is not the handle of %s", name, wanted);
  return mx_fail("%s is not the handle of %s, but of %s", name, wanted, kinds[kind].noun);
}

int mx_c_check_handle(mx_c_kind kind, const char *name, const void *handle) {
  return mx_c_kind_of(handle) == kind ? 0 : mx_c_refuse_handle(name, handle, kinds[kind].noun);
}

int mx_c_check_handles(mx_c_kind kind, const char *name, void *const *handles, int64_t count,
                       bool may_be_null) {
  MX_TRY(mx_c_check_list(name, (const void *)handles, count));
  for (int i = 0; i < count; i++)
    if ((handles[i] || !may_be_null) && mx_c_kind_of(handles[i]) != kind) {
      char item[80];
      snprintf(item, sizeof item, "%s[%d]", name, i);
      return mx_c_refuse_handle(item, handles[i], kinds[kind].noun);
    }
  return 0;
}

int mx_c_free(mx_c_kind kind, void *handle) {
  MX_TRY(handle && mx_c_check_handle(kind, "handle", handle));
  mx_release(handle);
  return 0;
}
