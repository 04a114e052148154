// Two-bit compression. A gradient is added to what earlier ones left over. Each element that has
// reached the threshold, either way, sends that much; the rest stays behind as the residual.
#pragma once

#include "kvstore/shelf.h"

// Reads the settings "type" and "threshold", which are keys and values by turns. The threshold of
// the type "none" is 0.
int mx_compression_parse(mx_strings settings, double *threshold);

// For each element 1, -1 or 0 thresholds, in the dtype that the gradient is computed in. Each
// `source` of the entry has a residual of its own.
mx_array *mx_compression_signs(mx_builder *b, mx_store_entry *entry, int source, mx_array *gradient,
                               double threshold);

// A sum of signs as a gradient of the dtype.
mx_array *mx_compression_expand(mx_builder *b, mx_array *signs, mx_dtype dtype, double threshold);

// The signs, four to a byte, in `bytes` bytes on the host. The spare places hold zeros.
mx_array *mx_compression_pack(mx_builder *b, mx_array *signs, int64_t bytes);

// Adds `count` packed signs to as many totals.
void mx_compression_tally(int32_t *totals, const uint8_t *packed, int64_t count);
