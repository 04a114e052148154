// The backward pass over the tape.
#include "array/watch.h"
#include "base/interrupt.h"
#include "base/table.h"
#include "graph/tape.h"
#include "ops/broadcast.h"
#include "ops/core.h"
#include "ops/init.h"

// A node's part in one pass.
typedef struct {
  mx_tape_node *node; // retained
  int first_sum;      // where the gradients of its outputs start in `sums`
  bool wanted;        // the caller asked for one of those
  bool needed;        // it is wanted, or depends on a node that is
  int uses_left; // of a variable whose gradient is overwritten: the inputs still to add to its sum
} stop;

typedef struct {
  mx_builder *b;
  stop *stops;
  int stop_count, sum_count;
  mx_table stop_of_node;
  mx_array **sums; // retained; NULL is zero
  bool watched;    // some variable's gradient is
  bool counted;    // uses are, since a gradient is watched or a plan may write one
  mx_table read;   // then, the storages that the pass may read
} walk;

static stop *stop_of(const walk *w, const mx_array *array) {
  int index = mx_array_recorded(array) ? mx_table_get(&w->stop_of_node, array->origin) : -1;
  return index < 0 ? NULL : &w->stops[index];
}

static int lay_out(walk *w, const mx_tape_nodes *nodes) {
  if (nodes->count == 0)
    return mx_fail("cannot differentiate: the result depends on no variable through a recorded "
                   "computation. Call attach_grad() first and compute inside autograd.record(); "
                   "to go through one computation twice, pass retain_graph=True the first time");
  if (!(w->stops = MX_NEW(stop, nodes->count)))
    return -1;
  for (int i = 0; i < nodes->count; i++) {
    mx_tape_node *node = nodes->items[i];
    w->stops[w->stop_count++] = (stop){mx_retain(node), .first_sum = w->sum_count};
    w->sum_count += node->call.op ? node->call.out_count : 1;
    MX_TRY(mx_table_put(&w->stop_of_node, node, i));
  }
  return (w->sums = MX_NEW(mx_array *, w->sum_count)) ? 0 : -1;
}

static bool start(walk *w, const mx_backward *pass) {
  if (pass->head_gradients.count && pass->head_gradients.count != pass->heads.count)
    mx_builder_fail(w->b, "there are %d head gradients for %d heads", pass->head_gradients.count,
                    pass->heads.count);
  mx_tape_nodes nodes = {0};
  bool ready = !w->b->failed &&
               mx_builder_check(w->b, mx_tape_collect(pass->heads, &nodes) || lay_out(w, &nodes));
  free((void *)nodes.items);
  return ready;
}

static void finish(walk *w) {
  mx_arrays_free(w->sums, w->sum_count);
  for (int i = 0; i < w->stop_count; i++)
    mx_release(w->stops[i].node);
  free(w->stops);
  mx_table_free(&w->stop_of_node);
  mx_table_free(&w->read);
}

static bool is_needed(const walk *w, const mx_array *array) {
  const stop *source = stop_of(w, array);
  return source && source->needed;
}

static void mark_needed(const walk *w) {
  for (stop *at = w->stops; at < w->stops + w->stop_count; at++) {
    at->needed = at->wanted;
    for (int i = 0; !at->needed && i < at->node->call.in_count; i++)
      at->needed = is_needed(w, at->node->call.in[i]);
  }
}

static void accumulate(const walk *w, const mx_array *array, mx_array *gradient) {
  mx_builder *b = w->b;
  if (!gradient || b->failed || !is_needed(w, array))
    return;
  if (!mx_shape_equal(&gradient->shape, &array->shape))
    mx_builder_fail(b, "a gradient of shape %s was given for an array of shape %s",
                    MX_SHAPE_TEXT(&gradient->shape), MX_SHAPE_TEXT(&array->shape));
  mx_array **sum = &w->sums[stop_of(w, array)->first_sum + array->origin_output];
  gradient = mx_fn_cast_to(b, mx_fn_moved_to(b, gradient, array->device), array->dtype);
  gradient = mx_retain(*sum ? mx_op_elemwise_add(b, *sum, gradient) : gradient);
  mx_release(*sum);
  *sum = gradient;
}

// Saved outputs have no origin, or the node would own itself. A recorded pass needs them to.
static mx_array **outputs_with_history(mx_builder *b, mx_tape_node *node) {
  mx_arrays outputs = mx_builder_list(b, node->call.out_count, NULL);
  for (int i = 0; i < outputs.count && !b->failed; i++)
    if ((outputs.items[i] = mx_builder_hold(b, mx_array_alias(node->call.out[i])))) {
      outputs.items[i]->origin = mx_retain(node);
      outputs.items[i]->origin_output = i;
    }
  return outputs.items;
}

