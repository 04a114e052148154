#include "kernels/cudnn/graph.h"

#include <math.h>

// The values of MXNET_CUDNN_AUTOTUNE_DEFAULT.
enum { UNTUNED, TUNED, TUNED_WITHOUT_LIMIT };
enum { TUNED_ENGINES = 10, TIMED_RUNS = 3, SMALL_WORKSPACE = 1 << 20, LARGEST_WORKSPACE = 1 << 30 };

#define NOTE(name) (1U << CUDNN_NUMERICAL_NOTE_##name)

// Which engines are wanted.
typedef struct {
  unsigned unwanted_notes;
  int count;
  size_t most_bytes;
} wishes;

static void destroy_graph(void *self) {
  mx_cudnn_graph *graph = self;
  while (graph->owned.count)
    mx_cudnn.cudnnBackendDestroyDescriptor(graph->owned.items[--graph->owned.count]);
  free((void *)graph->owned.items);
  free(graph);
}

mx_cudnn_graph *mx_cudnn_graph_new(void) {
  return mx_object_new(sizeof(mx_cudnn_graph), destroy_graph);
}

static cudnnStatus_t make(cudnnBackendDescriptor_t *made, cudnnBackendDescriptorType_t type,
                          const mx_cudnn_attribute *attributes, int count) {
  cudnnStatus_t status = mx_cudnn.cudnnBackendCreateDescriptor(type, made);
  if (status)
    return status;
  for (const mx_cudnn_attribute *it = attributes; !status && it < attributes + count; it++)
    status =
        it->type == CUDNN_TYPE_BACKEND_DESCRIPTOR && !*(void *const *)it->values
            ? CUDNN_STATUS_BAD_PARAM
            : mx_cudnn.cudnnBackendSetAttribute(*made, it->name, it->type, it->count, it->values);
  if (status || (status = mx_cudnn.cudnnBackendFinalize(*made)))
    mx_cudnn.cudnnBackendDestroyDescriptor(*made);
  return status;
}

static cudnnBackendDescriptor_t own(mx_cudnn_graph *graph, cudnnBackendDescriptor_t descriptor) {
  int status = MX_PUSH(&graph->owned, descriptor);
  if (status)
    mx_cudnn.cudnnBackendDestroyDescriptor(descriptor);
  return status ? NULL : descriptor;
}

cudnnBackendDescriptor_t mx_cudnn_describe(mx_cudnn_graph *graph, cudnnBackendDescriptorType_t type,
                                           const mx_cudnn_attribute *attributes, int count) {
  cudnnBackendDescriptor_t made = NULL;
  return make(&made, type, attributes, count) ? NULL : own(graph, made);
}

static const int64_t identifiers[MX_CUDNN_TENSORS] = {1, 2, 3};

cudnnBackendDescriptor_t mx_cudnn_graph_tensor(mx_cudnn_graph *graph, int index,
                                               mx_cudnn_layout layout, mx_dtype dtype) {
  cudnnDataType_t type = mx_cudnn_type(dtype);
  int64_t alignment = MX_CUDNN_ALIGNMENT;
  return MX_CUDNN_DESCRIBE(
      graph, CUDNN_BACKEND_TENSOR_DESCRIPTOR,
      {CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, 1, &type},
      {CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, layout.ndim, layout.sizes},
      {CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, layout.ndim, layout.strides},
      {CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, 1, &identifiers[index]},
      {CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, 1, &alignment});
}

// Gives the number of values, or -1. Descriptors among them must have been created.
static int64_t read_attribute(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
                              cudnnBackendAttributeType_t type, int64_t room, void *values) {
  int64_t count = 0;
  if (mx_cudnn.cudnnBackendGetAttribute(descriptor, name, type, room, &count, values))
    return -1;
  return values ? MX_MIN(count, room) : count;
}

// Engines that are compiled at run time would cost seconds each, and others always exist.
static bool is_wanted(cudnnBackendDescriptor_t configuration, const wishes *wanted) {
  cudnnBackendNumericalNote_t notes[CUDNN_NUMERICAL_NOTE_TYPE_COUNT];
  cudnnBackendBehaviorNote_t habits[CUDNN_BEHAVIOR_NOTE_TYPE_COUNT];
  cudnnBackendDescriptor_t engine = NULL;
  if (mx_cudnn.cudnnBackendCreateDescriptor(CUDNN_BACKEND_ENGINE_DESCRIPTOR, &engine))
    return false;
  read_attribute(configuration, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                 (void *)&engine);
  int64_t note_count = read_attribute(engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                      CUDNN_TYPE_NUMERICAL_NOTE, MX_COUNT(notes), notes);
  int64_t habit_count = read_attribute(engine, CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE,
                                       CUDNN_TYPE_BEHAVIOR_NOTE, MX_COUNT(habits), habits);
  mx_cudnn.cudnnBackendDestroyDescriptor(engine);
  bool suits = note_count >= 0 && habit_count >= 0;
  for (int i = 0; i < note_count; i++)
    suits &= !(wanted->unwanted_notes >> notes[i] & 1);
  for (int i = 0; i < habit_count; i++)
    suits &= habits[i] != CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION;
  return suits;
}

