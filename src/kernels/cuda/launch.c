#include "kernels/cuda/launch.h"

#include <search.h>
#include <string.h>

#include "array/cuda/driver.h"
#include "kernels/cuda/compile.h"

typedef struct {
  const char *key;
  CUfunction function;
} loaded;

// For each GPU, a tree of what is loaded; used only while it is entered.
static void *trees[MX_MAX_GPUS];

static int compare_keys(const void *a, const void *b) {
  return strcmp(((const loaded *)a)->key, ((const loaded *)b)->key);
}

unsigned mx_cuda_blocks(int64_t wanted) {
  return (unsigned)MX_MAX(MX_MIN(wanted, 32 * (int64_t)mx_cuda_entered()->processors), 1);
}

mx_cuda_grid mx_cuda_grid_for(int64_t count) {
  unsigned threads = MX_MAX(mx_cuda_side(count, 256), 32);
  return (mx_cuda_grid){{mx_cuda_blocks((count + threads - 1) / threads)}, {threads}};
}

static int load(const char *file, const char *addition, const char *expression,
                CUfunction *function) {
  mx_cuda_binary binary;
  CUmodule module = NULL;
  MX_TRY(mx_cuda_build(file, addition, expression, mx_cuda_entered()->capability, &binary));
  int status = MX_CUDA(cuModuleLoadData, &module, binary.bytes + binary.code_offset) ||
               MX_CUDA(cuModuleGetFunction, function, module, binary.bytes);
  free(binary.bytes);
  return status ? -1 : 0;
}

static const loaded *add(void **tree, const char *key, CUfunction function) {
  loaded *entry = mx_alloc_raw(sizeof *entry + strlen(key) + 1);
  if (!entry)
    return NULL;
  *entry = (loaded){memcpy(entry + 1, key, strlen(key) + 1), function};
  if (tsearch(entry, tree, compare_keys))
    return entry;
  free(entry);
  mx_error_set("out of memory");
  return NULL;
}

int mx_cuda_find(const char *file, const char *expression, const char *key, mx_writer *write,
                 const void *context, mx_cuda_function *function) {
  void **tree = &trees[mx_cuda_entered()->id];
  const loaded *const *found = (const loaded **)tfind(&(loaded){key}, tree, compare_keys);
  if (found) {
    *function = (*found)->function;
    return 0;
  }
  char *addition = NULL;
  size_t size;
  int status = (write && mx_file_collect(write, context, &addition, &size)) ||
               load(file, addition ? addition : "", expression, function);
  free(addition);
  return status || !add(tree, key, *function) ? -1 : 0;
}

int mx_cuda_run(mx_cuda_function function, mx_cuda_grid grid, const void *job) {
  return MX_CUDA(cuLaunchKernel, function, MX_MAX(grid.blocks[0], 1), MX_MAX(grid.blocks[1], 1), 1,
                 MX_MAX(grid.threads[0], 1), MX_MAX(grid.threads[1], 1), 1, 0, mx_cuda_stream(),
                 (void *[]){(void *)job}, NULL);
}

int mx_cuda_launch(mx_cuda_grid grid, const void *job, const char *file, const char *format, ...) {
  char key[256];
  int start = snprintf(key, sizeof key, "%s ", file);
  va_list values;
  va_start(values, format);
  vsnprintf(key + start, sizeof key - start, format, values);
  va_end(values);
  mx_cuda_function function;
  MX_TRY(mx_cuda_find(file, key + start, key, NULL, NULL, &function));
  return mx_cuda_run(function, grid, job);
}
