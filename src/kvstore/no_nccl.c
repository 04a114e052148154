#ifndef MX_USE_NCCL
#include "kvstore/nccl.h"

int mx_nccl_check(void) {
  return mx_fail("NotImplementedError: it needs NCCL, which this build of the library lacks");
}

mx_array *mx_nccl_sum(mx_arrays arrays) {
  (void)arrays;
  mx_nccl_check();
  return NULL;
}

int mx_nccl_name_ring(char name[MX_NCCL_NAME_BYTES]) {
  *name = '\0';
  return mx_nccl_check();
}

mx_nccl_ring *mx_nccl_join(const char *name, int rank, int size, int gpu, double seconds) {
  (void)name, (void)rank, (void)size, (void)gpu, (void)seconds;
  mx_nccl_check();
  return NULL;
}

int mx_nccl_all_reduce(mx_nccl_ring *ring, mx_arrays arrays, double seconds) {
  (void)ring, (void)arrays, (void)seconds;
  return mx_nccl_check();
}
#else
typedef int mx_has_nccl; // a file may not be empty
#endif
