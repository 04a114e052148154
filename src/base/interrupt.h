// Stopping long calls, as for Ctrl-C. Loops and waits check at points where they can fail cleanly.
#pragma once

#include <stdbool.h>

// How often a thread asks, and so how long a wait may sleep between two checks.
enum { MX_INTERRUPT_MILLISECONDS = 100 };

// The question that threads ask, or NULL. It may wait for an interpreter's lock.
void mx_interrupt_set_question(bool (*wants_to_stop)(void));

// Fails if this thread is to stop. Cheap enough for each step of a graph.
int mx_interrupt_check(void);
// Whether this thread's latest check failed.
bool mx_was_interrupted(void);
