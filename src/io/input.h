// A file that is read through a window of memory. The position is the reader's own and not the
// descriptor's, so a forked child and its parent do not disturb each other.
#pragma once

#include <stdbool.h>

#include "base/alloc.h"

typedef struct {
  char *path;
  int descriptor;
  int64_t size; // when it was opened; -1 for a pipe, which cannot seek
  char *window; // a spare byte follows `end`
  size_t capacity;
  char *at, *end;     // the bytes that are read but not consumed; move `at` to consume them
  int64_t end_offset; // of `end`, in the file
  size_t ahead;       // how much to read beyond what is asked for; it grows until a seek
} mx_input;

// Messages do not name the file. Close an input even after a failure; all zeros is a closed one.
int mx_input_open(mx_input *input, const char *path);
void mx_input_close(mx_input *input);

// Brings at least `wanted` bytes to `at`, or all that are left. The window may move.
int mx_input_fill(mx_input *input, size_t wanted);
int mx_input_seek(mx_input *input, int64_t offset);

static inline size_t mx_input_ready(const mx_input *input) {
  return (size_t)(input->end - input->at);
}

static inline int64_t mx_input_tell(const mx_input *input) {
  return input->end_offset - (int64_t)mx_input_ready(input);
}
