// Errors. A function that can fail returns 0 or -1 (or a pointer or NULL) and leaves a
// thread-local message. Nothing aborts.
#pragma once

#include <stdarg.h>

#define MX_PRINTF(text, first) __attribute__((format(printf, text, first)))

// Returns -1 from the caller if `status` is not 0.
#define MX_TRY(status) \
  do { \
    if ((status) != 0) \
      return -1; \
  } while (0)

// Sets the message. One that starts with "ValueError: ", "IndexError: " or the like picks that
// exception class in the bindings.
void mx_error_set(const char *format, ...) MX_PRINTF(1, 2);
void mx_error_vset(const char *format, va_list values) MX_PRINTF(1, 0);

// Puts "<context>: " before the message, after its exception class.
void mx_error_wrap(const char *format, ...) MX_PRINTF(1, 2);

// The same two as expressions whose value is -1.
#define mx_fail(...) (mx_error_set(__VA_ARGS__), -1)
#define mx_fail_within(...) (mx_error_wrap(__VA_ARGS__), -1)

// This thread's latest message, valid until its next failure.
const char *mx_error_message(void);
