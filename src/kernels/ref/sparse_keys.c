// Kernels on the indices of sparse arrays. spec/ops/sparse_parts.yaml describes them.
#include <inttypes.h>
#include <string.h>

#include "base/threads.h"
#include "kernels/buckets.h"
#include "kernels/csr.h"
#include "op/kernel.h"
#include "ops/sparse_parts.h"

static int check_inside(int64_t index, int64_t size) {
  if (index >= 0 && index < size)
    return 0;
  return mx_fail("IndexError: index %" PRId64 " is outside an axis of size %" PRId64, index, size);
}

// For keys that fill much of their range. `places` may be NULL.
static int unique_by_table(const mx_call *call, int64_t size, int64_t *places) {
  const int64_t *keys = call->in[0]->data, count = mx_array_size(call->in[0]);
  uint8_t *seen = mx_scratch(size);
  int64_t *place_of = places ? mx_scratch(size * sizeof *place_of) : NULL, found = 0;
  MX_TRY(!seen || (places && !place_of));
  memset(seen, 0, size);
  for (int64_t i = 0; i < count; i++) {
    MX_TRY(check_inside(keys[i], size));
    seen[keys[i]] = 1;
  }
  for (int64_t key = 0; key < size; key++)
    found += seen[key];
  int64_t *distinct = mx_size_vector(call->out[0], found);
  MX_TRY(!distinct);
  // Every key is written, and kept only if it was seen; this has no branch to mispredict.
  for (int64_t key = 0, next = 0; next < found; next += seen[key++])
    distinct[next] = key;
  for (int64_t i = 0; places && i < found; i++)
    place_of[distinct[i]] = i;
  for (int64_t i = 0; places && i < count; i++)
    places[i] = place_of[keys[i]];
  return 0;
}

// Sorts by radix, back and forth between the two lists, and gives the one that ends up sorted.
static mx_keyed *sort_by_radix(mx_keyed *items, mx_keyed *spare, int64_t count, int64_t size) {
  enum { BITS = 8, DIGITS = 1 << BITS };
  for (int shift = 0; shift < 64 && (size - 1) >> shift; shift += BITS) {
    int64_t ends[DIGITS + 1];
    mx_deal(spare, items, count, shift, BITS, ends);
    mx_keyed *sorted = spare;
    spare = items;
    items = sorted;
  }
  return items;
}

static int unique_by_sorting(const mx_call *call, int64_t size, int64_t *places) {
  const int64_t *keys = call->in[0]->data, count = mx_array_size(call->in[0]);
  mx_keyed *items = mx_scratch(2 * count * sizeof *items);
  MX_TRY(!items);
  for (int64_t i = 0; i < count; i++) {
    MX_TRY(check_inside(keys[i], size));
    items[i] = (mx_keyed){keys[i], i};
  }
  items = sort_by_radix(items, items + count, count, size);
  int64_t found = 0;
  for (int64_t i = 0; i < count; i++) { // the distinct keys gather at the front
    if (i == 0 || items[i].key != items[found - 1].key)
      items[found++].key = items[i].key;
    if (places)
      places[items[i].position] = found - 1;
  }
  int64_t *distinct = mx_size_vector(call->out[0], found);
  for (int64_t i = 0; distinct && i < found; i++)
    distinct[i] = (int64_t)items[i].key;
  return distinct ? 0 : -1;
}

static int run_unique(const mx_call *call) {
  const mx_params__unique *params = call->params;
  int64_t count = mx_array_size(call->in[0]);
  int64_t *places = mx_size_vector(call->out[1], params->placed ? count : 0);
  if (!places || count == 0)
    return places && mx_size_vector(call->out[0], 0) ? 0 : -1;
  return (params->size / 8 < count ? unique_by_table : unique_by_sorting)(
      call, params->size, params->placed ? places : NULL);
}

const mx_kernel mx_ref_unique = {MX_ALL_DTYPES, .run = run_unique};

// Wanted keys often ascend, so each search starts with the few places after the last one's.
static void search_range(void *context, int64_t begin, int64_t end) {
  enum { NEAR = 8 };
  const mx_call *call = context;
  const int64_t *keys = call->in[0]->data, *wanted = call->in[1]->data;
  int64_t count = mx_array_size(call->in[0]), *places = call->out[0]->data, at = 0;
  for (int64_t i = begin; i < end; i++) {
    int64_t low = at > 0 && keys[at - 1] >= wanted[i] ? 0 : at;
    int64_t high = low + NEAR < count && keys[low + NEAR] >= wanted[i] ? low + NEAR : count;
    at = mx_lower_bound(keys, low, high, wanted[i]);
    places[i] = at < count && keys[at] == wanted[i] ? at : -1;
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

// Merges each pair of rows without a branch on the order, which could not be predicted. A place is
// written at each step, and stays once its column has been the smaller.
static int run_csr_union(const mx_call *call) {
  const int64_t *a_starts = call->in[0]->data, *a = call->in[1]->data;
  const int64_t *b_starts = call->in[2]->data, *b = call->in[3]->data;
  int64_t a_count = mx_array_size(call->in[1]), b_count = mx_array_size(call->in[3]);
  int64_t rows = mx_array_size(call->in[0]) - 1, found = 0;
  MX_TRY(mx_check_indptr(call->in[0], a_count) || mx_check_indptr(call->in[2], b_count));
  int64_t *starts = mx_size_vector(call->out[1], rows + 1);
  int64_t *a_places = mx_size_vector(call->out[2], a_count + b_count);
  int64_t *merged = mx_scratch((a_count + b_count + 1) * sizeof *merged);
  MX_TRY(!starts || !a_places || !merged);
  int64_t *b_places = a_places + a_count;
  starts[0] = 0;
  for (int64_t row = 0, i = 0, k = 0; row < rows; row++) {
    int64_t a_end = a_starts[row + 1], b_end = b_starts[row + 1];
    for (; i < a_end && k < b_end; found++) {
      int64_t x = a[i], y = b[k];
      merged[found] = MX_MIN(x, y);
      a_places[i] = b_places[k] = found;
      i += x <= y;
      k += y <= x;
    }
    for (; i < a_end; i++)
      merged[a_places[i] = found++] = a[i];
    for (; k < b_end; k++)
      merged[b_places[k] = found++] = b[k];
    starts[row + 1] = found;
  }
  int64_t *columns = mx_size_vector(call->out[0], found);
  MX_TRY(!columns);
  memcpy(columns, merged, found * sizeof *columns);
  return 0;
}

const mx_kernel mx_ref_csr_union = {MX_ALL_DTYPES, .run = run_csr_union};

static int run_csr_rows(const mx_call *call) {
  const int64_t *starts = call->in[0]->data, count = mx_array_size(call->out[0]);
  MX_TRY(mx_check_indptr(call->in[0], count));
  int64_t *rows = call->out[0]->data;
  for (int64_t row = 0, i = 0; i < count; row++)
    while (i < starts[row + 1])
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
