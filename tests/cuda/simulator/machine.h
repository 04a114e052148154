// What the simulator and a compiled kernel share.
#pragma once

typedef struct {
  unsigned x, y, z;
} simulated_index;

typedef struct {
  simulated_index thread, block, block_size, grid_size;
  void (*barrier)(void);
  // The value that another lane of the warp gives to the same call.
  unsigned (*exchange)(unsigned value, unsigned lane);
  // Stops the process unless the kernel may touch these bytes.
  void (*check)(const char *address, unsigned long bytes);
} simulated_machine;

typedef struct {
  void (*run)(void *const *arguments);
  const unsigned long *sizes; // of the arguments; ends with 0
} simulated_kernel;
