// This process's part in an MPI job: joining it, waiting for the others, and leaving it.
//
// MPI is loaded at first use, through the standard ABI. Every operation is a nonblocking one, so
// that each wait has a limit and sleeps. Once a wait has run out, or MPI has failed, the world is
// broken for good: operations that cannot be cancelled are pending, and every call fails at once.
#pragma once

#include <mpi_abi.h>

#include "base/library.h"
#include "op/builder.h"

// clang-format off
#define MX_MPI_FUNCTIONS(X) \
  X(MPI_Initialized) X(MPI_Finalized) X(MPI_Init_thread) X(MPI_Query_thread) X(MPI_Finalize) \
  X(MPI_Error_string) X(MPI_Comm_set_errhandler) X(MPI_Comm_create_keyval) X(MPI_Comm_set_attr) \
  X(MPI_Comm_idup) X(MPI_Comm_split_type) X(MPI_Comm_free) X(MPI_Comm_rank) X(MPI_Comm_size) \
  X(MPI_Test) X(MPI_Request_free) X(MPI_Isend_c) X(MPI_Improbe) X(MPI_Mrecv) X(MPI_Imrecv_c) \
  X(MPI_Get_count_c) X(MPI_Ibcast_c) X(MPI_Iallreduce_c) X(MPI_Iallgather_c) \
  X(MPI_Iallgatherv_c) X(MPI_Ialltoall_c)
// clang-format on
typedef MX_LIBRARY_TYPE(MX_MPI_FUNCTIONS) mx_mpi_functions;
extern mx_mpi_functions mx_mpi;

// Calls MPI, and gives 0 or -1.
#define MX_MPI(function, ...) mx_mpi_status(mx_mpi.function(__VA_ARGS__), #function)
int mx_mpi_status(int result, const char *function);

// Runs a nonblocking call to its end. Its last argument, the request, is left out.
#define MX_MPI_AWAIT(function, ...) \
  (MX_MPI(function, __VA_ARGS__, &mx_world.request) || mx_world_wait(&mx_world.request) ? -1 : 0)

typedef struct {
  int rank, size;
  MPI_Comm comm;       // for what all workers do together, and in step
  MPI_Request request; // for MX_MPI_AWAIT
  double timeout;      // in seconds
  bool threaded;       // any thread may call MPI
  bool patient;        // a wait goes on for as long as all workers are alive
  atomic_bool broken;
  atomic_uint meetings; // how many comparisons of calls this worker has come to
} mx_world_state;
extern mx_world_state mx_world;

// One thread at a time talks to the other workers, between these two. Entering fails if the world
// is broken or has been left, and in a forked child. With `on_finalize` it joins the job at first
// use; that function is called at exit, or when the program finalizes MPI, and must call
// mx_world_finish. Trying does not wait, and sets no error.
int mx_world_enter(void (*on_finalize)(void));
bool mx_world_try_enter(void);
void mx_world_leave(void);

// Whether this very process has joined and not yet finished.
bool mx_world_is_joined(void);

// Stops the background thread, and finalizes MPI if this library initialized it.
int mx_world_finish(void);

// Breaks the world with this thread's error, and returns -1.
int mx_world_break(void);

// Closes a builder that holds MPI's buffers. A broken world keeps them, as MPI may still use them.
int mx_world_close_builder(mx_builder *b);

int mx_world_wait(MPI_Request *request);

// Waits for a message with the tag from any worker.
int mx_world_wait_for_message(MPI_Comm comm, int tag, MPI_Message *message, MPI_Status *status);

// Tells the background thread that an operation has begun which needs polling.
void mx_world_hurry(void);

// Marks each rank that does not answer within the time.
int mx_world_find_silent(double seconds, bool *silent);

// Paces a loop that polls: the longer nothing has happened, the longer each pause sleeps.
typedef struct {
  double busy_at, woke_at;
} mx_pacer;
mx_pacer mx_pacer_start(void);
void mx_pacer_pause(mx_pacer *pacer, double longest_seconds);
