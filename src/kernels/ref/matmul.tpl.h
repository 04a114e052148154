#if REAL_IS_INTEGER
#define total uint64_t // wraps around
#else
#define total double
#endif

static void TYPED(multiply_rows)(void *context, int64_t begin, int64_t end) {
  const mx_matmul *job = context;
  int64_t rows = job->rows, columns = job->columns, depth = job->depth;
  for (int64_t at = begin; at < end; at++) {
    const real *lhs = (const real *)job->lhs + at / rows * rows * depth;
    const real *rhs = (const real *)job->rhs + at / rows * depth * columns;
    for (int64_t i = at % rows, j = 0; j < columns; j++) {
      total sum = 0;
      for (int64_t k = 0; k < depth; k++)
        sum += (total)lhs[job->transpose_a ? k * rows + i : i * depth + k] *
               (total)rhs[job->transpose_b ? j * depth + k : k * columns + j];
      ((real *)job->product)[at * columns + j] = (real)sum;
    }
  }
}

#undef total
