// Adds to the result all the products that one tap makes between two planes.
static void TYPED(add_tap)(const mx_convolution *job, real *image, real *weight, real *feature,
                           int64_t tap) {
  mx_tap_reach reach = mx_convolution_reach(job, tap);
  double sum = 0;
  for (int64_t line = 0; line < reach.lines; line++) {
    mx_tap_line first = mx_convolution_line(job, &reach, line);
    for (int64_t k = 0; k < reach.length; k++) {
      real *pixel = image + (first.position + k * job->axes[2].stride) * job->images.position_step;
      real *response = feature + (first.window + k) * job->features.position_step;
      if (job->result == MX_CONV_FEATURES)
        *response += *weight * *pixel;
      else if (job->result == MX_CONV_IMAGES)
        *pixel += *weight * *response;
      else
        sum += (double)*pixel * *response;
    }
  }
  if (job->result == MX_CONV_WEIGHT)
    *weight += (real)sum;
}

// Connects a filter with channel `member` of its group, in one image.
static void TYPED(connect)(const mx_convolution *job, int64_t image, int64_t filter,
                           int64_t member) {
  int64_t channel = filter / job->group_filters * job->group_channels + member;
  real *images = job->arrays[MX_CONV_IMAGES]->data, *weight = job->arrays[MX_CONV_WEIGHT]->data;
  real *features = job->arrays[MX_CONV_FEATURES]->data;
  for (int64_t tap = 0; tap < job->taps && job->images.area; tap++)
    TYPED(add_tap)(job, images + mx_images_plane(&job->images, image, channel),
                   weight + (filter * job->group_channels + member) * job->taps + tap,
                   features + mx_images_plane(&job->features, image, filter), tap);
}

static void TYPED(fill_feature)(const mx_convolution *job, int64_t image, int64_t filter) {
  for (int64_t member = 0; member < job->group_channels; member++)
    TYPED(connect)(job, image, filter, member);
  real *feature = job->arrays[MX_CONV_FEATURES]->data;
  feature += mx_images_plane(&job->features, image, filter);
  for (int64_t at = 0; job->bias && at < job->features.area; at++)
    feature[at * job->features.position_step] += ((const real *)job->bias->data)[filter];
}

// A plane is the part of the result that has one index on each of its two other axes.
static void TYPED(fill_planes)(void *context, int64_t begin, int64_t end) {
  const mx_convolution *job = context;
  for (int64_t plane = begin; plane < end; plane++) {
    if (job->result == MX_CONV_FEATURES) {
      TYPED(fill_feature)(job, plane / job->features.channels, plane % job->features.channels);
    } else if (job->result == MX_CONV_IMAGES) {
      int64_t image = plane / job->images.channels, channel = plane % job->images.channels;
      int64_t first = channel / job->group_channels * job->group_filters;
      for (int64_t filter = first; filter < first + job->group_filters; filter++)
        TYPED(connect)(job, image, filter, channel % job->group_channels);
    } else {
      for (int64_t image = 0; image < job->images.batch; image++)
        TYPED(connect)(job, image, plane / job->group_channels, plane % job->group_channels);
    }
  }
}
