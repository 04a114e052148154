static void TYPED(advance)(const mx_call *call) {
  const mx_params__marked_recurrence *params = call->params;
  const real *decay = call->in[0]->data, *term = call->in[1]->data, *start = call->in[3]->data;
  const int64_t *marks = call->in[2]->data;
  real *before = call->out[0]->data, *values = call->out[1]->data;
  int64_t rows = call->in[0]->shape.dim[0], steps = call->in[0]->shape.dim[1];
  int64_t kinds = call->in[3]->shape.dim[1];
  for (int64_t i = 0; i < rows * kinds; i++)
    values[i] = start[i];
  for (int64_t row = 0; row < rows; row++)
    for (int64_t step = 0; step < steps; step++) {
      int64_t at = row * steps + (params->reverse ? steps - 1 - step : step);
      real *value = values + row * kinds + marks[at];
      before[at] = *value;
      *value = *value * decay[at] + term[at];
    }
}
