// The threads of a block, as fibres that take turns. One runs until it ends or reaches a barrier.
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#include "simulator.h"

enum { MOST_THREADS = 1024, WARP = 32, STACK_BYTES = 128 << 10 };

// The threads that have not ended, and those of them that wait.
typedef struct {
  int living, waiting;
} meeting;

typedef struct {
  void *resume[5];
  char *stack; // NULL until it first runs
  bool ended;
  const meeting *waits_at;
  unsigned offered;
} fibre;

static fibre fibres[MOST_THREADS];
static meeting whole_block, warps[MOST_THREADS / WARP];
static void *scheduler[5];
static int running, thread_count;
static void (*body)(void *const *);
static void *const *body_arguments;

__attribute__((noinline)) static void jump(void **to) {
  __builtin_longjmp(to, 1);
}

// Unlike swapcontext, this makes no system call.
__attribute__((noipa)) static void switch_to(void **from, void **to) {
  if (!__builtin_setjmp(from))
    jump(to);
}

static void release_if_all_wait(meeting *place) {
  if (place->waiting == 0 || place->waiting < place->living)
    return;
  place->waiting = 0;
  int first = place == &whole_block ? 0 : (int)(place - warps) * WARP;
  for (int i = first; i < (place == &whole_block ? thread_count : first + WARP); i++)
    if (fibres[i].waits_at == place)
      fibres[i].waits_at = NULL;
}

static void meet(meeting *place) {
  fibres[running].waits_at = place;
  place->waiting++;
  release_if_all_wait(place);
  switch_to(fibres[running].resume, scheduler);
}

bool is_on_own_stack(const char *address) {
  return address >= fibres[running].stack && address < fibres[running].stack + STACK_BYTES;
}

void barrier(void) {
  meet(&whole_block);
}

static void stop(const char *reason) {
  fprintf(stderr, "simulated GPU: %s\n", reason);
  abort();
}

unsigned exchange(unsigned value, unsigned lane) {
  meeting *warp = &warps[running / WARP];
  fibres[running].offered = value;
  meet(warp);
  if (warp->living != WARP)
    stop("a shuffle in a warp that is not whole");
  value = fibres[running / WARP * WARP + lane].offered;
  meet(warp);
  return value;
}

static void run_fibre(void) {
  for (;;) {
    body(body_arguments);
    fibres[running].ended = true;
    whole_block.living--;
    warps[running / WARP].living--;
    release_if_all_wait(&whole_block);
    release_if_all_wait(&warps[running / WARP]);
    switch_to(fibres[running].resume, scheduler);
  }
}

__attribute__((noipa)) static void start_fibre(void) {
  static ucontext_t context;
  getcontext(&context);
  fibres[running].stack = malloc(STACK_BYTES);
  context.uc_stack = (stack_t){.ss_sp = fibres[running].stack, .ss_size = STACK_BYTES};
  makecontext(&context, run_fibre, 0);
  if (!__builtin_setjmp(scheduler))
    setcontext(&context);
}

// Odd blocks take their threads in reverse, so that a missing barrier shows in either direction.
static void run_block(simulated_machine *machine, bool reversed) {
  simulated_index size = machine->block_size;
  whole_block = (meeting){thread_count};
  for (int i = 0; i < thread_count; i++) {
    fibres[i].ended = false;
    warps[i / WARP] = (meeting){i % WARP + 1};
  }
  while (whole_block.living) {
    bool moved = false;
    for (int turn = 0; turn < thread_count; turn++) {
      running = reversed ? thread_count - 1 - turn : turn;
      if (fibres[running].ended || fibres[running].waits_at)
        continue;
      moved = true;
      machine->thread =
          (simulated_index){running % size.x, running / size.x % size.y, running / size.x / size.y};
      if (fibres[running].stack)
        switch_to(scheduler, fibres[running].resume);
      else
        start_fibre();
    }
    if (!moved)
      stop("the threads of a block wait at different barriers");
  }
}

void run_grid(simulated_machine *machine, void (*kernel)(void *const *), void *const *arguments) {
  static unsigned long blocks_run;
  simulated_index grid = machine->grid_size, size = machine->block_size;
  body = kernel;
  body_arguments = arguments;
  thread_count = (int)(size.x * size.y * size.z);
  for (size_t i = (size_t)grid.x * grid.y * grid.z; i-- > 0;) {
    machine->block = (simulated_index){i % grid.x, i / grid.x % grid.y, i / grid.x / grid.y};
    run_block(machine, blocks_run++ % 2);
  }
}
