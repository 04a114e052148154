// The host's side of lines.cuh.
#pragma once

#include "kernels/cuda/launch.h"
#include "kernels/lines.h"

// A team for each line, with a thread for about `share` elements. Teams lie along x if the lines
// are contiguous, and along y if not.
mx_cuda_grid mx_cuda_line_grid(const mx_lines *lines, int share);
