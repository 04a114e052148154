// What programs need to call the C API through ctypes: the library's path, and handles as numbers.
#include "binding.h"

#include <dlfcn.h>

static PyObject *library_path(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  Dl_info library;
  if (!dladdr((void *)mx_api_release, &library))
    return PyErr_Format(PyExc_RuntimeError, "the library's file is unknown");
  return PyUnicode_DecodeFSDefault(library.dli_fname);
}

static PyObject *address_of(PyObject *module, PyObject *object) {
  (void)module;
  mx_array *array = NULL;
  if (PyCapsule_CheckExact(object))
    return PyLong_FromVoidPtr(PyCapsule_GetPointer(object, PyCapsule_GetName(object)));
  return array_from_python(object, &array) ? NULL : PyLong_FromVoidPtr(array);
}

// From (address, lent): a reference to the handle, which is the caller's own unless it is lent.
static void *take_handle(PyObject *arguments) {
  PyObject *address;
  int lent;
  void *handle =
      PyArg_ParseTuple(arguments, "Op", &address, &lent) ? PyLong_AsVoidPtr(address) : NULL;
  if (!handle && !PyErr_Occurred())
    PyErr_SetString(PyExc_ValueError, "the handle is NULL");
  return handle && lent ? mx_api_retain(handle) : handle;
}

static PyObject *array_at(PyObject *module, PyObject *arguments) {
  (void)module;
  mx_array *array = take_handle(arguments);
  int dtype;
  if (!array)
    return NULL;
  if (!mx_api_array_dtype(array, &dtype) && dtype >= 0)
    return array_to_python(array);
  mx_api_release(array);
  return PyErr_Format(PyExc_ValueError, "the handle is of an array without a shape or elements");
}

static PyObject *symbol_at(PyObject *module, PyObject *arguments) {
  (void)module;
  void *symbol = take_handle(arguments);
  return symbol ? handle_to_python(symbol, "mx_symbol") : NULL;
}

static PyObject *data_iter_at(PyObject *module, PyObject *arguments) {
  (void)module;
  void *iter = take_handle(arguments);
  return iter ? handle_to_python(iter, "mx_data_iter") : NULL;
}

PyMethodDef address_functions[] = {{"library_path", library_path, METH_NOARGS, NULL},
                                   {"address_of", address_of, METH_O, NULL},
                                   {"array_at", array_at, METH_VARARGS, NULL},
                                   {"data_iter_at", data_iter_at, METH_VARARGS, NULL},
                                   {"symbol_at", symbol_at, METH_VARARGS, NULL},
                                   {0}};
