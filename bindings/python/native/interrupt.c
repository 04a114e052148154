// Lets Ctrl-C stop a long call.
#include "binding.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "mxnet/c_interrupt_api.h"

static PyObject *get_handler, *default_handler;

// No Python runs here: a program's own handler might call the library in the middle of its call,
// so it waits for the call's end. The signal stays pending, for raise_failure to turn into
// KeyboardInterrupt.
static bool has_ctrl_c(void) {
  if (syscall(SYS_gettid) != getpid() || !Py_IsInitialized()) // only the main thread has signals
    return false;
  PyGILState_STATE state = PyGILState_Ensure();
  PyObject *handler = PyErr_Occurred() ? NULL : PyObject_CallFunction(get_handler, "i", SIGINT);
  bool pressed = handler == default_handler && PyOS_InterruptOccurred();
  if (pressed)
    PyErr_SetInterrupt();
  Py_XDECREF(handler);
  PyGILState_Release(state);
  return pressed;
}

int watch_ctrl_c(void) {
  PyObject *signals = PyImport_ImportModule("_signal"); // `signal` wraps these in Python
  bool found = signals && (get_handler = PyObject_GetAttrString(signals, "getsignal")) &&
               (default_handler = PyObject_GetAttrString(signals, "default_int_handler"));
  Py_XDECREF(signals);
  return found ? MXSetInterruptCheck(has_ctrl_c) : -1;
}