static void count_uses(const walk *w) {
  for (const stop *at = w->stops; at < w->stops + w->stop_count; at++)
    for (int i = 0; i < at->node->call.in_count; i++) {
      stop *source = stop_of(w, at->node->call.in[i]);
      if (source && source->wanted && source->node->request == MX_GRAD_WRITE)
        source->uses_left++;
    }
}

static bool is_last_use(const walk *w, const mx_array *array) {
  const stop *source = stop_of(w, array);
  return source && source->uses_left == 1;
}

// Whether the use is the only one that adds to a gradient.
static bool is_sole_use(const walk *w, const mx_array *array) {
  return is_last_use(w, array) && !w->sums[stop_of(w, array)->first_sum];
}

static const mx_array **list_destinations(const walk *w, const mx_call *call) {
  const mx_array **list = (const mx_array **)mx_builder_alloc(w->b, call->in_count, sizeof *list);
  for (int i = 0; list && i < call->in_count; i++)
    list[i] = is_sole_use(w, call->in[i]) ? stop_of(w, call->in[i])->node->gradient : NULL;
  return list;
}

static int note_reads(mx_table *read, mx_array *const *arrays, int count) {
  for (int i = 0; i < count; i++)
    MX_TRY(arrays[i] && arrays[i]->storage && mx_table_put(read, arrays[i]->storage, 0));
  return 0;
}

static int find_reads(walk *w, const mx_backward *pass) {
  for (const stop *at = w->stops; at < w->stops + w->stop_count; at++) {
    const mx_call *call = &at->node->call;
    MX_TRY(call->op && (note_reads(&w->read, call->in, call->in_count) ||
                        note_reads(&w->read, call->out, call->out_count)));
  }
  return note_reads(&w->read, pass->head_gradients.items, pass->head_gradients.count);
}

static bool may_write_early(const walk *w, const mx_array *gradient, const mx_array *variable) {
  return gradient->stype == MX_DENSE && !gradient->storage->exposed &&
         !mx_gradient_is_watched(gradient) && mx_table_get(&w->read, gradient->storage) < 0 &&
         gradient->dtype == variable->dtype && mx_shape_equal(&gradient->shape, &variable->shape) &&
         mx_same_memory(gradient->device, variable->device);
}

static mx_array **list_buffers(const walk *w, const mx_call *call) {
  mx_array **list = mx_builder_list(w->b, call->in_count, NULL).items;
  for (int i = 0; list && i < call->in_count; i++) {
    mx_array *gradient =
        is_sole_use(w, call->in[i]) ? stop_of(w, call->in[i])->node->gradient : NULL;
    list[i] = gradient && may_write_early(w, gradient, call->in[i]) ? gradient : NULL;
  }
  return list;
}

// Adds to an input's sum, and announces one that is watched and now complete.
static void pass_on(const walk *w, const mx_grad *grad, int input) {
  const mx_array *array = grad->call.in[input];
  bool announced = grad->destinations && !grad->destinations[input] && is_sole_use(w, array);
  accumulate(w, array, grad->dx[input]);
  stop *source = w->counted ? stop_of(w, array) : NULL;
  if (!source || !source->uses_left)
    return;
  source->uses_left--;
  if (!source->uses_left && !announced && !w->b->failed && w->sums[source->first_sum])
    mx_gradient_announce(source->node->gradient, w->sums[source->first_sum]);
}

// A graph's own steps are timed, and not the node that holds them all.
static mx_op_use use_of(const mx_tape_node *node) {
  if (node->call.op->runs_graph)
    return (mx_op_use){0};
  return node->use.name ? node->use : mx_op_use_new(node->call.op->name, MX_PROFILE_IMPERATIVE);
}

// `timer` is NULL unless the profiler, or a program's steps, need to know whose gradient this is.
static void differentiate(const walk *w, const stop *at, bool last_use, mx_op_timer *timer) {
  mx_builder *b = w->b;
  mx_tape_node *node = at->node;
  const mx_call *call = &node->call;
  bool reached = false, leads_on = false;
  for (int i = 0; i < call->out_count; i++)
    reached |= w->sums[at->first_sum + i] != NULL;
  bool *need = reached ? mx_builder_alloc(b, call->in_count, sizeof *need) : NULL;
  for (int i = 0; need && i < call->in_count; i++)
    leads_on |= need[i] = is_needed(w, call->in[i]);
  if (!leads_on)
    return;
  mx_grad grad = {*call, mx_builder_list(b, call->out_count, w->sums + at->first_sum).items, need,
                  mx_builder_list(b, call->in_count, NULL).items, last_use};
  if (w->watched && call->op->runs_graph)
    grad.destinations = list_destinations(w, call);
  if (w->counted && call->op->runs_graph)
    grad.buffers = list_buffers(w, call);
  if (b->record)
    grad.call.out = outputs_with_history(b, node);
  if (b->failed)
    return;
  b->training = node->training;
  b->np_shape = node->np_shape;
  b->device = call->in[0]->device;
  if (timer)
    mx_op_use_set(use_of(node));
  if (timer && b->computes)
    mx_builder_check(b, mx_op_timer_switch(timer, mx_op_use_current()));
  call->op->grad(b, &grad);
  for (int i = 0; i < call->in_count; i++)
    pass_on(w, &grad, i);
  if (b->failed)
    mx_error_wrap("the gradient of %s", call->op->name);
}

