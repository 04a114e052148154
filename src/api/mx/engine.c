// MXEngine*. Operators run as they are called, so a pushed function runs at once too.
#include <semaphore.h>

#include "api/mx/arguments.h"

int MXEngineSetBulkSize(int bulk_size, int *prev_bulk_size) {
  static _Thread_local int size;
  MX_NEED(prev_bulk_size);
  *prev_bulk_size = size;
  size = bulk_size;
  return 0;
}

// The layouts of two of MXNet's C++ classes, which pushed functions are compiled against.
typedef struct {
  mx_device device;
  void *stream, *aux_stream;
  bool is_bulk;
} run_context;

typedef struct {
  void (*call)(void *engine, void *param, const void *error);
  void *engine, *param;
} completion;

typedef struct {
  sem_t done;
  bool failed;
} outcome;

// Any thread may call it.
static void complete(void *engine, void *param, const void *error) {
  (void)engine;
  outcome *result = param;
  result->failed = error != NULL;
  sem_post(&result->done);
}

static int run_async(EngineAsyncFunc function, run_context *context, void *param) {
  outcome result = {0};
  sem_init(&result.done, 0, 0);
  function(context, &(completion){complete, NULL, &result}, param);
  while (sem_wait(&result.done)) // a signal interrupted it
    ;
  sem_destroy(&result.done);
  return result.failed ? mx_fail("a function pushed to the engine reported a failure") : 0;
}

// One of the two functions is set.
typedef struct {
  EngineSyncFunc sync;
  EngineAsyncFunc async;
  void *param;
  EngineFuncParamDeleter deleter;
  const mx_device *device;
  NDArrayHandle *read;
  int read_count;
  NDArrayHandle *written;
  int written_count;
} task;

static int run(const task *job) {
  if (!job->device || (!job->sync && !job->async))
    return mx_fail("%s is NULL", job->device ? "the function" : "ctx_handle");
  MX_TRY(mx_device_check(*job->device));
  MX_TRY(mx_c_check_arrays("const_nds_handle", job->read, job->read_count));
  MX_TRY(mx_c_check_arrays("mutable_nds_handle", job->written, job->written_count));
  for (int i = 0; i < job->read_count; i++)
    MX_TRY(mx_api_array_wait(job->read[i]));
  run_context context = {*job->device};
  int status = 0;
  if (job->sync)
    job->sync(&context, job->param);
  else
    status = run_async(job->async, &context, job->param);
  for (int i = 0; i < job->written_count; i++)
    mx_storage_will_change(((mx_array *)job->written[i])->storage, false);
  return status;
}

static int push(const task *job) {
  int status = run(job);
  if (job->deleter)
    job->deleter(job->param);
  return status;
}

int MXEnginePushSyncND(EngineSyncFunc sync_func, void *func_param, EngineFuncParamDeleter deleter,
                       ContextHandle ctx_handle, NDArrayHandle *const_nds_handle, int num_const_nds,
                       NDArrayHandle *mutable_nds_handle, int num_mutable_nds,
                       EngineFnPropertyHandle prop_handle, int priority, const char *opr_name) {
  (void)prop_handle, (void)priority, (void)opr_name;
  return push(&(task){sync_func, NULL, func_param, deleter, ctx_handle, const_nds_handle,
                      num_const_nds, mutable_nds_handle, num_mutable_nds});
}

int MXEnginePushAsyncND(EngineAsyncFunc async_func, void *func_param,
                        EngineFuncParamDeleter deleter, ContextHandle ctx_handle,
                        NDArrayHandle *const_nds_handle, int num_const_nds,
                        NDArrayHandle *mutable_nds_handle, int num_mutable_nds,
                        EngineFnPropertyHandle prop_handle, int priority, const char *opr_name,
                        bool wait) {
  (void)prop_handle, (void)priority, (void)opr_name, (void)wait;
  return push(&(task){NULL, async_func, func_param, deleter, ctx_handle, const_nds_handle,
                      num_const_nds, mutable_nds_handle, num_mutable_nds});
}

// Engine variables only order work, and all earlier work is done.
int MXEnginePushSync(EngineSyncFunc sync_func, void *func_param, EngineFuncParamDeleter deleter,
                     ContextHandle ctx_handle, EngineVarHandle const_vars_handle,
                     int num_const_vars, EngineVarHandle mutable_vars_handle, int num_mutable_vars,
                     EngineFnPropertyHandle prop_handle, int priority, const char *opr_name) {
  MX_NEED_LIST(const_vars_handle, num_const_vars);
  MX_NEED_LIST(mutable_vars_handle, num_mutable_vars);
  return MXEnginePushSyncND(sync_func, func_param, deleter, ctx_handle, NULL, 0, NULL, 0,
                            prop_handle, priority, opr_name);
}

int MXEnginePushAsync(EngineAsyncFunc async_func, void *func_param, EngineFuncParamDeleter deleter,
                      ContextHandle ctx_handle, EngineVarHandle const_vars_handle,
                      int num_const_vars, EngineVarHandle mutable_vars_handle, int num_mutable_vars,
                      EngineFnPropertyHandle prop_handle, int priority, const char *opr_name,
                      bool wait) {
  MX_NEED_LIST(const_vars_handle, num_const_vars);
  MX_NEED_LIST(mutable_vars_handle, num_mutable_vars);
  return MXEnginePushAsyncND(async_func, func_param, deleter, ctx_handle, NULL, 0, NULL, 0,
                             prop_handle, priority, opr_name, wait);
}
