// NCCL's sums: a reduce among the GPUs of one process, and an all-reduce among processes, which
// meet in shared memory that is named by their id.
#include <fcntl.h>
#include <nccl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "elements.h"

#define REFUSE(...) (refuse(CUDA_SUCCESS, "NCCL: " __VA_ARGS__), ncclInvalidUsage)

enum { CHUNK = 4096 };

typedef struct {
  atomic_long arrivals;
  int gpus[MOST_GPUS];
  double chunks[MOST_GPUS][CHUNK];
} meeting_place;

struct ncclComm {
  int gpu, rank, size;
  meeting_place *place; // NULL within one process
  long meetings;
  CUstream stream; // of its latest work
};

typedef struct {
  const void *from;
  void *to;
  size_t count;
  cudaDataType type;
  int root;
  ncclComm_t comm;
  CUstream stream;
} member;

typedef struct {
  member members[MOST_GPUS];
  int count;
} reduction;
static _Thread_local reduction group;
static _Thread_local int depth;

const char *ncclGetErrorString(ncclResult_t result) {
  return result ? "the simulator refused the call" : "no error";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
  static atomic_int made;
  snprintf(id->internal, sizeof id->internal, "/simulated-nccl-%d-%d", getpid(), made++);
  return ncclSuccess;
}

ncclResult_t ncclCommInitAll(ncclComm_t *comms, int count, const int *gpus) {
  for (int rank = 0; rank < count; rank++) {
    if (!(comms[rank] = calloc(1, sizeof **comms)))
      return ncclSystemError;
    *comms[rank] = (struct ncclComm){gpus[rank], rank, count};
  }
  return ncclSuccess;
}

static void meet(ncclComm_t comm) {
  comm->meetings++;
  comm->place->arrivals++;
  while (comm->place->arrivals < comm->meetings * comm->size)
    usleep(100);
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *made, int size, ncclUniqueId id, int rank,
                                    ncclConfig_t *config) {
  if (current_gpu() < 0 || size > MOST_GPUS || config->blocking != 0)
    return REFUSE("a rank needs a current GPU, and only a few that do not block are simulated");
  int file = shm_open(id.internal, O_CREAT | O_RDWR, 0600);
  if (file < 0 || ftruncate(file, sizeof(meeting_place)))
    return ncclSystemError;
  meeting_place *place = mmap(NULL, sizeof *place, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  ncclComm_t comm = *made = place == MAP_FAILED ? NULL : calloc(1, sizeof *comm);
  if (!comm)
    return ncclSystemError;
  *comm = (struct ncclComm){current_gpu(), rank, size, place};
  place->gpus[rank] = comm->gpu;
  meet(comm);
  shm_unlink(id.internal);
  for (int a = 0; a < size; a++)
    for (int b = 0; b < a; b++)
      if (place->gpus[a] == place->gpus[b])
        return REFUSE("ranks %d and %d have the same GPU", b, a);
  return ncclInProgress;
}

// Polling is the only wait that a caller with a time limit makes, so the work runs here.
ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *state) {
  *state = comm->stream && finish(comm->stream) ? ncclUnhandledCudaError : ncclSuccess;
  return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
  if (comm->place)
    munmap(comm->place, sizeof *comm->place);
  free(comm);
  return ncclSuccess;
}

static void enter_gpu(int gpu) {
  CUcontext context;
  cuDevicePrimaryCtxRetain(&context, gpu);
  cuCtxPushCurrent(context);
}

static ncclResult_t check(member *it, ncclDataType_t type, ncclRedOp_t op) {
  if (op != ncclSum ||
      (type != ncclFloat32 && type != ncclFloat64 && type != ncclFloat16 && type != ncclBfloat16))
    return REFUSE("only sums of floats are simulated");
  it->type = type == ncclFloat32   ? CUDA_R_32F
             : type == ncclFloat64 ? CUDA_R_64F
             : type == ncclFloat16 ? CUDA_R_16F
                                   : CUDA_R_16BF;
  size_t bytes = it->count * element_size(it->type);
  if (gpu_holds(it->comm->gpu, it->from, bytes) &&
      (it->root != it->comm->rank || gpu_holds(it->comm->gpu, it->to, bytes)))
    return ncclSuccess;
  return REFUSE("a buffer is not on the communicator's GPU");
}

