#include "array/sparse.h"

#include <string.h>

#include "base/lock.h"

static const char *const stype_names[] = {"default", "row_sparse", "csr"};

const char *mx_stype_name(mx_stype stype) {
  return stype_names[stype];
}

int mx_stype_named(const char *name, mx_stype *stype) {
  for (*stype = MX_DENSE; *stype <= MX_CSR; ++*stype)
    if (strcmp(name, stype_names[*stype]) == 0)
      return 0;
  return mx_fail("ValueError: '%s' is not a storage type; use default, row_sparse or csr", name);
}

int mx_stype_check(mx_stype stype, const mx_shape *shape) {
  if ((unsigned)stype > MX_CSR)
    return mx_fail("%d is not the code of a storage type", stype);
  if (stype == MX_DENSE || (stype == MX_CSR ? shape->ndim == 2 : shape->ndim > 0))
    return 0;
  return mx_fail("ValueError: a %s array needs %s, unlike the shape %s", mx_stype_name(stype),
                 stype == MX_CSR ? "two axes" : "an axis", MX_SHAPE_TEXT(shape));
}

int mx_array_need_dense(const mx_array *array, const char *action) {
  if (array->stype == MX_DENSE)
    return 0;
  return mx_fail("a %s array cannot be %s; make it dense first", mx_stype_name(array->stype),
                 action);
}

void mx_parts_release(mx_parts *parts) {
  mx_release(parts->values);
  mx_release(parts->indices);
  mx_release(parts->indptr);
}

static void destroy_parts(void *self) {
  mx_parts_release(self);
  free(self);
}

static int hang(const mx_array *array, const mx_parts *given) {
  mx_parts *parts = mx_object_new(sizeof *parts, destroy_parts);
  if (!parts)
    return -1;
  parts->values = mx_retain(given->values);
  parts->indices = mx_retain(given->indices);
  parts->indptr = mx_retain(given->indptr);
  parts->unchecked = given->unchecked;
  mx_array *all[] = {parts->values, parts->indices, parts->indptr};
  for (int i = 0; i < MX_COUNT(all); i++)
    if (all[i])
      all[i]->storage->is_part = true;
  mx_fault *fault = mx_fault_among(all, MX_COUNT(all));
  if (fault)
    mx_storage_set_fault(array->storage, fault);
  mx_release(fault);
  mx_lock();
  mx_object *old = array->storage->parts;
  array->storage->parts = &parts->object;
  mx_unlock();
  mx_release(old);
  return 0;
}

int mx_sparse_replace(mx_array *array, mx_array *values, mx_array *indices, mx_array *indptr) {
  return hang(array, &(mx_parts){.values = values, .indices = indices, .indptr = indptr});
}

int mx_sparse_clear(mx_array *array) {
  bool csr = array->stype == MX_CSR;
  mx_device device = mx_device_of_results(array->device);
  mx_shape none = csr ? MX_SHAPE(0) : array->shape;
  none.dim[0] = 0;
  mx_parts empty = {0};
  int status = !(empty.values = mx_array_new(&none, array->dtype, device)) ||
               !(empty.indices = mx_array_new(&MX_SHAPE(0), MX_INT64, device)) ||
               (csr && (!(empty.indptr =
                              mx_array_new(&MX_SHAPE(array->shape.dim[0] + 1), MX_INT64, device)) ||
                        mx_array_zero(empty.indptr))) ||
               hang(array, &empty);
  mx_parts_release(&empty);
  return status ? -1 : 0;
}

// Without its parts.
static mx_array *start(const mx_shape *shape, mx_dtype dtype, mx_device device, mx_stype stype) {
  mx_array *array = mx_stype_check(stype, shape) || mx_shape_check(shape)
                        ? NULL
                        : mx_array_describe(shape, dtype, device);
  if (!array || !(array->storage = mx_storage_new(MX_HOST, 0))) {
    mx_release(array);
    return NULL;
  }
  array->stype = stype;
  array->storage->device = device; // which a wait waits for
  return array;
}

static mx_array *unless_failed(mx_array *array, bool failed) {
  if (failed)
    mx_release(array);
  return failed ? NULL : array;
}

