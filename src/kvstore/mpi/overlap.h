// Sums a push that is made again and again, as training's is, while the backward pass still runs.
//
// The arrays of the latest push are watched. Each is copied into its bucket as a backward pass
// finishes it, and a bucket starts once it is full and those before it have started. In each round
// every worker starts every bucket once, early or late, so the all-reduces match whatever the
// timing. The push then checks that the arrays have not changed since, and all workers redo the
// buckets of any that has. After such a round nothing starts early until a round passes without.
//
// The world is entered for all these calls.
#pragma once

#include "kvstore/mpi/buckets.h"

typedef struct mx_overlap mx_overlap;

// Starts to watch the arrays of a push that has just been made. Release it with mx_release.
mx_overlap *mx_overlap_new(mx_channel *channel, mx_transfers pushes);

// The listener's part: see array/watch.h. NULL for the gradient says that news has been lost.
void mx_overlap_notice(mx_overlap *self, const mx_array *gradient, const mx_array *value);

// Before the workers meet: fills the buckets that have not started, and sets this worker's flags.
void mx_overlap_prepare(mx_builder *b, mx_overlap *self, mx_transfers pushes, uint64_t *flags);

// After they have met, with everyone's flags: sets the sum of each push, and begins the next round.
void mx_overlap_finish(mx_builder *b, mx_overlap *self, mx_transfers pushes, const uint64_t *flags);

// Stops watching, and frees the buffers unless MPI has some. It can then only be drained.
void mx_overlap_stop(mx_overlap *self);

// With the other workers: ends the all-reduces that some have started for a push that never came.
void mx_overlap_drain(mx_builder *b, mx_overlap *self);
