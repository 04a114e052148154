// A steady frame is run again and again on a GPU with the same addresses, so that its passes can be
// recorded and replayed. It keeps its arena and its results' memory. A source that comes at a new
// address, and a result that its last user still holds, go through a copy from then on.
#pragma once

#include "exec/plan.h"

// Makes a new frame steady.
int mx_steady_start(mx_frame *frame);
void mx_steady_free(mx_frame *frame);

void *mx_steady_arena(const mx_frame *frame);

// `place` is an index into `frame->outside`. `given` is NULL for a result.
int mx_steady_attach(mx_frame *frame, int place, const mx_array *given);
// A new reference to a result, for the caller.
mx_array *mx_steady_hand_out(const mx_frame *frame, int place);

// Runs the forward or the backward steps. The second time with the same addresses it records, and
// later it replays. Steps that draw random numbers, wait or run on the host are run each time.
typedef int mx_step_runner(const mx_frame *frame, const void *context, int begin, int end);
int mx_steady_run(mx_frame *frame, int begin, int end, mx_step_runner *run, const void *context);
