#include "array/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "array/pool.h"
#include "array/sparse.h"
#include "base/lock.h"

typedef struct {
  mx_object object;
  void *data;
  size_t bytes;
  int descriptor; // -1 unless it keeps one
} mapping;

static MX_LIST(int) kept_descriptors;

// Call under the lock.
static int place_among_kept(int descriptor) {
  int place = kept_descriptors.count - 1;
  while (place >= 0 && kept_descriptors.items[place] != descriptor)
    place--;
  return place;
}

static void destroy_mapping(void *self) {
  mapping *mapped = self;
  if (mapped->bytes)
    munmap(mapped->data, mapped->bytes);
  if (mapped->descriptor >= 0) {
    mx_lock();
    int place = place_among_kept(mapped->descriptor);
    kept_descriptors.items[place] = kept_descriptors.items[--kept_descriptors.count];
    mx_unlock();
    close(mapped->descriptor);
  }
  free(mapped);
}

static int fail_by_errno(void) {
  return mx_fail("%s", errno == EMFILE ? "the process has too many open files (see ulimit -n)"
                                       : strerror(errno));
}

static int keep_descriptor(mapping *mapped, int descriptor) {
  mx_lock();
  int own = place_among_kept(descriptor) < 0 ? descriptor : fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  int status = own < 0 ? fail_by_errno() : MX_PUSH(&kept_descriptors, own);
  mx_unlock();
  if (!status)
    mapped->descriptor = own;
  else if (own >= 0 && own != descriptor)
    close(own);
  return status;
}

static mx_storage *map_storage(int descriptor, size_t bytes, int flags) {
  mapping *mapped = mx_object_new(sizeof *mapped, destroy_mapping);
  if (!mapped)
    return NULL;
  mapped->descriptor = -1;
  size_t length = MX_MAX(bytes, 1);
  mapped->data = mmap(NULL, length, PROT_READ | PROT_WRITE, flags, descriptor, 0);
  mx_storage *storage = NULL;
  if (mapped->data == MAP_FAILED) {
    fail_by_errno();
  } else {
    mapped->bytes = length;
    storage = mx_storage_wrap(MX_HOST, mapped->data, bytes, &mapped->object);
  }
  if (storage && flags & MAP_SHARED && keep_descriptor(mapped, descriptor)) {
    mx_release(storage);
    storage = NULL;
  }
  mx_release(mapped);
  return storage;
}

static int reserve(int descriptor, size_t bytes) {
  // The kernel would go on taking pages until something is killed.
  struct sysinfo machine;
  if (sysinfo(&machine) == 0 && bytes / machine.mem_unit > machine.totalram + machine.totalswap)
    return mx_fail("that is more than the machine has");
  int failure;
  do
    failure = bytes ? posix_fallocate(descriptor, 0, (off_t)bytes) : 0;
  while (failure == EINTR);
  return failure ? mx_fail("%s", strerror(failure)) : 0;
}

mx_storage *mx_shared_storage_new(size_t bytes) {
  int descriptor = memfd_create("mxnet", MFD_CLOEXEC);
  int status = descriptor < 0 ? fail_by_errno() : reserve(descriptor, bytes);
  mx_storage *storage = status ? NULL : map_storage(descriptor, bytes, MAP_SHARED | MAP_POPULATE);
  if (storage) {
    mx_pool_poison(MX_HOST, storage->data, bytes);
    return storage;
  }
  if (descriptor >= 0)
    close(descriptor);
  mx_error_wrap("cannot take %zu bytes of shared memory", bytes);
  return NULL;
}

int mx_shared_locate(const mx_array *array, int *descriptor, int64_t *offset) {
  MX_TRY(mx_array_need_dense(array, "shared with another process"));
  const mapping *mapped = (const mapping *)array->storage->owner;
  if (!mapped || mapped->object.destroy != destroy_mapping || mapped->descriptor < 0)
    return mx_fail("an array on %s is not in shared memory: copy it to cpu_shared(0) first",
                   MX_DEVICE_TEXT(array->device));
  MX_TRY(mx_storage_wait(array->storage));
  *descriptor = mapped->descriptor;
  *offset = (const char *)array->data - (const char *)mapped->data;
  return 0;
}

// Gives the size of the whole memory.
static int check_elements(const mx_shared_elements *elements, size_t *bytes) {
  struct stat file;
  if (!mx_dtype_in(elements->dtype, MX_ALL_DTYPES))
    return mx_fail("%d is not the code of a supported dtype", elements->dtype);
  MX_TRY(mx_shape_check(&elements->shape));
  MX_TRY(fstat(elements->descriptor, &file) && fail_by_errno());
  int64_t size = (int64_t)mx_dtype_size(elements->dtype), offset = elements->offset;
  if (offset < 0 || offset % size || offset > file.st_size - size * mx_shape_size(&elements->shape))
    return mx_fail("its %" PRId64 " bytes do not hold a %s array of shape %s at offset %" PRId64,
                   (int64_t)file.st_size, mx_dtype_name(elements->dtype),
                   MX_SHAPE_TEXT(&elements->shape), offset);
  *bytes = file.st_size;
  return 0;
}

static mx_array *open_elements(const mx_shared_elements *elements, mx_device device, int flags) {
  size_t bytes = 0;
  mx_array *array = check_elements(elements, &bytes)
                        ? NULL
                        : mx_array_describe(&elements->shape, elements->dtype, device);
  if (array && (array->storage = map_storage(elements->descriptor, bytes, flags))) {
    array->data = (char *)array->storage->data + elements->offset;
    return array;
  }
  mx_release(array);
  mx_error_wrap("cannot use the shared memory of descriptor %d", elements->descriptor);
  return NULL;
}

mx_array *mx_shared_open(const mx_shared_elements *elements) {
  return open_elements(elements, (mx_device){MX_CPU_SHARED, 0}, MAP_SHARED);
}

mx_array *mx_shared_open_privately(const mx_shared_elements *elements) {
  return open_elements(elements, MX_HOST, MAP_PRIVATE);
}
