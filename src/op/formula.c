#include "op/formula.h"

#include "ops/core.h"

static int64_t overflowed(mx_builder *b, int64_t x, char sign, int64_t y) {
  mx_builder_fail(b, "%" PRId64 " %c %" PRId64 " is out of range for a size", x, sign, y);
  return 0;
}

int64_t mx_int_add(mx_builder *b, int64_t x, int64_t y) {
  int64_t result;
  return __builtin_add_overflow(x, y, &result) ? overflowed(b, x, '+', y) : result;
}

int64_t mx_int_sub(mx_builder *b, int64_t x, int64_t y) {
  int64_t result;
  return __builtin_sub_overflow(x, y, &result) ? overflowed(b, x, '-', y) : result;
}

int64_t mx_int_mul(mx_builder *b, int64_t x, int64_t y) {
  int64_t result;
  return __builtin_mul_overflow(x, y, &result) ? overflowed(b, x, '*', y) : result;
}

int64_t mx_int_floordiv(mx_builder *b, int64_t x, int64_t y) {
  if (y == 0 || x == INT64_MIN)
    return overflowed(b, x, '/', y);
  return x / y - (x % y != 0 && (x < 0) != (y < 0));
}

int64_t mx_int_mod(mx_builder *b, int64_t x, int64_t y) {
  if (y == 0 || x == INT64_MIN)
    return overflowed(b, x, '%', y);
  return x % y + (x % y != 0 && (x < 0) != (y < 0) ? y : 0);
}

int64_t mx_index(mx_builder *b, int64_t index, int64_t count) {
  if (index < -count || index >= count)
    mx_builder_fail(b, "position %" PRId64 " is outside a shape or list of %" PRId64 " items",
                    index, MX_MAX(count, 0));
  return b->failed ? 0 : index < 0 ? index + count : index;
}

static int64_t clamp(int64_t bound, int64_t count) {
  return bound < 0 ? MX_MAX(bound + count, 0) : MX_MIN(bound, count);
}

void mx_bounds(int64_t *begin, int64_t *end, int64_t count) {
  count = MX_MAX(count, 0);
  *begin = *begin == MX_NONE ? 0 : clamp(*begin, count);
  *end = MX_MAX(*begin, *end == MX_NONE ? count : clamp(*end, count));
}

void mx_shape_append(mx_builder *b, mx_shape *shape, int64_t item) {
  if (shape->ndim == MX_MAX_DIMS)
    mx_builder_fail(b, "an array cannot have more than %d axes", MX_MAX_DIMS);
  else
    shape->dim[shape->ndim++] = item;
}

// A list that is being built has room up to the next power of two.
static void *room_for_one_more(mx_builder *b, void *items, int count, size_t size) {
  if (count & (count - 1))
    return items;
  void *larger = mx_builder_alloc(b, count ? 2 * (size_t)count : 1, size);
  return larger && count ? memcpy(larger, items, count * size) : larger;
}

void mx_arrays_append(mx_builder *b, mx_arrays *list, mx_array *item) {
  void *items = room_for_one_more(b, (void *)list->items, list->count, sizeof item);
  if (items) {
    list->items = (mx_array **)items;
    list->items[list->count++] = item;
  }
}

void mx_ints_append(mx_builder *b, mx_ints *list, int64_t item) {
  int64_t *items = room_for_one_more(b, list->items, list->count, sizeof item);
  if (items) {
    list->items = items;
    list->items[list->count++] = item;
  }
}

mx_array *mx_grad_head(mx_builder *b, const mx_grad *grad, int output) {
  const mx_array *result = grad->call.out[output];
  if (!grad->dy[output])
    grad->dy[output] = mx_fn_zeros(b, result->shape, result->dtype);
  return grad->dy[output];
}

mx_arrays mx_grad_heads(mx_builder *b, const mx_grad *grad) {
  for (int i = 0; i < grad->call.out_count; i++)
    mx_grad_head(b, grad, i);
  return (mx_arrays){grad->dy, grad->call.out_count};
}
