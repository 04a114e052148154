// A counted block of elements, with what follows from its contents: a failure that has not been
// raised yet, and a form that a kernel derived from it, such as packed weights.
#pragma once

#include <stdbool.h>

#include "array/device.h"
#include "base/object.h"

// A kernel's failure. It passes to what is computed from the failed output, and is raised once.
typedef struct mx_fault mx_fault;

typedef struct {
  mx_object object;
  void *data;
  size_t bytes;
  mx_device device;   // whose pool it is from
  atomic_int uploads; // copies to a GPU that have yet to read it
  _Atomic(mx_fault *) fault;
  _Atomic(mx_object *) derived;
  const void *derived_from; // the address of the elements that `derived` was made from
  mx_object *derived_by;
  atomic_long exposed;  // how many others have its address, and so may change it unseen
  atomic_bool watched;  // by array/watch.h
  atomic_bool is_part;  // of a sparse array, so no other array that a user sees may share it
  atomic_ulong version; // grows with each write, once it is watched
  mx_object *owner;     // of memory that is from no pool
  mx_object *parts;     // of a sparse array, which has no elements here
} mx_storage;

mx_storage *mx_storage_new(mx_device device, size_t bytes);
// Storage on memory that lasts as long as `owner`, which it retains. It is exposed for good.
mx_storage *mx_storage_wrap(mx_device device, void *data, size_t bytes, mx_object *owner);

// Call the first before handing out the address, and the second if it is ever given back.
void mx_storage_expose(mx_storage *storage);
void mx_storage_conceal(mx_storage *storage);

// Whether the two are one, or wrap some of the same memory. Either may be NULL.
static inline bool mx_storage_overlaps(const mx_storage *a, const mx_storage *b) {
  if (!a || !b || !(a->owner || b->owner))
    return a == b;
  uintptr_t first = (uintptr_t)a->data, second = (uintptr_t)b->data;
  return a == b || (first < second + b->bytes && second < first + a->bytes);
}

// A place in some device's memory, and the storage that it lies in, if any.
typedef struct {
  mx_device device;
  void *data;
  mx_storage *storage;
} mx_address;

// Copies between any two places, which may overlap.
int mx_memory_copy(mx_address to, mx_address from, size_t bytes);

// Call before each write: waits for uploads, and forgets the derived form and, if the write is
// `whole`, the fault.
void mx_storage_will_change(mx_storage *storage, bool whole);

// The form that `maker` derived from the elements at `from`, retained, or NULL. `storage` may be
// NULL, as it is for the intermediate values of a plan.
mx_object *mx_storage_find_derived(mx_storage *storage, const void *from, const mx_object *maker);
// Keeps one derived form until the next write.
void mx_storage_keep_derived(mx_storage *storage, const void *from, mx_object *maker,
                             mx_object *derived);

// A fault with this thread's error message. Never NULL.
mx_fault *mx_fault_new(void);
// The storage's fault, retained, if it has one that has not been raised.
mx_fault *mx_storage_fault(mx_storage *storage);
void mx_storage_set_fault(mx_storage *storage, mx_fault *fault);
// Waits for the storage's GPU, if it has one, and raises its fault, if any.
int mx_storage_wait(mx_storage *storage);
// Waits for all GPUs, and raises the earliest fault of any storage that is still unraised.
int mx_fault_wait_all(void);
