// Sparse arrays. Their elements lie in dense arrays, the parts, which hang on the storage, so every
// handle sees them replaced. `data` is NULL. The functions of array/array.h take either kind.
#pragma once

#include "array/array.h"

// Indices are int64 and never change, so arrays share them. The values belong to one array, and may
// be updated in place.
typedef struct {
  mx_object object;
  mx_array *values;  // row_sparse: (stored rows, the other axes...); csr: (stored elements,)
  mx_array *indices; // row_sparse: ascending rows; csr: columns, ascending within each row
  mx_array *indptr;  // csr: where each row starts in those two, and where the last one ends
  bool unchecked;    // a user is giving them one at a time
} mx_parts;

// Releases the three arrays of parts that are not counted themselves.
void mx_parts_release(mx_parts *parts);

// "default", "row_sparse" or "csr", and the reverse, which fails for any other name.
const char *mx_stype_name(mx_stype stype);
int mx_stype_named(const char *name, mx_stype *stype);

// Fails for a code that is no storage type, and for a shape that this one cannot have.
int mx_stype_check(mx_stype stype, const mx_shape *shape);

// A sparse array of zeros, or a dense one with unspecified elements.
mx_array *mx_array_new_as(const mx_shape *shape, mx_dtype dtype, mx_device device, mx_stype stype);

// A sparse array on parts that are known to be sound; csr if there is an `indptr`. It retains them,
// and takes on their faults.
mx_array *mx_sparse_new(const mx_shape *shape, mx_array *values, mx_array *indices,
                        mx_array *indptr);

// The same in place of the parts of a sparse array.
int mx_sparse_replace(mx_array *array, mx_array *values, mx_array *indices, mx_array *indptr);

// The parts, retained; NULL, with an error, if they were unchecked and are not sound.
mx_parts *mx_sparse_parts(const mx_array *array);

// A copy, from a user or a file, in place of one part. The parts are checked at their next use,
// which puts the columns of each csr row in order and refuses any other flaw.
typedef enum { MX_PART_VALUES, MX_PART_INDICES, MX_PART_INDPTR } mx_part;
int mx_sparse_stage(mx_array *array, mx_part part, const mx_array *source);

// A copy of one part.
mx_array *mx_sparse_copy_part(const mx_array *array, mx_part part);

// Stores every row of a row_sparse array, after which its values are the dense array.
int mx_sparse_hold_all_rows(mx_array *array);

// Fails, with what cannot be done in the message, unless the array is dense.
int mx_array_need_dense(const mx_array *array, const char *action);

// For array/: mx_array_convert and mx_array_zero where an array is sparse, and the check of staged
// parts, which gives sound ones on the host. The caller releases the three.
int mx_sparse_convert(mx_array *to, const mx_array *from);
int mx_sparse_clear(mx_array *array);
int mx_sparse_check(const mx_array *array, const mx_parts *staged, mx_parts *sound);
