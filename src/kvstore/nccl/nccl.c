// NCCL's work runs on streams of its own, tied to the GPUs' by events. A call on several GPUs
// cannot enter them all at once, and work that is abandoned must not block the main stream.
#include "kvstore/nccl.h"

#include <nccl.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

#include "array/cuda/driver.h"

// clang-format off
#define FUNCTIONS(X) \
  X(ncclGetErrorString) X(ncclGetUniqueId) X(ncclCommInitAll) X(ncclCommInitRankConfig) \
  X(ncclCommGetAsyncError) X(ncclCommAbort) X(ncclGroupStart) X(ncclGroupEnd) X(ncclReduce) \
  X(ncclAllReduce)
// clang-format on
static MX_LIBRARY_TYPE(FUNCTIONS) nccl;
static mx_library library = {"libnccl.so.2", MX_NCCL_FOLDER,
                             (const char *const[])MX_LIBRARY_NAMES(FUNCTIONS), &nccl};

_Static_assert(sizeof(ncclUniqueId) == MX_NCCL_NAME_BYTES, "a ring's name is NCCL's id");

enum { POLL_MICROSECONDS = 50 };

#define NCCL(function, ...) status_of(nccl.function(__VA_ARGS__), #function)

static int status_of(ncclResult_t result, const char *function) {
  if (result == ncclSuccess || result == ncclInProgress)
    return 0;
  return mx_fail("%s: %s", function, nccl.ncclGetErrorString(result));
}

int mx_nccl_check(void) {
  return mx_library_load(&library) ? mx_fail_within("it needs NCCL") : 0;
}

static ncclDataType_t type_of(const mx_array *array) {
  static const ncclDataType_t types[] = {[MX_FLOAT32] = ncclFloat32, [MX_FLOAT64] = ncclFloat64,
                                         [MX_FLOAT16] = ncclFloat16, [MX_UINT8] = ncclUint8,
                                         [MX_INT32] = ncclInt32,     [MX_INT8] = ncclInt8,
                                         [MX_INT64] = ncclInt64,     [MX_BFLOAT16] = ncclBfloat16};
  return types[array->dtype];
}

// NCCL's calls must reach all GPUs in one order. This also guards what follows.
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static CUstream side_streams[MX_MAX_GPUS];

// The communicators of some of this process's GPUs, in the order of their ids. They are kept.
typedef struct {
  uint64_t gpus;
  ncclComm_t members[MX_MAX_GPUS];
} clique;
static MX_LIST(clique) cliques;

// Has the GPU's side stream wait for the work that its main stream has been given.
static int fork_stream(int gpu) {
  MX_TRY(mx_gpu_enter(gpu));
  CUstream *side = &side_streams[gpu];
  CUevent mark = mx_cuda_mark();
  bool failed = !mark || (!*side && MX_CUDA(cuStreamCreate, side, CU_STREAM_NON_BLOCKING)) ||
                MX_CUDA(cuStreamWaitEvent, *side, mark, 0);
  if (mark)
    mx_cuda.cuEventDestroy(mark);
  mx_gpu_leave(gpu);
  return failed ? -1 : 0;
}

// On an entered GPU. The caller destroys the event, if it was made.
static int mark_side_stream(int gpu, CUevent *mark) {
  MX_TRY(MX_CUDA(cuEventCreate, mark, CU_EVENT_DISABLE_TIMING));
  return MX_CUDA(cuEventRecord, *mark, side_streams[gpu]);
}

static int join_stream(int gpu) {
  MX_TRY(mx_gpu_enter(gpu));
  CUevent mark = NULL;
  bool failed =
      mark_side_stream(gpu, &mark) || MX_CUDA(cuStreamWaitEvent, mx_cuda_stream(), mark, 0);
  if (mark)
    mx_cuda.cuEventDestroy(mark);
  mx_gpu_leave(gpu);
  return failed ? -1 : 0;
}

static const clique *clique_of(uint64_t gpus) {
  for (int i = 0; i < cliques.count; i++)
    if (cliques.items[i].gpus == gpus)
      return &cliques.items[i];
  clique made = {gpus};
  int ids[MX_MAX_GPUS], count = 0;
  for (int id = 0; id < MX_MAX_GPUS; id++)
    if (gpus >> id & 1)
      ids[count++] = id;
  if (NCCL(ncclCommInitAll, made.members, count, ids) || MX_PUSH(&cliques, made))
    return NULL;
  return &cliques.items[cliques.count - 1];
}

static int place_in(uint64_t gpus, int id) {
  return __builtin_popcountll(gpus & (((uint64_t)1 << id) - 1));
}

