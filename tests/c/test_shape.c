// Shapes: their limits, broadcasting, merging and text.
#include "base/shape.h"
#include "check.h"

static bool reads(mx_shape shape, const char *text) {
  return strcmp(MX_SHAPE_TEXT(&shape), text) == 0;
}

static void test_sizes(void) {
  CHECK(mx_shape_size(&MX_SHAPE(2, 3, 4)) == 24);
  CHECK(mx_shape_span(&MX_SHAPE(2, 3, 4), 1, 3) == 12);
  CHECK(mx_shape_size(&(mx_shape){0}) == 1 && mx_shape_size(&MX_SHAPE(2, 0)) == 0);
  CHECK(mx_shape_size(&MX_SHAPE(1 << 20, 1 << 20)) == 1LL << 40);
  CHECK(reads(mx_shape_strides(&MX_SHAPE(2, 3, 4)), "(12, 4, 1)"));
}

static void test_limits(void) {
  const int64_t sizes[MX_MAX_DIMS + 1] = {0};
  mx_shape shape;
  CHECK(mx_shape_from(&shape, MX_MAX_DIMS, sizes) == 0 && shape.ndim == MX_MAX_DIMS);
  CHECK_FAILS(mx_shape_from(&shape, MX_MAX_DIMS + 1, sizes), "17 axes");
  CHECK_FAILS(mx_shape_from(&shape, -1, sizes), "-1 axes");
  CHECK(mx_shape_check(&MX_SHAPE(1LL << 30, 1LL << 29)) == 0);
  CHECK_FAILS(mx_shape_check(&MX_SHAPE(1LL << 30, 1LL << 30)), "too many");
  CHECK_FAILS(mx_shape_check(&MX_SHAPE(0, 1LL << 40, 1LL << 40)), "too many");
  CHECK_FAILS(mx_shape_check(&MX_SHAPE(2, -1)), "(2, -1)");
  CHECK_FAILS(mx_shape_check(&MX_SHAPE_UNKNOWN), "unknown");
}

static void test_broadcast(void) {
  mx_shape shape = MX_SHAPE(3, 1);
  CHECK(mx_shape_broadcast(&shape, &MX_SHAPE(2, 1, 4)) && reads(shape, "(2, 3, 4)"));
  CHECK(mx_shape_broadcast(&shape, &(mx_shape){0}) && reads(shape, "(2, 3, 4)"));
  CHECK(!mx_shape_broadcast(&shape, &MX_SHAPE(2, 4)) && reads(shape, "(2, 3, 4)"));
  shape = MX_SHAPE(1, 0);
  CHECK(mx_shape_broadcast(&shape, &MX_SHAPE(0, 1)) && reads(shape, "(0, 0)"));
  CHECK(!mx_shape_broadcast(&shape, &MX_SHAPE(2)));
}

static void test_merge(void) {
  mx_shape shape = MX_SHAPE_UNKNOWN;
  CHECK(mx_shape_merge(&shape, &MX_SHAPE(-1, 3, -1)) && !mx_shape_known(&shape));
  CHECK(mx_shape_merge(&shape, &MX_SHAPE_UNKNOWN) && reads(shape, "(-1, 3, -1)"));
  CHECK(!mx_shape_merge(&shape, &MX_SHAPE(2, 4, 5)) && reads(shape, "(-1, 3, -1)"));
  CHECK(!mx_shape_merge(&shape, &MX_SHAPE(2, 3)));
  CHECK(mx_shape_merge(&shape, &MX_SHAPE(2, -1, 0)) && reads(shape, "(2, 3, 0)"));
  CHECK(mx_shape_known(&shape));
}

static void test_text(void) {
  CHECK(reads((mx_shape){0}, "()") && reads(MX_SHAPE(5), "(5,)"));
  CHECK(reads(MX_SHAPE_UNKNOWN, "None") && reads(MX_SHAPE(MX_NONE, 2), "(None, 2)"));
  mx_shape longest = {.ndim = MX_MAX_DIMS};
  for (int axis = 0; axis < MX_MAX_DIMS; axis++)
    longest.dim[axis] = -INT64_MAX;
  CHECK(strstr(MX_SHAPE_TEXT(&longest), "-9223372036854775807)") != NULL);
}

int main(void) {
  test_sizes();
  test_limits();
  test_broadcast();
  test_merge();
  test_text();
  return check_status();
}
