#include "exec/plan.h"

#include <string.h>

#include "base/file.h"
#include "base/heap.h"
#include "graph/passes.h"
#include "graph/tape.h"
#include "kernels/chain.h"
#include "op/kernel.h"
#include "ops/core.h"

static void destroy_plan(void *self) {
  mx_plan *plan = self;
  mx_program_free(&plan->program);
  free((void *)plan->outside.items);
  free(plan->needs);
  free(plan->places);
  free(plan);
  mx_heap_trim_if_due();
}

static mx_arrays carve(mx_plan *plan, int count) {
  plan->outside.count += count;
  return (mx_arrays){plan->outside.items + plan->outside.count - count, count};
}

// Starts a program that keeps operators whole, and gives its inputs.
static mx_arrays start_whole(mx_program *program, const mx_plan *plan) {
  mx_program_start(program, &plan->program.builder);
  program->builder.keeps_operators = true;
  mx_arrays inputs = mx_builder_list(&program->builder, plan->inputs.count, NULL);
  for (int i = 0; i < inputs.count; i++)
    inputs.items[i] = mx_program_input(program, plan->inputs.items[i]);
  return inputs;
}

// The graph as operators that have gradient rules, replayed on the plan's builder.
static mx_arrays trace(mx_plan *plan, const mx_graph *graph) {
  mx_builder *b = &plan->program.builder;
  mx_program whole, thinned = {0};
  mx_arrays inputs = start_whole(&whole, plan);
  mx_arrays outputs = mx_graph_apply(&whole.builder, graph, inputs, NULL);
  plan->dynamic = whole.builder.met_dynamic;
  mx_thinning *strides =
      plan->passes & MX_PASS_STRIDES ? mx_program_find_strides(&whole, outputs) : NULL;
  if (strides) {
    inputs = start_whole(&thinned, plan);
    outputs = mx_program_move_strides(&thinned.builder, &whole, strides, inputs, outputs);
  }
  if (mx_builder_check(b, whole.builder.failed || thinned.builder.failed))
    outputs = mx_program_replay(b, strides ? &thinned : &whole, plan->inputs, outputs,
                                plan->passes & MX_PASS_LAYOUT);
  mx_program_free(&thinned);
  mx_program_free(&whole);
  return b->failed ? (mx_arrays){0} : outputs;
}

// Lists `values` in `results`, with a copy for each that cannot be an array of its own as it is.
static void make_results(mx_plan *plan, mx_arrays values, mx_arrays results) {
  mx_builder *b = &plan->program.builder;
  int count = plan->program.values.count;
  int *owners = mx_builder_alloc(b, count, sizeof *owners);
  bool *taken = mx_builder_alloc(b, count, sizeof *taken);
  if (b->failed)
    return;
  mx_memory_find_owners(&plan->program, owners);
  for (int i = 0; i < plan->outside.count; i++)
    if (plan->outside.items[i])
      taken[owners[plan->outside.items[i]->slot]] = true;
  for (int i = 0; i < values.count; i++) {
    mx_array *value = values.items[i];
    if (!value)
      continue;
    int owner = owners[value->slot];
    bool whole = mx_array_size(plan->program.values.items[owner]) == mx_array_size(value);
    results.items[i] = whole && !taken[owner] ? value : mx_op__copy(b, value);
    taken[owner] |= whole;
  }
}

static void differentiate(mx_plan *plan, mx_arrays outputs) {
  mx_builder *b = &plan->program.builder;
  for (int i = 0; i < outputs.count; i++)
    if (mx_array_recorded(outputs.items[i])) {
      plan->head_gradients.items[i] = mx_program_input(&plan->program, outputs.items[i]);
      plan->has_backward = true;
    }
  if (!plan->has_backward)
    return;
  mx_backward pass = {outputs, plan->head_gradients};
  make_results(plan, mx_tape_gradients(b, &pass, plan->inputs), plan->gradients);
}

static bool updates(const mx_call *call, int input) {
  return call->op->mutates && call->in[input] &&
         call->op->inputs[mx_op_input_port(call->op, input)].mutated;
}

