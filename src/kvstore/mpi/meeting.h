// What all workers do together. The caller has entered the world, and the builder holds the
// buffers.
#pragma once

#include "kvstore/mpi/world.h"

enum { MX_MEETING_FLAGS = 2 };

// Each worker says what it is about to do, in lines that continue "rank 0 ...". If the texts differ
// it fails on all, and quotes the first line that does; the world stays usable. Otherwise the
// flags, which may be NULL, become the bitwise or of all workers'.
void mx_meet(mx_builder *b, const char *text, uint64_t flags[MX_MEETING_FLAGS]);

// Comes to a meeting only to tell the others of this thread's error, which it keeps.
void mx_meet_with_error(void);

// The first worker's array, on the host. Each passes one of the same shape, dtype and storage type.
mx_array *mx_share_first(mx_builder *b, mx_array *array);

// Every worker's sparse array, on the host, in the order of their ranks. `sent` grows by this one's
// bytes.
mx_arrays mx_share_all(mx_builder *b, const mx_array *array, int64_t *sent);