// Leaves the sums of the wanted stops, and frees the others as it goes.
static void propagate(const walk *w, const mx_backward *pass) {
  mx_builder *b = w->b;
  int mark = b->held_count;
  mark_needed(w);
  for (int i = 0; i < pass->heads.count; i++) {
    const mx_array *head = pass->heads.items[i];
    mx_array *given = pass->head_gradients.count ? pass->head_gradients.items[i] : NULL;
    b->device = head->device;
    accumulate(w, head, given ? given : mx_fn_ones(b, head->shape, head->dtype));
  }
  bool timed = !b->computes || mx_profiling(MX_PROFILE_SYMBOLIC | MX_PROFILE_IMPERATIVE);
  mx_op_timer timer = {.backward = true};
  mx_op_use outer = mx_op_use_current();
  for (int index = w->stop_count - 1; index >= 0 && !b->failed; index--) {
    const stop *at = &w->stops[index];
    if (!at->node->call.op || !mx_builder_check(b, b->computes && mx_interrupt_check()))
      continue;
    differentiate(w, at, !pass->keep_tape, timed ? &timer : NULL);
    mx_builder_rewind(b, mark, NULL, 0);
    for (int i = 0; !at->wanted && i < at->node->call.out_count; i++) {
      mx_release(w->sums[at->first_sum + i]);
      w->sums[at->first_sum + i] = NULL;
    }
    if (!pass->keep_tape)
      mx_tape_spend(at->node);
  }
  mx_builder_check(b, !b->failed && mx_op_timer_stop(&timer));
  mx_op_use_set(outer);
}

mx_arrays mx_tape_gradients(mx_builder *b, const mx_backward *pass, mx_arrays variables) {
  walk w = {.b = b};
  mx_arrays gradients = mx_builder_list(b, variables.count, NULL);
  int *places = mx_builder_alloc(b, variables.count, sizeof *places);
  if (start(&w, pass)) {
    for (int i = 0; i < variables.count; i++) {
      stop *at = stop_of(&w, variables.items[i]);
      places[i] = at ? at->first_sum + variables.items[i]->origin_output : -1;
      if (at)
        at->wanted = true;
    }
    propagate(&w, pass);
    for (int i = 0; i < variables.count && !b->failed; i++) {
      const mx_array *variable = variables.items[i];
      if (places[i] < 0)
        continue;
      b->device = variable->device;
      gradients.items[i] = w.sums[places[i]] ? mx_builder_hold(b, mx_retain(w.sums[places[i]]))
                                             : mx_fn_zeros(b, variable->shape, variable->dtype);
    }
  }
  finish(&w);
  return gradients;
}

static void deliver(mx_builder *b, mx_tape_node *variable, mx_array *sum) {
  mx_array *gradient = variable->gradient;
  int mark = b->held_count;
  if (!sum)
    sum = mx_op_zeros_like(b, gradient);
  if (variable->request == MX_GRAD_ADD) {
    mx_array *terms[] = {gradient, mx_fn_cast_to(b, sum, gradient->dtype)};
    sum = gradient; // in place
    mx_apply(b, &(mx_call){&mx_def_elemwise_add, NULL, terms, &sum, 2, .out_count = 1});
  }
  if (!b->failed && sum != gradient)
    mx_array_assign(gradient, sum);
  if (!b->failed)
    mx_gradient_announce(gradient, gradient);
  variable->fresh = true;
  mx_builder_rewind(b, mark, NULL, 0);
}

void mx_tape_backward(mx_builder *b, const mx_backward *pass) {
  walk w = {.b = b};
  if (start(&w, pass)) {
    for (stop *at = w.stops; at < w.stops + w.stop_count; at++) {
      at->wanted = at->node->gradient && at->node->request != MX_GRAD_NULL;
      w.watched |= mx_gradient_is_watched(at->node->gradient);
      w.counted |= w.watched || (at->node->call.op && at->node->call.op->runs_graph);
    }
    if (w.counted && mx_builder_check(b, find_reads(&w, pass)))
      count_uses(&w);
    propagate(&w, pass);
    for (const stop *at = w.stops; at < w.stops + w.stop_count && !b->failed; at++)
      if (at->wanted)
        deliver(b, at->node, w.sums[at->first_sum]);
  }
  finish(&w);
}
