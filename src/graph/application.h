// mx_graph_apply in parts, for a caller that runs a graph one node at a time.
#pragma once

#include "graph/graph.h"

// The caller sets the first four, of which the last two may be NULL, and zeroes the rest.
typedef struct {
  mx_builder *b;
  const mx_graph *graph;
  const mx_observer *observer;
  mx_array **taps;   // of the next node, if they are wanted
  mx_array **values; // retained while they have uses left
  int *uses;
  mx_shape *shapes; // inferred, if a node leaves part of its shape open
} mx_application;

void mx_application_begin(mx_application *job, mx_arrays inputs);
// Takes the index of each node in turn.
void mx_application_step(mx_application *job, int node);
// Gives the heads, or none if the builder has failed. It must follow every beginning.
mx_arrays mx_application_end(mx_application *job);
