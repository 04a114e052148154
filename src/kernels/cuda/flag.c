#include "kernels/cuda/flag.h"

#include "array/gpu.h"
#include "op/run.h"

void *mx_cuda_zeros(const mx_call *call, size_t bytes) {
  void *zeros = mx_scratch(bytes);
  return !zeros || mx_gpu_set_bytes(call->out[0]->device.id, zeros, 0, bytes) ? NULL : zeros;
}

int mx_cuda_read_back(const mx_call *call, void *to, const void *from, size_t bytes) {
  return mx_gpu_copy((mx_address){MX_HOST, to}, (mx_address){call->out[0]->device, (void *)from},
                     bytes);
}

int *mx_cuda_new_flag(const mx_call *call) {
  return mx_cuda_zeros(call, sizeof(int));
}

int mx_cuda_heed_flag(const int *flag, const mx_call *call) {
  int set = 0;
  MX_TRY(mx_cuda_read_back(call, &set, flag, sizeof set));
  return set ? mx_kernel_run_on_host(call->op->kernel, call) : 0;
}
