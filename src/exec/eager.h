// The imperative executor: a builder that computes each call at once, on the calling thread.
#pragma once

#include "op/builder.h"

// The calling thread's modes.
typedef struct {
  bool recording, training;
  bool np_shape;
} mx_modes;
mx_modes *mx_thread_modes(void);

// NumPy's shape rules may also be turned on for all threads.
void mx_set_np_shape_globally(bool enabled);
bool mx_np_shape_globally(void);

// A builder in the calling thread's modes.
mx_builder mx_eager_builder(void);
// The same, but it records nothing.
mx_builder mx_unrecorded_builder(void);

// Runs an operator for a user. Its visible outputs are written into `targets` if there are any.
// Otherwise they are new arrays that share no memory with the inputs, in `results`.
int mx_invoke(const mx_op *op, const void *params, mx_arrays in, mx_arrays targets,
              mx_arrays *results);

// Ends a builder's work for a user: delivers `outputs` as mx_invoke does, and closes the builder.
int mx_eager_finish(mx_builder *b, mx_arrays outputs, mx_arrays in, mx_arrays targets,
                    mx_arrays *results);

// Guards the tape against the writes to `targets`: fails the builder if one has a history, and
// gives the inputs to use, with a copy of each that the tape may save and a target would overwrite.
mx_arrays mx_eager_protect(mx_builder *b, mx_arrays in, mx_arrays targets);
