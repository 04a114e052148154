// MXNet's C API, binary-compatible with 1.9.1. docs/c_api.md lists what is offered.
//
// A function returns 0, or -1 with the cause in MXGetLastError(). Arguments are borrowed. A handle
// that a function gives, alone or in a list, is the caller's to free. The lists and strings
// themselves belong to the calling thread, and last until its next call of that function or of
// one like it.
//
// Devices: 1 cpu, 2 gpu, 3 cpu_pinned, 5 cpu_shared. Gradient requests: 0 null, 1 write, 3 add.
// Dtypes: 0 float32, 1 float64, 2 float16, 3 uint8, 4 int32, 5 int8, 6 int64, 7 bool, 12 bfloat16.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define DEFAULT(x) = x
extern "C" {
#else
#define DEFAULT(x)
#endif

#define MXNET_DLL

typedef uint32_t mx_uint;
typedef float mx_float;
typedef int64_t dim_t;

typedef void *NDArrayHandle;
typedef void *SymbolHandle;
typedef void *AtomicSymbolHandle;
typedef void *CachedOpHandle;
typedef void *ExecutorHandle;
typedef void *KVStoreHandle;
typedef void *RtcHandle;
typedef void *CudaModuleHandle;
typedef void *CudaKernelHandle;
typedef void *ProfileHandle;
typedef void *RecordIOHandle;
typedef void *DataIterHandle;
typedef void *DLManagedTensorHandle; // DLPack's DLManagedTensor
// These are constants, and are never freed.
typedef void *AtomicSymbolCreator;
typedef void *DataIterCreator;
typedef const void *FunctionHandle;

// ---- Runtime

struct LibFeature {
  const char *name;
  bool enabled;
};

// The message of this thread's latest failure.
const char *MXGetLastError(void);
// 10901.
int MXGetVersion(int *out);
// Every feature that a build can have. The list is constant.
int MXLibInfoFeatures(const struct LibFeature **libFeature, size_t *size);
// Restart the random stream of every device, or of one.
int MXRandomSeed(int seed);
int MXRandomSeedContext(int seed, int dev_type, int dev_id);
// Waits for all work. The library stays usable.
int MXNotifyShutdown(void);
// Limits the threads of the operators that the calling thread runs.
int MXSetNumOMPThreads(int thread_num);
int MXGetGPUCount(int *out);
// In MiB, and in bytes.
int MXGetGPUMemoryInformation(int dev, int *free_mem, int *total_mem);
int MXGetGPUMemoryInformation64(int dev, uint64_t *free_mem, uint64_t *total_mem);
// Returns pooled memory to the system.
int MXStorageEmptyCache(int dev_type, int dev_id);
// NumPy's shape rules are off (0), on for this thread (1) or on for all (2).
int MXIsNumpyShape(int *curr);
int MXSetIsNumpyShape(int is_np_shape, int *prev);

// ---- The profiler

// The keys are those of mx.profiler.set_config; each that is left out takes its default.
int MXSetProfilerConfig(int num_params, const char *const *keys, const char *const *vals);
// 1 runs, and 0 stops.
int MXSetProfilerState(int state);
int MXProfilePause(int paused);
// Brings the trace file up to date. With `finished` it also stops the profiler.
int MXDumpProfile(int finished);
// The same four. `profile_process` must be 0, the worker, and the store is not used.
int MXSetProcessProfilerConfig(int num_params, const char *const *keys, const char *const *vals,
                               KVStoreHandle kvstoreHandle);
int MXSetProcessProfilerState(int state, int profile_process, KVStoreHandle kvStoreHandle);
int MXProcessProfilePause(int paused, int profile_process, KVStoreHandle kvStoreHandle);
int MXDumpProcessProfile(int finished, int profile_process, KVStoreHandle kvStoreHandle);
// The statistics, as a table (0) or JSON (1), by total (0), mean, least, most or count (4).
int MXAggregateProfileStatsPrint(const char **out_str, int reset);
int MXAggregateProfileStatsPrintEx(const char **out_str, int reset, int format, int sort_by,
                                   int ascending);
// Names are copied, and so is a domain's, which may therefore be destroyed before its members.
int MXProfileCreateDomain(const char *domain, ProfileHandle *out);
int MXProfileCreateTask(ProfileHandle domain, const char *task_name, ProfileHandle *out);
int MXProfileCreateFrame(ProfileHandle domain, const char *frame_name, ProfileHandle *out);
int MXProfileCreateEvent(const char *event_name, ProfileHandle *out);
int MXProfileCreateCounter(ProfileHandle domain, const char *counter_name, ProfileHandle *out);
int MXProfileDestroyHandle(ProfileHandle frame_handle);
// For a task, frame or event. A stop without a start records nothing.
int MXProfileDurationStart(ProfileHandle duration_handle);
int MXProfileDurationStop(ProfileHandle duration_handle);
// A counter is signed, so `value` is read as an int64_t.
int MXProfileSetCounter(ProfileHandle counter_handle, uint64_t value);
int MXProfileAdjustCounter(ProfileHandle counter_handle, int64_t value);
// The scope is "global", "process", "thread", "task" or "marker".
int MXProfileSetMarker(ProfileHandle domain, const char *instant_marker_name, const char *scope);

// ---- Arrays

// An array without a shape or elements. As an operator's output, it becomes the result.
int MXNDArrayCreateNone(NDArrayHandle *out);
// The elements are unspecified, and float32 unless `dtype` is given. `delay_alloc` is only a hint.
int MXNDArrayCreate(const uint32_t *shape, uint32_t ndim, int dev_type, int dev_id, int delay_alloc,
                    NDArrayHandle *out);
int MXNDArrayCreateEx(const uint32_t *shape, uint32_t ndim, int dev_type, int dev_id,
                      int delay_alloc, int dtype, NDArrayHandle *out);
int MXNDArrayCreateEx64(const int64_t *shape, int ndim, int dev_type, int dev_id, int delay_alloc,
                        int dtype, NDArrayHandle *out);
// A row_sparse (1) or csr (2) array of zeros. Each `aux_type` must be int64 (6), and the shapes of
// the index arrays are only hints.
int MXNDArrayCreateSparseEx(int storage_type, const uint32_t *shape, uint32_t ndim, int dev_type,
                            int dev_id, int delay_alloc, int dtype, uint32_t num_aux, int *aux_type,
                            uint32_t *aux_ndims, const uint32_t *aux_shape, NDArrayHandle *out);
int MXNDArrayCreateSparseEx64(int storage_type, const int64_t *shape, int ndim, int dev_type,
                              int dev_id, int delay_alloc, int dtype, uint32_t num_aux,
                              int *aux_type, int *aux_ndims, const int64_t *aux_shape,
                              NDArrayHandle *out);
// Accepts NULL, as every function that frees does.
int MXNDArrayFree(NDArrayHandle handle);
// Another handle on the same elements, with the history and without it.
int MXShallowCopyNDArray(NDArrayHandle src, NDArrayHandle *out);
int MXNDArrayDetach(NDArrayHandle handle, NDArrayHandle *out);

// The 32-bit forms fail for a size that they cannot hold.
int MXNDArrayGetShape(NDArrayHandle handle, uint32_t *out_dim, const uint32_t **out_pdata);
int MXNDArrayGetShapeEx(NDArrayHandle handle, int *out_dim, const int **out_pdata);
int MXNDArrayGetShapeEx64(NDArrayHandle handle, int *out_dim, const int64_t **out_pdata);
// -1 for an array without elements, as is its storage type. That of a dense one is 0.
int MXNDArrayGetDType(NDArrayHandle handle, int *out_dtype);
int MXNDArrayGetStorageType(NDArrayHandle handle, int *out_storage_type);
int MXNDArrayGetContext(NDArrayHandle handle, int *out_dev_type, int *out_dev_id);
// The row-major elements, which may be read and written for as long as any handle on them lives.
// For a sparse array, its stored values, until it is next written.
int MXNDArrayGetData(NDArrayHandle handle, void **out_pdata);
// A view of all of a dense array, or a copy of a sparse one's values.
int MXNDArrayGetDataNDArray(NDArrayHandle handle, NDArrayHandle *out);
// The dtype, and a copy, of index array `i`: a row_sparse array has its rows (0), and a csr one its
// indptr (0) and its columns (1).
int MXNDArrayGetAuxType(NDArrayHandle handle, uint32_t i, int *out_type);
int MXNDArrayGetAuxType64(NDArrayHandle handle, int64_t i, int *out_type);
int MXNDArrayGetAuxNDArray(NDArrayHandle handle, uint32_t i, NDArrayHandle *out);
int MXNDArrayGetAuxNDArray64(NDArrayHandle handle, int64_t i, NDArrayHandle *out);
// Fails unless a sparse array's values and index arrays fit each other and its shape.
int MXNDArraySyncCheckFormat(NDArrayHandle handle, bool full_check);

// `size` counts elements of the array's dtype, and must be the array's.
int MXNDArraySyncCopyFromCPU(NDArrayHandle handle, const void *data, size_t size);
int MXNDArraySyncCopyToCPU(NDArrayHandle handle, void *data, size_t size);
// If one of the two is sparse, copies its values (`i` is -1) or an index array to or from the
// other. Parts that are given in this way are checked when the array is next used.
int MXNDArraySyncCopyFromNDArray(NDArrayHandle handle_dst, NDArrayHandle handle_src, int i);
// These report, once, a kernel's failure to compute the array, or any array.
int MXNDArrayWaitToRead(NDArrayHandle handle);
int MXNDArrayWaitToWrite(NDArrayHandle handle);
int MXNDArrayWaitAll(void);

// Views along the first axis.
int MXNDArraySlice(NDArrayHandle handle, uint32_t slice_begin, uint32_t slice_end,
                   NDArrayHandle *out);
int MXNDArraySlice64(NDArrayHandle handle, int64_t slice_begin, int64_t slice_end,
                     NDArrayHandle *out);
int MXNDArrayAt(NDArrayHandle handle, uint32_t idx, NDArrayHandle *out);
int MXNDArrayAt64(NDArrayHandle handle, int64_t idx, NDArrayHandle *out);
// Views with another shape, given in the codes of the Reshape operator.
int MXNDArrayReshape(NDArrayHandle handle, int ndim, int *dims, NDArrayHandle *out);
int MXNDArrayReshape64(NDArrayHandle handle, int ndim, dim_t *dims, bool reverse,
                       NDArrayHandle *out);

// Saves atomically. `keys` is NULL for a plain list, which then loads with no names.
int MXNDArraySave(const char *fname, uint32_t num_args, NDArrayHandle *args, const char **keys);
int MXNDArrayLoad(const char *fname, uint32_t *out_size, NDArrayHandle **out_arr,
                  uint32_t *out_name_size, const char ***out_names);
int MXNDArrayLoadFromBuffer(const void *ndarray_buffer, size_t size, uint32_t *out_size,
                            NDArrayHandle **out_arr, uint32_t *out_name_size,
                            const char ***out_names);
// One array as a record of that format.
int MXNDArraySaveRawBytes(NDArrayHandle handle, size_t *out_size, const char **out_buf);
int MXNDArrayLoadFromRawBytes(const void *buf, size_t size, NDArrayHandle *out);

// ---- Elements that are shared with other libraries and processes

// Waits for the elements. The tensor keeps them until its deleter is called.
int MXNDArrayToDLPack(NDArrayHandle handle, DLManagedTensorHandle *out_dlpack);
// An array on the tensor's elements, which must be aligned and row-major without gaps. On success
// the deleter is called when they are no longer used; with `transient_handle`, on a copy of the
// structure, so that the caller's need not last.
int MXNDArrayFromDLPackEx(DLManagedTensorHandle dlpack, bool transient_handle,
                          NDArrayHandle *out_handle);
int MXNDArrayFromDLPack(DLManagedTensorHandle dlpack, NDArrayHandle *out_handle);
int MXNDArrayCallDLPackDeleter(DLManagedTensorHandle dlpack);

// For an array on cpu_shared: this process's id, and a file descriptor that stays the array's.
int MXNDArrayGetSharedMemHandle(NDArrayHandle handle, int *shared_pid, int *shared_id);
// `shared_id` is that descriptor as this process inherited or received it, and alone names the
// memory. On success the new array takes it over, unless it belongs to another array.
int MXNDArrayCreateFromSharedMemEx(int shared_pid, int shared_id, const int *shape, int ndim,
                                   int dtype, NDArrayHandle *out);
int MXNDArrayCreateFromSharedMem(int shared_pid, int shared_id, const uint32_t *shape,
                                 uint32_t ndim, int dtype, NDArrayHandle *out);

// ---- Operators

// These lists and strings are constant. The names include aliases.
int MXListAllOpNames(uint32_t *out_size, const char ***out_array);
int MXSymbolListAtomicSymbolCreators(uint32_t *out_size, AtomicSymbolCreator **out_array);
int MXSymbolGetAtomicSymbolName(AtomicSymbolCreator creator, const char **name);
// The arguments are the inputs and then the parameters. `key_var_num_args` names the parameter
// that counts variadic inputs, or is empty.
int MXSymbolGetAtomicSymbolInfo(AtomicSymbolCreator creator, const char **name,
                                const char **description, uint32_t *num_args,
                                const char ***arg_names, const char ***arg_type_infos,
                                const char ***arg_descriptions, const char **key_var_num_args,
                                const char **return_type DEFAULT(NULL));

// Optional inputs that the parameters rule out are left out. If `*outputs` is NULL it receives new
// arrays; otherwise it lists `*num_outputs` arrays to write into.
int MXImperativeInvoke(AtomicSymbolCreator creator, int num_inputs, NDArrayHandle *inputs,
                       int *num_outputs, NDArrayHandle **outputs, int num_params,
                       const char **param_keys, const char **param_vals);
int MXImperativeInvokeEx(AtomicSymbolCreator creator, int num_inputs, NDArrayHandle *inputs,
                         int *num_outputs, NDArrayHandle **outputs, int num_params,
                         const char **param_keys, const char **param_vals, const int **out_stypes);

// An older way to call three operators, which write into `mutate_vars`.
int MXListFunctions(uint32_t *out_size, FunctionHandle **out_array);
int MXGetFunction(const char *name, FunctionHandle *out);
int MXFuncGetInfo(FunctionHandle fun, const char **name, const char **description,
                  uint32_t *num_args, const char ***arg_names, const char ***arg_type_infos,
                  const char ***arg_descriptions, const char **return_type DEFAULT(NULL));
int MXFuncDescribe(FunctionHandle fun, uint32_t *num_use_vars, uint32_t *num_scalars,
                   uint32_t *num_mutate_vars, int *type_mask);
int MXFuncInvoke(FunctionHandle fun, NDArrayHandle *use_vars, float *scalar_args,
                 NDArrayHandle *mutate_vars);
int MXFuncInvokeEx(FunctionHandle fun, NDArrayHandle *use_vars, float *scalar_args,
                   NDArrayHandle *mutate_vars, int num_params, char **param_keys,
                   char **param_vals);

// ---- Autograd

typedef int (*MXGenericCallback)(void);
struct MXCallbackList {
  int num_callbacks;
  int (**callbacks)(void);
  void **contexts;
};

// The places in a function's MXCallbackList. Both callbacks return 0 for a failure.
enum CustomFunctionCallbacks { kCustomFunctionBackward, kCustomFunctionDelete };
// `arrays` has the outputs' gradients and then the inputs', to be written. The callback frees them.
typedef int (*CustomFunctionBwdFunc)(int num_ograds, int num_igrads, void **arrays, const int *reqs,
                                     int is_train, void *state);
typedef int (*CustomFunctionDelFunc)(void *state);

// The modes of the calling thread.
int MXAutogradSetIsRecording(int is_recording, int *prev);
int MXAutogradSetIsTraining(int is_training, int *prev);
int MXAutogradIsRecording(bool *curr);
int MXAutogradIsTraining(bool *curr);

int MXAutogradMarkVariables(uint32_t num_var, NDArrayHandle *var_handles, uint32_t *reqs_array,
                            NDArrayHandle *grad_handles);
// NULL for an array that is not a variable.
int MXNDArrayGetGrad(NDArrayHandle handle, NDArrayHandle *out);
// Whether a backward pass has written a variable's gradient since this was cleared.
int MXNDArrayGetGradState(NDArrayHandle handle, int *out);
int MXNDArraySetGradState(NDArrayHandle handle, int state);

// Fill the gradients of marked variables. A head gradient that is NULL, as the list may be, is
// ones.
int MXAutogradComputeGradient(uint32_t num_output, NDArrayHandle *output_handles);
int MXAutogradBackward(uint32_t num_output, NDArrayHandle *output_handles,
                       NDArrayHandle *ograd_handles, int retain_graph);
// With variables, gives their gradients as new arrays instead; `create_graph` records those.
int MXAutogradBackwardEx(uint32_t num_output, NDArrayHandle *output_handles,
                         NDArrayHandle *ograd_handles, uint32_t num_variables,
                         NDArrayHandle *var_handles, int retain_graph, int create_graph,
                         int is_train, NDArrayHandle **grad_handles, int **grad_stypes);
// The recorded computation of an array.
int MXAutogradGetSymbol(NDArrayHandle handle, SymbolHandle *out);
// Records that the outputs were computed from the inputs, with a gradient that a callback gives.
int MXCustomFunctionRecord(int num_inputs, NDArrayHandle *inputs, int num_outputs,
                           NDArrayHandle *outputs, struct MXCallbackList *callbacks);

// ---- Custom operators, which the operator "Custom" finds by its parameter op_type

// Every callback returns 0 for a failure, and gets as `state` the context at its own place in the
// list. What it hands back need last only until it is next called. "Tensors" are the arguments,
// then the outputs, then the auxiliary states.

// The places in the list that describes an operator. The last three are optional.
enum CustomOpPropCallbacks {
  kCustomOpPropDelete,
  kCustomOpPropListArguments,
  kCustomOpPropListOutputs,
  kCustomOpPropListAuxiliaryStates,
  kCustomOpPropInferShape,
  kCustomOpPropDeclareBackwardDependency,
  kCustomOpPropCreateOperator,
  kCustomOpPropInferType,
  kCustomOpPropInferStorageType,
  kCustomOpPropBackwardInferStorageType
};
// The places in the list that CustomOpCreateFunc fills.
enum CustomOpCallbacks { kCustomOpDelete, kCustomOpForward, kCustomOpBackward };

// Fills `callbacks` for the parameters of one node or call.
typedef int (*CustomOpPropCreator)(const char *op_type, int num_kwargs, const char **keys,
                                   const char **values, struct MXCallbackList *callbacks);
typedef int (*CustomOpDelFunc)(void *state);
// Gives a list of names that ends with NULL.
typedef int (*CustomOpListFunc)(char ***names, void *state);
// These are shown what is known of the arguments, and fill in all the tensors.
typedef int (*CustomOpInferShapeFunc)(int num_tensors, int *ndims, int **shapes, void *state);
typedef int (*CustomOpInferTypeFunc)(int num_tensors, int *types, void *state);
typedef int (*CustomOpInferStorageTypeFunc)(int num_tensors, int *stypes, void *state);
// The tags are those of CustomOpFBFunc.
typedef int (*CustomOpBackwardInferStorageTypeFunc)(int num_tensors, int *stypes, int *tags,
                                                    void *state);
// Picks, from the ids in the three lists, the arrays that the backward callback needs.
typedef int (*CustomOpBwdDepFunc)(const int *out_grad, const int *in_data, const int *out_data,
                                  int *num_deps, int **rdeps, void *state);
// Makes an instance for inputs of these shapes and dtypes, on a device such as "cpu(0)".
typedef int (*CustomOpCreateFunc)(const char *ctx, int num_inputs, unsigned **shapes,
                                  const int *ndims, const int *dtypes,
                                  struct MXCallbackList *callbacks, void *state);
// Each array is tagged as an argument (0), an output (1), an argument's gradient (2), an output's
// gradient (3) or an auxiliary state (4). `reqs` has a request for each array that is to be
// written. The callback frees the handles.
typedef int (*CustomOpFBFunc)(int size, void **ptrs, int *tags, const int *reqs, int is_train,
                              void *state);

// Replaces any operator of that type.
int MXCustomOpRegister(const char *op_type, CustomOpPropCreator creator);

// ---- Symbols

int MXSymbolCreateVariable(const char *name, SymbolHandle *out);
// An operator with its parameters, which MXSymbolCompose gives a name and inputs.
int MXSymbolCreateAtomicSymbol(AtomicSymbolCreator creator, uint32_t num_param, const char **keys,
                               const char **vals, SymbolHandle *out);
// The same, from the node of a symbol.
int MXGenAtomicSymbolFromSymbol(SymbolHandle sym_handle, SymbolHandle *ret_sym_handle);
// Changes `sym`. An atomic symbol takes `args` as its inputs, and makes variables for the rest. In
// any other they replace variables. With `keys` NULL they are in order. `name` may be NULL.
int MXSymbolCompose(SymbolHandle sym, const char *name, uint32_t num_args, const char **keys,
                    SymbolHandle *args);
int MXSymbolCreateGroup(uint32_t num_symbols, SymbolHandle *symbols, SymbolHandle *out);
int MXSymbolFree(SymbolHandle symbol);
// With new nodes, and with the same nodes.
int MXSymbolCopy(SymbolHandle symbol, SymbolHandle *out);
int MXShallowCopySymbol(SymbolHandle src, SymbolHandle *out);
int MXSymbolRemoveAmpCast(SymbolHandle sym_handle, SymbolHandle *ret_sym_handle);
// A copy with the casts of mixed precision: docs/mixed_precision.md. Conditional operator `i` runs
// in float32 for the values from ind_ptr[i] up to ind_ptr[i + 1]. `arg_type_data` has the dtypes of
// `arg_names`. Each model parameter's __dtype__ then states the dtype that it needs.
int MXReducePrecisionSymbol(SymbolHandle sym_handle, SymbolHandle *ret_sym_handle,
                            uint32_t num_args, const int *arg_type_data, uint32_t num_ind_ptr,
                            const int *ind_ptr, const int *target_dtype, int cast_optional_params,
                            uint32_t num_target_dtype_op_names, uint32_t num_fp32_op_names,
                            uint32_t num_widest_dtype_op_names,
                            uint32_t num_conditional_fp32_op_names, uint32_t num_excluded_symbols,
                            uint32_t num_model_params, const char **target_dtype_op_names,
                            const char **fp32_op_names, const char **widest_dtype_op_names,
                            const char **conditional_fp32_op_names, const char **excluded_symbols,
                            const char **conditional_param_names,
                            const char **conditional_param_vals, const char **model_param_names,
                            const char **arg_names);
// Always fails, as in 1.9.1.
int MXSymbolGrad(SymbolHandle sym, uint32_t num_wrt, const char **wrt, SymbolHandle *out);

int MXSymbolCreateFromFile(const char *fname, SymbolHandle *out);
int MXSymbolCreateFromJSON(const char *json, SymbolHandle *out);
int MXSymbolSaveToFile(SymbolHandle symbol, const char *fname);
int MXSymbolSaveToJSON(SymbolHandle symbol, const char **out_json);
// A listing of the nodes, for people.
int MXSymbolPrint(SymbolHandle symbol, const char **out_str);

int MXSymbolGetOutput(SymbolHandle symbol, uint32_t index, SymbolHandle *out);
// Groups of the outputs of all nodes, and of the inputs of the last.
int MXSymbolGetInternals(SymbolHandle symbol, SymbolHandle *out);
int MXSymbolGetChildren(SymbolHandle symbol, SymbolHandle *out);
// A symbol for each variable.
int MXSymbolGetInputSymbols(SymbolHandle sym, SymbolHandle **inputs, int *input_size);
// Cuts `sym` off from the nodes whose __subgraph_name__ is not that of its first output: variables
// take their places. Gives a symbol for each value that was cut off.
int MXSymbolCutSubgraph(SymbolHandle sym, SymbolHandle **inputs, int *input_size);
int MXSymbolGetNumOutputs(SymbolHandle symbol, uint32_t *output_count);
int MXSymbolListOutputs(SymbolHandle symbol, uint32_t *out_size, const char ***out_str_array);
int MXSymbolListArguments(SymbolHandle symbol, uint32_t *out_size, const char ***out_str_array);
int MXSymbolListAuxiliaryStates(SymbolHandle symbol, uint32_t *out_size,
                                const char ***out_str_array);

// `*success` is 0 where there is no such value.
int MXSymbolGetName(SymbolHandle symbol, const char **out, int *success);
int MXSymbolGetAttr(SymbolHandle symbol, const char *key, const char **out, int *success);
// An operator's parameters cannot be set.
int MXSymbolSetAttr(SymbolHandle symbol, const char *key, const char *value);
// `*out_size` pairs of key and value: of all nodes, with keys NODE$KEY, and of the last node.
int MXSymbolListAttr(SymbolHandle symbol, uint32_t *out_size, const char ***out);
int MXSymbolListAttrShallow(SymbolHandle symbol, uint32_t *out_size, const char ***out);

// Shape i of those given is arg_shape_data[arg_ind_ptr[i]] up to [arg_ind_ptr[i + 1]]. With `keys`
// NULL they are in the order of the arguments. Gives the shapes of the arguments, the outputs and
// the auxiliary states. An unknown size is 0, or -1 under NumPy's shape rules.
int MXSymbolInferShape(SymbolHandle sym, uint32_t num_args, const char **keys,
                       const uint32_t *arg_ind_ptr, const uint32_t *arg_shape_data,
                       uint32_t *in_shape_size, const uint32_t **in_shape_ndim,
                       const uint32_t ***in_shape_data, uint32_t *out_shape_size,
                       const uint32_t **out_shape_ndim, const uint32_t ***out_shape_data,
                       uint32_t *aux_shape_size, const uint32_t **aux_shape_ndim,
                       const uint32_t ***aux_shape_data, int *complete);
int MXSymbolInferShapeEx(SymbolHandle sym, uint32_t num_args, const char **keys,
                         const uint32_t *arg_ind_ptr, const int *arg_shape_data,
                         uint32_t *in_shape_size, const int **in_shape_ndim,
                         const int ***in_shape_data, uint32_t *out_shape_size,
                         const int **out_shape_ndim, const int ***out_shape_data,
                         uint32_t *aux_shape_size, const int **aux_shape_ndim,
                         const int ***aux_shape_data, int *complete);
int MXSymbolInferShapeEx64(SymbolHandle sym, uint32_t num_args, const char **keys,
                           const int64_t *arg_ind_ptr, const int64_t *arg_shape_data,
                           size_t *in_shape_size, const int **in_shape_ndim,
                           const int64_t ***in_shape_data, size_t *out_shape_size,
                           const int **out_shape_ndim, const int64_t ***out_shape_data,
                           size_t *aux_shape_size, const int **aux_shape_ndim,
                           const int64_t ***aux_shape_data, int *complete);
// The same, but `*complete` is always 1.
int MXSymbolInferShapePartial(SymbolHandle sym, uint32_t num_args, const char **keys,
                              const uint32_t *arg_ind_ptr, const uint32_t *arg_shape_data,
                              uint32_t *in_shape_size, const uint32_t **in_shape_ndim,
                              const uint32_t ***in_shape_data, uint32_t *out_shape_size,
                              const uint32_t **out_shape_ndim, const uint32_t ***out_shape_data,
                              uint32_t *aux_shape_size, const uint32_t **aux_shape_ndim,
                              const uint32_t ***aux_shape_data, int *complete);
int MXSymbolInferShapePartialEx(SymbolHandle sym, uint32_t num_args, const char **keys,
                                const uint32_t *arg_ind_ptr, const int *arg_shape_data,
                                uint32_t *in_shape_size, const int **in_shape_ndim,
                                const int ***in_shape_data, uint32_t *out_shape_size,
                                const int **out_shape_ndim, const int ***out_shape_data,
                                uint32_t *aux_shape_size, const int **aux_shape_ndim,
                                const int ***aux_shape_data, int *complete);
int MXSymbolInferShapePartialEx64(SymbolHandle sym, uint32_t num_args, const char **keys,
                                  const int64_t *arg_ind_ptr, const int64_t *arg_shape_data,
                                  size_t *in_shape_size, const int **in_shape_ndim,
                                  const int64_t ***in_shape_data, size_t *out_shape_size,
                                  const int **out_shape_ndim, const int64_t ***out_shape_data,
                                  size_t *aux_shape_size, const int **aux_shape_ndim,
                                  const int64_t ***aux_shape_data, int *complete);
// The same for dtypes, where unknown is -1.
int MXSymbolInferType(SymbolHandle sym, uint32_t num_args, const char **keys,
                      const int *arg_type_data, uint32_t *in_type_size, const int **in_type_data,
                      uint32_t *out_type_size, const int **out_type_data, uint32_t *aux_type_size,
                      const int **aux_type_data, int *complete);
int MXSymbolInferTypePartial(SymbolHandle sym, uint32_t num_args, const char **keys,
                             const int *arg_type_data, uint32_t *in_type_size,
                             const int **in_type_data, uint32_t *out_type_size,
                             const int **out_type_data, uint32_t *aux_type_size,
                             const int **aux_type_data, int *complete);

// ---- Quantizing and partitioning graphs

// A copy that computes in 8 bits, and the names of the outputs whose ranges are to be calibrated.
// The offline parameters are read already quantized. `quantized_dtype` is "auto", "int8" or
// "uint8", the mode "smart" or "full", and the granularity "tensor-wise" or "channel-wise".
int MXQuantizeSymbol(SymbolHandle sym_handle, SymbolHandle *ret_sym_handle, const int *dev_type,
                     uint32_t num_excluded_sym_names, const char **excluded_sym_names,
                     uint32_t num_excluded_op_names, const char **excluded_op_names,
                     uint32_t num_offline, const char **offline_params, const char *quantized_dtype,
                     bool calib_quantize, const char *quantize_mode,
                     const char *quantize_granularity, uint32_t *out_num_calib_names,
                     const char ***out_calib_names);
// A copy in which those outputs have fixed ranges.
int MXSetCalibTableToQuantizedSymbol(SymbolHandle qsym_handle, uint32_t num_layers,
                                     const char **layer_names, const float *low_quantiles,
                                     const float *high_quantiles, SymbolHandle *ret_sym_handle);
// A copy in which the backend has grouped nodes into subgraphs.
int MXGenBackendSubgraph(SymbolHandle sym_handle, const char *backend,
                         SymbolHandle *ret_sym_handle);
// The same, with options, and with arrays or descriptions of the inputs. It also gives the
// arguments and auxiliary states that the backend has added.
int MXOptimizeForBackend(
    SymbolHandle sym_handle, const char *backend_name, int dev_type, SymbolHandle *ret_sym_handle,
    mx_uint args_len, NDArrayHandle *in_args_handle, mx_uint aux_len, NDArrayHandle *in_aux_handle,
    mx_uint num_options, const char **keys, const char **vals, uint32_t num_input_shapes,
    const char **input_shape_names, const int64_t *input_shape_data,
    const uint32_t *input_shape_idx, uint32_t num_input_dtypes, const char **input_dtype_names,
    const int *input_dtypes, uint32_t num_input_stypes, const char **input_stype_names,
    const int *input_stypes, bool skip_infer, int *new_args_cnt, NDArrayHandle **new_args_handle,
    char ***new_arg_names_handle, int *new_aux_cnt, NDArrayHandle **new_aux_handle,
    char ***new_aux_names_handle);

// ---- CachedOp: a graph that is called like an operator, from any number of threads

// The callback frees the array.
typedef void (*CachedOpMonitorCallback)(const char *name, const char *op_name, NDArrayHandle array);

// The flags are tuning hints. Every CachedOp is thread-safe.
int MXCreateCachedOp(SymbolHandle handle, CachedOpHandle *out);
int MXCreateCachedOpEx(SymbolHandle handle, int num_flags, const char **keys, const char **vals,
                       CachedOpHandle *out);
int MXCreateCachedOpEX(SymbolHandle handle, int num_flags, const char **keys, const char **vals,
                       CachedOpHandle *out, bool thread_safe DEFAULT(false));
int MXFreeCachedOp(CachedOpHandle handle);
// Takes an array for each variable, in the order of NNSymbolListInputNames. The outputs are as for
// MXImperativeInvoke.
int MXInvokeCachedOp(CachedOpHandle handle, int num_inputs, NDArrayHandle *inputs, int *num_outputs,
                     NDArrayHandle **outputs);
int MXInvokeCachedOpEx(CachedOpHandle handle, int num_inputs, NDArrayHandle *inputs,
                       int *num_outputs, NDArrayHandle **outputs, const int **out_stypes);
// Shows the outputs of each node, and with `monitor_all` its inputs. NULL removes the callback.
int MXCachedOpRegisterOpHook(NDArrayHandle handle, CachedOpMonitorCallback callback,
                             bool monitor_all);

// ---- Executors: a graph bound to arrays, for one thread at a time

// The callback frees the array.
typedef void (*ExecutorMonitorCallback)(const char *name, NDArrayHandle array, void *context);

// The first three lists have an item for each argument; a gradient may be NULL. The map places the
// nodes of each ctx_group. Here `shared_exec` is only a hint.
int MXExecutorBind(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t len,
                   NDArrayHandle *in_args, NDArrayHandle *arg_grad_store, uint32_t *grad_req_type,
                   uint32_t aux_states_len, NDArrayHandle *aux_states, ExecutorHandle *out);
int MXExecutorBindX(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_map_keys,
                    const char **map_keys, const int *map_dev_types, const int *map_dev_ids,
                    uint32_t len, NDArrayHandle *in_args, NDArrayHandle *arg_grad_store,
                    uint32_t *grad_req_type, uint32_t aux_states_len, NDArrayHandle *aux_states,
                    ExecutorHandle *out);
int MXExecutorBindEX(SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_map_keys,
                     const char **map_keys, const int *map_dev_types, const int *map_dev_ids,
                     uint32_t len, NDArrayHandle *in_args, NDArrayHandle *arg_grad_store,
                     uint32_t *grad_req_type, uint32_t aux_states_len, NDArrayHandle *aux_states,
                     ExecutorHandle shared_exec, ExecutorHandle *out);

// Makes the arrays too, full of zeros. The requests are "null", "write" or "add": one for all (no
// names, length 0), one for each argument (no names), or by name.
// Unless `*shared_buffer_len` is -1, the shared arguments and the auxiliary states are those of
// `shared_exec_handle`, other arrays reuse the buffer's memory, and the updated buffer is returned.
int MXExecutorSimpleBind(
    SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_g2c_keys,
    const char **g2c_keys, const int *g2c_dev_types, const int *g2c_dev_ids,
    uint32_t provided_grad_req_list_len, const char **provided_grad_req_names,
    const char **provided_grad_req_types, uint32_t num_provided_arg_shapes,
    const char **provided_arg_shape_names, const uint32_t *provided_arg_shape_data,
    const uint32_t *provided_arg_shape_idx, uint32_t num_provided_arg_dtypes,
    const char **provided_arg_dtype_names, const int *provided_arg_dtypes,
    uint32_t num_provided_arg_stypes, const char **provided_arg_stype_names,
    const int *provided_arg_stypes, uint32_t num_shared_arg_names,
    const char **shared_arg_name_list, int *shared_buffer_len, const char **shared_buffer_name_list,
    NDArrayHandle *shared_buffer_handle_list, const char ***updated_shared_buffer_name_list,
    NDArrayHandle **updated_shared_buffer_handle_list, uint32_t *num_in_args,
    NDArrayHandle **in_args, NDArrayHandle **arg_grads, uint32_t *num_aux_states,
    NDArrayHandle **aux_states, ExecutorHandle shared_exec_handle, ExecutorHandle *out);
int MXExecutorSimpleBindEx(
    SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_g2c_keys,
    const char **g2c_keys, const int *g2c_dev_types, const int *g2c_dev_ids,
    uint32_t provided_grad_req_list_len, const char **provided_grad_req_names,
    const char **provided_grad_req_types, uint32_t num_provided_arg_shapes,
    const char **provided_arg_shape_names, const int *provided_arg_shape_data,
    const uint32_t *provided_arg_shape_idx, uint32_t num_provided_arg_dtypes,
    const char **provided_arg_dtype_names, const int *provided_arg_dtypes,
    uint32_t num_provided_arg_stypes, const char **provided_arg_stype_names,
    const int *provided_arg_stypes, uint32_t num_shared_arg_names,
    const char **shared_arg_name_list, int *shared_buffer_len, const char **shared_buffer_name_list,
    NDArrayHandle *shared_buffer_handle_list, const char ***updated_shared_buffer_name_list,
    NDArrayHandle **updated_shared_buffer_handle_list, uint32_t *num_in_args,
    NDArrayHandle **in_args, NDArrayHandle **arg_grads, uint32_t *num_aux_states,
    NDArrayHandle **aux_states, ExecutorHandle shared_exec_handle, ExecutorHandle *out);
int MXExecutorSimpleBindEx64(
    SymbolHandle symbol_handle, int dev_type, int dev_id, uint32_t num_g2c_keys,
    const char **g2c_keys, const int *g2c_dev_types, const int *g2c_dev_ids,
    uint32_t provided_grad_req_list_len, const char **provided_grad_req_names,
    const char **provided_grad_req_types, uint32_t num_provided_arg_shapes,
    const char **provided_arg_shape_names, const int64_t *provided_arg_shape_data,
    const uint32_t *provided_arg_shape_idx, uint32_t num_provided_arg_dtypes,
    const char **provided_arg_dtype_names, const int *provided_arg_dtypes,
    uint32_t num_provided_arg_stypes, const char **provided_arg_stype_names,
    const int *provided_arg_stypes, uint32_t num_shared_arg_names,
    const char **shared_arg_name_list, int *shared_buffer_len, const char **shared_buffer_name_list,
    NDArrayHandle *shared_buffer_handle_list, const char ***updated_shared_buffer_name_list,
    NDArrayHandle **updated_shared_buffer_handle_list, uint32_t *num_in_args,
    NDArrayHandle **in_args, NDArrayHandle **arg_grads, uint32_t *num_aux_states,
    NDArrayHandle **aux_states, ExecutorHandle shared_exec_handle, ExecutorHandle *out);

// A new executor like `shared_exec`, on the same devices, for other shapes. It shares the arrays
// that are large enough, and the old one stays usable.
int MXExecutorReshape(int partial_shaping, int allow_up_sizing, int dev_type, int dev_id,
                      uint32_t num_map_keys, const char **map_keys, const int *map_dev_types,
                      const int *map_dev_ids, uint32_t num_provided_arg_shapes,
                      const char **provided_arg_shape_names,
                      const uint32_t *provided_arg_shape_data,
                      const uint32_t *provided_arg_shape_idx, uint32_t *num_in_args,
                      NDArrayHandle **in_args, NDArrayHandle **arg_grads, uint32_t *num_aux_states,
                      NDArrayHandle **aux_states, ExecutorHandle shared_exec, ExecutorHandle *out);
int MXExecutorReshapeEx(int partial_shaping, int allow_up_sizing, int dev_type, int dev_id,
                        uint32_t num_map_keys, const char **map_keys, const int *map_dev_types,
                        const int *map_dev_ids, uint32_t num_provided_arg_shapes,
                        const char **provided_arg_shape_names, const int *provided_arg_shape_data,
                        const uint32_t *provided_arg_shape_idx, uint32_t *num_in_args,
                        NDArrayHandle **in_args, NDArrayHandle **arg_grads,
                        uint32_t *num_aux_states, NDArrayHandle **aux_states,
                        ExecutorHandle shared_exec, ExecutorHandle *out);
int MXExecutorFree(ExecutorHandle handle);

int MXExecutorForward(ExecutorHandle handle, int is_train);
// Differentiates the latest forward pass, in that pass's mode. A missing head gradient is ones.
int MXExecutorBackward(ExecutorHandle handle, uint32_t len, NDArrayHandle *head_grads);
// Unless `is_train`, batch norms count as using their moving statistics even after a training pass.
int MXExecutorBackwardEx(ExecutorHandle handle, uint32_t len, NDArrayHandle *head_grads,
                         int is_train);
// Later passes write into these arrays, unless a shape depends on the data.
int MXExecutorOutputs(ExecutorHandle handle, uint32_t *out_size, NDArrayHandle **out);
// The plan's steps and memory, for people.
int MXExecutorPrint(ExecutorHandle handle, const char **out_str);
// The graph that was bound.
int MXExecutorGetOptimizedSymbol(ExecutorHandle handle, SymbolHandle *out);
// Shows the outputs of each node, and with `monitor_all` its inputs. NULL removes the callback.
int MXExecutorSetMonitorCallback(ExecutorHandle handle, ExecutorMonitorCallback callback,
                                 void *callback_handle);
int MXExecutorSetMonitorCallbackEX(ExecutorHandle handle, ExecutorMonitorCallback callback,
                                   void *callback_handle, bool monitor_all);

// ---- KVStore

// Update `local` from `recv`, and free both handles.
typedef void(MXKVStoreUpdater)(int key, NDArrayHandle recv, NDArrayHandle local, void *handle);
typedef void(MXKVStoreStrUpdater)(const char *key, NDArrayHandle recv, NDArrayHandle local,
                                  void *handle);

// The keys of a store are all numbers, or, with the Ex functions, all strings. Priorities are
// hints.
int MXKVStoreCreate(const char *type, KVStoreHandle *out);
int MXKVStoreFree(KVStoreHandle handle);
int MXKVStoreInit(KVStoreHandle handle, uint32_t num, const int *keys, NDArrayHandle *vals);
int MXKVStoreInitEx(KVStoreHandle handle, uint32_t num, const char **keys, NDArrayHandle *vals);
// Sums the values of each key. The updater is given the sum; without one it replaces what is
// stored.
int MXKVStorePush(KVStoreHandle handle, uint32_t num, const int *keys, NDArrayHandle *vals,
                  int priority);
int MXKVStorePushEx(KVStoreHandle handle, uint32_t num, const char **keys, NDArrayHandle *vals,
                    int priority);
// A pull leaves sparse arrays as they are, unless `ignore_sparse` is false.
int MXKVStorePull(KVStoreHandle handle, uint32_t num, const int *keys, NDArrayHandle *vals,
                  int priority);
int MXKVStorePullEx(KVStoreHandle handle, uint32_t num, const char **keys, NDArrayHandle *vals,
                    int priority);
int MXKVStorePullWithSparse(KVStoreHandle handle, uint32_t num, const int *keys,
                            NDArrayHandle *vals, int priority, bool ignore_sparse);
int MXKVStorePullWithSparseEx(KVStoreHandle handle, uint32_t num, const char **keys,
                              NDArrayHandle *vals, int priority, bool ignore_sparse);
// Leaves in each row_sparse array just the stored rows that are listed for it.
int MXKVStorePullRowSparse(KVStoreHandle handle, uint32_t num, const int *keys, NDArrayHandle *vals,
                           const NDArrayHandle *row_ids, int priority);
int MXKVStorePullRowSparseEx(KVStoreHandle handle, uint32_t num, const char **keys,
                             NDArrayHandle *vals, const NDArrayHandle *row_ids, int priority);
// A push and then a pull.
int MXKVStorePushPull(KVStoreHandle handle, mx_uint vnum, const int *vkeys, mx_uint onum,
                      const int *okeys, NDArrayHandle *vals, NDArrayHandle *outs, int priority);
int MXKVStorePushPullEx(KVStoreHandle handle, mx_uint vnum, const char **vkeys, mx_uint onum,
                        const char **okeys, NDArrayHandle *vals, NDArrayHandle *outs, int priority);
// An init and then a pull.
int MXKVStoreBroadcast(KVStoreHandle handle, mx_uint vnum, const int *vkeys, mx_uint onum,
                       const int *okeys, NDArrayHandle *vals, NDArrayHandle *outs, int priority);
int MXKVStoreBroadcastEx(KVStoreHandle handle, mx_uint vnum, const char **vkeys, mx_uint onum,
                         const char **okeys, NDArrayHandle *vals, NDArrayHandle *outs,
                         int priority);
int MXKVStoreSetUpdater(KVStoreHandle handle, MXKVStoreUpdater updater, void *updater_handle);
int MXKVStoreSetUpdaterEx(KVStoreHandle handle, MXKVStoreUpdater updater,
                          MXKVStoreStrUpdater str_updater, void *updater_handle);
int MXKVStoreSetGradientCompression(KVStoreHandle handle, uint32_t num_params, const char **keys,
                                    const char **vals);
int MXKVStoreGetType(KVStoreHandle handle, const char **type);
int MXKVStoreGetRank(KVStoreHandle handle, int *ret);
int MXKVStoreGetGroupSize(KVStoreHandle handle, int *ret);
int MXKVStoreBarrier(KVStoreHandle handle);
// Several workers always wait for each other at exit, and refuse 0.
int MXKVStoreSetBarrierBeforeExit(KVStoreHandle handle, int barrier_before_exit);
// Counts the workers that do not answer in time. A `node_id` of 4 asks them all.
int MXKVStoreGetNumDeadNode(KVStoreHandle handle, int node_id, int *number,
                            int timeout_sec DEFAULT(60));
// A process is a worker unless DMLC_ROLE says otherwise.
int MXKVStoreIsWorkerNode(int *ret);
int MXKVStoreIsServerNode(int *ret);
int MXKVStoreIsSchedulerNode(int *ret);
// There are no parameter servers, so these three fail and say so.
typedef void(MXKVStoreServerController)(int head, const char *body, void *controller_handle);
int MXInitPSEnv(uint32_t num_vars, const char **keys, const char **vals);
int MXKVStoreRunServer(KVStoreHandle handle, MXKVStoreServerController controller,
                       void *controller_handle);
int MXKVStoreSendCommmandToServers(KVStoreHandle handle, int cmd_id, const char *cmd_body);

// ---- Data iterators

// The list and the descriptions are constant.
int MXListDataIters(uint32_t *out_size, DataIterCreator **out_array);
int MXDataIterGetIterInfo(DataIterCreator creator, const char **name, const char **description,
                          uint32_t *num_args, const char ***arg_names, const char ***arg_type_infos,
                          const char ***arg_descriptions);
// Starts to read in the background, and waits for the first batch.
int MXDataIterCreateIter(DataIterCreator creator, uint32_t num_param, const char **keys,
                         const char **vals, DataIterHandle *out);
int MXDataIterFree(DataIterHandle handle);
// Starts the next epoch.
int MXDataIterBeforeFirst(DataIterHandle handle);
// Moves to the next batch, and gives 1; or 0 at the end of the epoch.
int MXDataIterNext(DataIterHandle handle, int *out);
// The batch's arrays, which stay as they are when the iterator moves on.
int MXDataIterGetData(DataIterHandle handle, NDArrayHandle *out);
int MXDataIterGetLabel(DataIterHandle handle, NDArrayHandle *out);
// The row number or id of each of its samples, and how many at the end only fill it up.
int MXDataIterGetIndex(DataIterHandle handle, uint64_t **out_index, uint64_t *out_size);
int MXDataIterGetPadNum(DataIterHandle handle, int *pad);

// ---- RecordIO

// Replaces the file.
int MXRecordIOWriterCreate(const char *uri, RecordIOHandle *out);
int MXRecordIOWriterFree(RecordIOHandle handle);
int MXRecordIOWriterWriteRecord(RecordIOHandle handle, const char *buf, size_t size);
// The offset of the next record.
int MXRecordIOWriterTell(RecordIOHandle handle, size_t *pos);
int MXRecordIOReaderCreate(const char *uri, RecordIOHandle *out);
int MXRecordIOReaderFree(RecordIOHandle handle);
// Lends the next record until the reader's next use. At the end `*buf` is NULL.
int MXRecordIOReaderReadRecord(RecordIOHandle handle, char const **buf, size_t *size);
int MXRecordIOReaderSeek(RecordIOHandle handle, size_t pos);
int MXRecordIOReaderTell(RecordIOHandle handle, size_t *pos);

// ---- Engine

typedef const void *ContextHandle; // points to a device's type and id, two ints
typedef const void *EngineFnPropertyHandle;
typedef void *EngineVarHandle;
// `run_context` and `on_complete` have the layouts of MXNet's RunContext and CallbackOnComplete.
typedef void (*EngineAsyncFunc)(void *run_context, void *on_complete, void *param);
typedef void (*EngineSyncFunc)(void *run_context, void *param);
typedef void (*EngineFuncParamDeleter)(void *param);

// A hint, kept for each thread.
int MXEngineSetBulkSize(int bulk_size, int *prev_bulk_size);
// Each runs the function at once, waits until it completes, and calls `deleter` unless it is NULL.
int MXEnginePushSync(EngineSyncFunc sync_func, void *func_param, EngineFuncParamDeleter deleter,
                     ContextHandle ctx_handle, EngineVarHandle const_vars_handle,
                     int num_const_vars, EngineVarHandle mutable_vars_handle, int num_mutable_vars,
                     EngineFnPropertyHandle prop_handle DEFAULT(NULL), int priority DEFAULT(0),
                     const char *opr_name DEFAULT(NULL));
int MXEnginePushAsync(EngineAsyncFunc async_func, void *func_param, EngineFuncParamDeleter deleter,
                      ContextHandle ctx_handle, EngineVarHandle const_vars_handle,
                      int num_const_vars, EngineVarHandle mutable_vars_handle, int num_mutable_vars,
                      EngineFnPropertyHandle prop_handle DEFAULT(NULL), int priority DEFAULT(0),
                      const char *opr_name DEFAULT(NULL), bool wait DEFAULT(false));
int MXEnginePushSyncND(EngineSyncFunc sync_func, void *func_param, EngineFuncParamDeleter deleter,
                       ContextHandle ctx_handle, NDArrayHandle *const_nds_handle, int num_const_nds,
                       NDArrayHandle *mutable_nds_handle, int num_mutable_nds,
                       EngineFnPropertyHandle prop_handle DEFAULT(NULL), int priority DEFAULT(0),
                       const char *opr_name DEFAULT(NULL));
int MXEnginePushAsyncND(EngineAsyncFunc async_func, void *func_param,
                        EngineFuncParamDeleter deleter, ContextHandle ctx_handle,
                        NDArrayHandle *const_nds_handle, int num_const_nds,
                        NDArrayHandle *mutable_nds_handle, int num_mutable_nds,
                        EngineFnPropertyHandle prop_handle DEFAULT(NULL), int priority DEFAULT(0),
                        const char *opr_name DEFAULT(NULL), bool wait DEFAULT(false));

// Kernels in CUDA C++, compiled at run time. An item of `args` is an NDArrayHandle or the address
// of a number.
int MXRtcCudaModuleCreate(const char *source, int num_options, const char **options,
                          int num_exports, const char **exports, CudaModuleHandle *out);
int MXRtcCudaModuleFree(CudaModuleHandle handle);
int MXRtcCudaKernelCreate(CudaModuleHandle handle, const char *name, int num_args, int *is_ndarray,
                          int *is_const, int *arg_types, CudaKernelHandle *out);
int MXRtcCudaKernelFree(CudaKernelHandle handle);
int MXRtcCudaKernelCall(CudaKernelHandle handle, int dev_id, void **args, uint32_t grid_dim_x,
                        uint32_t grid_dim_y, uint32_t grid_dim_z, uint32_t block_dim_x,
                        uint32_t block_dim_y, uint32_t block_dim_z, uint32_t shared_mem);

// ---- These always fail, and say why

// Plug-ins are compiled against MXNet's C++ classes.
int MXLoadLib(const char *path, unsigned verbose);

typedef struct ConfigSpaces {
  int spaces_size;
  char **spaces_key;
  struct ConfigSpace *spaces_val;
} ConfigSpaces;
int MXLoadTVMOp(const char *libpath);
int MXLoadTVMConfig(ConfigSpaces config);

// The forerunners of MXRtcCuda*, which 1.9.1 refuses too.
int MXRtcCreate(char *name, uint32_t num_input, uint32_t num_output, char **input_names,
                char **output_names, NDArrayHandle *inputs, NDArrayHandle *outputs, char *kernel,
                RtcHandle *out);
int MXRtcPush(RtcHandle handle, uint32_t num_input, uint32_t num_output, NDArrayHandle *inputs,
              NDArrayHandle *outputs, uint32_t gridDimX, uint32_t gridDimY, uint32_t gridDimZ,
              uint32_t blockDimX, uint32_t blockDimY, uint32_t blockDimZ);
int MXRtcFree(RtcHandle handle);

#ifdef __cplusplus
}
#endif
