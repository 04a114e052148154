#include "graph/memory.h"

#include <string.h>

#include "array/pool.h"
#include "graph/passes.h"
#include "ops/core.h"

typedef struct {
  size_t offset, bytes;
} gap;

typedef struct {
  const mx_program *program;
  unsigned passes;
  mx_place *places;
  int *owners;
  int *last_step;    // for an owner: the last step that touches it, or -1 once it has been given up
  MX_LIST(gap) gaps; // in order of offset, and never adjacent
  size_t bytes;
} planner;

void mx_memory_find_owners(const mx_program *program, int *owners) {
  for (int i = 0; i < program->values.count; i++)
    owners[i] = i;
  for (int i = 0; i < program->steps.count; i++) {
    const mx_step *step = &program->steps.items[i];
    if (step->is_view)
      owners[step->call.out[0]->slot] = owners[step->call.in[0]->slot];
  }
}

static size_t room_for(const planner *job, int slot) {
  const mx_array *value = job->program->values.items[slot];
  return mx_aligned(mx_array_bytes(value),
                    mx_is_gpu(value->device) ? MX_GPU_ALIGNMENT : MX_ALIGNMENT);
}

static void remove_gap(planner *job, int index) {
  gap *gaps = job->gaps.items;
  memmove(gaps + index, gaps + index + 1, (--job->gaps.count - index) * sizeof *gaps);
}

// The smallest gap that fits, or else the end of the arena.
static int take(planner *job, size_t bytes, size_t *offset) {
  gap *gaps = job->gaps.items, *best = NULL;
  for (int i = 0; i < job->gaps.count; i++)
    if (gaps[i].bytes >= bytes && (!best || gaps[i].bytes < best->bytes))
      best = &gaps[i];
  if (best) {
    *offset = best->offset;
    *best = (gap){best->offset + bytes, best->bytes - bytes};
    if (best->bytes == 0)
      remove_gap(job, (int)(best - gaps));
    return 0;
  }
  const gap *last = job->gaps.count ? &gaps[job->gaps.count - 1] : NULL;
  bool open_ended = last && last->offset + last->bytes == job->bytes;
  *offset = open_ended ? last->offset : job->bytes;
  job->gaps.count -= open_ended;
  if (__builtin_add_overflow(*offset, bytes, &job->bytes))
    return mx_fail("the graph needs more memory than can be addressed");
  return 0;
}

static int give(planner *job, gap freed) {
  if (freed.bytes == 0)
    return 0;
  MX_TRY(MX_PUSH(&job->gaps, freed));
  gap *gaps = job->gaps.items;
  int at = job->gaps.count - 1;
  for (; at > 0 && gaps[at - 1].offset > freed.offset; at--)
    gaps[at] = gaps[at - 1];
  gaps[at] = freed;
  for (int left = at; left >= MX_MAX(at - 1, 0); left--)
    if (left + 1 < job->gaps.count &&
        gaps[left].offset + gaps[left].bytes == gaps[left + 1].offset) {
      gaps[left].bytes += gaps[left + 1].bytes;
      remove_gap(job, left + 1);
    }
  return 0;
}

static bool dies_at(const planner *job, int owner, int step) {
  return job->places[owner].outside < 0 && job->last_step[owner] == step;
}

// The owner of an input that dies here and that the kernel may overwrite with its first output, or
// -1.
static int overwritable(const planner *job, const mx_call *call, int step) {
  const mx_array *output = call->out[0];
  // A map or a chain may still read its inputs for its other outputs.
  bool may = call->out_count == 1 || !(call->op->map || call->op->variadic);
  for (int i = 0; may && i < call->in_count; i++) {
    int owner = call->in[i] ? job->owners[call->in[i]->slot] : -1;
    bool safe = owner >= 0 && dies_at(job, owner, step) &&
                mx_array_bytes(job->program->values.items[owner]) == mx_array_bytes(output);
    for (int k = 0; safe && k < call->in_count; k++)
      if (call->in[k] && job->owners[call->in[k]->slot] == owner)
        safe = call->op->inputs[mx_op_input_port(call->op, k)].shares_output &&
               call->in[k]->dtype == output->dtype &&
               mx_array_size(call->in[k]) == mx_array_size(output);
    if (safe)
      return owner;
  }
  return -1;
}

static void place_view(const planner *job, const mx_call *call) {
  const mx_params__view *params = call->params;
  mx_place *place = &job->places[call->out[0]->slot];
  *place = job->places[call->in[0]->slot];
  place->offset += params->offset * mx_dtype_size(call->out[0]->dtype);
}

static int place_step(planner *job, const mx_call *call, int step) {
  for (int i = 0; i < call->out_count; i++) {
    int slot = call->out[i]->slot, reused;
    if (job->places[slot].outside >= 0)
      continue;
    if (i == 0 && job->passes & MX_PASS_INPLACE && (reused = overwritable(job, call, step)) >= 0) {
      job->places[slot] = job->places[reused];
      job->last_step[reused] = -1;
    } else {
      MX_TRY(take(job, room_for(job, slot), &job->places[slot].offset));
    }
  }
  for (int i = 0; i < call->in_count + call->out_count; i++) {
    int owner = call->in[i] ? job->owners[call->in[i]->slot] : -1; // the outputs follow the inputs
    if (owner >= 0 && dies_at(job, owner, step) && job->passes & MX_PASS_SHARING) {
      MX_TRY(give(job, (gap){job->places[owner].offset, room_for(job, owner)}));
      job->last_step[owner] = -1;
    }
  }
  return 0;
}

static int place_all(planner *job, mx_arrays outside) {
  const mx_program *program = job->program;
  mx_memory_find_owners(program, job->owners);
  for (int i = 0; i < program->values.count; i++) {
    job->places[i] = (mx_place){.outside = -1};
    job->last_step[i] = -1;
  }
  for (int i = 0; i < outside.count; i++)
    if (outside.items[i])
      job->places[job->owners[outside.items[i]->slot]].outside = i;
  for (int index = 0; index < program->steps.count; index++) {
    const mx_step *step = &program->steps.items[index];
    for (int i = 0; !step->is_dead && i < step->call.in_count + step->call.out_count; i++)
      if (step->call.in[i] && !step->call.in[i]->storage)
        job->last_step[job->owners[step->call.in[i]->slot]] = index;
  }
  for (int index = 0; index < program->steps.count; index++) {
    const mx_step *step = &program->steps.items[index];
    if (step->is_view)
      place_view(job, &step->call);
    else if (!step->is_dead)
      MX_TRY(place_step(job, &step->call, index));
  }
  return 0;
}

int mx_memory_plan(const mx_program *program, mx_arrays outside, unsigned passes, mx_place *places,
                   size_t *bytes) {
  int count = program->values.count;
  planner job = {program, passes, places, MX_NEW(int, count), MX_NEW(int, count)};
  int status = job.owners && job.last_step ? place_all(&job, outside) : -1;
  *bytes = job.bytes;
  free(job.owners);
  free(job.last_step);
  free(job.gaps.items);
  return status;
}
