// The lines of a UTF-8 text file. A byte order mark, and the kind of line end or its absence from
// the last line, make no difference. Failures name the file, and the line if there is one.
#pragma once

#include "io/input.h"

enum { MX_LONGEST_LINE = 1 << 28 };

typedef struct {
  mx_input input;
  int64_t number; // of the latest line, from 1
  char *text;     // that line, NUL-terminated, which the caller may change; NULL at the end
  size_t length;
} mx_text_lines;

// Passes over `skipped` lines. Close it even after a failure; all zeros is a closed one.
int mx_text_lines_open(mx_text_lines *lines, const char *path, int64_t skipped);
void mx_text_lines_close(mx_text_lines *lines);

int mx_text_lines_next(mx_text_lines *lines);
// The same, but it passes over blank lines and trims the blanks from both ends of the others.
int mx_text_lines_next_filled(mx_text_lines *lines);

// Goes on from the offset at which a line starts, after `number` earlier lines.
int mx_text_lines_seek(mx_text_lines *lines, int64_t offset, int64_t number);

// Puts the file and the latest line before the error, and gives -1.
int mx_text_lines_blame(const mx_text_lines *lines);

static inline bool mx_is_blank(int character) {
  return character == ' ' || character == '\t';
}

// Cuts the blanks, and then a pair of quotes, from around a field, in place.
char *mx_field_trim(char *field);
