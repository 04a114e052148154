// Reading and writing at indices. A Word is an element, or several of a row that move as one.
#include "kernels/cuda/index_job.h"

using uint128_t = lanes<uint32_t, 4>;

inline int64_t index_at(const mx_index_list &index, int64_t i) {
  switch (index.dtype) {
  case MX_INT64:
    return ((const int64 *)index.data)[i];
  case MX_INT32:
    return ((const int32 *)index.data)[i];
  case MX_FLOAT32:
    return mx_index_from_real(((const float32 *)index.data)[i]);
  case MX_FLOAT64:
    return mx_index_from_real(((const float64 *)index.data)[i]);
  case MX_FLOAT16:
    return mx_index_from_real(widen(((const float16 *)index.data)[i]));
  case MX_BFLOAT16:
    return mx_index_from_real(widen(((const bfloat16 *)index.data)[i]));
  case MX_INT8:
    return ((const int8 *)index.data)[i];
  default:
    return ((const uint8 *)index.data)[i];
  }
}

// Division is several times faster in 32 bits.
inline int64_t quotient(int64_t a, int64_t b) {
  return b == 1 ? a : (a | b) >> 32 ? a / b : (uint32_t)a / (uint32_t)b;
}

// The offset in (outer, size, inner) at which element `i` of (outer, count, inner) aims, and the
// number of the index that it goes by.
struct aim {
  int64_t offset, number;
};

inline aim aim_of(const mx_index_job &job, int64_t i, int64_t inner) {
  const mx_indexed &at = job.at;
  int64_t rows = quotient(i, inner), column = i - rows * inner;
  int64_t slice = at.outer == 1 ? 0 : quotient(rows, at.count), row = rows - slice * at.count;
  int64_t number = slice * at.outer_stride + (at.whole_rows ? row : row * inner + column);
  int64_t position = mx_index_within(index_at(job.index, number), at.size, at.bounds);
  return {(slice * at.size + position) * inner + column, number};
}

inline int64_t size_of_part(const mx_indexed &at) {
  return at.outer * at.count * at.inner;
}

template <class Word> __global__ void gather(JOB(mx_index_job)) {
  FOR_EACH(i, size_of_part(job.at)) {
    ((Word *)job.at.part)[i] = ((const Word *)job.at.whole)[aim_of(job, i, job.at.inner).offset];
  }
}

// `whole` is of the wide type. Floats that aim at one place are added in no fixed order.
template <class T> __global__ void scatter_add(JOB(mx_index_job)) {
  FOR_EACH(i, size_of_part(job.at)) {
    wide<T> *total = (wide<T> *)job.at.whole + aim_of(job, i, job.at.inner).offset;
    wide<T> term = widen(((const T *)job.at.part)[i]);
    if constexpr (is_integer<T>)
      atomicAdd((unsigned long long *)total, (unsigned long long)term);
    else
      atomicAdd(total, term);
  }
}

template <class T> __global__ void narrow(JOB(mx_narrowing_job)) {
  FOR_EACH(i, job.count) {
    ((T *)job.output)[i] = convert<T>(((const wide<T> *)job.totals)[i]);
  }
}

// Two indices clash if they have the same place.
inline int64_t place_of(const mx_index_job &job, int64_t number) {
  return aim_of(job, number, job.at.whole_rows ? 1 : job.at.inner).offset;
}

// The slot for the place of an index. `look` gives a slot's content. The table is at most half
// full, and a slot that is taken stays with one place, so the search ends.
template <class Look>
unsigned long long *find_slot(const mx_index_job &job, int64_t number, Look look) {
  int64_t place = place_of(job, number);
  uint64_t last = ((uint64_t)1 << job.table_bits) - 1;
  for (uint64_t k = place * 0x9E3779B97F4A7C15U >> (64 - job.table_bits);; k = (k + 1) & last) {
    int64_t holder = (int64_t)look(job.table + k) - 1;
    if (holder < 0 || holder == number || place_of(job, holder) == place)
      return job.table + k;
  }
}

__global__ void claim_places(JOB(mx_index_job)) {
  FOR_EACH(number, job.index.count) {
    unsigned long long own = number + 1;
    auto claim = [&](unsigned long long *slot) { return atomicCAS(slot, 0ULL, own); };
    atomicMax(find_slot(job, number, claim), own);
  }
}

template <class Word> __global__ void scatter_put(JOB(mx_index_job)) {
  auto read = [](unsigned long long *slot) { return *slot; };
  FOR_EACH(i, size_of_part(job.at)) {
    aim target = aim_of(job, i, job.at.inner);
    if (!job.table || *find_slot(job, target.number, read) == target.number + 1)
      ((Word *)job.at.whole)[target.offset] = ((const Word *)job.at.part)[i];
  }
}

__global__ void check_indices(JOB(mx_index_check_job)) {
  FOR_EACH(i, job.index.count) {
    int64_t index = index_at(job.index, i);
    if (index < job.least || index >= job.size)
      *job.flag = 1;
    else if (job.positions)
      job.positions[i] = index < 0 ? index + job.size : index;
  }
}

template <class Word> __global__ void mark_hot(JOB(mx_one_hot_job)) {
  FOR_EACH(row, job.index.count) {
    int64_t index = index_at(job.index, row);
    if (index >= 0 && index < job.depth)
      ((Word *)job.rows)[row * job.depth + index] = (Word)job.element;
  }
}
