#include "tool/network.h"

#include <dirent.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "graph/infer.h"
#include "graph/json.h"

enum { LAST_EPOCH = 999999999 };
static const char graph_suffix[] = "-symbol.json";

// The N of a file called STEM-N.params, or -1.
static int epoch_of(const char *file, const char *stem) {
  size_t length = strlen(stem);
  if (strncmp(file, stem, length) != 0 || file[length] != '-')
    return -1;
  const char *number = file + length + 1;
  size_t digits = strspn(number, "0123456789");
  bool fits = digits >= 4 && digits <= 9 && strcmp(number + digits, ".params") == 0;
  return fits ? (int)strtol(number, NULL, 10) : -1;
}

int mx_latest_epoch(const char *prefix) {
  const char *slash = strrchr(prefix, '/'), *stem = slash ? slash + 1 : prefix;
  char *path = mx_format("%.*s.", (int)(stem - prefix), prefix);
  DIR *folder = path ? opendir(path) : NULL;
  int latest = -1;
  for (const struct dirent *entry; folder && (entry = readdir(folder));)
    latest = MX_MAX(latest, epoch_of(entry->d_name, stem));
  if (folder)
    closedir(folder);
  free(path);
  return latest;
}

// Takes over the symbol, which is NULL after a failure.
static int set_graph(mx_network *network, mx_symbol *symbol) {
  mx_graph_close(&network->graph);
  network->graph = (mx_graph){0};
  int status = symbol ? mx_graph_open(&network->graph, symbol) : -1;
  mx_release(symbol);
  return status;
}

int mx_network_open(mx_network *network, const mx_command_line *line) {
  const char *model = line->operands[0];
  int epoch = -1;
  *network = (mx_network){.epoch = -1};
  MX_TRY(mx_option_integer(line, "epoch", 0, LAST_EPOCH, &epoch));
  const char *extension = strrchr(model, '.');
  bool graph_only = extension && strcasecmp(extension, ".json") == 0;
  size_t suffix = mx_name_ends_with(model, graph_suffix) ? strlen(graph_suffix) : 0;
  if (graph_only && epoch >= 0)
    return mx_fail_usage("--epoch needs a checkpoint's prefix, not the graph %s", model);
  if (mx_name_ends_with(model, ".params"))
    return mx_fail_usage("name the checkpoint by its prefix and --epoch, not as %s", model);
  if (!(network->prefix = mx_format("%.*s", (int)(strlen(model) - suffix), model)))
    return -1;
  MX_TRY(!(network->path = mx_format("%s%s", model, graph_only ? "" : graph_suffix)));
  MX_TRY(set_graph(network, mx_symbol_load(network->path, false)));
  if (graph_only || (network->epoch = epoch < 0 ? mx_latest_epoch(model) : epoch) < 0)
    return 0;
  char *path = mx_format("%s-%04d.params", model, network->epoch);
  int status = path ? mx_array_file_load(path, &network->weights) : -1;
  if (!status && network->weights.count && !network->weights.names)
    status = mx_fail("%s is not a checkpoint: its arrays have no names", path);
  free(path);
  return status;
}

void mx_network_close(mx_network *network) {
  free(network->prefix);
  free(network->path);
  mx_graph_close(&network->graph);
  mx_array_file_free(&network->weights);
  free((void *)network->names);
  free(network->variables);
}

int mx_network_add_loss(mx_network *network, const char *loss) {
  const mx_symbol *symbol = network->graph.symbol;
  if (symbol->heads.count != 1)
    return mx_fail("a loss needs a model with one output, not %d", symbol->heads.count);
  const mx_op *op = mx_op_find(loss);
  mx_node *label = op ? mx_node_variable("label", &(mx_attributes){0}) : NULL;
  if (!label)
    return -1;
  mx_entry inputs[] = {symbol->heads.items[0], {label, 0}};
  mx_node *node = mx_node_create(op, "loss", &(mx_attributes){0}, inputs, 2, false);
  mx_release(label);
  return set_graph(network, mx_symbol_of(node));
}

int mx_network_load(mx_network *network, const mx_command_line *line) {
  MX_TRY(mx_network_open(network, line));
  return mx_network_describe(network, line);
}

int64_t mx_network_batch_size(const mx_network *network, int64_t otherwise) {
  for (int i = 0; i < network->count; i++)
    if (network->variables[i].role == MX_ROLE_DATA && network->variables[i].shape.ndim > 0)
      return network->variables[i].shape.dim[0];
  return otherwise;
}

mx_shape *mx_network_infer(const mx_network *network) {
  const mx_graph *graph = &network->graph;
  mx_shape *shapes = MX_NEW(mx_shape, graph->value_count);
  if (!shapes)
    return NULL;
  for (int value = 0; value < graph->value_count; value++)
    shapes[value] = MX_SHAPE_UNKNOWN;
  for (int i = 0; i < network->count; i++)
    shapes[mx_graph_variable(graph, i)->first_value] = network->variables[i].shape;
  if (mx_infer_shapes(graph, shapes, false) == 0)
    return shapes;
  free(shapes);
  return NULL;
}

typedef struct {
  const mx_network *network;
  mx_role role;
} selection;

static int write_names(FILE *stream, const void *context) {
  const selection *chosen = context;
  for (int i = 0, written = 0; i < chosen->network->count; i++)
    if (chosen->network->variables[i].role == chosen->role)
      fprintf(stream, "%s%s", written++ ? "," : "", chosen->network->names[i]);
  return 0;
}

mx_model *mx_network_model(const mx_network *network, const mx_command_line *line) {
  char *data = NULL, *labels = NULL;
  size_t size;
  mx_model *model = NULL;
  if (!mx_file_collect(write_names, &(selection){network, MX_ROLE_DATA}, &data, &size) &&
      !mx_file_collect(write_names, &(selection){network, MX_ROLE_LABEL}, &labels, &size)) {
    const char *keys[] = {"data_names", "label_names", "context", "fixed_param_names", "kvstore"};
    const char *values[] = {data, labels, mx_option_text(line, "device", "cpu"),
                            mx_option_text(line, "freeze", ""),
                            mx_option_text(line, "kvstore", "local")};
    model = mx_model_create(network->graph.symbol, (mx_settings){MX_COUNT(keys), keys, values});
  }
  free(data);
  free(labels);
  if (!model || !network->weights.count || mx_model_set_params(model, &network->weights, true) == 0)
    return model;
  mx_release(model);
  return NULL;
}
