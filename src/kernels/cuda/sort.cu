// A merge sort: tiles by a bitonic network in shared memory, then pairs of runs along their merge
// paths. Both drop what cannot be among the first `count`, so a short selection costs little.
#include "kernels/cuda/sort_job.h"

// Entries are ordered by key and then by position, so no two are equal and any sort is stable.
template <class Word> struct alignas(2 * sizeof(Word)) sort_entry {
  Word position, key;
  bool operator<(sort_entry other) const {
    if constexpr (sizeof(Word) == 4)
      return ((uint64_t)key << 32 | position) < ((uint64_t)other.key << 32 | other.position);
    else
      return key < other.key || (key == other.key && position < other.position);
  }
};

// Keys order as their elements do, with the two zeros equal and every NaN last.
template <class Word, class T> Word key_of(T element) {
  constexpr Word sign = (Word)1 << (8 * sizeof(Word) - 1);
  wide<T> x = widen(element);
  if constexpr (is_integer<T>) {
    return (Word)x ^ sign;
  } else {
    Word bits = sizeof(Word) == 4 ? (Word)__float_as_uint(x) : (Word)__double_as_longlong(x);
    return x != x ? ~(Word)0 : x == 0 ? sign : bits & sign ? ~bits : bits | sign;
  }
}

// The entries that are kept of `run` elements from position `first` on.
inline int64_t kept_of(const mx_sort_job &job, int64_t first, int64_t run) {
  return MX_MAX(MX_MIN(MX_MIN(job.count, run), job.lines.length - first), 0);
}

// Where the entries of one run go.
template <class Entry> struct run_writer {
  Entry *entries;
  int64_t *positions, inner;

  run_writer(const mx_sort_job &job, int64_t line, int64_t run)
      : entries(nullptr), positions(nullptr), inner(job.lines.inner) {
    mx_lines ranked = {job.lines.outer, job.count, inner};
    if (job.runs > 1)
      entries = (Entry *)job.to + line * job.room + run * MX_MIN(job.count, job.run);
    else
      positions = job.positions + (inner > 1 ? mx_lines_start(&ranked, line) : line * job.count);
  }
  void put(int64_t rank, Entry entry) const {
    if (entries)
      entries[rank] = entry;
    else
      positions[rank * inner] = entry.position;
  }
};

template <class Entry> void put_in_order(Entry &low, Entry &high) {
  Entry a = low, b = high;
  if (b < a) {
    low = b;
    high = a;
  }
}

inline int bits_for(int64_t count) {
  int bits = 0;
  while ((int64_t)1 << bits < count)
    bits++;
  return bits;
}

// Orders the start of each run of the tile. Sizes are powers of two, given by their exponents.
template <class Entry> void sort_runs(Entry *tile, int size, int run_bits, int wanted_bits) {
  for (int bits = 0; bits < run_bits; bits++) {
    int pairs = size >> (bits + 1), kept_bits = MX_MIN(bits, wanted_bits), kept = 1 << kept_bits;
    // Against its neighbour reversed, a sorted run takes the lesser half, and both are bitonic.
    for (int i = threadIdx.x; i < pairs * kept; i += blockDim.x) {
      Entry *pair = tile + (i >> kept_bits << (bits + 1));
      int k = i & (kept - 1);
      put_in_order(pair[k], pair[(1 << bits) + kept - 1 - k]);
    }
    __syncthreads();
    int swap_bits = MX_MIN(bits + 1, wanted_bits) - 1;
    for (int stride = kept / 2; stride > 0; stride /= 2) {
      for (int i = threadIdx.x; i < pairs << swap_bits; i += blockDim.x) {
        int k = i & ((1 << swap_bits) - 1);
        Entry *low = tile + (i >> swap_bits << (bits + 1)) + 2 * k - (k & (stride - 1));
        put_in_order(low[0], low[stride]);
      }
      __syncthreads();
    }
  }
}

