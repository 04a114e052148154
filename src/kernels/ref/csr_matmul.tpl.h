// Integers wrap around.
#if REAL_IS_INTEGER
#define element uint64_t
#else
#define element real
#endif

// `size` columns of one output row, from `first` on, whose sums stay in registers.
MX_INLINE void TYPED(combine_block)(const product *job, int64_t row, int64_t first, int size) {
  enum { MOST = 64 };
  const element *values = job->values, *dense = (const element *)job->dense + first;
  element sums[MOST];
  for (int k = 0; k < size; k++)
    sums[k] = 0;
  for (int64_t i = job->starts[row], end = job->starts[row + 1]; i < end; i++) {
    uint64_t column = job->columns[i];
    if (column >= job->depth)
      continue;
    const element *from = dense + column * job->width, value = values[i];
#pragma omp simd
    for (int k = 0; k < size; k++)
      sums[k] += value * from[k];
  }
  memcpy((element *)job->out + row * job->width + first, sums, size * sizeof *sums);
}

MX_VECTORIZED static void TYPED(combine_rows)(void *context, int64_t begin, int64_t end) {
  const product job = *(const product *)context;
  for (int64_t row = row_at(&job, begin), last = row_at(&job, end); row < last; row++) {
    int64_t first = 0;
#define BLOCKS_OF(size) \
  for (; first + (size) <= job.width; first += (size)) \
  TYPED(combine_block)(&job, row, first, size)
    BLOCKS_OF(64);
    BLOCKS_OF(32);
    BLOCKS_OF(16);
    BLOCKS_OF(8);
    BLOCKS_OF(4);
    BLOCKS_OF(2);
    BLOCKS_OF(1);
#undef BLOCKS_OF
  }
}

// The dense matrix is transposed, or is one column.
static void TYPED(dot_rows)(void *context, int64_t begin, int64_t end) {
  const product job = *(const product *)context;
  const element *values = job.values;
  int64_t first = row_at(&job, begin), last = row_at(&job, end);
  for (int64_t k = 0; k < job.width; k++) {
    const element *dense = (const element *)job.dense + k * job.depth;
    for (int64_t row = first; row < last; row++) {
      element sum = 0;
      for (int64_t i = job.starts[row]; i < job.starts[row + 1]; i++)
        if ((uint64_t)job.columns[i] < job.depth)
          sum += values[i] * dense[job.columns[i]];
      ((element *)job.out)[row * job.width + k] = sum;
    }
  }
}

// The csr matrix is transposed. The range is of the output's rows.
MX_VECTORIZED static void TYPED(spread_rows)(void *context, int64_t begin, int64_t end) {
  const product job = *(const product *)context;
  element *out = job.out;
  memset(out + begin * job.width, 0, (end - begin) * job.width * sizeof *out);
  for (int64_t row = 0; row < job.rows; row++) {
    const element *restrict from = (const element *)job.dense + row * job.width;
    const element *values = job.values;
    for (int64_t i = job.starts[row], last = job.starts[row + 1]; i < last; i++) {
      int64_t column = job.columns[i];
      if ((uint64_t)column - begin >= (uint64_t)(end - begin))
        continue;
      element *restrict to = out + column * job.width, value = values[i];
      for (int64_t k = 0; k < job.width; k++)
        to[k] += value * from[k];
    }
  }
}

// The same where the dense matrix is one column, on one thread.
static void TYPED(spread_column)(const product *job) {
  const element *values = job->values, *dense = job->dense;
  const int64_t *columns = job->columns, *starts = job->starts;
  element *restrict out = memset(job->out, 0, job->depth * sizeof *out);
  uint64_t depth = job->depth;
  for (int64_t row = 0; row < job->rows; row++) {
    element factor = dense[row];
#pragma GCC unroll 4
    for (int64_t i = starts[row], last = starts[row + 1]; i < last; i++)
      if ((uint64_t)columns[i] < depth)
        out[columns[i]] += values[i] * factor;
  }
}

#undef element
