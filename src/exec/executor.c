// Running executors.
#include "exec/executor.h"

#include <string.h>

#include "array/sparse.h"
#include "array/watch.h"
#include "exec/eager.h"
#include "op/params.h"
#include "ops/broadcast.h"
#include "ops/core.h"
#include "ops/sparse_parts.h"
#include "profile/profile.h"

mx_builder mx_executor_builder(const mx_executor *executor, bool training) {
  mx_builder b = mx_unrecorded_builder();
  b.training = training;
  b.np_shape = executor->np_shape;
  b.device = executor->placement.device;
  return b;
}

mx_frame *mx_executor_frame(mx_executor *executor, mx_run_kind kind) {
  if (!executor->frames[kind]) {
    mx_builder modes = mx_executor_builder(executor, kind == MX_TRAIN);
    mx_plan *plan = mx_plan_create(&executor->merged, &modes, executor->values,
                                   kind == MX_PREDICT ? NULL : executor->needs);
    executor->frames[kind] = plan ? mx_frame_new(plan) : NULL;
    mx_release(plan);
  }
  return executor->frames[kind];
}

static void forget_latest(mx_executor *executor) {
  if (executor->latest)
    mx_frame_forget(executor->latest);
  mx_arrays_free(executor->recorded.items, executor->recorded.count);
  executor->latest = NULL;
  executor->recorded = (mx_arrays){0};
}

void mx_executor_deliver(mx_builder *b, mx_executor *executor, int index, mx_array *output) {
  mx_array **bound = &executor->outputs.items[index];
  if (executor->dynamic) {
    mx_array *made =
        mx_array_new_as(&output->shape, output->dtype, (*bound)->device, output->stype);
    if (!mx_builder_check(b, !made))
      return;
    mx_release(*bound);
    *bound = made;
  } else if (!mx_shape_equal(&output->shape, &(*bound)->shape)) {
    mx_builder_fail(b, "output %d has shape %s, where %s was inferred", index,
                    MX_SHAPE_TEXT(&output->shape), MX_SHAPE_TEXT(&(*bound)->shape));
    return;
  }
  mx_array_assign(*bound, output);
}

// A monitor sees the gradients of all that is trained on, whether or not they are requested.
static bool is_differentiated(const mx_executor *executor, int variable, bool tapped) {
  return executor->needs[variable] ||
         (tapped && !mx_graph_variable(&executor->graph, variable)->auxiliary &&
          mx_dtype_in(executor->values.items[variable]->dtype, MX_FLOATS));
}

// Runs node by node, on the tape.
static int forward_unplanned(mx_executor *executor, bool training) {
  const mx_graph *graph = &executor->graph;
  bool tapped = executor->monitor.call && training;
  int count = executor->values.count + executor->outputs.count;
  for (int i = 0; tapped && i < graph->nodes.count; i++)
    count += graph->nodes.items[i].node->input_count;
  mx_array **kept = MX_NEW(mx_array *, count);
  if (!kept)
    return -1;
  mx_builder b = mx_executor_builder(executor, training);
  b.record = mx_tape_record;
  executor->first_key = mx_random_take_keys(b.device, 0);
  mx_arrays inputs = {kept, executor->values.count};
  for (int i = 0; i < inputs.count && !b.failed; i++)
    mx_builder_check(&b, !(kept[i] = mx_array_alias(executor->values.items[i])) ||
                             (is_differentiated(executor, i, tapped) &&
                              mx_tape_mark_variable(kept[i], NULL, MX_GRAD_WRITE)));
  mx_arrays outputs = mx_graph_apply_tapped(&b, graph, inputs, &executor->monitor,
                                            tapped ? kept + inputs.count : NULL);
  for (int i = 0; i < outputs.count && !b.failed; i++) {
    mx_executor_deliver(&b, executor, i, outputs.items[i]);
    kept[count - outputs.count + i] = mx_retain(outputs.items[i]);
  }
  forget_latest(executor); // the monitor may have run a pass
  executor->recorded = (mx_arrays){kept, count};
  if (b.failed)
    forget_latest(executor);
  return mx_builder_close(&b);
}

int mx_executor_forward(mx_executor *executor, bool training) {
  MX_PROFILE_CALL("MXExecutorForward");
  forget_latest(executor);
  executor->trained = training;
  if (executor->unplanned || executor->monitor.call)
    return forward_unplanned(executor, training);
  mx_frame *frame = executor->latest =
      mx_executor_frame(executor, training ? MX_TRAIN : MX_PREDICT);
  return frame ? mx_frame_forward(frame, executor->values.items, executor->outputs.items, NULL)
               : -1;
}