static size_t least_workspace(const mx_cudnn_graph *graph) {
  size_t least = SIZE_MAX;
  for (int i = 0; i < graph->engine_count; i++)
    least = MX_MIN(least, graph->engines[i].workspace_bytes);
  return least;
}

static bool has_enough(const mx_cudnn_graph *graph, int count) {
  return graph->engine_count == MX_CUDNN_ENGINES ||
         (graph->engine_count >= count && least_workspace(graph) <= SMALL_WORKSPACE);
}

// Past the wanted number, an engine is kept only as a way to do with half the memory. Takes over
// the configuration.
static void consider(mx_cudnn_graph *graph, cudnnBackendDescriptor_t configuration,
                     const wishes *wanted) {
  cudnnHandle_t handle = mx_cudnn_handle();
  mx_cudnn_attribute parts[] = {
      {CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, 1, (const void *)&handle},
      {CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
       (const void *)&configuration}};
  cudnnBackendDescriptor_t plan = NULL;
  int64_t bytes = -1;
  bool planned = !has_enough(graph, wanted->count) && is_wanted(configuration, wanted) &&
                 !make(&plan, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR, parts, MX_COUNT(parts));
  if (planned)
    read_attribute(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &bytes);
  size_t most =
      graph->engine_count < wanted->count ? wanted->most_bytes : least_workspace(graph) / 2;
  if (bytes < 0 || (size_t)bytes > most) {
    if (planned)
      mx_cudnn.cudnnBackendDestroyDescriptor(plan);
    mx_cudnn.cudnnBackendDestroyDescriptor(configuration);
  } else if (!own(graph, configuration)) {
    mx_cudnn.cudnnBackendDestroyDescriptor(plan);
  } else if (own(graph, plan)) {
    graph->engines[graph->engine_count++] = (mx_cudnn_engine){plan, bytes};
  }
}

static void consult(mx_cudnn_graph *graph, cudnnBackendDescriptor_t operations,
                    cudnnBackendHeurMode_t mode, const wishes *wanted) {
  mx_cudnn_attribute parts[] = {{CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH,
                                 CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, (const void *)&operations},
                                {CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, 1, &mode}};
  cudnnBackendDescriptor_t advice = NULL;
  if (make(&advice, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR, parts, MX_COUNT(parts)))
    return;
  int64_t offered =
      read_attribute(advice, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, NULL);
  cudnnBackendDescriptor_t *list = offered > 0 ? MX_NEW(cudnnBackendDescriptor_t, offered) : NULL;
  int64_t created = 0, filled = 0;
  while (list && created < offered &&
         !mx_cudnn.cudnnBackendCreateDescriptor(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, &list[created]))
    created++;
  if (created)
    filled = read_attribute(advice, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                            created, (void *)list);
  for (int64_t i = 0; i < created; i++)
    if (i < filled)
      consider(graph, list[i], wanted);
    else
      mx_cudnn.cudnnBackendDestroyDescriptor(list[i]);
  free((void *)list);
  mx_cudnn.cudnnBackendDestroyDescriptor(advice);
}

// Without TF32, the other ways to trade digits for speed are left out too.
static unsigned unwanted_notes(mx_dtype dtype) {
  unsigned notes = NOTE(DOWN_CONVERT_INPUTS);
  if (!mx_cuda_allows_tf32())
    notes |= NOTE(REDUCED_PRECISION_REDUCTION);
  if (dtype == MX_FLOAT32 && !mx_cuda_allows_tf32())
    notes |= NOTE(TENSOR_CORE) | NOTE(WINOGRAD_TILE_6x6) | NOTE(WINOGRAD_TILE_13x13);
  return notes;
}

bool mx_cudnn_graph_plan(mx_cudnn_graph *graph, cudnnBackendDescriptor_t operation,
                         mx_dtype dtype) {
  cudnnHandle_t handle = mx_cudnn_handle();
  bool repeatable = mx_cuda_setting("MXNET_ENFORCE_DETERMINISM", 0);
  long tuning = repeatable ? UNTUNED : mx_cuda_setting("MXNET_CUDNN_AUTOTUNE_DEFAULT", TUNED);
  wishes wanted = {unwanted_notes(dtype) | (repeatable ? NOTE(NONDETERMINISTIC) : 0),
                   tuning == UNTUNED ? 1 : TUNED_ENGINES,
                   tuning == TUNED_WITHOUT_LIMIT ? SIZE_MAX : LARGEST_WORKSPACE};
  cudnnBackendDescriptor_t operations =
      !handle ? NULL
              : MX_CUDNN_DESCRIBE(
                    graph, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR,
                    {CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, 1, (const void *)&handle},
                    {CUDNN_ATTR_OPERATIONGRAPH_OPS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                     (const void *)&operation});
  if (!operations)
    return false;
  consult(graph, operations, CUDNN_HEUR_MODE_A, &wanted);
  wanted.count = 1;
  if (!has_enough(graph, wanted.count))
    consult(graph, operations, CUDNN_HEUR_MODE_FALLBACK, &wanted);
  graph->wants_tuning = tuning != UNTUNED && graph->engine_count > 1;
  return graph->engine_count > 0;
}

