// Kernels on the indices of sparse arrays. spec/ops/sparse_parts.yaml describes them.
#include <inttypes.h>
#include <string.h>

#include "base/threads.h"
#include "kernels/csr.h"
#include "op/kernel.h"
#include "ops/sparse_parts.h"

static int check_inside(int64_t index, int64_t size) {
  if (index >= 0 && index < size)
    return 0;
  return mx_fail("IndexError: index %" PRId64 " is outside an axis of size %" PRId64, index, size);
}

// For keys that fill much of their range.
static int unique_by_table(const mx_call *call, const int64_t *keys, int64_t count, int64_t size) {
  int64_t *place_of = mx_scratch(size * sizeof *place_of), *places = call->out[1]->data, found = 0;
  MX_TRY(!place_of);
  memset(place_of, 0, size * sizeof *place_of);
  for (int64_t i = 0; i < count; i++) {
    found += !place_of[keys[i]];
    place_of[keys[i]] = 1;
  }
  int64_t *distinct = mx_size_vector(call->out[0], found);
  MX_TRY(!distinct);
  for (int64_t key = 0, next = 0; next < found; key++)
    if (place_of[key])
      distinct[place_of[key] = next++] = key;
  for (int64_t i = 0; i < count; i++)
    places[i] = place_of[keys[i]];
  return 0;
}

typedef struct {
  int64_t key, from;
} tagged;

// Sorts by radix, back and forth between the two lists, and gives the one that ends up sorted.
static tagged *sort_by_radix(tagged *items, tagged *spare, int64_t count, int64_t size) {
  enum { BITS = 8, DIGITS = 1 << BITS };
  for (int shift = 0; shift < 64 && (size - 1) >> shift; shift += BITS) {
    int64_t next[DIGITS + 1] = {0};
    for (int64_t i = 0; i < count; i++)
      next[(items[i].key >> shift) % DIGITS + 1]++;
    for (int digit = 1; digit < DIGITS; digit++)
      next[digit] += next[digit - 1];
    for (int64_t i = 0; i < count; i++)
      spare[next[(items[i].key >> shift) % DIGITS]++] = items[i];
    tagged *sorted = spare;
    spare = items;
    items = sorted;
  }
  return items;
}

// The keys of two sparse arrays, end to end, are two ascending runs, and only need merging.
static tagged *sort_keys(const int64_t *keys, int64_t count, int64_t size) {
  int64_t descents = 0, second = count;
  for (int64_t i = 1; i < count; i++)
    if (keys[i] < keys[i - 1]) {
      descents++;
      second = i;
    }
  tagged *items = mx_scratch((descents > 1 ? 2 : 1) * count * sizeof *items);
  for (int64_t i = 0, a = 0, b = second; items && i < count; i++) {
    int64_t from = descents > 1 ? i : b == count || (a < second && keys[a] <= keys[b]) ? a++ : b++;
    items[i] = (tagged){keys[from], from};
  }
  return items && descents > 1 ? sort_by_radix(items, items + count, count, size) : items;
}

static int run_unique(const mx_call *call) {
  const int64_t *keys = call->in[0]->data, count = mx_array_size(call->in[0]);
  int64_t size = ((const mx_params__unique *)call->params)->size, found = 0;
  for (int64_t i = 0; i < count; i++)
    MX_TRY(check_inside(keys[i], size));
  int64_t *places = mx_size_vector(call->out[1], count);
  if (!places || count == 0)
    return places && mx_size_vector(call->out[0], 0) ? 0 : -1;
  if (size / 8 < count)
    return unique_by_table(call, keys, count, size);
  const tagged *sorted = sort_keys(keys, count, size);
  MX_TRY(!sorted);
  for (int64_t i = 0; i < count; i++) {
    found += i == 0 || sorted[i].key != sorted[i - 1].key;
    places[sorted[i].from] = found - 1;
  }
  int64_t *distinct = mx_size_vector(call->out[0], found);
  for (int64_t i = 0; distinct && i < count; i++)
    distinct[places[i]] = keys[i];
  return distinct ? 0 : -1;
}

