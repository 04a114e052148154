#include "kvstore/mpi/world.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "op/arg.h"

mx_mpi_functions mx_mpi;
mx_world_state mx_world;
static mx_library library = {"libmpi_abi.so.1", MX_MPI_FOLDER,
                             (const char *const[])MX_LIBRARY_NAMES(MX_MPI_FUNCTIONS), &mx_mpi};

#define DEFAULT_TIMEOUT 600.0
#define ROLL_CALL_SECONDS 2.0
#define UNINTERRUPTED_SECONDS 0.5
#define LONGEST_WAITING_NAP 5e-4
#define LONGEST_IDLE_NAP 20e-3

// An answer to a roll call has no body: its tag is the count of meetings, within MPI's least bound.
enum { ANSWER_TAGS = 32768 };

// The stages of the background thread, which also initializes and finalizes MPI, so that those
// blocking calls too can be given up on.
enum { INITIALIZING, INITIALIZED, POLLING, STOPPING, FINALIZING, STOPPED };

static struct {
  pthread_mutex_t turn;
  _Atomic pid_t process; // that has joined
  atomic_bool finished;
  bool owns_mpi;
  pthread_t thread;
  atomic_int stage, waiters;
  atomic_bool hurried;
  int thread_result;
  MPI_Comm roll; // carries only roll calls
  void (*on_finalize)(void);
  char problem[512];
} own = {.turn = PTHREAD_MUTEX_INITIALIZER};

int mx_world_break(void) {
  static atomic_flag told = ATOMIC_FLAG_INIT;
  if (!atomic_flag_test_and_set(&told)) {
    snprintf(own.problem, sizeof own.problem, "%s", mx_error_message());
    mx_world.broken = true;
  }
  return -1;
}

int mx_mpi_status(int result, const char *function) {
  if (result == MPI_SUCCESS)
    return 0;
  char text[MPI_MAX_ERROR_STRING] = "";
  mx_mpi.MPI_Error_string(result, text, &(int){0});
  mx_error_set("%s failed, perhaps because a worker has died: %s", function, text);
  return mx_world_break();
}

int mx_world_close_builder(mx_builder *b) {
  return mx_world.broken && b->failed ? -1 : mx_builder_close(b);
}

mx_pacer mx_pacer_start(void) {
  double now = omp_get_wtime();
  return (mx_pacer){now, now};
}

// MPI does not say whether a poll moved any data, but one that did takes longer.
void mx_pacer_pause(mx_pacer *pacer, double longest_seconds) {
  const double useful_poll = 50e-6, shortest_nap = 20e-6, nap_share = 1.0 / 8;
  double now = omp_get_wtime();
  if (now - pacer->woke_at > useful_poll)
    pacer->busy_at = now;
  double nap = MX_MIN((now - pacer->busy_at) * nap_share, longest_seconds);
  if (nap < shortest_nap)
    sched_yield();
  else
    usleep((useconds_t)(nap * 1e6));
  pacer->woke_at = omp_get_wtime();
}

static int send_empty(int rank, int tag, MPI_Comm comm) {
  MPI_Request request;
  MX_TRY(MX_MPI(MPI_Isend_c, NULL, 0, MPI_BYTE, rank, tag, comm, &request));
  return MX_MPI(MPI_Request_free, &request);
}

// 1 if one has come, 0 if not, or -1.
static int receive_empty(MPI_Comm comm, MPI_Status *status) {
  MPI_Message message;
  int found = 0;
  MX_TRY(MX_MPI(MPI_Improbe, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, &message, status));
  MX_TRY(found && MX_MPI(MPI_Mrecv, NULL, 0, MPI_BYTE, &message, MPI_STATUS_IGNORE));
  return found != 0;
}

// Probing also advances every operation that is under way.
static int answer_roll_call(void) {
  MPI_Status status;
  int found = own.roll ? receive_empty(own.roll, &status) : 0;
  return found <= 0
             ? found
             : send_empty(status.MPI_SOURCE, (int)(mx_world.meetings % ANSWER_TAGS), mx_world.comm);
}

