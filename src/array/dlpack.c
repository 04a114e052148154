#include "array/dlpack.h"

#include <dlpack/dlpack.h>
#include <inttypes.h>

#include "array/gpu.h"
#include "array/sparse.h"

static const struct {
  mx_dtype dtype;
  DLDataType type;
} types[] = {
    {MX_FLOAT32, {kDLFloat, 32, 1}}, {MX_FLOAT64, {kDLFloat, 64, 1}},
    {MX_FLOAT16, {kDLFloat, 16, 1}}, {MX_BFLOAT16, {kDLBfloat, 16, 1}},
    {MX_UINT8, {kDLUInt, 8, 1}},     {MX_INT8, {kDLInt, 8, 1}},
    {MX_INT32, {kDLInt, 32, 1}},     {MX_INT64, {kDLInt, 64, 1}},
    {MX_BOOL, {kDLBool, 8, 1}},      {MX_BOOL, {kDLUInt, 1, 1}}, // as MXNet 1.9.1 exports it
};

void mx_dlpack_delete(mx_dlpack tensor) {
  DLManagedTensorVersioned *versioned = tensor.versioned ? tensor.managed : NULL;
  DLManagedTensor *plain = tensor.versioned ? NULL : tensor.managed;
  if (versioned && versioned->deleter)
    versioned->deleter(versioned);
  if (plain && plain->deleter)
    plain->deleter(plain);
}

// ---- Lending

typedef struct {
  union {
    DLManagedTensor plain;
    DLManagedTensorVersioned versioned;
  };
  mx_storage *storage;
  mx_shape shape, strides;
} loan;

static void end_loan(loan *lent) {
  if (mx_is_gpu(lent->storage->device)) // the borrower's kernels may still use the elements
    mx_gpu_wait_for_others(lent->storage->device.id);
  mx_storage_conceal(lent->storage);
  mx_release(lent->storage);
  free(lent);
}

static void delete_plain(DLManagedTensor *self) {
  end_loan(self->manager_ctx);
}

static void delete_versioned(DLManagedTensorVersioned *self) {
  end_loan(self->manager_ctx);
}

int mx_dlpack_export(const mx_array *array, bool versioned, mx_dlpack *tensor) {
  MX_TRY(mx_array_need_dense(array, "lent through DLPack") || mx_storage_wait(array->storage));
  loan *lent = MX_NEW(loan, 1);
  MX_TRY(!lent);
  lent->storage = mx_retain(array->storage);
  lent->shape = array->shape;
  lent->strides = mx_shape_strides(&array->shape);
  mx_storage_expose(array->storage);
  int row = 0;
  while (types[row].dtype != array->dtype)
    row++;
  DLTensor elements = {
      .data = array->data,
      .device =
          mx_is_gpu(array->device) ? (DLDevice){kDLCUDA, array->device.id} : (DLDevice){kDLCPU, 0},
      .ndim = array->shape.ndim,
      .dtype = types[row].type,
      .shape = lent->shape.dim,
      .strides = lent->strides.dim,
  };
  if (versioned)
    lent->versioned = (DLManagedTensorVersioned){{1, 0}, lent, delete_versioned, 0, elements};
  else
    lent->plain = (DLManagedTensor){elements, lent, delete_plain};
  *tensor = (mx_dlpack){lent, versioned};
  return 0;
}

// ---- Borrowing

typedef struct {
  mx_object object;
  mx_dlpack tensor; // NULL until it is taken over
  mx_device device;
  DLManagedTensor copy;
} debt;

static void repay(void *self) {
  debt *owed = self;
  if (owed->tensor.managed && mx_is_gpu(owed->device)) // our kernels may still use the elements
    mx_gpu_wait(owed->device.id);
  mx_dlpack_delete(owed->tensor);
  free(owed);
}

static int find_elements(mx_dlpack tensor, const DLTensor **elements) {
  if (!tensor.versioned) {
    *elements = &((const DLManagedTensor *)tensor.managed)->dl_tensor;
    return 0;
  }
  const DLManagedTensorVersioned *managed = tensor.managed;
  if (managed->version.major != 1)
    return mx_fail("it is of DLPack %" PRIu32 ", not 1", managed->version.major);
  if (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY)
    return mx_fail("it is read-only, which an array cannot be: copy it");
  *elements = &managed->dl_tensor;
  return 0;
}

