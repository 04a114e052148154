#include "array/pool.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "array/gpu.h"
#include "base/alloc.h"
#include "base/lock.h"
#include "profile/profile.h"

// Sizes are rounded up to one of STEPS classes in each doubling.
enum { STEPS = 8, CLASSES = 64 * STEPS, SMALLEST = 512, LENT_STEPS = 2 * STEPS };
enum { SMALLEST_MAPPED = 64 << 10, HUGE_PAGE = 2 << 20, ALWAYS_KEPT = 64 << 20 };

#ifdef __SANITIZE_ADDRESS__
static const bool pools_host = false; // reuse and rounding would hide faults
#else
static const bool pools_host = true;
#endif

typedef MX_LIST(void *) blocks;
typedef struct {
  void *block;
  int size_class;
} loan;
typedef struct {
  blocks idle[CLASSES];
  uint64_t requests, asked_at[CLASSES]; // the number of each class's latest request
  bool lends;          // since it was first crowded, which shows that the shapes keep changing
  MX_LIST(loan) loans; // blocks in use that are of a larger class than was asked for
  mx_pool_bytes bytes;
} shelves;

static bool poisoning, pools_gpus;

__attribute__((constructor)) static void read_settings(void) {
  const char *setting = getenv("MXNET_POISON_MEMORY");
  poisoning = setting && strcmp(setting, "1") == 0;
  setting = getenv("MXNET_GPU_MEM_POOL_TYPE");
  pools_gpus = !setting || strcmp(setting, "Unpooled") != 0;
}

static bool is_pooled(mx_device pool) {
  return pool.type == MX_CPU ? pools_host : pools_gpus || !mx_is_gpu(pool);
}

void mx_pool_poison(mx_device pool, void *block, size_t bytes) {
  if (poisoning && mx_is_gpu(pool))
    mx_gpu_set_bytes(pool.id, block, 0xFF, bytes);
  else if (poisoning)
    memset(block, 0xFF, bytes);
}

mx_device mx_pool_of(mx_device device) {
  bool pinned = device.type == MX_CPU_PINNED && device.id < mx_gpu_count();
  return pinned || mx_is_gpu(device) ? device : MX_HOST;
}

static shelves *shelves_of(mx_device pool) {
  static shelves host, gpus[MX_MAX_GPUS], pinned[MX_MAX_GPUS];
  return pool.type == MX_CPU ? &host : mx_is_gpu(pool) ? &gpus[pool.id] : &pinned[pool.id];
}

static int class_of(size_t bytes) {
  size_t last = MX_MAX(bytes, SMALLEST) - 1;
  int shift = 63 - __builtin_clzl(last / STEPS);
  size_t steps = last >> shift; // from STEPS to 2 * STEPS - 1
  return shift * STEPS + (int)(steps - STEPS);
}

static size_t bytes_of_class(int size_class) {
  return (size_t)(size_class % STEPS + STEPS + 1) << (size_class / STEPS);
}

// In the C library's heaps, large blocks that come and go leave holes that stay resident.
static bool is_mapped(size_t bytes) {
  return pools_host && bytes >= SMALLEST_MAPPED;
}

// A class that has huge pages is a whole number of plain ones.
static void *map_block(size_t bytes) {
  size_t slack = bytes >= 2 * (size_t)HUGE_PAGE ? HUGE_PAGE : 0;
  char *start =
      mmap(NULL, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED || !slack)
    return start == MAP_FAILED ? NULL : start;
  size_t before = mx_aligned((uintptr_t)start, HUGE_PAGE) - (uintptr_t)start;
  if (before)
    munmap(start, before);
  munmap(start + before + bytes, slack - before);
  madvise(start + before, bytes, MADV_HUGEPAGE);
  return start + before;
}

static void *from_system(mx_device pool, size_t bytes) {
  if (pool.type != MX_CPU)
    return mx_gpu_allocate(pool, bytes);
  if (is_mapped(bytes))
    return map_block(bytes);
  void *block;
  return posix_memalign(&block, MX_ALIGNMENT, bytes) ? NULL : block;
}

