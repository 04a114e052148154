// The strided iterator: walks an index space in row-major order, following several operands, each
// with its own strides. Strides and offsets count elements.
#pragma once

#include "base/shape.h"

enum { MX_LOOP_OPERANDS = 12 };

typedef struct {
  mx_shape shape;
  int operand_count;
  int64_t strides[MX_LOOP_OPERANDS][MX_MAX_DIMS];
} mx_loop;

void mx_loop_start(mx_loop *loop, const mx_shape *shape);

// Adds an operand with a stride for each axis of the loop.
void mx_loop_add(mx_loop *loop, const int64_t *strides);

// Adds a row-major operand whose shape broadcasts to the loop's.
void mx_loop_add_broadcast(mx_loop *loop, const mx_shape *shape);

// Drops axes of size 1 and merges neighbours that every operand steps through as one. At least one
// axis remains.
void mx_loop_simplify(mx_loop *loop);

// An operand's stride along the last axis.
static inline int64_t mx_loop_step(const mx_loop *loop, int operand) {
  return loop->strides[operand][loop->shape.ndim - 1];
}

// A last axis that is taken out of a loop, with each operand's stride along it.
typedef struct {
  int64_t size, strides[MX_LOOP_OPERANDS];
} mx_loop_axis;

// A call for each row costs more than a short row does. This takes the last axis out of a
// simplified loop, for the task to walk, if it is no longer than `longest` or than the axis before
// it. Otherwise the result has size 1.
mx_loop_axis mx_loop_take_short_axis(mx_loop *loop, int64_t longest);

// Handles `count` neighbours along the last axis, given each operand's offset at the first.
typedef void mx_row_task(void *context, const int64_t *offsets, int64_t count);

// Visits positions [begin, end) of a simplified loop on this thread.
void mx_loop_visit(const mx_loop *loop, int64_t begin, int64_t end, mx_row_task *task,
                   void *context);

// Visits all of a simplified loop, with at least `grain` positions a thread.
void mx_loop_run(const mx_loop *loop, int64_t grain, mx_row_task *task, void *context);