// Puts a computed gradient, or zeros for NULL, where its variable asked for it.
static void deliver_gradient(mx_builder *b, const mx_executor *executor, int index, mx_array *sum) {
  mx_array *gradient = executor->gradients.items[index];
  bool adds = executor->requests[index] == MX_GRAD_ADD;
  if (!gradient || sum == gradient || b->failed || (adds && !sum))
    return;
  if (adds) {
    mx_array *terms[] = {gradient, mx_fn_cast_to(b, sum, gradient->dtype)};
    sum = gradient; // in place
    mx_apply(b, &(mx_call){&mx_def_elemwise_add, NULL, terms, &sum, 2, .out_count = 1});
  }
  if (!sum) {
    mx_array_will_overwrite(gradient);
    mx_builder_check(b, mx_array_zero(gradient));
  } else if (!b->failed) {
    mx_array_assign(gradient, sum);
  }
  if (!b->failed)
    mx_gradient_announce(gradient, gradient);
}

// The first of `wanted` are the variables. Gives the gradients of all, or none.
static mx_arrays deliver_from_tape(mx_builder *b, const mx_executor *executor,
                                   const mx_backward *pass, mx_arrays wanted) {
  bool any = false;
  for (int i = 0; i < pass->heads.count; i++)
    any |= mx_array_recorded(pass->heads.items[i]);
  mx_arrays sums = any ? mx_tape_gradients(b, pass, wanted) : (mx_arrays){0};
  for (int i = 0; i < executor->values.count; i++)
    deliver_gradient(b, executor, i, i < sums.count ? sums.items[i] : NULL);
  return sums;
}

static void backward_unplanned(mx_builder *b, const mx_executor *executor, mx_arrays given) {
  int count = executor->values.count;
  mx_arrays wanted = {executor->recorded.items, executor->recorded.count - executor->outputs.count};
  mx_arrays heads = {wanted.items + wanted.count, executor->outputs.count};
  mx_arrays sums =
      deliver_from_tape(b, executor, &(mx_backward){heads, given, .keep_tape = true}, wanted);
  if (sums.items && sums.count > count)
    mx_graph_show_gradients(b, &executor->graph, &executor->monitor, sums.items + count);
}

// A frame that holds what the backward pass needs. If the latest pass did not save that, or it has
// been used up, the pass is repeated into outputs of its own.
static mx_frame *frame_with_saved_values(mx_executor *executor) {
  const mx_frame *latest = executor->latest;
  mx_frame *frame =
      mx_executor_frame(executor, latest->plan->training ? MX_TRAIN : MX_PREDICT_WITH_GRADIENTS);
  if (!frame || frame->arena || !frame->plan->has_backward)
    return frame;
  if (mx_plan_check_repeatable(frame->plan))
    return NULL;
  mx_array **outputs = MX_NEW(mx_array *, executor->outputs.count);
  int status =
      outputs ? mx_frame_forward(frame, executor->values.items, outputs, &latest->first_key) : -1;
  mx_arrays_free(outputs, outputs ? executor->outputs.count : 0);
  return status ? NULL : frame;
}

// `written` has the storages that the pass writes gradients into.
static mx_array *head_gradient(mx_builder *b, mx_executor *executor, int index, mx_array *given,
                               const mx_table *written) {
  const mx_array *output = executor->outputs.items[index];
  mx_array **ones = &executor->ones.items[index];
  if (!given) {
    mx_array *made = *ones ? NULL : mx_fn_ones(b, output->shape, output->dtype);
    return *ones || b->failed ? *ones : (*ones = mx_retain(made));
  }
  if (!mx_shape_equal(&given->shape, &output->shape))
    return mx_builder_fail(b, "output %d has shape %s, but its head gradient has %s", index,
                           MX_SHAPE_TEXT(&output->shape), MX_SHAPE_TEXT(&given->shape));
  if (mx_table_get(written, given->storage) >= 0)
    given = mx_op__copy(b, given);
  return mx_fn_cast_to(b, mx_fn_moved_to(b, mx_fn_dense(b, given), output->device), output->dtype);
}

// The watched gradients that a plan writes in place; NULL if there is none.
static const mx_array **list_destinations(mx_builder *b, const mx_executor *executor) {
  const mx_array **list = NULL;
  mx_arrays gradients = executor->gradients;
  for (int i = 0; i < gradients.count; i++)
    if (mx_gradient_is_watched(gradients.items[i]) &&
        gradients.items[i] == executor->targets.items[i] &&
        (list || (list = (const mx_array **)mx_builder_alloc(b, gradients.count, sizeof *list))))
      list[i] = gradients.items[i];
  return list;
}

