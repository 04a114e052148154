// Elements that are shared with other libraries and other processes.
#include "array/dlpack.h"
#include "array/shared.h"
#include "mxnet/c_binding_api.h"

mx_status mx_api_array_to_dlpack(mx_array *self, bool versioned, mx_dlpack *tensor) {
  return mx_dlpack_export(self, versioned, tensor);
}

mx_status mx_api_array_from_dlpack(mx_dlpack tensor, mx_array **result) {
  return (*result = mx_dlpack_import(tensor, false)) ? 0 : -1;
}

mx_status mx_api_dlpack_delete(mx_dlpack tensor) {
  mx_dlpack_delete(tensor);
  return 0;
}

mx_status mx_api_array_has_failed(mx_array *self, bool *failed) {
  mx_fault *fault = mx_storage_fault(self->storage);
  *failed = fault != NULL;
  mx_release(fault);
  return 0;
}

mx_status mx_api_array_to_shared(mx_array *self, int *descriptor, int64_t *offset) {
  return mx_shared_locate(self, descriptor, offset);
}

mx_status mx_api_array_from_shared(int descriptor, int64_t offset, mx_ints shape, int dtype,
                                   bool privately, mx_array **result) {
  mx_shared_elements elements = {descriptor, offset, .dtype = dtype};
  MX_TRY(mx_shape_from(&elements.shape, shape.count, shape.items));
  *result = privately ? mx_shared_open_privately(&elements) : mx_shared_open(&elements);
  return *result ? 0 : -1;
}
