// Which device each node of a graph is on.
#pragma once

#include "graph/graph.h"

// A node whose ctx_group attribute is a key of `groups` goes on the device that the value names, as
// in "cpu(1)". Any other follows its first placed input, or else its users, or else is on `device`.
typedef struct {
  mx_device device;
  mx_attributes groups;
} mx_placement;

// Fills a device for each node.
int mx_placement_resolve(const mx_placement *placement, const mx_graph *graph, mx_device *devices);
