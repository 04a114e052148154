// array/gpu.h in a build without CUDA.
#include "array/gpu.h"

#include "base/error.h"

#ifndef MX_USE_CUDA
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter)

int mx_gpu_count(void) {
  return 0;
}

int mx_gpu_check(int id) {
  return mx_fail("gpu(%d) cannot be used: this build has no CUDA support", id);
}

int mx_gpu_wait_all(void) {
  return 0;
}

int mx_gpu_wait(int id) {
  return mx_gpu_check(id);
}

int mx_gpu_wait_for_others(int id) {
  return mx_gpu_check(id);
}

int mx_gpu_memory(int id, size_t *free_bytes, size_t *total_bytes) {
  return mx_gpu_check(id);
}

int mx_gpu_enter(int id) {
  return mx_gpu_check(id);
}

void mx_gpu_leave(int id) {}

void *mx_gpu_allocate(mx_device device, size_t bytes) {
  mx_gpu_check(device.id);
  return NULL;
}

void mx_gpu_free(mx_device device, void *block) {}

int mx_gpu_set_bytes(int id, void *to, int value, size_t bytes) {
  return mx_gpu_check(id);
}

int mx_gpu_copy(mx_address to, mx_address from, size_t bytes) {
  return mx_gpu_check(0);
}

void mx_gpu_finish_uploads(const mx_storage *storage) {}

int mx_gpu_start_recording(void) {
  return mx_gpu_check(0);
}

mx_object *mx_gpu_finish_recording(void) {
  return NULL;
}

int mx_gpu_replay(mx_object *recording) {
  return mx_gpu_check(0);
}

// NOLINTEND(misc-unused-parameters,readability-non-const-parameter)
#endif
