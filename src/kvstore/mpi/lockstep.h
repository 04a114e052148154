// Synchronous stores: each worker holds all the arrays, and applies the same sums to them.
#pragma once

#include "array/array.h"

// The listener of array/watch.h, for all such stores.
void mx_lockstep_listen(const mx_array *gradient, const mx_array *value);
