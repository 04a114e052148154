// The tuned products and convolutions against the reference kernels, on seeded random sizes. CTest
// runs it once for each instruction set.
#include <math.h>

#include "array/array.h"
#include "check.h"
#include "exec/eager.h"
#include "kernels/simd/simd.h"
#include "op/kernel.h"
#include "ops/convolution.h"
#include "ops/core.h"

static unsigned short seed[3] = {1, 2, 3};

static int64_t between(int64_t low, int64_t high) {
  return low + nrand48(seed) % (high - low + 1);
}

static void scramble(mx_array *array) {
  mx_array_will_overwrite(array);
  for (int64_t i = 0; i < mx_array_size(array); i++)
    ((float *)array->data)[i] = (float)(2 * erand48(seed) - 1);
}

static mx_array *random_array(mx_builder *b, const mx_shape *shape) {
  mx_array *array = mx_builder_hold(b, mx_array_new(shape, MX_FLOAT32, MX_HOST));
  REQUIRE(array != NULL);
  scramble(array);
  return array;
}

// Within rounding of the largest element. A NaN, as in memory that was not written, is not close.
static bool is_close(const mx_array *result, const mx_array *reference) {
  const float *given = result->data, *wanted = reference->data;
  float largest = 1;
  for (int64_t i = 0; i < mx_array_size(reference); i++)
    largest = fmaxf(largest, fabsf(wanted[i]));
  bool close = mx_shape_equal(&result->shape, &reference->shape);
  for (int64_t i = 0; close && i < mx_array_size(reference); i++)
    close = fabsf(given[i] - wanted[i]) <= 1e-5F * largest;
  return close;
}

static mx_array *reference_for(mx_builder *b, const mx_op *op, const void *params, mx_arrays in) {
  mx_kernel_set_fast(false);
  mx_array *reference = mx_apply_one(b, op, params, in);
  mx_kernel_set_fast(true);
  REQUIRE(!b->failed);
  return reference;
}

// The second input is fresh at the first call, packed at the second, kept at the third, and
// rewritten before the fourth.
static void check_call(mx_builder *b, const mx_op *op, const void *params, mx_arrays in) {
  mx_array *reference = reference_for(b, op, params, in);
  for (int call = 1; call <= 4; call++) {
    if (call == 4) {
      scramble(in.items[1]);
      reference = reference_for(b, op, params, in);
    }
    mx_array *result = mx_apply_one(b, op, params, in);
    if (!CHECK(!b->failed && is_close(result, reference)))
      fprintf(stderr, "  %s of %s and %s, call %d\n", op->name, MX_SHAPE_TEXT(&in.items[0]->shape),
              MX_SHAPE_TEXT(&in.items[1]->shape), call);
  }
}

static void check_product(int64_t batch, int64_t rows, int64_t depth, int64_t columns) {
  mx_builder b = mx_eager_builder();
  mx_params__matmul params = {between(0, 1), between(0, 1)};
  mx_shape lhs = params.transpose_a ? MX_SHAPE(batch, depth, rows) : MX_SHAPE(batch, rows, depth);
  mx_shape rhs =
      params.transpose_b ? MX_SHAPE(batch, columns, depth) : MX_SHAPE(batch, depth, columns);
  check_call(&b, &mx_def__matmul, &params,
             MX_ARRAYS(random_array(&b, &lhs), random_array(&b, &rhs)));
  mx_builder_close(&b);
}

typedef struct {
  int64_t batch, groups, channels, filters; // the last two of each group
  mx_shape size, kernel, stride, dilate, pad;
} geometry;

static void check_convolutions(const geometry *g) {
  bool last = between(0, 1);
  int spatial = g->size.ndim;
  mx_shape images = {spatial + 2, {g->batch}};
  mx_shape filters = {spatial + 2, {g->groups * g->filters, g->channels}};
  images.dim[last ? spatial + 1 : 1] = g->groups * g->channels;
  for (int k = 0; k < spatial; k++) {
    images.dim[k + 2 - last] = g->size.dim[k];
    filters.dim[k + 2] = g->kernel.dim[k];
  }
  mx_builder b = mx_eager_builder();
  mx_array *data = random_array(&b, &images), *weight = random_array(&b, &filters);
  mx_array *bias = between(0, 1) ? random_array(&b, &MX_SHAPE(filters.dim[0])) : NULL;
#define GEOMETRY g->stride, g->dilate, g->pad, g->groups, last
  mx_params__convolution forward = {GEOMETRY, bias != NULL};
  mx_arrays in = MX_ARRAYS(data, weight, bias);
  check_call(&b, &mx_def__convolution, &forward, in);
  mx_array *head = random_array(&b, &mx_apply_one(&b, &mx_def__convolution, &forward, in)->shape);
  check_call(&b, &mx_def__convolution_transposed,
             &(mx_params__convolution_transposed){GEOMETRY, g->size}, MX_ARRAYS(head, weight));
  check_call(&b, &mx_def__convolution_weight, &(mx_params__convolution_weight){GEOMETRY, g->kernel},
             MX_ARRAYS(data, head));
  mx_builder_close(&b);
}

