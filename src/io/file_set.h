// The files that an iterator reads as one, and the share of them that falls to one of its parts.
#pragma once

#include "base/alloc.h"

typedef struct {
  char *path;
  int64_t start, size; // `start` counts the bytes of the files before it
} mx_set_file;

typedef struct {
  MX_LIST(mx_set_file) files;
  int64_t size;
} mx_file_set;

// `paths` is a file, a folder, or several of those with ";" between them. A folder stands for its
// files in the order of their names, without hidden ones, indexes (.idx) and lists (.lst).
// Free the set even after a failure; all zeros is an empty one.
int mx_file_set_find(mx_file_set *set, const char *paths);
void mx_file_set_free(mx_file_set *set);

typedef struct {
  int64_t begin, end;
} mx_share;

// One of `parts` shares of `total` units. All but the last ones are equal, and multiples of `step`.
int mx_share_of(int64_t total, int64_t part, int64_t parts, int step, mx_share *share);
