// What the parts of training do to arrays.
#pragma once

#include "array/array_file.h"
#include "exec/eager.h"

// Arrays whose `names` may be NULL. mx_array_file_free releases a list that owns its items.
typedef mx_array_file mx_named_arrays;

// An owning list of `count` NULL arrays and names.
int mx_named_arrays_new(mx_named_arrays *list, int count);

// An owning list of new handles on the same elements, with the same names or none.
int mx_named_arrays_share(mx_named_arrays *list, const mx_named_arrays *source);

// Calls an operator whose result replaces the elements of `target`, in place where it can.
void mx_apply_into(mx_builder *b, mx_array *target, const mx_op *op, const void *params,
                   mx_arrays in);

// Replaces the elements of `target` by those of `value`, unless the builder has failed.
void mx_assign(mx_builder *b, mx_array *target, const mx_array *value);

// The builder holds these. The copy has the given dtype and device; the rows are a view.
mx_array *mx_copy_as(mx_builder *b, const mx_array *array, mx_dtype dtype, mx_device device);
mx_array *mx_rows_of(mx_builder *b, mx_array *array, int64_t begin, int64_t end);

// A copy, on the first one's device, of arrays end to end along their first axis. A scalar among
// several counts as a row.
mx_array *mx_rows_join(mx_builder *b, mx_arrays parts);

// Fills `list` with the builder's arrays and copies of the names, and closes the builder.
int mx_named_arrays_finish(mx_builder *b, const mx_named_arrays *held, mx_named_arrays *list);

// A list of `count` NULL arrays and names, which the builder holds. Empty on failure.
mx_named_arrays mx_named_arrays_held(mx_builder *b, int count);

// The elements as doubles that the builder holds, or NULL. Raises a pending fault.
double *mx_doubles_of(mx_builder *b, const mx_array *array);
