// GPUs, for the layers that know nothing of CUDA. Each has one stream, on which all its work runs
// in the order given. So memory can be reused as soon as it is given back, and only a copy to the
// host waits. In a build without CUDA there are none, and only the first three functions are used.
#pragma once

#include <stddef.h>

#include "array/storage.h"

enum { MX_MAX_GPUS = 64 };

// 0 if there is no driver.
int mx_gpu_count(void);
// Fails, saying what is missing, unless the GPU can be used.
int mx_gpu_check(int id);
// Waits for the work of every GPU.
int mx_gpu_wait_all(void);

int mx_gpu_wait(int id);
// Waits for the work that other libraries of this process gave the GPU, on any stream.
int mx_gpu_wait_for_others(int id);
int mx_gpu_memory(int id, size_t *free_bytes, size_t *total_bytes);

// Between these two, only this thread gives the GPU work. They may nest, for one GPU.
int mx_gpu_enter(int id);
void mx_gpu_leave(int id);

// Memory of a GPU, or pinned memory of the host, straight from the driver. Wait before freeing.
void *mx_gpu_allocate(mx_device device, size_t bytes);
void mx_gpu_free(mx_device device, void *block);

int mx_gpu_set_bytes(int id, void *to, int value, size_t bytes);

// At least one side is a GPU, and the two do not overlap. An upload from pinned storage is read
// later, and counts in its `uploads` until then.
int mx_gpu_copy(mx_address to, mx_address from, size_t bytes);
// Waits until no GPU reads the storage.
void mx_gpu_finish_uploads(const mx_storage *storage);

// On an entered GPU: the work between the first two is recorded and not run. The recording keeps
// the addresses that it was given, and must not wait for anything. NULL if it failed.
int mx_gpu_start_recording(void);
mx_object *mx_gpu_finish_recording(void);
int mx_gpu_replay(mx_object *recording);
