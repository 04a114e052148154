// The sizes of a call of _max_pool, _sum_pool or _sum_pool_transposed, for their kernels.
#pragma once

#include "kernels/pooling_job.h"
#include "op/kernel.h"

mx_pooling mx_pooling_describe(const mx_call *call);

// Whether there is one window, which covers the whole image.
bool mx_pooling_is_global(const mx_pooling *job);
