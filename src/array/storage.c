#include "array/storage.h"

#include <string.h>

#include "array/gpu.h"
#include "array/pool.h"
#include "array/shared.h"
#include "base/alloc.h"
#include "base/lock.h"
#include "base/threads.h"
#include "profile/profile.h"

// Up to this many bytes lie in the storage's own block, which spares small arrays the pool's lock.
// The profiler sees only the pools, so they serve all sizes while it looks.
enum { INLINE_BYTES = 512 };

struct mx_fault {
  mx_object object;
  atomic_bool raised;
  const char *message;
};

static mx_fault *earliest_fault;
// Stands in for one that there is no memory for, since a failed write must not pass for a good one.
static mx_fault out_of_memory = {{.references = 1}, .message = "out of memory"};

static void destroy_storage(void *self) {
  mx_storage *storage = self;
  if (storage->owner)
    mx_release(storage->owner);
  else if (storage->data != storage + 1)
    mx_pool_give(storage->device, storage->data, storage->bytes);
  mx_release(storage->parts);
  mx_release(storage->fault);
  mx_release(storage->derived);
  mx_release(storage->derived_by);
  free(storage);
}

mx_storage *mx_storage_new(mx_device device, size_t bytes) {
  if (device.type == MX_CPU_SHARED)
    return mx_shared_storage_new(bytes);
  mx_device pool = mx_pool_of(device);
  bool small = bytes <= INLINE_BYTES && pool.type == MX_CPU && !mx_profiling(MX_PROFILE_MEMORY);
  mx_storage *storage = mx_alloc_raw(sizeof *storage + (small ? bytes : 0));
  void *data = !storage ? NULL : small ? storage + 1 : mx_pool_take(pool, bytes);
  if (!data) {
    free(storage);
    return NULL;
  }
  *storage = (mx_storage){.data = data, .bytes = bytes, .device = pool};
  mx_object_init(&storage->object, destroy_storage);
  if (small)
    mx_pool_poison(pool, data, bytes);
  return storage;
}

mx_storage *mx_storage_wrap(mx_device device, void *data, size_t bytes, mx_object *owner) {
  mx_storage *storage = mx_alloc_raw(sizeof *storage);
  if (storage) {
    *storage = (mx_storage){
        .data = data, .bytes = bytes, .device = device, .exposed = 1, .owner = mx_retain(owner)};
    mx_object_init(&storage->object, destroy_storage);
  }
  return storage;
}

void mx_storage_expose(mx_storage *storage) {
  storage->exposed++;
  mx_storage_will_change(storage, false);
}

void mx_storage_conceal(mx_storage *storage) {
  if (storage->derived)
    mx_storage_keep_derived(storage, NULL, NULL, NULL);
  storage->exposed--;
}

static void copy_range(void *context, int64_t begin, int64_t end) {
  char *const *ends = context;
  memmove(ends[0] + begin, ends[1] + begin, end - begin);
}

int mx_memory_copy(mx_address to, mx_address from, size_t bytes) {
  uintptr_t target = (uintptr_t)to.data, source = (uintptr_t)from.data;
  bool same_memory = mx_same_memory(to.device, from.device);
  bool overlap = same_memory && target < source + bytes && source < target + bytes;
  if (bytes == 0 || (same_memory && target == source))
    return 0;
  if (same_memory && !mx_is_gpu(to.device)) {
    mx_parallel_for((int64_t)bytes, overlap ? INT64_MAX : 16 * (int64_t)MX_GRAIN, copy_range,
                    (void *)(char *[]){to.data, from.data});
    return 0;
  }
  if (!overlap)
    return mx_gpu_copy(to, from, bytes);
  mx_address between = {to.device, mx_pool_take(to.device, bytes)};
  int status =
      !between.data || mx_gpu_copy(between, from, bytes) || mx_gpu_copy(to, between, bytes);
  mx_pool_give(to.device, between.data, bytes);
  return status ? -1 : 0;
}

void mx_storage_will_change(mx_storage *storage, bool whole) {
  if (storage->watched)
    storage->version++;
  if (storage->uploads)
    mx_gpu_finish_uploads(storage);
  if (storage->derived)
    mx_storage_keep_derived(storage, NULL, NULL, NULL);
  if (whole && storage->fault)
    mx_storage_set_fault(storage, NULL);
}

mx_object *mx_storage_find_derived(mx_storage *storage, const void *from, const mx_object *maker) {
  if (!storage || storage->exposed)
    return NULL;
  mx_lock();
  bool found = storage->derived_from == from && storage->derived_by == maker;
  mx_object *derived = found ? mx_retain(storage->derived) : NULL;
  mx_unlock();
  return derived;
}

void mx_storage_keep_derived(mx_storage *storage, const void *from, mx_object *maker,
                             mx_object *derived) {
  if (!storage)
    return;
  mx_lock();
  mx_object *old = storage->derived, *old_maker = storage->derived_by;
  storage->derived = mx_retain(derived);
  storage->derived_by = mx_retain(maker);
  storage->derived_from = from;
  mx_unlock();
  mx_release(old);
  mx_release(old_maker);
}

mx_fault *mx_fault_new(void) {
  size_t size = strlen(mx_error_message()) + 1;
  mx_fault *fault = mx_object_new(sizeof *fault + size, free), *stale = NULL;
  if (fault) {
    fault->message = memcpy(fault + 1, mx_error_message(), size);
  } else {
    fault = mx_retain(&out_of_memory);
    fault->raised = false;
  }
  mx_lock();
  if (!earliest_fault || earliest_fault->raised) {
    stale = earliest_fault;
    earliest_fault = mx_retain(fault);
  }
  mx_unlock();
  mx_release(stale);
  return fault;
}

mx_fault *mx_storage_fault(mx_storage *storage) {
  if (!storage->fault)
    return NULL;
  mx_lock();
  mx_fault *fault = storage->fault;
  fault = fault && !fault->raised ? mx_retain(fault) : NULL;
  mx_unlock();
  return fault;
}

void mx_storage_set_fault(mx_storage *storage, mx_fault *fault) {
  mx_lock();
  mx_fault *old = storage->fault;
  storage->fault = mx_retain(fault);
  mx_unlock();
  mx_release(old);
}

// Consumes a reference.
static int raise_once(mx_fault *fault) {
  int status = fault && !atomic_exchange(&fault->raised, true) ? mx_fail("%s", fault->message) : 0;
  mx_release(fault);
  return status;
}

int mx_storage_wait(mx_storage *storage) {
  MX_TRY(mx_is_gpu(storage->device) && mx_gpu_wait(storage->device.id));
  mx_fault *fault = mx_storage_fault(storage), *told = NULL;
  if (!fault)
    return 0;
  // Waiting for everything need not repeat a message that the user is given now.
  mx_lock();
  if (earliest_fault && strcmp(earliest_fault->message, fault->message) == 0) {
    told = earliest_fault;
    earliest_fault = NULL;
  }
  mx_unlock();
  mx_release(told);
  return raise_once(fault);
}

int mx_fault_wait_all(void) {
  MX_TRY(mx_gpu_wait_all());
  mx_lock();
  mx_fault *fault = earliest_fault;
  earliest_fault = NULL;
  mx_unlock();
  return raise_once(fault);
}
