// The backends, and the grouping of operators by name.
#include "graph/partition.h"

#include <string.h>

#include "base/lock.h"
#include "base/names.h"

// A node's turn is odd if it is grouped. It is no less than those of its inputs, so a path that
// leaves a group can only reach groups of later turns.
typedef struct {
  int turn, group, index;
} place;

static int compare_places(const void *first, const void *second) {
  const place *a = first, *b = second;
  return a->turn != b->turn     ? a->turn - b->turn
         : a->group != b->group ? a->group - b->group
                                : a->index - b->index;
}

static int group_of(place *places, int index) {
  while (places[index].group != index)
    index = places[index].group = places[places[index].group].group;
  return index;
}

static void place_nodes(const mx_graph *graph, mx_strings ops, place *places) {
  for (int i = 0; i < graph->nodes.count; i++) {
    const mx_node *node = graph->nodes.items[i].node;
    int turn = 0, grouped = mx_node_is_among(node, ops);
    for (int k = 0; k < node->input_count; k++)
      if (node->inputs[k].node)
        turn = MX_MAX(turn, places[mx_graph_index(graph, node->inputs[k].node)].turn);
    places[i] = (place){turn + (turn % 2 != grouped), i, i};
    for (int k = 0; grouped && k < node->input_count; k++) {
      int source = node->inputs[k].node ? mx_graph_index(graph, node->inputs[k].node) : i;
      if (places[source].turn == places[i].turn)
        places[group_of(places, source)].group = i;
    }
  }
  for (int i = 0; i < graph->nodes.count; i++)
    places[i].group = group_of(places, i);
  qsort(places, graph->nodes.count, sizeof *places, compare_places);
}

static mx_symbol *group_operators(mx_symbol *symbol, mx_strings ops) {
  mx_rewrite job;
  int count = mx_rewrite_open(&job, symbol) ? job.old.nodes.count : 0, groups = 0;
  place *places = mx_builder_alloc(&job.owner, count, sizeof *places);
  int *members = mx_builder_alloc(&job.owner, count, sizeof *members);
  if (!job.owner.failed)
    place_nodes(&job.old, ops, places);
  for (int i = 0; i < count; i++)
    groups += mx_node_is(mx_rewrite_old(&job, i), "_CachedOp");
  for (int i = 0, size = 0; !job.owner.failed && i < count; i++) {
    if (places[i].turn % 2 == 0) {
      mx_rewrite_copy(&job, places[i].index, NULL);
      continue;
    }
    members[size++] = places[i].index;
    if (i + 1 < count && places[i + 1].group == places[i].group)
      continue;
    mx_rewrite_group(&job, members, size, "_CachedOp",
                     mx_rewrite_text(&job, "_CachedOp%d", groups++),
                     mx_rewrite_attributes(&job, NULL));
    size = 0;
  }
  return mx_rewrite_close(&job);
}

typedef enum { DEFAULT, DEFAULT_V2, MKLDNN, MKLDNN_QUANTIZE, UNKNOWN } backend_id;

static backend_id find_backend(const char *name) {
  static char *const names[] = {"default", "default_v2", "MKLDNN", "MKLDNN_QUANTIZE"};
  int id = mx_names_index(names, MX_COUNT(names), name);
  if (id >= 0)
    return id;
  mx_error_set("there is no backend '%s', only MKLDNN, MKLDNN_QUANTIZE, default and default_v2",
               name);
  return UNKNOWN;
}

// One of the two that group the operators they are given; for any other, UNKNOWN and an error.
static backend_id find_grouping_backend(const char *name) {
  backend_id id = find_backend(name);
  if (id == DEFAULT || id == DEFAULT_V2 || id == UNKNOWN)
    return id;
  mx_error_set("the backend %s chooses its own operators", name);
  return UNKNOWN;
}

typedef struct {
  mx_object object;
  mx_strings names;
} operator_list;

// Of the two default backends, on request and in executors. Under mx_lock.
static operator_list *chosen[MKLDNN][2];

static void destroy_list(void *self) {
  operator_list *list = self;
  for (int i = 0; i < list->names.count; i++)
    free(list->names.items[i]);
  free((void *)list->names.items);
  free(list);
}

int mx_partition_set_operators(const char *backend, bool in_executors, mx_strings ops) {
  backend_id id = find_grouping_backend(backend);
  MX_TRY(id == UNKNOWN);
  operator_list *list = ops.count ? mx_object_new(sizeof *list, destroy_list) : NULL;
  bool failed = ops.count && (!list || !(list->names.items = MX_NEW(char *, ops.count)));
  for (int i = 0; !failed && i < ops.count; i++)
    failed = !(list->names.items[list->names.count++] = mx_strdup(ops.items[i]));
  operator_list **slot = &chosen[id][in_executors], *unused = list;
  if (!failed) {
    mx_lock();
    unused = *slot;
    *slot = list;
    mx_unlock();
  }
  mx_release(unused);
  return failed ? -1 : 0;
}

mx_symbol *mx_partition_by_operators(mx_symbol *symbol, const char *backend, mx_strings ops) {
  return find_grouping_backend(backend) == UNKNOWN ? NULL : group_operators(symbol, ops);
}

static mx_symbol *run_backend(mx_symbol *symbol, backend_id id, bool in_executor) {
  if (id == UNKNOWN)
    return NULL;
  if (id < MKLDNN) {
    mx_lock();
    operator_list *list = mx_retain(chosen[id][in_executor]);
    mx_unlock();
    mx_symbol *grouped = group_operators(symbol, list ? list->names : (mx_strings){0});
    mx_release(list);
    return grouped;
  }
  mx_symbol *fused = mx_fuse_layers(symbol, id == MKLDNN_QUANTIZE);
  if (!fused || id == MKLDNN)
    return fused;
  mx_symbol *finished = mx_fuse_requantization(fused);
  mx_release(fused);
  return finished;
}

mx_symbol *mx_partition(mx_symbol *symbol, const char *backend) {
  return run_backend(symbol, find_backend(backend), false);
}

// A _CachedOp always takes each input once, which is all that dedup_subgraph asks.
int mx_partition_check_option(const char *backend, const char *option) {
  MX_TRY(find_backend(backend) == UNKNOWN);
  if (strcmp(option, "dedup_subgraph") != 0)
    return mx_fail("the backend %s has no option %s", backend, option);
  return 0;
}

int mx_partition_bound(mx_graph *graph, bool has_gradients) {
  const char *backend = getenv("MXNET_SUBGRAPH_BACKEND");
  if (!backend || !*backend || strcmp(backend, "NONE") == 0)
    return 0;
  backend_id id = find_backend(backend);
  if (id == UNKNOWN)
    return mx_fail_within("MXNET_SUBGRAPH_BACKEND");
  if (has_gradients && id >= MKLDNN)
    return 0;
  mx_symbol *symbol = run_backend(graph->symbol, id, true);
  mx_graph opened = {0}, *unused = &opened, old = *graph;
  int status = !symbol || mx_graph_open(&opened, symbol) ? -1 : 0;
  for (int i = 0; !status && i < old.variables.count; i++)
    opened.variables.items[i] = mx_graph_index(&opened, mx_graph_variable(&old, i)->node);
  if (!status) {
    *graph = opened;
    unused = &old;
  }
  mx_graph_close(unused);
  mx_release(symbol);
  return status;
}
