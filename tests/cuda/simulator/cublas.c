// cuBLAS's general products. Matrices are column-major.
#include <cublas_v2.h>
#include <stdlib.h>

#include "elements.h"

#define REFUSE(status, ...) (refuse(CUDA_SUCCESS, "cuBLAS: " __VA_ARGS__), CUBLAS_STATUS_##status)

struct cublasContext {
  int gpu;
  CUstream stream;
  void *workspace;
  size_t workspace_bytes;
  cublasMath_t math;
};

const char *cublasGetStatusString(cublasStatus_t status) {
  return status ? "the simulator refused the call" : "success";
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
  if (current_gpu() < 0)
    return REFUSE(NOT_INITIALIZED, "a handle needs a context");
  if (!(*handle = calloc(1, sizeof **handle)))
    return CUBLAS_STATUS_ALLOC_FAILED;
  (*handle)->gpu = current_gpu();
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  free(handle);
  return CUBLAS_STATUS_SUCCESS;
}

// This always goes back to the default workspace.
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  *handle = (struct cublasContext){handle->gpu, stream, .math = handle->math};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t bytes) {
  if ((uintptr_t)workspace % 256)
    return REFUSE(INVALID_VALUE, "a workspace must be aligned to 256 bytes");
  handle->workspace = workspace;
  handle->workspace_bytes = bytes;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  handle->math = mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
  return handle->math == CUBLAS_DEFAULT_MATH || handle->math == CUBLAS_TF32_TENSOR_OP_MATH
             ? CUBLAS_STATUS_SUCCESS
             : REFUSE(INVALID_VALUE, "math mode %d is not simulated", mode);
}

// A batch of matrices, with the sizes that they have after any transposition.
typedef struct {
  const void *data;
  cudaDataType type;
  int64_t rows, columns, leading, stride;
  bool transposed;
} matrices;

typedef struct {
  matrices a, b, c;
  int64_t count;
  double alpha, beta;
  bool tf32;
} product;

static int64_t place(const matrices *it, int64_t index, int64_t row, int64_t column) {
  return index * it->stride +
         (it->transposed ? row * it->leading + column : column * it->leading + row);
}

static void multiply(const void *arguments) {
  const product *job = arguments;
  for (int64_t index = 0; index < job->count; index++)
    for (int64_t column = 0; column < job->c.columns; column++)
      for (int64_t row = 0; row < job->c.rows; row++) {
        double total = 0;
        for (int64_t k = 0; k < job->a.columns; k++) {
          double a = read_element(job->a.data, job->a.type, place(&job->a, index, row, k));
          double b = read_element(job->b.data, job->b.type, place(&job->b, index, k, column));
          total += job->tf32 ? to_tf32(a) * to_tf32(b) : a * b;
        }
        blend_element((void *)job->c.data, job->c.type, place(&job->c, index, row, column), total,
                      job->alpha, job->beta);
      }
}

static bool is_sound(const matrices *it, int64_t count) {
  int64_t height = it->transposed ? it->columns : it->rows;
  if (it->rows < 0 || it->columns < 0 || count < 0 || it->leading < (height > 1 ? height : 1))
    return false;
  return !it->rows || !it->columns || !count ||
         holds_elements(it->data, it->type,
                        place(it, count - 1, it->rows - 1, it->columns - 1) + 1);
}

static bool is_supported(cublasComputeType_t arithmetic, cudaDataType factors,
                         cudaDataType result) {
  bool narrow = factors == CUDA_R_16F || factors == CUDA_R_16BF;
  if (arithmetic == CUBLAS_COMPUTE_32F && narrow)
    return result == factors || result == CUDA_R_32F;
  if (arithmetic == CUBLAS_COMPUTE_32F || arithmetic == CUBLAS_COMPUTE_32F_FAST_TF32)
    return factors == CUDA_R_32F && result == factors;
  return arithmetic == CUBLAS_COMPUTE_64F && factors == CUDA_R_64F && result == factors;
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t a_form, cublasOperation_t b_form, int m, int n, int k,
    const void *alpha, const void *a, cudaDataType a_type, int a_leading, long long a_stride,
    const void *b, cudaDataType b_type, int b_leading, long long b_stride, const void *beta,
    void *c, cudaDataType c_type, int c_leading, long long c_stride, int count,
    cublasComputeType_t arithmetic, cublasGemmAlgo_t algorithm) {
  if (handle->gpu != current_gpu())
    return REFUSE(NOT_INITIALIZED, "the handle is not one of the current context");
  if (refuses_work())
    return CUBLAS_STATUS_NOT_SUPPORTED;
  if (a_type != b_type || !is_supported(arithmetic, a_type, c_type) ||
      algorithm != CUBLAS_GEMM_DEFAULT)
    return REFUSE(INTERNAL_ERROR, "these types, or this algorithm, are not supported");
  product job = {{a, a_type, m, k, a_leading, a_stride, a_form != CUBLAS_OP_N},
                 {b, b_type, k, n, b_leading, b_stride, b_form != CUBLAS_OP_N},
                 {c, c_type, m, n, c_leading, c_stride},
                 count,
                 read_factor(alpha, c_type),
                 read_factor(beta, c_type),
                 arithmetic == CUBLAS_COMPUTE_32F_FAST_TF32 ||
                     (a_type == CUDA_R_32F && handle->math == CUBLAS_TF32_TENSOR_OP_MATH)};
  if (!is_sound(&job.a, count) || !is_sound(&job.b, count) || !is_sound(&job.c, count))
    return REFUSE(INVALID_VALUE, "a matrix has wrong sizes, or leaves its block");
  if (handle->stream && is_capturing(handle->stream) && !handle->workspace)
    return REFUSE(ALLOC_FAILED, "without a workspace, each capture would allocate one");
  return enqueue_call(handle->stream, multiply, &job, sizeof job, handle->workspace,
                      handle->workspace_bytes, 0)
             ? CUBLAS_STATUS_EXECUTION_FAILED
             : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t a_form,
                            cublasOperation_t b_form, int m, int n, int k, const void *alpha,
                            const void *a, cudaDataType a_type, int a_leading, const void *b,
                            cudaDataType b_type, int b_leading, const void *beta, void *c,
                            cudaDataType c_type, int c_leading, cublasComputeType_t arithmetic,
                            cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, a_form, b_form, m, n, k, alpha, a, a_type, a_leading, 0,
                                    b, b_type, b_leading, 0, beta, c, c_type, c_leading, 0, 1,
                                    arithmetic, algorithm);
}
