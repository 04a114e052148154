#include "io/csv.h"

#include <inttypes.h>

#include "base/file.h"
#include "io/numbers.h"

enum { LONGEST_FIELD = 1024 };

struct mx_csv {
  mx_text_lines lines;
  mx_csv_format format;
  const char *rest; // of the line, after the latest field and its delimiter; NULL at its end
  bool quoted;      // whether that field was in quotes
  int64_t column;
  int64_t empty_line; // the first line that has only empty cells, or 0
  int width;          // of the first row
  char *row;
  int capacity;
};

static int fail_at(const mx_csv *csv, int64_t line, int64_t column) {
  return mx_fail_within("cannot read %s, line %" PRId64 ", column %" PRId64, csv->lines.input.path,
                        line, column);
}

// A file's first comma, semicolon or tab becomes its delimiter, unless one was given. A wrong
// guess, as with decimal commas, leaves another of them in a field, which is then refused.
static bool ends_field(mx_csv *csv, int character, bool started) {
  char *delimiter = &csv->format.delimiter;
  if (!*delimiter && (character == ',' || character == ';' || (character == '\t' && started)))
    *delimiter = (char)character;
  if (*delimiter == ' ')
    return mx_is_blank(character) && started;
  return *delimiter && character == *delimiter;
}

// Reads a field into `text`, without its quotes and the blanks around it.
static int read_field(mx_csv *csv, char text[LONGEST_FIELD + 1]) {
  int length = 0, quotes = 0, character;
  while ((character = (unsigned char)*csv->rest++)) {
    if (quotes != 1 && ends_field(csv, character, length + quotes))
      break;
    if (character >= 0xFE)
      return mx_fail("this is not UTF-8 text: the file is binary or UTF-16");
    if (length == LONGEST_FIELD)
      return mx_fail("a field is over %d bytes long; if it is several, name their delimiter",
                     length);
    if (character == '"' && (quotes == 1 || length + quotes == 0))
      quotes++;
    else if (quotes == 2 && !mx_is_blank(character))
      return mx_fail("there is text after the closing quote");
    else if (length || !mx_is_blank(character))
      text[length++] = (char)character;
  }
  if (quotes == 1)
    return mx_fail("a quote is not closed");
  while (length && mx_is_blank(text[length - 1]))
    length--;
  text[length] = 0;
  csv->rest = character ? csv->rest : NULL;
  csv->quoted = quotes;
  return 0;
}

static int refuse_text(const mx_csv *csv, const char *text) {
  const char *hint = "";
  bool numeric = strchr("+-.0123456789", *text);
  if (numeric && strpbrk(text, ";\t") && csv->format.delimiter == ',')
    hint = "; use one delimiter throughout, and decimal points, not commas";
  else if (numeric && strpbrk(text, ";:|\t "))
    hint = "; if it is several, name their delimiter";
  else if (numeric && strchr(text, ','))
    hint = "; write a decimal point, and no separator of thousands";
  else if (!csv->width && csv->column == 1)
    hint = "; if this line is a header or a title, count it in skip_rows (--skip-rows)";
  return mx_fail("'%.40s' is not a number%s", text, hint);
}

static int store_number(const mx_csv *csv, const char *text, void *to) {
  const char *end = text + strlen(text);
  if (mx_scan_number(text, end, csv->format.dtype, to) == end ||
      mx_text_to_number(text, csv->format.dtype, to) == 0)
    return 0;
  return mx_text_is_number(text) ? -1 : refuse_text(csv, text);
}

// Reads a line that has only the expected number of plain numbers, or declines it.
MX_INLINE bool scan_plain_line(mx_csv *csv, mx_dtype dtype) {
  const char *at = csv->lines.text, *end = at + csv->lines.length;
  char delimiter = csv->format.delimiter;
  size_t size = mx_dtype_size(dtype);
  for (char *to = csv->row, *last = to + (csv->width - 1) * size;; to += size) {
    while (*at == ' ')
      at++;
    if (!(at = mx_scan_number(at, end, dtype, to)))
      return false;
    if (to == last || at == end)
      return to == last && at == end;
    if (*at++ != delimiter)
      return false;
  }
}

