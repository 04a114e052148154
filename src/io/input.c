#include "io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/interrupt.h"

enum { LEAST_AHEAD = 4096, MOST_AHEAD = 1 << 18 };

int mx_input_open(mx_input *input, const char *path) {
  *input = (mx_input){.path = mx_strdup(path), .descriptor = -1, .ahead = LEAST_AHEAD};
  MX_TRY(!input->path || !(input->window = mx_alloc_raw(1)));
  input->at = input->end = input->window;
  struct stat status;
  if ((input->descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0 ||
      fstat(input->descriptor, &status))
    return mx_fail("%s", strerror(errno));
  input->size = S_ISREG(status.st_mode) ? status.st_size : -1;
  return S_ISDIR(status.st_mode) ? mx_fail("%s", strerror(EISDIR)) : 0;
}

void mx_input_close(mx_input *input) {
  if (input->path && input->descriptor >= 0)
    close(input->descriptor);
  free(input->path);
  free(input->window);
  *input = (mx_input){0};
}

// Moves the unconsumed bytes to the start of a window of at least `capacity` bytes.
static int make_room(mx_input *input, size_t capacity) {
  if (capacity > input->capacity)
    capacity = MX_MAX(capacity, input->capacity + input->capacity / 2);
  size_t kept = mx_input_ready(input);
  char *window = capacity > input->capacity ? mx_alloc_raw(capacity + 1) : input->window;
  MX_TRY(!window);
  memmove(window, input->at, kept);
  if (window != input->window) {
    free(input->window);
    input->capacity = capacity;
  }
  input->at = input->window = window;
  input->end = window + kept;
  return 0;
}

// A pipe may stay silent for ever.
static int await_bytes(const mx_input *input) {
  struct pollfd source = {input->descriptor, POLLIN};
  while (poll(&source, 1, MX_INTERRUPT_MILLISECONDS) <= 0)
    MX_TRY(mx_interrupt_check());
  return 0;
}

int mx_input_fill(mx_input *input, size_t wanted) {
  if (mx_input_ready(input) >= wanted)
    return 0;
  size_t most = wanted + input->ahead;
  MX_TRY(make_room(input, most));
  input->ahead = MX_MIN(2 * input->ahead, MOST_AHEAD);
  while (mx_input_ready(input) < wanted) {
    MX_TRY(input->size < 0 && await_bytes(input));
    size_t room = most - mx_input_ready(input);
    ssize_t count = input->size < 0 ? read(input->descriptor, input->end, room)
                                    : pread(input->descriptor, input->end, room, input->end_offset);
    if (count == 0)
      break;
    if (count < 0 && errno != EINTR)
      return mx_fail("%s", strerror(errno));
    input->end += MX_MAX(count, 0);
    input->end_offset += MX_MAX(count, 0);
  }
  return 0;
}

int mx_input_seek(mx_input *input, int64_t offset) {
  if (offset < 0)
    return mx_fail("the offset %" PRId64 " is negative", offset);
  if (offset >= mx_input_tell(input) && offset <= input->end_offset) {
    input->at = input->end - (input->end_offset - offset);
    return 0;
  }
  if (input->size < 0)
    return mx_fail("it is not a regular file, so it can be read only once and in order");
  input->at = input->end = input->window;
  input->end_offset = offset;
  input->ahead = LEAST_AHEAD;
  return 0;
}
