// The spec's function arrays_overlap.
#include "ops/numpy_index.h"

bool mx_fn_arrays_overlap(mx_builder *b, mx_array *first, mx_array *second) {
  if (b->failed || !first->data || !mx_storage_overlaps(first->storage, second->storage))
    return false;
  const char *one = first->data, *other = second->data;
  size_t one_bytes = mx_array_bytes(first), other_bytes = mx_array_bytes(second);
  return one_bytes && other_bytes && one < other + other_bytes && other < one + one_bytes;
}