static geometry random_windows(int spatial) {
  geometry g = {between(1, 3), .size = {spatial}, {spatial}, {spatial}, {spatial}, {spatial}};
  for (int k = 0; k < spatial; k++) {
    g.kernel.dim[k] = between(1, 6 - spatial);
    g.stride.dim[k] = between(1, 3);
    g.dilate.dim[k] = between(0, 3) ? 1 : between(2, 3);
    g.pad.dim[k] = between(0, 3);
    int64_t reach = g.dilate.dim[k] * (g.kernel.dim[k] - 1) + 1;
    g.size.dim[k] = MX_MAX(reach - 2 * g.pad.dim[k], 1) + between(0, 24 / (spatial * spatial));
  }
  return g;
}

static void check_3_by_3(int64_t batch, int64_t channels, int64_t filters, mx_shape size) {
  check_convolutions(&(geometry){batch, 1, channels, filters, size, MX_SHAPE(3, 3), MX_SHAPE(1, 1),
                                 MX_SHAPE(1, 1), MX_SHAPE(between(0, 2), between(0, 2))});
}

static void test_products(void) {
  for (int i = 0; i < 150; i++)
    check_product(between(1, 3), between(1, 40), between(1, 70), between(1, 150));
  // Several blocks of rows, of depth and of columns, and a depth that the threads share.
  check_product(1, 1300, 40, 70);
  check_product(2, 150, 1100, 130);
  check_product(1, 3, 600, 1000);
  check_product(1, 25, 9000, 20);
  for (int i = 0; i < 40; i++) {
    check_product(between(1, 2), between(1, 5), between(1, 300), between(1, 600));
    check_product(between(1, 2), between(1, 600), between(1, 300), 1);
    check_product(1, between(1, 700), between(130, 600), between(60, 200));
  }
}

static void test_direct_convolutions(void) {
  for (int i = 0; i < 120; i++) {
    geometry g = random_windows((int)between(1, 3));
    g.groups = between(0, 2) ? 1 : between(2, 3);
    g.channels = between(0, 3) ? between(1, 40) : 1;
    g.filters = between(1, 70);
    check_convolutions(&g);
  }
}

static void test_depthwise_convolutions(void) {
  for (int i = 0; i < 60; i++) {
    geometry g = random_windows((int)between(1, 3));
    g.groups = between(2, 50);
    g.channels = g.filters = 1;
    check_convolutions(&g);
  }
  for (int64_t stride = 1; stride <= 2; stride++)
    for (int64_t side = 1, taps = 3; side < 20; side++, taps = 8 - taps)
      check_convolutions(&(geometry){2, between(2, 50), 1, 1, MX_SHAPE(side, 21 - side),
                                     MX_SHAPE(taps, taps), MX_SHAPE(stride, stride), MX_SHAPE(1, 1),
                                     MX_SHAPE(taps / 2, between(taps / 2, 3))});
}

// What was packed for one call is found by the next, which may want another layout.
static void test_one_weight_with_changing_images(void) {
  mx_builder b = mx_eager_builder();
  mx_array *weight = random_array(&b, &MX_SHAPE(32, 8, 3, 3));
  for (int i = 0; i < 40; i++) {
    int64_t groups = 1 << between(0, 3), batch = between(1, 3), side = between(3, 12);
    bool last = between(0, 1);
    mx_params__convolution params = {MX_SHAPE(1, 1), MX_SHAPE(1, 1), MX_SHAPE(1, 1), groups, last};
    mx_array *images = random_array(&b, last ? &MX_SHAPE(batch, side, side, 8 * groups)
                                             : &MX_SHAPE(batch, 8 * groups, side, side));
    mx_arrays in = MX_ARRAYS(images, weight, NULL);
    mx_array *reference = reference_for(&b, &mx_def__convolution, &params, in);
    mx_array *result = mx_apply_one(&b, &mx_def__convolution, &params, in);
    CHECK(!b.failed && is_close(result, reference));
  }
  mx_builder_close(&b);
}

static void test_winograd_convolutions(void) {
  for (int i = 0; i < 12; i++)
    check_3_by_3(between(1, 3), between(12, 70), between(12, 70),
                 MX_SHAPE(between(6, 18), between(6, 18)));
  // Several batches of tiles, several blocks of channels, and several panels for few tiles.
  check_3_by_3(3, 20, 33, MX_SHAPE(37, 41));
  check_3_by_3(9, 17, 70, MX_SHAPE(33, 30));
  check_3_by_3(2, 530, 24, MX_SHAPE(14, 15));
  check_3_by_3(1, 150, 230, MX_SHAPE(11, 12));
}

int main(void) {
  printf("Instruction set: %s\n", mx_simd_chosen()->name);
  test_products();
  test_direct_convolutions();
  test_depthwise_convolutions();
  test_one_weight_with_changing_images();
  test_winograd_convolutions();
  return check_status();
}
