#include "kvstore/mpi/channel.h"

#include <inttypes.h>

#include "array/sparse.h"
#include "base/file.h"

enum { DEFAULT_BUCKET_BYTES = 8 << 20 };

static mx_channel *newest;

mx_channel *mx_channel_newest(void) {
  return newest;
}

void mx_channel_describe(FILE *stream, const char *verb, const mx_arg *key, const mx_array *array) {
  bool sparse = array->stype != MX_DENSE;
  if (key->kind == MX_ARG_INT)
    fprintf(stream, "%s key %" PRId64, verb, key->whole);
  else
    fprintf(stream, "%s key '%s'", verb, key->text);
  fprintf(stream, " as %s%s%s of shape %s\n", sparse ? mx_stype_name(array->stype) : "",
          sparse ? " " : "", mx_dtype_name(array->dtype), MX_SHAPE_TEXT(&array->shape));
}

typedef struct {
  const mx_channel *channel;
  mx_args keys;
  mx_arrays values;
} new_keys;

static int describe_init(FILE *stream, const void *context) {
  const new_keys *call = context;
  for (int i = 0; i < call->keys.count; i++)
    mx_channel_describe(stream, "initializes", &call->keys.items[i], call->values.items[i]);
  fprintf(stream, "initializes no further key\nuses store %d", call->channel->number);
  return 0;
}

void mx_channel_init(mx_builder *b, mx_channel *channel, mx_args keys, mx_arrays values) {
  char *text = NULL;
  for (int i = 0; i < values.count && !b->failed; i++)
    mx_builder_check(b, mx_storage_wait(values.items[i]->storage));
  mx_arrays shared = mx_builder_list(b, values.count, NULL);
  if (b->failed ||
      !mx_builder_check(b, mx_file_collect(describe_init, &(new_keys){channel, keys, values}, &text,
                                           &(size_t){0})))
    mx_meet_with_error();
  mx_meet(b, text, NULL);
  free(text);
  for (int i = 0; i < shared.count && !b->failed; i++) {
    mx_device device = channel->shelf->home.type ? channel->shelf->home : values.items[i]->device;
    mx_array *first = mx_share_first(b, values.items[i]);
    bool placed = first->device.type == device.type && first->device.id == device.id;
    shared.items[i] =
        b->failed || placed ? first : mx_builder_hold(b, mx_array_copy_on(first, device));
  }
  mx_builder_check(b, b->failed || mx_store_entries_add(&channel->shelf->entries, keys, shared,
                                                        channel->shelf->home));
}

static int total(mx_peers *self, const char *doing, double *numbers, int count) {
  (void)self;
  MX_TRY(mx_world_enter(NULL));
  mx_builder b = {0};
  char text[256];
  snprintf(text, sizeof text, "%.200s\nsums %d numbers", doing, count);
  mx_meet(&b, text, NULL);
  double *sums = b.failed || !count ? NULL : mx_builder_alloc(&b, count, sizeof *sums);
  for (int i = 0; sums && i < count; i++)
    sums[i] = numbers[i];
  if (sums)
    mx_builder_check(&b, MX_MPI_AWAIT(MPI_Iallreduce_c, MPI_IN_PLACE, sums, count, MPI_DOUBLE,
                                      MPI_SUM, mx_world.comm));
  for (int i = 0; sums && !b.failed && i < count; i++)
    numbers[i] = sums[i];
  mx_world_leave();
  return mx_world_close_builder(&b);
}

static void refuse(mx_peers *self) {
  (void)self;
  if (!mx_world_is_joined() || mx_world.broken || mx_world_enter(NULL))
    return;
  mx_meet_with_error();
  mx_world_leave();
}

static void close_channel(mx_peers *self) {
  mx_channel *channel = (mx_channel *)self;
  bool entered = channel->shrink && mx_world_try_enter();
  mx_shelf *shelf = entered ? channel->shelf : NULL;
  if (entered) {
    channel->shrink(channel);
    channel->shelf = NULL;
  }
  channel->closed = true; // from here on another thread may free it
  if (entered)
    mx_world_leave();
  mx_release(shelf);
}