mx_array *mx_array_new_as(const mx_shape *shape, mx_dtype dtype, mx_device device, mx_stype stype) {
  if (stype == MX_DENSE)
    return mx_array_new(shape, dtype, device);
  mx_array *array = start(shape, dtype, device, stype);
  return unless_failed(array, !array || mx_sparse_clear(array));
}

mx_array *mx_sparse_new(const mx_shape *shape, mx_array *values, mx_array *indices,
                        mx_array *indptr) {
  mx_array *array = start(shape, values->dtype, values->device, indptr ? MX_CSR : MX_ROW_SPARSE);
  return unless_failed(array, !array || mx_sparse_replace(array, values, indices, indptr));
}

static mx_parts *present_parts(const mx_array *array) {
  mx_lock();
  mx_parts *parts = mx_retain(array->storage->parts);
  mx_unlock();
  return parts;
}

static int move_home(const mx_array *array, mx_array **part) {
  if (!*part || mx_same_memory((*part)->device, array->device))
    return 0;
  mx_array *moved = mx_array_copy(*part, (*part)->dtype, array->device);
  mx_release(*part);
  return (*part = moved) ? 0 : -1;
}

mx_parts *mx_sparse_parts(const mx_array *array) {
  mx_parts *parts = present_parts(array), sound = {0};
  if (!parts->unchecked)
    return parts;
  int status = mx_sparse_check(array, parts, &sound) || move_home(array, &sound.values) ||
               move_home(array, &sound.indices) || move_home(array, &sound.indptr) ||
               hang(array, &sound);
  mx_parts_release(&sound);
  mx_release(parts);
  return status ? NULL : mx_sparse_parts(array);
}

static mx_array **place_of(mx_parts *parts, const mx_array *array, mx_part part) {
  if ((unsigned)part > (array->stype == MX_CSR ? MX_PART_INDPTR : MX_PART_INDICES)) {
    mx_error_set("a %s array has no such part", mx_stype_name(array->stype));
    return NULL;
  }
  return part == MX_PART_VALUES    ? &parts->values
         : part == MX_PART_INDICES ? &parts->indices
                                   : &parts->indptr;
}

static int need_sparse(const mx_array *array) {
  return array->stype == MX_DENSE ? mx_fail("a dense array has no parts") : 0;
}

int mx_sparse_stage(mx_array *array, mx_part part, const mx_array *source) {
  MX_TRY(need_sparse(array) || mx_storage_wait(source->storage));
  mx_parts *old = present_parts(array);
  mx_parts staged = {.values = old->values, old->indices, old->indptr, .unchecked = true};
  mx_array **place = place_of(&staged, array, part), *copy = NULL;
  // Indices keep their dtype for the check, which refuses fractions.
  if (place)
    *place = copy =
        mx_array_copy(source, part == MX_PART_VALUES ? array->dtype : source->dtype, MX_HOST);
  int status = copy ? hang(array, &staged) : -1;
  mx_release(copy);
  mx_release(old);
  return status;
}

mx_array *mx_sparse_copy_part(const mx_array *array, mx_part part) {
  mx_parts *parts =
      need_sparse(array) || mx_storage_wait(array->storage) ? NULL : mx_sparse_parts(array);
  mx_array **place = parts ? place_of(parts, array, part) : NULL;
  mx_array *copy =
      place ? mx_array_copy(*place, (*place)->dtype, mx_device_of_results(array->device)) : NULL;
  mx_release(parts);
  return copy;
}

int mx_sparse_hold_all_rows(mx_array *array) {
  mx_parts *parts = mx_sparse_parts(array), all = {0};
  MX_TRY(!parts);
  int64_t rows = array->shape.dim[0], stored = parts->indices->shape.dim[0];
  mx_release(parts);
  if (stored == rows)
    return 0;
  int status =
      !(all.values = mx_array_copy(array, array->dtype, mx_device_of_results(array->device))) ||
      !(all.indices = mx_array_new(&MX_SHAPE(rows), MX_INT64, MX_HOST));
  for (int64_t row = 0; !status && row < rows; row++)
    ((int64_t *)all.indices->data)[row] = row;
  status = status || move_home(array, &all.indices) || hang(array, &all);
  mx_parts_release(&all);
  return status ? -1 : 0;
}
