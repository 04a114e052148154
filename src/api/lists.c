#include "api/lists.h"

#include <string.h>

int mx_string_list_take(mx_string_list *list, char *text) {
  if (text && MX_PUSH(list, text) == 0)
    return 0;
  free(text);
  return -1;
}

int mx_string_list_finish(mx_string_list *list, int status, mx_strings *strings) {
  *strings = (mx_strings){list->items, list->count};
  if (status)
    mx_strings_free(strings);
  return status ? -1 : 0;
}

int mx_strings_copy(mx_strings *strings, const char *const *items, int count) {
  mx_string_list list = {0};
  int status = 0;
  for (int i = 0; !status && i < count; i++)
    status = mx_string_list_take(&list, mx_strdup(items[i]));
  return mx_string_list_finish(&list, status, strings);
}

void mx_strings_free(mx_strings *list) {
  for (int i = 0; i < list->count; i++)
    free(list->items[i]);
  free((void *)list->items);
  *list = (mx_strings){0};
}

int mx_ints_from_shape(mx_ints *list, const mx_shape *shape) {
  size_t bytes = MX_MAX(shape->ndim, 0) * sizeof(int64_t);
  *list = (mx_ints){mx_alloc_raw(bytes), shape->ndim};
  if (!list->items)
    return -1;
  memcpy(list->items, shape->dim, bytes);
  return 0;
}
