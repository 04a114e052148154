// NaN beats every number, and nothing beats NaN.
MX_INLINE bool TYPED(beats)(real x, real best, bool smallest) {
  bool loses = smallest ? x >= best : x <= best;
#if REAL_IS_INTEGER
  return !loses;
#else
  return !loses && best == best;
#endif
}

MX_INLINE void TYPED(search_bundle)(const search *job, int64_t line, int64_t width, bool smallest) {
  const real *row = (const real *)job->input + mx_lines_start(&job->lines, line);
  real best[MX_BUNDLE];
  int64_t found[MX_BUNDLE];
  for (int64_t i = 0; i < width; i++) {
    best[i] = row[i];
    found[i] = 0;
  }
  for (int64_t position = 1; position < job->lines.length; position++) {
    row += job->lines.inner;
    for (int64_t i = 0; i < width; i++)
      if (TYPED(beats)(row[i], best[i], smallest)) {
        best[i] = row[i];
        found[i] = position;
      }
  }
  for (int64_t i = 0; i < width; i++)
    job->positions[line + i] = found[i];
}

MX_VECTORIZED static void TYPED(search_lines)(void *context, int64_t begin, int64_t end) {
  const search *job = context;
  for (int64_t line = begin, width; line < end; line += width) {
    width = mx_lines_bundle(&job->lines, line, end);
    if (width == 1) // a constant width keeps the best element in a register
      TYPED(search_bundle)(job, line, 1, job->smallest);
    else
      TYPED(search_bundle)(job, line, width, job->smallest);
  }
}
