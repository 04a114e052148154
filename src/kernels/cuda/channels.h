// Batch normalisation on a GPU: what our kernels and cuDNN's share.
#pragma once

#include "kernels/cuda/channels_job.h"
#include "op/kernel.h"

// For _batch_norm, _batch_norm_given and _batch_norm_backward. Only the last has a `head`.
mx_channels_job mx_cuda_batch_norm_describe(const mx_call *call);

// Fills `inverse` with 1 / sqrt(variance + eps), and the job's variance from such an inverse.
int mx_cuda_invert_variance(const mx_channels_job *job, mx_dtype dtype, void *inverse);
int mx_cuda_restore_variance(const mx_channels_job *job, mx_dtype dtype, const void *inverse);
