// The nodes of symbolic graphs. A node is a variable or one use of an operator, and is shared by
// every symbol that contains it. Its inputs and parameters never change, so graphs have no cycles.
#pragma once

#include "op/op.h"

typedef struct mx_node mx_node;

// One output of a node. `node` is NULL for an optional input that is absent.
typedef struct {
  mx_node *node;
  int output;
} mx_entry;

typedef struct {
  char *key, *value;
} mx_attribute;
typedef MX_LIST(mx_attribute) mx_attributes;

struct mx_node {
  mx_object object;
  const mx_op *op; // NULL for a variable
  char *name;
  mx_attributes attributes; // as they were given: the parameters, and users' __keys__
  void *params;
  mx_entry *inputs;
  int input_count, output_count, visible_count;
};

// The value under a key, or NULL. A key that MXNet reserves, such as lr_mult, is kept as
// __lr_mult__, and either spelling works here.
const char *mx_attributes_get(const mx_attributes *attributes, const char *key);
int mx_attributes_set(mx_attributes *attributes, const char *key, const char *value);
void mx_attributes_free(mx_attributes *attributes);

// The reserved key that `key` is, in either spelling, without underscores; or NULL.
const char *mx_attribute_reserved(const char *key);

mx_node *mx_node_variable(const char *name, const mx_attributes *attributes);

// `inputs` has the operator's declared places; each input that it needs and is not given becomes a
// variable called NAME_INPUT. If `packed`, absent optional inputs have no place, as in files.
mx_node *mx_node_create(const mx_op *op, const char *name, const mx_attributes *attributes,
                        const mx_entry *inputs, int input_count, bool packed);

// Sets an attribute that is not a parameter.
int mx_node_annotate(mx_node *node, const char *key, const char *value);

// "fc1_output", or a variable's own name. The caller frees it.
char *mx_entry_name(mx_entry entry);
