// Saves over older files, and at the Nth call to the file system, for every N, either fails that
// call or kills the process. Each file must be wholly old or wholly new, with nothing beside it.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "array/npy.h"
#include "folder.h"
#include "jobs.h"

static int calls, fatal_call; // 0 for none
static bool kills, lacks_unnamed_files;

static bool fails(void) {
  if (++calls != fatal_call)
    return false;
  if (kills)
    raise(SIGKILL);
  errno = ENOSPC;
  return true;
}

static ssize_t write_part(void *descriptor, const char *bytes, size_t size) {
  return fails() ? 0 : write(*(int *)descriptor, bytes, size);
}

static int close_file(void *descriptor) {
  return close(*(int *)descriptor) || fails() ? -1 : 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(openat) __real_openat;
__typeof__(fdopen) __real_fdopen;
__typeof__(linkat) __real_linkat;
__typeof__(renameat) __real_renameat;

int __wrap_openat(int at, const char *path, int flags, int mode) {
  if (lacks_unnamed_files && (flags & O_TMPFILE) == O_TMPFILE) {
    errno = EOPNOTSUPP;
    return -1;
  }
  return fails() ? -1 : __real_openat(at, path, flags, mode);
}

// The C library's own calls of write() are out of the linker's reach.
FILE *__wrap_fdopen(int descriptor, const char *mode) {
  static int cookie;
  static char buffer[128];
  if (mode[0] == 'r') // gcov's, which would lose the counts of earlier tests
    return __real_fdopen(descriptor, mode);
  cookie = descriptor;
  FILE *stream =
      fopencookie(&cookie, mode, (cookie_io_functions_t){NULL, write_part, NULL, close_file});
  REQUIRE(stream && setvbuf(stream, buffer, _IOFBF, sizeof buffer) == 0);
  return stream;
}

int __wrap_fsync(int descriptor) {
  return fails() || descriptor < 0 ? -1 : 0;
}

int __wrap_linkat(int from_at, const char *from, int to_at, const char *to, int flags) {
  return fails() ? -1 : __real_linkat(from_at, from, to_at, to, flags);
}

int __wrap_renameat(int from_at, const char *from, int to_at, const char *to) {
  return fails() ? -1 : __real_renameat(from_at, from, to_at, to);
}
// NOLINTEND(bugprone-reserved-identifier)

static SymbolHandle network;
static NDArrayHandle values[VARIABLES];
static training trainer;

static int save_arrays(const char *path) {
  return MXNDArraySave(path, PARAMS, values + FILTERS, param_names);
}

static int save_npy(const char *path) {
  return mx_npy_save(path, values[DATA]);
}

static int save_symbol(const char *path) {
  return MXSymbolSaveToFile(network, path);
}

static int save_states(const char *path) {
  return MXTrainOptimizerSaveStates(trainer.optimizer, path);
}

static int save_checkpoint(const char *path) {
  (void)path;
  return MXTrainModelSave(trainer.model, "net", 1);
}

enum { MOST_FILES = 2 };
static const struct job {
  int (*save)(const char *path);
  const char *paths[MOST_FILES];
} jobs[] = {
    {save_arrays, {"saved.params"}},
    {save_arrays, {"saved.npz"}},
    {save_arrays, {"saved.safetensors"}},
    {save_npy, {"saved.npy"}},
    {save_symbol, {"saved.json"}},
    {save_states, {"saved.states"}},
    {save_checkpoint, {"net-0001.params", "net-symbol.json"}},
};

typedef struct {
  char *bytes;
  int size;
} content;
static const content old = {"old", 3};

static bool has_content(const char *path, content wanted) {
  content found;
  found.bytes = read_file(path, &found.size);
  bool same = found.size == wanted.size && memcmp(found.bytes, wanted.bytes, found.size) == 0;
  free(found.bytes);
  return same;
}

static int save(const struct job *job, int call) {
  for (int i = 0; i < MOST_FILES && job->paths[i]; i++) {
    unlink(job->paths[i]); // some file systems wait for the disk when a file is emptied
    FILE *stream = fopen(job->paths[i], "w");
    REQUIRE(stream && fputs(old.bytes, stream) >= 0 && fclose(stream) == 0);
  }
  calls = 0;
  fatal_call = call;
  return job->save(job->paths[0]);
}

// Gives how many of the files are still old.
static int check_whole(const struct job *job, const content *fresh) {
  int count = 0;
  for (int i = 0; i < MOST_FILES && job->paths[i]; i++) {
    bool is_old = has_content(job->paths[i], old);
    CHECK(is_old || has_content(job->paths[i], fresh[i]));
    count += is_old;
  }
  return count;
}

static void fail_call(const struct job *job, int call, const content *fresh) {
  int descriptor = next_descriptor();
  int status = save(job, call); // without an unnamed file, it goes on with a named one
  CHECK((check_whole(job, fresh) > 0) == (status != 0));
  CHECK(!status ||
        (strstr(MXGetLastError(), "cannot save ") && strstr(MXGetLastError(), strerror(ENOSPC))));
  CHECK(remove_files("*.tmp") == 0 && next_descriptor() == descriptor);
  CHECK(save(job, 0) == 0 && check_whole(job, fresh) == 0);
}

// Gives the number of drafts that are left.
static size_t kill_at_call(const struct job *job, int call, const content *fresh) {
  pid_t child = fork();
  if (child == 0) {
    kills = true;
    _exit(save(job, call));
  }
  int status;
  CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
  CHECK(check_whole(job, fresh) > 0);
  return remove_files("*.tmp");
}

static bool has_unnamed_files(void) {
  int descriptor = open(".", O_TMPFILE | O_WRONLY, 0600);
  return descriptor >= 0 && close(descriptor) == 0 && !lacks_unnamed_files;
}

static void spoil_each_call(const struct job *job) {
  MUST(save(job, 0));
  int count = calls;
  size_t files = 0, drafts = 0;
  content fresh[MOST_FILES] = {0};
  for (; files < MOST_FILES && job->paths[files]; files++)
    fresh[files].bytes = read_file(job->paths[files], &fresh[files].size);
  for (int call = 1; call <= count; call++) {
    fail_call(job, call, fresh);
    drafts += kill_at_call(job, call, fresh);
  }
  // A whole draft has a name only while it is closed and renamed.
  CHECK(!has_unnamed_files() || drafts == 2 * files);
  printf("%s: %d calls\n", job->paths[0], count);
  for (size_t i = 0; i < files; i++)
    free(fresh[i].bytes);
}

int main(void) {
  enter_folder();
  make_batch(values, 2, 5);
  make_params(values);
  MUST(build_network(&network) || make_training(network, values, "cpu(0)", &trainer) ||
       fit(&trainer, values, "1"));
  for (int i = 0; i < MX_COUNT(jobs); i++)
    spoil_each_call(&jobs[i]);
  lacks_unnamed_files = true; // as NFS does
  spoil_each_call(&jobs[0]);
  free_owned();
  remove_folder();
  return check_status();
}
