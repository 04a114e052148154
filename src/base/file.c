#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"

static int fail_by_errno(void) {
  return mx_fail("%s", strerror(errno));
}

static int write_and_flush(FILE *stream, mx_writer *write, const void *context) {
  MX_TRY(write(stream, context));
  return ferror(stream) || fflush(stream) ? fail_by_errno() : 0;
}

static int write_and_close(FILE *stream, mx_writer *write, const void *context) {
  if (!stream)
    return fail_by_errno();
  int status = write_and_flush(stream, write, context);
  return fclose(stream) && !status ? fail_by_errno() : status;
}

// A file that is being written in the folder of the one that it will replace. Where the file system
// allows, it gets its name only once it is whole, so that a killed process leaves nothing behind.
typedef struct {
  int folder, descriptor;
  char name[48];
  bool named;
} draft;

#define OPEN_FILES "/proc/self/fd/"

static int open_draft(draft *file, const char *path) {
  static atomic_uint saves;
  struct timespec now; // since processes in containers share their ids
  clock_gettime(CLOCK_REALTIME, &now);
  snprintf(file->name, sizeof file->name, "mxnet-%d-%u-%ld.tmp", getpid(), saves++, now.tv_nsec);
  char *copy = mx_strdup(path);
  MX_TRY(!copy);
  file->folder = open(dirname(copy), O_PATH | O_DIRECTORY | O_CLOEXEC);
  free(copy);
  if (file->folder < 0)
    return fail_by_errno();
  if (access(OPEN_FILES, X_OK) == 0)
    file->descriptor = openat(file->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (file->descriptor < 0) {
    file->descriptor =
        openat(file->folder, file->name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    file->named = file->descriptor >= 0;
  }
  return file->descriptor < 0 ? fail_by_errno() : 0;
}

static int name_draft(draft *file) {
  char link[sizeof OPEN_FILES + 12];
  snprintf(link, sizeof link, OPEN_FILES "%d", file->descriptor);
  file->named = linkat(AT_FDCWD, link, file->folder, file->name, AT_SYMLINK_FOLLOW) == 0;
  return file->named ? 0 : fail_by_errno();
}

// Closes the descriptor.
static int fill_draft(draft *file, mx_writer *write, const void *context) {
  FILE *stream = fdopen(file->descriptor, "wb");
  int status = stream ? write_and_flush(stream, write, context) : fail_by_errno();
  if (!status && fsync(file->descriptor))
    status = fail_by_errno();
  if (!status && !file->named)
    status = name_draft(file);
  return (stream ? fclose(stream) : close(file->descriptor)) && !status ? fail_by_errno() : status;
}

// `old` describes the file that is replaced, if there is one.
static int replace(const char *path, const struct stat *old, mx_writer *write,
                   const void *context) {
  draft file = {-1, -1};
  int status = open_draft(&file, path);
  if (!status && old)
    fchmod(file.descriptor, old->st_mode & 0777); // some file systems have no modes
  status = status || fill_draft(&file, write, context);
  if (!status && renameat(file.folder, file.name, AT_FDCWD, path))
    status = fail_by_errno();
  if (file.folder >= 0) {
    if (status && file.named)
      unlinkat(file.folder, file.name, 0);
    close(file.folder);
  }
  return status ? -1 : 0;
}

int mx_file_save(const char *path, mx_writer *write, const void *context) {
  struct stat old;
  int status;
  if (stat(path, &old)) {
    status = replace(path, NULL, write, context);
  } else if (S_ISREG(old.st_mode)) {
    char *target = realpath(path, NULL); // a link stays a link
    status = target ? replace(target, &old, write, context) : fail_by_errno();
    free(target);
  } else {
    status = write_and_close(fopen(path, "wbe"), write, context);
  }
  return status ? mx_fail_within("cannot save %s", path) : 0;
}

// Not open_memstream, which drops what it has no memory for and reports nothing.
typedef struct {
  char *bytes;
  size_t size, capacity; // which leaves room for a NUL
} collection;

static ssize_t collect(void *cookie, const char *bytes, size_t size) {
  collection *all = cookie;
  if (size > all->capacity - all->size) {
    size_t capacity = MX_MAX(all->size + size, 2 * all->capacity);
    char *larger = realloc(all->bytes, capacity + 1);
    if (!larger)
      return 0;
    all->bytes = larger;
    all->capacity = capacity;
  }
  memcpy(all->bytes + all->size, bytes, size);
  all->size += size;
  return (ssize_t)size;
}

int mx_file_collect(mx_writer *write, const void *context, char **bytes, size_t *size) {
  collection all = {mx_alloc_raw(1)};
  cookie_io_functions_t functions = {.write = collect};
  *bytes = NULL;
  if (!all.bytes || write_and_close(fopencookie(&all, "w", functions), write, context)) {
    free(all.bytes);
    return -1;
  }
  all.bytes[all.size] = '\0';
  *bytes = all.bytes;
  *size = all.size;
  return 0;
}

int mx_file_read_at(FILE *stream, uint64_t size, uint64_t offset, void *to, size_t bytes) {
  if (offset > size || bytes > size - offset)
    return mx_fail("%zu bytes are needed at offset %" PRIu64 ", but it ends at %" PRIu64, bytes,
                   offset, size);
  if (!bytes || (fseeko(stream, (off_t)offset, SEEK_SET) == 0 && fread(to, bytes, 1, stream)))
    return 0;
  return feof(stream) ? mx_fail("it was cut short while it was read") : fail_by_errno();
}
