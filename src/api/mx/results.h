// The lists and strings that MXNet's C API returns. Each thread keeps the latest of each kind. An
// old one is freed only as its successor is stored, so a caller may pass it to that very call.
#pragma once

#include "api/mx/arguments.h"

// Results that can be held together in 1.9.1 must be of different kinds.
typedef enum {
  MX_C_TEXT,
  MX_C_LISTING,
  MX_C_SYMBOL_NAMES,
  MX_C_ATTRIBUTES,
  MX_C_SYMBOLS,
  MX_C_LOADED_NAMES,
  MX_C_LOADED_ARRAYS,
  MX_C_BUFFER_NAMES,
  MX_C_BOUND_ARRAYS,
  MX_C_EXECUTOR_OUTPUTS,
  MX_C_COMPUTED_ARRAYS,
  MX_C_STORAGE_TYPES,
  MX_C_INFERRED_SHAPES,
  MX_C_INFERRED_DTYPES,
  MX_C_SAMPLE_INDEX,
  MX_C_RESULT_KINDS
} mx_c_result_kind;

// Takes over a block, and returns it. NULL, from a failed allocation, gives NULL. The handles in a
// list are not the list's: they become the caller's.
void *mx_c_keep(mx_c_result_kind kind, void *block);

// These take over the text and the strings, even when they fail.
int mx_c_give_text(mx_c_result_kind kind, char *text, const char **result);
int mx_c_give_strings(mx_c_result_kind kind, mx_strings strings, uint32_t *count,
                      const char ***result);

// New handles on the arrays, some of which may be NULL.
int mx_c_alias_all(mx_arrays arrays, mx_arrays *aliases);

int mx_c_give_storage_types(mx_arrays arrays, const int **result);

// Fails for a size that the type cannot hold.
int mx_c_write_sizes(const int64_t *sizes, int count, mx_c_width width, void *to);

// The two conventions for the outputs of an operator: see MXImperativeInvoke. `run` delivers as
// mx_invoke does.
typedef int mx_c_runner(const void *context, mx_arrays targets, mx_arrays *results);
int mx_c_give_outputs(mx_c_runner *run, const void *context, int *num_outputs,
                      NDArrayHandle **outputs);

// Gives an array the history of another.
void mx_c_share_history(mx_array *to, const mx_array *from);

// An observer that calls a monitor's callback with a handle of its own. One callback is set, or
// neither, which gives an observer of all zeros.
typedef struct {
  ExecutorMonitorCallback with_context;
  void *context;
  CachedOpMonitorCallback with_operator;
} mx_c_monitor;
int mx_c_observer(mx_c_monitor monitor, bool inputs_too, mx_observer *observer);
