#include "kernels/map.h"

#include "base/threads.h"
#include "kernels/loop.h"
#include "kernels/strided.h"

enum { TILE = 256 };

typedef struct {
  const mx_call *call;
  mx_map_loop *run;
  mx_dtype dtype; // that `run` computes in
  mx_array *operands[MX_LOOP_OPERANDS];
  bool written[MX_LOOP_OPERANDS];
  bool direct; // every operand is contiguous along a row, and of `dtype`
  mx_loop loop;
} mapping;

static void *element(const mx_array *array, int64_t offset) {
  return (char *)array->data + offset * mx_dtype_size(array->dtype);
}

// Operands of another dtype, or constant along the row, pass through small buffers.
static void map_row_in_tiles(const mapping *job, const int64_t *offsets, int64_t count) {
  _Alignas(64) char tiles[MX_LOOP_OPERANDS][TILE * sizeof(double)];
  void *pointers[MX_LOOP_OPERANDS] = {0};
  int operands = job->loop.operand_count;
  for (int64_t done = 0; done < count; done += TILE) {
    int64_t part = MX_MIN(TILE, count - done);
    for (int k = 0; k < operands; k++) {
      const mx_array *array = job->operands[k];
      bool constant = mx_loop_step(&job->loop, k) == 0;
      void *first = element(array, offsets[k] + (constant ? 0 : done));
      pointers[k] = !constant && array->dtype == job->dtype ? first : tiles[k];
      if (constant && done == 0) {
        mx_convert(tiles[k], job->dtype, first, array->dtype, 1);
        mx_fill(tiles[k], part, tiles[k], mx_dtype_size(job->dtype));
      } else if (!constant && pointers[k] != first && k < job->call->in_count) {
        mx_convert(tiles[k], job->dtype, first, array->dtype, part);
      }
    }
    job->run(part, pointers, job->call->params);
    for (int k = 0; k < operands; k++)
      if (job->written[k] && pointers[k] == tiles[k])
        mx_convert(element(job->operands[k], offsets[k] + done), job->operands[k]->dtype, tiles[k],
                   job->dtype, part);
  }
}

static void map_row(void *context, const int64_t *offsets, int64_t count) {
  const mapping *job = context;
  if (!job->direct) {
    map_row_in_tiles(job, offsets, count);
    return;
  }
  void *pointers[MX_LOOP_OPERANDS] = {0};
  for (int k = 0; k < job->loop.operand_count; k++)
    pointers[k] = element(job->operands[k], offsets[k]);
  job->run(count, pointers, job->call->params);
}

mx_dtype mx_map_dtype(const mx_call *call) {
  unsigned wide = 0;
  for (int k = 0; k < call->in_count + call->out_count; k++)
    // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): an array's dtype is known
    wide |= MX_ONLY(mx_dtype_wide(mx_call_operand(call, k)->dtype));
  return wide == MX_ONLY(MX_FLOAT32)                         ? MX_FLOAT32
         : wide == MX_ONLY(MX_INT64) && call->op->map->int64 ? MX_INT64
                                                             : MX_FLOAT64;
}

static int run_map(const mx_call *call) {
  mapping job;
  job.call = call;
  mx_loop_start(&job.loop, &call->out[0]->shape);
  for (int k = 0; k < call->in_count + call->out_count; k++) {
    job.operands[k] = mx_call_operand(call, k);
    job.written[k] = k >= call->in_count || call->op->inputs[k].mutated;
    mx_loop_add_broadcast(&job.loop, &job.operands[k]->shape);
  }
  mx_loop_simplify(&job.loop);
  const mx_map *map = call->op->map;
  job.dtype = mx_map_dtype(call);
  job.run = job.dtype == MX_FLOAT32 ? map->float32
            : job.dtype == MX_INT64 ? map->int64
                                    : map->float64;
  job.direct = true;
  for (int k = 0; k < job.loop.operand_count; k++)
    job.direct &= job.operands[k]->dtype == job.dtype && mx_loop_step(&job.loop, k) == 1;
  mx_loop_run(&job.loop, map->costly ? MX_GRAIN / 8 : MX_GRAIN, map_row, &job);
  return 0;
}

const mx_kernel mx_map_kernel = {MX_ALL_DTYPES, .run = run_map};
