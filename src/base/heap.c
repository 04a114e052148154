#include "base/heap.h"

#include <malloc.h>
#include <stdatomic.h>
#include <time.h>

#include "base/alloc.h"

enum { LEAST_PAUSE_MICROSECONDS = 2000000, PAUSE_PER_WORK = 100 };

static int64_t microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

void mx_heap_trim_if_due(void) {
  static _Atomic int64_t due;
  int64_t start = microseconds(), seen = due;
  if (start < seen ||
      !atomic_compare_exchange_strong(&due, &seen, start + LEAST_PAUSE_MICROSECONDS) || !seen)
    return;
  malloc_trim(0);
  due += PAUSE_PER_WORK * (microseconds() - start);
}
