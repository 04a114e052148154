// Fast kernels for maxima, minima and their positions, which compare elements in their own dtype.
// They take the cases in which the reduced axes are neighbours.
#include "base/threads.h"
#include "kernels/lines.h"
#include "op/kernel.h"
#include "ops/core.h"
#include "ops/order.h"

// The stretch of a line or of a row that is read at a time.
enum { BLOCK_BYTES = 8192 };

// Shorter lines and rows are left to the reference, as are a few lines that threads should share.
enum { SHORTEST = 64, LONGEST_ALONE = 1 << 22, FEW_LINES = 16 };

// Threads share a single line of so many bytes as parts, whose results make a line again.
enum { SHARED_BYTES = 1 << 19, PARTS = SHORTEST };

typedef struct {
  mx_lines lines;
  bool smallest;
  const void *input;
  void *output;
  int64_t spacing; // between the starts of contiguous lines
  int64_t element_size;
} search;

typedef struct {
  mx_range_task *along_lines, *across_rows, *positions;
} search_tasks;

#define real int32_t
#define TYPED(name) name##_int32
#define REAL_IS_INTEGER 1
#include "kernels/ref/extremes.tpl.h"
#undef real
#undef TYPED

#define real int8_t
#define TYPED(name) name##_int8
#include "kernels/ref/extremes.tpl.h"
#undef real
#undef TYPED

#define real uint8_t
#define TYPED(name) name##_uint8
#include "kernels/ref/extremes.tpl.h"
#undef real
#undef TYPED
#undef REAL_IS_INTEGER

#define MX_TEMPLATE "kernels/ref/extremes.tpl.h"
#define MX_TEMPLATE_INT64
#include "kernels/each_real.h"

enum {
  BYTES = MX_ONLY(MX_UINT8) | MX_ONLY(MX_BOOL),
  DTYPES = MX_REALS | MX_ONLY(MX_INT64) | MX_ONLY(MX_INT32) | MX_ONLY(MX_INT8) | BYTES,
};

static search_tasks tasks_for(mx_dtype dtype) {
  return mx_dtype_in(dtype, BYTES) ? tasks_uint8
         : dtype == MX_INT8        ? tasks_int8
         : dtype == MX_INT32       ? tasks_int32
                                   : MX_BY_WIDE(dtype, tasks);
}

// The input as lines along its reduced axes. Their length is 0 if a kept axis lies between those.
static mx_lines reduced_lines(const mx_call *call) {
  const mx_shape *from = &call->in[0]->shape, *to = &call->out[0]->shape;
  mx_lines lines = {1, 1, 1};
  for (int axis = 0; axis < from->ndim; axis++)
    if (from->dim[axis] != to->dim[axis])
      lines.length *= lines.inner == 1 ? from->dim[axis] : 0;
    else
      *(lines.length == 1 ? &lines.outer : &lines.inner) *= from->dim[axis];
  return lines;
}

static search describe(const mx_call *call, bool smallest) {
  mx_lines lines = reduced_lines(call);
  return (search){lines,
                  smallest,
                  call->in[0]->data,
                  call->out[0]->data,
                  lines.length,
                  mx_dtype_size(call->in[0]->dtype)};
}

static bool is_shared(search job) {
  return mx_lines_count(&job.lines) == 1 && job.lines.length * job.element_size >= SHARED_BYTES;
}

// Writes the best of each part to `bests`. The parts overlap a little, so as to have one length.
static search search_parts(search job, mx_dtype dtype, void *bests) {
  job.spacing = job.lines.length / PARTS;
  job.lines.length -= (PARTS - 1) * job.spacing;
  job.output = bests;
  mx_parallel_for(PARTS, 1, tasks_for(dtype).along_lines, &job);
  return job;
}

static void search_line(mx_range_task *task, bool smallest, const void *line, int64_t length,
                        void *output) {
  task(&(search){{1, length, 1}, smallest, line, output}, 0, 1);
}

static bool suits_extremes(const mx_call *call) {
  mx_lines lines = reduced_lines(call);
  bool wants_threads = mx_lines_count(&lines) > 1 && lines.outer < FEW_LINES &&
                       mx_array_size(call->in[0]) > LONGEST_ALONE &&
                       mx_dtype_wide(call->in[0]->dtype) == call->in[0]->dtype;
  return lines.length > 1 && (lines.inner == 1 ? lines.length : lines.inner) >= SHORTEST &&
         !wants_threads;
}

static int run_extremes(const mx_call *call) {
  search job = describe(call, call->op == &mx_def__min);
  mx_dtype dtype = call->in[0]->dtype;
  search_tasks tasks = tasks_for(dtype);
  if (is_shared(job)) {
    _Alignas(64) char bests[PARTS * sizeof(double)];
    search_parts(job, dtype, bests);
    search_line(tasks.along_lines, job.smallest, bests, PARTS, job.output);
    return 0;
  }
  mx_parallel_for(mx_lines_count(&job.lines), mx_grain_for(job.lines.length / 4),
                  job.lines.inner == 1 ? tasks.along_lines : tasks.across_rows, &job);
  return 0;
}

const mx_kernel mx_ref_extremes = {DTYPES, .accepts = suits_extremes, .run = run_extremes};

static bool has_long_lines(const mx_call *call) {
  mx_lines lines = reduced_lines(call);
  return lines.inner == 1 && lines.length >= SHORTEST;
}

static int run_positions(const mx_call *call) {
  const mx_params__extreme_index *params = call->params;
  search job = describe(call, params->smallest);
  mx_dtype dtype = call->in[0]->dtype;
  mx_range_task *positions = tasks_for(dtype).positions;
  if (is_shared(job)) {
    _Alignas(64) char bests[PARTS * sizeof(double)];
    search parts = search_parts(job, dtype, bests);
    int64_t part, place;
    search_line(positions, job.smallest, bests, PARTS, &part);
    int64_t start = part * parts.spacing;
    search_line(positions, job.smallest, (const char *)job.input + start * job.element_size,
                parts.lines.length, &place);
    *(int64_t *)job.output = start + place;
    return 0;
  }
  mx_parallel_for(job.lines.outer, mx_grain_for(job.lines.length / 4), positions, &job);
  return 0;
}

const mx_kernel mx_ref_extreme_positions = {DTYPES, .accepts = has_long_lines,
                                            .run = run_positions};
