#include "io/csv.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"

enum { LONGEST_FIELD = 1024 };

struct mx_csv {
  FILE *stream;
  char *path;
  mx_csv_format format;
  locale_t plain_locale; // the host program's may write 0,5
  int ended_by;          // what came after the latest field: the delimiter, '\n' or EOF
  bool quoted;           // whether that field was in quotes
  int64_t line, column;
  int64_t empty_line; // the first line that has only empty cells, or 0
  int width;          // of the first row
  char *row;
  int capacity;
};

static int fail_at(const mx_csv *csv, int64_t line, int64_t column) {
  return mx_fail_within("cannot read %s, line %" PRId64 ", column %" PRId64, csv->path, line,
                        column);
}

// Gives '\n' for LF, CRLF and CR.
static int next_character(FILE *stream) {
  int character = getc_unlocked(stream);
  if (character != '\r')
    return character;
  if ((character = getc_unlocked(stream)) != '\n')
    ungetc(character, stream);
  return '\n';
}

static bool is_blank(int character) {
  return character == ' ' || character == '\t';
}

// A file's first comma, semicolon or tab becomes its delimiter, unless one was given. A wrong
// guess, as with decimal commas, leaves another of them in a field, which is then refused.
static bool ends_field(mx_csv *csv, int character, bool started) {
  char *delimiter = &csv->format.delimiter;
  if (!*delimiter && (character == ',' || character == ';' || (character == '\t' && started)))
    *delimiter = (char)character;
  if (*delimiter == ' ')
    return is_blank(character) && started;
  return *delimiter && character == *delimiter;
}

// Reads a field into `text`, without its quotes and the blanks around it.
static int read_field(mx_csv *csv, char text[LONGEST_FIELD + 1]) {
  int length = 0, quotes = 0, character;
  while ((character = next_character(csv->stream)) != EOF && character != '\n') {
    if (quotes != 1 && ends_field(csv, character, length + quotes))
      break;
    if (character == 0 || character >= 0xFE)
      return mx_fail("this is not UTF-8 text: the file is binary or UTF-16");
    if (length == LONGEST_FIELD)
      return mx_fail("a field is over %d bytes long; if it is several, name their delimiter",
                     length);
    if (character == '"' && (quotes == 1 || length + quotes == 0))
      quotes++;
    else if (quotes == 2 && !is_blank(character))
      return mx_fail("there is text after the closing quote");
    else if (length || !is_blank(character))
      text[length++] = (char)character;
    if (length == 3 && csv->line == 1 && memcmp(text, "\xEF\xBB\xBF", 3) == 0)
      length = 0; // a byte order mark
  }
  if (ferror_unlocked(csv->stream))
    return mx_fail("%s", strerror(errno));
  if (quotes == 1)
    return mx_fail("a quote is not closed");
  while (length && is_blank(text[length - 1]))
    length--;
  text[length] = 0;
  csv->ended_by = character;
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
    hint = "; if this line is a header or a title, count it in skip-rows";
  return mx_fail("'%.40s' is not a number%s", text, hint);
}

// A long double holds every int64 exactly, however it is spelled.
static int store_integer(const mx_csv *csv, const char *text, void *to) {
  mx_dtype dtype = csv->format.dtype;
  long double value = strtold_l(text, NULL, csv->plain_locale);
  int64_t whole = value >= -0x1p63L && value < 0x1p63L ? (int64_t)value : 0, stored;
  mx_convert(to, dtype, &whole, MX_INT64, 1);
  mx_convert(&stored, MX_INT64, to, dtype, 1);
  return stored == value ? 0 : mx_fail("%s cannot hold %.40s", mx_dtype_name(dtype), text);
}

static int store_number(const mx_csv *csv, const char *text, void *to) {
  mx_dtype dtype = csv->format.dtype;
  if (*text > '9' && (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0))
    text = strlen(text) == strlen("true") ? "1" : "0";
  char *end;
  errno = 0;
  double value = strtod_l(text, &end, csv->plain_locale), stored;
  bool finite = isfinite(value) || errno;
  if (*end || strpbrk(text, "xX("))
    return refuse_text(csv, text);
  if (!mx_dtype_in(dtype, MX_FLOATS))
    return store_integer(csv, text, to);
  mx_convert(to, dtype, &value, MX_FLOAT64, 1);
  mx_convert(&stored, MX_FLOAT64, to, dtype, 1);
  return finite && isinf(stored) ? mx_fail("%s cannot hold %.40s", mx_dtype_name(dtype), text) : 0;
}

