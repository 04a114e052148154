#include "binding.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

PyObject *raise_failure(void) {
  if (PyErr_Occurred() || PyErr_CheckSignals())
    return NULL;
  const char *text = mx_api_last_error();
  PyObject *message = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
  PyObject *error = message ? PyObject_CallFunctionObjArgs(hooks.fail, message, NULL) : NULL;
  if (error)
    PyErr_SetObject((PyObject *)Py_TYPE(error), error);
  Py_XDECREF(error);
  Py_XDECREF(message);
  return NULL;
}

void list_free(py_list *list) {
  Py_XDECREF(list->kept);
  PyMem_Free(list->block);
}

static void *list_room(py_list *list, size_t bytes) {
  if (bytes <= sizeof list->small)
    return list->small;
  return (list->block = PyMem_Malloc(bytes)) ? list->block : PyErr_NoMemory();
}

// Keeps the items in a tuple, which no other thread can change, and gives their number.
static int list_keep(py_list *list, PyObject *object) {
  list->kept = object == Py_None ? PyTuple_New(0) : PySequence_Tuple(object);
  if (list->kept && PyTuple_Size(list->kept) <= INT_MAX)
    return (int)PyTuple_Size(list->kept);
  if (list->kept)
    PyErr_SetString(PyExc_OverflowError, "the list is too long");
  return -1;
}

// Gives room for the converted items, of `size` bytes each.
static void *list_start(py_list *list, PyObject *object, size_t size, int *count) {
  *count = list_keep(list, object);
  return *count < 0 ? NULL : list_room(list, *count * size);
}

int arrays_from_python(PyObject *object, py_list *list, mx_arrays *arrays, bool allow_none) {
  mx_array *only = PyTuple_CheckExact(object) ? NULL : array_of(object);
  if (only || object == Py_None) {
    *arrays = (mx_arrays){(mx_array **)list->small, only != NULL};
    arrays->items[0] = only;
    return 0;
  }
  arrays->items = (mx_array **)list_start(list, object, sizeof only, &arrays->count);
  for (int i = 0; arrays->items && i < arrays->count; i++) {
    PyObject *item = PyTuple_GetItem(list->kept, i);
    if (allow_none && item == Py_None)
      arrays->items[i] = NULL;
    else if (array_from_python(item, &arrays->items[i]))
      return -1;
  }
  return arrays->items ? 0 : -1;
}

int symbols_from_python(PyObject *object, py_list *list, mx_symbols *symbols) {
  symbols->items = (mx_symbol **)list_start(list, object, sizeof(mx_symbol *), &symbols->count);
  for (int i = 0; symbols->items && i < symbols->count; i++) {
    PyObject *item = PyTuple_GetItem(list->kept, i);
    symbols->items[i] = item == Py_None ? NULL : PyCapsule_GetPointer(item, "mx_symbol");
    if (item != Py_None && !symbols->items[i])
      return -1;
  }
  return symbols->items ? 0 : -1;
}

int string_from_python(PyObject *object, const char **text) {
  Py_ssize_t length;
  if (!PyUnicode_Check(object))
    PyErr_Format(PyExc_TypeError, "expected a string, not %R", object);
  else if ((*text = PyUnicode_AsUTF8AndSize(object, &length)) && strlen(*text) != (size_t)length)
    PyErr_Format(PyExc_ValueError, "%R holds a NUL character", object);
  return PyErr_Occurred() ? -1 : 0;
}

int strings_from_python(PyObject *object, py_list *list, mx_strings *strings) {
  strings->items = (char **)list_start(list, object, sizeof(char *), &strings->count);
  for (int i = 0; strings->items && i < strings->count; i++)
    if (string_from_python(PyTuple_GetItem(list->kept, i), (const char **)&strings->items[i]))
      return -1;
  return strings->items ? 0 : -1;
}

static int read_ints(PyObject *tuple, mx_ints *ints) {
  for (int i = 0; i < ints->count; i++)
    if ((ints->items[i] = PyLong_AsLongLong(PyTuple_GetItem(tuple, i))) == -1 && PyErr_Occurred())
      return -1;
  return 0;
}

int ints_from_python(PyObject *object, py_list *list, mx_ints *ints) {
  ints->items = list_start(list, object, sizeof(int64_t), &ints->count);
  return ints->items ? read_ints(list->kept, ints) : -1;
}

// Room for `count` items of `size` bytes, followed by the items of those that are tuples.
static void *nested_room(py_list *list, int count, size_t size, size_t inner_size) {
  size_t bytes = count * size;
  for (int i = 0; i < count; i++) {
    PyObject *item = PyTuple_GetItem(list->kept, i);
    bytes += PyTuple_Check(item) ? PyTuple_Size(item) * inner_size : 0;
  }
  return list_room(list, bytes);
}

