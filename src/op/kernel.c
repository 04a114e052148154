// Choosing kernels, and the cache of what they prepare.
#include "op/kernel.h"

#include <string.h>

#include "array/gpu.h"
#include "base/gate.h"
#include "base/lock.h"
#include "op/params.h"

static atomic_bool fast_enabled = true;

void mx_kernel_set_fast(bool enabled) {
  fast_enabled = enabled;
}

bool mx_kernel_fast_enabled(void) {
  return fast_enabled;
}

// Prepared states, and refusals, by signature. Each set is ordered from the latest used.
enum { SETS = 256, WAYS = 4 };
typedef struct {
  mx_object *state;
  int count;
  int64_t words[];
} prepared;
static prepared *cache[SETS][WAYS];

static void sign(mx_signature *signature, const mx_kernel *kernel, const mx_call *call) {
  signature->count = 0;
  mx_signature_add(signature, (intptr_t)kernel);
  mx_signature_add(signature, (intptr_t)call->op);
  mx_signature_add(signature, kernel->place == MX_ON_GPU ? call->out[0]->device.id : 0);
  mx_signature_add_params(signature, call->op, call->params);
  for (int i = 0; i < call->in_count; i++) {
    const mx_array *input = call->in[i];
    mx_signature_add(signature, input ? input->dtype * 256 + input->shape.ndim : -1);
    for (int axis = 0; input && axis < input->shape.ndim; axis++)
      mx_signature_add(signature, input->shape.dim[axis]);
  }
}

static void move_to_front(prepared **set, int way, prepared *entry) {
  memmove((void *)(set + 1), (void *)set, way * sizeof *set);
  set[0] = entry;
}

static bool recall(prepared **set, const mx_signature *signature, mx_object **state) {
  bool found = false;
  mx_lock();
  for (int way = 0; way < WAYS && set[way] && !found; way++) {
    prepared *entry = set[way];
    found = entry->count == signature->count &&
            memcmp(entry->words, signature->words, entry->count * sizeof(int64_t)) == 0;
    if (found) {
      move_to_front(set, way, entry);
      *state = mx_retain(entry->state);
    }
  }
  mx_unlock();
  return found;
}

static void remember(prepared **set, const mx_signature *signature, mx_object *state) {
  prepared *entry = mx_alloc_raw(sizeof *entry + signature->count * sizeof(int64_t));
  if (!entry)
    return;
  entry->state = mx_retain(state);
  entry->count = signature->count;
  memcpy(entry->words, signature->words, signature->count * sizeof(int64_t));
  mx_lock();
  prepared *oldest = set[WAYS - 1];
  move_to_front(set, WAYS - 1, entry);
  mx_unlock();
  if (oldest)
    mx_release(oldest->state);
  free(oldest);
}

static mx_object *prepare_on_host(const mx_kernel *kernel, const mx_call *call) {
  if (mx_gate_enter())
    return NULL;
  mx_object *state = kernel->prepare(call);
  mx_gate_leave();
  if (state)
    mx_gate_guard_exit(kernel);
  return state;
}

static mx_object *prepare_anew(const mx_kernel *kernel, const mx_call *call) {
  int gpu = call->out[0]->device.id;
  if (kernel->place != MX_ON_GPU)
    return prepare_on_host(kernel, call);
  if (mx_gpu_enter(gpu))
    return NULL;
  mx_object *state = kernel->prepare(call);
  mx_gpu_leave(gpu);
  return state;
}

static mx_object *prepare(const mx_kernel *kernel, const mx_call *call) {
  mx_signature signature;
  sign(&signature, kernel, call);
  if (signature.count > MX_COUNT(signature.words))
    return prepare_anew(kernel, call);
  uint64_t hash = mx_signature_hash(&signature);
  mx_object *state = NULL;
  if (!recall(cache[hash % SETS], &signature, &state)) {
    state = prepare_anew(kernel, call);
    remember(cache[hash % SETS], &signature, state);
  }
  return state;
}

static bool any_empty(mx_array *const *arrays, int count) {
  for (int i = 0; i < count; i++)
    if (arrays[i] && mx_array_size(arrays[i]) == 0)
      return true;
  return false;
}

const mx_kernel *mx_kernel_choose(const mx_kernel *const *rows, mx_call *call, mx_dtype common) {
  if (!rows || !fast_enabled || any_empty(call->in, call->in_count) ||
      any_empty(call->out, call->out_count))
    return NULL;
  for (const mx_kernel *const *row = rows; *row; row++) {
    const mx_kernel *kernel = *row;
    if (mx_dtype_in(common, kernel->dtypes) && (!kernel->accepts || kernel->accepts(call)) &&
        (!kernel->prepare || (call->state = prepare(kernel, call))))
      return kernel;
  }
  return NULL;
}
