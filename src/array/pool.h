// Host memory for elements. Large blocks are kept for reuse, so that a steady training loop takes
// no page faults. The pool holds at most about as much as was ever in use at once.
#pragma once

#include <stddef.h>

enum { MX_ALIGNMENT = 64 };

static inline size_t mx_aligned(size_t bytes) {
  return (bytes + MX_ALIGNMENT - 1) / MX_ALIGNMENT * MX_ALIGNMENT;
}

// An aligned block whose contents are unspecified.
void *mx_pool_take(size_t bytes);
// Takes back a block, or NULL; `bytes` is what was asked for.
void mx_pool_give(void *block, size_t bytes);
// Returns the kept blocks to the system.
void mx_pool_empty(void);

// With MXNET_POISON_MEMORY=1, fills fresh memory with NaN patterns to expose unwritten elements.
void mx_pool_poison(void *block, size_t bytes);