// Each shape is a tuple, or None.
int shapes_from_python(PyObject *object, py_list *list, mx_shapes *shapes) {
  if ((shapes->count = list_keep(list, object)) < 0 ||
      !(shapes->items = nested_room(list, shapes->count, sizeof(mx_ints), sizeof(int64_t))))
    return -1;
  int64_t *spare = (int64_t *)(shapes->items + shapes->count);
  for (int i = 0; i < shapes->count; i++) {
    PyObject *item = PyTuple_GetItem(list->kept, i);
    shapes->items[i] = (mx_ints){spare, item == Py_None ? -1 : (int)PyTuple_Size(item)};
    if (PyErr_Occurred() || read_ints(item, &shapes->items[i]))
      return -1;
    spare += item == Py_None ? 0 : shapes->items[i].count;
  }
  return 0;
}

static bool is_plain_value(PyObject *object) {
  return object == hooks.omitted || object == Py_None || PyLong_Check(object) ||
         PyFloat_Check(object) || PyUnicode_Check(object);
}

static bool is_plain(PyObject *object) {
  if (!PyTuple_Check(object))
    return is_plain_value(object);
  for (Py_ssize_t i = PyTuple_Size(object) - 1; i >= 0; i--)
    if (!is_plain_value(PyTuple_GetItem(object, i)))
      return false;
  return true;
}

static int value_from_python(PyObject *object, mx_arg *arg) {
  if (object == hooks.omitted || object == Py_None) {
    *arg = (mx_arg){.kind = object == Py_None ? MX_ARG_NONE : MX_ARG_DEFAULT};
    return 0;
  }
  if (PyUnicode_Check(object)) {
    arg->kind = MX_ARG_TEXT;
    return string_from_python(object, &arg->text);
  }
  int overflow = !PyLong_Check(object);
  if (!overflow)
    *arg = (mx_arg){MX_ARG_INT, .whole = PyLong_AsLongLongAndOverflow(object, &overflow)};
  if (overflow)
    *arg = (mx_arg){MX_ARG_REAL, .real = PyFloat_AsDouble(object)};
  return overflow && PyErr_Occurred() ? -1 : 0;
}

// Passes the values that C cannot read through the `plain` hook.
static int make_plain(py_list *list, int count) {
  int first = 0;
  while (first < count && is_plain(PyTuple_GetItem(list->kept, first)))
    first++;
  if (first == count)
    return 0;
  PyObject *given = list->kept;
  list->kept = PyTuple_New(count);
  for (int i = 0; list->kept && i < count && !PyErr_Occurred(); i++) {
    PyObject *item = PyTuple_GetItem(given, i);
    item = is_plain(item) ? Py_NewRef(item) : PyObject_CallFunctionObjArgs(hooks.plain, item, NULL);
    PyTuple_SetItem(list->kept, i, item);
  }
  Py_DECREF(given);
  return PyErr_Occurred() ? -1 : 0;
}

int args_from_python(PyObject *object, py_list *list, mx_args *args) {
  if ((args->count = list_keep(list, object)) < 0 || make_plain(list, args->count) ||
      !(args->items = nested_room(list, args->count, sizeof(mx_arg), sizeof(mx_arg))))
    return -1;
  mx_arg *spare = args->items + args->count;
  for (int i = 0; i < args->count; i++) {
    PyObject *item = PyTuple_GetItem(list->kept, i);
    if (!PyTuple_Check(item)) {
      if (value_from_python(item, &args->items[i]))
        return -1;
      continue;
    }
    args->items[i] = (mx_arg){MX_ARG_LIST, (int)PyTuple_Size(item), .items = spare};
    for (int k = 0; k < args->items[i].count; k++)
      if (value_from_python(PyTuple_GetItem(item, k), spare++))
        return -1;
  }
  return 0;
}

// Every item is converted, even after a failure, so that each is released.
#define LIST_TO_PYTHON(Kind, list, convert) \
  PyObject *result = Py##Kind##_New((list).count); \
  for (int i = 0; i < (list).count; i++) { \
    PyObject *item = convert((list).items[i]); \
    if (result && item) \
      Py##Kind##_SetItem(result, i, item); \
    else \
      Py_XDECREF(item); \
    if (!item) \
      Py_CLEAR(result); \
  } \
  free((void *)(list).items); \
  return result

PyObject *arrays_to_python(mx_arrays arrays) {
  LIST_TO_PYTHON(List, arrays, array_to_python);
}

PyObject *strings_to_python(mx_strings strings) {
  LIST_TO_PYTHON(List, strings, string_to_python);
}

PyObject *doubles_to_python(mx_doubles doubles) {
  LIST_TO_PYTHON(List, doubles, PyFloat_FromDouble);
}

PyObject *shapes_to_python(mx_shapes shapes) {
  LIST_TO_PYTHON(List, shapes, ints_to_python);
}