static int find_need_of_first_pass(mx_plan *plan) {
  const mx_step *steps = plan->program.steps.items;
  struct {
    int updated_at;
    bool lost;
  } *values = mx_alloc(plan->program.values.count, sizeof *values);
  MX_TRY(!values);
  for (int index = 0; index < plan->forward_steps; index++)
    for (int i = 0; i < steps[index].call.in_count; i++)
      if (updates(&steps[index].call, i))
        values[steps[index].call.in[i]->slot].updated_at = index;
  for (int index = 0; index < plan->program.steps.count; index++) {
    const mx_call *call = &steps[index].call;
    bool lost = call->op->mutates;
    for (int i = 0; i < call->in_count; i++)
      lost |= call->in[i] && (values[call->in[i]->slot].lost ||
                              (values[call->in[i]->slot].updated_at > index && !call->op->view));
    for (int i = 0; i < call->out_count; i++)
      values[call->out[i]->slot].lost = lost;
    plan->needs_first_pass |= lost && index >= plan->forward_steps && !steps[index].is_dead;
  }
  free(values);
  return 0;
}

int mx_plan_check_repeatable(const mx_plan *plan) {
  if (plan->needs_first_pass)
    return mx_fail("these gradients depend on a state that the graph has since updated in place, "
                   "so they can be taken only once, straight after a forward pass for training");
  return 0;
}

static int join_steps(mx_plan *plan) {
  mx_program *program = &plan->program;
  if (plan->passes & MX_PASS_EPILOGUES)
    MX_TRY(mx_program_fuse_epilogues(program, plan->outside, plan->forward_steps));
  if (plan->passes & MX_PASS_SEPARABLE)
    MX_TRY(mx_program_fuse_separable(program, plan->outside, plan->forward_steps));
  if (plan->passes & MX_PASS_CHAINS)
    MX_TRY(mx_program_fuse_maps(program, plan->outside, plan->forward_steps));
  return 0;
}

static int lay_out(mx_plan *plan) {
  mx_program *program = &plan->program;
  for (int i = 0; i < plan->outside.count; i++)
    if (plan->outside.items[i])
      plan->outside.items[i] = program->values.items[plan->outside.items[i]->slot];
  MX_TRY(mx_builder_close(&program->builder));
  MX_TRY(plan->passes & MX_PASS_CONSTANTS && mx_program_fold_constants(program, plan->outside));
  bool *read = MX_NEW(bool, program->values.count);
  if (!read)
    return -1;
  memset(read, !(plan->passes & MX_PASS_PRUNING), program->values.count * sizeof *read);
  mx_program_prune(program, plan->outputs, plan->gradients, read);
  for (int i = 0; i < plan->head_gradients.count; i++)
    if (plan->head_gradients.items[i] && !read[plan->head_gradients.items[i]->slot])
      plan->head_gradients.items[i] = NULL;
  free(read);
  MX_TRY(find_need_of_first_pass(plan) || join_steps(plan));
  for (int i = 0; i < program->steps.count; i++) {
    const mx_call *call = &program->steps.items[i].call;
    plan->most_operands = MX_MAX(plan->most_operands, call->in_count + call->out_count);
  }
  if (!(plan->places = MX_NEW(mx_place, program->values.count)))
    return -1;
  return mx_memory_plan(program, plan->outside, plan->passes, plan->places, &plan->arena_bytes);
}

static int compile(mx_plan *plan, const mx_graph *graph, mx_arrays inputs, const bool *needs) {
  mx_builder *b = &plan->program.builder;
  int output_count = graph->symbol->heads.count;
  plan->needs = MX_NEW(bool, inputs.count);
  plan->outside.items = MX_NEW(mx_array *, 2 * ((size_t)inputs.count + output_count));
  if (!plan->needs || !plan->outside.items)
    return -1;
  plan->inputs = carve(plan, inputs.count);
  plan->outputs = carve(plan, output_count);
  plan->head_gradients = carve(plan, output_count);
  plan->gradients = carve(plan, inputs.count);
  for (int i = 0; i < inputs.count && !b->failed; i++) {
    plan->inputs.items[i] = mx_program_input(&plan->program, inputs.items[i]);
    if ((plan->needs[i] = needs && needs[i]) && !b->failed)
      mx_builder_check(b, mx_tape_mark_variable(plan->inputs.items[i], NULL, MX_GRAD_WRITE));
  }
  for (int i = 1; i < MX_MIN(inputs.count, graph->variables.count); i++)
    if (!mx_same_memory(inputs.items[i]->device, b->device))
      mx_builder_fail(b, "%s is on %s, but %s is on %s", mx_graph_variable(graph, i)->node->name,
                      MX_DEVICE_TEXT(inputs.items[i]->device),
                      mx_graph_variable(graph, 0)->node->name, MX_DEVICE_TEXT(b->device));
  MX_TRY(b->failed);
  for (int i = 0; i < inputs.count; i++)
    if ((plan->dynamic = inputs.items[i]->stype != MX_DENSE))
      return 0;

  b->record = mx_tape_record;
  mx_arrays outputs = trace(plan, graph);
  b->record = NULL;
  if (plan->dynamic)
    return 0;
  make_results(plan, outputs, plan->outputs);
  plan->forward_steps = plan->program.steps.count;
  differentiate(plan, outputs);
  if ((plan->dynamic = b->met_dynamic)) // a gradient is sparse
    return 0;
  return b->failed ? -1 : lay_out(plan);
}