template <class T, class Word>
__global__ void __launch_bounds__(MX_SORT_THREADS) sort_tiles(JOB(mx_sort_job)) {
  using Entry = sort_entry<Word>;
  __shared__ Entry tile[MX_SORT_TILE];
  int run_bits = bits_for(job.run), beside = job.tile >> run_bits;
  int wanted_bits = bits_for(MX_MIN(job.count, job.run));
  int64_t total = mx_lines_count(&job.lines) * job.runs, inner = job.lines.inner;
  Word flip = job.descending ? ~(Word)0 : 0;
  for (int64_t first = (int64_t)blockIdx.x * beside; first < total;
       first += (int64_t)gridDim.x * beside) {
    // A tile holds whole lines, or else one run. Neighbouring threads take neighbouring elements.
    int64_t first_line = first / job.runs, run = first % job.runs;
    auto each_slot = [&](auto visit) {
      for (int i = threadIdx.x; i < job.tile; i += blockDim.x) {
        int row = inner > 1 ? i % beside : i >> run_bits;
        int k = inner > 1 ? i / beside : i & ((1 << run_bits) - 1);
        visit(tile[(row << run_bits) + k], first + row < total, first_line + row, k);
      }
      __syncthreads();
    };
    each_slot([&](Entry &slot, bool real, int64_t line, int k) {
      int64_t position = run * job.run + k;
      int64_t start = inner > 1 ? mx_lines_start(&job.lines, line) : line * job.lines.length;
      slot = {~(Word)0, ~(Word)0};
      if (real && position < job.lines.length)
        slot = {(Word)position,
                key_of<Word>(((const T *)job.from)[start + position * inner]) ^ flip};
    });
    sort_runs(tile, job.tile, run_bits, wanted_bits);
    each_slot([&](Entry &slot, bool real, int64_t line, int k) {
      if (real && k < kept_of(job, run * job.run, job.run))
        run_writer<Entry>(job, line, run).put(k, slot);
    });
  }
}

// How many of the first `taken` entries of the merger of two sorted lists come from `a`.
template <class Entry, class Size>
Size taken_from_first(const Entry *a, Size a_size, const Entry *b, Size b_size, Size taken) {
  Size low = MX_MAX(taken - b_size, 0), high = MX_MIN(taken, a_size);
  while (low < high) {
    Size middle = (low + high) / 2;
    if (a[middle] < b[taken - 1 - middle])
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// Merges the sorted lists [0, middle) and [middle, size) in place.
template <class Entry> void merge_chunk(Entry *chunk, int middle, int size) {
  int first = MX_MIN((int)threadIdx.x * MX_MERGE_EACH, size);
  int left = taken_from_first(chunk, middle, chunk + middle, size - middle, first);
  int right = middle + first - left;
  Entry merged[MX_MERGE_EACH];
#pragma unroll
  for (int k = 0; k < MX_MERGE_EACH; k++)
    if (first + k < size) {
      bool take_left = right == size || (left < middle && chunk[left] < chunk[right]);
      merged[k] = chunk[take_left ? left++ : right++];
    }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < MX_MERGE_EACH; k++)
    if (first + k < size)
      chunk[first + k] = merged[k];
  __syncthreads();
}

template <class Word>
__global__ void __launch_bounds__(MX_MERGE_THREADS) merge_runs(JOB(mx_sort_job)) {
  using Entry = sort_entry<Word>;
  __shared__ Entry chunk[MX_MERGE_CHUNK];
  __shared__ int64_t from_a[2]; // before the chunk's start, and before its end
  int64_t chunks = mx_merge_chunks(&job), half = job.run / 2;
  for (int64_t task = blockIdx.x; task < mx_lines_count(&job.lines) * job.runs * chunks;
       task += gridDim.x) {
    int64_t line = task / chunks / job.runs, run = task / chunks % job.runs;
    int64_t begin = task % chunks * MX_MERGE_CHUNK;
    int64_t end = MX_MIN(begin + MX_MERGE_CHUNK, kept_of(job, run * job.run, job.run));
    if (begin >= end) // for the whole block
      continue;
    int64_t a_size = kept_of(job, run * job.run, half);
    int64_t b_size = kept_of(job, run * job.run + half, half);
    const Entry *a = (const Entry *)job.from + line * job.room + 2 * run * MX_MIN(job.count, half);
    const Entry *b = a + a_size;
    if (threadIdx.x < 2)
      from_a[threadIdx.x] = taken_from_first(a, a_size, b, b_size, threadIdx.x ? end : begin);
    __syncthreads();
    int size = end - begin, middle = from_a[1] - from_a[0];
    for (int i = threadIdx.x; i < size; i += blockDim.x)
      chunk[i] = i < middle ? a[from_a[0] + i] : b[begin - from_a[0] + i - middle];
    __syncthreads();
    merge_chunk(chunk, middle, size);
    run_writer<Entry> writer(job, line, run);
    for (int i = threadIdx.x; i < size; i += blockDim.x)
      writer.put(begin + i, chunk[i]);
  }
}
