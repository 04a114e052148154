// Recorded work, as CUDA graphs.
#include "array/cuda/driver.h"

typedef struct {
  mx_object object;
  CUgraphExec graph;
  int gpu;
} recorded;

// The driver frees a graph that is still running once it ends.
static void destroy_recorded(void *self) {
  recorded *work = self;
  if (work->graph && mx_gpu_enter(work->gpu) == 0) {
    mx_cuda.cuGraphExecDestroy(work->graph);
    mx_gpu_leave(work->gpu);
  }
  free(work);
}

// The relaxed mode lets this thread and others allocate meanwhile.
int mx_gpu_start_recording(void) {
  return MX_CUDA(cuStreamBeginCapture, mx_cuda_stream(), CU_STREAM_CAPTURE_MODE_RELAXED);
}

mx_object *mx_gpu_finish_recording(void) {
  CUgraph graph = NULL;
  if (MX_CUDA(cuStreamEndCapture, mx_cuda_stream(), &graph))
    return NULL;
  recorded *work = mx_object_new(sizeof *work, destroy_recorded);
  if (work)
    work->gpu = mx_cuda_entered()->id;
  if (work && MX_CUDA(cuGraphInstantiateWithFlags, &work->graph, graph, 0)) {
    mx_release(work);
    work = NULL;
  }
  mx_cuda.cuGraphDestroy(graph);
  return (mx_object *)work;
}

int mx_gpu_replay(mx_object *recording) {
  return MX_CUDA(cuGraphLaunch, ((const recorded *)recording)->graph, mx_cuda_stream());
}
