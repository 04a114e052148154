#pragma once

#include "kernels/lines.h"

// A thread of a merge makes an odd number of entries, which spreads a warp over the banks.
enum { MX_SORT_TILE = 2048, MX_SORT_THREADS = 512, MX_MERGE_THREADS = 256, MX_MERGE_EACH = 7 };
enum { MX_MERGE_CHUNK = MX_MERGE_THREADS * MX_MERGE_EACH };

// A launch cuts each line into runs, and leaves the first `count` entries of each in order, one
// run after another. When a run is the whole line, only the entries' positions are written.
typedef struct {
  mx_lines lines;
  int64_t count;
  int64_t run, runs; // the elements of a run, which is a power of two, and the runs of a line
  int64_t room;      // the entries of `from` and `to` for each line
  int tile;          // the entries that a block of the first launch sorts: one run or several
  bool descending;
  const void *from; // the elements, or entries in runs of half the length
  void *to;
  int64_t *positions;
} mx_sort_job;

// The blocks' worth of work that each run of a merge is.
static inline int64_t mx_merge_chunks(const mx_sort_job *job) {
  return ((job->count < job->run ? job->count : job->run) + MX_MERGE_CHUNK - 1) / MX_MERGE_CHUNK;
}
