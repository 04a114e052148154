// The tape: long chains on a small stack, and what it keeps alive.
#include <pthread.h>

#include "arrays.h"

enum { LINKS = 200000, STACK_BYTES = 1 << 20 };

// (LINKS + 1) times the variable, as a chain of recorded additions.
static mx_array *long_chain(mx_array *variable) {
  mx_array *sum = mx_retain(variable);
  for (int link = 0; link < LINKS; link++) {
    mx_array *next = apply("elemwise_add", sum, variable);
    mx_release(sum);
    sum = next;
  }
  return sum;
}

static void test_long_chains(void) {
  mx_array *variable = vector_of(2, 1), *gradient = attach_gradient(variable);
  const atomic_long *holders = &variable->origin->object.references;
  mx_array *head = long_chain(variable);
  CHECK(*holders > LINKS);
  mx_release(head); // never differentiated
  CHECK(*holders == 1);

  head = long_chain(variable);
  CHECK(backward(head, true) == 0 && holds_only(gradient, LINKS + 1));
  CHECK(*holders > LINKS);
  CHECK(backward(head, false) == 0 && holds_only(gradient, LINKS + 1));
  CHECK(*holders == 1);
  CHECK_FAILS(backward(head, false), "retain_graph");
  mx_release(head);
  mx_release(gradient);
  mx_release(variable);
}

static bool is_kept(const mx_array *array) {
  return array->storage->object.references > 1;
}

static void test_only_needed_elements_are_kept(void) {
  mx_array *variable = vector_of(4, 3), *gradient = attach_gradient(variable);
  mx_array *constant = vector_of(4, 5);
  mx_array *sum = apply("elemwise_add", variable, constant);
  CHECK(!is_kept(variable) && !is_kept(constant) && !is_kept(sum));
  mx_array *product = apply("elemwise_mul", sum, constant);
  CHECK(is_kept(constant) && !is_kept(sum));
  CHECK(backward(product, false) == 0 && holds_only(gradient, 5));
  CHECK(!is_kept(constant));
  mx_array *arrays[] = {variable, gradient, constant, sum, product};
  for (int i = 0; i < MX_COUNT(arrays); i++)
    mx_release(arrays[i]);
}

// Each level has two paths to the one below, so a walk that repeats nodes would never end.
static void test_shared_nodes_are_visited_once(void) {
  mx_array *variable = vector_of(1, 1), *gradient = attach_gradient(variable);
  mx_array *head = variable;
  for (int level = 0; level < 100; level++) {
    mx_array *next = apply("elemwise_add", head, head);
    mx_release(head);
    head = next;
  }
  CHECK(backward(head, false) == 0 && holds_only(gradient, 0x1p100F));
  mx_release(head);
  mx_release(gradient);
}

static void *run_tests(void *unused) {
  mx_api_set_modes(true, true);
  test_long_chains();
  test_only_needed_elements_are_kept();
  test_shared_nodes_are_visited_once();
  return unused;
}

int main(void) {
  pthread_attr_t settings;
  pthread_t thread;
  REQUIRE(!pthread_attr_init(&settings) && !pthread_attr_setstacksize(&settings, STACK_BYTES));
  REQUIRE(!pthread_create(&thread, &settings, run_tests, NULL) && !pthread_join(thread, NULL));
  pthread_attr_destroy(&settings);
  return check_status();
}
