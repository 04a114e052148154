// cuDNN's graphs of one convolution. The real library chooses the engines and their workspaces, as
// it would for an H100, and only the running is simulated.
#include <stdlib.h>
#include <string.h>

#include "cudnn_parts.h"

// The properties of an H100, which stand in for a handle.
static const char h100[] =
    "{\"deviceName\":\"NVIDIA H100 80GB HBM3\",\"deviceVer\":900,\"driverVer\":13000,"
    "\"cudaDeviceId\":0,\"pciDeviceId\":0,\"isTccDriver\":0,\"supportCoopLaunch\":1,"
    "\"multiProcessorCount\":132,\"warpSize\":32,\"maxCtasPerSM\":32,\"maxThreadsPerSM\":2048,"
    "\"maxThreadsPerBlock\":1024,\"maxRegistersPerSM\":65536,\"regsPerBlock\":65536,"
    "\"maxSharedMemoryPerBlock\":49152,\"maxSharedMemoryPerBlockOptin\":232448,"
    "\"reservedSharedMemoryPerBlock\":1024,\"totalGlobalMem\":85000000000,"
    "\"l2CacheSize\":52428800,\"smClockRateKHz\":1980000,\"memClockRateKHz\":2619000,"
    "\"maxGridSize\":[2147483647,65535,65535],\"maxBlockSize\":[1024,1024,64]}";

enum { X, W, Y, OPERANDS };

typedef struct {
  tensor it;
  int64_t identifier, alignment;
} operand;

typedef struct {
  int result;
  operand operands[OPERANDS];
  windows windows;
  double alpha, beta;
  bool flips, tf32;
} convolution;

// Each kind of descriptor uses some of the members, and takes them over from its parts.
typedef struct {
  cudnnBackendDescriptor_t real;
  cudnnBackendDescriptorType_t type;
  bool finished;
  operand operand;
  convolution job;
  int64_t workspace_bytes, identifiers[OPERANDS];
  void *addresses[OPERANDS], *workspace;
} descriptor;

static cudnnBackendDescriptor_t properties(void) {
  LOCKED;
  static cudnnBackendDescriptor_t made;
  if (!made) {
    REAL(cudnnBackendCreateDescriptor)(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR, &made);
    REAL(cudnnBackendSetAttribute)(made, CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR,
                                   (int64_t)strlen(h100), h100);
    if (REAL(cudnnBackendFinalize)(made))
      refuse(CUDA_SUCCESS, "this version of cuDNN cannot plan for a GPU that it is only told of");
  }
  return made;
}

static cudnnStatus_t set_properties(descriptor *it, cudnnBackendAttributeName_t name) {
  cudnnBackendDescriptor_t device = properties();
  return REAL(cudnnBackendSetAttribute)(it->real, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                                        (const void *)&device);
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type,
                                           cudnnBackendDescriptor_t *made) {
  descriptor *it = *made = malloc(sizeof *it);
  if (!it)
    return CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED;
  *it = (descriptor){.type = type, .operand = {{.sizes = {1, 1, 1, 1, 1}}}};
  it->job.windows = (windows){.stride = {1, 1, 1}, .dilate = {1, 1, 1}};
  it->job.result = type == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR     ? X
                   : type == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR ? W
                                                                                            : Y;
  return REAL(cudnnBackendCreateDescriptor)(type, &it->real);
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t given) {
  cudnnStatus_t status = REAL(cudnnBackendDestroyDescriptor)(((descriptor *)given)->real);
  free(given);
  return status;
}

#define OF_OPERATION(forward, data, filter) \
  CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_##forward \
      : case CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_##data: \
  case CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_##filter

static void take_part(descriptor *it, cudnnBackendAttributeName_t name, const descriptor *part) {
  switch (name) {
  case OF_OPERATION(X, DX, X):
    it->job.operands[X] = part->operand;
    break;
  case OF_OPERATION(W, W, DW):
    it->job.operands[W] = part->operand;
    break;
  case OF_OPERATION(Y, DY, DY):
    it->job.operands[Y] = part->operand;
    break;
  case OF_OPERATION(CONV_DESC, CONV_DESC, CONV_DESC):
    it->job.windows = part->job.windows;
    it->job.flips = part->job.flips;
    break;
  default:
    it->job = part->job;
  }
}