// Sets `behind` to a rank that has not come to this worker's latest meeting, if there is one.
static int call_roll(double seconds, bool *silent, int *behind) {
  for (int rank = 0; rank < mx_world.size; rank++)
    MX_TRY((silent[rank] = rank != mx_world.rank) && send_empty(rank, 0, own.roll));
  mx_pacer pacer = mx_pacer_start();
  double start = omp_get_wtime();
  for (int missing = mx_world.size - 1; missing && omp_get_wtime() - start < seconds;) {
    MPI_Status status;
    int found = receive_empty(mx_world.comm, &status);
    MX_TRY(found < 0 || answer_roll_call());
    if (!found) {
      mx_pacer_pause(&pacer, LONGEST_WAITING_NAP);
      continue;
    }
    missing -= silent[status.MPI_SOURCE];
    silent[status.MPI_SOURCE] = false;
    if ((mx_world.meetings - status.MPI_TAG) % ANSWER_TAGS == 1)
      *behind = status.MPI_SOURCE;
  }
  return 0;
}

int mx_world_find_silent(double seconds, bool *silent) {
  MX_TRY(mx_world_enter(NULL));
  int status = call_roll(seconds, silent, &(int){0});
  mx_world_leave();
  return status;
}

static int give_up(const char *reason) {
  mx_error_set("rank %d gave up after %g seconds (MXNET_KVSTORE_TIMEOUT): %s", mx_world.rank,
               mx_world.timeout, reason);
  return mx_world_break();
}

// Finds out who is to blame for a wait that has run out. 0 if it may go on.
static int run_out(void) {
  bool *silent = own.roll ? MX_NEW(bool, mx_world.size) : NULL;
  int behind = -1, dead = 0;
  if (!silent || call_roll(ROLL_CALL_SECONDS, silent, &behind)) {
    free(silent);
    return give_up("a worker has not made its store, or cannot be reached");
  }
  while (dead < mx_world.size && !silent[dead])
    dead++;
  free(silent);
  char reason[160] = "all workers are alive, but a transfer has not ended";
  if (dead < mx_world.size)
    snprintf(reason, sizeof reason,
             "rank %d does not answer: it has died, or is stopped or cut off", dead);
  else if (mx_world.patient)
    return 0;
  else if (behind >= 0)
    snprintf(reason, sizeof reason,
             "rank %d is alive, but has not come to this call: it is slow or stuck, or has fewer "
             "batches",
             behind);
  return give_up(reason);
}

// A wait that is given up breaks the world, so the short ones of a healthy job run to their end.
static int check_interrupt(double waited) {
  return waited > UNINTERRUPTED_SECONDS && mx_interrupt_check() ? mx_world_break() : 0;
}

// `poll` sets its flag once the wait is over.
static int wait_until(int (*poll)(void *context, int *over), void *context) {
  own.waiters++;
  mx_pacer pacer = mx_pacer_start();
  double start = pacer.woke_at;
  int over = 0, status = 0;
  while (!status && !(status = poll(context, &over)) && !over) {
    status = mx_world.broken ? mx_fail("%s", own.problem) : answer_roll_call();
    status = status ? status : check_interrupt(pacer.woke_at - start);
    if (!status && pacer.woke_at - start > mx_world.timeout) {
      status = run_out();
      start = omp_get_wtime();
    }
    mx_pacer_pause(&pacer, LONGEST_WAITING_NAP);
  }
  own.waiters--;
  return status;
}

static int test_request(void *request, int *over) {
  return MX_MPI(MPI_Test, request, over, MPI_STATUS_IGNORE);
}

int mx_world_wait(MPI_Request *request) {
  return wait_until(test_request, request);
}

typedef struct {
  MPI_Comm comm;
  int tag;
  MPI_Message *message;
  MPI_Status *status;
} probe;