static void to_system(mx_device pool, void *const *items, int count, size_t bytes) {
  if (count && mx_is_gpu(pool))
    mx_gpu_wait(pool.id); // earlier work may still use the blocks
  for (int i = 0; i < count; i++)
    if (pool.type != MX_CPU)
      mx_gpu_free(pool, items[i]);
    else if (is_mapped(bytes))
      munmap(items[i], bytes);
    else
      free(items[i]);
}

// How many idle bytes are too many, for a pool that is about to grow by `coming`.
static size_t excess_of(const shelves *own, size_t coming) {
  size_t busy = own->bytes.used + coming;
  size_t allowed = MX_MAX(own->bytes.peak, ALWAYS_KEPT - MX_MIN(busy, ALWAYS_KEPT));
  return own->bytes.idle - MX_MIN(allowed, own->bytes.idle);
}

// Shortens a block of the host to the largest class within `bytes`, and shelves it there.
static bool keep_part(shelves *own, void *block, size_t whole, size_t bytes) {
  if (!is_mapped(bytes))
    return false;
  int size_class = class_of(bytes + 1) - 1;
  if (MX_PUSH(&own->idle[size_class], block))
    return false;
  bool shortened = mremap(block, whole, bytes_of_class(size_class), 0) != MAP_FAILED;
  own->idle[size_class].count -= !shortened;
  own->bytes.idle += shortened ? bytes_of_class(size_class) : 0;
  return shortened;
}

// The class with idle blocks that was asked for longest ago. Freeing small blocks only leaves holes
// in the heaps, so they count only if they are most of what is idle.
static int stalest_class(const shelves *own) {
  int first_mapped = class_of(SMALLEST_MAPPED), stalest = -1;
  size_t small = 0;
  for (int k = 0; k < first_mapped; k++)
    small += own->idle[k].count * bytes_of_class(k);
  for (int k = small > own->bytes.idle / 2 ? 0 : first_mapped; k < CLASSES; k++)
    if (own->idle[k].count && (stalest < 0 || own->asked_at[k] < own->asked_at[stalest]))
      stalest = k;
  return stalest;
}

// Frees stale blocks, and of the last no more than it must, so that a crowded pool keeps its size.
static void thin_out_host(size_t coming) {
  shelves *own = shelves_of(MX_HOST);
  mx_lock();
  own->lends = true;
  for (size_t excess; (excess = excess_of(own, coming));) {
    int stalest = stalest_class(own);
    void *block = own->idle[stalest].items[--own->idle[stalest].count];
    size_t bytes = bytes_of_class(stalest);
    own->bytes.idle -= bytes;
    if (excess < bytes && keep_part(own, block, bytes, bytes - excess))
      break;
    mx_unlock();
    to_system(MX_HOST, &block, 1, bytes);
    mx_lock();
  }
  mx_unlock();
}

// The class that serves a request. A larger block is cheaper than faulting in the pages of a new
// one.
static int choose_class(shelves *own, int wanted) {
  if (own->idle[wanted].count || !own->lends || !is_mapped(bytes_of_class(wanted)))
    return wanted;
  for (int larger = wanted + 1; larger <= wanted + LENT_STEPS; larger++) {
    const blocks *idle = &own->idle[larger];
    if (idle->count)
      return MX_PUSH(&own->loans, (loan){idle->items[idle->count - 1], larger}) ? wanted : larger;
  }
  return wanted;
}

// The true class of a block that comes back.
static int end_loan(shelves *own, const void *block, int wanted) {
  for (int i = is_mapped(bytes_of_class(wanted)) ? own->loans.count : 0; i--;)
    if (own->loans.items[i].block == block) {
      int size_class = own->loans.items[i].size_class;
      own->loans.items[i] = own->loans.items[--own->loans.count];
      return size_class;
    }
  return wanted;
}

