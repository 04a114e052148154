#if REAL_IS_INTEGER
#define total uint64_t // wraps around
#define quotient(sum, divisor) ((int64_t)(sum) / (divisor))
#define is_nan(value) false
#define EMPTY_MAXIMUM 0
#else
#define total double
#define quotient(sum, divisor) ((real)((sum) / (double)(divisor)))
#define is_nan(value) isnan(value)
#define EMPTY_MAXIMUM (real)(sizeof(real) == sizeof(float) ? -FLT_MAX : -DBL_MAX)
#endif

static void TYPED(max_planes)(void *context, int64_t begin, int64_t end) {
  const mx_pooling *job = context;
  for (int64_t plane = begin; plane < end; plane++) {
    int64_t image = plane / job->images.channels, channel = plane % job->images.channels;
    const real *from = (const real *)job->from + mx_images_plane(&job->images, image, channel);
    int64_t pooled = mx_images_plane(&job->pooled, image, channel);
    for (int64_t window = 0; window < job->pooled.area; window++) {
      box covered = box_of(job, window);
      real best = EMPTY_MAXIMUM;
      int64_t winner = -1;
      FOR_EACH_POSITION(job, covered) {
        real value = from[position * job->images.position_step];
        if (winner < 0 || value > best || (is_nan(value) && !is_nan(best))) {
          best = value;
          winner = position;
        }
      }
      ((real *)job->to)[pooled + window * job->pooled.position_step] = best;
      job->positions[pooled + window * job->pooled.position_step] = (int32_t)winner;
    }
  }
}

static void TYPED(sum_planes)(void *context, int64_t begin, int64_t end) {
  const mx_pooling *job = context;
  const real *from = job->from;
  real *to = job->to;
  for (int64_t plane = begin; plane < end; plane++) {
    int64_t image = plane / job->images.channels, channel = plane % job->images.channels;
    int64_t first = mx_images_plane(&job->images, image, channel);
    int64_t pooled = mx_images_plane(&job->pooled, image, channel);
    for (int64_t window = 0; window < job->pooled.area; window++) {
      box covered = box_of(job, window);
      int64_t at = pooled + window * job->pooled.position_step;
      if (job->transposed) {
        total share = quotient(from[at], covered.divisor);
        FOR_EACH_POSITION(job, covered) {
          real *element = to + first + position * job->images.position_step;
          *element = (real)(*element + share);
        }
      } else {
        total sum = 0;
        FOR_EACH_POSITION(job, covered) {
          sum += from[first + position * job->images.position_step];
        }
        to[at] = quotient(sum, covered.divisor);
      }
    }
  }
}

// The images are channels-last, or have one channel.
static void TYPED(select_images)(void *context, int64_t begin, int64_t end) {
  const selection *job = context;
  const real *from = job->from;
  real *to = job->to;
  int64_t channels = job->images.channels, area = job->images.area, rows = job->chosen.area;
  bool scatters = job->scatters;
  for (int64_t image = begin; image < end; image++) {
    int64_t first = image * area * channels;
    if (scatters)
      memset(to + first, 0, area * channels * sizeof(real));
    for (int64_t row = image * rows; row < (image + 1) * rows; row++)
      for (int64_t channel = 0; channel < channels; channel++) {
        int64_t at = row * channels + channel, position = job->positions[at];
        bool inside = position >= 0 && position < area;
        int64_t element = first + (inside ? position : 0) * channels + channel;
        if (!scatters)
          to[at] = inside ? from[element] : 0;
        else if (inside)
          to[element] = (real)((total)to[element] + from[at]);
      }
  }
}

#undef total
#undef quotient
#undef is_nan
#undef EMPTY_MAXIMUM
