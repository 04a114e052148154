// MXNet's API for running a saved model, binary-compatible with 1.9.1.
//
// A function returns 0, or -1 with the cause in MXGetLastError(). Arguments are borrowed. One
// thread at a time may use a predictor; predictors that share weights may run at once.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MXNET_DLL

typedef uint32_t mx_uint;
typedef float mx_float;
typedef void *PredictorHandle;
typedef void *NDListHandle;
typedef void *NDArrayHandle;

// The callback frees the array, with MXNDArrayFree.
typedef void (*PredMonitorCallback)(const char *name, NDArrayHandle array, void *context);

// The message of this thread's latest failure.
const char *MXGetLastError(void);

// Takes the contents of a -symbol.json and a .params file. `dev_type` 1 is the CPU. The shape of
// input i is input_shape_data[input_shape_indptr[i]] up to [input_shape_indptr[i + 1]]. Inputs are
// float32, parameters keep their dtypes, and a variable that is neither starts as zeros.
int MXPredCreate(const char *symbol_json_str, const void *param_bytes, int param_size, int dev_type,
                 int dev_id, uint32_t num_input_nodes, const char **input_keys,
                 const uint32_t *input_shape_indptr, const uint32_t *input_shape_data,
                 PredictorHandle *out);
// Also takes the dtypes of inputs, in the codes of c_api.h.
int MXPredCreateEx(const char *symbol_json_str, const void *param_bytes, int param_size,
                   int dev_type, int dev_id, uint32_t num_input_nodes, const char **input_keys,
                   const uint32_t *input_shape_indptr, const uint32_t *input_shape_data,
                   uint32_t num_provided_arg_dtypes, const char **provided_arg_dtype_names,
                   const int *provided_arg_dtypes, PredictorHandle *out);
// The outputs are those of the named nodes: "fc1" gives fc1_output.
int MXPredCreatePartialOut(const char *symbol_json_str, const void *param_bytes, int param_size,
                           int dev_type, int dev_id, uint32_t num_input_nodes,
                           const char **input_keys, const uint32_t *input_shape_indptr,
                           const uint32_t *input_shape_data, uint32_t num_output_nodes,
                           const char **output_keys, PredictorHandle *out);
// Fills `out` with `num_threads` predictors, which share the weights.
int MXPredCreateMultiThread(const char *symbol_json_str, const void *param_bytes, int param_size,
                            int dev_type, int dev_id, uint32_t num_input_nodes,
                            const char **input_keys, const uint32_t *input_shape_indptr,
                            const uint32_t *input_shape_data, int num_threads,
                            PredictorHandle *out);
// A new predictor for other input shapes, which shares the weights. The old one stays usable.
int MXPredReshape(uint32_t num_input_nodes, const char **input_keys,
                  const uint32_t *input_shape_indptr, const uint32_t *input_shape_data,
                  PredictorHandle handle, PredictorHandle *out);
// Accepts NULL.
int MXPredFree(PredictorHandle handle);

// `data` holds elements of the array's own dtype, and `size` must be their number.
int MXPredSetInput(PredictorHandle handle, const char *key, const float *data, uint32_t size);
int MXPredGetOutput(PredictorHandle handle, uint32_t index, float *data, uint32_t size);
int MXPredForward(PredictorHandle handle);
// Runs one node of the graph. Count `step` up from 0 until none are left: the outputs are then
// ready. This is slower than MXPredForward, which plans the pass as a whole.
int MXPredPartialForward(PredictorHandle handle, int step, int *step_left);
// The sizes belong to the predictor. A shape that depends on the data is (0,) before the first
// pass.
int MXPredGetOutputShape(PredictorHandle handle, uint32_t index, uint32_t **shape_data,
                         uint32_t *shape_ndim);
int MXPredGetOutputType(PredictorHandle handle, uint32_t out_index, int *out_dtype);
// Shows the outputs of each node, and with `monitor_all` its inputs. NULL removes the callback.
int MXPredSetMonitorCallback(PredictorHandle handle, PredMonitorCallback callback,
                             void *callback_handle, bool monitor_all);

// Reads the contents of a file of arrays, such as a mean image.
int MXNDListCreate(const char *nd_file_bytes, int nd_file_size, NDListHandle *out,
                   uint32_t *out_length);
// The results belong to the list. The key is empty if the file has no names. Fails unless float32.
int MXNDListGet(NDListHandle handle, uint32_t index, const char **out_key, const float **out_data,
                const uint32_t **out_shape, uint32_t *out_ndim);
int MXNDListFree(NDListHandle handle);

#ifdef __cplusplus
}
#endif
