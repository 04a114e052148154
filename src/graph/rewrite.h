// Building a new graph from an old one, node by node. The two share their variables.
//
// The first error is kept in `owner`. After it, these functions do nothing and give NULL.
#pragma once

#include "graph/graph.h"
#include "mxnet/c_binding_types.h"

typedef struct {
  mx_builder owner; // holds the new nodes, and all memory
  mx_graph old;
  // For each value of the old graph.
  mx_entry *copies; // what stands for it
  int *uses;        // as an input or as a head
  int *reader;      // the last node that reads it; -1 for a head, or if none does
} mx_rewrite;

typedef struct {
  mx_entry *items;
  int count;
} mx_entries;

// Close it even if this gives false.
bool mx_rewrite_open(mx_rewrite *job, mx_symbol *symbol);
// Gives what stands for the old heads, or NULL after an error.
mx_symbol *mx_rewrite_close(mx_rewrite *job);

static inline const mx_node *mx_rewrite_old(const mx_rewrite *job, int index) {
  return job->old.nodes.items[index].node;
}

// The index of the one node that reads any output of a node, if it reads each at most once and none
// is a head; or -1.
int mx_rewrite_only_reader(const mx_rewrite *job, int index);

// Text and attributes that the job holds. The attributes start as a copy of `from`, unless it is
// NULL.
const char *mx_rewrite_text(mx_rewrite *job, const char *format, ...) MX_PRINTF(2, 3);
mx_attributes *mx_rewrite_attributes(mx_rewrite *job, const mx_attributes *from);
void mx_rewrite_set(mx_rewrite *job, mx_attributes *attributes, const char *key, const char *value);

// What stands for the inputs that a node has, without gaps, and with room for `room` more.
mx_entries mx_rewrite_inputs(mx_rewrite *job, int index, int room);

// A new node. `subgraph` is NULL for an operator of the spec.
mx_node *mx_rewrite_node(mx_rewrite *job, const char *op, mx_symbol *subgraph, const char *name,
                         const mx_attributes *attributes, mx_entries inputs);

// Lets the outputs of `node` stand for those of an old one, as far as both have them.
void mx_rewrite_replace(mx_rewrite *job, int index, mx_node *node);

// Carries a node over, with other attributes unless they are NULL.
mx_node *mx_rewrite_copy(mx_rewrite *job, int index, const mx_attributes *attributes);

// Replaces `members`, which are in the graph's order and whose other inputs have been carried over,
// by one node that has them as its subgraph. A _CachedOp takes each input once; a fused layer takes
// one for each use, and the addend of its sum last.
void mx_rewrite_group(mx_rewrite *job, const int *members, int count, const char *op,
                      const char *name, mx_attributes *attributes);

// The subgraph of a node that has exactly one, or NULL.
mx_symbol *mx_node_subgraph(const mx_node *node);
// Whether the node's operator has this name, which must be its own and not an alias.
bool mx_node_is(const mx_node *node, const char *op);
// Whether it has one of these names or aliases.
bool mx_node_is_among(const mx_node *node, mx_strings ops);
// Whether it is one of the _sg_mkldnn_* operators.
bool mx_node_is_fused(const mx_node *node);
// Whether an attribute is there, and is true.
bool mx_node_flag(const mx_node *node, const char *key);
