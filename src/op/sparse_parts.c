// The spec's functions that open and assemble sparse arrays. A builder that only infers takes every
// sparse array to be empty, and a program cannot hold one.
#include "array/sparse.h"

#include "ops/core.h"
#include "ops/sparse_parts.h"

static bool may_be_sparse(mx_builder *b) {
  if (b->emit && !b->computes && !b->failed) {
    b->met_dynamic = true;
    mx_builder_fail(b, "the size of a sparse array depends on the data");
  }
  return !b->failed;
}

static mx_array *held(mx_builder *b, mx_array *array) {
  return mx_builder_hold(b, array) ? array : &mx_placeholder;
}

static mx_array *described(mx_builder *b, mx_shape shape, mx_dtype dtype, mx_device device,
                           mx_stype stype) {
  mx_array *array = mx_stype_check(stype, &shape) ? NULL : mx_array_describe(&shape, dtype, device);
  if (array)
    array->stype = stype;
  return held(b, array);
}

static mx_array *part_of(mx_builder *b, mx_array *data, mx_part part) {
  if (data->stype != MX_CSR && (data->stype == MX_DENSE || part == MX_PART_INDPTR))
    mx_builder_fail(b, "needs a csr array, not one of storage type %s", mx_stype_name(data->stype));
  if (b->computes && !data->storage)
    mx_builder_fail(b, "the elements of a sparse array were not kept");
  if (!may_be_sparse(b))
    return &mx_placeholder;
  if (!b->computes) {
    mx_shape shape = part == MX_PART_VALUES && data->stype != MX_CSR ? data->shape : MX_SHAPE(0);
    shape.dim[0] = part == MX_PART_INDPTR ? data->shape.dim[0] + 1 : 0;
    return described(b, shape, part == MX_PART_VALUES ? data->dtype : MX_INT64, data->device,
                     MX_DENSE);
  }
  const mx_parts *parts = mx_builder_hold(b, mx_sparse_parts(data));
  if (!parts)
    return &mx_placeholder;
  if (part != MX_PART_VALUES)
    return held(b, mx_array_alias(part == MX_PART_INDICES ? parts->indices : parts->indptr));
  mx_fault *fault = mx_storage_fault(data->storage);
  if (fault)
    mx_storage_set_fault(parts->values->storage, fault);
  mx_release(fault);
  return held(b, mx_array_alias(parts->values));
}

mx_array *mx_fn_stored_values(mx_builder *b, mx_array *data) {
  return part_of(b, data, MX_PART_VALUES);
}

mx_array *mx_fn_stored_indices(mx_builder *b, mx_array *data) {
  return part_of(b, data, MX_PART_INDICES);
}

mx_array *mx_fn_stored_indptr(mx_builder *b, mx_array *data) {
  return part_of(b, data, MX_PART_INDPTR);
}

mx_array *mx_fn_assembled(mx_builder *b, mx_array *values, mx_array *indices, mx_array *indptr,
                          mx_shape shape) {
  if (!may_be_sparse(b))
    return &mx_placeholder;
  if (!b->computes)
    return described(b, shape, values->dtype, values->device, indptr ? MX_CSR : MX_ROW_SPARSE);
  // A failed kernel leaves indices that are not sound, so the failure is raised here.
  if (!mx_builder_check(b, mx_storage_wait(indices->storage) ||
                               (indptr && mx_storage_wait(indptr->storage))))
    return &mx_placeholder;
  if (values->storage->is_part)
    values = mx_op__copy(b, values);
  return b->failed ? values : held(b, mx_sparse_new(&shape, values, indices, indptr));
}

static mx_array *new_array(mx_builder *b, const mx_shape *shape, mx_dtype dtype,
                           const char *stype) {
  mx_stype code;
  if (!mx_builder_check(b, mx_stype_named(stype, &code)) || !may_be_sparse(b))
    return &mx_placeholder;
  return b->computes ? held(b, mx_array_new_as(shape, dtype, b->device, code))
                     : described(b, *shape, dtype, b->device, code);
}

mx_array *mx_fn_sparse_zeros(mx_builder *b, mx_shape shape, mx_dtype dtype, const char *stype) {
  return new_array(b, &shape, dtype, stype);
}

mx_array *mx_fn_converted(mx_builder *b, mx_array *data, const char *stype, mx_dtype dtype) {
  mx_stype code;
  if (!mx_builder_check(b, mx_stype_named(stype, &code)) ||
      (code == data->stype && dtype == data->dtype))
    return data;
  if (b->computes && !data->storage)
    return mx_builder_fail(b, "the elements of its input were not kept");
  if (code == MX_DENSE && data->stype != MX_CSR) {
    mx_array *values = data->stype == MX_DENSE ? data : mx_fn_stored_values(b, data);
    if (mx_shape_equal(&values->shape, &data->shape))
      return mx_fn_cast_to(b, values, dtype);
  }
  mx_array *result = new_array(b, &data->shape, dtype, stype);
  if (!b->computes || b->failed)
    return result;
  mx_fault *earlier = mx_storage_fault(data->storage);
  mx_array_assign(result, data);
  if (!earlier && result->storage->fault) // what reads only its indices would not inherit this one
    mx_builder_check(b, mx_storage_wait(result->storage));
  mx_release(earlier);
  return result;
}
