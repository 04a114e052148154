// Asynchronous stores. Each key lives on one worker, where a thread applies the pushes of all as
// they come, and answers pulls. A call sends one request to each owner that it concerns and waits
// for the replies, so nothing is under way between calls, and an updater's error reaches the
// pusher.
//
// A request is a row of items, each a header and perhaps an array. A reply has an item for each
// pull, or ends with an item that holds an error's text.
#include <errno.h>
#include <omp.h>
#include <pthread.h>
#include <string.h>

#include "array/array_file.h"
#include "base/file.h"
#include "base/lock.h"
#include "kvstore/compression.h"
#include "kvstore/mpi/channel.h"

#define LONGEST_SERVING_NAP 1e-3

enum { REQUEST_TAG, REPLY_TAG };
typedef enum { PUSH, PUSH_SIGNS, PULL, VALUE, ERROR } verb;

typedef struct {
  int32_t verb, entry, dtype; // the dtype and the threshold are those of PUSH_SIGNS
  int32_t place;              // of a pull in its call
  double threshold;
  uint64_t bytes; // of what follows
} header;

typedef struct {
  pthread_t server;
  atomic_bool stopping;
  MX_LIST(mx_store_entry *) entries; // by their numbers; under mx_lock
  size_t *loads;                     // the bytes that each worker stores
} shards;

typedef struct {
  char *bytes;
  size_t size;
} message;

static int write_item(FILE *stream, header head, const mx_array *array) {
  message encoded = {0};
  MX_TRY(array && mx_array_encode(array, array->stype == MX_DENSE, &encoded.bytes, &encoded.size));
  head.bytes = encoded.size;
  fwrite(&head, sizeof head, 1, stream);
  if (array)
    fwrite(encoded.bytes, 1, encoded.size, stream);
  free(encoded.bytes);
  return 0;
}

// Moves past the next item, and gives its array or NULL.
static mx_array *read_item(mx_builder *b, message *rest, header *head) {
  memcpy(head, rest->bytes, sizeof *head);
  const char *body = rest->bytes + sizeof *head;
  rest->bytes += sizeof *head + head->bytes;
  rest->size -= sizeof *head + head->bytes;
  mx_array *array = NULL;
  if (head->verb == ERROR)
    mx_builder_fail(b, "%.*s", (int)head->bytes, body);
  else if (head->bytes && mx_builder_check(b, mx_array_decode(body, head->bytes, &array)))
    return mx_builder_hold(b, array);
  return NULL;
}

// Starts to receive a message that a probe has found, into memory that the builder holds.
static message receive(mx_builder *b, MPI_Message *found, const MPI_Status *status,
                       MPI_Request *request) {
  MPI_Count size = 0;
  char *bytes =
      MX_MPI(MPI_Get_count_c, status, MPI_BYTE, &size) ? NULL : mx_builder_alloc(b, size, 1);
  if (!mx_builder_check(b, !bytes || MX_MPI(MPI_Imrecv_c, bytes, size, MPI_BYTE, found, request)))
    mx_world_break();
  return (message){bytes, size};
}

// ---- The owner's side

static mx_array *unpack_signs(mx_builder *b, const mx_store_entry *entry, const mx_array *packed,
                              const header *head) {
  mx_array *signs = mx_builder_hold(b, mx_array_new(&entry->shape, MX_INT32, MX_HOST));
  if (!signs || mx_array_zero(signs))
    return &mx_placeholder;
  mx_compression_tally(signs->data, packed->data, mx_array_size(signs));
  return mx_compression_expand(b, signs, head->dtype, head->threshold);
}

static void serve_item(mx_builder *b, mx_channel *channel, message *rest, FILE *reply) {
  const shards *self = channel->state;
  header head;
  mx_array *array = read_item(b, rest, &head);
  mx_lock();
  mx_store_entry *entry = self->entries.items[head.entry];
  mx_unlock();
  if (b->failed)
    return;
  if (head.verb == PULL) {
    const mx_array *value = mx_shelf_fetch(b, entry, array);
    mx_builder_check(b,
                     b->failed || write_item(reply, (header){VALUE, .place = head.place}, value));
  } else if (!channel->shelf->updater) {
    mx_builder_fail(b, "a dist_async store needs an optimizer or an updater before a push");
  } else if (array) {
    mx_shelf_apply(b, channel->shelf, entry,
                   head.verb == PUSH ? array : unpack_signs(b, entry, array, &head), false);
  }
}

typedef struct {
  mx_channel *channel;
  message request;
} errand;

