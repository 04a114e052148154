// Starting values for parameters.
#pragma once

#include "train/settings.h"

typedef struct mx_initializer mx_initializer;
void mx_initializer_destroy(void *self);

// `name` may also be the JSON of an __init__ attribute: ["xavier", {"magnitude": 2}].
mx_initializer *mx_initializer_create(const char *name, mx_settings settings);

// Fills the array as the end of its name calls for. With a NULL name it is a weight.
int mx_initializer_fill(const mx_initializer *initializer, const char *name, mx_array *array);
