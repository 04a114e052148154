// The positions of the first elements of each line in sorted order, in O(length log count) steps.
#include <math.h>
#include <string.h>

#include "base/threads.h"
#include "kernels/buckets.h"
#include "kernels/lines.h"
#include "op/kernel.h"
#include "ops/order.h"

// Entries are ordered by key and then by position, so no two are equal and any sort is stable.
typedef mx_keyed entry;

typedef struct {
  const mx_array *data;
  mx_lines lines, ranked; // of the input and of the output
  uint64_t flip;          // all ones for descending order
  int64_t *positions;
  int64_t workers;
  entry *room; // twice an output line for each worker
} ranking;

static inline bool precedes(entry a, entry b) {
  return (a.key < b.key) | ((a.key == b.key) & (a.position < b.position));
}

// Keys order as their elements do, with the two zeros equal and every NaN last.
static inline uint64_t key_of(const mx_array *data, int64_t offset) {
  const uint64_t sign = UINT64_C(1) << 63;
  if (data->dtype == MX_INT64)
    return (uint64_t)((const int64_t *)data->data)[offset] ^ sign;
  double value = data->dtype == MX_FLOAT32 ? ((const float *)data->data)[offset]
                                           : ((const double *)data->data)[offset];
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return isnan(value) ? UINT64_MAX : value == 0 ? sign : bits & sign ? ~bits : bits | sign;
}

static inline entry entry_at(const ranking *job, int64_t start, int64_t position) {
  return (entry){key_of(job->data, start + position * job->lines.inner) ^ job->flip, position};
}

// Puts `item` at or below `place`, in a heap whose root comes last in the order.
static void sift_down(entry *heap, int64_t count, int64_t place, entry item) {
  for (int64_t child; (child = 2 * place + 1) < count; place = child) {
    child += child + 1 < count && precedes(heap[child], heap[child + 1]);
    if (precedes(heap[child], item))
      break;
    heap[place] = heap[child];
  }
  heap[place] = item;
}

// Gathers the entries of a line that come first, in no order.
static void select_first(const ranking *job, int64_t start, entry *chosen) {
  int64_t count = job->ranked.length;
  for (int64_t position = 0; position < count; position++)
    chosen[position] = entry_at(job, start, position);
  if (count == job->lines.length)
    return;
  for (int64_t place = count / 2 - 1; place >= 0; place--)
    sift_down(chosen, count, place, chosen[place]);
  for (int64_t position = count; position < job->lines.length; position++) {
    entry next = entry_at(job, start, position);
    if (next.key < chosen[0].key)
      sift_down(chosen, count, 0, next);
  }
}

// Merges the sorted runs [begin, middle) and [middle, end).
static void merge(entry *to, const entry *from, int64_t begin, int64_t middle, int64_t end) {
  int64_t left = begin, right = middle;
  to += begin;
  while (left < middle && right < end) {
    bool take_right = precedes(from[right], from[left]);
    *to++ = from[take_right ? right : left];
    right += take_right;
    left += !take_right;
  }
  while (left < middle)
    *to++ = from[left++];
  while (right < end)
    *to++ = from[right++];
}

// Returns whichever of the two buffers holds the result.
static const entry *merge_sort(entry *items, entry *spare, int64_t count) {
  for (int64_t run = 1; run < count; run *= 2) {
    for (int64_t begin = 0; begin < count; begin += 2 * run)
      merge(spare, items, begin, MX_MIN(begin + run, count), MX_MIN(begin + 2 * run, count));
    entry *merged = spare;
    spare = items;
    items = merged;
  }
  return items;
}

// Deals a long line into buckets by the top bits in which its keys differ, and sorts each of those.
static const entry *bucket_sort(entry *items, entry *spare, int64_t count) {
  enum { BITS = 12, BUCKETS = 1 << BITS };
  if (count < BUCKETS)
    return merge_sort(items, spare, count);
  uint64_t differing = BUCKETS - 1;
  for (int64_t i = 1; i < count; i++)
    differing |= items[i].key ^ items[0].key;
  int shift = 64 - BITS - __builtin_clzll(differing);
  int64_t places[BUCKETS + 1];
  mx_deal(spare, items, count, shift, BITS, places);
  for (int64_t bucket = 0, begin = 0; bucket < BUCKETS; begin = places[bucket++]) {
    int64_t size = places[bucket] - begin;
    if (merge_sort(spare + begin, items + begin, size) != spare + begin)
      memcpy(spare + begin, items + begin, size * sizeof *items);
  }
  return spare;
}

static void rank_line(const ranking *job, int64_t line, entry *room) {
  int64_t count = job->ranked.length;
  select_first(job, mx_lines_start(&job->lines, line), room);
  const entry *sorted = bucket_sort(room, room + count, count);
  int64_t *positions = job->positions + mx_lines_start(&job->ranked, line);
  for (int64_t i = 0; i < count; i++)
    positions[i * job->ranked.inner] = sorted[i].position;
}

static void run_workers(void *context, int64_t begin, int64_t end) {
  const ranking *job = context;
  int64_t lines = mx_lines_count(&job->lines), share = (lines + job->workers - 1) / job->workers;
  for (int64_t line = begin * share; line < MX_MIN(end * share, lines); line++)
    rank_line(job, line, job->room + begin * 2 * job->ranked.length);
}

static int run_rank(const mx_call *call) {
  const mx_params__rank *params = call->params;
  const mx_array *data = call->in[0];
  ranking job = {data, mx_lines_along(&data->shape, (int)params->axis),
                 mx_lines_along(&call->out[0]->shape, (int)params->axis),
                 params->descending ? UINT64_MAX : 0, call->out[0]->data};
  int64_t worthwhile = mx_lines_count(&job.lines) / mx_grain_for(8 * job.lines.length);
  job.workers = MX_MAX(MX_MIN(mx_thread_count(), worthwhile), 1);
  job.room = mx_scratch(job.workers * 2 * params->count * sizeof(entry));
  if (!job.room)
    return -1;
  mx_parallel_for(job.workers, 1, run_workers, &job);
  return 0;
}

const mx_kernel mx_ref_rank = {MX_REALS | MX_ONLY(MX_INT64), .run = run_rank};