static void backward_planned(mx_builder *b, mx_executor *executor, mx_arrays given) {
  mx_frame *frame = frame_with_saved_values(executor);
  if (!mx_builder_check(b, !frame))
    return;
  const mx_plan *plan = frame->plan;
  mx_table written = {0};
  for (int i = 0; given.count && i < executor->targets.count; i++)
    if (executor->targets.items[i])
      mx_builder_check(b, mx_table_put(&written, executor->targets.items[i]->storage, i));
  for (int i = 0; i < executor->heads.count; i++)
    if (plan->head_gradients.items[i])
      executor->heads.items[i] =
          head_gradient(b, executor, i, given.count ? given.items[i] : NULL, &written);
  mx_table_free(&written);
  frame->destinations = list_destinations(b, executor);
  if (plan->has_backward && !b->failed)
    mx_builder_check(
        b, mx_frame_backward(frame, executor->heads.items, executor->targets.items, false));
  frame->destinations = NULL;
  for (int i = 0; i < executor->gradients.count; i++)
    deliver_gradient(b, executor, i, plan->gradients.items[i] ? executor->targets.items[i] : NULL);
}

// Makes the batch norms of a graph that nothing else holds use their moving statistics. False if
// they all did.
static bool freeze_norms(const mx_graph *graph) {
  bool changed = false;
  for (int i = 0; i < graph->nodes.count; i++) {
    const mx_node *node = graph->nodes.items[i].node;
    for (int k = 0; node->op && k < node->op->param_count; k++)
      if (strcmp(node->op->params[k].name, "use_global_stats") == 0) {
        int64_t *frozen = &MX_PARAM_AT(int64_t, node->params, &node->op->params[k]);
        changed |= !*frozen;
        *frozen = true;
      }
  }
  return changed;
}

// Repeats the latest pass on the tape, with its random numbers, as another graph of its variables.
static void backward_as(mx_builder *b, const mx_executor *executor, const mx_graph *graph,
                        mx_arrays given) {
  mx_arrays inputs = mx_builder_list(b, executor->values.count, NULL);
  for (int i = 0; i < inputs.count && !b->failed; i++)
    if ((inputs.items[i] = mx_builder_hold(b, mx_array_alias(executor->values.items[i]))))
      mx_builder_check(b, executor->needs[i] &&
                              mx_tape_mark_variable(inputs.items[i], NULL, MX_GRAD_WRITE));
  mx_random_key key = executor->latest ? executor->latest->first_key : executor->first_key;
  b->replayed_key = &key;
  b->record = mx_tape_record;
  mx_arrays outputs = mx_graph_apply(b, graph, inputs, NULL);
  b->replayed_key = NULL;
  b->record = NULL;
  deliver_from_tape(b, executor, &(mx_backward){outputs, given}, inputs);
}

// False, with nothing done, if no norm depends on the mode.
static bool backward_frozen(mx_builder *b, const mx_executor *executor, mx_arrays given) {
  mx_symbol *copy = mx_builder_hold(b, mx_graph_copy(&executor->graph, NULL, NULL, NULL));
  mx_graph graph = {0};
  bool differs = copy && mx_builder_check(b, mx_graph_open(&graph, copy)) && freeze_norms(&graph);
  graph.devices = executor->graph.devices;
  if (differs)
    backward_as(b, executor, &graph, given);
  mx_graph_close(&graph);
  return differs || b->failed;
}

int mx_executor_backward(mx_executor *executor, mx_arrays head_gradients) {
  return mx_executor_backward_in(executor, head_gradients, true);
}

int mx_executor_backward_in(mx_executor *executor, mx_arrays head_gradients, bool training) {
  MX_PROFILE_CALL("MXExecutorBackwardEx");
  if (head_gradients.count && head_gradients.count != executor->outputs.count)
    return mx_fail("there are %d head gradients for %d outputs", head_gradients.count,
                   executor->outputs.count);
  if (!executor->latest && !executor->recorded.items)
    MX_TRY(mx_executor_forward(executor, true));
  mx_builder b = mx_executor_builder(executor, true);
  mx_modes *modes = mx_thread_modes(), outer = *modes;
  modes->training = training;
  bool done = !training && executor->trained && backward_frozen(&b, executor, head_gradients);
  if (!done && executor->latest)
    backward_planned(&b, executor, head_gradients);
  else if (!done)
    backward_unplanned(&b, executor, head_gradients);
  *modes = outer;
  return mx_builder_close(&b);
}

void mx_executor_set_monitor(mx_executor *executor, mx_observer monitor) {
  mx_observer_replace(&executor->monitor, monitor);
}

char *mx_executor_describe(mx_executor *executor) {
  const mx_frame *frame = executor->frames[executor->frames[MX_TRAIN] ? MX_TRAIN : MX_PREDICT];
  return frame ? mx_plan_describe(frame->plan)
               : mx_strdup("The graph spans several devices, so it runs node by node.\n");
}
