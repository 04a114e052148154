// Functions whose gradient is written in a binding's language (autograd.Function).
#pragma once

#include "array/array.h"

// Records that `outputs` were computed from `inputs`, and gives new handles on them that carry the
// history. `backward` maps their gradients to the inputs'. It is released even on failure.
int mx_function_record(mx_arrays inputs, mx_arrays outputs, mx_callback backward,
                       mx_arrays *recorded);
