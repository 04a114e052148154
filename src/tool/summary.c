#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "tool/network.h"

enum { WIDEST_COLUMN = 80 };

typedef struct {
  int64_t count;
  double bytes;
  bool incomplete; // some shape is unknown
} tally;

typedef struct {
  const mx_network *network;
  const mx_shape *shapes;
  const mx_variable **pending; // for each node, its variable until a layer has counted it
  const mx_graph_node *at;
  int name_width, op_width, shape_width;
  tally totals[2]; // by role
} report;

static void add_weight(tally *sum, const mx_shape *shape, mx_dtype dtype) {
  if (mx_shape_check(shape) ||
      __builtin_add_overflow(sum->count, mx_shape_size(shape), &sum->count))
    sum->incomplete = true;
  else
    sum->bytes += (double)mx_shape_size(shape) * (double)mx_dtype_size(dtype);
}

// Counts a weight once, at the first layer that uses it.
static void count_weight(report *job, const mx_node *node, tally *layer) {
  int index = mx_graph_index(&job->network->graph, node);
  const mx_variable *variable = job->pending[index];
  if (!variable || mx_variable_is_input(variable))
    return;
  const mx_shape *shape = &job->shapes[job->network->graph.nodes.items[index].first_value];
  add_weight(layer, shape, variable->dtype);
  add_weight(&job->totals[variable->role], shape, variable->dtype);
  job->pending[index] = NULL;
}

typedef struct {
  char text[32];
} count_words;

// 1,234,567, or ? if it is not known.
static count_words describe_count(const tally *sum) {
  count_words words = {"?"};
  char digits[24], *end = words.text;
  int left = sum->incomplete ? 0 : snprintf(digits, sizeof digits, "%" PRId64, sum->count);
  for (const char *digit = digits; left > 0; digit++) {
    *end++ = *digit;
    left--;
    if (left && left % 3 == 0)
      *end++ = ',';
  }
  return words;
}

static int write_shapes(FILE *stream, const void *context) {
  const report *job = context;
  for (int output = 0; output < job->at->node->visible_count; output++) {
    const mx_shape *shape = &job->shapes[job->at->first_value + output];
    fprintf(stream, "%s%s", output ? " " : "", mx_shape_known(shape) ? MX_SHAPE_TEXT(shape) : "?");
  }
  return 0;
}

static void widen(int *width, const char *text) {
  *width = MX_MAX(*width, (int)strnlen(text, WIDEST_COLUMN));
}

static void print_row(const report *job, const char *name, const char *op, const char *shapes,
                      const char *count) {
  mx_print_line(stdout, "%-*s  %-*s  %-*s  %11s", job->name_width, name, job->op_width, op,
                job->shape_width, shapes, count);
}

// Prints a row for each input and each operator, or else only measures the columns.
static int visit_layers(report *job, bool printing) {
  const mx_graph *graph = &job->network->graph;
  for (int i = 0; i < graph->nodes.count; i++) {
    job->at = &graph->nodes.items[i];
    const mx_node *node = job->at->node;
    const mx_variable *variable = job->pending[i];
    if (!node->op && !(variable && mx_variable_is_input(variable)))
      continue;
    const char *op = node->op ? node->op->name : variable->role == MX_ROLE_DATA ? "input" : "label";
    char *shapes;
    size_t size;
    MX_TRY(mx_file_collect(write_shapes, job, &shapes, &size));
    tally layer = {0};
    for (int input = 0; printing && input < node->input_count; input++)
      if (node->inputs[input].node)
        count_weight(job, node->inputs[input].node, &layer);
    if (printing)
      print_row(job, node->name, op, shapes, describe_count(&layer).text);
    widen(&job->name_width, node->name);
    widen(&job->op_width, op);
    widen(&job->shape_width, shapes);
    free(shapes);
  }
  return 0;
}

static int print_report(report *job) {
  static const char *const titles[] = {"Layer", "Operator", "Output shape", "Parameters"};
  const mx_network *network = job->network;
  for (int i = 0; i < network->count; i++)
    job->pending[network->graph.variables.items[i]] = &network->variables[i];
  widen(&job->name_width, titles[0]);
  widen(&job->op_width, titles[1]);
  widen(&job->shape_width, titles[2]);
  MX_TRY(visit_layers(job, false));
  print_row(job, titles[0], titles[1], titles[2], titles[3]);
  MX_TRY(visit_layers(job, true));
  const tally *learned = &job->totals[MX_ROLE_PARAMETER], *states = &job->totals[MX_ROLE_AUXILIARY];
  printf("\nLearned parameters: %s\nAuxiliary states:   %s\n", describe_count(learned).text,
         describe_count(states).text);
  if (!learned->incomplete && !states->incomplete)
    printf("Size of weights:    %.2f MB\n", (learned->bytes + states->bytes) / 1e6);
  for (int i = 0; i < network->count; i++)
    if (network->variables[i].role == MX_ROLE_DATA &&
        !mx_shape_known(&job->shapes[mx_graph_variable(&network->graph, i)->first_value]))
      mx_print_line(stdout, "More shapes follow from --shape %s=N,...", network->names[i]);
  return 0;
}

static int run(const mx_command_line *line) {
  mx_network network;
  report job = {&network};
  int status = -1;
  if (!mx_network_load(&network, line) && (job.shapes = mx_network_infer(&network)) &&
      (job.pending = MX_NEW(const mx_variable *, network.graph.nodes.count)))
    status = print_report(&job);
  free((void *)job.shapes);
  free((void *)job.pending);
  mx_network_close(&network);
  return status;
}

const mx_command mx_command_summary = {
    .name = "summary",
    .summary = "list a model's layers, shapes and parameters",
    .description =
        "Lists each layer with the shapes of its outputs and the number of its weights.\n"
        "A weight that layers share counts once. ? is a shape that does not follow.\n",
    .operands = {"MODEL"},
    .options = (const mx_option[]){MX_NETWORK_OPTIONS, {0}},
    .run = run};