// Where an attribute of 8-byte values is kept, or NULL.
static void *place_of(descriptor *it, cudnnBackendAttributeName_t name) {
  const struct {
    cudnnBackendAttributeName_t name;
    void *place;
  } places[] = {{CUDNN_ATTR_TENSOR_DIMENSIONS, it->operand.it.sizes},
                {CUDNN_ATTR_TENSOR_STRIDES, it->operand.it.strides},
                {CUDNN_ATTR_TENSOR_UNIQUE_ID, &it->operand.identifier},
                {CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, &it->operand.alignment},
                {CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, it->job.windows.pad},
                {CUDNN_ATTR_CONVOLUTION_DILATIONS, it->job.windows.dilate},
                {CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, it->job.windows.stride},
                {CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, it->identifiers},
                {CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, (void *)it->addresses},
                {CUDNN_ATTR_VARIANT_PACK_WORKSPACE, (void *)&it->workspace}};
  for (size_t i = 0; i < sizeof places / sizeof *places; i++)
    if (places[i].name == name)
      return places[i].place;
  return NULL;
}

static void take_values(descriptor *it, cudnnBackendAttributeName_t name,
                        cudnnBackendAttributeType_t type, int64_t count, const void *values) {
  cudaDataType factor = type == CUDNN_TYPE_DOUBLE ? CUDA_R_64F : CUDA_R_32F;
  void *place = place_of(it, name);
  if (place)
    memcpy(place, values, count * sizeof(int64_t));
  switch (name) {
  case CUDNN_ATTR_TENSOR_DIMENSIONS:
    it->operand.it.ndim = (int)count;
    break;
  case CUDNN_ATTR_TENSOR_DATA_TYPE:
    it->operand.it.type = element_type(*(const cudnnDataType_t *)values);
    break;
  case CUDNN_ATTR_CONVOLUTION_CONV_MODE:
    it->job.flips = *(const cudnnConvolutionMode_t *)values == CUDNN_CONVOLUTION;
    break;
  case OF_OPERATION(ALPHA, ALPHA, ALPHA):
    it->job.alpha = read_factor(values, factor);
    break;
  case OF_OPERATION(BETA, BETA, BETA):
    it->job.beta = read_factor(values, factor);
    break;
  default:
    break;
  }
}

