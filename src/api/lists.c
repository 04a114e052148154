#include "api/lists.h"

#include <string.h>

#include "base/alloc.h"

int mx_strings_copy(mx_strings *list, const char *const *items, int count) {
  *list = (mx_strings){MX_NEW(char *, count), 0};
  while (list->items && list->count < count)
    if ((list->items[list->count] = mx_strdup(items[list->count])))
      list->count++;
    else
      mx_strings_free(list);
  return list->items ? 0 : -1;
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
