// OpenMP's teams as plain threads. ThreadSanitizer cannot see how a real runtime orders its
// threads, and would take every parallel loop for a race. With these it checks the loops' bodies.
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

enum { TEAM = 3 };

typedef struct {
  void (*body)(void *);
  void *shared;
  int number;
  pthread_t thread;
} member;
static _Thread_local const member *own;

static void *take_part(void *context) {
  own = context;
  own->body(own->shared);
  own = NULL;
  return NULL;
}

// What GCC makes of `#pragma omp parallel`.
void GOMP_parallel(void (*body)(void *), void *shared, unsigned threads, unsigned flags) {
  (void)threads, (void)flags;
  member team[TEAM];
  for (int i = 0; i < TEAM; i++) {
    team[i] = (member){body, shared, i};
    if (i && pthread_create(&team[i].thread, NULL, take_part, &team[i]))
      abort();
  }
  take_part(&team[0]);
  for (int i = 1; i < TEAM; i++)
    pthread_join(team[i].thread, NULL);
}

int omp_get_max_threads(void) {
  return TEAM;
}

int omp_get_num_threads(void) {
  return own ? TEAM : 1;
}

int omp_get_thread_num(void) {
  return own ? own->number : 0;
}

int omp_in_parallel(void) {
  return own != NULL;
}

int omp_pause_resource_all(omp_pause_resource_t kind) {
  (void)kind;
  return 0;
}
