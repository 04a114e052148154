#include "kernels/opencv/loader.h"

#include "base/error.h"

#ifdef MX_USE_OPENCV

#include <omp.h>
#include <pthread.h>

#include "base/library.h"

static const mx_opencv_module *module;
static mx_library library = {"libmxnet_opencv.so",
                             .names = (const char *const[]){"mx_opencv", NULL},
                             .functions = (void *)&module};
static pthread_rwlock_t in_use = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static void wait_for_users(void) {
  pthread_rwlock_wrlock(&in_use);
}

// The child's thread has another id, so it cannot unlock what its parent locked.
static void renew_lock(void) {
  in_use = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

void mx_opencv_leave(void) {
  pthread_rwlock_unlock(&in_use);
}

__attribute__((constructor)) static void prepare_for_forks(void) {
  pthread_atfork(wait_for_users, mx_opencv_leave, renew_lock);
}

static void load(void) {
  int dynamic_teams = omp_get_dynamic(); // OpenCV turns this on as it loads
  if (mx_library_load(&library) == 0)
    module->start();
  omp_set_dynamic(dynamic_teams);
}

const mx_opencv_module *mx_opencv_enter(void) {
  static pthread_once_t loaded = PTHREAD_ONCE_INIT;
  pthread_once(&loaded, load);
  if (module)
    pthread_rwlock_rdlock(&in_use);
  else
    mx_error_set("images need OpenCV, which did not load: %s", library.problem);
  return module;
}

#else

const mx_opencv_module *mx_opencv_enter(void) {
  mx_error_set("images need OpenCV, and this build of libmxnet has none");
  return NULL;
}

void mx_opencv_leave(void) {}

#endif