mx_plan *mx_plan_create(const mx_graph *graph, const mx_builder *modes, mx_arrays inputs,
                        const bool *needs) {
  mx_plan *plan = mx_object_new(sizeof *plan, destroy_plan);
  if (!plan)
    return NULL;
  mx_program_start(&plan->program, modes);
  if (inputs.count)
    plan->program.builder.device = mx_device_of_results(inputs.items[0]->device);
  plan->pool = mx_is_gpu(plan->program.builder.device) ? plan->program.builder.device : MX_HOST;
  plan->training = modes->training;
  plan->np_shape = modes->np_shape;
  plan->fast = mx_kernel_fast_enabled();
  if (mx_passes_enabled(&plan->passes) == 0 && compile(plan, graph, inputs, needs) == 0)
    return plan;
  mx_release(plan);
  return NULL;
}

bool mx_plan_serves(const mx_plan *plan, const mx_builder *modes, mx_arrays inputs,
                    const bool *needs) {
  bool same = plan->training == modes->training && plan->np_shape == modes->np_shape &&
              plan->fast == mx_kernel_fast_enabled() && plan->inputs.count == inputs.count &&
              (inputs.count || mx_same_memory(plan->pool, modes->device));
  for (int i = 0; same && i < inputs.count; i++) {
    const mx_array *planned = plan->inputs.items[i], *given = inputs.items[i];
    same = mx_shape_equal(&planned->shape, &given->shape) && planned->dtype == given->dtype &&
           planned->stype == given->stype &&
           memcmp(&planned->device, &given->device, sizeof given->device) == 0 &&
           plan->needs[i] == (needs && needs[i]);
  }
  return same;
}

static void write_values(FILE *stream, mx_array *const *values, int count) {
  for (int i = 0; i < count; i++)
    if (values[i])
      fprintf(stream, " %%%d%s", values[i]->slot, MX_SHAPE_TEXT(&values[i]->shape));
}

// Programs read the total from the third line from the end, as MXNet has it.
static int write_plan(FILE *stream, const void *context) {
  const mx_plan *plan = context;
  if (plan->dynamic)
    fputs("An array is sparse, or a shape depends on the data, so the graph runs node by node.\n",
          stream);
  for (int index = 0; !plan->dynamic && index < plan->program.steps.count; index++) {
    const mx_step *step = &plan->program.steps.items[index];
    if (step->is_dead)
      continue;
    fprintf(stream, "%s %s", index < plan->forward_steps ? "forward" : "backward",
            step->call.op->name);
    const mx_chain *chain = step->call.op == &mx_chain_op ? step->call.params : NULL;
    for (int i = 0; chain && i < chain->link_count; i++)
      fprintf(stream, "%c%s", i ? ',' : ':', chain->links[i].op->name);
    write_values(stream, step->call.in, step->call.in_count);
    fputs(" ->", stream);
    write_values(stream, step->call.out, step->call.out_count);
    fputc('\n', stream);
  }
  fprintf(stream, "Total %zu MB allocated\nArena of %zu bytes\n", plan->arena_bytes >> 20,
          plan->arena_bytes);
  return 0;
}

char *mx_plan_describe(const mx_plan *plan) {
  char *text = NULL;
  size_t size;
  mx_file_collect(write_plan, plan, &text, &size);
  return text;
}
