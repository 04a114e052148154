// Sums over GPUs with NCCL, which is loaded at first use.
#pragma once

#include "array/array.h"

// Fails unless the build has NCCL and the library loads.
int mx_nccl_check(void);

// The sum, on the first one's GPU, of arrays that each have a GPU of their own. It does not wait.
mx_array *mx_nccl_sum(mx_arrays arrays);

// A ring has one GPU in each of several processes. One of them makes its name and tells the others.
enum { MX_NCCL_NAME_BYTES = 128 };
typedef struct mx_nccl_ring mx_nccl_ring;
int mx_nccl_name_ring(char name[MX_NCCL_NAME_BYTES]);

// Both wait for the other processes, for `seconds` at most. After a failure a ring can only be
// released, with mx_release. The arrays are on its GPU, and are summed in place.
mx_nccl_ring *mx_nccl_join(const char *name, int rank, int size, int gpu, double seconds);
int mx_nccl_all_reduce(mx_nccl_ring *ring, mx_arrays arrays, double seconds);
