// MXRtcCuda*. Without CUDA no module can be made, so no other handle exists.
#include "api/mx/arguments.h"
#include "array/gpu.h"
#include "kernels/cuda/user_kernels.h"

#ifndef MX_USE_CUDA
#define mx_user_module_new(...) (mx_gpu_check(0), NULL)
#define mx_user_kernel_new(...) (mx_gpu_check(0), NULL)
#define mx_user_kernel_arity(kernel) 0
#define mx_user_kernel_launch(kernel, gpu, values, grid) ((void)(grid), mx_gpu_check(gpu))
#endif

int MXRtcCudaModuleCreate(const char *source, int num_options, const char **options,
                          int num_exports, const char **exports, CudaModuleHandle *out) {
  MX_NEED(source, out);
  MX_NEED_ITEMS(options, num_options);
  MX_NEED_ITEMS(exports, num_exports);
  *out = mx_user_module_new(source, mx_c_strings(options, num_options),
                            mx_c_strings(exports, num_exports));
  return *out ? 0 : -1;
}

int MXRtcCudaModuleFree(CudaModuleHandle handle) {
  return mx_c_free(MX_C_CUDA_MODULE, handle);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the prototype is MXNet's
int MXRtcCudaKernelCreate(CudaModuleHandle handle, const char *name, int num_args, int *is_ndarray,
                          int *is_const, int *arg_types, CudaKernelHandle *out) {
  MX_NEED_HANDLE(CUDA_MODULE, handle);
  MX_NEED(name, out);
  MX_NEED_LIST(is_ndarray, num_args);
  MX_NEED_LIST(is_const, num_args);
  MX_NEED_LIST(arg_types, num_args);
  mx_user_argument *arguments = MX_NEW(mx_user_argument, num_args);
  for (int i = 0; arguments && i < num_args; i++)
    arguments[i] = (mx_user_argument){arg_types[i], is_ndarray[i], is_const[i]};
  *out = arguments ? mx_user_kernel_new(handle, name, arguments, num_args) : NULL;
  free(arguments);
  return *out ? 0 : -1;
}

int MXRtcCudaKernelFree(CudaKernelHandle handle) {
  return mx_c_free(MX_C_CUDA_KERNEL, handle);
}

int MXRtcCudaKernelCall(CudaKernelHandle handle, int dev_id, void **args, uint32_t grid_dim_x,
                        uint32_t grid_dim_y, uint32_t grid_dim_z, uint32_t block_dim_x,
                        uint32_t block_dim_y, uint32_t block_dim_z, uint32_t shared_mem) {
  MX_NEED_HANDLE(CUDA_KERNEL, handle);
  MX_NEED_ITEMS(args, mx_user_kernel_arity(handle));
  mx_user_grid grid = {
      {grid_dim_x, grid_dim_y, grid_dim_z}, {block_dim_x, block_dim_y, block_dim_z}, shared_mem};
  return mx_user_kernel_launch(handle, dev_id, args, grid);
}
