#include "op/builder.h"

#include <limits.h>
#include <string.h>

mx_array mx_placeholder = {.object = {.references = LONG_MAX / 2}, .slot = -1};

mx_array *mx_builder_fail(mx_builder *b, const char *format, ...) {
  va_list values;
  va_start(values, format);
  if (!b->failed)
    mx_error_vset(format, values);
  va_end(values);
  b->failed = true;
  return &mx_placeholder;
}

void *mx_builder_hold(mx_builder *b, void *object) {
  if (object && b->held_count < MX_COUNT(b->held_first)) {
    b->held_first[b->held_count] = object;
  } else if (!object || MX_PUSH(&b->held_later, object)) {
    mx_release(object);
    b->failed = true;
    return NULL;
  }
  b->held_count++;
  return object;
}

void mx_builder_rewind(mx_builder *b, int mark, mx_array **keep, int keep_count) {
  for (int i = 0; i < keep_count; i++)
    mx_retain(keep[i]);
  while (b->held_count > mark) {
    bool later = --b->held_count >= MX_COUNT(b->held_first);
    mx_release(later ? b->held_later.items[--b->held_later.count] : b->held_first[b->held_count]);
  }
  for (int i = 0; i < keep_count; i++)
    if (keep[i] && !mx_builder_hold(b, keep[i]))
      keep[i] = &mx_placeholder;
}

int mx_builder_close(mx_builder *b) {
  mx_builder_rewind(b, 0, NULL, 0);
  free((void *)b->held_later.items);
  memset(&b->held_later, 0, sizeof b->held_later);
  return b->failed ? -1 : 0;
}

void *mx_builder_alloc(mx_builder *b, size_t count, size_t size) {
  typedef struct {
    mx_object object;
    max_align_t items[];
  } block;
  if (count > INT_MAX)
    mx_builder_fail(b, "a list of %zu items is too long", count);
  if (b->failed)
    return NULL;
  block *held = mx_builder_hold(b, mx_object_new(sizeof(block) + count * size, free));
  return held ? held->items : NULL;
}

mx_arrays mx_builder_list(mx_builder *b, int64_t count, mx_array *const *items) {
  mx_array **list = (mx_array **)mx_builder_alloc(b, count, sizeof *list);
  if (list && items)
    memcpy((void *)list, (const void *)items, count * sizeof *list);
  return (mx_arrays){list, list ? (int)count : 0};
}

mx_array *mx_apply_one(mx_builder *b, const mx_op *op, const void *params, mx_arrays in) {
  mx_array *output = NULL;
  mx_apply(b, &(mx_call){op, params, in.items, &output, in.count, .out_count = 1});
  return output;
}

mx_arrays mx_apply_all(mx_builder *b, const mx_op *op, const void *params, mx_arrays in) {
  mx_call call = {op, params, in.items, .in_count = in.count};
  int count = b->failed ? -1 : mx_call_count_outputs(&call);
  if (!mx_builder_check(b, count < 0))
    return (mx_arrays){0};
  mx_arrays outputs = mx_builder_list(b, count, NULL);
  call.out = outputs.items;
  call.out_count = outputs.count;
  mx_apply(b, &call);
  return outputs;
}
