// Factorizations and solvers in plain C, for builds without LAPACK and to check those with it.
#include <float.h>
#include <math.h>
#include <string.h>

#include "kernels/matrices.h"
#include "ops/linalg.h"

enum { MOST_SWEEPS = 100 };

// Turns two lines of `n` elements, which are `step` apart.
static void rotate(double *first, double *second, int64_t n, int64_t step, double cosine,
                   double sine) {
  for (int64_t k = 0; k < n * step; k += step) {
    double kept = first[k];
    first[k] = cosine * kept - sine * second[k];
    second[k] = sine * kept + cosine * second[k];
  }
}

// Jacobi's method: rotates a symmetric matrix until it is diagonal, and the rows of `vectors` too.
static bool diagonalize(double *a, double *vectors, int64_t n) {
  double negligible = 0;
  for (int64_t i = 0; i < n * n; i++)
    negligible = fmax(negligible, fabs(a[i]) * (DBL_EPSILON / 4));
  for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
    bool diagonal = true;
    for (int64_t p = 0; p < n; p++)
      for (int64_t q = p + 1; q < n; q++) {
        if (!isfinite(a[p * n + p] + a[q * n + q]))
          return false;
        if (fabs(a[p * n + q]) <= negligible)
          continue;
        diagonal = false;
        double ratio = (a[q * n + q] - a[p * n + p]) / (2 * a[p * n + q]);
        double tangent = copysign(1, ratio) / (fabs(ratio) + hypot(ratio, 1));
        double cosine = 1 / hypot(tangent, 1), sine = tangent * cosine;
        rotate(a + p * n, a + q * n, n, 1, cosine, sine);
        rotate(a + p, a + q, n, n, cosine, sine);
        rotate(vectors + p * n, vectors + q * n, n, 1, cosine, sine);
        a[p * n + q] = a[q * n + p] = 0;
      }
    if (diagonal)
      return true;
  }
  return false;
}

#define MX_TEMPLATE "kernels/ref/linalg.tpl.h"
#include "kernels/each_real.h"

// Two matrices of float64.
static int64_t spare_matrices(const mx_call *call) {
  return 2 * mx_matrix_rows(call) * mx_matrix_columns(call) * (int64_t)sizeof(double);
}

MX_MATRIX_KERNEL(ref, triangular_solve, NULL, 0);
MX_MATRIX_KERNEL(ref, cholesky, NULL, 0);
MX_MATRIX_KERNEL(ref, determinant, NULL, mx_lu_work(call));
MX_MATRIX_KERNEL(ref, inverse, NULL, mx_lu_work(call));
MX_MATRIX_KERNEL(ref, cofactors, NULL, mx_lu_work(call));
MX_MATRIX_KERNEL(ref, lq, NULL, spare_matrices(call));
MX_MATRIX_KERNEL(ref, symmetric_eigen, NULL, spare_matrices(call));
