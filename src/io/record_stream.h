// One part of some RecordIO files, read pass after pass, in order or shuffled.
#pragma once

#include "io/recordio.h"

// The strings must outlive the stream.
typedef struct {
  const char *paths;      // as io/file_set.h takes them
  const char *index_path; // may be empty
  int64_t part, parts;
  bool shuffle;
  int64_t seed, piece_seed;
  int64_t window; // without an index, how many MiB are shuffled together; 0 for the default
} mx_record_plan;

typedef struct {
  const char *path;
  int64_t offset;
  int64_t number; // in its file, from 0; -1 if the file is not read from its start
} mx_record_place;

typedef struct mx_record_stream mx_record_stream;

mx_record_stream *mx_record_stream_open(const mx_record_plan *plan);
void mx_record_stream_close(mx_record_stream *self); // accepts NULL

// Starts a pass, whose order depends only on the plan and the pass's number.
void mx_record_stream_rewind(mx_record_stream *self, int64_t pass);

// Lends a record until the stream's next use. At the end of the pass its `data` is NULL.
int mx_record_stream_next(mx_record_stream *self, mx_bytes *record, mx_record_place *place);

// Puts the record's place before the error, and gives -1.
int mx_record_blame(const mx_record_place *place);
