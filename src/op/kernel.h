// Kernels, and how one is chosen and run.
#pragma once

#include "op/op.h"

struct mx_epilogue;

// A kernel sees inputs that passed the operator's checks, and fills outputs that are allocated
// but unwritten, not all empty, and apart from the inputs. `accepts` and `prepare` see shapes,
// dtypes and parameters, but no elements.
struct mx_kernel {
  // The values of T that it handles. Given a narrower T, the dispatcher casts to mx_dtype_wide(T)
  // and back.
  unsigned dtypes;
  // Optional. A fast kernel is never offered an empty array.
  bool (*accepts)(const mx_call *call);
  // Optional. Makes `call->state`, which may be cached and shared between threads. NULL declines.
  mx_object *(*prepare)(const mx_call *call);
  // A failure here is raised when the outputs are next read.
  int (*run)(const mx_call *call);
  // A GPU kernel is prepared and run with its GPU entered, and only gives it work. A kernel that
  // serves any device moves elements through functions that take one.
  enum { MX_ON_HOST, MX_ON_GPU, MX_ON_ANY_DEVICE } place;
  bool waits; // it reads something back from the GPU, so it cannot be recorded
  // Optional. As `run`, with an epilogue (kernels/epilogue.h). Images are then channels-last.
  int (*run_finishing)(const mx_call *call, const struct mx_epilogue *epilogue);
};

// Aligned memory of the running kernel's device, which lasts until the kernel returns. Not for use
// inside a parallel loop.
void *mx_scratch(size_t bytes);
// On the host, gives back early the scratch that was taken since the mark.
int mx_scratch_mark(void);
void mx_scratch_rewind(int mark);

// The first of the kernels, which end with NULL, that takes the call; or NULL. Sets `call->state`
// to a new reference.
const mx_kernel *mx_kernel_choose(const mx_kernel *const *rows, mx_call *call, mx_dtype common);

// Runs the kernel and takes back its scratch. A host's kernel serves a GPU's arrays through copies.
// On failure the message names the operator.
int mx_kernel_run(const mx_kernel *kernel, const mx_call *call);

// With fast kernels off, every operator runs its defining body.
void mx_kernel_set_fast(bool enabled);
bool mx_kernel_fast_enabled(void);
