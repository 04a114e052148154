// The builder: the one way in which operators are called. The same call computes now
// (exec/eager.h), adds a step to a program (graph/program.h), or only infers shapes (all zeros).
//
// A builder keeps its first error. After it, calls do nothing and return a harmless placeholder,
// so a formula needs no checks between calls. The builder owns every array and list that it
// returns; retain one to keep it past mx_builder_close.
#pragma once

#include "op/op.h"

struct mx_builder {
  // Gives the outputs their elements, or their places. `kernel` is NULL for a view.
  int (*emit)(mx_builder *b, const mx_kernel *kernel, mx_call *call);
  // Puts a call on the tape, while gradients are wanted.
  int (*record)(mx_builder *b, const mx_call *call);
  // Emit an operator that has a gradient rule as it stands, without choosing a kernel.
  bool keeps_operators;
  bool computes; // its arrays have elements
  bool training;
  bool np_shape; // scalars and empty arrays exist, and an unknown size is -1 and not 0
  bool failed;
  bool met_dynamic; // it failed at a shape that depends on elements, which it does not have
  const mx_op *sparse_caller; // the outermost running call that has a sparse input, or takes them
  // While an earlier run is repeated: the key of its next random call. Updates in place are
  // skipped.
  mx_random_key *replayed_key;
  mx_device device; // of operators that have no input

  int held_count;
  void *held_first[8];
  MX_LIST(void *) held_later;
};

// Releases what the builder holds; -1 if it failed.
int mx_builder_close(mx_builder *b);

// Fails the builder, unless it has already failed, and returns the placeholder.
mx_array *mx_builder_fail(mx_builder *b, const char *format, ...) MX_PRINTF(2, 3);

// Fails the builder with the current message if `status` is not 0. True while all is well.
static inline bool mx_builder_check(mx_builder *b, int status) {
  b->failed |= status != 0;
  return !b->failed;
}

// Stands for any array once the builder has failed.
extern mx_array mx_placeholder;

// Takes over a reference to a counted object. NULL, from a failed allocation, fails the builder.
// Returns the object, or NULL.
void *mx_builder_hold(mx_builder *b, void *object);

// Releases what was held after `b->held_count` was `mark`, except `keep`.
void mx_builder_rewind(mx_builder *b, int mark, mx_array **keep, int keep_count);

// Zeroed memory that the builder holds, or NULL.
void *mx_builder_alloc(mx_builder *b, size_t count, size_t size);

// A list of `count` arrays, copied from `items` or else all NULL. Empty on failure.
mx_arrays mx_builder_list(mx_builder *b, int64_t count, mx_array *const *items);

// Checks a call, and fills its `out`, which has room for `out_count` outputs and holds NULLs. In
// place of a NULL may stand an array that a kernel may write the result into, if that is safe.
void mx_apply(mx_builder *b, mx_call *call);

// The same, for the generated mx_op_<name> macros.
mx_array *mx_apply_one(mx_builder *b, const mx_op *op, const void *params, mx_arrays in);
mx_arrays mx_apply_all(mx_builder *b, const mx_op *op, const void *params, mx_arrays in);

#define MX_ARRAYS(...) \
  ((mx_arrays){(mx_array *[]){__VA_ARGS__}, MX_COUNT(((mx_array *[]){__VA_ARGS__}))})
