// Shared libraries that are loaded at first use, so that one build runs with and without them.
#pragma once

#include <stddef.h>

// Given a macro FUNCTIONS(X) that applies X to each function's name, MX_LIBRARY_TYPE is a struct of
// pointers with those names, and MX_LIBRARY_NAMES lists the symbols. Names that the library's
// header redirects to a later version follow it.
#define MX_LIBRARY_MEMBER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
#define MX_QUOTED(name) #name
#define MX_TEXT(name) MX_QUOTED(name)
#define MX_LIBRARY_NAME(name) MX_TEXT(name),
#define MX_LIBRARY_TYPE(FUNCTIONS) \
  struct { \
    FUNCTIONS(MX_LIBRARY_MEMBER) \
  }
#define MX_LIBRARY_NAMES(FUNCTIONS) {FUNCTIONS(MX_LIBRARY_NAME) NULL}

typedef struct {
  const char *file;
  const char *folder; // where it was at build time; tried after the loader's own path. May be NULL
  const char *const *names;
  void *functions; // the struct to fill
  _Atomic int state;
  char problem[256];
} mx_library;

// Tries once; later calls give the same answer.
int mx_library_load(mx_library *library);
