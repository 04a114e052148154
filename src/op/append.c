// The spec's function appended.
#include "op/formula.h"
#include "ops/recurrence.h"

mx_arrays mx_fn_appended(mx_builder *b, mx_arrays list, mx_array *item) {
  mx_arrays_append(b, &list, item);
  return list;
}
