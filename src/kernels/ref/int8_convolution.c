// The int8 convolution in plain C. Windows and filters are widened to int16, and multiplied as dot
// products that the compiler vectorises without saturating.
#include "kernels/int8_convolution.h"

#include <string.h>

#include "kernels/levels.h"

// A task takes TILE windows, in blocks of ROWS windows by COLUMNS filters. Rows of int16 are padded
// with zeros to a multiple of LANES, and a group's filters to a multiple of COLUMNS.
enum { TILE = 16, ROWS = 4, COLUMNS = 3, LANES = 32 };

typedef struct {
  mx_convolution job;
  mx_int8_terms terms;
  bool finishes, depthwise;
  int64_t depth, filter_rows; // of one group, padded
  int16_t *windows;           // for each thread, TILE rows
  uint32_t *sums;             // for each thread, TILE rows of all filters; they wrap around
} convolving;

static int64_t padded(int64_t count, int64_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

// Groups of one channel and one filter are taken together, as one row of (tap, channel).
static convolving measure(const mx_call *call) {
  convolving self = {mx_int8_describe(call), .finishes = mx_int8_finishes(call)};
  self.depthwise = self.job.group_channels == 1 && self.job.group_filters == 1;
  int64_t channels = self.depthwise ? self.job.groups : self.job.group_channels;
  self.depth = padded(self.job.taps * channels, LANES);
  self.filter_rows = padded(self.job.group_filters, COLUMNS);
  return self;
}

static mx_storage *pack(const mx_call *call, const int8_t *filters) {
  convolving self = measure(call);
  const mx_convolution *job = &self.job;
  int64_t rows = self.depthwise ? 1 : job->groups * self.filter_rows;
  mx_storage *packed = mx_storage_new(MX_HOST, rows * self.depth * sizeof(int16_t));
  if (packed)
    memset(packed->data, 0, rows * self.depth * sizeof(int16_t));
  for (int64_t filter = 0; packed && filter < job->features.channels; filter++) {
    int64_t row = filter / job->group_filters * self.filter_rows + filter % job->group_filters;
    int16_t *to = (int16_t *)packed->data + (self.depthwise ? filter : row * self.depth);
    for (int64_t channel = 0; channel < job->group_channels; channel++)
      for (int64_t tap = 0; tap < job->taps; tap++)
        to[tap * (self.depthwise ? job->groups : job->group_channels) + channel] =
            (int16_t)*filters++;
  }
  return packed;
}

static mx_int8_packer packer = {{1}, pack};

// Fills a row with `count` channels, from `first` on, of each tap of a window.
MX_INLINE void gather(const convolving *self, int16_t *restrict row, int64_t window, int64_t first,
                      int64_t count) {
  const mx_convolution *job = &self->job;
  const mx_window_axis *axes = job->axes;
  const mx_array *images = job->arrays[MX_CONV_IMAGES];
  int64_t place[MX_SPATIAL];
  for (int k = MX_SPATIAL - 1; k >= 0; window /= axes[k--].windows)
    place[k] = mx_window_position(&axes[k], window % axes[k].windows, 0);
  memset(row, 0, self->depth * sizeof *row);
  for (int64_t i = 0, z = place[0]; i < axes[0].taps; i++, z += axes[0].dilate)
    for (int64_t j = 0, y = place[1]; j < axes[1].taps; j++, y += axes[1].dilate)
      for (int64_t k = 0, x = place[2]; k < axes[2].taps; k++, x += axes[2].dilate, row += count) {
        if (MX_MIN(z, MX_MIN(y, x)) < 0 || z >= axes[0].size || y >= axes[1].size ||
            x >= axes[2].size)
          continue;
        int64_t pixel = window * job->images.area + (z * axes[1].size + y) * axes[2].size + x;
        const uint8_t *from = (const uint8_t *)images->data + pixel * job->images.channels + first;
        int sign = images->dtype == MX_INT8 ? 128 : 0;
        for (int64_t channel = 0; channel < count; channel++)
          row[channel] = (int16_t)((from[channel] ^ sign) - sign);
      }
}

// Adds a block's dot products to `sums`, a stretch at a time that cannot overflow.
MX_INLINE void multiply_block(const convolving *self, const int16_t *windows,
                              const int16_t *filters, uint32_t *sums, int64_t columns) {
  enum { STRETCH = 65536 };
  for (int64_t first = 0; first < self->depth; first += STRETCH) {
    int32_t block[ROWS][COLUMNS] = {0};
    int64_t end = first + (MX_MIN(self->depth - first, STRETCH) & -LANES);
    for (int64_t k = first; k < end; k++) {
#pragma GCC unroll 4
      for (int row = 0; row < ROWS; row++)
#pragma GCC unroll 4
        for (int column = 0; column < COLUMNS; column++)
          block[row][column] += windows[row * self->depth + k] * filters[column * self->depth + k];
    }
#pragma GCC unroll 4
    for (int row = 0; row < ROWS; row++)
#pragma GCC unroll 4
      for (int column = 0; column < COLUMNS; column++)
        if (column < columns)
          sums[row * self->job.features.channels + column] += block[row][column];
  }
}

MX_INLINE void sum_tile(const convolving *self, int16_t *windows, uint32_t *sums, int64_t first,
                        int64_t count) {
  const mx_convolution *job = &self->job;
  const int16_t *filters = self->terms.filters->data;
  int64_t width = job->features.channels;
  for (int64_t row = 0; self->depthwise && row < count; row++) {
    gather(self, windows, first + row, 0, width);
    for (int64_t tap = 0; tap < job->taps * width; tap += width)
      for (int64_t i = 0; i < width; i++)
        sums[row * width + i] += windows[tap + i] * filters[tap + i];
  }
  for (int64_t group = 0; !self->depthwise && group < job->groups; group++) {
    for (int64_t row = 0; row < padded(count, ROWS); row++)
      gather(self, windows + row * self->depth, first + MX_MIN(row, count - 1),
             group * job->group_channels, job->group_channels);
    for (int64_t column = 0; column < job->group_filters; column += COLUMNS)
      for (int64_t row = 0; row < count; row += ROWS)
        multiply_block(self, windows + row * self->depth,
                       filters + (group * self->filter_rows + column) * self->depth,
                       sums + row * width + group * job->group_filters + column,
                       job->group_filters - column);
  }
}

MX_INLINE void finish(const convolving *self, const uint32_t *sums, int64_t window) {
  const mx_int8_terms *terms = &self->terms;
  int64_t width = self->job.features.channels;
  float values[MX_LEVELS_RUN], addend[MX_LEVELS_RUN];
  for (int64_t first = 0; first < width; first += MX_LEVELS_RUN) {
    int64_t count = MX_MIN(width - first, MX_LEVELS_RUN);
    for (int64_t i = 0, k = first; i < count; i++, k++)
      values[i] = ((float)(int32_t)sums[k] + terms->bias[k]) * terms->multipliers[k];
    if (terms->addend) {
      mx_levels_load(addend, terms->addend, window * width + first, count);
      for (int64_t i = 0; i < count; i++)
        values[i] = (values[i] + addend[i]) * terms->last_multiplier;
    }
    mx_levels_store(self->job.arrays[MX_CONV_FEATURES], window * width + first, values, count,
                    terms->relu ? 0 : -INFINITY);
  }
}

MX_VECTORIZED static void convolve_tiles(void *context, int64_t begin, int64_t end) {
  const convolving self = *(const convolving *)context;
  const mx_images *features = &self.job.features;
  int16_t *windows = self.windows + (int64_t)mx_thread_index() * TILE * self.depth;
  uint32_t *sums = self.sums + (int64_t)mx_thread_index() * TILE * features->channels;
  for (int64_t first = begin * TILE; first < end * TILE; first += TILE) {
    int64_t count = MX_MIN(features->batch * features->area - first, TILE);
    memset(sums, 0, TILE * features->channels * sizeof *sums);
    sum_tile(&self, windows, sums, first, count);
    for (int64_t row = 0; self.finishes && row < count; row++)
      finish(&self, sums + row * features->channels, first + row);
    if (!self.finishes)
      memcpy((int32_t *)self.job.arrays[MX_CONV_FEATURES]->data + first * features->channels, sums,
             count * features->channels * sizeof *sums);
  }
}

static int run(const mx_call *call) {
  convolving self = measure(call);
  const mx_images *features = &self.job.features;
  if (!features->channels) {
    *(float *)call->out[1]->data = 0;
    return 0;
  }
  size_t rows = (size_t)mx_thread_count() * TILE;
  MX_TRY(!(self.windows = mx_scratch(rows * self.depth * sizeof *self.windows)) ||
         !(self.sums = mx_scratch(rows * features->channels * sizeof *self.sums)) ||
         mx_int8_prepare(&self.terms, call, &packer));
  mx_parallel_for(padded(features->batch * features->area, TILE) / TILE,
                  mx_grain_for(mx_array_size(self.job.arrays[MX_CONV_WEIGHT])), convolve_tiles,
                  &self);
  mx_release(self.terms.filters);
  return 0;
}

const mx_kernel mx_ref_int8_convolution = {MX_ALL_DTYPES, .run = run};