static int read_dtype(DLDataType type, mx_dtype *dtype) {
  static const char *const kinds[] = {"int", "uint", "float", "handle", "bfloat", "complex"};
  if (type.lanes != 1)
    return mx_fail("its elements are vectors of %d lanes", type.lanes);
  for (int row = 0; row < MX_COUNT(types); row++)
    if (types[row].type.code == type.code && types[row].type.bits == type.bits) {
      *dtype = types[row].dtype;
      return 0;
    }
  if (type.code < MX_COUNT(kinds))
    return mx_fail("its dtype, %s%d, is not supported", kinds[type.code], type.bits);
  return mx_fail("its dtype, of code %d and %d bits, is not supported", type.code, type.bits);
}

static int read_device(DLDevice given, mx_device *device) {
  bool on_gpu = given.device_type == kDLCUDA;
  if (!on_gpu && given.device_type != kDLCPU && given.device_type != kDLCUDAHost)
    return mx_fail("its device, of type %d, is neither a CPU nor a CUDA GPU", given.device_type);
  *device = on_gpu ? (mx_device){MX_GPU, given.device_id} : MX_HOST;
  return mx_device_check(*device);
}

static int check_layout(const DLTensor *elements, const mx_shape *shape, mx_dtype dtype) {
  mx_shape wanted = mx_shape_strides(shape), given = wanted;
  MX_TRY(elements->strides && mx_shape_from(&given, shape->ndim, elements->strides));
  for (int axis = 0; axis < shape->ndim; axis++)
    if (shape->dim[axis] > 1 && given.dim[axis] != wanted.dim[axis])
      return mx_fail("it is not contiguous in row-major order, having the strides %s for the "
                     "shape %s: make a contiguous copy",
                     MX_SHAPE_TEXT(&given), MX_SHAPE_TEXT(shape));
  if (!elements->data)
    return mx_fail("its data is NULL");
  if (((uintptr_t)elements->data + elements->byte_offset) % mx_dtype_size(dtype))
    return mx_fail("its address is misaligned for %s: copy it", mx_dtype_name(dtype));
  return 0;
}

// Fills in an array that has no storage yet.
static int borrow(mx_array *array, mx_dlpack tensor, debt *owed) {
  const DLTensor *elements = NULL;
  MX_TRY(find_elements(tensor, &elements));
  if (elements->ndim < 0 || (elements->ndim && !elements->shape))
    return mx_fail("it has no shape");
  MX_TRY(mx_shape_from(&array->shape, elements->ndim, elements->shape) ||
         mx_shape_check(&array->shape) || read_dtype(elements->dtype, &array->dtype) ||
         read_device(elements->device, &array->device));
  size_t bytes = mx_array_bytes(array);
  MX_TRY(bytes && check_layout(elements, &array->shape, array->dtype));
  MX_TRY(mx_is_gpu(array->device) && mx_gpu_wait_for_others(array->device.id));
  // An empty tensor may have no address, but an array has one.
  array->data = bytes ? (void *)((char *)elements->data + elements->byte_offset) : owed;
  array->storage = mx_storage_wrap(array->device, array->data, bytes, &owed->object);
  return array->storage ? 0 : -1;
}

mx_array *mx_dlpack_import(mx_dlpack tensor, bool transient) {
  debt *owed = mx_object_new(sizeof *owed, repay);
  mx_array *array = owed ? mx_array_describe(&MX_SHAPE_UNKNOWN, MX_DTYPE_UNKNOWN, MX_HOST) : NULL;
  if (array && borrow(array, tensor, owed) == 0) {
    if (transient && !tensor.versioned) {
      owed->copy = *(const DLManagedTensor *)tensor.managed;
      tensor.managed = &owed->copy;
    }
    owed->tensor = tensor;
    owed->device = array->device;
  } else {
    mx_release(array);
    array = NULL;
    mx_error_set("ValueError: cannot share the tensor's memory: %s", mx_error_message());
  }
  mx_release(owed);
  return array;
}
