// Fills one row of the unfolded matrix from a channel or, if the images are the result, adds the
// row to the channel.
static void TYPED(move_row)(const mx_convolution *job, real *channel, real *row, int64_t tap) {
  mx_tap_reach reach = mx_convolution_reach(job, tap);
  int64_t step = job->axes[2].stride * job->images.position_step;
  bool folds = job->result == MX_CONV_IMAGES;
  if (!folds)
    memset(row, 0, job->features.area * sizeof *row);
  for (int64_t line = 0; line < reach.lines; line++) {
    mx_tap_line first = mx_convolution_line(job, &reach, line);
    real *pixels = channel + first.position * job->images.position_step;
    for (int64_t k = 0; folds && k < reach.length; k++)
      pixels[k * step] += row[first.window + k];
    for (int64_t k = 0; !folds && k < reach.length; k++)
      row[first.window + k] = pixels[k * step];
  }
}

static void TYPED(move_channels)(void *context, int64_t begin, int64_t end) {
  const unfolding *task = context;
  const mx_convolution *job = task->job;
  for (int64_t row = begin * job->taps; row < end * job->taps; row++)
    TYPED(move_row)(job, (real *)task->image + row / job->taps * job->images.channel_step,
                    (real *)task->unfolded + row * job->features.area, row % job->taps);
}

static void TYPED(spread_bias)(const mx_convolution *job, int64_t image) {
  const real *bias = job->bias->data;
  for (int64_t filter = 0; filter < job->features.channels; filter++) {
    real *feature = job->arrays[MX_CONV_FEATURES]->data;
    feature += mx_images_plane(&job->features, image, filter);
    for (int64_t at = 0; at < job->features.area; at++)
      feature[at * job->features.position_step] = bias[filter];
  }
}
