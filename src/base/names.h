// Finding a name in a list.
#pragma once

#include "base/alloc.h"

// The first place of `name`, or -1.
int mx_names_index(char *const *names, int count, const char *name);

// Whether `name` is among the string literals that follow it.
#define MX_IS_ONE_OF(name, ...) \
  (mx_names_index((char *const[]){__VA_ARGS__}, MX_COUNT(((char *const[]){__VA_ARGS__})), name) >= \
   0)
