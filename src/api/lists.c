#include "api/lists.h"

#include <string.h>

#include "graph/infer.h"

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

int mx_attributes_from_pairs(mx_attributes *attributes, mx_strings pairs) {
  if (pairs.count % 2)
    return mx_fail("the key %s has no value", pairs.items[pairs.count - 1]);
  for (int i = 0; i < pairs.count; i += 2)
    MX_TRY(mx_attributes_set(attributes, pairs.items[i], pairs.items[i + 1]));
  return 0;
}

int mx_partial_shape_read(mx_shape *shape, mx_ints sizes, bool np_shape) {
  *shape = MX_SHAPE_UNKNOWN;
  MX_TRY(sizes.count >= 0 && mx_shape_from(shape, sizes.count, sizes.items));
  for (int axis = 0; axis < shape->ndim; axis++)
    if (shape->dim[axis] < -1)
      return mx_fail("%s is not a shape", MX_SHAPE_TEXT(shape));
  *shape = np_shape ? *shape : mx_shape_from_legacy(*shape);
  return 0;
}

int mx_partial_dtype_read(mx_dtype *dtype, int64_t code) {
  if (code != MX_DTYPE_UNKNOWN && (code != (int)code || !mx_dtype_in((int)code, MX_ALL_DTYPES)))
    return mx_fail("%ld is not the code of a supported dtype", (long)code);
  *dtype = (mx_dtype)code;
  return 0;
}
