// Python's two ways to share elements: DLPack's capsules, and the buffer protocol.
#include "binding.h"

#include <dlpack/dlpack.h>

// Whether a capsule is versioned picks its name.
static const char *const unused_names[] = {"dltensor", "dltensor_versioned"};
static const char *const used_names[] = {"used_dltensor", "used_dltensor_versioned"};

static bool holds_tensor(PyObject *object, mx_dlpack *tensor) {
  tensor->versioned = PyCapsule_IsValid(object, unused_names[true]);
  const char *name = unused_names[tensor->versioned];
  tensor->managed = PyCapsule_IsValid(object, name) ? PyCapsule_GetPointer(object, name) : NULL;
  return tensor->managed;
}

static void delete_if_unused(PyObject *capsule) {
  mx_dlpack tensor;
  if (holds_tensor(capsule, &tensor))
    mx_api_dlpack_delete(tensor);
}

PyObject *dlpack_to_python(mx_dlpack tensor) {
  PyObject *capsule =
      PyCapsule_New(tensor.managed, unused_names[tensor.versioned], delete_if_unused);
  if (!capsule)
    mx_api_dlpack_delete(tensor);
  return capsule;
}

int dlpack_from_python(PyObject *object, mx_dlpack *tensor) {
  if (holds_tensor(object, tensor))
    return 0;
  if (PyCapsule_IsValid(object, used_names[false]) || PyCapsule_IsValid(object, used_names[true]))
    PyErr_SetString(PyExc_ValueError, "a DLPack capsule can be used only once");
  else
    PyErr_Format(PyExc_TypeError, "expected a DLPack capsule or an object with __dlpack__, not %R",
                 (PyObject *)Py_TYPE(object));
  return -1;
}

void dlpack_mark_used(PyObject *capsule, mx_dlpack tensor) {
  PyCapsule_SetName(capsule, used_names[tensor.versioned]);
}

typedef struct {
  mx_dlpack tensor;
  Py_ssize_t sizes[]; // the shape, then the strides
} buffer_parts;

// The struct module's letter for each of MXNet's dtype codes.
static const char *const formats[] = {"f", "d", "e", "B", "i", "b", sizeof(long) == 8 ? "l" : "q",
                                      "?"};

static int refuse_buffer(const char *reason) {
  PyErr_Format(PyExc_BufferError, "the array has no buffer: %s", reason);
  return -1;
}

// NumPy drops the exception of a buffer that fails, so a kernel's failure is left for its next try.
static int check_buffer(mx_array *array, int *dtype) {
  enum { GPU = 2 };
  int device_type, device_id, stype;
  bool failed;
  mx_api_array_stype(array, &stype);
  mx_api_array_dtype(array, dtype);
  mx_api_array_device(array, &device_type, &device_id);
  mx_api_array_has_failed(array, &failed);
  if (stype)
    return refuse_buffer("it is sparse");
  if (device_type == GPU)
    return refuse_buffer("it is on a GPU");
  if ((size_t)*dtype >= sizeof formats / sizeof *formats)
    return refuse_buffer("bfloat16 has no format");
  return failed ? refuse_buffer("computing it failed, as wait_to_read() will tell") : 0;
}

int get_buffer(PyObject *self, Py_buffer *view, int flags) {
  mx_array *array;
  mx_dlpack tensor;
  int dtype;
  view->obj = NULL;
  if (array_from_python(self, &array) || check_buffer(array, &dtype))
    return -1;
  if (mx_api_array_to_dlpack(array, false, &tensor)) {
    raise_failure();
    return -1;
  }
  const DLTensor *elements = &((DLManagedTensor *)tensor.managed)->dl_tensor;
  int ndim = elements->ndim;
  buffer_parts *parts = PyMem_Malloc(sizeof *parts + sizeof(Py_ssize_t[2]) * ndim);
  if (!parts) {
    mx_api_dlpack_delete(tensor);
    PyErr_NoMemory();
    return -1;
  }
  parts->tensor = tensor;
  Py_ssize_t item = elements->dtype.bits / 8, *shape = parts->sizes, *strides = shape + ndim;
  *view = (Py_buffer){elements->data, Py_NewRef(self), item,
                      item,           .ndim = ndim,    (char *)formats[dtype],
                      shape,          strides,         .internal = parts};
  for (int axis = 0; axis < ndim; axis++) {
    view->len *= shape[axis] = elements->shape[axis];
    strides[axis] = elements->strides[axis] * item;
  }
  if ((flags & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS && !PyBuffer_IsContiguous(view, 'F')) {
    PyBuffer_Release(view);
    return refuse_buffer("it is row-major, and column-major was asked for");
  }
  if (!(flags & PyBUF_FORMAT))
    view->format = NULL;
  if ((flags & PyBUF_STRIDES) != PyBUF_STRIDES)
    view->strides = NULL;
  if (!(flags & PyBUF_ND)) {
    view->shape = NULL;
    view->ndim = 1;
  }
  return 0;
}

void release_buffer(PyObject *self, Py_buffer *view) {
  (void)self;
  mx_api_dlpack_delete(((buffer_parts *)view->internal)->tensor);
  PyMem_Free(view->internal);
}
