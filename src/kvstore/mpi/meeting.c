#include "kvstore/mpi/meeting.h"

#include <stdio.h>
#include <string.h>

#include "array/array_file.h"
#include "base/table.h"

typedef struct {
  uint64_t hash, length;
} digest;

static digest digest_of(const char *text) {
  digest made = {0};
  for (; text[made.length]; made.length++)
    made.hash = mx_hash_mix(made.hash, (unsigned char)text[made.length]);
  return made;
}

// A copy of the `size` bytes of the worker `root`, followed by a NUL.
static char *broadcast_bytes(mx_builder *b, const void *bytes, size_t size, int root) {
  char *copy = b->failed ? NULL : mx_builder_alloc(b, size + 1, 1);
  if (!copy)
    return NULL;
  if (bytes && root == mx_world.rank)
    memcpy(copy, bytes, size);
  int status = MX_MPI_AWAIT(MPI_Ibcast_c, copy, (MPI_Count)size, MPI_BYTE, root, mx_world.comm);
  return mx_builder_check(b, status) ? copy : NULL;
}

// Each worker's item of `size` bytes.
static void *gather_items(mx_builder *b, const void *item, int size) {
  char *all = b->failed ? NULL : mx_builder_alloc(b, mx_world.size, size);
  if (!all)
    return NULL;
  memcpy(all + (size_t)mx_world.rank * size, item, size);
  int status =
      MX_MPI_AWAIT(MPI_Iallgather_c, MPI_IN_PLACE, 0, MPI_BYTE, all, size, MPI_BYTE, mx_world.comm);
  return mx_builder_check(b, status) ? all : NULL;
}

static void explain_difference(mx_builder *b, const char *text, digest mine) {
  const digest *all = gather_items(b, &mine, sizeof mine);
  if (!all)
    return;
  int other = 1;
  while (other < mx_world.size - 1 && all[other].hash == all[0].hash)
    other++;
  const char *first = broadcast_bytes(b, text, all[0].length, 0);
  const char *second = broadcast_bytes(b, text, all[other].length, other);
  if (!first || !second)
    return;
  size_t line = 0;
  for (size_t i = 0; first[i] && first[i] == second[i]; i++)
    line = first[i] == '\n' ? i + 1 : line;
  first += line;
  second += line;
  mx_builder_fail(b,
                  "the workers are out of step: rank 0 %.*s, but rank %d %.*s. All must make the "
                  "same calls, and so need the same model and the same number of batches",
                  (int)strcspn(first, "\n"), first, other, (int)strcspn(second, "\n"), second);
}

void mx_meet(mx_builder *b, const char *text, uint64_t flags[MX_MEETING_FLAGS]) {
  if (b->failed)
    return;
  // A bit that is set in both the hashes and their complements is one in which two hashes differ.
  static uint64_t words[2 + MX_MEETING_FLAGS];
  digest mine = digest_of(text);
  words[0] = mine.hash;
  words[1] = ~mine.hash;
  for (int i = 0; i < MX_MEETING_FLAGS; i++)
    words[2 + i] = flags ? flags[i] : 0;
  mx_world.meetings++;
  if (!mx_builder_check(b, MX_MPI_AWAIT(MPI_Iallreduce_c, MPI_IN_PLACE, words, MX_COUNT(words),
                                        MPI_UINT64_T, MPI_BOR, mx_world.comm)))
    return;
  if (words[0] & words[1])
    explain_difference(b, text, mine);
  else if (flags)
    memcpy(flags, words + 2, MX_MEETING_FLAGS * sizeof *flags);
}

void mx_meet_with_error(void) {
  char error[1024], text[sizeof error + 16];
  snprintf(error, sizeof error, "%s", mx_error_message());
  snprintf(text, sizeof text, "has failed (%s)", error);
  mx_builder b = {.failed = mx_world.broken};
  mx_meet(&b, text, NULL);
  mx_world_close_builder(&b);
  mx_error_set("%s", error);
}

static mx_array *decode(mx_builder *b, const char *bytes, size_t size) {
  mx_array *array = NULL;
  bool decoded = !b->failed && mx_builder_check(b, mx_array_decode(bytes, size, &array));
  return decoded && mx_builder_hold(b, array) ? array : &mx_placeholder;
}

static mx_array *share_first_sparse(mx_builder *b, const mx_array *array) {
  char *bytes = NULL;
  size_t size = 0;
  if (mx_world.rank == 0 && !mx_builder_check(b, mx_array_encode(array, false, &bytes, &size)))
    mx_world_break();
  const char *told = broadcast_bytes(b, &size, sizeof size, 0);
  if (told)
    memcpy(&size, told, sizeof size);
  mx_array *first = decode(b, broadcast_bytes(b, bytes, size, 0), size);
  free(bytes);
  return first;
}

mx_array *mx_share_first(mx_builder *b, mx_array *array) {
  if (b->failed)
    return &mx_placeholder;
  if (array->stype != MX_DENSE)
    return share_first_sparse(b, array);
  mx_array *host =
      mx_builder_hold(b, mx_world.rank == 0 ? mx_array_on_host(array)
                                            : mx_array_new(&array->shape, array->dtype, MX_HOST));
  if (!host)
    return &mx_placeholder;
  mx_builder_check(b, MX_MPI_AWAIT(MPI_Ibcast_c, host->data, (MPI_Count)mx_array_bytes(host),
                                   MPI_BYTE, 0, mx_world.comm));
  return host;
}

static mx_arrays gather_encoded(mx_builder *b, const char *bytes, MPI_Count size) {
  const MPI_Count *sizes = gather_items(b, &size, sizeof size);
  MPI_Aint *starts = mx_builder_alloc(b, mx_world.size + 1, sizeof *starts);
  if (!sizes || !starts)
    return (mx_arrays){0};
  for (int rank = 0; rank < mx_world.size; rank++)
    starts[rank + 1] = starts[rank] + sizes[rank];
  char *all = mx_builder_alloc(b, starts[mx_world.size], 1);
  if (!all)
    return (mx_arrays){0};
  memcpy(all + starts[mx_world.rank], bytes, size);
  mx_builder_check(b, MX_MPI_AWAIT(MPI_Iallgatherv_c, MPI_IN_PLACE, 0, MPI_BYTE, all, sizes, starts,
                                   MPI_BYTE, mx_world.comm));
  mx_arrays arrays = mx_builder_list(b, mx_world.size, NULL);
  for (int rank = 0; rank < arrays.count; rank++)
    arrays.items[rank] = decode(b, all + starts[rank], sizes[rank]);
  return arrays;
}

mx_arrays mx_share_all(mx_builder *b, const mx_array *array, int64_t *sent) {
  char *bytes = NULL;
  size_t size = 0;
  if (b->failed || !mx_builder_check(b, mx_array_encode(array, false, &bytes, &size)))
    return (mx_arrays){0};
  mx_arrays arrays = gather_encoded(b, bytes, (MPI_Count)size);
  free(bytes);
  *sent += (int64_t)size;
  return arrays;
}
