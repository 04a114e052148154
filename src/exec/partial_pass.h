// An executor's forward pass in prediction mode that stops after each node, variables included.
#pragma once

#include "exec/executor.h"

// `*pass` starts as NULL, and is the caller's to release. Step 0 begins anew, each other must
// follow the one before it, and the last fills the outputs. A step beyond that does nothing.
int mx_partial_pass_step(void **pass, mx_executor *executor, int step, int *steps_left);
