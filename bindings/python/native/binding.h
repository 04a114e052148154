// The hand-written part of the Python module: the base type of arrays, and the conversions that
// typemaps.i names. Each *_from_python gives 0, or -1 with an exception. Each *_to_python takes
// over its argument and gives a new reference, or NULL with an exception.
#pragma once

#include <Python.h>

#include "mxnet/c_binding_api.h"

// What the package passed to connect().
typedef struct {
  PyTypeObject *handle_type;
  PyObject *array_type;   // NDArray
  PyObject *omitted;      // stands for a parameter that was not given
  PyObject *plain;        // turns any other value into a number, a string or a tuple
  PyObject *fail;         // makes the exception for a message
  PyObject *sparse_types; // a tuple of the row_sparse and the csr class
} py_hooks;
extern py_hooks hooks;

extern PyMethodDef address_functions[], numpy_functions[];

// Adds ArrayHandle, connect() and those functions to the module.
int binding_start(PyObject *module);

// Makes the library's long calls on the main thread fail at Ctrl-C.
int watch_ctrl_c(void);

// Raises the library's latest error, or the exception of a callback or a signal that caused it.
PyObject *raise_failure(void);

// A borrowed array, or NULL with no exception if the object is not one.
mx_array *array_of(PyObject *object);
int array_from_python(PyObject *object, mx_array **array);
PyObject *array_to_python(mx_array *array);
PyObject *array_to_type(mx_array *array, PyObject *type);

// ArrayHandle's buffer slots.
int get_buffer(PyObject *self, Py_buffer *view, int flags);
void release_buffer(PyObject *self, Py_buffer *view);

// A capsule keeps its tensor until it is marked as used.
int dlpack_from_python(PyObject *object, mx_dlpack *tensor);
void dlpack_mark_used(PyObject *capsule, mx_dlpack tensor);
PyObject *dlpack_to_python(mx_dlpack tensor);

// A converted list: its items, and the Python objects that they borrow from. All zeros at first.
typedef struct {
  PyObject *kept;
  void *block;
  _Alignas(max_align_t) char small[16 * sizeof(mx_arg)];
} py_list;
void list_free(py_list *list);

// Each also takes None as an empty list, and `arrays` takes one array as a list of one.
int arrays_from_python(PyObject *object, py_list *list, mx_arrays *arrays, bool allow_none);
int symbols_from_python(PyObject *object, py_list *list, mx_symbols *symbols);
int strings_from_python(PyObject *object, py_list *list, mx_strings *strings);
int ints_from_python(PyObject *object, py_list *list, mx_ints *ints);
int shapes_from_python(PyObject *object, py_list *list, mx_shapes *shapes);
int args_from_python(PyObject *object, py_list *list, mx_args *args);
int string_from_python(PyObject *object, const char **text);
mx_updater updater_from_python(PyObject *function);
mx_callback callback_from_python(PyObject *function);
mx_observer observer_from_python(PyObject *function);

PyObject *arrays_to_python(mx_arrays arrays);
PyObject *results_to_python(mx_results results);
PyObject *string_to_python(char *text);
PyObject *strings_to_python(mx_strings strings);
PyObject *ints_to_python(mx_ints ints);
PyObject *doubles_to_python(mx_doubles doubles);
PyObject *shapes_to_python(mx_shapes shapes);
PyObject *bytes_to_python(mx_bytes bytes);
PyObject *handle_to_python(void *handle, const char *kind);

// Appends to the results of a call, taking over both; NULL in either gives NULL.
PyObject *results_append(PyObject *results, PyObject *value);
// None for no results, the only one, or a tuple.
PyObject *results_finish(PyObject *results);