static void *take_pooled(mx_device pool, size_t bytes) {
  shelves *own = shelves_of(pool);
  mx_lock();
  int size_class = choose_class(own, class_of(bytes));
  blocks *idle = &own->idle[size_class];
  bytes = bytes_of_class(size_class);
  own->asked_at[size_class] = ++own->requests;
  void *block = idle->count ? idle->items[--idle->count] : NULL;
  own->bytes.idle -= block ? bytes : 0;
  if (!block) {
    bool crowded = excess_of(own, bytes) > 0;
    mx_unlock();
    if (crowded && pool.type == MX_CPU)
      thin_out_host(bytes);
    else if (crowded)
      mx_pool_empty(pool); // all at once, since freeing waits for the GPU
    if (!(block = from_system(pool, bytes))) {
      mx_pool_empty(pool);
      block = from_system(pool, bytes);
    }
    mx_lock();
  }
  own->bytes.used += block ? bytes : 0;
  own->bytes.peak = MX_MAX(own->bytes.peak, own->bytes.used);
  mx_unlock();
  return block;
}

static void report_use(mx_device pool) {
  const char *kind = pool.type == MX_CPU ? "cpu" : mx_is_gpu(pool) ? "gpu" : "cpu pinned";
  char name[40];
  snprintf(name, sizeof name, "Memory: %s/%d", kind, pool.id);
  mx_profile_add(&(mx_event){MX_EVENT_MEMORY, .category = "Device Storage", name, mx_profile_now(),
                             .value = (int64_t)mx_pool_figures(pool).used});
}

void *mx_pool_take(mx_device pool, size_t bytes) {
  bool possible = bytes <= PTRDIFF_MAX / 2, pooled = is_pooled(pool);
  void *block = !possible ? NULL
                : pooled  ? take_pooled(pool, bytes)
                          : from_system(pool, MX_MAX(bytes, 1));
  if (block)
    mx_pool_poison(pool, block, bytes);
  else if (possible && pool.type != MX_CPU)
    mx_error_wrap("cannot take %zu bytes on %s, where %zu are in use", bytes, MX_DEVICE_TEXT(pool),
                  mx_pool_figures(pool).used);
  else
    mx_error_set("out of memory for %zu bytes", bytes);
  if (mx_profiling(MX_PROFILE_MEMORY) && block && pooled)
    report_use(pool);
  return block;
}

void mx_pool_give(mx_device pool, void *block, size_t bytes) {
  if (!block || !is_pooled(pool)) {
    to_system(pool, &block, block != NULL, bytes);
    return;
  }
  shelves *own = shelves_of(pool);
  mx_lock();
  int size_class = end_loan(own, block, class_of(bytes));
  bytes = bytes_of_class(size_class);
  bool kept = MX_PUSH(&own->idle[size_class], block) == 0;
  own->bytes.idle += kept ? bytes : 0;
  own->bytes.used -= bytes;
  mx_unlock();
  if (!kept)
    to_system(pool, &block, 1, bytes);
  if (mx_profiling(MX_PROFILE_MEMORY))
    report_use(pool);
}

void mx_pool_empty(mx_device pool) {
  shelves *own = shelves_of(pool);
  blocks idle[CLASSES];
  mx_lock();
  memcpy(idle, own->idle, sizeof idle);
  memset(own->idle, 0, sizeof idle);
  own->bytes.idle = 0;
  own->lends = false;
  mx_unlock();
  for (int size_class = 0; size_class < CLASSES; size_class++) {
    to_system(pool, idle[size_class].items, idle[size_class].count, bytes_of_class(size_class));
    free((void *)idle[size_class].items);
  }
}

mx_pool_bytes mx_pool_figures(mx_device pool) {
  mx_lock();
  mx_pool_bytes bytes = shelves_of(pool)->bytes;
  mx_unlock();
  return bytes;
}

size_t mx_pool_total_used(void) {
  mx_lock();
  size_t used = shelves_of(MX_HOST)->bytes.used;
  for (int id = 0; id < MX_MAX_GPUS; id++)
    used += shelves_of((mx_device){MX_GPU, id})->bytes.used +
            shelves_of((mx_device){MX_CPU_PINNED, id})->bytes.used;
  mx_unlock();
  return used;
}
