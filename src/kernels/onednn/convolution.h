// What the float32 and the int8 convolution on oneDNN share.
#pragma once

#include "kernels/convolution.h"
#include "kernels/onednn/primitive.h"

// Whether offsets within an image, and between taps, fit the 32 bits that oneDNN often uses.
bool mx_onednn_is_moderate(const mx_convolution *job);

// An operand as it lies in memory or, if `any`, in a layout left to oneDNN. NULL on failure.
dnnl_memory_desc_t mx_onednn_describe(const mx_convolution *job, mx_conv_operand which,
                                      dnnl_data_type_t type, bool any);

// The best implementation for operands of these layouts, or NULL. `bias` may be NULL.
dnnl_primitive_desc_t mx_onednn_choose(const mx_convolution *job, dnnl_prop_kind_t purpose,
                                       const dnnl_memory_desc_t *layouts,
                                       const_dnnl_memory_desc_t bias,
                                       const_dnnl_primitive_attr_t options);
