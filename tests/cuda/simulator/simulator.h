// A stand-in for NVIDIA's driver and libraries that runs GPU work on the host, so that the
// library's real CUDA code is tested on any machine. It is as unforgiving as CUDA's manuals allow:
// work runs only when something waits for it, and the host faults if it touches a GPU's memory.
#pragma once

#include <cuda.h>
#include <stdbool.h>

#include "machine.h"

// One lock guards everything. This holds it to the end of the block.
#define LOCKED __attribute__((cleanup(unlock_simulator), unused)) int locked = lock_simulator()
int lock_simulator(void);
void unlock_simulator(const int *locked);

enum { MOST_GPUS = 8 };

// The GPU of the thread's current context, or -1.
int current_gpu(void);
int gpu_of(CUcontext context);

// Prints what the caller did wrong, and gives the result.
CUresult refuse(CUresult result, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Whether the bytes lie in one allocation of the GPU.
bool gpu_holds(int gpu, const void *address, size_t bytes);
// The same, quickly, for the GPU whose memory is exposed.
bool kernel_may_touch(const char *address, size_t bytes);
bool is_pinned(const void *address);
// Makes readable the memory of the GPUs whose bits are set, and of no others.
void expose_memory(unsigned gpus);

// Adds work to a stream of the current context, or to its capture. `arguments` are copied.
typedef void task_body(const void *arguments);
CUresult enqueue(CUstream stream, task_body *body, const void *arguments, size_t size);
CUresult finish(CUstream stream);
bool is_capturing(CUstream stream);

// Runs the threads of every block of a launch.
void run_grid(simulated_machine *machine, void (*kernel)(void *const *), void *const *arguments);
bool is_on_own_stack(const char *address);
void barrier(void);
unsigned exchange(unsigned value, unsigned lane);

// What tests can ask for, through simulated_count.
typedef enum { LAUNCHES, GRAPH_LAUNCHES, ALLOCATIONS, WAITS, LIBRARY_CALLS, COUNTERS } counter;
extern long counts[COUNTERS];

// The NVRTC of the simulator makes a shared object, after its size.
typedef struct {
  size_t size;
  char bytes[];
} simulated_image;
