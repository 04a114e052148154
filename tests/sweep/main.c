// The sweep: calls every operator of the spec with odd inputs and parameters. Run it in a build's
// folder, as
//   tests/sweep [-s FIRST_SEED] [-n SEEDS] [-p PART/PARTS] [-t TRIAL] [PATTERN...]
// where the patterns pick operators by name. Trials run in a child, so that after a crash or a hang
// the sweep names the call and goes on.
#include <fnmatch.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../c/check.h"
#include "trial.h"

// A trial that takes more processor time or memory than this counts as one that never ends.
enum { TICKS_PER_SECOND = 10, MOST_TICKS = 10 * TICKS_PER_SECOND, MOST_KILOBYTES = 1 << 20 };
enum { LARGEST_BLOCK = 1 << 20, FAULTS_PER_OPERATOR = 2 };

// The library's arrays come from here. So a call whose result is large fails for lack of memory, as
// it would on some machine, and every call that gets its memory has little work to do.
// NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker's names
void *__real_mx_pool_take(mx_device pool, size_t bytes);
void *__wrap_mx_pool_take(mx_device pool, size_t bytes) {
  if (bytes <= LARGEST_BLOCK)
    return __real_mx_pool_take(pool, bytes);
  mx_error_set("out of memory for %zu bytes", bytes);
  return NULL;
}

const char *__asan_default_options(void) {
  return "allocator_may_return_null=1:max_allocation_size_mb=1024:quarantine_size_mb=16:"
         "malloc_context_size=8:handle_abort=1";
}

// LLVM's OpenMP runtime starts afresh in a child, and forgets what it had.
const char *__lsan_default_suppressions(void) {
  return "leak:kmp_allocate_align\nleak:kmp_str_format\nleak:kmp_init_nesting_mode";
}
// NOLINTEND(*-reserved-identifier,cert-dcl*)

typedef struct {
  json_t *entries;
  int first_seed, seeds, part, parts, only_trial;
  char **patterns;
} request;

// Shared with the child.
typedef struct {
  size_t entry;
  int seed, trial;
  const char *broken;
  trial_log log;
} progress;

static bool is_chosen(const request *asked, size_t entry) {
  const char *name = text_field(json_array_get(asked->entries, entry), "name");
  bool chosen = !asked->patterns[0];
  for (char **pattern = asked->patterns; *pattern; pattern++)
    chosen |= fnmatch(*pattern, name, 0) == 0;
  return chosen && (int)entry % asked->parts == asked->part - 1;
}

static progress *watched;
static volatile sig_atomic_t ticks;

// Aborts, so that ASan shows where the trial is.
static void tick(int signal) {
  struct rusage usage = {0};
  getrusage(RUSAGE_SELF, &usage);
  if (++ticks > MOST_TICKS || usage.ru_maxrss > MOST_KILOBYTES) {
    watched->broken = ticks > MOST_TICKS ? "it does not end" : "it takes too much memory";
    abort();
  }
  (void)signal;
}

static void run_trial(const json_t *entry, progress *at) {
  trial t;
  trial_make(&t, entry, at->seed, at->trial);
  ticks = 0;
  at->broken = trial_run(&t, &at->log);
  trial_free(&t);
  if (at->broken)
    _exit(EXIT_FAILURE);
}

static void run_from(const request *asked, progress *at) {
  struct timeval interval = {.tv_usec = 1000000 / TICKS_PER_SECOND};
  watched = at;
  sigaction(SIGPROF, &(struct sigaction){.sa_handler = tick, .sa_flags = SA_RESTART}, NULL);
  setitimer(ITIMER_PROF, &(struct itimerval){interval, interval}, NULL);
  for (; at->entry < json_array_size(asked->entries); at->entry++, at->seed = asked->first_seed) {
    const json_t *entry = json_array_get(asked->entries, at->entry);
    int count = is_chosen(asked, at->entry) ? trial_count(entry) : 0;
    for (; at->seed < asked->first_seed + asked->seeds; at->seed++, at->trial = 0)
      for (; at->trial < count; at->trial++)
        if (asked->only_trial < 0 || asked->only_trial == at->trial)
          run_trial(entry, at);
  }
  setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
}

static void report(const request *asked, const progress *at) {
  trial t;
  trial_make(&t, json_array_get(asked->entries, at->entry), at->seed, at->trial);
  fprintf(stderr, "FAULT -s %d -t %d %s, %s: %s\n  ", at->seed, at->trial, t.op->name,
          at->log.stage, at->broken ? at->broken : "it crashes");
  trial_describe(&t, stderr);
  trial_free(&t);
}

static int count_faults(const request *asked, progress *at) {
  size_t latest = SIZE_MAX;
  for (int faults = 0, in_entry = 0;; faults++) {
    int status;
    pid_t child = fork();
    if (child == 0) {
      run_from(asked, at);
      exit(check_status()); // where the leaks are counted
    }
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    if (at->entry == json_array_size(asked->entries))
      return faults + (status != 0);
    report(asked, at);
    in_entry = at->entry == latest ? in_entry + 1 : 1;
    latest = at->entry;
    at->broken = NULL;
    at->trial++;
    if (in_entry == FAULTS_PER_OPERATOR)
      *at = (progress){at->entry + 1, asked->first_seed, .log = at->log};
  }
}

static int whole(const char *text) {
  return (int)strtol(text, NULL, 10);
}

int main(int argc, char **argv) {
  request asked = {load_cases(), .seeds = 1, .part = 1, .parts = 1, .only_trial = -1};
  for (int option; (option = getopt(argc, argv, "s:n:p:t:")) != -1;) {
    REQUIRE(option != '?' && (option != 'p' || strchr(optarg, '/')));
    *(option == 's'   ? &asked.first_seed
      : option == 'n' ? &asked.seeds
      : option == 'p' ? &asked.part
                      : &asked.only_trial) = whole(optarg);
    if (option == 'p')
      asked.parts = whole(strchr(optarg, '/') + 1);
  }
  asked.patterns = argv + optind;
  progress *at = mmap(NULL, sizeof *at, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  REQUIRE(asked.entries && asked.parts > 0 && at != MAP_FAILED);
  setenv("OPENCV_LOG_LEVEL", "OFF", true);
  setenv("MXNET_STORAGE_FALLBACK_LOG_VERBOSE", "0", true);

  at->seed = asked.first_seed;
  int faults = count_faults(&asked, at);
  const trial_log *log = &at->log;
  printf(
      "%ld trials: %ld results and %ld errors; %ld aliased, %ld inferred, %ld planned; %d faults\n",
      log->results + log->errors, log->results, log->errors, log->aliased, log->inferred,
      log->planned, faults);
  CHECK(faults == 0 && log->results + log->errors > 0);
  json_decref(asked.entries);
  return check_status();
}