// Reads one line into `row`, and gives how many numbers it has, or -1.
static int read_line(mx_csv *csv) {
  char text[LONGEST_FIELD + 1];
  size_t size = mx_dtype_size(csv->format.dtype);
  int count = 0;
  csv->line++;
  csv->column = 0;
  do {
    csv->column++;
    if (read_field(csv, text))
      return fail_at(csv, csv->line, csv->column);
    if (!*text)
      continue;
    if (mx_list_grow((void *)&csv->row, count, &csv->capacity, size) ||
        store_number(csv, text, csv->row + count * size))
      return fail_at(csv, csv->line, csv->column);
    if (++count != csv->column) {
      mx_error_set("a value is missing");
      return fail_at(csv, csv->line, count);
    }
    if (csv->width && count > csv->width) {
      mx_error_set("the row is longer than the first, which has %d values", csv->width);
      return fail_at(csv, csv->line, count);
    }
  } while (csv->ended_by != '\n' && csv->ended_by != EOF);
  if (!count && (csv->column > 1 || csv->quoted) && !csv->empty_line)
    csv->empty_line = csv->line;
  return count;
}

int mx_csv_next(mx_csv *csv, const void **row, int64_t *width) {
  int count = 0;
  while (count == 0 && csv->ended_by != EOF)
    count = read_line(csv);
  if (count < 0)
    return -1;
  // Passing over such a row would pair the later ones with the wrong labels.
  if (count && csv->empty_line) {
    mx_error_set("the row's values are all missing");
    return fail_at(csv, csv->empty_line, 1);
  }
  if (count && count < csv->width) {
    mx_error_set("the row ends after %d values, where the first has %d", count, csv->width);
    return fail_at(csv, csv->line, count + 1);
  }
  csv->width = MX_MAX(csv->width, count);
  *row = count ? csv->row : NULL;
  *width = csv->width;
  return 0;
}

static int start(mx_csv *csv, const char *path) {
  const mx_csv_format *format = &csv->format;
  if (!mx_dtype_in(format->dtype, MX_ALL_DTYPES))
    return mx_fail("%d is not the code of a supported dtype", format->dtype);
  if (format->delimiter && !strchr(MX_CSV_DELIMITERS, format->delimiter))
    return mx_fail("the delimiter must be a comma, semicolon, colon, bar, space or tab");
  if (format->skip_rows < 0)
    return mx_fail("the number of rows to skip is negative");
  if (!(csv->path = mx_strdup(path)))
    return -1;
  if (!(csv->plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0)) ||
      !(csv->stream = fopen(path, "rbe")))
    return mx_fail("%s", strerror(errno));
  while (csv->line < format->skip_rows && csv->ended_by != EOF)
    csv->line += (csv->ended_by = next_character(csv->stream)) == '\n';
  return ferror(csv->stream) ? mx_fail("%s", strerror(errno)) : 0;
}

mx_csv *mx_csv_open(const char *path, mx_csv_format format) {
  mx_csv *csv = MX_NEW(mx_csv, 1);
  if (!csv)
    return NULL;
  csv->format = format;
  if (start(csv, path) == 0)
    return csv;
  mx_error_wrap("cannot read %s", path);
  mx_csv_close(csv);
  return NULL;
}

void mx_csv_close(mx_csv *csv) {
  if (!csv)
    return;
  if (csv->stream)
    fclose(csv->stream);
  if (csv->plain_locale)
    freelocale(csv->plain_locale);
  free(csv->path);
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
      return width ? 0 : mx_fail("cannot read %s: it has no rows", csv->path);
    if (!fwrite(row, width * mx_dtype_size(csv->format.dtype), 1, stream))
      return mx_fail("cannot read %s: out of memory at line %" PRId64, csv->path, csv->line);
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
