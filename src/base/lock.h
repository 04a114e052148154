// The lock around the library's small shared tables: pools, caches and generators.
#pragma once

// It is held briefly, never twice, and never across a release or a callback. A fork waits for it,
// so a child finds the tables whole.
void mx_lock(void);
void mx_unlock(void);