static int write_reply(FILE *stream, const void *context) {
  const errand *job = context;
  mx_builder b = mx_unrecorded_builder();
  for (message rest = job->request; rest.size && !b.failed; mx_builder_rewind(&b, 0, NULL, 0))
    serve_item(&b, job->channel, &rest, stream);
  if (mx_builder_close(&b)) {
    mx_error_wrap("on rank %d", mx_world.rank);
    fwrite(&(header){ERROR, .bytes = strlen(mx_error_message())}, sizeof(header), 1, stream);
    fputs(mx_error_message(), stream);
  }
  return 0;
}

// It has no limit of its own: if the asker has died, the other workers' waits run out.
static int complete(MPI_Request *request) {
  int done = 0;
  for (mx_pacer pacer = mx_pacer_start(); !mx_world.broken;
       mx_pacer_pause(&pacer, LONGEST_SERVING_NAP))
    if (MX_MPI(MPI_Test, request, &done, MPI_STATUS_IGNORE) == 0 && done)
      return 0;
  return -1;
}

static void serve(mx_channel *channel, MPI_Message *found, const MPI_Status *status) {
  mx_builder b = {0};
  MPI_Request request;
  errand job = {channel, receive(&b, found, status, &request)};
  message reply = {0};
  if (mx_builder_check(&b, b.failed || complete(&request) ||
                               mx_file_collect(write_reply, &job, &reply.bytes, &reply.size) ||
                               MX_MPI(MPI_Isend_c, reply.bytes, (MPI_Count)reply.size, MPI_BYTE,
                                      status->MPI_SOURCE, REPLY_TAG, channel->comm, &request) ||
                               complete(&request)))
    free(reply.bytes);
  else
    mx_world_break();
  mx_world_close_builder(&b);
}

static void *run_server(void *context) {
  mx_channel *channel = context;
  const shards *self = channel->state;
  omp_set_num_threads(1); // a second team would fight the worker's own for the cores
  for (mx_pacer pacer = mx_pacer_start(); !self->stopping && !mx_world.broken;
       mx_pacer_pause(&pacer, LONGEST_SERVING_NAP)) {
    MPI_Message message_found;
    MPI_Status status;
    int found = 0;
    if (MX_MPI(MPI_Improbe, MPI_ANY_SOURCE, REQUEST_TAG, channel->comm, &found, &message_found,
               &status) == 0 &&
        found)
      serve(channel, &message_found, &status);
  }
  return NULL;
}

// ---- The asker's side

typedef struct {
  mx_channel *channel;
  mx_transfers pushes, pulls;
  int owner;
} asking;

static void write_push(mx_builder *b, FILE *stream, const mx_shelf *shelf,
                       const mx_transfer *push) {
  mx_array *sum = mx_shelf_sum(b, shelf, push->arrays);
  header head = {shelf->threshold ? PUSH_SIGNS : PUSH, push->entry->number, sum->dtype,
                 .threshold = shelf->threshold};
  if (shelf->threshold)
    sum = mx_compression_pack(b, mx_compression_signs(b, push->entry, 0, sum, shelf->threshold),
                              (mx_array_size(sum) + 3) / 4);
  mx_builder_check(b, b->failed || write_item(stream, head, sum));
}

static int write_request(FILE *stream, const void *context) {
  const asking *call = context;
  mx_builder b = mx_unrecorded_builder();
  for (int i = 0; i < call->pushes.count; i++)
    if (call->pushes.items[i].entry->owner == call->owner) {
      write_push(&b, stream, call->channel->shelf, &call->pushes.items[i]);
      mx_builder_rewind(&b, 0, NULL, 0);
    }
  for (int i = 0; i < call->pulls.count && !b.failed; i++) {
    const mx_store_entry *entry = call->pulls.items[i].entry;
    if (entry->owner == call->owner)
      mx_builder_check(&b, write_item(stream, (header){PULL, entry->number, .place = i},
                                      call->pulls.items[i].rows));
  }
  return mx_builder_close(&b);
}

