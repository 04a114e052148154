// MXNet 1.9.1's packed functions, through which its own Python package passed C++ objects. There
// are none here, so each of these fails and says so.
#pragma once

#include "mxnet/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void *MXNetFunctionHandle;
typedef void *MXNetObjectHandle;
typedef union {
  int64_t v_int64;
  double v_float64;
  void *v_handle;
  const char *v_str;
} MXNetValue;

int MXNetFuncListGlobalNames(int *out_size, const char ***out_array);
int MXNetFuncGetGlobal(const char *name, MXNetFunctionHandle *out);
int MXNetFuncCall(MXNetFunctionHandle func, MXNetValue *arg_values, int *type_codes, int num_args,
                  MXNetValue *ret_val, int *ret_type_code);
int MXNetFuncFree(MXNetFunctionHandle func);
int MXNetObjectFree(MXNetObjectHandle obj);

#ifdef __cplusplus
}
#endif
