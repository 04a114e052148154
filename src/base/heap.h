// The C library's heaps. Each thread allocates from its own, and each stays as large as it ever
// was. So a cache whose entries come and go on many threads makes the process grow, though it is
// bounded.
#pragma once

// Gives the heaps' free pages back to the system, if it is time to. Call it on dropping such an
// entry. It takes at most a hundredth of the time, and does nothing in the first seconds of calls.
void mx_heap_trim_if_due(void);
