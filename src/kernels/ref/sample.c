// Samplers of real numbers. Outputs are made a tile at a time, each from its own positions alone.
#include "kernels/sampler.h"
#include "op/kernel.h"

enum { TILE = 1024, BLOCK = 4, TILES_PER_THREAD = 8 };

typedef struct sampler sampler;

// Makes the elements from `start` on: `count` of them, though there is room for a whole tile.
typedef void tile_filler(const sampler *job, int64_t start, int64_t count, void *tile);

struct sampler {
  mx_random_key key;
  mx_array *output;
  tile_filler *fill;
  mx_dtype tile_dtype;
  mx_sampling sampling; // for samples
  mx_dropping dropping; // for a mask
};

static void fill_tiles(void *context, int64_t begin, int64_t end) {
  const sampler *job = context;
  mx_dtype dtype = job->output->dtype;
  int64_t size = mx_array_size(job->output);
  union {
    float narrow[TILE];
    double wide[TILE];
  } tile;
  for (int64_t start = begin * TILE; start < end * TILE; start += TILE) {
    int64_t count = MX_MIN(TILE, size - start);
    void *target = (char *)job->output->data + start * mx_dtype_size(dtype);
    bool direct = count == TILE && dtype == job->tile_dtype;
    job->fill(job, start, count, direct ? target : &tile);
    if (!direct)
      mx_convert(target, dtype, &tile, job->tile_dtype, count);
  }
}

static void run_tiles(sampler *job) {
  mx_parallel_for((mx_array_size(job->output) + TILE - 1) / TILE, TILES_PER_THREAD, fill_tiles,
                  job);
}

// One word for each element, rounded up to whole blocks.
MX_INLINE void fill_words(mx_random_key key, int64_t start, int64_t count, uint32_t *words) {
  for (int64_t i = 0, index = start / BLOCK; i < count; i += BLOCK, index++) {
    mx_philox_block block = mx_random_block(key, index);
    for (int k = 0; k < BLOCK; k++)
      words[i + k] = block.word[k];
  }
}

MX_INLINE void scale_run(const mx_sampling *sampling, int64_t pair, float *values, int64_t count) {
  mx_stretch stretch = mx_stretch_for(sampling, pair);
  if (sampling->kind == MX_NORMAL)
    for (int64_t i = 0; i < count; i++)
      values[i] = mx_stretch_normal(stretch, values[i]);
  else
    for (int64_t i = 0; i < count; i++)
      values[i] = mx_stretch_uniform(stretch, values[i]);
}

// Uniform and normal samples in float32.
MX_VECTORIZED static void fill_narrow(const sampler *job, int64_t start, int64_t count,
                                      void *tile) {
  float *values = tile;
  uint32_t words[TILE];
  fill_words(job->key, start, count, words);
  if (job->sampling.kind == MX_NORMAL)
    for (int64_t i = 0; i < (count + 1) / 2; i++)
      mx_normal_pair_float32(words[2 * i], words[2 * i + 1], values + 2 * i);
  else
    for (int64_t i = 0; i < count; i++)
      values[i] = mx_uniform_float32(words[i]);
  int64_t each = job->sampling.each;
  for (int64_t done = 0, run; done < count; done += run) {
    run = MX_MIN(count - done, each - (start + done) % each);
    scale_run(&job->sampling, (start + done) / each, values + done, run);
  }
}

static void fill_wide(const sampler *job, int64_t start, int64_t count, void *tile) {
  double *values = tile;
  for (int64_t i = 0; i < count; i++)
    values[i] = mx_sample_wide(&job->sampling, job->key, start + i);
}

static int run_draw(const mx_call *call) {
  mx_sampling sampling = mx_sampling_describe(call);
  MX_TRY(mx_sampling_check(&sampling));
  bool narrow = mx_sampling_is_narrow(&sampling);
  run_tiles(&(sampler){call->key, call->out[0], narrow ? fill_narrow : fill_wide,
                       narrow ? MX_FLOAT32 : MX_FLOAT64, sampling});
  return 0;
}

const mx_kernel mx_ref_draw = {MX_FLOATS, .run = run_draw};

MX_INLINE void fill_mask(const sampler *job, int64_t start, int64_t count, void *tile, bool wide) {
  mx_dropping dropping = job->dropping;
  uint32_t words[TILE];
  fill_words(job->key, start, count, words);
  for (int64_t i = 0; i < count; i++)
    if (wide)
      ((double *)tile)[i] = mx_is_dropped(dropping, words[i]) ? 0 : dropping.scale;
    else
      ((float *)tile)[i] = mx_is_dropped(dropping, words[i]) ? 0 : (float)dropping.scale;
}

MX_VECTORIZED static void fill_any_mask(const sampler *job, int64_t start, int64_t count,
                                        void *tile) {
  if (job->tile_dtype == MX_FLOAT64)
    fill_mask(job, start, count, tile, true);
  else
    fill_mask(job, start, count, tile, false);
}

static int run_dropout_mask(const mx_call *call) {
  sampler job = {call->key, call->out[0], fill_any_mask, mx_dtype_wide(call->out[0]->dtype)};
  MX_TRY(mx_dropping_describe(&job.dropping, call));
  run_tiles(&job);
  return 0;
}

const mx_kernel mx_ref_dropout_mask = {MX_FLOATS, .run = run_dropout_mask};