static bool uses_tensor_cores(const descriptor *configuration) {
  cudnnBackendNumericalNote_t notes[CUDNN_NUMERICAL_NOTE_TYPE_COUNT];
  cudnnBackendDescriptor_t engine = NULL;
  int64_t count = 0;
  REAL(cudnnBackendCreateDescriptor)(CUDNN_BACKEND_ENGINE_DESCRIPTOR, &engine);
  REAL(cudnnBackendGetAttribute)(configuration->real, CUDNN_ATTR_ENGINECFG_ENGINE,
                                 CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &count, (void *)&engine);
  REAL(cudnnBackendGetAttribute)(engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                 CUDNN_TYPE_NUMERICAL_NOTE, CUDNN_NUMERICAL_NOTE_TYPE_COUNT, &count,
                                 notes);
  REAL(cudnnBackendDestroyDescriptor)(engine);
  while (count > 0 && notes[count - 1] != CUDNN_NUMERICAL_NOTE_TENSOR_CORE)
    count--;
  return count > 0;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t given,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count,
                                       const void *values) {
  descriptor *it = given;
  if (count > (it->type == CUDNN_BACKEND_TENSOR_DESCRIPTOR ? AXES : SPATIAL))
    return REFUSE(BAD_PARAM, "attribute %d has too many values", name);
  if (type == CUDNN_TYPE_HANDLE && (*(const cudnnHandle_t *)values)->gpu != current_gpu())
    return REFUSE(BAD_PARAM, "the handle is not one of the current context");
  if (type == CUDNN_TYPE_HANDLE)
    return name == CUDNN_ATTR_OPERATIONGRAPH_HANDLE ? CUDNN_STATUS_SUCCESS
           : name == CUDNN_ATTR_EXECUTION_PLAN_HANDLE
               ? set_properties(it, CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP)
               : REFUSE(BAD_PARAM, "attribute %d is no handle", name);
  const descriptor *part = type == CUDNN_TYPE_BACKEND_DESCRIPTOR ? *(void *const *)values : NULL;
  if ((part && count != 1) ||
      REAL(cudnnBackendSetAttribute)(it->real, name, type, count,
                                     part ? (const void *)&part->real : values))
    return REFUSE(BAD_PARAM, "attribute %d cannot be set so", name);
  if (part)
    take_part(it, name, part);
  else
    take_values(it, name, type, count, values);
  if (part && name == CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)
    it->job.tf32 = it->job.operands[X].it.type == CUDA_R_32F && uses_tensor_cores(part);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t given) {
  descriptor *it = given;
  bool is_plan = it->type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR;
  if (it->type == CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
    set_properties(it, CUDNN_ATTR_ENGINEHEUR_DEVICEPROP);
  cudnnStatus_t status = REAL(cudnnBackendFinalize)(it->real);
  if (!is_plan && CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_BAD_PARAM)
    return REFUSE(BAD_PARAM, "a descriptor of type %d is wrong", it->type);
  it->finished = !status;
  if (is_plan && !status)
    status =
        REAL(cudnnBackendGetAttribute)(it->real, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                                       CUDNN_TYPE_INT64, 1, &(int64_t){0}, &it->workspace_bytes);
  return status;
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t given,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t room,
                                       int64_t *count, void *values) {
  const descriptor *it = given;
  if (type != CUDNN_TYPE_BACKEND_DESCRIPTOR || !values)
    return REAL(cudnnBackendGetAttribute)(it->real, name, type, room, count, values);
  cudnnBackendDescriptor_t *reals = (cudnnBackendDescriptor_t *)calloc(room, sizeof *reals);
  if (!reals)
    return CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED;
  for (int64_t i = 0; i < room; i++) {
    descriptor *part = ((descriptor **)values)[i];
    part->job = it->job;
    reals[i] = part->real;
  }
  cudnnStatus_t status =
      REAL(cudnnBackendGetAttribute)(it->real, name, type, room, count, (void *)reals);
  free((void *)reals);
  return status;
}

static double factor_at(const convolution *job, int which, int64_t offset) {
  double value = read_element(job->operands[which].it.data, job->operands[which].it.type, offset);
  return job->tf32 ? to_tf32(value) : value;
}

// Adds the products of one tap of one window, whose operands start at `first`. The number of groups
// follows from the channels of x and w.
static void add_products(const convolution *job, double *totals, const int64_t *first) {
  const tensor *x = &job->operands[X].it, *w = &job->operands[W].it, *y = &job->operands[Y].it;
  int64_t group_filters = w->sizes[0] / (x->sizes[1] / w->sizes[1]);
  int a = (job->result + 1) % OPERANDS, b = (job->result + 2) % OPERANDS;
  for (int64_t filter = 0; filter < w->sizes[0]; filter++)
    for (int64_t member = 0, channel = filter / group_filters * w->sizes[1]; member < w->sizes[1];
         member++, channel++) {
      int64_t at[OPERANDS] = {first[X] + channel * x->strides[1],
                              first[W] + filter * w->strides[0] + member * w->strides[1],
                              first[Y] + filter * y->strides[1]};
      totals[at[job->result]] += factor_at(job, a, at[a]) * factor_at(job, b, at[b]);
    }
}

static void convolve(const void *arguments) {
  const convolution *job = arguments;
  const tensor *x = &job->operands[X].it, *w = &job->operands[W].it, *y = &job->operands[Y].it;
  double *totals = start_totals(&job->operands[job->result].it);
  int64_t taps = area_of(w->sizes + 2);
  for (int64_t image = 0; image < x->sizes[0]; image++)
    for (int64_t window = 0; window < area_of(y->sizes + 2); window++)
      for (int64_t tap = 0; tap < taps; tap++) {
        int64_t position = position_under(&job->windows, x, y, window, tap);
        if (position >= 0)
          add_products(job, totals,
                       (int64_t[]){offset_in(x, image, 0, position),
                                   offset_in(w, 0, 0, job->flips ? taps - 1 - tap : tap),
                                   offset_in(y, image, 0, window)});
      }
  finish_totals(&job->operands[job->result].it, totals, job->alpha, job->beta);
}

// An engine is taken to be the faster, the more workspace it has.
cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t given_plan,
                                  cudnnBackendDescriptor_t given_pack) {
  const descriptor *plan = given_plan, *pack = given_pack;
  if (!plan->finished || !pack->finished || (uintptr_t)pack->workspace % 16)
    return REFUSE(BAD_PARAM, "the plan or the pack is not finished, or the workspace not aligned");
  convolution job = plan->job;
  memcpy(job.windows.taps, job.operands[W].it.sizes + 2, sizeof job.windows.taps);
  for (operand *it = job.operands; it < job.operands + OPERANDS; it++) {
    for (int i = 0; i < OPERANDS; i++)
      if (pack->identifiers[i] == it->identifier)
        it->it.data = pack->addresses[i];
    if (!is_in_memory(&it->it) || (uintptr_t)it->it.data % it->alignment)
      return REFUSE(BAD_PARAM, "a tensor is not aligned as promised, or leaves its block");
  }
  return start_work(handle, convolve, &job, sizeof job, pack->workspace, plan->workspace_bytes,
                    __builtin_clzl(plan->workspace_bytes | 1));
}