static cudnnStatus_t execute(const mx_cudnn_engine *engine, void *const *addresses, void *workspace,
                             int times) {
  mx_cudnn_attribute parts[] = {
      {CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, MX_CUDNN_TENSORS, identifiers},
      {CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, MX_CUDNN_TENSORS,
       (const void *)addresses},
      {CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, 1, (const void *)&workspace}};
  cudnnBackendDescriptor_t pack = NULL;
  cudnnStatus_t status = make(&pack, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR, parts, MX_COUNT(parts));
  if (status)
    return status;
  for (int i = 0; !status && i < times; i++)
    status = mx_cudnn.cudnnBackendExecute(mx_cudnn_handle(), engine->plan, pack);
  mx_cudnn.cudnnBackendDestroyDescriptor(pack);
  return status;
}

// Infinity if the engine cannot run. Its first run, which loads its code, is not timed.
static float time_engine(const mx_cudnn_engine *engine, void *const *addresses, void *workspace,
                         const CUevent *marks) {
  float milliseconds = 0;
  bool failed = execute(engine, addresses, workspace, 1) ||
                MX_CUDA(cuEventRecord, marks[0], mx_cuda_stream()) ||
                execute(engine, addresses, workspace, TIMED_RUNS) ||
                MX_CUDA(cuEventRecord, marks[1], mx_cuda_stream()) ||
                MX_CUDA(cuEventSynchronize, marks[1]) ||
                MX_CUDA(cuEventElapsedTime, &milliseconds, marks[0], marks[1]);
  return failed ? INFINITY : milliseconds;
}

// The largest of the engines' workspaces that can be had. It comes from the driver, so that the
// pool does not keep the needs of engines that lose.
static void *take_trial_workspace(const mx_cudnn_graph *graph, mx_device gpu, size_t *bytes) {
  for (size_t limit = SIZE_MAX;; limit = *bytes - 1) {
    *bytes = 0;
    for (int i = 0; i < graph->engine_count; i++)
      if (graph->engines[i].workspace_bytes <= limit)
        *bytes = MX_MAX(*bytes, graph->engines[i].workspace_bytes);
    void *workspace = *bytes ? mx_gpu_allocate(gpu, *bytes) : NULL;
    if (workspace || *bytes == 0)
      return workspace;
  }
}

// Sorts the engines by their times; equal ones keep cuDNN's order.
static void tune(mx_cudnn_graph *graph, void *const *addresses) {
  mx_device gpu = {MX_GPU, mx_cuda_entered()->id};
  CUevent marks[2] = {NULL, NULL};
  size_t bytes = 0;
  bool ready = !MX_CUDA(cuEventCreate, &marks[0], CU_EVENT_DEFAULT) &&
               !MX_CUDA(cuEventCreate, &marks[1], CU_EVENT_DEFAULT);
  void *workspace = ready ? take_trial_workspace(graph, gpu, &bytes) : NULL;
  for (int i = 0, place; ready && i < graph->engine_count; i++) {
    mx_cudnn_engine engine = graph->engines[i];
    engine.milliseconds = engine.workspace_bytes > bytes
                              ? INFINITY
                              : time_engine(&engine, addresses, workspace, marks);
    for (place = i; place > 0 && graph->engines[place - 1].milliseconds > engine.milliseconds;
         place--)
      graph->engines[place] = graph->engines[place - 1];
    graph->engines[place] = engine;
  }
  if (workspace) {
    mx_cuda.cuEventRecord(marks[1], mx_cuda_stream());
    mx_cuda.cuEventSynchronize(marks[1]);
    mx_gpu_free(gpu, workspace);
  }
  for (int i = 0; i < MX_COUNT(marks) && marks[i]; i++)
    mx_cuda.cuEventDestroy(marks[i]);
}

int mx_cudnn_graph_run(mx_cudnn_graph *graph, void *const *addresses, bool *refused) {
  if (graph->wants_tuning)
    tune(graph, addresses);
  graph->wants_tuning = *refused = false;
  size_t too_many_bytes = SIZE_MAX;
  for (int i = graph->current; i < graph->engine_count; i++) {
    size_t bytes = graph->engines[i].workspace_bytes;
    void *workspace = bytes && bytes < too_many_bytes ? mx_scratch(bytes) : NULL;
    if (bytes && !workspace) {
      too_many_bytes = MX_MIN(bytes, too_many_bytes);
      continue;
    }
    cudnnStatus_t status = execute(&graph->engines[i], addresses, workspace, 1);
    if (!mx_cudnn_is_refusal(status)) {
      graph->current = i;
      return mx_cudnn_check(status);
    }
  }
  *refused = too_many_bytes == SIZE_MAX;
  return *refused ? 0 : -1;
}
