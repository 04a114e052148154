#include "kernels/cuda/user_kernels.h"

#include <string.h>

#include "array/cuda/driver.h"
#include "base/destructors.h"
#include "kernels/cuda/compile.h"

enum { UNASKED_SHARED_BYTES = 48 << 10 };

// What is kept for a GPU is used only while that is entered.
struct mx_user_module {
  mx_object object;
  char *source;
  mx_strings options, exports;
  mx_cuda_binary binaries[MX_MAX_GPUS];
  CUmodule loaded[MX_MAX_GPUS];
};

struct mx_user_kernel {
  mx_object object;
  mx_user_module *module;
  char *name;
  CUfunction functions[MX_MAX_GPUS];
  int count;
  mx_user_argument arguments[];
};

static void free_strings(mx_strings list) {
  for (int i = 0; i < list.count; i++)
    free(list.items[i]);
  free((void *)list.items);
}

// `first`, unless NULL, goes before the others.
static int copy_strings(mx_strings *copy, const char *first, mx_strings list) {
  MX_TRY(!(copy->items = MX_NEW(char *, (size_t)list.count + 1)));
  for (int i = first ? -1 : 0; i < list.count; i++)
    MX_TRY(!(copy->items[copy->count++] = mx_strdup(i < 0 ? first : list.items[i])));
  return 0;
}

void mx_user_module_destroy(void *self) {
  mx_user_module *module = self;
  for (int gpu = 0; gpu < MX_MAX_GPUS; gpu++) {
    if (module->loaded[gpu] && mx_gpu_wait(gpu) == 0 && mx_gpu_enter(gpu) == 0) {
      mx_cuda.cuModuleUnload(module->loaded[gpu]);
      mx_gpu_leave(gpu);
    }
    free(module->binaries[gpu].bytes);
  }
  free_strings(module->options);
  free_strings(module->exports);
  free(module->source);
  free(module);
}

static int load(mx_user_module *module) {
  const mx_cuda_device *gpu = mx_cuda_entered();
  mx_cuda_binary *binary = &module->binaries[gpu->id];
  MX_TRY(!binary->bytes && mx_cuda_compile(module->source, module->options, module->exports, false,
                                           gpu->capability, binary));
  return module->loaded[gpu->id] ? 0
                                 : MX_CUDA(cuModuleLoadData, &module->loaded[gpu->id],
                                           binary->bytes + binary->code_offset);
}

mx_user_module *mx_user_module_new(const char *source, mx_strings options, mx_strings exports) {
  mx_user_module *module = mx_object_new(sizeof *module, mx_user_module_destroy);
  int status = !module || !(module->source = mx_strdup(source)) ||
               copy_strings(&module->options, "--include-path=" MX_CUDA_INCLUDE, options) ||
               copy_strings(&module->exports, NULL, exports) || mx_gpu_enter(0);
  if (status == 0) {
    status = load(module);
    mx_gpu_leave(0);
  }
  if (status == 0)
    return module;
  mx_release(module);
  return NULL;
}

static int find_function(mx_user_kernel *kernel) {
  int gpu = mx_cuda_entered()->id;
  mx_user_module *module = kernel->module;
  if (kernel->functions[gpu])
    return 0;
  MX_TRY(load(module));
  const char *symbol = module->binaries[gpu].bytes;
  int index = 0;
  for (; index < module->exports.count && strcmp(module->exports.items[index], kernel->name) != 0;
       index++)
    symbol += strlen(symbol) + 1;
  if (MX_CUDA(cuModuleGetFunction, &kernel->functions[gpu], module->loaded[gpu],
              index < module->exports.count ? symbol : kernel->name))
    return mx_fail("there is no kernel %s: mark it extern \"C\", or list it in exports",
                   kernel->name);
  return 0;
}

void mx_user_kernel_destroy(void *self) {
  mx_user_kernel *kernel = self;
  mx_release(kernel->module);
  free(kernel->name);
  free(kernel);
}

mx_user_kernel *mx_user_kernel_new(mx_user_module *module, const char *name,
                                   const mx_user_argument *arguments, int count) {
  mx_user_kernel *kernel =
      mx_object_new(sizeof *kernel + count * sizeof *arguments, mx_user_kernel_destroy);
  if (!kernel)
    return NULL;
  kernel->module = mx_retain(module);
  for (; kernel->count < count; kernel->count++)
    kernel->arguments[kernel->count] = arguments[kernel->count];
  int status = !(kernel->name = mx_strdup(name)) || mx_gpu_enter(0);
  if (status == 0) {
    status = find_function(kernel);
    mx_gpu_leave(0);
  }
  if (status == 0)
    return kernel;
  mx_release(kernel);
  return NULL;
}

int mx_user_kernel_arity(const mx_user_kernel *kernel) {
  return kernel->count;
}

// Fills the address of each argument's value. An array that failed to be computed raises here.
static int gather(const mx_user_kernel *kernel, mx_device gpu, void *const *values, void **places) {
  for (int i = 0; i < kernel->count; i++) {
    mx_user_argument wanted = kernel->arguments[i];
    mx_array *array = wanted.is_array ? values[i] : NULL;
    places[i] = array ? (void *)&array->data : values[i];
    if (!array)
      continue;
    if (!array->storage || array->dtype != wanted.dtype || !mx_same_memory(array->device, gpu))
      return mx_fail("argument %d must be an array of %s on %s, not one of %s on %s", i,
                     mx_dtype_name(wanted.dtype), MX_DEVICE_TEXT(gpu), mx_dtype_name(array->dtype),
                     MX_DEVICE_TEXT(array->device));
    MX_TRY(array->storage->fault && mx_storage_wait(array->storage));
    if (!wanted.is_const)
      mx_storage_will_change(array->storage, false);
  }
  return 0;
}

static int launch(mx_user_kernel *kernel, void **places, mx_user_grid grid) {
  MX_TRY(find_function(kernel));
  CUfunction function = kernel->functions[mx_cuda_entered()->id];
  MX_TRY(grid.shared_bytes > UNASKED_SHARED_BYTES &&
         MX_CUDA(cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                 (int)grid.shared_bytes));
  return MX_CUDA(cuLaunchKernel, function, grid.blocks[0], grid.blocks[1], grid.blocks[2],
                 grid.threads[0], grid.threads[1], grid.threads[2], grid.shared_bytes,
                 mx_cuda_stream(), places, NULL);
}

int mx_user_kernel_launch(mx_user_kernel *kernel, int gpu, void *const *values, mx_user_grid grid) {
  void **places = MX_NEW(void *, kernel->count);
  int status =
      !places || gather(kernel, (mx_device){MX_GPU, gpu}, values, places) || mx_gpu_enter(gpu);
  if (status == 0) {
    status = launch(kernel, places, grid);
    mx_gpu_leave(gpu);
  }
  free((void *)places);
  return status ? mx_fail_within("the kernel %s", kernel->name) : 0;
}
