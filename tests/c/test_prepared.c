// Which prepared states the choice of a kernel keeps.
#include "array/array.h"
#include "base/alloc.h"
#include "check.h"
#include "op/kernel.h"
#include "ops/core.h"

enum { LAYERS = 150, MANY_SHAPES = 5000, REFUSED = 1 };

static int preparations, alive;

static void destroy(void *state) {
  alive--;
  free(state);
}

static mx_object *prepare(const mx_call *call) {
  preparations++;
  if (mx_array_size(call->in[0]) == REFUSED)
    return NULL;
  alive++;
  return mx_object_new(sizeof(mx_object), destroy);
}

static bool is_taken(int64_t size) {
  static const mx_kernel kernel = {MX_ONLY(MX_FLOAT32), .prepare = prepare};
  mx_array *array = mx_array_new(&MX_SHAPE(size), MX_FLOAT32, MX_HOST);
  REQUIRE(array != NULL);
  mx_call call = {&mx_def__matmul, &(mx_params__matmul){0}, &array, &array, 1, 1};
  bool taken = mx_kernel_choose((const mx_kernel *[]){&kernel, NULL}, &call, MX_FLOAT32);
  mx_release(call.state);
  mx_release(array);
  return taken;
}

static void test_shapes_that_come_once_leave_no_state(void) {
  for (int i = 1; i <= MANY_SHAPES; i++)
    CHECK(is_taken(REFUSED + LAYERS + i));
  CHECK(preparations == MANY_SHAPES && alive == 0);
}

static void test_a_loop_prepares_nothing_after_its_second_step(void) {
  preparations = 0;
  for (int step = 0; step < 5; step++)
    for (int layer = 1; layer <= LAYERS; layer++)
      CHECK(is_taken(REFUSED + layer));
  CHECK(preparations == 2 * LAYERS && alive == LAYERS);
}

static void test_a_refusal_is_kept_at_once(void) {
  preparations = 0;
  CHECK(!is_taken(REFUSED) && !is_taken(REFUSED) && preparations == 1);
}

int main(void) {
  test_shapes_that_come_once_leave_no_state();
  test_a_loop_prepares_nothing_after_its_second_step();
  test_a_refusal_is_kept_at_once();
  return check_status();
}
