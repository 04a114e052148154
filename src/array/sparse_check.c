// mx_sparse_check: parts that come from a user or a file.
#include <inttypes.h>
#include <string.h>

#include "array/sparse.h"

// An int64 copy on the host.
static mx_array *whole_numbers(const mx_array *given, const char *name) {
  if (given->shape.ndim != 1) {
    mx_error_set("%s must have one axis, unlike the shape %s", name, MX_SHAPE_TEXT(&given->shape));
    return NULL;
  }
  mx_array *whole = mx_array_copy(given, MX_INT64, MX_HOST);
  if (!whole || !mx_dtype_in(given->dtype, MX_FLOATS))
    return whole;
  mx_array *reals = mx_array_copy(given, MX_FLOAT64, MX_HOST);
  int status = reals ? 0 : -1;
  for (int64_t i = 0; !status && i < given->shape.dim[0]; i++) {
    double real = ((double *)reals->data)[i];
    if (real != (double)((int64_t *)whole->data)[i])
      status = mx_fail("%s holds %g, which is no index", name, real);
  }
  mx_release(reals);
  if (status)
    mx_release(whole);
  return status ? NULL : whole;
}

static int check_values(const mx_array *array, mx_parts *parts) {
  mx_shape wanted = array->stype == MX_CSR ? MX_SHAPE(0) : array->shape;
  wanted.dim[0] = parts->indices->shape.dim[0];
  if (wanted.dim[0] == 0 && mx_array_size(parts->values) == 0) // an empty list has no shape
    parts->values->shape = wanted;
  if (mx_shape_equal(&parts->values->shape, &wanted))
    return 0;
  return mx_fail("data has shape %s, but must have %s to go with the indices",
                 MX_SHAPE_TEXT(&parts->values->shape), MX_SHAPE_TEXT(&wanted));
}

static int check_range(const mx_array *indices, int64_t size, const char *what) {
  const int64_t *at = indices->data;
  for (int64_t i = 0; i < indices->shape.dim[0]; i++)
    if (at[i] < 0 || at[i] >= size)
      return mx_fail("indices[%" PRId64 "] is %" PRId64 ", but there are %" PRId64 " %s", i, at[i],
                     size, what);
  return 0;
}

static int check_rows(const mx_array *indices) {
  const int64_t *rows = indices->data;
  for (int64_t i = 1; i < indices->shape.dim[0]; i++)
    if (rows[i] <= rows[i - 1])
      return mx_fail("the indices must ascend without repeats, but %" PRId64 " follows %" PRId64,
                     rows[i], rows[i - 1]);
  return 0;
}

static int check_indptr(const mx_array *indptr, int64_t rows, int64_t count) {
  const int64_t *starts = indptr->data;
  if (indptr->shape.dim[0] != rows + 1)
    return mx_fail("indptr has %" PRId64 " elements, where %" PRId64 " rows need one more",
                   indptr->shape.dim[0], rows);
  if (starts[0] != 0 || starts[rows] != count)
    return mx_fail("indptr runs from %" PRId64 " to %" PRId64 ", but must run from 0 to %" PRId64
                   ", the number of indices",
                   starts[0], starts[rows], count);
  for (int64_t row = 0; row < rows; row++)
    if (starts[row + 1] < starts[row])
      return mx_fail("indptr falls from %" PRId64 " to %" PRId64 " at row %" PRId64, starts[row],
                     starts[row + 1], row);
  return 0;
}

typedef struct {
  int64_t column, value; // room for any dtype
} element;

static int compare_columns(const void *first, const void *second) {
  int64_t a = ((const element *)first)->column, b = ((const element *)second)->column;
  return (a > b) - (a < b);
}

static int sort_row(int64_t *columns, char *values, int64_t count, size_t size) {
  element *row = MX_NEW(element, count);
  if (!row)
    return -1;
  for (int64_t i = 0; i < count; i++) {
    row[i].column = columns[i];
    memcpy(&row[i].value, values + i * size, size);
  }
  qsort(row, count, sizeof *row, compare_columns);
  for (int64_t i = 0; i < count; i++) {
    columns[i] = row[i].column;
    memcpy(values + i * size, &row[i].value, size);
  }
  free(row);
  return 0;
}

// The place of the first column that is not above the one before, or `count`.
static int64_t find_descent(const int64_t *columns, int64_t count) {
  int64_t i = MX_MIN(1, count);
  while (i < count && columns[i] > columns[i - 1])
    i++;
  return i;
}

static int order_columns(const mx_parts *parts, int64_t rows) {
  const int64_t *starts = parts->indptr->data;
  size_t size = mx_dtype_size(parts->values->dtype);
  for (int64_t row = 0; row < rows; row++) {
    int64_t *columns = (int64_t *)parts->indices->data + starts[row];
    int64_t count = starts[row + 1] - starts[row];
    if (find_descent(columns, count) == count)
      continue;
    MX_TRY(sort_row(columns, (char *)parts->values->data + starts[row] * size, count, size));
    int64_t repeat = find_descent(columns, count);
    if (repeat < count)
      return mx_fail("row %" PRId64 " has column %" PRId64 " twice", row, columns[repeat]);
  }
  return 0;
}

static int check(const mx_array *array, const mx_parts *staged, mx_parts *sound) {
  int64_t rows = array->shape.dim[0];
  MX_TRY(!(sound->values = mx_array_copy(staged->values, array->dtype, MX_HOST)) ||
         !(sound->indices = whole_numbers(staged->indices, "indices")) ||
         check_values(array, sound));
  if (array->stype == MX_ROW_SPARSE)
    return check_range(sound->indices, rows, "rows") || check_rows(sound->indices);
  return !(sound->indptr = whole_numbers(staged->indptr, "indptr")) ||
         check_indptr(sound->indptr, rows, sound->indices->shape.dim[0]) ||
         check_range(sound->indices, array->shape.dim[1], "columns") || order_columns(sound, rows);
}

int mx_sparse_check(const mx_array *array, const mx_parts *staged, mx_parts *sound) {
  if (check(array, staged, sound) == 0)
    return 0;
  return mx_fail_within("a %s array of shape %s", mx_stype_name(array->stype),
                        MX_SHAPE_TEXT(&array->shape));
}
