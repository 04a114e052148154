// The model that a command line names: its graph, its weights, and what is known of its inputs.
#pragma once

#include "tool/command.h"
#include "train/model.h"

// clang-format off
#define MX_NETWORK_OPTIONS \
  {"epoch", "N", "which checkpoint to load (default: the latest)"}, \
  {"shape", "[NAME=]SHAPE", "such as 8,3,32,32 for batches of 8 (default: PREFIX-shapes.json)", true}, \
  {"dtype", "[NAME=]TYPE", "an input's dtype (default: what the weights imply, or float32)", true}
#define MX_DEVICE_OPTION {"device", "DEVICE,...", "where to compute, such as cpu(0) (default: cpu)"}
// clang-format on

typedef enum { MX_ROLE_PARAMETER, MX_ROLE_AUXILIARY, MX_ROLE_DATA, MX_ROLE_LABEL } mx_role;

typedef struct {
  mx_role role;
  const mx_array *weight; // the checkpoint's, if it has one
  mx_shape shape;         // of a batch; unknown unless it is declared or `weight` has it
  bool shape_is_fixed;    // by --shape or by data; one from PREFIX-shapes.json binds only CSV rows
  mx_dtype dtype;
} mx_variable;

typedef struct {
  char *prefix, *path; // the second is the graph's
  int epoch;           // -1 without a checkpoint
  mx_graph graph;
  mx_named_arrays weights;
  // One item for each variable, in the graph's order.
  int count;
  char **names;
  mx_variable *variables;
} mx_network;

// The number of the prefix's latest checkpoint, or -1.
int mx_latest_epoch(const char *prefix);

// Loads the model, a prefix or a graph's file, of a command that has MX_NETWORK_OPTIONS. Without
// --epoch it takes the latest checkpoint, if any. Close the network even if opening it fails.
int mx_network_open(mx_network *network, const mx_command_line *line);
void mx_network_close(mx_network *network);

// Puts a layer of the operator `loss`, with a variable called "label", after the only output.
int mx_network_add_loss(mx_network *network, const char *loss);

// Settles each variable's role, shape and dtype. The inputs are those that the command line or
// PREFIX-shapes.json names, those called data, data0 and so on, and the labels of losses.
int mx_network_describe(mx_network *network, const mx_command_line *line);

// Opens and describes.
int mx_network_load(mx_network *network, const mx_command_line *line);

// The variable that an option's [NAME=]VALUE is for, or -1. Only the one variable of `role` needs
// no name.
int mx_network_find(const mx_network *network, const char *text, mx_role role);

// The size of the batch axis that is declared for the data, or `otherwise`.
int64_t mx_network_batch_size(const mx_network *network, int64_t otherwise);

// The shape of each value of the graph, as far as it follows. The caller frees the list.
mx_shape *mx_network_infer(const mx_network *network);

// A model with the network's weights, which honours --device and --freeze.
mx_model *mx_network_model(const mx_network *network, const mx_command_line *line);

// Records the shapes of the data for later commands.
int mx_network_save_shapes(const mx_network *network, const char *prefix);

static inline bool mx_variable_is_input(const mx_variable *variable) {
  return variable->role == MX_ROLE_DATA || variable->role == MX_ROLE_LABEL;
}
