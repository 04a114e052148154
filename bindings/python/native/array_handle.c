// ArrayHandle, the base of NDArray: owns the C array, and does arithmetic without a Python frame.
#include "binding.h"

typedef struct {
  PyObject ob_base;
  mx_array *array;
} array_handle;

py_hooks hooks;

mx_array *array_of(PyObject *object) {
  bool is_array = (PyObject *)Py_TYPE(object) == hooks.array_type ||
                  PyType_IsSubtype(Py_TYPE(object), hooks.handle_type);
  return is_array ? ((array_handle *)object)->array : NULL;
}

int array_from_python(PyObject *object, mx_array **array) {
  if ((*array = array_of(object)))
    return 0;
  PyErr_Format(PyExc_TypeError, "expected an NDArray that holds an array, not %R",
               (PyObject *)Py_TYPE(object));
  return -1;
}

PyObject *array_to_python(mx_array *array) {
  if (!array)
    Py_RETURN_NONE;
  int stype;
  mx_api_array_stype(array, &stype);
  return array_to_type(array,
                       stype ? PyTuple_GetItem(hooks.sparse_types, stype - 1) : hooks.array_type);
}

PyObject *array_to_type(mx_array *array, PyObject *type) {
  PyObject *object = PyType_GenericAlloc((PyTypeObject *)type, 0);
  if (object)
    ((array_handle *)object)->array = array;
  else
    mx_api_release(array);
  return object;
}

static void deallocate(PyObject *self) {
  PyTypeObject *type = Py_TYPE(self);
  mx_api_release(((array_handle *)self)->array);
  ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF(type);
}

static PyObject *adopt(PyObject *self, PyObject *other) {
  mx_array *array, *old = ((array_handle *)self)->array;
  if (array_from_python(other, &array))
    return NULL;
  ((array_handle *)self)->array = mx_api_retain(array);
  mx_api_release(old);
  Py_RETURN_NONE;
}

// Each Python operator stands for three of the library's.
enum { TWO_ARRAYS, NUMBER_SECOND, NUMBER_FIRST, FORMS };
enum { ADD = Py_GE + 1, SUBTRACT, MULTIPLY, DIVIDE, MODULO, POWER, OPERATIONS };
static const char *const operator_names[OPERATIONS][FORMS] = {
    [Py_LT] = {"broadcast_lesser", "_lesser_scalar", "_greater_scalar"},
    [Py_LE] = {"broadcast_lesser_equal", "_lesser_equal_scalar", "_greater_equal_scalar"},
    [Py_EQ] = {"broadcast_equal", "_equal_scalar", "_equal_scalar"},
    [Py_NE] = {"broadcast_not_equal", "_not_equal_scalar", "_not_equal_scalar"},
    [Py_GT] = {"broadcast_greater", "_greater_scalar", "_lesser_scalar"},
    [Py_GE] = {"broadcast_greater_equal", "_greater_equal_scalar", "_lesser_equal_scalar"},
    [ADD] = {"broadcast_add", "_plus_scalar", "_plus_scalar"},
    [SUBTRACT] = {"broadcast_sub", "_minus_scalar", "_rminus_scalar"},
    [MULTIPLY] = {"broadcast_mul", "_mul_scalar", "_mul_scalar"},
    [DIVIDE] = {"broadcast_div", "_div_scalar", "_rdiv_scalar"},
    [MODULO] = {"broadcast_mod", "_mod_scalar", "_rmod_scalar"},
    [POWER] = {"broadcast_power", "_power_scalar", "_rpower_scalar"},
};
static int operator_ids[OPERATIONS][FORMS];

// Fills the parameters `scalar` and `is_int`.
static int scalar_from_python(PyObject *object, mx_arg args[2]) {
  bool builtin = PyFloat_Check(object) || PyLong_Check(object);
  PyObject *number =
      builtin ? Py_NewRef(object) : PyObject_CallMethod(hooks.array_type, "_scalar", "(O)", object);
  if (!number)
    return -1;
  int overflow = !PyLong_Check(number);
  args[0] =
      (mx_arg){MX_ARG_INT, .whole = overflow ? 0 : PyLong_AsLongLongAndOverflow(number, &overflow)};
  args[1] = (mx_arg){MX_ARG_INT, .whole = !overflow};
  if (overflow)
    args[0] = (mx_arg){MX_ARG_REAL, .real = PyFloat_AsDouble(number)};
  Py_DECREF(number);
  return PyErr_Occurred() ? -1 : 0;
}

