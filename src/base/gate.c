#include "base/gate.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/lock.h"
#include "base/table.h"

enum { NAP_MICROSECONDS = 100 };

static atomic_int threads_inside, forks;
static atomic_bool exiting;
static _Thread_local int depth;
static _Thread_local bool is_exiting_thread;

static void wait_for_others(void) {
  while (threads_inside > (depth > 0))
    usleep(NAP_MICROSECONDS);
}

static void close_for_fork(void) {
  forks++;
  wait_for_others();
}

static void open_in_parent(void) {
  forks--;
}

static void open_in_child(void) {
  forks = 0;
  threads_inside = depth > 0;
}

static void close_for_exit(void) {
  exiting = is_exiting_thread = true;
  wait_for_others();
}

// Handlers run from the latest. The threads inside need the locks that the others take, the OpenMP
// runtime's among them, so this one is registered after them all.
static void start(void) {
  omp_get_max_threads();
  pthread_atfork(close_for_fork, open_in_parent, open_in_child);
  atexit(close_for_exit);
}

int mx_gate_enter(void) {
  static pthread_once_t started = PTHREAD_ONCE_INIT;
  pthread_once(&started, start);
  while (!depth) {
    threads_inside++;
    bool shut_out = exiting && !is_exiting_thread;
    if (!shut_out && !forks)
      break;
    threads_inside--;
    if (shut_out)
      return mx_fail("the program is exiting");
    usleep(NAP_MICROSECONDS);
  }
  depth++;
  return 0;
}

void mx_gate_leave(void) {
  if (!--depth)
    threads_inside--;
}

void mx_gate_guard_exit(const void *user) {
  static mx_table users;
  mx_lock();
  bool first = mx_table_get(&users, user) < 0 && mx_table_put(&users, user, 0) == 0;
  mx_unlock();
  if (first)
    atexit(close_for_exit);
}
