// Streams, events, graphs and copies. Work runs as late as it may, so a missing wait shows.
#include <stdlib.h>
#include <string.h>

#include "simulator.h"

enum { LONGEST_QUEUE = 4096 };

typedef struct task {
  struct task *next;
  task_body *body;
  size_t size;
  _Alignas(64) char arguments[];
} task;

struct CUgraph_st {
  task *first, *last;
  bool spoiled;
};

struct CUstream_st {
  int gpu;
  struct CUgraph_st queue, *capture;
  long given, done;
  CUstream older;
};
static CUstream newest_stream;

struct CUevent_st {
  CUstream stream;
  long position;
  bool captured, timed;
};

static CUresult append(CUgraph list, task_body *body, const void *arguments, size_t size) {
  task *added = aligned_alloc(64, (sizeof *added + size + 63) / 64 * 64);
  if (!added)
    return CUDA_ERROR_OUT_OF_MEMORY;
  *added = (task){NULL, body, size};
  memcpy(added->arguments, arguments, size);
  *(list->first ? &list->last->next : &list->first) = added;
  list->last = added;
  return CUDA_SUCCESS;
}

static void run_until(CUstream stream, long position) {
  while (stream->done < position) {
    task *next = stream->queue.first;
    stream->queue.first = next->next;
    expose_memory(1U << stream->gpu);
    next->body(next->arguments);
    stream->done++;
    free(next);
  }
  expose_memory(0);
}

bool is_capturing(CUstream stream) {
  return stream->capture;
}

