// One temporary file for a test program, removed when it ends.
#pragma once

#include <unistd.h>

#include "check.h"

static char scratch_path[] = "/tmp/mxnet-test-XXXXXX";

static inline void remove_scratch_file(void) {
  unlink(scratch_path);
}

// Replaces the file's contents, and gives its path.
static inline const char *scratch_file(const void *bytes, size_t size) {
  static bool made;
  if (!made) {
    int descriptor = mkstemp(scratch_path);
    REQUIRE(descriptor >= 0 && close(descriptor) == 0 && atexit(remove_scratch_file) == 0);
    made = true;
  }
  FILE *stream = fopen(scratch_path, "wb");
  REQUIRE(stream && fwrite(bytes, 1, size, stream) == size && fclose(stream) == 0);
  return scratch_path;
}
