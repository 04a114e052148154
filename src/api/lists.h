// Reads the lists that c_binding_api.h takes, and makes the owned ones that it returns.
#pragma once

#include "graph/node.h"
#include "mxnet/c_binding_types.h"

int mx_strings_copy(mx_strings *strings, const char *const *items, int count);
// Appends a string that the list takes over. NULL, from a failed allocation, fails.
typedef MX_LIST(char *) mx_string_list;
int mx_string_list_take(mx_string_list *list, char *text);
// Hands the list over as `strings` if `status` is 0, and frees it if not. Returns the status.
int mx_string_list_finish(mx_string_list *list, int status, mx_strings *strings);
void mx_strings_free(mx_strings *list);

int mx_ints_from_shape(mx_ints *list, const mx_shape *shape);

// Adds keys and values that come by turns.
int mx_attributes_from_pairs(mx_attributes *attributes, mx_strings pairs);
// A shape whose unknown parts are written as the shape rules have them, and a dtype's code or -1.
int mx_partial_shape_read(mx_shape *shape, mx_ints sizes, bool np_shape);
int mx_partial_dtype_read(mx_dtype *dtype, int64_t code);
