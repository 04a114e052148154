// Fails the Nth allocation of a job, for every N. The job must give its result or an error that
// names the cause, work when it is tried again on the same objects, and leak nothing.
#pragma once

#include <errno.h>
#include <jansson.h>

#include "folder.h"
#include "jobs.h"

static atomic_long allocations, first_failure; // 0 for none
static bool fails_later_ones;

static bool fails(void) {
  long number = ++allocations, first = first_failure;
  bool failing = first && (number == first || (fails_later_ones && number > first));
  if (failing)
    errno = ENOMEM;
  return failing;
}

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses)
#define WRAP(Result, name, failure, parameters, arguments) \
  Result __real_##name parameters; \
  Result __wrap_##name parameters { \
    return fails() ? failure : __real_##name arguments; \
  }
WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(int, posix_memalign, ENOMEM, (void **to, size_t unit, size_t size), (to, unit, size))
WRAP(char *, strdup, NULL, (const char *text), (text))
WRAP(int, vasprintf, -1, (char **to, const char *format, va_list list), (to, format, list))
WRAP(char *, realpath, NULL, (const char *path, char *to), (path, to))
WRAP(FILE *, fopen, NULL, (const char *path, const char *mode), (path, mode))
WRAP(FILE *, fdopen, NULL, (int descriptor, const char *mode), (descriptor, mode))
WRAP(FILE *, fmemopen, NULL, (void *bytes, size_t size, const char *mode), (bytes, size, mode))
WRAP(FILE *, fopencookie, NULL, (void *cookie, const char *mode, cookie_io_functions_t calls),
     (cookie, mode, calls))

// Before the library's own constructor, which builds on it.
__attribute__((constructor(101))) static void wrap_jansson(void) {
  json_set_alloc_funcs(__wrap_malloc, free);
}

#ifdef __SANITIZE_ADDRESS__
size_t __sanitizer_get_current_allocated_bytes(void);
#define BYTES_IN_USE __sanitizer_get_current_allocated_bytes()
#else
#define BYTES_IN_USE (size_t)1 // leaks show only under ASan
#endif
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)

typedef struct {
  const char *name;
  int (*prepare)(void), (*run)(void); // no allocation of the first fails
} job;

static int run_failing(const job *work, long failure) {
  digest = 0;
  allocations = 0;
  first_failure = failure;
  int status = work->run();
  first_failure = 0;
  return status;
}

// Gives what went wrong, or NULL. `reached` tells whether the job got as far as that allocation.
static const char *try_twice(const job *work, long failure, double expected, bool *reached) {
  MUST(work->prepare());
  NNAPISetLastError("none was set");
  int status = run_failing(work, failure);
  *reached = allocations >= failure;
  if (status && !strstr(MXGetLastError(), "memory"))
    return "the error does not name the cause";
  if (!status && !digest_is(expected))
    return "a wrong result, and no error";
  MXNDArrayWaitAll(); // raises the failure of a kernel whose output was not read
  if (run_failing(work, 0))
    return "the next try fails";
  return digest_is(expected) ? NULL : "the next try gives a wrong result";
}

// A cache may grow once, but a leak shows each time.
static const char *try_failure(const job *work, long failure, double expected, bool *reached) {
  for (int round = 0; round < 2; round++) {
    size_t bytes = BYTES_IN_USE;
    int descriptor = next_descriptor();
    const char *fault = try_twice(work, failure, expected, reached);
    free_owned();
    if (fault || (BYTES_IN_USE <= bytes && next_descriptor() <= descriptor))
      return fault;
  }
  return "a leak";
}

// Gives the number of allocations. With `for_good`, all after the Nth fail too.
static long fail_each_allocation(const job *work, bool for_good) {
  fails_later_ones = for_good;
  MUST(work->prepare() || run_failing(work, 0));
  free_owned();
  double expected = digest;
  long failure = 0;
  for (bool reached = true; reached;) {
    const char *fault = try_failure(work, ++failure, expected, &reached);
    if (fault) {
      fprintf(stderr, "%s, allocation %ld%s: %s (%s)\n", work->name, failure,
              for_good ? " and later" : "", fault, MXGetLastError());
      check_failures++;
    }
  }
  return failure - 1;
}
