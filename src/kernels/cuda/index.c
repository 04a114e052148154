#include "ops/index.h"
#include "kernels/cuda/flag.h"
#include "kernels/cuda/index_job.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/libraries.h"
#include "kernels/strided.h"

enum { WIDEST_WORD = 16 };

static mx_index_list list_of(const mx_array *index) {
  return (mx_index_list){index->data, index->dtype, mx_array_size(index)};
}

// A reference kernel refuses an index before it touches an element, so their dtype is no matter.
static int check(const mx_call *call, mx_index_check_job job) {
  MX_TRY(!(job.flag = mx_cuda_new_flag(call)));
  MX_TRY(mx_cuda_launch(mx_cuda_grid_for(job.index.count), &job, "index.cu", "check_indices"));
  return mx_cuda_heed_flag(job.flag, call);
}

static int describe(mx_index_job *job, const mx_call *call) {
  *job = (mx_index_job){mx_indexed_describe(call), list_of(call->in[1])};
  return job->at.bounds == MX_RAISE ? check(call, (mx_index_check_job){job->index, 0, job->at.size})
                                    : 0;
}

static mx_cuda_grid grid_for_part(const mx_indexed *at) {
  return mx_cuda_grid_for(at->outer * at->count * at->inner);
}

// Whole rows move in the widest words that their length and their addresses allow.
static int move(const char *name, mx_index_job job) {
  mx_indexed *at = &job.at;
  size_t word = at->element_size, row = at->inner * word;
  uintptr_t places = (uintptr_t)at->whole | (uintptr_t)at->part | row;
  while (at->whole_rows && word < WIDEST_WORD && places % (2 * word) == 0)
    word *= 2;
  at->inner = (int64_t)(row / word);
  return mx_cuda_launch(grid_for_part(at), &job, "index.cu", "%s<uint%zu_t>", name, 8 * word);
}

static int run_gather(const mx_call *call) {
  mx_index_job job;
  MX_TRY(describe(&job, call));
  return move("gather", job);
}

static int run_scatter_add(const mx_call *call) {
  mx_array *output = call->out[0];
  mx_dtype wide = mx_dtype_wide(output->dtype);
  const char *type = mx_dtype_name(output->dtype);
  mx_index_job job;
  MX_TRY(describe(&job, call));
  if (job.at.count == 1) // no two terms meet, as in the gradient of `pick`
    return mx_array_zero(output) || move("scatter_put", job) ? -1 : 0;
  int64_t size = mx_array_size(output);
  MX_TRY(wide == output->dtype ? mx_array_zero(output)
                               : !(job.at.whole = mx_cuda_zeros(call, size * mx_dtype_size(wide))));
  MX_TRY(mx_cuda_launch(grid_for_part(&job.at), &job, "index.cu", "scatter_add<%s>", type));
  if (wide == output->dtype)
    return 0;
  mx_narrowing_job narrowing = {job.at.whole, output->data, size};
  return mx_cuda_launch(mx_cuda_grid_for(size), &narrowing, "index.cu", "narrow<%s>", type);
}

static int run_scatter_put(const mx_call *call) {
  mx_index_job job;
  MX_TRY(describe(&job, call));
  if (call->out[0]->data != call->in[0]->data)
    MX_TRY(mx_array_convert(call->out[0], call->in[0]));
  if (job.at.count > 1) {
    while (INT64_C(1) << job.table_bits < 2 * job.index.count)
      job.table_bits++;
    MX_TRY(!(job.table = mx_cuda_zeros(call, sizeof *job.table << job.table_bits)));
    MX_TRY(mx_cuda_launch(mx_cuda_grid_for(job.index.count), &job, "index.cu", "claim_places"));
  }
  return move("scatter_put", job);
}

static bool always(const mx_call *call) {
  (void)call;
  return true;
}

// Atomic sums come in any order, where the host's do not.
static bool allows_any_order(const mx_call *call) {
  return !mx_dtype_in(call->out[0]->dtype, MX_FLOATS) ||
         !mx_cuda_setting("MXNET_ENFORCE_DETERMINISM", 0);
}

#define DEFINE_ROWS(name, suits) \
  static bool name##_cannot_fail(const mx_call *call) { \
    return mx_indexed_describe(call).bounds != MX_RAISE && suits(call); \
  } \
  const mx_kernel mx_cuda_##name = {MX_ALL_DTYPES, name##_cannot_fail, .run = run_##name, \
                                    MX_ON_GPU}; \
  const mx_kernel mx_cuda_##name##_raising = {MX_ALL_DTYPES, suits, .run = run_##name, MX_ON_GPU, \
                                              .waits = true};
DEFINE_ROWS(gather, always)
DEFINE_ROWS(scatter_add, allows_any_order)
DEFINE_ROWS(scatter_put, always)

static int run_checked_index(const mx_call *call) {
  int64_t size = ((const mx_params__checked_index *)call->params)->size;
  return check(call, (mx_index_check_job){list_of(call->in[0]), -size, size, call->out[0]->data});
}

const mx_kernel mx_cuda_checked_index = {MX_ALL_DTYPES, .run = run_checked_index, MX_ON_GPU,
                                         .waits = true};

static int run_one_hot(const mx_call *call) {
  const mx_params_one_hot *params = call->params;
  mx_one_hot_job job = {list_of(call->in[0]), params->depth, .rows = call->out[0]->data};
  mx_number_store(&job.element, params->dtype, params->on_value);
  MX_TRY(mx_array_fill(call->out[0], params->off_value));
  return mx_cuda_launch(mx_cuda_grid_for(job.index.count), &job, "index.cu", "mark_hot<uint%zu_t>",
                        8 * mx_dtype_size(params->dtype));
}

const mx_kernel mx_cuda_one_hot = {MX_ALL_DTYPES, .run = run_one_hot, MX_ON_GPU};
