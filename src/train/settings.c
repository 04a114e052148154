#include "train/settings.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { MOST_SETTINGS = 24 };

static bool has_word(const char *words, const char *word) {
  for (size_t length; (length = strcspn(words, " ")); words += length + (words[length] == ' '))
    if (length == strlen(word) && strncasecmp(words, word, length) == 0)
      return true;
  return false;
}

const void *mx_kind_find(const char *noun, const char *name, const void *kinds, int count,
                         size_t size) {
  char choices[400] = "";
  for (int i = 0; i < count; i++) {
    const mx_kind *kind = (const mx_kind *)((const char *)kinds + i * size);
    if (has_word(kind->names, name))
      return kind;
    size_t used = strlen(choices);
    snprintf(choices + used, sizeof choices - used, "%s%.*s", i ? ", " : "",
             (int)strcspn(kind->names, " "), kind->names);
  }
  mx_error_set("there is no %s '%.200s'; the choices are %s", noun, name, choices);
  return NULL;
}

// Cuts up the signature, and adds each of its keys to `own` with the default in `args`.
static int read_signature(const mx_op *family, char *signature, mx_op *own, mx_param *params,
                          mx_arg *args) {
  char *rest;
  for (char *key = strtok_r(signature, " ", &rest); key; key = strtok_r(NULL, " ", &rest)) {
    char *equals = strchr(key, '=');
    if (equals) {
      *equals = '\0';
      args[own->param_count] = (mx_arg){MX_ARG_TEXT, .text = equals + 1};
    }
    int index = mx_params_find(family, key);
    MX_TRY(index < 0);
    params[own->param_count] = family->params[index];
    params[own->param_count++].required = true; // so None is refused unless it is nullable
  }
  return 0;
}

static int read_given(const mx_op *own, mx_settings given, mx_arg *args) {
  if (given.count < 0 || (given.count && (!given.keys || !given.values)))
    return mx_fail("%s: %d parameters need lists of keys and values", own->name, given.count);
  for (int i = 0; i < given.count; i++) {
    if (!given.keys[i] || !given.values[i])
      return mx_fail("%s: the key or value of parameter %d is NULL", own->name, i);
    if (mx_settings_has((mx_settings){i, given.keys}, given.keys[i]))
      return mx_fail("%s: parameter %s is given twice", own->name, given.keys[i]);
    int index = mx_params_find(own, given.keys[i]);
    MX_TRY(index < 0);
    args[index] = (mx_arg){MX_ARG_TEXT, .text = given.values[i]};
  }
  return 0;
}

void *mx_settings_parse(const mx_op *family, const mx_kind *kind, const char *shared,
                        mx_settings given) {
  char name[40];
  snprintf(name, sizeof name, "%.*s", (int)strcspn(kind->names, " "), kind->names);
  mx_param params[MOST_SETTINGS];
  mx_arg args[MOST_SETTINGS] = {0};
  char *signature = mx_format("%s %s", kind->signature, shared);
  void *zeros = mx_alloc(1, family->params_size), *parsed = NULL;
  mx_op own = {name, .params = params, .params_size = family->params_size, .defaults = zeros};
  if (signature && zeros && !read_signature(family, signature, &own, params, args) &&
      !read_given(&own, given, args))
    parsed = mx_params_parse(&own, (mx_args){args, own.param_count}, 0);
  free(signature);
  free(zeros);
  return parsed;
}

bool mx_settings_has(mx_settings settings, const char *key) {
  return mx_names_index((char *const *)settings.keys, settings.count, key) >= 0;
}

int mx_names_add(mx_names *names, const char *name, size_t length) {
  char *copy = mx_format("%.*s", (int)length, name);
  MX_TRY(!copy);
  int status = MX_PUSH(names, copy);
  if (status)
    free(copy);
  return status;
}

int mx_names_split(const char *text, mx_names *names) {
  for (text += strspn(text, ", "); *text; text += strspn(text, ", ")) {
    size_t length = strcspn(text, ",");
    while (text[length - 1] == ' ')
      length--;
    MX_TRY(mx_names_add(names, text, length));
    text += length;
  }
  return 0;
}

void mx_names_free(mx_names *names) {
  for (int i = 0; i < names->count; i++)
    free(names->items[i]);
  free((void *)names->items);
  *names = (mx_names){0};
}

int mx_names_refuse(const char *noun, const char *name, char *const *names, int count) {
  char choices[600] = "none";
  for (int i = 0, used = 0; i < count && used < (int)sizeof choices; i++)
    used += snprintf(choices + used, sizeof choices - used, "%s%s", i ? ", " : "", names[i]);
  return mx_fail("there is no %s '%.200s'; the choices are %s", noun, name, choices);
}

bool mx_name_ends_with(const char *name, const char *suffix) {
  size_t length = strlen(name), tail = strlen(suffix);
  return length >= tail && strcmp(name + length - tail, suffix) == 0;
}
