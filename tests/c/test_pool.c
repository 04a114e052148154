// The host's pool under sizes that keep changing.
#include "array/pool.h"
#include "check.h"

enum { MEGABYTE = 1 << 20, KEPT = 64 * MEGABYTE, LARGEST = 16 * MEGABYTE };

static char *take(size_t bytes) {
  char *block = mx_pool_take(MX_HOST, bytes);
  REQUIRE(block && (uintptr_t)block % MX_ALIGNMENT == 0);
  block[0] = block[bytes - 1] = 1;
  return block;
}

static void test_idle_memory_is_bounded(void) {
  for (size_t bytes = 100; bytes <= LARGEST; bytes += bytes / 16) {
    mx_pool_give(MX_HOST, take(bytes), bytes);
    mx_pool_bytes figures = mx_pool_figures(MX_HOST);
    CHECK(figures.used == 0 && figures.idle <= KEPT);
  }
}

// Under ASan nothing is pooled.
static void test_a_crowded_pool_lends_larger_blocks(void) {
#ifndef __SANITIZE_ADDRESS__
  char *largest = take(LARGEST);
  mx_pool_give(MX_HOST, largest, LARGEST);
  size_t idle = mx_pool_figures(MX_HOST).idle;
  CHECK(idle > KEPT - LARGEST / 8); // the last block that it freed was only shortened
  char *lent = take(LARGEST / 4);   // whose own class was among the stalest
  size_t used = mx_pool_figures(MX_HOST).used;
  CHECK(used > LARGEST / 4 && mx_pool_figures(MX_HOST).idle == idle - used);
  mx_pool_give(MX_HOST, lent, LARGEST / 4);
  CHECK(mx_pool_figures(MX_HOST).used == 0 && mx_pool_figures(MX_HOST).idle == idle);
#endif
}

int main(void) {
  test_idle_memory_is_bounded();
  test_a_crowded_pool_lends_larger_blocks();
  mx_pool_empty(MX_HOST);
  CHECK(mx_pool_figures(MX_HOST).idle == 0);
  return check_status();
}
