// A temporary folder to work in.
#pragma once

#include <glob.h>
#include <unistd.h>

#include "check.h"

static char folder[] = "/tmp/mxnet-test-XXXXXX";

static inline void enter_folder(void) {
  REQUIRE(mkdtemp(folder) && chdir(folder) == 0);
}

// Gives their number.
static inline size_t remove_files(const char *pattern) {
  glob_t found;
  size_t count = glob(pattern, 0, NULL, &found) ? 0 : found.gl_pathc;
  for (size_t i = 0; i < count; i++)
    CHECK(unlink(found.gl_pathv[i]) == 0);
  globfree(&found);
  return count;
}

static inline void remove_folder(void) {
  remove_files("*");
  CHECK(chdir("/") == 0 && rmdir(folder) == 0);
}

// The lowest that is free, which rises if one is left open.
static inline int next_descriptor(void) {
  int descriptor = dup(STDERR_FILENO);
  close(descriptor);
  return descriptor;
}
