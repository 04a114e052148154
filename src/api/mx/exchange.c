// MXNDArray*DLPack* and MXNDArray*SharedMem*.
#include <unistd.h>

#include "api/mx/arguments.h"
#include "array/dlpack.h"
#include "array/shared.h"

int MXNDArrayToDLPack(NDArrayHandle handle, DLManagedTensorHandle *out_dlpack) {
  MX_NEED_ARRAY(handle);
  MX_NEED(out_dlpack);
  mx_dlpack tensor;
  MX_TRY(mx_dlpack_export(handle, false, &tensor));
  *out_dlpack = tensor.managed;
  return 0;
}

// A tensor has no mark to know it by, but the library's own handles have.
static int check_tensor(DLManagedTensorHandle dlpack) {
  bool is_other = !dlpack || mx_c_kind_of(dlpack) != MX_C_NO_HANDLE;
  return is_other ? mx_c_refuse_handle("dlpack", dlpack, "a DLPack tensor") : 0;
}

int MXNDArrayFromDLPack(DLManagedTensorHandle dlpack, NDArrayHandle *out_handle) {
  return MXNDArrayFromDLPackEx(dlpack, false, out_handle);
}

int MXNDArrayFromDLPackEx(DLManagedTensorHandle dlpack, bool transient_handle,
                          NDArrayHandle *out_handle) {
  MX_TRY(check_tensor(dlpack));
  MX_NEED(out_handle);
  return (*out_handle = mx_dlpack_import((mx_dlpack){dlpack}, transient_handle)) ? 0 : -1;
}

int MXNDArrayCallDLPackDeleter(DLManagedTensorHandle dlpack) {
  MX_TRY(dlpack && check_tensor(dlpack));
  mx_dlpack_delete((mx_dlpack){dlpack});
  return 0;
}

int MXNDArrayGetSharedMemHandle(NDArrayHandle handle, int *shared_pid, int *shared_id) {
  MX_NEED_ARRAY(handle);
  MX_NEED(shared_pid, shared_id);
  int64_t offset;
  MX_TRY(mx_shared_locate(handle, shared_id, &offset));
  *shared_pid = getpid();
  return offset ? mx_fail("the array is a view that does not start where its shared memory does")
                : 0;
}

static int open_shared(int descriptor, const void *sizes, mx_c_width width, int64_t ndim, int dtype,
                       NDArrayHandle *out) {
  MX_NEED(out);
  mx_shared_elements elements = {descriptor, .dtype = dtype};
  MX_TRY(mx_c_read_shape(sizes, width, ndim, &elements.shape));
  return (*out = mx_shared_open(&elements)) ? 0 : -1;
}

int MXNDArrayCreateFromSharedMem(int shared_pid, int shared_id, const uint32_t *shape,
                                 uint32_t ndim, int dtype, NDArrayHandle *out) {
  (void)shared_pid;
  return open_shared(shared_id, shape, MX_C_UINT32, ndim, dtype, out);
}

int MXNDArrayCreateFromSharedMemEx(int shared_pid, int shared_id, const int *shape, int ndim,
                                   int dtype, NDArrayHandle *out) {
  (void)shared_pid;
  return open_shared(shared_id, shape, MX_C_INT, ndim, dtype, out);
}