static CUresult spoil_capture(CUstream stream) {
  if (stream->capture)
    stream->capture->spoiled = true;
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

CUresult finish(CUstream stream) {
  LOCKED;
  if (stream->capture)
    return spoil_capture(stream);
  counts[WAITS]++;
  run_until(stream, stream->given);
  return CUDA_SUCCESS;
}

CUresult enqueue(CUstream stream, task_body *body, const void *arguments, size_t size) {
  LOCKED;
  if (!stream || stream->gpu != current_gpu())
    return refuse(CUDA_ERROR_INVALID_HANDLE, "the stream is not one of the current context");
  if (stream->capture)
    return append(stream->capture, body, arguments, size);
  run_until(stream, stream->given - LONGEST_QUEUE);
  stream->given++;
  return append(&stream->queue, body, arguments, size);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  (void)flags;
  if (current_gpu() < 0)
    return CUDA_ERROR_INVALID_CONTEXT;
  if (!(*stream = calloc(1, sizeof **stream)))
    return CUDA_ERROR_OUT_OF_MEMORY;
  LOCKED;
  (*stream)->gpu = current_gpu();
  (*stream)->older = newest_stream;
  newest_stream = *stream;
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
  LOCKED;
  CUresult result = current_gpu() < 0 ? CUDA_ERROR_INVALID_CONTEXT : CUDA_SUCCESS;
  for (CUstream stream = newest_stream; stream && !result; stream = stream->older)
    if (stream->gpu == current_gpu())
      result = finish(stream);
  return result;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  if (current_gpu() < 0)
    return CUDA_ERROR_INVALID_CONTEXT;
  if (!(*event = calloc(1, sizeof **event)))
    return CUDA_ERROR_OUT_OF_MEMORY;
  (*event)->timed = !(flags & CU_EVENT_DISABLE_TIMING);
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  free(event);
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  LOCKED;
  *event = (struct CUevent_st){stream, stream->given, stream->capture, event->timed};
  return stream->gpu == current_gpu() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuEventQuery(CUevent event) {
  LOCKED;
  return event->captured                          ? spoil_capture(event->stream)
         : event->stream->done >= event->position ? CUDA_SUCCESS
                                                  : CUDA_ERROR_NOT_READY;
}

// Each task takes a tick of one millisecond.
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  LOCKED;
  if (!start->timed || !end->timed || !start->stream || !end->stream || cuEventQuery(end))
    return refuse(CUDA_ERROR_INVALID_HANDLE, "the events are not timed, or were not reached");
  *milliseconds = (float)(end->position - start->position);
  return CUDA_SUCCESS;
}

static void await_event(const void *arguments) {
  const struct CUevent_st *event = arguments;
  run_until(event->stream, event->position);
}

CUresult cuEventSynchronize(CUevent event) {
  LOCKED;
  if (event->captured)
    return spoil_capture(event->stream);
  counts[WAITS]++;
  await_event(event);
  return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  LOCKED;
  (void)flags;
  return stream->capture || event->captured ? spoil_capture(stream)
                                            : enqueue(stream, await_event, event, sizeof *event);
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  LOCKED;
  if (stream->capture || mode != CU_STREAM_CAPTURE_MODE_RELAXED)
    return refuse(CUDA_ERROR_ILLEGAL_STATE, "a capture within a capture, or not a relaxed one");
  stream->capture = calloc(1, sizeof *stream->capture);
  return stream->capture ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuGraphDestroy(CUgraph graph) {
  for (task *at = graph->first, *next; at; at = next) {
    next = at->next;
    free(at);
  }
  free(graph);
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
  LOCKED;
  *graph = stream->capture;
  stream->capture = NULL;
  if (*graph && !(*graph)->spoiled)
    return CUDA_SUCCESS;
  if (*graph)
    cuGraphDestroy(*graph);
  *graph = NULL;
  return refuse(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "something waited during a capture");
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *made, CUgraph graph, unsigned long long flags) {
  (void)flags;
  CUgraph copy = calloc(1, sizeof *copy);
  CUresult result = copy ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
  for (const task *at = graph->first; at && !result; at = at->next)
    result = append(copy, at->body, at->arguments, at->size);
  *made = (CUgraphExec)copy;
  return result;
}

CUresult cuGraphExecDestroy(CUgraphExec graph) {
  return cuGraphDestroy((CUgraph)graph);
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) {
  LOCKED;
  CUresult result = CUDA_SUCCESS;
  counts[GRAPH_LAUNCHES]++;
  for (const task *at = ((CUgraph)graph)->first; at && !result; at = at->next)
    result = enqueue(stream, at->body, at->arguments, at->size);
  return result;
}

// With no `from`, sets each byte to `value`. A GPU of -1 is the host.
typedef struct {
  void *to;
  const void *from;
  size_t bytes;
  int to_gpu, from_gpu, value;
} transfer;

static void run_transfer(const void *arguments) {
  const transfer *job = arguments;
  if (job->to_gpu >= 0 && job->from_gpu >= 0)
    expose_memory(1U << job->to_gpu | 1U << job->from_gpu);
  if (job->from)
    memcpy(job->to, job->from, job->bytes);
  else
    memset(job->to, job->value, job->bytes);
}

// A copy of memory that is not pinned is done at once.
static CUresult start_transfer(CUstream stream, transfer job) {
  LOCKED;
  const char *to = job.to, *from = job.from;
  if (job.bytes == 0)
    return CUDA_SUCCESS;
  if ((job.to_gpu >= 0 && !gpu_holds(job.to_gpu, to, job.bytes)) ||
      (job.from_gpu >= 0 && !gpu_holds(job.from_gpu, from, job.bytes)) ||
      (from && to < from + job.bytes && from < to + job.bytes))
    return refuse(CUDA_ERROR_INVALID_VALUE, "a copy of %zu bytes leaves its block or overlaps",
                  job.bytes);
  bool pageable =
      (job.to_gpu < 0 && !is_pinned(to)) || (from && job.from_gpu < 0 && !is_pinned(from));
  CUresult result = enqueue(stream, run_transfer, &job, sizeof job);
  return result || !pageable ? result : finish(stream);
}

// NOLINTBEGIN(performance-no-int-to-ptr)
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  return start_transfer(stream, (transfer){(void *)to, NULL, bytes, current_gpu(), -1, value});
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  return start_transfer(stream, (transfer){(void *)to, from, bytes, current_gpu(), -1});
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return start_transfer(stream, (transfer){to, (void *)from, bytes, -1, current_gpu()});
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  int gpu = current_gpu();
  return start_transfer(stream, (transfer){(void *)to, (void *)from, bytes, gpu, gpu});
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext target, CUdeviceptr from, CUcontext source,
                           size_t bytes, CUstream stream) {
  return start_transfer(
      stream, (transfer){(void *)to, (void *)from, bytes, gpu_of(target), gpu_of(source)});
}
// NOLINTEND(performance-no-int-to-ptr)
