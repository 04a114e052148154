static void TYPED(softmax_lines)(void *context, int64_t begin, int64_t end) {
  const mx_call *call = context;
  const mx_params__softmax *params = call->params;
  const int64_t *lengths = call->in[1] ? call->in[1]->data : NULL;
  mx_lines lines = mx_lines_along(&call->in[0]->shape, (int)params->axis);
  double sign = copysign(1, params->scale), scale = fabs(params->scale);
  for (int64_t line = begin; line < end; line++) {
    const real *x = (const real *)call->in[0]->data + mx_lines_start(&lines, line);
    real *y = (real *)call->out[0]->data + mx_lines_start(&lines, line);
    int64_t used = lengths ? MX_MIN(lengths[line], lines.length) : lines.length;
    // Scaling comes after the largest is subtracted, so that it cannot overflow upwards.
    double top = -INFINITY, sum = 0;
    for (int64_t k = 0; k < used; k++)
      top = fmax(top, sign * x[k * lines.inner]);
    for (int64_t k = 0; k < used; k++)
      sum += exp((sign * x[k * lines.inner] - top) * scale);
    double log_sum = log(sum);
    for (int64_t k = 0; k < lines.length; k++) {
      double shifted = (sign * x[k * lines.inner] - top) * scale;
      double value = params->logarithm ? shifted - log_sum : exp(shifted) / sum;
      y[k * lines.inner] = k < used ? (real)value : 0;
    }
  }
}