static PyObject *operate(int operation, PyObject *left, PyObject *right, bool in_place) {
  mx_array *inputs[] = {array_of(left), array_of(right)};
  int form = !inputs[0] ? NUMBER_FIRST : !inputs[1] ? NUMBER_SECOND : TWO_ARRAYS;
  mx_arg args[2];
  if (form != TWO_ARRAYS && scalar_from_python(form == NUMBER_FIRST ? left : right, args))
    return NULL;
  if (form == NUMBER_FIRST && array_from_python(right, &inputs[0]))
    return NULL;
  mx_arrays in = {inputs, form == TWO_ARRAYS ? 2 : 1};
  mx_results results;
  PyThreadState *thread = PyEval_SaveThread();
  mx_status status = mx_api_op_invoke(operator_ids[operation][form], in,
                                      (mx_args){args, form == TWO_ARRAYS ? 0 : 2},
                                      (mx_arrays){inputs, in_place}, &results);
  PyEval_RestoreThread(thread);
  if (status)
    return raise_failure();
  return in_place ? Py_NewRef(left) : results_to_python(results);
}

#define DEFINE_OPERATOR(name, operation) \
  static PyObject *name(PyObject *left, PyObject *right) { \
    return operate(operation, left, right, false); \
  } \
  static PyObject *name##_in_place(PyObject *left, PyObject *right) { \
    return operate(operation, left, right, true); \
  }
DEFINE_OPERATOR(add, ADD)
DEFINE_OPERATOR(subtract, SUBTRACT)
DEFINE_OPERATOR(multiply, MULTIPLY)
DEFINE_OPERATOR(divide, DIVIDE)
DEFINE_OPERATOR(modulo, MODULO)

static PyObject *power(PyObject *left, PyObject *right, PyObject *modulus) {
  if (modulus != Py_None)
    Py_RETURN_NOTIMPLEMENTED;
  return operate(POWER, left, right, false);
}

static PyObject *compare(PyObject *left, PyObject *right, int operation) {
  return operate(operation, left, right, false);
}

static Py_hash_t hash(PyObject *self) {
  return (Py_hash_t)((uintptr_t)self / sizeof(array_handle));
}

static PyObject *connect(PyObject *module, PyObject *arguments) {
  (void)module;
  PyObject **slots[] = {&hooks.array_type, &hooks.omitted, &hooks.plain, &hooks.fail,
                        &hooks.sparse_types};
  if (!PyArg_UnpackTuple(arguments, "connect", 5, 5, slots[0], slots[1], slots[2], slots[3],
                         slots[4]))
    return NULL;
  for (size_t i = 0; i < sizeof slots / sizeof *slots; i++)
    Py_INCREF(*slots[i]);
  for (int operation = 0; operation < OPERATIONS; operation++)
    for (int form = 0; form < FORMS; form++)
      if (mx_api_op_find(operator_names[operation][form], &operator_ids[operation][form]))
        return raise_failure();
  Py_RETURN_NONE;
}

int binding_start(PyObject *module) {
  static PyMethodDef methods[] = {{"_adopt", adopt, METH_O, "Takes on another handle's array."},
                                  {0}};
  static PyMethodDef functions[] = {{"connect", connect, METH_VARARGS, NULL}, {0}};
  static PyType_Slot slots[] = {
      {Py_tp_dealloc, (void *)deallocate},
      {Py_tp_methods, methods},
      {Py_tp_richcompare, (void *)compare},
      {Py_tp_hash, (void *)hash},
      {Py_bf_getbuffer, (void *)get_buffer},
      {Py_bf_releasebuffer, (void *)release_buffer},
      {Py_nb_add, (void *)add},
      {Py_nb_inplace_add, (void *)add_in_place},
      {Py_nb_subtract, (void *)subtract},
      {Py_nb_inplace_subtract, (void *)subtract_in_place},
      {Py_nb_multiply, (void *)multiply},
      {Py_nb_inplace_multiply, (void *)multiply_in_place},
      {Py_nb_true_divide, (void *)divide},
      {Py_nb_inplace_true_divide, (void *)divide_in_place},
      {Py_nb_remainder, (void *)modulo},
      {Py_nb_inplace_remainder, (void *)modulo_in_place},
      {Py_nb_power, (void *)power},
      {0},
  };
  static PyType_Spec spec = {"_mxnet._capi.ArrayHandle", sizeof(array_handle), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
  hooks.handle_type = (PyTypeObject *)PyType_FromSpec(&spec);
  if (!hooks.handle_type || PyModule_AddType(module, hooks.handle_type) ||
      PyModule_AddFunctions(module, address_functions) ||
      PyModule_AddFunctions(module, numpy_functions) || watch_ctrl_c())
    return -1;
  return PyModule_AddFunctions(module, functions);
}
