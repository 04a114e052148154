// Matrix products on cuBLAS. Its matrices are column-major, so it is asked for the transpose of the
// product: the transpose of rhs times that of lhs.
#include "kernels/matmul.h"

#include <cublas_v2.h>
#include <limits.h>

#include "array/cuda/driver.h"
#include "array/pool.h"
#include "kernels/cuda/libraries.h"

// clang-format off
#define FUNCTIONS(X) \
  X(cublasCreate) X(cublasDestroy) X(cublasSetStream) X(cublasSetWorkspace) X(cublasSetMathMode) \
  X(cublasGetStatusString) X(cublasGemmEx) X(cublasGemmStridedBatchedEx)
// clang-format on
static MX_LIBRARY_TYPE(FUNCTIONS) cublas;

static int check(cublasStatus_t status) {
  return status ? mx_fail("cuBLAS failed: %s", cublas.cublasGetStatusString(status)) : 0;
}

static bool is_loaded(void) {
  static const char *const names[] = MX_LIBRARY_NAMES(FUNCTIONS);
  static mx_library library = {"libcublas.so." MX_TEXT(CUBLAS_VER_MAJOR), MX_CUBLAS_FOLDER, names,
                               &cublas};
  static atomic_bool mentioned;
  if (mx_library_load(&library) == 0)
    return true;
  mx_cuda_mention_missing("cuBLAS", &mentioned);
  return false;
}

// Without a workspace of the handle's own, cuBLAS would allocate one in each recording. Its size is
// what NVIDIA advises. Setting the stream forgets the workspace, so it comes first.
static cublasHandle_t open_handle(mx_device gpu) {
  size_t bytes = (size_t)(mx_cuda_entered()->capability >= 90 ? 32 : 4) << 20;
  void *workspace = mx_pool_take(gpu, bytes);
  cublasHandle_t handle = NULL;
  if (workspace && cublas.cublasCreate(&handle)) {
    mx_pool_empty(gpu);
    if (check(cublas.cublasCreate(&handle)))
      handle = NULL;
  }
  if (handle && !check(cublas.cublasSetStream(handle, mx_cuda_stream())) &&
      !check(cublas.cublasSetWorkspace(handle, workspace, bytes)) &&
      !check(cublas.cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)))
    return handle;
  if (handle)
    cublas.cublasDestroy(handle);
  mx_pool_give(gpu, workspace, bytes);
  return NULL;
}

static cublasStatus_t multiply(cublasHandle_t handle, const mx_matmul *job) {
  static const float single[] = {0, 1};
  static const double twice[] = {0, 1};
  bool is_double = job->dtype == MX_FLOAT64;
  const void *one = is_double ? (const void *)&twice[1] : &single[1];
  const void *zero = is_double ? (const void *)&twice[0] : &single[0];
  cudaDataType type = is_double                  ? CUDA_R_64F
                      : job->dtype == MX_FLOAT32 ? CUDA_R_32F
                      : job->dtype == MX_FLOAT16 ? CUDA_R_16F
                                                 : CUDA_R_16BF;
  cublasComputeType_t arithmetic = is_double ? CUBLAS_COMPUTE_64F
                                   : type == CUDA_R_32F && mx_cuda_allows_tf32()
                                       ? CUBLAS_COMPUTE_32F_FAST_TF32
                                       : CUBLAS_COMPUTE_32F;
  int m = (int)job->rows, n = (int)job->columns, k = (int)job->depth;
  int lhs_width = job->transpose_a ? m : k, rhs_width = job->transpose_b ? k : n;
  cublasOperation_t lhs_form = job->transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N;
  cublasOperation_t rhs_form = job->transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N;
  mx_cuda_stream();
  if (job->batch == 1)
    return cublas.cublasGemmEx(handle, rhs_form, lhs_form, n, m, k, one, job->rhs, type, rhs_width,
                               job->lhs, type, lhs_width, zero, job->product, type, n, arithmetic,
                               CUBLAS_GEMM_DEFAULT);
  return cublas.cublasGemmStridedBatchedEx(
      handle, rhs_form, lhs_form, n, m, k, one, job->rhs, type, rhs_width, job->depth * n, job->lhs,
      type, lhs_width, job->depth * m, zero, job->product, type, n, job->rows * n, (int)job->batch,
      arithmetic, CUBLAS_GEMM_DEFAULT);
}

static bool accepts(const mx_call *call) {
  mx_matmul job = mx_matmul_describe(call);
  return MX_MAX(MX_MAX(job.batch, job.depth), MX_MAX(job.rows, job.columns)) <= INT_MAX &&
         is_loaded();
}

static int run(const mx_call *call) {
  static cublasHandle_t handles[MX_MAX_GPUS];
  mx_device gpu = call->out[0]->device;
  MX_TRY(!handles[gpu.id] && !(handles[gpu.id] = open_handle(gpu)));
  mx_matmul job = mx_matmul_describe(call);
  cublasStatus_t status = multiply(handles[gpu.id], &job);
  bool refused = status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH;
  return refused ? mx_cuda_matmul.run(call) : check(status);
}

const mx_kernel mx_cublas_matmul = {MX_FLOATS, accepts, .run = run, MX_ON_GPU};
