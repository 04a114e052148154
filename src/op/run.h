// What running kernels on a GPU needs beyond op/kernel.h.
#pragma once

#include "op/kernel.h"

// Runs a host's kernel on copies of a GPU's arrays. A GPU kernel that finds bad input calls this on
// the reference kernel, whose message names the fault.
int mx_kernel_run_on_host(const mx_kernel *kernel, const mx_call *call);

// Where the kernels of an entered GPU get their scratch. A recording holds while this is the same.
void *mx_workspace(mx_device gpu, size_t *bytes);

// Returns a device's workspace and pooled memory to the system.
int mx_empty_cache(mx_device device);
