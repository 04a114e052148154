// _sample_neighbors: a breadth-first walk along edges that are chosen at random.
#include <inttypes.h>
#include <string.h>

#include "base/table.h"
#include "kernels/csr.h"
#include "kernels/philox.h"
#include "op/kernel.h"
#include "ops/graph.h"

typedef struct {
  int64_t id, layer;
  int first_edge, edge_count; // in the walk's `edges`
} vertex;

typedef struct {
  double time;
  int64_t edge;
} candidate;

typedef struct {
  const mx_call *call;
  const mx_params__sample_neighbors *params;
  MX_LIST(vertex) vertices;
  MX_LIST(int64_t) edges;
  MX_LIST(candidate) candidates;
  mx_table reached;
} walk;

static int compare_times(const void *first, const void *second) {
  const candidate *a = first, *b = second;
  return a->time != b->time ? (a->time > b->time ? 1 : -1)
                            : (a->edge > b->edge) - (a->edge < b->edge);
}

// For edges, and for vertices, which start with their ids.
static int compare_ids(const void *first, const void *second) {
  int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
  return (a > b) - (a < b);
}

static int check_vertex(const walk *w, int64_t id) {
  int64_t count = mx_array_size(w->call->in[0]) - 1;
  if (id >= 0 && id < count)
    return 0;
  return mx_fail("IndexError: a graph of %" PRId64 " vertices has no vertex %" PRId64, count, id);
}

// Sets `placed` unless the vertex is new and there is no room for it.
static int reach(walk *w, int64_t id, int64_t layer, bool *placed) {
  MX_TRY(check_vertex(w, id));
  const int64_t *key = (const int64_t *)w->call->in[0]->data + id;
  bool known = mx_table_get(&w->reached, key) >= 0;
  *placed = known || w->vertices.count < w->params->room;
  if (known || !*placed)
    return 0;
  return mx_table_put(&w->reached, key, 0) || MX_PUSH(&w->vertices, (vertex){id, layer}) ? -1 : 0;
}

// Each edge draws an exponential time at the rate of its end's weight. The earliest are a sample
// without replacement.
static int race_edges(walk *w, int64_t id) {
  const mx_call *call = w->call;
  const int64_t *starts = call->in[0]->data, *ends = call->in[1]->data;
  w->candidates.count = 0;
  int64_t last = MX_MIN(starts[id + 1], mx_array_size(call->in[1]));
  for (int64_t edge = MX_MAX(starts[id], 0); edge < last; edge++) {
    MX_TRY(check_vertex(w, ends[edge]));
    double weight = call->in[3] ? ((const double *)call->in[3]->data)[ends[edge]] : 1;
    if (!(weight >= 0))
      return mx_fail("vertex %" PRId64 " has the weight %g", ends[edge], weight);
    mx_random_stream stream = mx_random_stream_of(call->key, edge);
    MX_TRY(MX_PUSH(&w->candidates,
                   (candidate){-log(mx_random_fraction(&stream)) / fabs(weight), edge}));
  }
  if (w->candidates.count > w->params->neighbors) {
    qsort(w->candidates.items, w->candidates.count, sizeof(candidate), compare_times);
    w->candidates.count = (int)w->params->neighbors;
  }
  return 0;
}

static int leave(walk *w, int index) {
  vertex from = w->vertices.items[index];
  MX_TRY(race_edges(w, from.id));
  from.first_edge = w->edges.count;
  for (int k = 0; k < w->candidates.count; k++) {
    int64_t edge = w->candidates.items[k].edge;
    bool placed;
    MX_TRY(reach(w, ((const int64_t *)w->call->in[1]->data)[edge], from.layer + 1, &placed) ||
           (placed && MX_PUSH(&w->edges, edge)));
  }
  if ((from.edge_count = w->edges.count - from.first_edge) > 1)
    qsort(w->edges.items + from.first_edge, from.edge_count, sizeof(int64_t), compare_ids);
  w->vertices.items[index] = from;
  return 0;
}

static int write_outputs(walk *w) {
  mx_array **out = w->call->out;
  int64_t room = w->params->room, count = w->vertices.count;
  int64_t *ids = mx_size_vector(out[0], room + 1), *layers = mx_size_vector(out[1], room);
  int64_t *places = mx_size_vector(out[2], w->edges.count),
          *starts = mx_size_vector(out[3], room + 1);
  MX_TRY(!ids || !layers || !places || !starts);
  if (count > 1)
    qsort(w->vertices.items, count, sizeof(vertex), compare_ids);
  ids[room] = count;
  starts[0] = 0;
  for (int64_t k = 0; k < room; k++) {
    vertex at = k < count ? w->vertices.items[k] : (vertex){0};
    ids[k] = at.id;
    layers[k] = at.layer;
    starts[k + 1] = starts[k] + at.edge_count;
    for (int i = 0; i < at.edge_count; i++)
      places[starts[k] + i] = w->edges.items[at.first_edge + i];
  }
  return 0;
}

static int take_walk(walk *w) {
  const mx_array *seeds = w->call->in[2], *weights = w->call->in[3];
  int64_t size = mx_array_size(w->call->in[0]) - 1;
  if (weights && mx_array_size(weights) != size)
    return mx_fail("there are %" PRId64 " weights for %" PRId64 " vertices", mx_array_size(weights),
                   size);
  for (int64_t i = 0; i < mx_array_size(seeds); i++) {
    bool placed;
    MX_TRY(reach(w, ((const int64_t *)seeds->data)[i], 0, &placed));
    if (!placed)
      return mx_fail("there are more seeds than max_num_vertices, %" PRId64, w->params->room);
  }
  for (int next = 0; next < w->vertices.count && w->vertices.items[next].layer < w->params->hops;
       next++)
    MX_TRY(leave(w, next));
  return write_outputs(w);
}

static int run(const mx_call *call) {
  walk w = {call, call->params};
  int status = take_walk(&w);
  free(w.vertices.items);
  free(w.edges.items);
  free(w.candidates.items);
  mx_table_free(&w.reached);
  return status;
}

const mx_kernel mx_ref_sample_neighbors = {MX_ALL_DTYPES, .run = run};