// Sends each rank its request, unless that is empty, and collects the replies.
static void ask(mx_builder *talk, mx_channel *channel, const message *requests, message *replies) {
  MPI_Request *sends = mx_builder_alloc(talk, mx_world.size, sizeof *sends);
  int count = 0;
  for (int rank = 0; rank < mx_world.size && !talk->failed; rank++)
    if (requests[rank].size) {
      channel->peers.traffic.buckets++;
      channel->peers.traffic.bytes += (int64_t)requests[rank].size;
      mx_builder_check(talk,
                       MX_MPI(MPI_Isend_c, requests[rank].bytes, (MPI_Count)requests[rank].size,
                              MPI_BYTE, rank, REQUEST_TAG, channel->comm, &sends[count++]));
    }
  // In the order in which they come, since an owner serves no one else until its reply is taken.
  for (int i = 0; i < count && !talk->failed; i++) {
    MPI_Message found;
    MPI_Status status;
    if (!mx_builder_check(talk,
                          mx_world_wait_for_message(channel->comm, REPLY_TAG, &found, &status)))
      break;
    replies[status.MPI_SOURCE] = receive(talk, &found, &status, &mx_world.request);
    mx_builder_check(talk, talk->failed || mx_world_wait(&mx_world.request));
  }
  for (int i = 0; i < count && !talk->failed; i++)
    mx_builder_check(talk, mx_world_wait(&sends[i]));
}

static void exchange(mx_builder *b, mx_peers *peers, mx_transfers pushes, mx_transfers pulls) {
  mx_channel *channel = (mx_channel *)peers;
  if (!mx_builder_check(b, mx_world_enter(NULL)))
    return;
  mx_builder talk = {0};
  message *requests = mx_builder_alloc(&talk, mx_world.size, sizeof *requests);
  message *replies = mx_builder_alloc(&talk, mx_world.size, sizeof *replies);
  for (int rank = 0; rank < mx_world.size && !talk.failed; rank++)
    mx_builder_check(&talk, mx_file_collect(write_request, &(asking){channel, pushes, pulls, rank},
                                            &requests[rank].bytes, &requests[rank].size));
  if (!talk.failed)
    ask(&talk, channel, requests, replies);
  mx_world_leave();
  for (int rank = 0; rank < mx_world.size && !talk.failed; rank++)
    for (message rest = replies[rank]; rest.size && !b->failed;) {
      header head;
      mx_array *value = read_item(b, &rest, &head);
      if (value)
        pulls.items[head.place].value = value;
    }
  for (int rank = 0; requests && !mx_world.broken && rank < mx_world.size; rank++)
    free(requests[rank].bytes);
  mx_builder_check(b, mx_world_close_builder(&talk));
}

// A key goes to the worker that stores the fewest bytes so far.
static int assign(shards *self, mx_store_entry *entry, size_t bytes) {
  for (int rank = 0; rank < mx_world.size; rank++)
    entry->owner = self->loads[rank] < self->loads[entry->owner] ? rank : entry->owner;
  self->loads[entry->owner] += bytes;
  if (entry->owner != mx_world.rank)
    mx_store_entry_replace(entry, NULL);
  mx_lock();
  entry->number = self->entries.count;
  int status = MX_PUSH(&self->entries, entry);
  mx_unlock();
  return status ? mx_world_break() : 0;
}

static void init(mx_builder *b, mx_peers *peers, mx_args keys, mx_arrays values) {
  mx_channel *channel = (mx_channel *)peers;
  if (!mx_builder_check(b, mx_world_enter(NULL)))
    return;
  mx_builder talk = mx_unrecorded_builder();
  mx_channel_init(&talk, channel, keys, values);
  for (int i = 0; i < keys.count && !talk.failed; i++) {
    mx_store_entry *entry =
        mx_store_entries_find(&channel->shelf->entries, &keys.items[i], values.items[i]);
    mx_builder_check(&talk,
                     !entry || assign(channel->state, entry, mx_array_bytes(values.items[i])));
  }
  mx_meet(&talk, "has stored its keys", NULL); // before anyone asks for them
  mx_world_leave();
  mx_builder_check(b, mx_world_close_builder(&talk));
}

// Every worker has had all its replies by now, so the server is idle.
static void retire(mx_builder *b, mx_channel *channel) {
  (void)b;
  shards *self = channel->state;
  self->stopping = true;
  pthread_join(self->server, NULL);
  free((void *)self->entries.items);
  free(self->loads);
  free(self);
  channel->state = NULL;
}

int mx_shards_start(mx_channel *channel) {
  if (!mx_world.threaded)
    return mx_fail("it serves its keys from a thread, so MPI must be initialized with "
                   "MPI_THREAD_MULTIPLE");
  channel->peers.init = init;
  channel->peers.exchange = exchange;
  channel->retire = retire;
  shards *self = channel->state = MX_NEW(shards, 1);
  MX_TRY(!self);
  int error = (self->loads = MX_NEW(size_t, mx_world.size))
                  ? pthread_create(&self->server, NULL, run_server, channel)
                  : ENOMEM;
  if (!error)
    return 0;
  free(self->loads);
  free(self);
  return mx_fail("cannot start a thread: %s", strerror(error));
}
