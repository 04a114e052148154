#include "io/libsvm.h"

#include <inttypes.h>

#include "io/lines.h"
#include "io/numbers.h"

static char *skip_blanks(char *at) {
  while (mx_is_blank(*at))
    at++;
  return at;
}

// Cuts off the word at `*at`.
static char *take_word(char **at) {
  char *word = *at;
  *at += strcspn(word, " \t");
  if (**at)
    *(*at)++ = 0;
  return mx_field_trim(word);
}

static const char *hint_for(const char *word) {
  return strpbrk(word, ",;") ? "; put spaces between the items, and write decimal points" : "";
}

static int read_label(char **at, mx_dtype dtype, void *label) {
  const char *word = take_word(at);
  if (!mx_text_is_number(word))
    return mx_fail("a line starts with its label, and '%.40s' is not a number%s", word,
                   *word > '9' ? "; if this line is a header or a title, count it in skip_rows"
                               : hint_for(word));
  return label ? mx_text_to_number(word, dtype, label) : 0;
}

// Gives the index -1 for the id of a query, which only groups lines.
static int read_feature(char **at, const char *end, mx_dtype dtype, int64_t *index, void *value) {
  uint64_t digits = 0;
  const char *colon = mx_scan_digits(*at, &digits), *after = NULL;
  if (*colon == ':' && colon > *at && colon - *at < MX_MOST_DIGITS)
    after = mx_scan_number(colon + 1, end, dtype, value);
  if (after && (after == end || mx_is_blank(*after))) {
    *index = (int64_t)digits;
    *at += after - *at;
    return 0;
  }
  char *word = take_word(at), *number = strchr(word, ':');
  if (!number || !mx_text_is_number(number + 1))
    return mx_fail("'%.40s' is not index:value%s", word, hint_for(word));
  *number++ = 0;
  *index = -1;
  if (strcmp(word, "qid") == 0)
    return 0;
  if (mx_text_to_number(word, MX_INT64, index) || *index < 0)
    return mx_fail("the index '%.40s' is not a whole number from 0 up", word);
  return mx_text_to_number(number, dtype, value);
}

int mx_libsvm_parse(char *line, mx_dtype dtype, void *label, mx_features *row, int64_t width) {
  char *end = strchrnul(line, '#'), *at = skip_blanks(line);
  *end = 0;
  MX_TRY(read_label(&at, dtype, label));
  for (int64_t index; *(at = skip_blanks(at));) {
    int64_t value = 0; // room for any dtype
    MX_TRY(read_feature(&at, end, dtype, &index, &value));
    if (index < 0)
      continue;
    if (index >= width)
      return mx_fail("the index %" PRId64 " is not below the number of features, %" PRId64
                     "; indices count from 0",
                     index, width);
    MX_TRY(MX_PUSH(&row->list, (mx_feature){row->row, index, value}));
  }
  return mx_features_finish_row(row);
}
