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

// Prepared states, and refusals, by signature. Each set is ordered from the latest used. A host's
// state is kept only when its signature comes again: shapes that keep changing would otherwise fill
// every thread's heap with states that nothing uses.
enum { SETS = 64, WAYS = 16 };
typedef enum { UNSEEN, SEEN, KEPT } standing;
typedef struct {
  standing standing;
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

// The way that has the signature, or else the last. Under the lock.
static int way_of(prepared *const *set, const mx_signature *signature, bool *found) {
  for (int way = 0; way < WAYS && set[way]; way++)
    if ((*found = set[way]->count == signature->count &&
                  !memcmp(set[way]->words, signature->words, signature->count * sizeof(int64_t))))
      return way;
  return WAYS - 1;
}

static standing recall(prepared **set, const mx_signature *signature, mx_object **state) {
  bool found = false;
  mx_lock();
  int way = way_of(set, signature, &found);
  if (found) {
    move_to_front(set, way, set[way]);
    *state = mx_retain(set[0]->state);
  }
  standing known = found ? set[0]->standing : UNSEEN;
  mx_unlock();
  return known;
}

static void remember(prepared **set, const mx_signature *signature, standing known,
                     mx_object *state) {
  prepared *entry = mx_alloc_raw(sizeof *entry + signature->count * sizeof(int64_t));
  if (!entry)
    return;
  entry->standing = known;
  entry->state = known == KEPT ? mx_retain(state) : NULL;
  entry->count = signature->count;
  memcpy(entry->words, signature->words, signature->count * sizeof(int64_t));
  bool found = false;
  mx_lock();
  int way = way_of(set, signature, &found);
  prepared *replaced = set[way];
  move_to_front(set, way, entry);
  mx_unlock();
  if (replaced)
    mx_release(replaced->state);
  free(replaced);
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
  prepared **set = cache[mx_signature_hash(&signature) % SETS];
  mx_object *state = NULL;
  standing known = recall(set, &signature, &state);
  if (known != KEPT) {
    state = prepare_anew(kernel, call);
    bool keeps = known == SEEN || !state || kernel->place == MX_ON_GPU;
    remember(set, &signature, keeps ? KEPT : SEEN, state);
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
