#include "base/lock.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void mx_lock(void) {
  pthread_mutex_lock(&lock);
}

void mx_unlock(void) {
  pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void prepare_for_forks(void) {
  pthread_atfork(mx_lock, mx_unlock, mx_unlock);
}
