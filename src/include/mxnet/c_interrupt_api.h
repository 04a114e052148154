// Stopping long calls. The library installs no signal handler of its own.
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// From now on, a thread that runs a graph, a backward pass or a loop over batches, or that waits
// for data or for other workers, calls `wants_to_stop` about ten times a second. If that gives
// true, the thread's call fails as "interrupted". It must not call the library. NULL removes it.
int MXSetInterruptCheck(bool (*wants_to_stop)(void));

#ifdef __cplusplus
}
#endif
