// A plan is a graph compiled for inputs of given shapes and dtypes: its kernels are chosen, its
// backward pass is derived, and its memory is laid out. It never changes, so threads can share it.
// One run of it lives in a frame.
#pragma once

#include "graph/graph.h"
#include "graph/memory.h"

typedef struct {
  mx_object object;
  mx_program program;
  int forward_steps; // the rest are the backward pass
  bool training, np_shape, fast;
  unsigned passes; // of graph/passes.h
  bool *needs;     // for each input, whether its gradient is wanted
  // If a shape depends on the data, or an array is sparse, there is no program, and the graph has
  // to be applied eagerly.
  bool dynamic;

  // The values that live outside the arena. A head gradient is NULL where the backward pass does
  // not read it, and a gradient is NULL where it is zero or not wanted.
  mx_arrays inputs, outputs, head_gradients, gradients;
  mx_arrays outside; // those four lists, end to end
  bool has_backward;
  // The backward pass needs what an update in place gave, or read before it, so a forward pass
  // cannot be repeated for it.
  bool needs_first_pass;

  mx_place *places;
  mx_device pool; // of the arena
  size_t arena_bytes;
  int most_operands;
} mx_plan;

// Only the shapes, dtypes and devices of `inputs` matter. `modes` gives the training and shape
// modes, and the device of a graph without inputs. `needs` may be NULL.
mx_plan *mx_plan_create(const mx_graph *graph, const mx_builder *modes, mx_arrays inputs,
                        const bool *needs);

// Whether mx_plan_create would make the same plan of the same graph.
bool mx_plan_serves(const mx_plan *plan, const mx_builder *modes, mx_arrays inputs,
                    const bool *needs);

// Fails unless a forward pass may be repeated, without its updates in place, for a backward one.
int mx_plan_check_repeatable(const mx_plan *plan);

// The steps and the memory, as text that the caller frees.
char *mx_plan_describe(const mx_plan *plan);

typedef struct mx_steady mx_steady;

typedef struct {
  mx_object object;
  mx_plan *plan;
  mx_steady *steady; // NULL unless exec/steady.h made it so
  void *arena;       // NULL unless it holds what a backward pass needs
  mx_random_key first_key;
  mx_fault *fault;
  mx_array **outside; // handles without history, in the order of `plan->outside`
  mx_array *operands; // room to describe one step's arrays to its kernel
  mx_array **operand_list;
  // Set for a backward pass, as in mx_grad: it announces each of these that it can, and clears it.
  const mx_array **destinations;
} mx_frame;

mx_frame *mx_frame_new(mx_plan *plan);

// Each result is written into the array that the caller gives, which must fit and must not overlap
// what the pass reads, or in place of a NULL into a new one that the caller then owns. A kernel's
// failure is left on the results. With `repeated`, the `first_key` of an earlier pass, this one
// draws the same random numbers and skips the updates in place.
int mx_frame_forward(mx_frame *frame, mx_array *const *inputs, mx_array **outputs,
                     const mx_random_key *repeated);

// Gives back the memory of what the forward pass saved.
void mx_frame_forget(mx_frame *frame);

// Needs a head gradient wherever the plan has one, and fills a gradient wherever the plan has one.
// Unless `again`, the pass uses up what the forward pass saved.
int mx_frame_backward(mx_frame *frame, mx_array *const *head_gradients, mx_array **gradients,
                      bool again);
