#include "io/features.h"

#include <inttypes.h>
#include <string.h>

#include "array/sparse.h"

static int row_start(const mx_features *self) {
  int start = self->list.count;
  while (start > 0 && self->list.items[start - 1].row == self->row)
    start--;
  return start;
}

void mx_features_restart_row(mx_features *self) {
  self->list.count = row_start(self);
}

static int compare_columns(const void *first, const void *second) {
  int64_t a = ((const mx_feature *)first)->column, b = ((const mx_feature *)second)->column;
  return (a > b) - (a < b);
}

// The first feature of the row whose column is not above the one before, or NULL.
static const mx_feature *find_descent(const mx_features *self, int start) {
  for (int i = start + 1; i < self->list.count; i++)
    if (self->list.items[i].column <= self->list.items[i - 1].column)
      return &self->list.items[i];
  return NULL;
}

int mx_features_finish_row(mx_features *self) {
  int start = row_start(self);
  if (!find_descent(self, start))
    return 0;
  qsort(self->list.items + start, self->list.count - start, sizeof(mx_feature), compare_columns);
  const mx_feature *repeat = find_descent(self, start);
  return repeat ? mx_fail("the index %" PRId64 " has two values", repeat->column) : 0;
}

int mx_features_deliver(mx_features *self, mx_array *batch) {
  int64_t rows = batch->shape.dim[0], count = self->list.count;
  size_t size = mx_dtype_size(batch->dtype);
  mx_parts parts = {0};
  int status = !(parts.values = mx_array_new(&MX_SHAPE(count), batch->dtype, MX_HOST)) ||
               !(parts.indices = mx_array_new(&MX_SHAPE(count), MX_INT64, MX_HOST)) ||
               !(parts.indptr = mx_array_new(&MX_SHAPE(rows + 1), MX_INT64, MX_HOST));
  for (int64_t row = 0, i = 0; !status && row <= rows; row++) {
    ((int64_t *)parts.indptr->data)[row] = i;
    for (; i < count && self->list.items[i].row == row; i++) {
      ((int64_t *)parts.indices->data)[i] = self->list.items[i].column;
      memcpy((char *)parts.values->data + i * size, &self->list.items[i].value, size);
    }
  }
  status = status || mx_sparse_replace(batch, parts.values, parts.indices, parts.indptr);
  mx_parts_release(&parts);
  self->list.count = 0;
  return status ? -1 : 0;
}
