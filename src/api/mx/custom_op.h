// A Custom operator of MXCustomOpRegister, with the parameters of one node or call.
#pragma once

#include "api/mx/arguments.h"
#include "graph/made_op.h"

typedef struct {
  mx_made_op made; // its ports are the arguments, the auxiliary states and the outputs
  char *type;
  struct MXCallbackList callbacks;
  int argument_count, state_count, output_count;
  // For each output's gradient, each argument and each output: whether `backward` reads it.
  bool *needed;
  _Atomic(void *) idle; // an instance whose work is done, which the next call may take
} mx_c_custom;

// The callback at a place of a list, as its real type; the same or NULL, for an optional place; and
// its state.
#define MX_C_CALLBACK(Type, list, place) ((Type)(void (*)(void))(list)->callbacks[place])
#define MX_C_OPTIONAL(Type, list, place) \
  ((place) < (list)->num_callbacks ? MX_C_CALLBACK(Type, list, place) : NULL)
#define MX_C_STATE(list, place) ((list)->contexts[place])

// Fails unless the list has a callback at each place from 1 up to `count`. Place 0 is the deleter.
int mx_c_custom_check_list(const mx_c_custom *self, struct MXCallbackList *list, int count);
void mx_c_custom_delete(const struct MXCallbackList *list);

// Fails if a callback has returned 0.
int mx_c_custom_check(const mx_c_custom *self, int returned, const char *callback);

// Callbacks count tensors in another order: the arguments, the outputs, the auxiliary states.
static inline int mx_c_custom_tensor(const mx_c_custom *self, int port) {
  if (port < self->argument_count)
    return port;
  return port < self->made.op.input_count ? port + self->output_count : port - self->state_count;
}

mx_arrays mx_c_custom_run(mx_builder *b, const mx_call *call);
