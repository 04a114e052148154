#include "elements.h"

#include <stdlib.h>
#include <string.h>

enum { RUINED_BYTES = 64 << 10 };

typedef union {
  float real;
  uint32_t bits;
} single;

size_t element_size(cudaDataType type) {
  return type == CUDA_R_64F ? 8 : type == CUDA_R_32F ? 4 : 2;
}

double read_element(const void *data, cudaDataType type, int64_t index) {
  if (type == CUDA_R_16BF)
    return (single){.bits = (uint32_t)((const uint16_t *)data)[index] << 16}.real;
  return type == CUDA_R_64F   ? ((const double *)data)[index]
         : type == CUDA_R_32F ? (double)((const float *)data)[index]
                              : (double)((const _Float16 *)data)[index];
}

// To the nearest float whose last `dropped` bits are zero.
static single shortened(double value, int dropped) {
  single number = {(float)value};
  if (value == value)
    number.bits += (1U << (dropped - 1)) - 1 + (number.bits >> dropped & 1);
  number.bits = number.bits >> dropped << dropped;
  return number;
}

void blend_element(void *data, cudaDataType type, int64_t index, double value, double alpha,
                   double beta) {
  value = alpha * value + (beta == 0 ? 0 : beta * read_element(data, type, index));
  if (type == CUDA_R_64F)
    ((double *)data)[index] = value;
  else if (type == CUDA_R_32F)
    ((float *)data)[index] = (float)value;
  else if (type == CUDA_R_16F)
    ((_Float16 *)data)[index] = (_Float16)(float)value;
  else
    ((uint16_t *)data)[index] = shortened(value, 16).bits >> 16;
}

double read_factor(const void *factor, cudaDataType type) {
  return read_element(factor, type == CUDA_R_64F ? type : CUDA_R_32F, 0);
}

double to_tf32(double value) {
  return shortened(value, 13).real;
}

bool holds_elements(const void *data, cudaDataType type, int64_t count) {
  return (uintptr_t)data % element_size(type) == 0 &&
         gpu_holds(current_gpu(), data, count * element_size(type));
}

typedef struct {
  char *start;
  size_t bytes;
} region;

// Only the ends of a large one, to save time.
static void ruin(const void *arguments) {
  const region *it = arguments;
  size_t bytes = it->bytes < RUINED_BYTES ? it->bytes : RUINED_BYTES;
  if (bytes) {
    memset(it->start, 0xFF, bytes);
    memset(it->start + it->bytes - bytes, 0xFF, bytes);
  }
}

CUresult enqueue_call(CUstream stream, task_body *body, const void *arguments, size_t size,
                      void *workspace, size_t workspace_bytes, int delay) {
  LOCKED;
  if (workspace_bytes && !gpu_holds(current_gpu(), workspace, workspace_bytes))
    return refuse(CUDA_ERROR_INVALID_VALUE, "a workspace of %zu bytes is needed", workspace_bytes);
  counts[LIBRARY_CALLS]++;
  CUresult result = CUDA_SUCCESS;
  for (int tick = 0; tick <= delay && !result; tick++)
    result =
        enqueue(stream, ruin, &(region){workspace, tick ? 0 : workspace_bytes}, sizeof(region));
  return result ? result : enqueue(stream, body, arguments, size);
}

bool refuses_work(void) {
  const char *text = getenv("SIMULATED_REFUSALS");
  return text && *text == '1';
}
