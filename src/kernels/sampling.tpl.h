// The work for channels [begin, end) of one cell. The includer defines `real`, TYPED, and
// ADD_TO_IMAGE(place, term).

// The weights of the pixels `first` and `first + 1`. A pixel outside the image has none.
typedef struct {
  int64_t first;
  real weight[2];
} TYPED(neighbours);

MX_INLINE TYPED(neighbours) TYPED(neighbours_of)(real at, int64_t size, bool extend, bool slope) {
  TYPED(neighbours) pair = {0, {0, 0}};
  if (!(at >= -1 && at <= (real)size))
    return pair;
  if (extend && (at < 0 || at >= (real)(size - 1))) {
    pair.first = at < 0 ? 0 : size - 1;
    pair.weight[0] = !slope;
    return pair;
  }
  pair.first = at < 0 ? -1 : (int64_t)at;
  real share = at - (real)pair.first;
  if (pair.first >= 0 && pair.first < size)
    pair.weight[0] = slope ? -1 : 1 - share;
  if (pair.first + 1 < size)
    pair.weight[1] = slope ? 1 : share;
  return pair;
}

MX_INLINE void TYPED(add_sample)(const mx_sampling_job *job, int64_t cell, real y, real x,
                                 real scale, int64_t begin, int64_t end) {
  TYPED(neighbours) rows = TYPED(neighbours_of)(y, job->height, job->extend, job->slope_y);
  TYPED(neighbours) columns = TYPED(neighbours_of)(x, job->width, job->extend, job->slope_x);
  int64_t corner = (job->image[cell] * job->height + rows.first) * job->width + columns.first;
  real *__restrict__ values = (real *)job->values + cell * job->channels;
  for (int down = 0; down < 2; down++)
    for (int across = 0; across < 2; across++) {
      real weight = rows.weight[down] * columns.weight[across];
      if (weight == 0)
        continue;
      weight *= scale;
      real *__restrict__ pixel =
          (real *)job->images + (corner + down * job->width + across) * job->channels;
      if (job->transposed)
        for (int64_t channel = begin; channel < end; channel++)
          ADD_TO_IMAGE(pixel + channel, weight * values[channel]);
      else
        for (int64_t channel = begin; channel < end; channel++)
          values[channel] += weight * pixel[channel];
    }
}

// The destination must start as zeros.
MX_INLINE void TYPED(sample_cell)(const mx_sampling_job *job, int64_t cell, int64_t begin,
                                  int64_t end) {
  if (!mx_sample_has_image(job, cell))
    return;
  real y = ((const real *)job->y)[cell], x = ((const real *)job->x)[cell];
  if (!job->extent) {
    TYPED(add_sample)(job, cell, y, x, 1, begin, end);
    return;
  }
  const real *extent = (const real *)job->extent + 3 * cell;
  double angle = extent[2], cosine = angle == 0 ? 1 : cos(angle),
         sine = angle == 0 ? 0 : sin(angle);
  double to_y = (double)job->height / 2 - y, to_x = (double)job->width / 2 - x;
  double reach = (double)(job->height + job->width) / 2 + 4;
  mx_sample_line rows = mx_sample_side(extent[0], job->ratio, to_y * cosine + to_x * sine, reach);
  mx_sample_line columns =
      mx_sample_side(extent[1], job->ratio, to_x * cosine - to_y * sine, reach);
  real scale = (real)(1 / (rows.count * columns.count));
  for (int64_t row = 0; row < rows.kept; row++)
    for (int64_t column = 0; column < columns.kept; column++) {
      double down = (rows.first + (double)row + 0.5) * rows.step;
      double across = (columns.first + (double)column + 0.5) * columns.step;
      TYPED(add_sample)(job, cell, (real)(y + down * cosine - across * sine),
                        (real)(x + across * cosine + down * sine), scale, begin, end);
    }
}

// Here `extent` is (cells, 4): the region's top, left, bottom and right.
MX_INLINE void TYPED(maximize_cell)(const mx_sampling_job *job, int64_t cell, int64_t begin,
                                    int64_t end) {
  const real *bounds = (const real *)job->extent + 4 * cell;
  int64_t top = mx_sample_bound(bounds[0], job->height);
  int64_t left = mx_sample_bound(bounds[1], job->width);
  int64_t bottom = mx_sample_has_image(job, cell) ? mx_sample_bound(bounds[2], job->height) : 0;
  int64_t right = mx_sample_bound(bounds[3], job->width);
  real *__restrict__ best = (real *)job->values + cell * job->channels;
  int64_t *__restrict__ positions = job->positions + cell * job->channels;
  for (int64_t channel = begin; channel < end; channel++) {
    best[channel] = 0;
    positions[channel] = -1;
  }
  for (int64_t y = top; y < bottom; y++)
    for (int64_t x = left; x < right; x++) {
      int64_t position = (job->image[cell] * job->height + y) * job->width + x;
      const real *__restrict__ pixel = (const real *)job->images + position * job->channels;
      int is_first = y == top && x == left;
      for (int64_t channel = begin; channel < end; channel++) {
        real value = pixel[channel];
        int wins = is_first | (value > best[channel]) | (value != value);
        best[channel] = wins ? value : best[channel];
        positions[channel] = wins ? position : positions[channel];
      }
    }
}
