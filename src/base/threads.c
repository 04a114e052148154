#include "base/threads.h"

#include <omp.h>
#include <pthread.h>

#include "base/alloc.h"

// GNU's runtime hangs in a forked child unless its threads were stopped before the fork.
static void stop_workers(void) {
  omp_pause_resource_all(omp_pause_soft);
}

__attribute__((constructor)) static void prepare_for_forks(void) {
  pthread_atfork(stop_workers, NULL, NULL);
}

int mx_thread_count(void) {
  return omp_get_max_threads();
}

int mx_thread_index(void) {
  return omp_get_thread_num();
}

void mx_parallel_for(int64_t count, int64_t grain, mx_range_task *task, void *context) {
  if (count <= 0)
    return;
  if (count / 2 < grain || mx_thread_count() == 1 || omp_in_parallel()) {
    task(context, 0, count);
    return;
  }
  // The whole team always starts: a runtime resizes its team slowly.
#pragma omp parallel
  {
    int64_t parts = MX_MIN(omp_get_num_threads(), count / MX_MAX(grain, 1));
    int64_t part = omp_get_thread_num(), share = count / parts, extra = count % parts;
    int64_t begin = part * share + MX_MIN(part, extra);
    if (part < parts)
      task(context, begin, begin + share + (part < extra));
  }
}
