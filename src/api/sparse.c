#include "array/sparse.h"

#include "mxnet/c_binding_api.h"

mx_status mx_api_array_stype(mx_array *self, int *stype) {
  *stype = self->stype;
  return 0;
}

mx_status mx_api_sparse_new(mx_ints shape, int dtype, int device_type, int device_id, int stype,
                            mx_arrays parts, mx_array **result) {
  mx_shape checked;
  MX_TRY(mx_shape_from(&checked, shape.count, shape.items));
  if (stype == MX_DENSE)
    return mx_fail("ValueError: a sparse array is row_sparse or csr");
  mx_array *array = mx_array_new_as(&checked, dtype, (mx_device){device_type, device_id}, stype);
  int status = array ? 0 : -1;
  for (int part = 0; !status && part < parts.count; part++)
    status = mx_sparse_stage(array, part, parts.items[part]);
  if (status || mx_api_sparse_check(array)) {
    mx_release(array);
    return -1;
  }
  *result = array;
  return 0;
}

mx_status mx_api_sparse_part(mx_array *self, int part, mx_array **copy) {
  return (*copy = mx_sparse_copy_part(self, part)) ? 0 : -1;
}

mx_status mx_api_sparse_check(mx_array *self) {
  MX_TRY(mx_storage_wait(self->storage));
  if (self->stype == MX_DENSE)
    return 0;
  mx_parts *parts = mx_sparse_parts(self), sound = {0};
  int status = parts ? mx_sparse_check(self, parts, &sound) : -1;
  mx_release(parts);
  mx_parts_release(&sound);
  return status;
}
