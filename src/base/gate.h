// The gate to the code of other libraries: OpenBLAS, oneDNN and OpenCV. A fork while a thread is in
// there would leave the child their locks taken, and an exit would destroy what the thread is
// using, so both wait for it to come out.
#pragma once

// May be nested. Waits for a fork to end, and fails if another thread is ending the process.
int mx_gate_enter(void);
void mx_gate_leave(void);

// Makes exit() close the gate before it destroys what those libraries have set up so far. Call it
// after using one; only the first call for each `user` counts.
void mx_gate_guard_exit(const void *user);
