// Matrix products on OpenBLAS.
#include <cblas.h>
#include <limits.h>
#include <omp.h>
#include <pthread.h>

#include "base/threads.h"
#include "kernels/matmul.h"

void kmp_set_defaults(const char *settings) __attribute__((weak)); // only LLVM's runtime has it

// In a forked child, LLVM's runtime forgets the locks that OpenBLAS's threaded routines go on to
// use.
static void use_one_thread(void) {
  int threads = omp_get_max_threads();
  openblas_set_num_threads(1);
  omp_set_num_threads(threads);
}

__attribute__((constructor)) static void prepare_for_forks(void) {
  if (kmp_set_defaults && omp_get_max_threads()) // starts the runtime, so its handler runs first
    pthread_atfork(NULL, NULL, use_one_thread);
}

static bool accepts(const mx_call *call) {
  mx_matmul job = mx_matmul_describe(call);
  return job.rows <= INT_MAX && job.columns <= INT_MAX && job.depth <= INT_MAX;
}

static void multiply_matrices(void *context, int64_t begin, int64_t end) {
  const mx_matmul *job = context;
  int m = (int)job->rows, n = (int)job->columns, k = (int)job->depth;
  int lhs_width = job->transpose_a ? m : k, rhs_width = job->transpose_b ? k : n;
  CBLAS_TRANSPOSE lhs_form = job->transpose_a ? CblasTrans : CblasNoTrans;
  CBLAS_TRANSPOSE rhs_form = job->transpose_b ? CblasTrans : CblasNoTrans;
  for (int64_t i = begin; i < end; i++) {
    int64_t lhs = i * m * k, rhs = i * k * n, product = i * m * n;
    if (job->dtype == MX_FLOAT32)
      cblas_sgemm(CblasRowMajor, lhs_form, rhs_form, m, n, k, 1, (const float *)job->lhs + lhs,
                  lhs_width, (const float *)job->rhs + rhs, rhs_width, 0,
                  (float *)job->product + product, n);
    else
      cblas_dgemm(CblasRowMajor, lhs_form, rhs_form, m, n, k, 1, (const double *)job->lhs + lhs,
                  lhs_width, (const double *)job->rhs + rhs, rhs_width, 0,
                  (double *)job->product + product, n);
  }
}

static int run(const mx_call *call) {
  mx_matmul job = mx_matmul_describe(call);
  // Many matrices are shared among the threads; OpenBLAS threads each of a few by itself.
  bool many = job.batch >= 4 * (int64_t)mx_thread_count();
  int64_t grain = many ? mx_grain_for(job.rows * job.columns / 16 * job.depth + 16) : INT64_MAX;
  mx_parallel_for(job.batch, grain, multiply_matrices, &job);
  return 0;
}

const mx_kernel mx_blas_matmul = {MX_REALS, accepts, .run = run};
