// Makes the owned lists that c_binding_api.h returns.
#pragma once

#include "base/alloc.h"
#include "base/shape.h"
#include "mxnet/c_binding_types.h"

int mx_strings_copy(mx_strings *strings, const char *const *items, int count);
// Appends a string that the list takes over. NULL, from a failed allocation, fails.
typedef MX_LIST(char *) mx_string_list;
int mx_string_list_take(mx_string_list *list, char *text);
// Hands the list over as `strings` if `status` is 0, and frees it if not. Returns the status.
int mx_string_list_finish(mx_string_list *list, int status, mx_strings *strings);
void mx_strings_free(mx_strings *list);

int mx_ints_from_shape(mx_ints *list, const mx_shape *shape);