static int test_probe(void *context, int *over) {
  const probe *it = context;
  return MX_MPI(MPI_Improbe, MPI_ANY_SOURCE, it->tag, it->comm, over, it->message, it->status);
}

int mx_world_wait_for_message(MPI_Comm comm, int tag, MPI_Message *message, MPI_Status *status) {
  return wait_until(test_probe, &(probe){comm, tag, message, status});
}

void mx_world_hurry(void) {
  own.hurried = true;
}

static void *run_in_background(void *unused) {
  (void)unused;
  if (own.owns_mpi)
    own.thread_result = mx_mpi.MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
  own.stage = INITIALIZED;
  for (mx_pacer pacer = mx_pacer_start(); own.stage < STOPPING && !mx_world.broken;
       mx_pacer_pause(&pacer, LONGEST_IDLE_NAP)) {
    if (atomic_exchange(&own.hurried, false))
      pacer = mx_pacer_start();
    if (own.stage == POLLING && !own.waiters)
      answer_roll_call();
  }
  if (own.stage == FINALIZING)
    own.thread_result = mx_mpi.MPI_Finalize();
  own.stage = STOPPED;
  return NULL;
}

// Waits for the background thread. `reason` explains a wait that runs out.
static int reach(int stage, const char *reason) {
  for (double start = omp_get_wtime(); own.stage < stage; usleep(1000)) {
    double waited = omp_get_wtime() - start;
    if (waited > mx_world.timeout)
      return mx_fail("gave up after %g seconds (MXNET_KVSTORE_TIMEOUT): %s", mx_world.timeout,
                     reason);
    MX_TRY(check_interrupt(waited));
  }
  return 0;
}

