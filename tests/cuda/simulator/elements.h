// What the stand-ins for cuBLAS and cuDNN share: elements of four types, all handled as double.
#pragma once

#include <library_types.h>
#include <stdint.h>

#include "simulator.h"

size_t element_size(cudaDataType type);
double read_element(const void *data, cudaDataType type, int64_t index);

// Writes alpha * value + beta * old. With a beta of 0 the old element is not read.
void blend_element(void *data, cudaDataType type, int64_t index, double value, double alpha,
                   double beta);

// A scaling factor in the host's memory: a double for arrays of double, and otherwise a float.
double read_factor(const void *factor, cudaDataType type);

double to_tf32(double value);

// Whether `count` elements lie, aligned, in one allocation of the current GPU.
bool holds_elements(const void *data, cudaDataType type, int64_t count);

// Enqueues a library's work, which first ruins its workspace and also takes `delay` ticks.
CUresult enqueue_call(CUstream stream, task_body *body, const void *arguments, size_t size,
                      void *workspace, size_t workspace_bytes, int delay);

// With SIMULATED_REFUSALS=1 the libraries say of any work that it is not supported.
bool refuses_work(void);
