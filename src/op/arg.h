// Parameter values as text, the form in which graphs and MXNet's C API carry them.
#pragma once

#include "mxnet/c_binding_types.h"

// Reads a number, True, False, None, or a flat list of those in round or square brackets.
int mx_arg_parse(const char *text, mx_arg *arg);
void mx_arg_free(mx_arg *arg);

// For messages; cut short to fit.
void mx_arg_describe(const mx_arg *arg, char *text, size_t size);
