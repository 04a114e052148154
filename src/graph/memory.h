// The memory plan of a program: values whose lives do not overlap share one arena.
#pragma once

#include "graph/program.h"

// Where a value's elements are: `offset` bytes into an outside array, or into the arena. A folded
// constant has its own storage instead.
typedef struct {
  int outside; // an index into the outside arrays, or -1
  size_t offset;
} mx_place;

// The value that owns the elements of `value`, which is itself unless it is a view. `owners` has
// an item for each value.
void mx_memory_find_owners(const mx_program *program, int *owners);

// Fills a place for each value, and gives the arena's size. `outside` lists the values that the
// caller supplies or takes, or NULLs; each covers its owner, and no two have the same. `passes` is
// a set from graph/passes.h.
int mx_memory_plan(const mx_program *program, mx_arrays outside, unsigned passes, mx_place *places,
                   size_t *bytes);
