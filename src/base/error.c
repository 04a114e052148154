#include "base/error.h"

#include <stdio.h>
#include <string.h>

enum { MESSAGE_SIZE = 4096 };
static _Thread_local char message[MESSAGE_SIZE];

void mx_error_vset(const char *format, va_list values) {
  char text[MESSAGE_SIZE]; // the values may point into `message`
  vsnprintf(text, sizeof text, format, values);
  memcpy(message, text, sizeof text);
}

void mx_error_set(const char *format, ...) {
  va_list values;
  va_start(values, format);
  mx_error_vset(format, values);
  va_end(values);
}

static int class_prefix_length(const char *text) {
  static const char suffix[] = "Error: ";
  size_t length = strcspn(text, " ") + 1, suffix_length = sizeof suffix - 1;
  if (length < suffix_length || strncmp(text + length - suffix_length, suffix, suffix_length) != 0)
    return 0;
  return (int)length;
}

void mx_error_wrap(const char *format, ...) {
  char context[MESSAGE_SIZE];
  va_list values;
  va_start(values, format);
  vsnprintf(context, sizeof context, format, values);
  va_end(values);
  int prefix = class_prefix_length(message);
  mx_error_set("%.*s%s: %s", prefix, message, context, message + prefix);
}

const char *mx_error_message(void) {
  return message;
}