static int reduce(mx_arrays arrays, mx_array *sum) {
  uint64_t gpus = 0;
  for (int i = 0; i < arrays.count; i++) {
    gpus |= (uint64_t)1 << arrays.items[i]->device.id;
    MX_TRY(fork_stream(arrays.items[i]->device.id));
  }
  const clique *all = clique_of(gpus);
  MX_TRY(!all || status_of(nccl.ncclGroupStart(), "ncclGroupStart"));
  int status = 0, root = place_in(gpus, sum->device.id);
  for (int i = 0; !status && i < arrays.count; i++) {
    int gpu = arrays.items[i]->device.id;
    status =
        NCCL(ncclReduce, arrays.items[i]->data, i ? NULL : sum->data, mx_array_size(sum),
             type_of(sum), ncclSum, root, all->members[place_in(gpus, gpu)], side_streams[gpu]);
  }
  MX_TRY(status_of(nccl.ncclGroupEnd(), "ncclGroupEnd") || status);
  for (int i = 0; i < arrays.count; i++)
    MX_TRY(join_stream(arrays.items[i]->device.id));
  return 0;
}

mx_array *mx_nccl_sum(mx_arrays arrays) {
  const mx_array *first = arrays.items[0];
  mx_array *sum = mx_nccl_check() ? NULL : mx_array_new(&first->shape, first->dtype, first->device);
  if (!sum || mx_array_size(sum) == 0)
    return sum;
  pthread_mutex_lock(&turn);
  int status = reduce(arrays, sum);
  pthread_mutex_unlock(&turn);
  if (status) {
    mx_release(sum);
    return NULL;
  }
  mx_fault *fault = mx_fault_among(arrays.items, arrays.count);
  mx_storage_set_fault(sum->storage, fault);
  mx_release(fault);
  return sum;
}

struct mx_nccl_ring {
  mx_object object;
  ncclComm_t member; // it does not block, so that each wait can have a limit
  int gpu;
};

static void destroy_ring(void *self) {
  mx_nccl_ring *ring = self;
  if (ring->member)
    nccl.ncclCommAbort(ring->member);
  free(ring);
}

int mx_nccl_name_ring(char name[MX_NCCL_NAME_BYTES]) {
  ncclUniqueId id;
  MX_TRY(mx_nccl_check() || NCCL(ncclGetUniqueId, &id));
  memcpy(name, &id, sizeof id);
  return 0;
}

// Waits until NCCL has finished the latest call, and the GPU has reached the event, if any.
static int await(const mx_nccl_ring *ring, CUevent event, double seconds) {
  for (double start = omp_get_wtime(); omp_get_wtime() - start < seconds;
       usleep(POLL_MICROSECONDS)) {
    ncclResult_t state = ncclSuccess;
    MX_TRY(NCCL(ncclCommGetAsyncError, ring->member, &state) || status_of(state, "NCCL"));
    CUresult reached = event ? mx_cuda.cuEventQuery(event) : CUDA_SUCCESS;
    if (state == ncclSuccess && reached != CUDA_ERROR_NOT_READY)
      return mx_cuda_status(reached, "cuEventQuery");
  }
  return mx_fail("NCCL waited %g seconds (MXNET_KVSTORE_TIMEOUT) for the other workers", seconds);
}

mx_nccl_ring *mx_nccl_join(const char *name, int rank, int size, int gpu, double seconds) {
  if (mx_nccl_check() || mx_gpu_enter(gpu))
    return NULL;
  ncclUniqueId id;
  memcpy(&id, name, sizeof id);
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  mx_nccl_ring *ring = mx_object_new(sizeof *ring, destroy_ring);
  bool failed = !ring || NCCL(ncclCommInitRankConfig, &ring->member, size, id, rank, &config) ||
                await(ring, NULL, seconds);
  mx_gpu_leave(gpu);
  if (failed) {
    mx_release(ring);
    return NULL;
  }
  ring->gpu = gpu;
  return ring;
}

static int all_reduce(const mx_nccl_ring *ring, mx_arrays arrays, CUevent *done, double seconds) {
  MX_TRY(fork_stream(ring->gpu) || status_of(nccl.ncclGroupStart(), "ncclGroupStart"));
  int status = 0;
  for (int i = 0; !status && i < arrays.count; i++) {
    const mx_array *array = arrays.items[i];
    status = NCCL(ncclAllReduce, array->data, array->data, mx_array_size(array), type_of(array),
                  ncclSum, ring->member, side_streams[ring->gpu]);
  }
  MX_TRY(status_of(nccl.ncclGroupEnd(), "ncclGroupEnd") || status);
  // Only then is the work on the stream.
  MX_TRY(await(ring, NULL, seconds) || mark_side_stream(ring->gpu, done));
  return await(ring, *done, seconds);
}

int mx_nccl_all_reduce(mx_nccl_ring *ring, mx_arrays arrays, double seconds) {
  pthread_mutex_lock(&turn);
  int status = mx_gpu_enter(ring->gpu);
  if (!status) {
    CUevent done = NULL;
    status = all_reduce(ring, arrays, &done, seconds);
    if (done)
      mx_cuda.cuEventDestroy(done);
    mx_gpu_leave(ring->gpu);
  }
  pthread_mutex_unlock(&turn);
  return status;
}
