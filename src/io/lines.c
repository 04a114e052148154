#include "io/lines.h"

#include <inttypes.h>
#include <string.h>

static int fail_in_file(const char *path) {
  return mx_fail_within("cannot read %s", path);
}

int mx_text_lines_blame(const mx_text_lines *lines) {
  return mx_fail_within("cannot read %s, line %" PRId64, lines->input.path, lines->number);
}

int mx_text_lines_open(mx_text_lines *lines, const char *path, int64_t skipped) {
  *lines = (mx_text_lines){0};
  mx_input *input = &lines->input;
  if (mx_input_open(input, path) || mx_input_fill(input, 3))
    return fail_in_file(path);
  if (mx_input_ready(input) >= 3 && memcmp(input->at, "\xEF\xBB\xBF", 3) == 0)
    input->at += 3;
  for (int64_t i = 0; i < skipped && lines->number == i; i++)
    MX_TRY(mx_text_lines_next(lines));
  return 0;
}

void mx_text_lines_close(mx_text_lines *lines) {
  mx_input_close(&lines->input);
}

int mx_text_lines_seek(mx_text_lines *lines, int64_t offset, int64_t number) {
  lines->number = number;
  return mx_input_seek(&lines->input, offset) ? fail_in_file(lines->input.path) : 0;
}

// Brings in a line with all of its end, and gives its length.
static int measure_line(mx_input *input, size_t *length) {
  for (size_t before = SIZE_MAX;;) {
    size_t ready = mx_input_ready(input);
    *input->end = 0;
    *length += strcspn(input->at + *length, "\r\n");
    if (*length < ready && !input->at[*length])
      return mx_fail("this is not UTF-8 text: the file is binary, compressed or UTF-16");
    if (*length > MX_LONGEST_LINE)
      return mx_fail("the line is over %d MiB long", MX_LONGEST_LINE >> 20);
    if (input->at[*length] == '\n' || *length + 2 <= ready || ready == before)
      return 0;
    before = ready;
    MX_TRY(mx_input_fill(input, MX_MIN(ready + ready / 2, MX_LONGEST_LINE) + 2));
  }
}

int mx_text_lines_next(mx_text_lines *lines) {
  mx_input *input = &lines->input;
  lines->text = NULL;
  lines->length = 0;
  int status = measure_line(input, &lines->length);
  if (!status && !mx_input_ready(input))
    return 0;
  lines->number++;
  if (status)
    return mx_text_lines_blame(lines);
  lines->text = input->at;
  char *end = input->at + lines->length;
  input->at = end + (end < input->end) + (end[0] == '\r' && end[1] == '\n');
  *end = 0;
  return 0;
}

static char *trim_blanks(char *text, size_t *length) {
  while (*length && mx_is_blank(text[*length - 1]))
    text[--*length] = 0;
  for (; mx_is_blank(*text); --*length)
    text++;
  return text;
}

int mx_text_lines_next_filled(mx_text_lines *lines) {
  do {
    MX_TRY(mx_text_lines_next(lines));
    if (lines->text)
      lines->text = trim_blanks(lines->text, &lines->length);
  } while (lines->text && !lines->length);
  return 0;
}

char *mx_field_trim(char *field) {
  size_t length = strlen(field);
  field = trim_blanks(field, &length);
  if (length < 2 || field[0] != '"' || field[length - 1] != '"')
    return field;
  field[length - 1] = 0;
  length -= 2;
  return trim_blanks(field + 1, &length);
}
