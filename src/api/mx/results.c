#include "api/mx/results.h"

#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>

#include "api/lists.h"

static _Thread_local void *kept[MX_C_RESULT_KINDS];
static pthread_key_t thread_exit;

static void free_kept(void *unused) {
  (void)unused;
  for (int kind = 0; kind < MX_C_RESULT_KINDS; kind++) {
    free(kept[kind]);
    kept[kind] = NULL;
  }
}

__attribute__((constructor)) static void watch_thread_exits(void) {
  pthread_key_create(&thread_exit, free_kept);
}

void *mx_c_keep(mx_c_result_kind kind, void *block) {
  if (!block)
    return NULL;
  pthread_setspecific(thread_exit, block); // any value but NULL
  free(kept[kind]);
  return kept[kind] = block;
}

int mx_c_give_text(mx_c_result_kind kind, char *text, const char **result) {
  return (*result = mx_c_keep(kind, text)) ? 0 : -1;
}

int mx_c_give_strings(mx_c_result_kind kind, mx_strings strings, uint32_t *count,
                      const char ***result) {
  size_t bytes = strings.count * sizeof(char *);
  for (int i = 0; i < strings.count; i++)
    bytes += strlen(strings.items[i]) + 1;
  char **table = mx_c_keep(kind, mx_alloc_raw(bytes));
  char *next = table ? (char *)(table + strings.count) : NULL;
  for (int i = 0; table && i < strings.count; i++)
    next = stpcpy(table[i] = next, strings.items[i]) + 1;
  *count = strings.count;
  *result = (const char **)table;
  mx_strings_free(&strings);
  return table ? 0 : -1;
}

int mx_c_alias_all(mx_arrays arrays, mx_arrays *aliases) {
  *aliases = (mx_arrays){MX_NEW(mx_array *, arrays.count), arrays.count};
  for (int i = 0; aliases->items && i < arrays.count; i++)
    if (arrays.items[i] && !(aliases->items[i] = mx_array_alias(arrays.items[i]))) {
      mx_arrays_free(aliases->items, i);
      aliases->items = NULL;
    }
  return aliases->items ? 0 : -1;
}

int mx_c_give_storage_types(mx_arrays arrays, const int **result) {
  int *codes = mx_c_keep(MX_C_STORAGE_TYPES, MX_NEW(int, arrays.count));
  for (int i = 0; codes && i < arrays.count; i++)
    codes[i] = arrays.items[i]->stype;
  return (*result = codes) ? 0 : -1;
}

int mx_c_write_sizes(const int64_t *sizes, int count, mx_c_width width, void *to) {
  for (int i = 0; i < count; i++)
    if (width == MX_C_INT64)
      ((int64_t *)to)[i] = sizes[i];
    else if (sizes[i] <= (width == MX_C_INT ? INT_MAX : UINT32_MAX))
      ((uint32_t *)to)[i] = (uint32_t)sizes[i];
    else
      return mx_fail("the size %" PRId64 " needs the 64-bit form of this function", sizes[i]);
  return 0;
}

void mx_c_share_history(mx_array *to, const mx_array *from) {
  mx_origin *old = to->origin;
  to->origin = mx_retain(from->origin);
  to->origin_output = from->origin_output;
  mx_release(old);
}

static int fill_target(mx_array *target, mx_array *result) {
  if (target->storage)
    return mx_api_array_copy_to(result, target);
  target->shape = result->shape;
  target->dtype = result->dtype;
  target->device = result->device;
  target->stype = result->stype;
  target->storage = mx_retain(result->storage);
  target->data = result->data;
  mx_c_share_history(target, result);
  return 0;
}

int mx_c_give_outputs(mx_c_runner *run, const void *context, int *num_outputs,
                      NDArrayHandle **outputs) {
  MX_NEED(num_outputs, outputs);
  mx_arrays results;
  if (!*outputs) {
    MX_TRY(run(context, (mx_arrays){0}, &results));
    *num_outputs = results.count;
    *outputs = mx_c_keep(MX_C_COMPUTED_ARRAYS, results.items);
    return 0;
  }
  MX_NEED_HANDLES(ARRAY, *outputs, *num_outputs);
  mx_arrays targets = mx_c_arrays(*outputs, *num_outputs);
  bool all_have_elements = targets.count > 0;
  for (int i = 0; i < targets.count; i++)
    all_have_elements &= targets.items[i]->storage != NULL;
  if (all_have_elements)
    return run(context, targets, &results);
  MX_TRY(run(context, (mx_arrays){0}, &results));
  int status = results.count == targets.count
                   ? 0
                   : mx_fail("%d arrays were given for %d outputs", targets.count, results.count);
  for (int i = 0; !status && i < targets.count; i++)
    status = fill_target(targets.items[i], results.items[i]);
  mx_arrays_free(results.items, results.count);
  return status;
}

static mx_status show(void *context, const char *name, const char *op_name, mx_array *array) {
  const mx_c_monitor *monitor = context;
  mx_array *handle = mx_array_alias(array);
  if (handle && monitor->with_context)
    monitor->with_context(name, handle, monitor->context);
  else if (handle)
    monitor->with_operator(name, op_name, handle);
  return handle ? 0 : -1;
}

int mx_c_observer(mx_c_monitor monitor, bool inputs_too, mx_observer *observer) {
  *observer = (mx_observer){0};
  if (!monitor.with_context && !monitor.with_operator)
    return 0;
  mx_c_monitor *copy = MX_NEW(mx_c_monitor, 1);
  if (!copy)
    return -1;
  *copy = monitor;
  *observer = (mx_observer){show, free, copy, inputs_too};
  return 0;
}
