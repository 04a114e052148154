// cuDNN's graphs: describing an operation, choosing among the engines that can run it, and running
// one. Everything here needs the GPU entered.
#pragma once

#include "kernels/cudnn/library.h"

typedef struct {
  cudnnBackendAttributeName_t name;
  cudnnBackendAttributeType_t type;
  int64_t count;
  const void *values;
} mx_cudnn_attribute;

enum { MX_CUDNN_TENSORS = 3, MX_CUDNN_ENGINES = 16 };

typedef struct {
  cudnnBackendDescriptor_t plan;
  size_t workspace_bytes;
  float milliseconds;
} mx_cudnn_engine;

// It changes only while its GPU is entered.
typedef struct {
  mx_object object;
  MX_LIST(cudnnBackendDescriptor_t) owned;
  mx_cudnn_engine engines[MX_CUDNN_ENGINES]; // from the most preferred
  int engine_count, current;
  bool wants_tuning;
} mx_cudnn_graph;

mx_cudnn_graph *mx_cudnn_graph_new(void);

// A finished descriptor that the graph owns; NULL if cuDNN refuses it or one of its parts is NULL.
#define MX_CUDNN_DESCRIBE(graph, type, ...) \
  mx_cudnn_describe(graph, type, (mx_cudnn_attribute[]){__VA_ARGS__}, \
                    MX_COUNT(((mx_cudnn_attribute[]){__VA_ARGS__})))
cudnnBackendDescriptor_t mx_cudnn_describe(mx_cudnn_graph *graph, cudnnBackendDescriptorType_t type,
                                           const mx_cudnn_attribute *attributes, int count);

// The descriptor of the array that is at `index` among the addresses of a run.
cudnnBackendDescriptor_t mx_cudnn_graph_tensor(mx_cudnn_graph *graph, int index,
                                               mx_cudnn_layout layout, mx_dtype dtype);

// Finds the engines for an operation on arrays of this dtype. False if there is none.
bool mx_cudnn_graph_plan(mx_cudnn_graph *graph, cudnnBackendDescriptor_t operation, mx_dtype dtype);

// Runs the operation, on addresses with MX_CUDNN_ALIGNMENT. The first run may time the engines, and
// so wait. An engine that is refused, or whose workspace cannot be had, gives way for good to a
// later one. Sets `*refused` if none is left.
int mx_cudnn_graph_run(mx_cudnn_graph *graph, void *const *addresses, bool *refused);
