// The strided iterator and strided copies, against offsets that are computed one at a time.
#include <omp.h>

#include "base/alloc.h"
#include "check.h"
#include "kernels/loop.h"
#include "kernels/strided.h"

enum { MOST_AXES = 5, MOST_POSITIONS = 1024, ROUNDS = 2000 };

static int64_t random_below(int64_t limit) {
  static uint64_t state;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (int64_t)(state >> 33) % limit;
}

static mx_shape random_shape(void) {
  mx_shape shape = {.ndim = (int)random_below(MOST_AXES + 1)};
  for (int axis = 0; axis < shape.ndim; axis++)
    shape.dim[axis] = random_below(30) ? 1 + random_below(4) : 0;
  return shape;
}

// Row-major strides, with some axes reversed, repeated or swapped.
static mx_shape random_strides(const mx_shape *shape) {
  mx_shape strides = mx_shape_strides(shape);
  for (int axis = 0; axis < shape->ndim; axis++) {
    int64_t choice = random_below(8), other = random_below(shape->ndim), own = strides.dim[axis];
    if (choice < 2) {
      strides.dim[axis] = -choice * own;
    } else if (choice == 2) {
      strides.dim[axis] = strides.dim[other];
      strides.dim[other] = own;
    }
  }
  return strides;
}

static int64_t offset_at(const mx_shape *shape, const mx_shape *strides, int64_t position) {
  int64_t offset = 0;
  for (int axis = 0; axis < shape->ndim; axis++) {
    int64_t index = position / mx_shape_span(shape, axis + 1, shape->ndim) % shape->dim[axis];
    offset += index * strides->dim[axis];
  }
  return offset;
}

// Operand 0 is row-major, so its offset is the position.
typedef struct {
  mx_loop loop;
  int visits[MOST_POSITIONS];
  int64_t offsets[MOST_POSITIONS];
} trace;

static void note_row(void *context, const int64_t *offsets, int64_t count) {
  trace *seen = context;
  for (int64_t i = 0; i < count; i++) {
    int64_t position = offsets[0] + i * mx_loop_step(&seen->loop, 0);
    seen->visits[position]++;
    seen->offsets[position] = offsets[1] + i * mx_loop_step(&seen->loop, 1);
  }
}

static void test_visits(void) {
  mx_shape shape = random_shape(), strides = random_strides(&shape);
  trace seen = {0};
  mx_loop_start(&seen.loop, &shape);
  mx_loop_add_broadcast(&seen.loop, &shape);
  mx_loop_add(&seen.loop, strides.dim);
  mx_loop_simplify(&seen.loop);
  int64_t size = mx_shape_size(&shape), end = random_below(size + 1), begin = random_below(end + 1);
  mx_loop_visit(&seen.loop, begin, end, note_row, &seen);
  mx_loop_run(&seen.loop, 200, note_row, &seen);
  for (int64_t at = 0; at < MOST_POSITIONS; at++) {
    REQUIRE(seen.visits[at] == (at < size) + (begin <= at && at < end));
    REQUIRE(at >= size || seen.offsets[at] == offset_at(&shape, &strides, at));
  }
}

static void test_simplify(void) {
  mx_loop loop;
  mx_loop_start(&loop, &MX_SHAPE(2, 3, 1, 4, 5));
  mx_loop_add_broadcast(&loop, &MX_SHAPE(2, 3, 1, 4, 5));
  mx_loop_add_broadcast(&loop, &MX_SHAPE(4, 5));
  mx_loop_simplify(&loop);
  CHECK(mx_shape_equal(&loop.shape, &MX_SHAPE(6, 20)));
  CHECK(loop.strides[0][0] == 20 && loop.strides[1][0] == 0 && mx_loop_step(&loop, 1) == 1);
}

static void check_copy(const mx_shape *shape, const mx_shape *strides, size_t size) {
  int64_t count = mx_shape_size(shape), lowest = 0, highest = 0;
  for (int64_t at = 0; at < count; at++) {
    lowest = MX_MIN(lowest, offset_at(shape, strides, at));
    highest = MX_MAX(highest, offset_at(shape, strides, at));
  }
  size_t source_bytes = (highest - lowest + 1) * size;
  unsigned char *source = malloc(source_bytes), *target = malloc(MX_MAX(count, 1) * size);
  REQUIRE(source && target);
  for (size_t i = 0; i < source_bytes; i++)
    source[i] = random_below(256);
  const unsigned char *first = source + -lowest * size;
  mx_shape dense = mx_shape_strides(shape);
  mx_strided_copy(MX_HOST, shape, size, target, dense.dim, first, strides->dim);
  for (int64_t at = 0; at < count; at++) {
    const unsigned char *expected = first + offset_at(shape, strides, at) * (int64_t)size;
    REQUIRE(memcmp(target + at * size, expected, size) == 0);
  }
  free(source);
  free(target);
}

int main(void) {
  omp_set_num_threads(3);
  test_simplify();
  for (int round = 0; round < ROUNDS; round++) {
    test_visits();
    mx_shape shape = random_shape(), strides = random_strides(&shape);
    check_copy(&shape, &strides, 1U << round % 4);
  }
  // Transposes that are large enough for tiles and threads.
  for (size_t size = 1; size <= 8; size *= 2) {
    check_copy(&MX_SHAPE(3, 173, 211), &MX_SHAPE(173 * 211, 1, 173), size);
    check_copy(&MX_SHAPE(2, 20000, 3), &MX_SHAPE(60000, 1, 20000), size);
    check_copy(&MX_SHAPE(2, 3, 20000), &MX_SHAPE(60000, 1, 3), size);
  }
  return check_status();
}
