#include "kernels/loop.h"

#include "base/alloc.h"
#include "base/threads.h"

void mx_loop_start(mx_loop *loop, const mx_shape *shape) {
  loop->shape = *shape;
  loop->operand_count = 0;
}

void mx_loop_add(mx_loop *loop, const int64_t *strides) {
  for (int axis = 0; axis < loop->shape.ndim; axis++)
    loop->strides[loop->operand_count][axis] = strides[axis];
  loop->operand_count++;
}

void mx_loop_add_broadcast(mx_loop *loop, const mx_shape *shape) {
  int64_t *strides = loop->strides[loop->operand_count++], stride = 1;
  for (int axis = loop->shape.ndim - 1, own = shape->ndim - 1; axis >= 0; axis--, own--) {
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): no shape passes MX_MAX_DIMS
    int64_t size = own >= 0 ? shape->dim[own] : 1;
    strides[axis] = size == 1 ? 0 : stride;
    stride *= size;
  }
}

static bool continues(const mx_loop *loop, int outer, int inner) {
  for (int k = 0; k < loop->operand_count; k++)
    if (loop->strides[k][outer] != loop->strides[k][inner] * loop->shape.dim[inner])
      return false;
  return true;
}

void mx_loop_simplify(mx_loop *loop) {
  int kept = 0;
  for (int axis = 0; axis < loop->shape.ndim; axis++) {
    int64_t size = loop->shape.dim[axis];
    if (size == 1)
      continue;
    if (kept && continues(loop, kept - 1, axis))
      loop->shape.dim[kept - 1] *= size;
    else
      loop->shape.dim[kept++] = size;
    for (int k = 0; k < loop->operand_count; k++)
      loop->strides[k][kept - 1] = loop->strides[k][axis];
  }
  if (kept == 0) {
    loop->shape.dim[kept++] = 1;
    for (int k = 0; k < loop->operand_count; k++)
      loop->strides[k][0] = 1;
  }
  loop->shape.ndim = kept;
}

mx_loop_axis mx_loop_take_short_axis(mx_loop *loop, int64_t longest) {
  int last = loop->shape.ndim - 1;
  mx_loop_axis axis = {loop->shape.dim[last]};
  if (last == 0 || axis.size == 0 || axis.size > MX_MIN(longest, loop->shape.dim[last - 1]))
    return (mx_loop_axis){1};
  for (int k = 0; k < loop->operand_count; k++)
    axis.strides[k] = mx_loop_step(loop, k);
  loop->shape.ndim--;
  return axis;
}

static void move(const mx_loop *loop, int axis, int64_t steps, int64_t *offsets) {
  for (int k = 0; k < loop->operand_count; k++)
    offsets[k] += steps * loop->strides[k][axis];
}

void mx_loop_visit(const mx_loop *loop, int64_t begin, int64_t end, mx_row_task *task,
                   void *context) {
  if (begin >= end)
    return;
  const int64_t *sizes = loop->shape.dim;
  int last = loop->shape.ndim - 1;
  int64_t index[MX_MAX_DIMS] = {0}, offsets[MX_LOOP_OPERANDS] = {0};
  for (int64_t axis = last, rest = begin; rest; rest /= sizes[axis--]) {
    index[axis] = rest % sizes[axis];
    move(loop, (int)axis, index[axis], offsets);
  }
  for (;;) {
    int64_t count = MX_MIN(sizes[last] - index[last], end - begin);
    task(context, offsets, count);
    if ((begin += count) == end)
      return;
    int axis = last;
    do {
      move(loop, axis, -index[axis], offsets);
      index[axis--] = 0;
    } while (axis > 0 && index[axis] == sizes[axis] - 1);
    index[axis]++;
    move(loop, axis, 1, offsets);
  }
}

typedef struct {
  const mx_loop *loop;
  mx_row_task *task;
  void *context;
} visit;

static void visit_range(void *context, int64_t begin, int64_t end) {
  const visit *job = context;
  mx_loop_visit(job->loop, begin, end, job->task, job->context);
}

void mx_loop_run(const mx_loop *loop, int64_t grain, mx_row_task *task, void *context) {
  mx_parallel_for(mx_shape_size(&loop->shape), grain, visit_range, &(visit){loop, task, context});
}
