#include "train/arrays.h"

#include "ops/shape.h"

int mx_named_arrays_new(mx_named_arrays *list, int count) {
  *list = (mx_named_arrays){MX_NEW(mx_array *, count), MX_NEW(char *, count), count};
  if (list->arrays && list->names)
    return 0;
  free((void *)list->arrays);
  free((void *)list->names);
  *list = (mx_named_arrays){0};
  return -1;
}

int mx_named_arrays_share(mx_named_arrays *list, const mx_named_arrays *source) {
  MX_TRY(mx_named_arrays_new(list, source->count));
  if (!source->names) {
    free((void *)list->names);
    list->names = NULL;
  }
  for (int i = 0; i < list->count; i++)
    if (!(list->arrays[i] = mx_array_alias(source->arrays[i])) ||
        (list->names && !(list->names[i] = mx_strdup(source->names[i])))) {
      mx_array_file_free(list);
      return -1;
    }
  return 0;
}

void mx_apply_into(mx_builder *b, mx_array *target, const mx_op *op, const void *params,
                   mx_arrays in) {
  mx_array *result = target;
  mx_apply(b, &(mx_call){op, params, in.items, &result, in.count, .out_count = 1});
  mx_assign(b, target, result);
}

void mx_assign(mx_builder *b, mx_array *target, const mx_array *value) {
  if (!b->failed && mx_array_size(target) != mx_array_size(value))
    mx_builder_fail(b, "an array of shape %s does not fit one of %s", MX_SHAPE_TEXT(&value->shape),
                    MX_SHAPE_TEXT(&target->shape));
  if (!b->failed)
    mx_array_assign(target, value);
}

static mx_array *hold(mx_builder *b, mx_array *array) {
  return mx_builder_hold(b, array) ? array : &mx_placeholder;
}

mx_array *mx_copy_as(mx_builder *b, const mx_array *array, mx_dtype dtype, mx_device device) {
  mx_array *copy = hold(b, b->failed ? NULL : mx_array_new(&array->shape, dtype, device));
  mx_assign(b, copy, array);
  return copy;
}

mx_array *mx_rows_of(mx_builder *b, mx_array *array, int64_t begin, int64_t end) {
  if (array->stype != MX_DENSE)
    return end - begin == array->shape.dim[0]
               ? array
               : mx_op_slice(b, array, .begin = MX_SHAPE(begin), .end = MX_SHAPE(end));
  mx_array *rows = hold(b, b->failed ? NULL : mx_array_alias(array));
  if (!b->failed) {
    size_t row = mx_shape_span(&array->shape, 1, array->shape.ndim) * mx_dtype_size(array->dtype);
    rows->shape.dim[0] = end - begin;
    rows->data = (char *)rows->data + begin * row;
  }
  return rows;
}

static mx_shape shape_in_rows(const mx_array *array) {
  return array->shape.ndim ? array->shape : MX_SHAPE(1);
}

mx_array *mx_rows_join(mx_builder *b, mx_arrays parts) {
  if (b->failed)
    return &mx_placeholder;
  const mx_array *first = parts.items[0];
  if (parts.count == 1)
    return mx_copy_as(b, first, first->dtype, first->device);
  mx_shape shape = shape_in_rows(first);
  for (int i = 1; i < parts.count; i++) {
    mx_shape other = shape_in_rows(parts.items[i]);
    other.dim[0] = shape.dim[0] += other.dim[0];
    if (!mx_shape_equal(&shape, &other))
      return mx_builder_fail(b, "arrays of shapes %s and %s cannot be joined",
                             MX_SHAPE_TEXT(&first->shape), MX_SHAPE_TEXT(&parts.items[i]->shape));
  }
  mx_array *whole = hold(b, mx_array_new(&shape, first->dtype, first->device));
  for (int64_t i = 0, begin = 0, end; i < parts.count; i++, begin = end) {
    end = begin + shape_in_rows(parts.items[i]).dim[0];
    mx_assign(b, mx_rows_of(b, whole, begin, end), parts.items[i]);
  }
  return whole;
}

int mx_named_arrays_finish(mx_builder *b, const mx_named_arrays *held, mx_named_arrays *list) {
  mx_builder_check(b, mx_named_arrays_new(list, held->count));
  for (int i = 0; i < list->count && !b->failed; i++) {
    list->arrays[i] = mx_retain(held->arrays[i]);
    list->names[i] = mx_strdup(held->names[i]);
    mx_builder_check(b, !list->names[i] || mx_storage_wait(held->arrays[i]->storage));
  }
  if (b->failed) {
    mx_array_file_free(list);
    *list = (mx_named_arrays){0};
  }
  return mx_builder_close(b);
}

mx_named_arrays mx_named_arrays_held(mx_builder *b, int count) {
  mx_arrays arrays = mx_builder_list(b, count, NULL);
  char **names = (char **)mx_builder_alloc(b, count, sizeof *names);
  return (mx_named_arrays){arrays.items, names, names ? count : 0};
}

double *mx_doubles_of(mx_builder *b, const mx_array *array) {
  mx_array *copy = mx_copy_as(b, array, MX_FLOAT64, MX_HOST);
  return !b->failed && mx_builder_check(b, mx_storage_wait(copy->storage)) ? copy->data : NULL;
}
