// Lending elements to other libraries, and borrowing theirs, as DLPack's managed tensors.
#pragma once

#include "array/array.h"

// Waits for the elements. The tensor keeps them, and its own copy of the shape, until its deleter
// is called.
int mx_dlpack_export(const mx_array *array, bool versioned, mx_dlpack *tensor);

// An array on the tensor's elements, which must be writable, aligned and row-major without gaps.
// On success it takes over the tensor. An unversioned one may be `transient`: the structure is then
// copied, and the deleter is given the copy.
mx_array *mx_dlpack_import(mx_dlpack tensor, bool transient);

// Calls the deleter, if there is one.
void mx_dlpack_delete(mx_dlpack tensor);