// Retires the channels that all workers have closed, or with `all` every one. The builder takes
// over their shelves, whose updaters must be released outside the world.
static void retire_channels(mx_builder *b, bool all) {
  int count = 0;
  for (const mx_channel *at = newest; at; at = at->older)
    count++;
  uint8_t *closed = b->failed || !count ? NULL : mx_builder_alloc(b, count, 1);
  if (!closed)
    return;
  int index = 0;
  for (const mx_channel *at = newest; at; at = at->older)
    closed[index++] = all || at->closed;
  mx_builder_check(b, MX_MPI_AWAIT(MPI_Iallreduce_c, MPI_IN_PLACE, closed, count, MPI_UINT8_T,
                                   MPI_MIN, mx_world.comm));
  for (mx_channel **link = &newest, *at; (at = *link) && !b->failed; closed++) {
    if (!*closed) {
      link = &at->older;
      continue;
    }
    at->retire(b, at);
    if (!mx_builder_check(b, b->failed || MX_MPI(MPI_Comm_free, &at->comm))) {
      mx_world_break();
      return;
    }
    *link = at->older;
    if (at->shelf)
      mx_builder_hold(b, at->shelf);
    at->shelf = NULL;
    if (at->closed) // or else its store still points to it, and the process is ending
      free(at);
  }
}

int mx_kvstore_leave_job(void) {
  if (!mx_world_is_joined())
    return 0;
  if (mx_world.broken)
    return mx_world_finish();
  MX_TRY(mx_world_enter(NULL));
  mx_world.patient = true;
  // Whatever the others still try together fails, and tells them why.
  for (bool together = false; !together && !mx_world.broken;) {
    mx_builder attempt = {0};
    mx_meet(&attempt, "has ended", NULL);
    together = mx_world_close_builder(&attempt) == 0;
  }
  mx_world.patient = false;
  mx_builder b = {.failed = mx_world.broken};
  retire_channels(&b, true);
  mx_builder_check(&b, mx_world_finish());
  mx_world_leave();
  return mx_world_close_builder(&b) ? mx_fail_within("KVStore: at the end of the job") : 0;
}

static void leave_and_report(void) {
  if (mx_kvstore_leave_job())
    fprintf(stderr, "libmxnet: %s\n", mx_error_message());
}

static int read_bucket_bytes(int64_t *bytes) {
  const char *text = getenv("MXNET_KVSTORE_BUCKET_BYTES");
  char *end = "";
  *bytes = text ? strtoll(text, &end, 10) : DEFAULT_BUCKET_BYTES;
  if (*bytes > 0 && !*end)
    return 0;
  return mx_fail("MXNET_KVSTORE_BUCKET_BYTES must be a positive whole number, not '%.100s'", text);
}

static mx_channel *open_channel(mx_builder *b, mx_shelf *shelf, mx_sharing sharing) {
  static const char *const types[] = {[MX_SHARE_ON_HOST] = "dist_sync",
                                      [MX_SHARE_ON_DEVICE] = "dist_device_sync",
                                      [MX_SHARE_SHARDS] = "dist_async"};
  static int opened;
  mx_channel *channel = MX_NEW(mx_channel, 1);
  if (!mx_builder_check(b, !channel || read_bucket_bytes(&channel->bucket_bytes)) || !channel) {
    mx_meet_with_error();
    free(channel);
    return NULL;
  }
  char text[128];
  snprintf(text, sizeof text, "makes a %s store\nhas buckets of %" PRId64 " bytes", types[sharing],
           channel->bucket_bytes);
  mx_meet(b, text, NULL);
  retire_channels(b, false);
  channel->peers = (mx_peers){mx_world.rank,
                              mx_world.size,
                              .total = total,
                              .refuse = refuse,
                              .find_silent = mx_world_find_silent,
                              .close = close_channel};
  channel->shelf = shelf;
  channel->sharing = sharing;
  if (b->failed || MX_MPI_AWAIT(MPI_Comm_idup, mx_world.comm, &channel->comm) ||
      (sharing == MX_SHARE_SHARDS ? mx_shards_start : mx_lockstep_start)(channel)) {
    if (!mx_world.broken)
      free(channel);
    mx_builder_check(b, -1);
    return NULL;
  }
  mx_retain(shelf);
  channel->number = ++opened;
  channel->older = newest;
  return newest = channel;
}

mx_peers *mx_peers_open(mx_shelf *shelf, mx_sharing sharing) {
  if (mx_world_enter(leave_and_report))
    return NULL;
  mx_builder b = {0};
  mx_channel *channel = open_channel(&b, shelf, sharing);
  mx_world_leave();
  mx_world_close_builder(&b);
  return channel ? &channel->peers : NULL;
}
