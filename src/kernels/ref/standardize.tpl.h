static void TYPED(standardize_lines)(void *context, int64_t begin, int64_t end) {
  const mx_call *call = context;
  const mx_params__standardize *params = call->params;
  const real *x = call->in[0]->data;
  real *y = call->out[0]->data, *means = call->out[1]->data, *stds = call->out[2]->data;
  mx_lines lines = mx_lines_along(&call->in[0]->shape, (int)params->axis);
  for (int64_t line = begin; line < end; line++) {
    int64_t start = mx_lines_start(&lines, line), stop = start + lines.length * lines.inner;
    double sum = 0, squares = 0;
    for (int64_t at = start; at < stop; at += lines.inner)
      sum += x[at];
    double mean = sum / (double)lines.length;
    for (int64_t at = start; at < stop; at += lines.inner)
      squares += (x[at] - mean) * (x[at] - mean);
    double std = sqrt(squares / (double)lines.length + params->eps);
    for (int64_t at = start; at < stop; at += lines.inner)
      y[at] = (real)((x[at] - mean) / std);
    means[line] = (real)mean;
    stds[line] = (real)std;
  }
}
