#include "base/alloc.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static void *checked(void *block, size_t count, size_t size) {
  if (!block)
    mx_error_set("out of memory for %zu items of %zu bytes", count, size);
  return block;
}

void *mx_alloc(size_t count, size_t size) {
  return checked(calloc(count ? count : 1, size ? size : 1), count, size);
}

void *mx_alloc_raw(size_t bytes) {
  return checked(malloc(bytes ? bytes : 1), bytes, 1);
}

char *mx_strdup(const char *text) {
  return checked(strdup(text), strlen(text), 1);
}

char *mx_format(const char *format, ...) {
  char *text = NULL;
  va_list values;
  va_start(values, format);
  int length = vasprintf(&text, format, values);
  va_end(values);
  return checked(length < 0 ? NULL : text, strlen(format), 1);
}

int mx_list_grow(void *items, int count, int *capacity, size_t size) {
  if (count < *capacity)
    return 0;
  if (count > INT_MAX / 2)
    return mx_fail("a list cannot hold more than %d items", count);
  int larger = count ? 2 * count : 8;
  void *block;
  memcpy((void *)&block, items, sizeof block);
  block = checked(realloc(block, larger * size), larger, size);
  if (!block)
    return -1;
  memcpy(items, (void *)&block, sizeof block);
  *capacity = larger;
  return 0;
}
