// Kernels that read and write at indices. spec/ops/index.yaml gives the shapes.
#include <inttypes.h>
#include <string.h>

#include "base/threads.h"
#include "kernels/indexed.h"
#include "kernels/strided.h"
#include "op/kernel.h"
#include "ops/index.h"

// Writes the indices as int64, as mx_index_from_real does.
static void read_indices(int64_t *to, const mx_array *index) {
  int64_t count = mx_array_size(index);
  mx_convert(to, MX_INT64, index->data, index->dtype, count);
  if (!mx_dtype_in(index->dtype, MX_FLOATS))
    return;
  for (int64_t i = 0; i < count; i++) {
    if (to[i] != INT64_MIN)
      continue;
    double value = 0;
    mx_convert(&value, MX_FLOAT64, (const char *)index->data + i * mx_dtype_size(index->dtype),
               index->dtype, 1);
    to[i] = mx_index_from_real(value);
  }
}

// The indices as int64, in scratch memory; NULL on failure.
static int64_t *scratch_indices(const mx_array *index) {
  int64_t *positions = mx_scratch(mx_array_size(index) * sizeof *positions);
  if (positions)
    read_indices(positions, index);
  return positions;
}

typedef struct {
  mx_indexed at;
  const int64_t *positions; // each from 0 to size - 1
  // Handles columns [begin, end) of rows [first, last) of one outer slice of `part`.
  void (*move)(const void *job, int64_t slice, int64_t first, int64_t last, int64_t begin,
               int64_t end);
} indexed;

static int describe(indexed *job, const mx_call *call) {
  *job = (indexed){mx_indexed_describe(call)};
  int64_t *positions = scratch_indices(call->in[1]), size = job->at.size;
  if (!positions)
    return -1;
  for (int64_t i = 0, count = mx_array_size(call->in[1]); i < count; i++) {
    int64_t at = positions[i];
    if (job->at.bounds == MX_RAISE && (at < 0 || at >= size))
      return mx_fail("IndexError: index %" PRId64 " is outside an axis of size %" PRId64, at, size);
    positions[i] = mx_index_within(at, size, job->at.bounds);
  }
  job->positions = positions;
  return 0;
}

// Rows of a large table are far apart, and the processor cannot guess the next. It follows a long
// row by itself.
enum { ROWS_AHEAD = 8, CACHE_LINE = 64 };
MX_INLINE void fetch_early(const void *row, size_t bytes) {
  for (size_t at = 0; at < MX_MIN(bytes, 4 * (size_t)CACHE_LINE); at += CACHE_LINE)
    __builtin_prefetch((const char *)row + at);
}

// Defines a `move` that runs `statement` on each pair of elements, *in_whole and *in_part.
#define DEFINE_MOVE(name, Element, statement) \
  MX_VECTORIZED static void name(const void *context, int64_t slice, int64_t first, int64_t last, \
                                 int64_t begin, int64_t end) { \
    typedef Element element __attribute__((may_alias)); \
    const mx_indexed job = ((const indexed *)context)->at; \
    const int64_t *positions = ((const indexed *)context)->positions + slice * job.outer_stride; \
    element *whole = (element *)job.whole + slice * job.size * job.inner; \
    element *part = (element *)job.part + slice * job.count * job.inner; \
    for (int64_t row = first; row < last; row++) { \
      element *in_part = part + row * job.inner + begin, *in_whole; \
      if (job.inner == 1) { \
        in_whole = whole + positions[row]; \
        statement; \
      } else if (job.whole_rows) { \
        in_whole = whole + positions[row] * job.inner + begin; \
        fetch_early(whole + positions[MX_MIN(row + ROWS_AHEAD, last - 1)] * job.inner + begin, \
                    (end - begin) * sizeof *whole); \
        for (int64_t column = begin; column < end; column++, in_part++, in_whole++) \
          statement; \
      } else { \
        for (int64_t column = begin; column < end; column++, in_part++) { \
          in_whole = whole + positions[row * job.inner + column] * job.inner + column; \
          statement; \
        } \
      } \
    } \
  }
