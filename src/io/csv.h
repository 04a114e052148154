// Tables of numbers in text files, read a row at a time and in the same way in every locale.
//
// A byte order mark, any line ends, blank lines, spaces, quotes and empty cells to the right of or
// below the table make no difference. Anything else that is not a number of the dtype, and a row of
// another width than the first, is refused with the file's name, the line and the column.
#pragma once

#include "array/array.h"
#include "io/lines.h"

#define MX_CSV_DELIMITERS ",;:| \t"

// All zeros reads float32 between commas, semicolons or tabs, whichever the file has first.
typedef struct {
  mx_dtype dtype;
  char delimiter;    // a space stands for any run of spaces and tabs
  int64_t skip_rows; // lines to pass over at the start, such as a header
} mx_csv_format;

typedef struct mx_csv mx_csv;

mx_csv *mx_csv_open(const char *path, mx_csv_format format);
void mx_csv_close(mx_csv *csv); // accepts NULL

// Gives the next row's `*width` elements, valid until the next call; at the end `*row` is NULL.
int mx_csv_next(mx_csv *csv, const void **row, int64_t *width);

// Its lines, for a caller that passes over rows, or blames one.
mx_text_lines *mx_csv_lines(mx_csv *csv);

// The whole table, with shape (rows, columns). A file without rows is refused.
mx_array *mx_csv_load(const char *path, mx_csv_format format);
