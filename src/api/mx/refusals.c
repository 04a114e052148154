// The functions for features that this library does not have. Each fails, and says why.
#include "api/mx/arguments.h"
#include "mxnet/runtime/c_runtime_api.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(readability-non-const-parameter, misc-unused-parameters): the prototypes are MXNet's

#define REFUSE(why) mx_fail("NotImplementedError: %s is for " why, __func__)
#define NO_SERVERS \
  "parameter servers, which libmxnet does not have: start only workers, with mpiexec, and have " \
  "each set the updater"
#define NO_TVM \
  "operators compiled by TVM, which libmxnet does not have: all of its own are built in"
#define NO_LEGACY_RTC \
  "an old way to compile kernels, which MXNet 1.9.1 does not have either: use " \
  "MXRtcCudaModuleCreate"
#define NO_PACKED_FUNCTIONS \
  "packed C++ functions, which libmxnet does not have: call operators with MXImperativeInvoke"

int MXInitPSEnv(uint32_t num_vars, const char **keys, const char **vals) {
  return REFUSE(NO_SERVERS);
}

int MXKVStoreRunServer(KVStoreHandle handle, MXKVStoreServerController controller,
                       void *controller_handle) {
  return REFUSE(NO_SERVERS);
}

int MXKVStoreSendCommmandToServers(KVStoreHandle handle, int cmd_id, const char *cmd_body) {
  return REFUSE(NO_SERVERS);
}

int MXLoadLib(const char *path, unsigned verbose) {
  return REFUSE("plug-ins built on MXNet's C++ classes, which libmxnet does not have: register "
                "the operator with MXCustomOpRegister");
}

int MXLoadTVMOp(const char *libpath) {
  return REFUSE(NO_TVM);
}

int MXLoadTVMConfig(ConfigSpaces config) {
  return REFUSE(NO_TVM);
}

int MXRtcCreate(char *name, uint32_t num_input, uint32_t num_output, char **input_names,
                char **output_names, NDArrayHandle *inputs, NDArrayHandle *outputs, char *kernel,
                RtcHandle *out) {
  return REFUSE(NO_LEGACY_RTC);
}

int MXRtcPush(RtcHandle handle, uint32_t num_input, uint32_t num_output, NDArrayHandle *inputs,
              NDArrayHandle *outputs, uint32_t gridDimX, uint32_t gridDimY, uint32_t gridDimZ,
              uint32_t blockDimX, uint32_t blockDimY, uint32_t blockDimZ) {
  return REFUSE(NO_LEGACY_RTC);
}

int MXRtcFree(RtcHandle handle) {
  return REFUSE(NO_LEGACY_RTC);
}

int MXNetFuncListGlobalNames(int *out_size, const char ***out_array) {
  return REFUSE(NO_PACKED_FUNCTIONS);
}

int MXNetFuncGetGlobal(const char *name, MXNetFunctionHandle *out) {
  return REFUSE(NO_PACKED_FUNCTIONS);
}

int MXNetFuncCall(MXNetFunctionHandle func, MXNetValue *arg_values, int *type_codes, int num_args,
                  MXNetValue *ret_val, int *ret_type_code) {
  return REFUSE(NO_PACKED_FUNCTIONS);
}

int MXNetFuncFree(MXNetFunctionHandle func) {
  return REFUSE(NO_PACKED_FUNCTIONS);
}

int MXNetObjectFree(MXNetObjectHandle obj) {
  return REFUSE(NO_PACKED_FUNCTIONS);
}

// NOLINTEND(readability-non-const-parameter, misc-unused-parameters)
