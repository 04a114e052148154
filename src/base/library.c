#include "base/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>

#include "base/error.h"

enum { UNTRIED, LOADED, MISSING };

static int load(mx_library *library) {
  void *handle = dlopen(library->file, RTLD_NOW), **functions = (void **)library->functions;
  if (!handle)
    snprintf(library->problem, sizeof library->problem, "%s", dlerror());
  if (!handle && library->folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", library->folder, library->file);
    handle = dlopen(path, RTLD_NOW);
  }
  for (int i = 0; handle && library->names[i]; i++)
    if (!(functions[i] = dlsym(handle, library->names[i]))) {
      snprintf(library->problem, sizeof library->problem, "%s is too old: it lacks %s",
               library->file, library->names[i]);
      return MISSING;
    }
  return handle ? LOADED : MISSING;
}

int mx_library_load(mx_library *library) {
  static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
  if (library->state == UNTRIED) {
    pthread_mutex_lock(&loading);
    if (library->state == UNTRIED)
      library->state = load(library);
    pthread_mutex_unlock(&loading);
  }
  return library->state == LOADED ? 0 : mx_fail("%s", library->problem);
}
