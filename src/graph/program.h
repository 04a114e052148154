// A program is a straight line of calls on numbered values of known shapes. It is made by calling
// operators on its builder, and a pass rewrites it by calling its steps on another.
#pragma once

#include "op/builder.h"
#include "op/timing.h"

typedef struct {
  mx_call call; // owns its parameters and state; its arrays are the program's values
  const mx_kernel *kernel;
  bool is_view, is_dead;
  mx_op_use use; // the node that it works for
} mx_step;

typedef struct {
  mx_builder
      builder; // the arrays that it returns have no storage, and their `slot` is their number
  MX_LIST(mx_step) steps;
  MX_LIST(mx_array *) values;
  int random_count; // a random step's `call.key.call` is its place among them
} mx_program;

// The builder takes its modes from `like`, and does not record.
void mx_program_start(mx_program *program, const mx_builder *like);
void mx_program_free(mx_program *program);

// A new value that no step makes, with the shape, dtype and device of `like`.
mx_array *mx_program_input(mx_program *program, const mx_array *like);

// The call that made a value of `b`. NULL for an input, or if `b` is not the builder of a program.
const mx_call *mx_program_maker(const mx_builder *b, const mx_array *value);

// Computes the small values that depend on no input and no random number, and gives them storage.
// It leaves the owners of `outside`, which may hold NULLs.
int mx_program_fold_constants(mx_program *program, mx_arrays outside);

// Marks as dead the steps that were folded, and those that neither lead to a value of the two lists
// nor update an input. Sets `used` for each value that is still needed; the others lose their
// storage.
void mx_program_prune(mx_program *program, mx_arrays outputs, mx_arrays gradients, bool *used);

// These join steps, within the forward and within the backward ones. `outside` lists the values
// that must be stored, or NULLs. The first lets the host's products, convolutions and batch norms
// apply the bias, fixed batch norm, sum and clamp that follow them. The second joins a depthwise
// convolution with the pointwise ones around it. The third makes chains of neighbouring maps.
int mx_program_fuse_epilogues(mx_program *program, mx_arrays outside, int forward_steps);
int mx_program_fuse_separable(mx_program *program, mx_arrays outside, int forward_steps);
int mx_program_fuse_maps(mx_program *program, mx_arrays outside, int forward_steps);

// Calls the steps of `program`, which kept its operators whole, on `b`. Its first values stand
// for `inputs`. Gives what stands for `results`. If it chooses the layout and fast kernels are on,
// convolutions and what lies between them run channels-last.
mx_arrays mx_program_replay(mx_builder *b, const mx_program *program, mx_arrays inputs,
                            mx_arrays results, bool chooses_layout);

// For a program that kept its operators whole: which values are needed only at some pixels. NULL if
// none is; otherwise the second function replays the program as above, computing only those.
typedef struct mx_thinning mx_thinning;
mx_thinning *mx_program_find_strides(mx_program *program, mx_arrays results);
mx_arrays mx_program_move_strides(mx_builder *b, const mx_program *program, mx_thinning *values,
                                  mx_arrays inputs, mx_arrays results);
