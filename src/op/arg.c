#include "op/arg.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"

static locale_t plain_locale; // the host program's may write 0,5

__attribute__((constructor)) static void make_locale(void) {
  plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

static const char *skip_spaces(const char *text) {
  return text + strspn(text, " \t\r\n");
}

// Returns the text after the value, or NULL.
static const char *parse_value(const char *text, mx_arg *arg) {
  static const struct {
    const char *word;
    mx_arg value;
  } words[] = {{"none", {.kind = MX_ARG_NONE}},
               {"true", {.kind = MX_ARG_INT, .whole = 1}},
               {"false", {.kind = MX_ARG_INT, .whole = 0}}};
  for (int i = 0; i < MX_COUNT(words); i++)
    if (strncasecmp(text, words[i].word, strlen(words[i].word)) == 0) {
      *arg = words[i].value;
      return skip_spaces(text + strlen(words[i].word));
    }
  char *real_end, *whole_end;
  double real = strtod_l(text, &real_end, plain_locale);
  errno = 0;
  int64_t whole = strtoll(text, &whole_end, 10);
  if (real_end == text)
    return NULL;
  if (whole_end != real_end || errno || (whole == 0 && signbit(real))) { // -0 is no integer
    *arg = (mx_arg){.kind = MX_ARG_REAL, .real = real};
    return skip_spaces(real_end);
  }
  *arg = (mx_arg){.kind = MX_ARG_INT, .whole = whole};
  return skip_spaces(whole_end + (*whole_end == 'L')); // Python 2 wrote 3L
}

static const char *parse_items(const char *text, char closer, mx_arg *list) {
  for (text = skip_spaces(text); *text != closer;) {
    text = parse_value(text, &list->items[list->count++]);
    if (!text || (*text != ',' && *text != closer))
      return NULL;
    text = skip_spaces(text + (*text == ','));
  }
  return skip_spaces(text + 1);
}

int mx_arg_parse(const char *text, mx_arg *arg) {
  const char *rest = skip_spaces(text);
  *arg = (mx_arg){0};
  if (*rest == '(' || *rest == '[') {
    size_t most = 1;
    for (const char *at = rest; *at; at++)
      most += *at == ',';
    *arg = (mx_arg){.kind = MX_ARG_LIST, .items = MX_NEW(mx_arg, most)};
    if (!arg->items)
      return -1;
    rest = parse_items(rest + 1, *rest == '(' ? ')' : ']', arg);
  } else {
    rest = parse_value(rest, arg);
  }
  if (rest && !*rest)
    return 0;
  mx_arg_free(arg);
  return mx_fail("'%.200s' is not a number or a list of numbers", text);
}

void mx_arg_free(mx_arg *arg) {
  if (arg->kind == MX_ARG_LIST)
    free(arg->items);
  *arg = (mx_arg){0};
}

void mx_arg_describe(const mx_arg *arg, char *text, size_t size) {
  if (arg->kind == MX_ARG_INT)
    snprintf(text, size, "%" PRId64, arg->whole);
  else if (arg->kind == MX_ARG_REAL)
    snprintf(text, size, "%g", arg->real);
  else if (arg->kind == MX_ARG_TEXT)
    snprintf(text, size, "'%s'", arg->text);
  else if (arg->kind == MX_ARG_LIST)
    snprintf(text, size, "a list of %d", arg->count);
  else
    snprintf(text, size, "None");
}
