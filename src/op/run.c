// Running kernels: their scratch memory, and the host's standing in for a GPU.
#include "op/run.h"

#include <stdio.h>

#include "array/gpu.h"
#include "array/pool.h"
#include "base/gate.h"
#include "base/lock.h"
#include "base/table.h"

enum { MOST_BLOCKS = 32 };

// A GPU's kernels take their scratch from one workspace, so that its addresses stay the same for
// recordings. What does not fit comes from the pool, and the workspace then grows.
typedef struct {
  char *data;
  size_t bytes, wanted;
} workspace;
static workspace workspaces[MX_MAX_GPUS];

typedef struct {
  mx_device device;
  size_t taken; // from the workspace, or past its end
  int count;
  mx_bytes blocks[MOST_BLOCKS]; // from the pool
} scratch;
static _Thread_local scratch *running;

void *mx_scratch(size_t bytes) {
  bytes = mx_aligned(MX_MIN(bytes, PTRDIFF_MAX), MX_GPU_ALIGNMENT);
  const workspace *space = mx_is_gpu(running->device) ? &workspaces[running->device.id] : NULL;
  void *data = NULL;
  if (space && space->data && running->taken + bytes <= space->bytes)
    data = space->data + running->taken;
  else if (running->count == MOST_BLOCKS)
    mx_error_set("a kernel may take at most %d blocks of scratch memory", MOST_BLOCKS);
  else if ((data = mx_pool_take(running->device, bytes)))
    running->blocks[running->count++] = (mx_bytes){data, bytes};
  running->taken += data ? bytes : 0;
  return data;
}

int mx_scratch_mark(void) {
  return running->count;
}

void mx_scratch_rewind(int mark) {
  while (running->count > mark) {
    mx_bytes block = running->blocks[--running->count];
    mx_pool_give(running->device, block.data, block.size);
  }
}

static int run_with_scratch(const mx_kernel *kernel, const mx_call *call, mx_device device) {
  // Any kernel that calls another library can decline a call. The cheap ones skip the gate.
  bool gated = !mx_is_gpu(device) && (kernel->accepts || kernel->prepare);
  MX_TRY(gated && mx_gate_enter());
  scratch own, *outer = running;
  own.device = device;
  own.taken = own.count = 0;
  running = &own;
  int status = kernel->run(call);
  if (gated)
    mx_gate_leave();
  mx_scratch_rewind(0);
  running = outer;
  if (mx_is_gpu(device))
    workspaces[device.id].wanted = MX_MAX(workspaces[device.id].wanted, own.taken);
  return status;
}

static void resize(mx_device gpu, size_t bytes) {
  workspace *space = &workspaces[gpu.id];
  mx_pool_give(gpu, space->data, space->bytes);
  space->data = bytes ? mx_pool_take(gpu, bytes) : NULL;
  space->bytes = space->wanted = space->data ? bytes : 0;
}

static int run_on_gpu(const mx_kernel *kernel, const mx_call *call, mx_device gpu) {
  MX_TRY(mx_gpu_enter(gpu.id));
  int status = run_with_scratch(kernel, call, gpu);
  if (status == 0 && workspaces[gpu.id].wanted > workspaces[gpu.id].bytes)
    resize(gpu, workspaces[gpu.id].wanted);
  mx_gpu_leave(gpu.id);
  return status;
}

void *mx_workspace(mx_device gpu, size_t *bytes) {
  *bytes = workspaces[gpu.id].bytes;
  return workspaces[gpu.id].data;
}

int mx_empty_cache(mx_device device) {
  MX_TRY(mx_device_check(device));
  if (mx_is_gpu(device)) {
    MX_TRY(mx_gpu_enter(device.id));
    resize(device, 0);
    mx_gpu_leave(device.id);
  }
  mx_pool_empty(mx_pool_of(device));
  return 0;
}

// `copies` has the inputs and then the outputs.
static int run_on_copies(const mx_kernel *kernel, const mx_call *call, mx_array **copies) {
  mx_call copied = *call;
  copied.in = copies;
  copied.out = copies + call->in_count;
  for (int i = 0; i < call->in_count; i++)
    if (call->in[i])
      MX_TRY(!(copies[i] = mx_array_new(&call->in[i]->shape, call->in[i]->dtype, MX_HOST)) ||
             mx_array_convert(copies[i], call->in[i]));
  for (int i = 0; i < call->out_count; i++)
    MX_TRY(
        !(copied.out[i] = mx_array_describe(&call->out[i]->shape, call->out[i]->dtype, MX_HOST)) ||
        (!call->op->dynamic && mx_array_allocate(copied.out[i])));
  MX_TRY(run_with_scratch(kernel, &copied, MX_HOST));
  for (int i = 0; i < call->in_count; i++)
    if (call->in[i] && call->op->inputs[mx_op_input_port(call->op, i)].mutated)
      MX_TRY(mx_array_convert(call->in[i], copies[i]));
  for (int i = 0; i < call->out_count; i++) {
    call->out[i]->shape = copied.out[i]->shape;
    MX_TRY((!call->out[i]->data && mx_array_allocate(call->out[i])) ||
           mx_array_convert(call->out[i], copied.out[i]));
  }
  return 0;
}

int mx_kernel_run_on_host(const mx_kernel *kernel, const mx_call *call) {
  int count = call->in_count + call->out_count;
  mx_array **copies = MX_NEW(mx_array *, count);
  int status = copies ? run_on_copies(kernel, call, copies) : -1;
  mx_arrays_free(copies, count);
  return status;
}

// Empty arrays, and the reference that a user asked for, are always the host's work.
static void mention_once(const mx_call *call) {
  static mx_table mentioned;
  bool expected = !mx_kernel_fast_enabled();
  for (int i = 0; i < call->in_count; i++)
    expected |= call->in[i] && mx_array_size(call->in[i]) == 0;
  mx_lock();
  bool first = !expected && mx_table_get(&mentioned, call->op) < 0 &&
               mx_table_put(&mentioned, call->op, 0) == 0;
  mx_unlock();
  if (first)
    fprintf(stderr, "mxnet: %s has no GPU kernel for these inputs, so it runs on the host\n",
            call->op->name);
}

int mx_kernel_run(const mx_kernel *kernel, const mx_call *call) {
  mx_device device = call->out[0]->device;
  int status;
  if (kernel->place == MX_ON_GPU) {
    status = run_on_gpu(kernel, call, device);
  } else if (kernel->place == MX_ON_HOST && mx_is_gpu(device)) {
    mention_once(call);
    status = mx_kernel_run_on_host(kernel, call);
  } else {
    status = run_with_scratch(kernel, call, MX_HOST);
  }
  return status ? mx_fail_within("%s", call->op->name) : 0;
}
