// An empty channel has a mean and variance of zero.
static void TYPED(measure_channel)(const mx_batch_norm *job, int64_t channel) {
  const real *data = job->data;
  double count = (double)MX_MAX(job->images.batch * job->images.area, 1), sum = 0, squares = 0;
  FOR_EACH_ELEMENT(&job->images, channel) {
    sum += data[at];
  }
  double mean = sum / count;
  FOR_EACH_ELEMENT(&job->images, channel) {
    squares += (data[at] - mean) * (data[at] - mean);
  }
  ((real *)job->mean)[channel] = (real)mean;
  ((real *)job->variance)[channel] = (real)(squares / count);
}

static void TYPED(normalise_channels)(void *context, int64_t begin, int64_t end) {
  const mx_batch_norm *job = context;
  const real *data = job->data, *gamma = job->gamma, *beta = job->beta;
  const real *mean = job->mean, *variance = job->variance;
  for (int64_t channel = begin; channel < end; channel++) {
    if (job->from_batch)
      TYPED(measure_channel)(job, channel);
    double scale = gamma[channel] / sqrt(variance[channel] + job->eps);
    FOR_EACH_ELEMENT(&job->images, channel) {
      ((real *)job->output)[at] = (real)((data[at] - mean[channel]) * scale + beta[channel]);
    }
  }
}
