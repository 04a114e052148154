// RecordIO files: runs of byte strings, each of one or more parts. docs/formats.md has the layout.
// Readers and writers are counted objects, and their failures name the file.
#pragma once

#include "base/object.h"
#include "mxnet/c_binding_types.h"

enum { MX_RECORD_SIZE_LIMIT = 1 << 29 }; // a record is shorter than this

// The bytes that stand for a record in a file. The caller frees them.
int mx_record_lay_out(const void *data, size_t size, mx_bytes *parts);

// Replaces the file. Each record goes to the system at once, so closing has nothing left to do,
// and one that cannot be written whole is taken back.
mx_record_writer *mx_record_writer_open(const char *path);
int mx_record_write(mx_record_writer *writer, const void *data, size_t size);
// Where the next record will start, which is what an index holds.
int64_t mx_record_writer_tell(const mx_record_writer *writer);

mx_record_reader *mx_record_reader_open(const char *path);
// Lends the next record until the reader's next use. At the end its `data` is NULL.
int mx_record_read(mx_record_reader *reader, mx_bytes *record);
// Moves to the offset of a record.
int mx_record_seek(mx_record_reader *reader, int64_t offset);
// Moves to the first record that starts from any offset up to `end`, so that readers can share a
// file. If there is none, it stops at or after `end`, or at the end of the file.
int mx_record_seek_near(mx_record_reader *reader, int64_t offset, int64_t end);
int64_t mx_record_reader_tell(const mx_record_reader *reader);
// Fails, saying that an index gave an offset at which the file has ended.
int mx_record_refuse_offset(const mx_record_reader *reader, int64_t offset);

// Shows each line of an .idx file, `key TAB offset`, to `visit`.
typedef int mx_record_index_visitor(void *context, const char *key, int64_t offset);
int mx_record_index_read(const char *path, mx_record_index_visitor *visit, void *context);
