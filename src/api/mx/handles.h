// The kinds of handle. All are void * to the compiler, so each entry point checks its own.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

typedef enum {
  MX_C_ARRAY,
  MX_C_SYMBOL,
  MX_C_EXECUTOR,
  MX_C_CACHED_OP,
  MX_C_KVSTORE,
  MX_C_DATA_ITER,
  MX_C_RECORD_WRITER,
  MX_C_RECORD_READER,
  MX_C_CUDA_MODULE,
  MX_C_CUDA_KERNEL,
  MX_C_PREDICTOR,
  MX_C_ARRAY_LIST,
  MX_C_PROFILE_ITEM,
  MX_C_INITIALIZER, // this and the rest are those of c_train_api.h
  MX_C_SCHEDULE,
  MX_C_OPTIMIZER,
  MX_C_METRIC,
  MX_C_ITERATOR,
  MX_C_MODEL,
  MX_C_NO_HANDLE
} mx_c_kind;

// `handle` is NULL, or the address of something that is at least as large as two pointers.
mx_c_kind mx_c_kind_of(const void *handle);

// Each returns -1 from the caller, with the argument named, unless the handles are of that kind.
// The forms with ALLOW also accept NULL for a handle.
#define MX_NEED_HANDLE(KIND, handle) MX_TRY(mx_c_check_handle(MX_C_##KIND, #handle, handle))
#define MX_ALLOW_HANDLE(KIND, handle) \
  MX_TRY((handle) && mx_c_check_handle(MX_C_##KIND, #handle, handle))
#define MX_NEED_HANDLES(KIND, handles, count) \
  MX_TRY(mx_c_check_handles(MX_C_##KIND, #handles, handles, count, false))
#define MX_ALLOW_HANDLES(KIND, handles, count) \
  MX_TRY(mx_c_check_handles(MX_C_##KIND, #handles, handles, count, true))
#define MX_NEED_SYMBOL(handle) MX_NEED_HANDLE(SYMBOL, handle)

int mx_c_check_handle(mx_c_kind kind, const char *name, const void *handle);
int mx_c_check_handles(mx_c_kind kind, const char *name, void *const *handles, int64_t count,
                       bool may_be_null);

// Fails, saying what the handle is instead of what is `wanted`, such as "an array".
int mx_c_refuse_handle(const char *name, const void *handle, const char *wanted);

// Releases a handle of that kind. NULL is accepted.
int mx_c_free(mx_c_kind kind, void *handle);
