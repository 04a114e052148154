#include "array/pool.h"

#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "base/lock.h"

// Sizes are rounded up to one of STEPS classes in each doubling.
enum { STEPS = 8, CLASSES = 64 * STEPS, SMALLEST = 512 };
enum { HUGE_PAGE = 2 << 20, ALWAYS_KEPT = 64 << 20 };

#ifdef __SANITIZE_ADDRESS__
static const bool pooled = false; // reuse and rounding would hide faults
#else
static const bool pooled = true;
#endif

typedef struct idle_block {
  struct idle_block *next;
} idle_block;

static struct {
  idle_block *idle[CLASSES];
  size_t idle_bytes, used_bytes, peak_bytes;
} pool;
static bool poisoning;

__attribute__((constructor)) static void read_settings(void) {
  const char *setting = getenv("MXNET_POISON_MEMORY");
  poisoning = setting && strcmp(setting, "1") == 0;
}

void mx_pool_poison(void *block, size_t bytes) {
  if (poisoning)
    memset(block, 0xFF, bytes);
}

static int round_to_class(size_t *bytes) {
  size_t last = MX_MAX(*bytes, SMALLEST) - 1;
  int shift = 63 - __builtin_clzl(last / STEPS);
  size_t steps = last >> shift; // from STEPS to 2 * STEPS - 1
  *bytes = (steps + 1) << shift;
  return shift * STEPS + (int)(steps - STEPS);
}

static void *from_system(size_t bytes) {
  void *block;
  bool huge = bytes >= 2 * (size_t)HUGE_PAGE;
  if (posix_memalign(&block, huge ? HUGE_PAGE : MX_ALIGNMENT, bytes))
    return NULL;
  if (huge)
    madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

static void *take_pooled(size_t bytes) {
  int size_class = round_to_class(&bytes);
  mx_lock();
  idle_block *block = pool.idle[size_class];
  if (block) {
    pool.idle[size_class] = block->next;
    pool.idle_bytes -= bytes;
    pool.used_bytes += bytes;
  }
  bool crowded = pool.idle_bytes > MX_MAX(pool.peak_bytes, ALWAYS_KEPT);
  mx_unlock();
  if (block)
    return block;

  if (crowded || !(block = from_system(bytes))) {
    mx_pool_empty();
    block = from_system(bytes);
  }
  mx_lock();
  pool.used_bytes += block ? bytes : 0;
  pool.peak_bytes = MX_MAX(pool.peak_bytes, pool.used_bytes);
  mx_unlock();
  return block;
}

void *mx_pool_take(size_t bytes) {
  void *block = NULL;
  if (bytes <= PTRDIFF_MAX / 2)
    block = pooled ? take_pooled(bytes) : from_system(MX_MAX(bytes, 1));
  if (block)
    mx_pool_poison(block, bytes);
  else
    mx_error_set("out of memory for %zu bytes", bytes);
  return block;
}

void mx_pool_give(void *block, size_t bytes) {
  if (!pooled || !block) {
    free(block);
    return;
  }
  int size_class = round_to_class(&bytes);
  mx_lock();
  ((idle_block *)block)->next = pool.idle[size_class];
  pool.idle[size_class] = block;
  pool.idle_bytes += bytes;
  pool.used_bytes -= bytes;
  mx_unlock();
}

void mx_pool_empty(void) {
  idle_block *idle[CLASSES];
  mx_lock();
  memcpy((void *)idle, (void *)pool.idle, sizeof idle);
  memset((void *)pool.idle, 0, sizeof idle);
  pool.idle_bytes = 0;
  mx_unlock();
  for (int size_class = 0; size_class < CLASSES; size_class++)
    for (idle_block *block = idle[size_class], *next; block; block = next) {
      next = block->next;
      free(block);
    }
}