const mx_kernel mx_ref_unique = {MX_ALL_DTYPES, .run = run_unique};

// Wanted keys often ascend, so each search starts with the few places after the last one's.
static void search_range(void *context, int64_t begin, int64_t end) {
  enum { NEAR = 8 };
  const mx_call *call = context;
  const int64_t *keys = call->in[0]->data, *wanted = call->in[1]->data;
  int64_t count = mx_array_size(call->in[0]), *places = call->out[0]->data, at = 0;
  bool nearest = ((const mx_params__search *)call->params)->nearest;
  for (int64_t i = begin; i < end; i++) {
    int64_t low = at > 0 && keys[at - 1] >= wanted[i] ? 0 : at;
    int64_t high = low + NEAR < count && keys[low + NEAR] >= wanted[i] ? low + NEAR : count;
    at = mx_lower_bound(keys, low, high, wanted[i]);
    places[i] = nearest || (at < count && keys[at] == wanted[i]) ? at : -1;
  }
}

static int run_search(const mx_call *call) {
  const int64_t *keys = call->in[0]->data;
  bool verify = ((const mx_params__search *)call->params)->verify;
  for (int64_t i = 1; verify && i < mx_array_size(call->in[0]); i++)
    if (keys[i] <= keys[i - 1])
      return mx_fail("the list must ascend without repeats, but %" PRId64 " follows %" PRId64,
                     keys[i], keys[i - 1]);
  mx_parallel_for(mx_array_size(call->out[0]), mx_grain_for(8), search_range, (void *)call);
  return 0;
}

const mx_kernel mx_ref_search = {MX_ALL_DTYPES, .run = run_search};

static int run_csr_rows(const mx_call *call) {
  const int64_t *starts = call->in[0]->data, count = mx_array_size(call->out[0]);
  MX_TRY(mx_check_indptr(call->in[0], count));
  int64_t *rows = call->out[0]->data, last = mx_array_size(call->in[0]) - 1;
  for (int64_t row = 0, i = 0; row <= last; row++)
    while (i < (row < last ? starts[row + 1] : count))
      rows[i++] = row;
  return 0;
}

const mx_kernel mx_ref_csr_rows = {MX_ALL_DTYPES, .run = run_csr_rows};

// Counts the chosen values of each row into `ends`, and lists them if there is room in `places`.
// It looks only at the chosen rows, so a batch costs the same from any size of data set.
static int select_values(const mx_call *call, int64_t *ends, int64_t *places) {
  const mx_params__csr_select *params = call->params;
  const int64_t *starts = call->in[0]->data, *columns = call->in[1]->data,
                *rows = call->in[2]->data;
  int64_t chosen = 0;
  for (int64_t k = 0, count = mx_array_size(call->in[2]); k < count; k++) {
    MX_TRY(check_inside(rows[k], mx_array_size(call->in[0]) - 1));
    int64_t end = MX_MIN(starts[rows[k] + 1], mx_array_size(call->in[1]));
    for (int64_t i = MX_MAX(starts[rows[k]], 0); i < end; i++) {
      bool inside = (uint64_t)columns[i] - params->begin < (uint64_t)params->count;
      if (inside && places)
        places[chosen] = i;
      chosen += inside;
    }
    ends[k] = chosen;
  }
  return 0;
}

static int run_csr_select(const mx_call *call) {
  int64_t rows = mx_array_size(call->in[2]), *starts = mx_size_vector(call->out[1], rows + 1);
  MX_TRY(!starts || select_values(call, starts + 1, NULL));
  starts[0] = 0;
  int64_t *places = mx_size_vector(call->out[0], starts[rows]);
  return places ? select_values(call, starts + 1, places) : -1;
}

const mx_kernel mx_ref_csr_select = {MX_ALL_DTYPES, .run = run_csr_select};