static void all_reduce(const void *arguments) {
  const member *job = arguments;
  ncclComm_t comm = job->comm;
  for (int64_t done = 0; done < (int64_t)job->count; done += CHUNK) {
    int64_t count = (int64_t)job->count - done < CHUNK ? (int64_t)job->count - done : CHUNK;
    for (int64_t i = 0; i < count; i++)
      comm->place->chunks[comm->rank][i] = read_element(job->from, job->type, done + i);
    meet(comm);
    for (int64_t i = 0; i < count; i++)
      for (int rank = 0; rank < comm->size; rank++)
        blend_element(job->to, job->type, done + i, comm->place->chunks[rank][i], 1, rank > 0);
    meet(comm);
  }
}

ncclResult_t ncclAllReduce(const void *from, void *to, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t comm, cudaStream_t stream) {
  member job = {from, to, count, .root = comm->rank, comm, stream};
  if (!comm->place || check(&job, type, op))
    return ncclInvalidUsage;
  counts[LIBRARY_CALLS]++;
  comm->stream = stream;
  return enqueue(stream, all_reduce, &job, sizeof job) ? ncclUnhandledCudaError : ncclSuccess;
}

ncclResult_t ncclReduce(const void *from, void *to, size_t count, ncclDataType_t type,
                        ncclRedOp_t op, int root, ncclComm_t comm, cudaStream_t stream) {
  if (depth == 0 || group.count == MOST_GPUS)
    return REFUSE("one thread's calls on several GPUs hang unless they are in a group");
  group.members[group.count] = (member){from, to, count, .root = root, comm, stream};
  return check(&group.members[group.count++], type, op);
}

static void reduce(const void *arguments) {
  const reduction *job = arguments;
  unsigned gpus = 0;
  for (int k = 0; k < job->count; k++)
    gpus |= 1U << job->members[k].comm->gpu;
  expose_memory(gpus);
  const member *root = job->members;
  for (int64_t i = 0; i < (int64_t)root->count; i++)
    for (int k = 0; k < job->count; k++)
      blend_element(root->to, root->type, i, read_element(job->members[k].from, root->type, i), 1,
                    k > 0);
}

static CUresult order(const member *earlier, const member *later) {
  CUevent event = NULL;
  enter_gpu(earlier->comm->gpu);
  bool failed = cuEventCreate(&event, 0) || cuEventRecord(event, earlier->stream);
  enter_gpu(later->comm->gpu);
  failed = failed || cuStreamWaitEvent(later->stream, event, 0);
  cuEventDestroy(event);
  cuCtxPopCurrent(&(CUcontext){0});
  cuCtxPopCurrent(&(CUcontext){0});
  return failed ? CUDA_ERROR_INVALID_HANDLE : CUDA_SUCCESS;
}

ncclResult_t ncclGroupStart(void) {
  depth++;
  return ncclSuccess;
}

// The root's stream does the sum, after the others have come to it and before they go on.
ncclResult_t ncclGroupEnd(void) {
  if (--depth > 0 || group.count == 0)
    return ncclSuccess;
  reduction job = group;
  group.count = 0;
  member *root = job.members;
  if (job.count != root->comm->size || root->root != root->comm->rank)
    return REFUSE("a reduce needs every rank, and is simulated only with the root first");
  bool failed = false;
  for (int k = 1; k < job.count; k++)
    failed |= job.members[k].root != root->root || order(&job.members[k], root);
  enter_gpu(root->comm->gpu);
  failed |= enqueue(root->stream, reduce, &job, sizeof job);
  cuCtxPopCurrent(&(CUcontext){0});
  for (int k = 1; k < job.count; k++)
    failed |= order(root, &job.members[k]);
  counts[LIBRARY_CALLS]++;
  return failed ? ncclUnhandledCudaError : ncclSuccess;
}