PyObject *ints_to_python(mx_ints ints) {
  if (ints.count < 0) {
    free(ints.items);
    Py_RETURN_NONE;
  }
  LIST_TO_PYTHON(Tuple, ints, PyLong_FromLongLong);
}

PyObject *results_to_python(mx_results results) {
  if (results.count != 1)
    return arrays_to_python(results);
  mx_array *only = results.items[0];
  free((void *)results.items);
  return array_to_python(only);
}

PyObject *string_to_python(char *text) {
  PyObject *result = text ? PyUnicode_FromString(text) : Py_NewRef(Py_None);
  free(text);
  return result;
}

PyObject *bytes_to_python(mx_bytes bytes) {
  PyObject *result = PyBytes_FromStringAndSize(bytes.data, (Py_ssize_t)bytes.size);
  free(bytes.data);
  return result;
}

static void release_capsule(PyObject *capsule) {
  mx_api_release(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
}

PyObject *handle_to_python(void *handle, const char *kind) {
  PyObject *result = handle ? PyCapsule_New(handle, kind, release_capsule) : Py_NewRef(Py_None);
  if (!result)
    mx_api_release(handle);
  return result;
}

PyObject *results_append(PyObject *results, PyObject *value) {
  if (!value || (results && PyList_Append(results, value)))
    Py_CLEAR(results);
  Py_XDECREF(value);
  return results;
}

PyObject *results_finish(PyObject *results) {
  if (!results)
    return NULL;
  Py_ssize_t count = PyList_Size(results);
  PyObject *result =
      count > 1 ? PyList_AsTuple(results) : Py_NewRef(count ? PyList_GetItem(results, 0) : Py_None);
  Py_DECREF(results);
  return result;
}

static int call_python(PyObject *function, mx_arrays arguments, mx_arrays results) {
  PyObject *given = PyTuple_New(arguments.count);
  for (int i = 0; given && i < arguments.count; i++)
    PyTuple_SetItem(given, i, array_to_python(mx_api_retain(arguments.items[i])));
  PyObject *returned = PyErr_Occurred() ? NULL : PyObject_CallObject(function, given);
  py_list list = {0};
  mx_arrays arrays;
  int status = returned ? arrays_from_python(returned, &list, &arrays, true) : -1;
  if (!status && arrays.count != results.count) {
    PyErr_Format(PyExc_ValueError, "%R returned %d arrays, where %d are needed", function,
                 arrays.count, results.count);
    status = -1;
  }
  for (int i = 0; !status && i < results.count; i++)
    results.items[i] = mx_api_retain(arrays.items[i]);
  list_free(&list);
  Py_XDECREF(returned);
  Py_XDECREF(given);
  return status;
}

// An exception stays set on the thread, and raise_failure lets it through.
static mx_status leave_python(PyGILState_STATE state, mx_status status) {
  PyGILState_Release(state);
  if (status)
    mx_api_set_error("a Python function raised an exception");
  return status;
}

static mx_status run_callback(void *context, mx_arrays arguments, mx_arrays results) {
  PyGILState_STATE state = PyGILState_Ensure();
  return leave_python(state, call_python(context, arguments, results));
}

static mx_status run_observer(void *context, const char *name, const char *op_name,
                              mx_array *array) {
  PyGILState_STATE state = PyGILState_Ensure();
  PyObject *returned =
      PyObject_CallFunction(context, "ssN", name, op_name, array_to_python(mx_api_retain(array)));
  Py_XDECREF(returned);
  return leave_python(state, returned ? 0 : -1);
}

static void release_callback(void *context) {
  PyGILState_STATE state = PyGILState_Ensure();
  Py_DECREF((PyObject *)context);
  PyGILState_Release(state);
}

static mx_status run_updater(void *context, const mx_arg *key, mx_array *pushed, mx_array *stored) {
  PyGILState_STATE state = PyGILState_Ensure();
  PyObject *returned = PyObject_CallFunction(
      context, "NNN",
      key->kind == MX_ARG_INT ? PyLong_FromLongLong(key->whole) : PyUnicode_FromString(key->text),
      array_to_python(mx_api_retain(pushed)), array_to_python(mx_api_retain(stored)));
  mx_status status = returned ? 0 : -1;
  Py_XDECREF(returned);
  PyGILState_Release(state);
  if (status)
    mx_api_set_error("a Python function raised an exception");
  return status;
}

mx_updater updater_from_python(PyObject *function) {
  return (mx_updater){run_updater, release_callback, Py_NewRef(function)};
}

mx_callback callback_from_python(PyObject *function) {
  return (mx_callback){run_callback, release_callback, Py_NewRef(function)};
}

mx_observer observer_from_python(PyObject *function) {
  return (mx_observer){run_observer, release_callback, Py_NewRef(function)};
}
