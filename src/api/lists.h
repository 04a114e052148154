// Makes the owned lists that c_binding_api.h returns.
#pragma once

#include "base/shape.h"
#include "mxnet/c_binding_types.h"

int mx_strings_copy(mx_strings *list, const char *const *items, int count);
void mx_strings_free(mx_strings *list);

int mx_ints_from_shape(mx_ints *list, const mx_shape *shape);
