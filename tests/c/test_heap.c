// Free pages in the middle of the C library's heap go back to the system.
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/heap.h"
#include "check.h"

enum { BLOCKS = 64, BLOCK_BYTES = 100000, LONGEST_WAIT_SECONDS = 60 };

#ifndef __SANITIZE_ADDRESS__ // which has its own heap
static bool is_resident(uintptr_t address) {
  uintptr_t page = sysconf(_SC_PAGESIZE);
  unsigned char state = 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the block is freed, so only its address is kept
  REQUIRE(mincore((void *)(address / page * page), 1, &state) == 0);
  return state & 1;
}

static void test_free_pages_leave_in_time(void) {
  char *blocks[BLOCKS];
  for (int i = 0; i < BLOCKS; i++) {
    REQUIRE(blocks[i] = malloc(BLOCK_BYTES));
    explicit_bzero(blocks[i], BLOCK_BYTES);
  }
  uintptr_t middle = (uintptr_t)blocks[BLOCKS / 2];
  for (int i = 0; i < BLOCKS - 1; i++)
    free(blocks[i]);
  mx_heap_trim_if_due();
  CHECK(is_resident(middle));
  for (int waited = 0; waited < LONGEST_WAIT_SECONDS && is_resident(middle); waited++) {
    sleep(1); // NOLINT(concurrency-mt-unsafe)
    mx_heap_trim_if_due();
  }
  CHECK(!is_resident(middle));
  free(blocks[BLOCKS - 1]);
}
#endif

int main(void) {
#ifndef __SANITIZE_ADDRESS__
  test_free_pages_leave_in_time();
#endif
  return check_status();
}