// Workers that may run on the same cores divide them, or their idle threads would spin on the
// cores that the others need.
static int share_cores(void) {
  static cpu_set_t cores;
  MPI_Comm machine;
  int neighbours = 1;
  if (sched_getaffinity(0, sizeof cores, &cores))
    memset(&cores, 0xFF, sizeof cores);
  MX_TRY(
      MX_MPI(MPI_Comm_split_type, mx_world.comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
  MX_TRY(MX_MPI_AWAIT(MPI_Iallreduce_c, MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR,
                      machine));
  MX_TRY(MX_MPI(MPI_Comm_size, machine, &neighbours) || MX_MPI(MPI_Comm_free, &machine));
  if (!getenv("OMP_NUM_THREADS"))
    omp_set_num_threads(MX_MIN(omp_get_max_threads(), MX_MAX(CPU_COUNT(&cores) / neighbours, 1)));
  return 0;
}

static int read_timeout(void) {
  const char *text = getenv("MXNET_KVSTORE_TIMEOUT");
  mx_arg number = {MX_ARG_REAL, .real = DEFAULT_TIMEOUT};
  bool parsed = !text || mx_arg_parse(text, &number) == 0;
  mx_world.timeout = number.kind == MX_ARG_INT    ? (double)number.whole
                     : number.kind == MX_ARG_REAL ? number.real
                                                  : 0;
  mx_arg_free(&number);
  if (parsed && mx_world.timeout > 0)
    return 0;
  return mx_fail("MXNET_KVSTORE_TIMEOUT must be a positive number of seconds, not '%.100s'", text);
}

// Workers that MXNet's own launcher started would each train alone.
static int check_launcher(void) {
  const char *expected = getenv("DMLC_NUM_WORKER");
  if (!expected || strtol(expected, NULL, 10) == mx_world.size)
    return 0;
  mx_error_set("DMLC_NUM_WORKER is %.20s, but the MPI job has %d: start the workers with "
               "mpiexec or 'mxnet launch'",
               expected, mx_world.size);
  return mx_world_break();
}

// MPI_Finalize deletes the attributes of MPI_COMM_SELF first, while everything still works.
static int notice_finalize(MPI_Comm comm, int key, void *value, void *context) {
  (void)comm, (void)key, (void)value, (void)context;
  if (mx_world_is_joined()) {
    own.owns_mpi = false;
    own.on_finalize();
  }
  return MPI_SUCCESS;
}

static int connect_workers(void) {
  MX_TRY(reach(INITIALIZED, "a worker has ended or is stuck before making its store"));
  int level = 0, key = 0;
  MPI_Comm roll;
  MX_TRY(mx_mpi_status(own.thread_result, "MPI_Init_thread") || MX_MPI(MPI_Query_thread, &level));
  mx_world.threaded = level == MPI_THREAD_MULTIPLE;
  MX_TRY(MX_MPI(MPI_Comm_rank, MPI_COMM_WORLD, &mx_world.rank));
  MX_TRY(MX_MPI(MPI_Comm_size, MPI_COMM_WORLD, &mx_world.size) || check_launcher());
  MX_TRY(MX_MPI_AWAIT(MPI_Comm_idup, MPI_COMM_WORLD, &mx_world.comm));
  MX_TRY(MX_MPI(MPI_Comm_set_errhandler, mx_world.comm, MPI_ERRORS_RETURN));
  MX_TRY(MX_MPI_AWAIT(MPI_Comm_idup, mx_world.comm, &roll) || share_cores());
  MX_TRY(MX_MPI(MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, notice_finalize, &key, NULL));
  MX_TRY(MX_MPI(MPI_Comm_set_attr, MPI_COMM_SELF, key, NULL));
  own.roll = roll;
  if (mx_world.threaded)
    own.stage = POLLING;
  return 0;
}

static int join(void (*on_finalize)(void)) {
  MX_TRY(read_timeout());
  if (mx_library_load(&library))
    return mx_fail_within("it needs an MPI with the standard ABI, such as MPICH 5");
  int initialized = 0, finalized = 0;
  MX_TRY(MX_MPI(MPI_Initialized, &initialized) || MX_MPI(MPI_Finalized, &finalized));
  if (finalized)
    return mx_fail("the program has finalized MPI");
  own.owns_mpi = !initialized;
  own.on_finalize = on_finalize;
  int error = pthread_create(&own.thread, NULL, run_in_background, NULL);
  if (error)
    return mx_fail("cannot start a thread: %s", strerror(error));
  own.process = getpid();
  if (connect_workers())
    return mx_world_break();
  // Handlers run in reverse, so this comes before those that MPI has just registered.
  return atexit(on_finalize) ? mx_fail("out of memory") : 0;
}

bool mx_world_is_joined(void) {
  return own.process == getpid() && !own.finished;
}

int mx_world_enter(void (*on_finalize)(void)) {
  if (own.process && own.process != getpid())
    return mx_fail("a forked child of a worker cannot talk to the other workers");
  pthread_mutex_lock(&own.turn);
  int status = mx_world.broken ? mx_fail("the job has failed before: %s", own.problem)
               : own.finished  ? mx_fail("this worker has left the job")
               : own.process   ? 0
               : !on_finalize  ? mx_fail("this process is in no job")
                               : join(on_finalize);
  if (status)
    pthread_mutex_unlock(&own.turn);
  return status;
}

bool mx_world_try_enter(void) {
  return mx_world_is_joined() && !mx_world.broken && pthread_mutex_trylock(&own.turn) == 0;
}

void mx_world_leave(void) {
  pthread_mutex_unlock(&own.turn);
}

// A broken world is not finalized, which would hang. The launcher then ends the other workers.
int mx_world_finish(void) {
  own.finished = true;
  if (mx_world.broken)
    return 0;
  own.stage = own.owns_mpi ? FINALIZING : STOPPING;
  if (reach(STOPPED, "MPI_Finalize has not returned"))
    return mx_world_break();
  pthread_join(own.thread, NULL);
  return own.thread_result ? mx_fail("MPI_Finalize failed") : 0;
}
