// Copies to, from and between GPUs.
#include <string.h>

#include "array/cuda/driver.h"

// An upload is staged in pinned memory a piece at a time, so that the caller need not wait for the
// work before it. Past MOST_UPLOADS pieces in flight, it does wait.
enum { PIECE_BYTES = 8 << 20, MOST_UPLOADS = 32 };

// For each GPU, from the oldest; used only while it is entered.
typedef struct {
  struct {
    CUevent done;
    mx_storage *source;
  } items[MOST_UPLOADS];
  int count;
} uploads;
static uploads in_flight[MX_MAX_GPUS];

// Forgets the uploads that are done, after waiting for the oldest `awaited`.
static void retire(uploads *list, int awaited) {
  int done = 0;
  for (; done < list->count; done++) {
    CUevent event = list->items[done].done;
    if (done < awaited)
      mx_cuda.cuEventSynchronize(event); // a failure shows again at the next wait
    else if (mx_cuda.cuEventQuery(event) != CUDA_SUCCESS)
      break;
    mx_cuda.cuEventDestroy(event);
    list->items[done].source->uploads--;
    mx_release(list->items[done].source);
  }
  list->count -= done;
  memmove(list->items, list->items + done, list->count * sizeof *list->items);
}

void mx_gpu_finish_uploads(const mx_storage *storage) {
  for (int id = 0; storage->uploads && id < mx_gpu_count(); id++) {
    uploads *list = &in_flight[id];
    if (!list->count || mx_gpu_enter(id))
      continue;
    int awaited = list->count;
    while (awaited && list->items[awaited - 1].source != storage)
      awaited--;
    retire(list, awaited);
    mx_gpu_leave(id);
  }
}

static int upload_pinned(void *to, mx_storage *source, const void *from, size_t bytes) {
  uploads *list = &in_flight[mx_cuda_entered()->id];
  retire(list, list->count == MOST_UPLOADS);
  MX_TRY(MX_CUDA(cuMemcpyHtoDAsync, (CUdeviceptr)to, from, bytes, mx_cuda_stream()));
  MX_TRY(!(list->items[list->count].done = mx_cuda_mark()));
  list->items[list->count++].source = mx_retain(source);
  source->uploads++;
  return 0;
}

static int upload(char *to, mx_address from, size_t bytes) {
  if (from.storage && from.storage->device.type == MX_CPU_PINNED)
    return upload_pinned(to, from.storage, from.data, bytes);
  for (size_t done = 0; done < bytes; done += PIECE_BYTES) {
    size_t piece = MX_MIN(PIECE_BYTES, bytes - done);
    mx_storage *staged = mx_storage_new((mx_device){MX_CPU_PINNED, mx_cuda_entered()->id}, piece);
    if (!staged)
      return -1;
    memcpy(staged->data, (const char *)from.data + done, piece);
    int status = upload_pinned(to + done, staged, staged->data, piece);
    mx_release(staged);
    MX_TRY(status);
  }
  return 0;
}

// Makes the later work of one GPU wait for the earlier work of another.
static int follow(int later, int earlier, CUcontext *earlier_context) {
  MX_TRY(mx_gpu_enter(earlier));
  CUevent reached = mx_cuda_mark();
  *earlier_context = mx_cuda_entered()->context;
  mx_gpu_leave(earlier);
  MX_TRY(!reached || mx_gpu_enter(later));
  int status = MX_CUDA(cuStreamWaitEvent, mx_cuda_stream(), reached, 0);
  mx_cuda.cuEventDestroy(reached);
  mx_gpu_leave(later);
  return status;
}

// `source` is the context of the GPU that is read, if that is not the entered one.
static int enqueue(mx_address to, mx_address from, CUcontext source, size_t bytes) {
  const mx_cuda_device *gpu = mx_cuda_entered();
  CUdeviceptr target = (CUdeviceptr)to.data, origin = (CUdeviceptr)from.data;
  if (!mx_is_gpu(from.device))
    return upload(to.data, from, bytes);
  if (!mx_is_gpu(to.device))
    return MX_CUDA(cuMemcpyDtoHAsync, to.data, origin, bytes, mx_cuda_stream());
  if (source)
    return MX_CUDA(cuMemcpyPeerAsync, target, gpu->context, origin, source, bytes,
                   mx_cuda_stream());
  return MX_CUDA(cuMemcpyDtoDAsync, target, origin, bytes, mx_cuda_stream());
}

int mx_gpu_copy(mx_address to, mx_address from, size_t bytes) {
  bool downloads = !mx_is_gpu(to.device);
  bool crosses = !downloads && mx_is_gpu(from.device) && to.device.id != from.device.id;
  int id = downloads ? from.device.id : to.device.id;
  CUcontext source = NULL;
  MX_TRY(crosses && follow(id, from.device.id, &source));
  MX_TRY(mx_gpu_enter(id));
  int status = enqueue(to, from, source, bytes);
  mx_gpu_leave(id);
  MX_TRY(status);
  if (crosses) // the source must not be overwritten before it is read
    return follow(from.device.id, id, &source);
  return downloads ? mx_gpu_wait(id) : 0;
}
