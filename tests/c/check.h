// Checks for test programs. A failed check is reported and the program goes on; main ends with
// `return check_status()`.
#pragma once

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mxnet/c_binding_api.h"

static atomic_int check_failures;

static inline bool check_that(bool holds, const char *text, const char *file, int line) {
  if (!holds) {
    fprintf(stderr, "%s:%d: failed: %s\n  latest error: %s\n", file, line, text,
            mx_api_last_error());
    check_failures++;
  }
  return holds;
}

static inline int check_status(void) {
  return check_failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

#define CHECK(...) check_that((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

// The call fails, with a message that contains `words`.
#define CHECK_FAILS(failed, words) CHECK((failed) && strstr(mx_api_last_error(), words))

// For what the rest of the program cannot do without.
#define REQUIRE(...) \
  do { \
    if (!CHECK(__VA_ARGS__)) \
      exit(EXIT_FAILURE); \
  } while (0)
