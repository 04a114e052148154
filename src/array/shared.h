// Memory that processes share: the storage of cpu_shared arrays. It has a file descriptor and no
// name, so it goes with the last process that holds it, however that process ends.
#pragma once

#include "array/array.h"

// All its pages are reserved now, so running out of them is an error and never a signal.
mx_storage *mx_shared_storage_new(size_t bytes);

// The descriptor, which stays the storage's, and the array's offset in bytes. Fails unless the
// array is on cpu_shared.
int mx_shared_locate(const mx_array *array, int *descriptor, int64_t *offset);

typedef struct {
  int descriptor; // of this process
  int64_t offset;
  mx_shape shape;
  mx_dtype dtype;
} mx_shared_elements;

// A cpu_shared array on those elements. On success it takes over the descriptor, unless that
// belongs to another array.
mx_array *mx_shared_open(const mx_shared_elements *elements);

// A cpu array on them, whose writes stay its own. It does not keep the descriptor, so any number
// of such arrays may live at once.
mx_array *mx_shared_open_privately(const mx_shared_elements *elements);
