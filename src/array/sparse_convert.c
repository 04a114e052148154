// mx_sparse_convert. The host changes one storage type into another.
#include <string.h>

#include "array/sparse.h"
#include "base/threads.h"

// The array itself, retained, if it is dense and has this dtype in this memory; or else a copy.
static mx_array *dense_as(const mx_array *array, mx_dtype dtype, mx_device device) {
  bool serves =
      array->stype == MX_DENSE && array->dtype == dtype && mx_same_memory(array->device, device);
  return serves ? mx_retain((mx_array *)array) : mx_array_copy(array, dtype, device);
}

// The parts, as dense_as gives them. Release the three.
static int bring(const mx_parts *from, mx_dtype dtype, mx_device device, mx_array *to[3]) {
  return !(to[0] = dense_as(from->values, dtype, device)) ||
         !(to[1] = dense_as(from->indices, MX_INT64, device)) ||
         (from->indptr && !(to[2] = dense_as(from->indptr, MX_INT64, device)));
}

static int finish(int status, mx_array *parts[3]) {
  for (int i = 0; i < 3; i++)
    mx_release(parts[i]);
  return status ? -1 : 0;
}

// Values that another array has are copied.
static int give_parts(mx_array *to, const mx_parts *from) {
  mx_device device = mx_device_of_results(to->device);
  mx_array *parts[3] = {0};
  int status = bring(from, to->dtype, device, parts);
  if (!status && parts[0]->storage->is_part) {
    mx_release(parts[0]);
    status = !(parts[0] = mx_array_copy(from->values, to->dtype, device));
  }
  return finish(status || mx_sparse_replace(to, parts[0], parts[1], parts[2]), parts);
}

static void scatter(mx_array *dense, mx_array *const parts[3]) {
  const char *values = parts[0]->data;
  const int64_t *indices = parts[1]->data, *starts = parts[2] ? parts[2]->data : NULL;
  size_t size = mx_dtype_size(dense->dtype);
  size_t row_bytes = mx_shape_span(&dense->shape, 1, dense->shape.ndim) * size;
  char *to = dense->data;
  mx_array_zero(dense);
  for (int64_t i = 0; !starts && i < parts[1]->shape.dim[0]; i++)
    memcpy(to + indices[i] * row_bytes, values + i * row_bytes, row_bytes);
  for (int64_t row = 0; starts && row < dense->shape.dim[0]; row++)
    for (int64_t i = starts[row]; i < starts[row + 1]; i++)
      memcpy(to + row * row_bytes + indices[i] * size, values + i * size, size);
}

static int expand(mx_array *to, const mx_parts *from) {
  if (!from->indptr && from->indices->shape.dim[0] == to->shape.dim[0])
    return mx_array_convert(to, from->values);
  mx_array *parts[3] = {0};
  mx_array *host =
      mx_is_gpu(to->device) ? mx_array_new(&to->shape, to->dtype, MX_HOST) : mx_retain(to);
  int status = !host || bring(from, to->dtype, MX_HOST, parts);
  if (!status)
    scatter(host, parts);
  status = status || mx_array_convert(to, host);
  mx_release(host);
  return finish(status, parts);
}

// A dense array on the host, read as rows. A negative zero is a zero.
typedef struct {
  const char *data;
  int64_t rows, columns;
  size_t size;
  uint64_t significant; // the bits of an element that are clear in a zero
} sheet;

MX_INLINE bool is_stored(const sheet *from, int64_t at) {
  const void *element = from->data + at * from->size;
  uint64_t bits = from->size == 4   ? *(const uint32_t *)element
                  : from->size == 8 ? *(const uint64_t *)element
                  : from->size == 2 ? *(const uint16_t *)element
                                    : *(const uint8_t *)element;
  return bits & from->significant;
}

static bool is_row_stored(const sheet *from, int64_t row) {
  for (int64_t at = row * from->columns; at < (row + 1) * from->columns; at++)
    if (is_stored(from, at))
      return true;
  return false;
}

static int keep_rows(const mx_array *dense, const sheet *from, mx_array *parts[3]) {
  mx_shape shape = dense->shape;
  shape.dim[0] = 0;
  for (int64_t row = 0; from->columns && row < from->rows; row++)
    shape.dim[0] += is_row_stored(from, row);
  MX_TRY(!(parts[0] = mx_array_new(&shape, dense->dtype, MX_HOST)) ||
         !(parts[1] = mx_array_new(&MX_SHAPE(shape.dim[0]), MX_INT64, MX_HOST)));
  size_t bytes = from->columns * from->size;
  for (int64_t row = 0, kept = 0; row < from->rows && kept < shape.dim[0]; row++)
    if (is_row_stored(from, row)) {
      memcpy((char *)parts[0]->data + kept * bytes, from->data + row * bytes, bytes);
      ((int64_t *)parts[1]->data)[kept++] = row;
    }
  return 0;
}

static int keep_elements(const mx_array *dense, const sheet *from, mx_array *parts[3]) {
  int64_t count = 0, kept = 0;
  for (int64_t at = 0; at < from->rows * from->columns; at++)
    count += is_stored(from, at);
  MX_TRY(!(parts[0] = mx_array_new(&MX_SHAPE(count), dense->dtype, MX_HOST)) ||
         !(parts[1] = mx_array_new(&MX_SHAPE(count), MX_INT64, MX_HOST)) ||
         !(parts[2] = mx_array_new(&MX_SHAPE(from->rows + 1), MX_INT64, MX_HOST)));
  int64_t *columns = parts[1]->data, *starts = parts[2]->data;
  for (int64_t row = 0, at = 0; row < from->rows; row++) {
    starts[row] = kept;
    for (int64_t column = 0; column < from->columns && kept < count; column++, at++)
      if (is_stored(from, at)) {
        memcpy((char *)parts[0]->data + kept * from->size, from->data + at * from->size,
               from->size);
        columns[kept++] = column;
      }
  }
  starts[from->rows] = kept;
  return 0;
}

static int compress(mx_array *to, const mx_array *from) {
  mx_array *dense = dense_as(from, to->dtype, MX_HOST), *parts[3] = {0};
  MX_TRY(!dense);
  size_t size = mx_dtype_size(to->dtype);
  uint64_t sign = mx_dtype_in(to->dtype, MX_FLOATS) ? UINT64_C(1) << (8 * size - 1) : 0;
  sheet rows = {dense->data, to->shape.dim[0], mx_shape_span(&to->shape, 1, to->shape.ndim), size,
                ~sign};
  int status = (to->stype == MX_CSR ? keep_elements : keep_rows)(dense, &rows, parts) ||
               give_parts(to, &(mx_parts){.values = parts[0], parts[1], parts[2]});
  mx_release(dense);
  return finish(status, parts);
}

int mx_sparse_convert(mx_array *to, const mx_array *from) {
  if (!mx_shape_equal(&to->shape, &from->shape))
    return mx_fail("an array of shape %s cannot be copied into one of shape %s",
                   MX_SHAPE_TEXT(&from->shape), MX_SHAPE_TEXT(&to->shape));
  if (to->stype != MX_DENSE && to->stype != from->stype)
    return compress(to, from);
  mx_parts *parts = mx_sparse_parts(from);
  int status = !parts ? -1 : to->stype == MX_DENSE ? expand(to, parts) : give_parts(to, parts);
  mx_release(parts);
  return status;
}