#define DEFINE_COPIES(bits) \
  DEFINE_MOVE(get_##bits, uint##bits##_t, *in_part = *in_whole) \
  DEFINE_MOVE(put_##bits, uint##bits##_t, *in_whole = *in_part)
DEFINE_COPIES(8)
DEFINE_COPIES(16)
DEFINE_COPIES(32)
DEFINE_COPIES(64)
DEFINE_MOVE(add_float32, float, *in_whole += *in_part)
DEFINE_MOVE(add_float64, double, *in_whole += *in_part)
DEFINE_MOVE(add_int64, uint64_t, *in_whole += *in_part)
#define BY_SIZE(size, name) \
  ((size) == 1 ? name##_8 : (size) == 2 ? name##_16 : (size) == 4 ? name##_32 : name##_64)

// The range counts the rows of all slices.
static void move_rows(void *context, int64_t begin, int64_t end) {
  const indexed *job = context;
  for (int64_t slice = begin / job->at.count; slice * job->at.count < end; slice++) {
    int64_t start = slice * job->at.count;
    job->move(job, slice, MX_MAX(begin - start, 0), MX_MIN(end - start, job->at.count), 0,
              job->at.inner);
  }
}

// The range counts the columns of all slices. A thread owns its columns, so repeated indices are
// written in order.
static void move_columns(void *context, int64_t begin, int64_t end) {
  const indexed *job = context;
  for (int64_t slice = begin / job->at.inner; slice * job->at.inner < end; slice++) {
    int64_t start = slice * job->at.inner;
    job->move(job, slice, 0, job->at.count, MX_MAX(begin - start, 0),
              MX_MIN(end - start, job->at.inner));
  }
}

static void scatter(indexed *job) {
  mx_parallel_for(job->at.outer * job->at.inner, MX_MAX(mx_grain_for(job->at.count), CACHE_LINE),
                  move_columns, job);
}

static int run_gather(const mx_call *call) {
  indexed job;
  MX_TRY(describe(&job, call));
  job.move = BY_SIZE(job.at.element_size, get);
  mx_parallel_for(job.at.outer * job.at.count, mx_grain_for(job.at.inner), move_rows, &job);
  return 0;
}

const mx_kernel mx_ref_gather = {MX_ALL_DTYPES, .run = run_gather};

static int run_scatter_add(const mx_call *call) {
  mx_dtype dtype = call->out[0]->dtype;
  indexed job;
  MX_TRY(describe(&job, call));
  job.move = dtype == MX_FLOAT32 ? add_float32 : dtype == MX_FLOAT64 ? add_float64 : add_int64;
  mx_array_fill(call->out[0], mx_number_whole(0));
  scatter(&job);
  return 0;
}

const mx_kernel mx_ref_scatter_add = {MX_REALS | MX_ONLY(MX_INT64), .run = run_scatter_add};

static int run_scatter_put(const mx_call *call) {
  indexed job;
  MX_TRY(describe(&job, call));
  job.move = BY_SIZE(job.at.element_size, put);
  if (call->out[0]->data != call->in[0]->data)
    mx_array_convert(call->out[0], call->in[0]);
  scatter(&job);
  return 0;
}

const mx_kernel mx_ref_scatter_put = {MX_ALL_DTYPES, .run = run_scatter_put};

static int run_checked_index(const mx_call *call) {
  const mx_params__checked_index *params = call->params;
  int64_t *positions = call->out[0]->data, size = params->size;
  read_indices(positions, call->in[0]);
  for (int64_t i = 0, count = mx_array_size(call->out[0]); i < count; i++) {
    if (positions[i] < -size || positions[i] >= size)
      return mx_fail("IndexError: index %" PRId64 " is outside axis %" PRId64 ", of size %" PRId64,
                     positions[i], params->axis, size);
    positions[i] += positions[i] < 0 ? size : 0;
  }
  return 0;
}

const mx_kernel mx_ref_checked_index = {MX_ALL_DTYPES, .run = run_checked_index};

static int run_one_hot(const mx_call *call) {
  const mx_params_one_hot *params = call->params;
  const int64_t *positions = scratch_indices(call->in[0]);
  if (!positions)
    return -1;
  mx_array_fill(call->out[0], params->off_value);
  size_t size = mx_dtype_size(params->dtype);
  int64_t on;
  mx_number_store(&on, params->dtype, params->on_value);
  for (int64_t row = 0, rows = mx_array_size(call->in[0]); row < rows; row++)
    if (positions[row] >= 0 && positions[row] < params->depth)
      memcpy((char *)call->out[0]->data + (row * params->depth + positions[row]) * size, &on, size);
  return 0;
}

const mx_kernel mx_ref_one_hot = {MX_ALL_DTYPES, .run = run_one_hot};

static int run_nonzero(const mx_call *call) {
  const uint8_t *mask = call->in[0]->data;
  int64_t size = mx_array_size(call->in[0]), count = 0;
  for (int64_t i = 0; i < size; i++)
    count += mask[i] != 0;
  call->out[0]->shape = MX_SHAPE(count);
  MX_TRY(mx_array_allocate(call->out[0]));
  int64_t *positions = call->out[0]->data;
  // Every position is written, and kept only if it is true; this has no branch to mispredict.
  for (int64_t i = 0, found = 0; i < size && found < count; i++) {
    positions[found] = i;
    found += mask[i] != 0;
  }
  return 0;
}

const mx_kernel mx_ref_nonzero = {MX_ALL_DTYPES, .run = run_nonzero};
