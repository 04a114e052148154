// A model's part in distributed training. Each parameter's key is its place in the graph.
#include "kvstore/kvstore.h"
#include "train/model_parts.h"

int mx_model_rank(const mx_model *model) {
  return model->workers ? mx_kvstore_rank(model->workers) : 0;
}

int mx_model_worker_count(const mx_model *model) {
  return model->workers ? mx_kvstore_size(model->workers) : 1;
}

typedef struct {
  mx_args keys;
  mx_arrays arrays;
} keyed;

static keyed new_keyed(mx_builder *b, int room) {
  return (keyed){{mx_builder_alloc(b, room, sizeof(mx_arg))},
                 {mx_builder_list(b, room, NULL).items}};
}

static void add_keyed(const mx_builder *b, keyed *list, int place, mx_array *array) {
  if (b->failed)
    return;
  list->keys.items[list->keys.count++] = (mx_arg){MX_ARG_INT, .whole = place};
  list->arrays.items[list->arrays.count++] = array;
}

static void spread_all(const mx_model *model, bool only_trained) {
  for (int i = 0; i < model->variable_count; i++) {
    const mx_model_variable *variable = &model->variables[i];
    if (only_trained ? variable->role == MX_ROLE_TRAINED : variable->role != MX_ROLE_INPUT)
      mx_model_spread(model, variable);
  }
}

int mx_model_share_start(mx_model *model) {
  if (!model->workers || model->shared)
    return 0;
  mx_builder b = mx_unrecorded_builder();
  keyed all = new_keyed(&b, model->variable_count);
  for (int i = 0; i < model->variable_count; i++)
    if (model->variables[i].role != MX_ROLE_INPUT)
      add_keyed(&b, &all, model->variables[i].place, model->variables[i].value);
  model->shared =
      mx_builder_check(&b, b.failed || mx_kvstore_broadcast(model->workers, all.keys, all.arrays,
                                                            all.keys, all.arrays));
  spread_all(model, false);
  return mx_builder_close(&b);
}

// Pushes the gradients of the first `replicas`, and pulls into the first one's gradients or
// weights.
static int exchange(const mx_model *model, int replicas, bool pulls_weights) {
  mx_builder b = mx_unrecorded_builder();
  keyed pushed = new_keyed(&b, model->variable_count * replicas);
  keyed pulled = new_keyed(&b, model->variable_count);
  const mx_executor *first = model->bound.replicas[0].executor;
  for (int place = 0; place < first->gradients.count; place++) {
    if (!first->gradients.items[place])
      continue;
    for (int r = 0; r < replicas; r++)
      add_keyed(&b, &pushed, place, model->bound.replicas[r].executor->gradients.items[place]);
    add_keyed(&b, &pulled, place, (pulls_weights ? first->values : first->gradients).items[place]);
  }
  mx_builder_check(&b, b.failed || mx_kvstore_pushpull(model->workers, pushed.keys, pushed.arrays,
                                                       pulled.keys, pulled.arrays));
  return mx_builder_close(&b);
}

int mx_model_sum_over_workers(mx_model *model) {
  model->samples = (double)model->bound.batch_size;
  MX_TRY(mx_model_share_start(model));
  MX_TRY(mx_kvstore_total(model->workers, "takes a training step", &model->samples, 1));
  return exchange(model, model->bound.count, false);
}

// What an owner needs to update a weight. It may outlive the model.
typedef struct {
  mx_optimizer *optimizer;
  int count;
  struct {
    int index;
    mx_scales scales; // with a name of its own
  } weights[];
} remote_update;

static mx_status update_weight(void *context, const mx_arg *key, mx_array *pushed,
                               mx_array *stored) {
  const remote_update *self = context;
  return mx_optimizer_update(self->optimizer, self->weights[key->whole].index, pushed, stored,
                             self->weights[key->whole].scales);
}

static void free_update(void *context) {
  remote_update *self = context;
  for (int i = 0; i < self->count; i++)
    free((void *)self->weights[i].scales.name);
  mx_release(self->optimizer);
  free(self);
}

static int hand_over(const mx_model *model, mx_optimizer *optimizer) {
  remote_update *self = mx_alloc(1, sizeof *self + model->variable_count * sizeof *self->weights);
  MX_TRY(!self);
  self->optimizer = mx_retain(optimizer);
  for (int index = 0; self->count < model->variable_count; self->count++) {
    const mx_model_variable *variable =
        mx_model_find(model, mx_graph_variable(&model->graph, self->count)->node->name);
    mx_scales scales = variable->scales;
    scales.rescale_grad = 1 / (double)model->bound.batch_size;
    if (!(scales.name = mx_strdup(variable->name))) {
      free_update(self);
      return -1;
    }
    self->weights[self->count].index = index;
    self->weights[self->count].scales = scales;
    index += variable->role == MX_ROLE_TRAINED || variable->role == MX_ROLE_FIXED;
  }
  return mx_kvstore_set_updater(model->workers, (mx_updater){update_weight, free_update, self});
}

int mx_model_update_on_shards(mx_model *model, mx_optimizer *optimizer) {
  MX_TRY(mx_model_share_start(model));
  if (model->remote_optimizer != optimizer)
    MX_TRY(hand_over(model, optimizer));
  model->remote_optimizer = optimizer;
  MX_TRY(exchange(model, 1, true));
  spread_all(model, true);
  return 0;
}
