// The GPU's kernel of every map, of Cast, and of chains of them.
#include <string.h>

#include "array/cuda/driver.h"
#include "kernels/cuda/chain_source.h"
#include "kernels/cuda/launch.h"

// A larger update fills the GPU by itself.
enum { LARGEST_BATCHED = 1 << 20 };

static void describe(mx_map_job *job, const mx_call *call, const mx_chain_source *source) {
  mx_loop *loop = &job->loop;
  job->count = mx_array_size(call->out[0]);
  mx_loop_start(loop, &call->out[0]->shape);
  for (int k = 0; k < source->operand_count; k++)
    mx_loop_add_broadcast(loop, &mx_call_operand(call, k)->shape);
  mx_loop_simplify(loop);
  bool one_row =
      loop->shape.ndim == 1 || loop->shape.dim[loop->shape.ndim - 1] % source->width == 0;
  for (int k = 0; k < source->operand_count; k++) {
    const mx_array *array = mx_call_operand(call, k);
    bool dense = mx_array_size(array) == job->count;
    bool aligned = (uintptr_t)array->data % (source->width * mx_dtype_size(array->dtype)) == 0;
    job->operands[k] = array->data;
    job->dense |= (unsigned)dense << k;
    job->packed |= (unsigned)(aligned && (dense || (one_row && mx_loop_step(loop, k) == 1))) << k;
    job->repeated |= (unsigned)(one_row && mx_loop_step(loop, k) == 0) << k;
  }
  memcpy(job->scalars, source->chain->scalars, source->chain->scalar_count * sizeof(mx_scalar));
}

static int find(const mx_chain_source *source, bool batch, mx_cuda_function *function) {
  mx_chain_key key;
  mx_chain_source_key(source, batch ? 'B' : 'M', &key);
  return mx_cuda_find("map.cu", batch ? "map_batch<chain>" : "map<chain>", key.text,
                      mx_chain_source_write, source, function);
}

// Updates that are held back, so that those of many weights are one launch. Whatever else uses the
// stream launches them first. For each GPU; used only while it is entered.
typedef struct {
  mx_cuda_function function;
  int count;
  int64_t most_threads;
  mx_map_batch_job job;
  size_t bytes[MX_BATCH_GROUPS][MX_BATCH_OPERANDS];
} batch;
static batch batches[MX_MAX_GPUS];

static int launch_batch(void) {
  batch *held = &batches[mx_cuda_entered()->id];
  mx_cuda_grid grid = mx_cuda_grid_for(held->most_threads);
  grid.blocks[0] = MX_MIN(grid.blocks[0], 4U * mx_cuda_entered()->processors);
  grid.blocks[1] = held->count;
  held->count = 0;
  held->most_threads = 0;
  return mx_cuda_run(held->function, grid, &held->job);
}

static bool conflicts(const batch *held, const mx_call *call, const mx_chain_source *source) {
  for (int group = 0; group < held->count; group++)
    for (int j = 0; j < source->operand_count; j++)
      for (int k = 0; k < source->operand_count; k++) {
        const mx_array *array = mx_call_operand(call, k);
        uintptr_t own = (uintptr_t)array->data,
                  other = (uintptr_t)held->job.groups[group].operands[j];
        if ((source->written >> j | source->written >> k) & 1 &&
            own < other + held->bytes[group][j] && other < own + mx_array_bytes(array))
          return true;
      }
  return false;
}

static int hold_back(const mx_map_job *job, const mx_call *call, const mx_chain_source *source) {
  mx_cuda_device *gpu = mx_cuda_entered();
  batch *held = &batches[gpu->id];
  mx_cuda_function function;
  MX_TRY(find(source, true, &function));
  if (held->function != function || held->count == MX_BATCH_GROUPS || conflicts(held, call, source))
    mx_cuda_stream();
  mx_map_group *group = &held->job.groups[held->count];
  *group = (mx_map_group){job->count, job->packed};
  memcpy((void *)group->operands, (const void *)job->operands, sizeof group->operands);
  memcpy(group->scalars, job->scalars, sizeof group->scalars);
  for (int k = 0; k < source->operand_count; k++)
    held->bytes[held->count][k] = mx_array_bytes(mx_call_operand(call, k));
  held->function = function;
  held->count++;
  held->most_threads = MX_MAX(held->most_threads, (job->count - 1) / source->width + 1);
  gpu->launch_held = launch_batch;
  return 0;
}

static int run(const mx_call *call) {
  static const int in_order[MX_LOOP_OPERANDS] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  mx_chain single;
  const mx_chain *chain = call->op == &mx_chain_op ? call->params : &single;
  if (chain == &single) {
    single.link_count = single.value_count = single.scalar_count = 0;
    mx_chain_add(&single, call, in_order);
  }
  mx_chain_source source = mx_chain_source_of(chain, call);
  mx_map_job job = {0};
  describe(&job, call, &source);
  if (call->op->map && call->op->map->is_update && job.count <= LARGEST_BATCHED &&
      job.dense + 1 == 1U << source.operand_count && source.operand_count <= MX_BATCH_OPERANDS &&
      chain->scalar_count <= MX_BATCH_SCALARS)
    return hold_back(&job, call, &source);
  mx_cuda_function function;
  MX_TRY(find(&source, false, &function));
  return mx_cuda_run(function, mx_cuda_grid_for((job.count - 1) / source.width + 1), &job);
}

const mx_kernel mx_cuda_map = {MX_ALL_DTYPES, .run = run, MX_ON_GPU};