// Reads the latest line into `row`, and gives how many numbers it has, or -1.
static int read_line(mx_csv *csv) {
  char text[LONGEST_FIELD + 1];
  mx_dtype dtype = csv->format.dtype;
  if (csv->width &&
      (dtype == MX_FLOAT32 ? scan_plain_line(csv, MX_FLOAT32) : scan_plain_line(csv, dtype)))
    return csv->width;
  size_t size = mx_dtype_size(dtype);
  int count = 0;
  csv->rest = csv->lines.text;
  csv->column = 0;
  do {
    csv->column++;
    if (read_field(csv, text))
      return fail_at(csv, csv->lines.number, csv->column);
    if (!*text)
      continue;
    if (mx_list_grow((void *)&csv->row, count, &csv->capacity, size) ||
        store_number(csv, text, csv->row + count * size))
      return fail_at(csv, csv->lines.number, csv->column);
    if (++count != csv->column) {
      mx_error_set("a value is missing");
      return fail_at(csv, csv->lines.number, count);
    }
    if (csv->width && count > csv->width) {
      mx_error_set("the row is longer than the first, which has %d values", csv->width);
      return fail_at(csv, csv->lines.number, count);
    }
  } while (csv->rest);
  if (!count && (csv->column > 1 || csv->quoted) && !csv->empty_line)
    csv->empty_line = csv->lines.number;
  return count;
}

int mx_csv_next(mx_csv *csv, const void **row, int64_t *width) {
  int count = 0;
  do {
    MX_TRY(mx_text_lines_next(&csv->lines));
    MX_TRY(csv->lines.text && (count = read_line(csv)) < 0);
  } while (csv->lines.text && !count);
  // Passing over such a row would pair the later ones with the wrong labels.
  if (count && csv->empty_line) {
    mx_error_set("the row's values are all missing");
    return fail_at(csv, csv->empty_line, 1);
  }
  if (count && count < csv->width) {
    mx_error_set("the row ends after %d values, where the first has %d", count, csv->width);
    return fail_at(csv, csv->lines.number, count + 1);
  }
  csv->width = MX_MAX(csv->width, count);
  *row = count ? csv->row : NULL;
  *width = csv->width;
  return 0;
}

mx_text_lines *mx_csv_lines(mx_csv *csv) {
  return &csv->lines;
}

static int check_format(const mx_csv_format *format) {
  if (!mx_dtype_in(format->dtype, MX_ALL_DTYPES))
    return mx_fail("%d is not the code of a supported dtype", format->dtype);
  if (format->delimiter && !strchr(MX_CSV_DELIMITERS, format->delimiter))
    return mx_fail("the delimiter must be a comma, semicolon, colon, bar, space or tab");
  return format->skip_rows < 0 ? mx_fail("the number of rows to skip is negative") : 0;
}

mx_csv *mx_csv_open(const char *path, mx_csv_format format) {
  if (check_format(&format)) {
    mx_error_wrap("cannot read %s", path);
    return NULL;
  }
  mx_csv *csv = MX_NEW(mx_csv, 1);
  if (!csv)
    return NULL;
  csv->format = format;
  if (mx_text_lines_open(&csv->lines, path, format.skip_rows) == 0)
    return csv;
  mx_csv_close(csv);
  return NULL;
}

void mx_csv_close(mx_csv *csv) {
  if (!csv)
    return;
  mx_text_lines_close(&csv->lines);
  free(csv->row);
  free(csv);
}

static int write_rows(FILE *stream, const void *context) {
  mx_csv *csv = (mx_csv *)context;
  for (;;) {
    const void *row;
    int64_t width;
    MX_TRY(mx_csv_next(csv, &row, &width));
    if (!row)
      return width ? 0 : mx_fail("cannot read %s: it has no rows", csv->lines.input.path);
    if (!fwrite(row, width * mx_dtype_size(csv->format.dtype), 1, stream))
      return mx_fail("cannot read %s: out of memory at line %" PRId64, csv->lines.input.path,
                     csv->lines.number);
  }
}

mx_array *mx_csv_load(const char *path, mx_csv_format format) {
  mx_csv *csv = mx_csv_open(path, format);
  mx_array *table = NULL;
  char *elements = NULL;
  size_t bytes;
  if (csv && mx_file_collect(write_rows, csv, &elements, &bytes) == 0) {
    int64_t rows = (int64_t)(bytes / mx_dtype_size(format.dtype)) / csv->width;
    table = mx_array_new(&MX_SHAPE(rows, csv->width), format.dtype, MX_HOST);
  }
  if (table)
    memcpy(table->data, elements, bytes);
  free(elements);
  mx_csv_close(csv);
  return table;
}
