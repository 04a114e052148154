// How a kernel that meets bad data fails: it sets a flag, and the host then finds the fault again
// and names it. A launcher that uses these is marked `waits`.
#pragma once

#include "op/kernel.h"

// A zero in the scratch memory of the call's GPU; NULL on failure.
int *mx_cuda_new_flag(const mx_call *call);

// Waits, and runs the operator's reference kernel if the flag has been set.
int mx_cuda_heed_flag(const int *flag, const mx_call *call);

// Zeroed scratch memory of the call's GPU; NULL on failure.
void *mx_cuda_zeros(const mx_call *call, size_t bytes);

// Waits, and copies from the call's GPU.
int mx_cuda_read_back(const mx_call *call, void *to, const void *from, size_t bytes);
