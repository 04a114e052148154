#include <limits.h>
#include <omp.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "kvstore/kvstore.h"
#include "tool/data.h"
#include "tool/recipe.h"
#include "train/passes.h"

enum { DEFAULT_BATCH_SIZE = 32, MOST_EPOCHS = 100000000 };

typedef struct {
  const char *op;
  const char *choice;     // of --loss, or NULL
  const char *metrics[2]; // the default ones
} loss;

static const loss losses[] = {
    {"SoftmaxOutput", "softmax", {"accuracy", "cross-entropy"}},
    {"SVMOutput", "hinge", {"accuracy"}},
    {"LinearRegressionOutput", "l2", {"mse"}},
    {"MAERegressionOutput", "l1", {"mae"}},
    {"LogisticRegressionOutput", "logistic", {"mae"}},
    {"MakeLoss", NULL, {"loss"}},
    {"make_loss", NULL, {"loss"}},
};

typedef struct {
  const char *prefix; // of what is saved
  int begin, end, save_every;
  mx_network network;
  mx_recipe recipe; // of the latest option
  mx_schedule *schedule;
  mx_optimizer *optimizer;
  mx_initializer *initializer;
  mx_metric *metric;
  mx_named_arrays data, validation_data;
  mx_iterator *batches, *validation;
  mx_model *model;
  double pass_start;
  bool failed; // in the callback
} training;

static int add_loss(mx_network *network, const char *choice) {
  for (int i = 0; i < MX_COUNT(losses); i++)
    if (losses[i].choice && strcmp(losses[i].choice, choice) == 0)
      return mx_network_add_loss(network, losses[i].op);
  return mx_fail_usage("--loss takes softmax, hinge, l2, l1 or logistic, not '%s'", choice);
}

// The kind of the first output that is a loss, or NULL.
static const loss *find_loss(const mx_network *network, mx_entry *head) {
  const mx_symbol *symbol = network->graph.symbol;
  for (int output = 0; output < symbol->heads.count; output++) {
    *head = symbol->heads.items[output];
    for (int i = 0; head->node->op && i < MX_COUNT(losses); i++)
      if (strcmp(head->node->op->name, losses[i].op) == 0)
        return &losses[i];
  }
  return NULL;
}

static int load_network(mx_network *network, const mx_command_line *line) {
  MX_TRY(mx_network_open(network, line));
  mx_entry head;
  const char *choice = mx_option_text(line, "loss", NULL);
  const loss *own = find_loss(network, &head);
  if (own && choice)
    return mx_fail_usage("the model ends in %s already, so it takes no --loss", own->op);
  if (!own && !choice)
    return mx_fail_usage("the model does not end in a loss such as SoftmaxOutput: name a --loss");
  MX_TRY(choice && add_loss(network, choice));
  return mx_network_describe(network, line);
}

static bool same_file(const struct stat *facts, const char *path) {
  struct stat other;
  return stat(path, &other) == 0 && other.st_dev == facts->st_dev && other.st_ino == facts->st_ino;
}

// Training may add checkpoints to the model that it starts from, but replaces no other's files.
static int check_prefix(const training *job, bool graph_changes) {
  int latest = mx_latest_epoch(job->prefix);
  if (latest > job->begin)
    return mx_fail("%s-%04d.params is in the way: name another --output", job->prefix, latest);
  char *path = mx_format("%s-symbol.json", job->prefix);
  struct stat facts;
  int status = path ? 0 : -1;
  if (path && stat(path, &facts) == 0 && (graph_changes || !same_file(&facts, job->network.path)))
    status = mx_fail("%s is in the way: name another --output", path);
  free(path);
  return status;
}

static int plan_epochs(training *job, const mx_command_line *line) {
  int epochs = 10;
  MX_TRY(mx_option_integer(line, "epochs", 1, MOST_EPOCHS, &epochs));
  MX_TRY(mx_option_integer(line, "save-every", 1, MOST_EPOCHS, &job->save_every));
  job->begin = MX_MAX(job->network.epoch, 0);
  job->end = job->begin + epochs;
  return check_prefix(job, mx_option_count(line, "loss"));
}

static int blame(const char *option) {
  return mx_fail_usage("--%s: %s", option, mx_plain_error());
}

static int make_optimizer(training *job, const mx_command_line *line) {
  mx_recipe *recipe = &job->recipe;
  const char *schedule = mx_option_text(line, "schedule", NULL);
  const char *rate = mx_option_text(line, "learning-rate", NULL);
  if (schedule && (mx_recipe_parse(recipe, schedule) ||
                   !(job->schedule = mx_schedule_create(recipe->name, mx_recipe_settings(recipe)))))
    return blame("schedule");
  if (mx_recipe_parse(recipe, mx_option_text(line, "optimizer", "sgd")) ||
      (rate && mx_recipe_add(recipe, "learning_rate", rate)))
    return blame("optimizer");
  job->optimizer = mx_optimizer_create(recipe->name, mx_recipe_settings(recipe), job->schedule);
  return job->optimizer ? 0 : blame("optimizer");
}

static int make_initializer(training *job, const mx_command_line *line) {
  mx_recipe *recipe = &job->recipe;
  if (mx_recipe_parse(recipe, mx_option_text(line, "initializer", "xavier")) == 0)
    job->initializer = mx_initializer_create(recipe->name, mx_recipe_settings(recipe));
  return job->initializer ? 0 : blame("initializer");
}

static int add_metric(training *job, const char *name, mx_settings settings) {
  if (job->metric)
    return mx_metric_add(job->metric, name, settings);
  return (job->metric = mx_metric_create(name, settings)) ? 0 : -1;
}

// These measure the first loss, against its label if that is fed as it is.
static int add_default_metrics(training *job) {
  mx_entry head;
  const loss *kind = find_loss(&job->network, &head);
  const mx_node *label = kind->choice ? head.node->inputs[1].node : NULL;
  if (label && label->op)
    return 0;
  char *output = mx_entry_name(head);
  const char *keys[] = {"output_names", "label_names"};
  const char *values[] = {output, label ? label->name : NULL};
  int status = output ? 0 : -1;
  for (int i = 0; !status && i < MX_COUNT(kind->metrics) && kind->metrics[i]; i++)
    status = add_metric(job, kind->metrics[i], (mx_settings){label ? 2 : 1, keys, values});
  free(output);
  return status;
}

static int make_metrics(training *job, const mx_command_line *line) {
  mx_recipe *recipe = &job->recipe;
  const char *text;
  for (int use = 0; (text = mx_option_at(line, "metric", use)); use++)
    if (mx_recipe_parse(recipe, text) || add_metric(job, recipe->name, mx_recipe_settings(recipe)))
      return blame("metric");
  return job->metric ? 0 : add_default_metrics(job);
}

// Keeps this worker's share of the samples. The shares are equal, so that all have as many batches;
// for that the last ones overlap by a few samples.
static int keep_share(training *job, int64_t *samples) {
  int64_t workers = mx_model_worker_count(job->model), share = (*samples + workers - 1) / workers;
  int64_t begin = MX_MIN(mx_model_rank(job->model) * share, *samples - share);
  mx_builder b = mx_unrecorded_builder();
  for (int i = 0; workers > 1 && i < job->data.count; i++) {
    mx_array *all = job->data.arrays[i], *rows = mx_rows_of(&b, all, begin, begin + share);
    rows = mx_copy_as(&b, rows, all->dtype, MX_HOST);
    if (b.failed)
      break;
    job->data.arrays[i] = mx_retain(rows);
    mx_release(all);
  }
  *samples = share;
  return mx_builder_close(&b);
}

static int load_data(training *job, const mx_command_line *line) {
  mx_network *network = &job->network;
  int given = 0;
  int64_t samples;
  MX_TRY(mx_option_integer(line, "batch-size", 1, INT_MAX, &given));
  MX_TRY(mx_data_load(network, line, "input", "label", &job->data));
  MX_TRY(mx_data_count(&job->data, &samples) || keep_share(job, &samples));
  int64_t size =
      given ? given : mx_network_batch_size(network, MX_MIN(samples, DEFAULT_BATCH_SIZE));
  MX_TRY(mx_data_declare(network, &job->data, size));
  MX_TRY(!(job->batches = mx_data_batches(&job->data, size, !mx_option_count(line, "no-shuffle"))));
  if (!mx_option_count(line, "val-input") && !mx_option_count(line, "val-label"))
    return 0;
  MX_TRY(mx_data_load(network, line, "val-input", "val-label", &job->validation_data));
  if (mx_data_count(&job->validation_data, &samples))
    return mx_fail_within("the validation data");
  return (job->validation = mx_data_batches(&job->validation_data, size, false)) ? 0 : -1;
}

static int check_weights(mx_model *model) {
  mx_named_arrays weights;
  MX_TRY(mx_model_get_params(model, &weights));
  int status = 0;
  for (int i = 0; !status && i < weights.count; i++) {
    mx_builder b = mx_unrecorded_builder();
    const double *values = mx_doubles_of(&b, weights.arrays[i]);
    for (int64_t k = 0; !b.failed && k < mx_array_size(weights.arrays[i]); k++)
      if (!isfinite(values[k]))
        mx_builder_fail(&b, "%s is no longer finite: lower the --learning-rate, or check the data",
                        weights.names[i]);
    status = mx_builder_close(&b);
  }
  mx_array_file_free(&weights);
  return status;
}

static int write_metrics(FILE *stream, const void *metric) {
  const char *const *names;
  const double *values;
  int count = metric ? mx_metric_get((mx_metric *)metric, &names, &values) : 0;
  for (int i = 0; i < count; i++)
    fprintf(stream, "  %s %.6g", names[i], values[i]);
  return 0;
}

static int print_pass(training *job, const MXTrainProgress *progress, const char *name) {
  char *metrics;
  size_t size;
  MX_TRY(mx_file_collect(write_metrics, job->metric, &metrics, &size));
  mx_print_line(stdout, "epoch %d  %-10s%s  (%.0f samples/s)", progress->epoch + 1, name, metrics,
                (double)progress->samples / (omp_get_wtime() - job->pass_start));
  free(metrics);
  return 0;
}

static int end_epoch(training *job, const MXTrainProgress *progress) {
  int done = progress->epoch + 1;
  MX_TRY(print_pass(job, progress, "training") || check_weights(job->model));
  if (done != job->end && (!job->save_every || (done - job->begin) % job->save_every))
    return 0;
  MX_TRY(mx_model_save(job->model, job->prefix, done));
  mx_print_line(stdout, "saved %s-%04d.params", job->prefix, done);
  return 0;
}

// A failure ends the loop as a success would, so that its message reaches the user as it is.
static int follow(const MXTrainProgress *progress, void *context) {
  training *job = context;
  if (mx_model_rank(job->model) != 0) // the first worker reports and saves
    return 0;
  if (progress->event == MX_TRAIN_BATCH_END) {
    // The shapes have now proved right, and a folder that cannot be written shows at once.
    if (progress->epoch == job->begin && progress->batches == 1)
      job->failed = mx_network_save_shapes(&job->network, job->prefix);
    return job->failed;
  }
  job->failed = progress->event == MX_TRAIN_EPOCH_END ? end_epoch(job, progress)
                                                      : print_pass(job, progress, "validation");
  fflush(stdout);
  job->pass_start = omp_get_wtime();
  return job->failed;
}

static int fit(training *job) {
  const mx_network *network = &job->network;
  for (int i = 0; network->epoch >= 0 && i < network->count; i++)
    if (!network->variables[i].weight && !mx_variable_is_input(&network->variables[i]))
      mx_print_line(stdout, "%s is not in the checkpoint, and starts afresh", network->names[i]);
  char begin[16], end[16];
  snprintf(begin, sizeof begin, "%d", job->begin);
  snprintf(end, sizeof end, "%d", job->end);
  const char *keys[] = {"begin_epoch", "num_epoch"}, *values[] = {begin, end};
  job->pass_start = omp_get_wtime();
  MX_TRY(mx_pass_fit(&(mx_pass){job->model, job->batches, job->metric, follow, job},
                     job->validation, job->initializer, job->optimizer,
                     (mx_settings){2, keys, values}));
  return job->failed ? -1 : 0;
}

static int train(training *job, const mx_command_line *line) {
  int seed = 0;
  if (!(job->prefix = mx_option_text(line, "output", NULL)))
    return mx_fail_usage("name the --output PREFIX of the checkpoints");
  MX_TRY(mx_kvstore_check_role());
  MX_TRY(mx_option_integer(line, "seed", 0, INT_MAX, &seed));
  mx_random_seed_all(seed);
  MX_TRY(make_optimizer(job, line) || make_initializer(job, line));
  MX_TRY(load_network(&job->network, line) || plan_epochs(job, line) || make_metrics(job, line));
  MX_TRY(!(job->model = mx_network_model(&job->network, line)));
  if (mx_model_rank(job->model)) // its own order of samples, and its own dropout
    mx_random_seed_all(seed + ((uint64_t)mx_model_rank(job->model) << 32));
  MX_TRY(load_data(job, line));
  return fit(job);
}

static int run(const mx_command_line *line) {
  training job = {0};
  int status = train(&job, line);
  void *objects[] = {job.model,       job.batches,   job.validation, job.metric,
                     job.initializer, job.optimizer, job.schedule};
  for (int i = 0; i < MX_COUNT(objects); i++)
    mx_release(objects[i]);
  mx_array_file_free(&job.data);
  mx_array_file_free(&job.validation_data);
  free(job.recipe.name);
  mx_network_close(&job.network);
  return status;
}

const mx_command mx_command_train = {
    .name = "train",
    .summary = "train a model on .npy or CSV files",
    .description = "Trains a graph afresh, or a checkpoint further. A RECIPE is "
                   "NAME[,KEY=VALUE]... For example:\n"
                   "  mxnet train net.json --input x.npy --label y.npy --output net --optimizer "
                   "sgd,momentum=0.9\n",
    .operands = {"MODEL"},
    .options =
        (const mx_option[]){
            {"input", "[NAME=]FILE", "a .npy or CSV file for an input", true},
            {"label", "[NAME=]FILE", "the same for a label", true},
            {"val-input", "[NAME=]FILE", "an input to validate on after each epoch", true},
            {"val-label", "[NAME=]FILE", "the same for a label", true},
            {"output", "PREFIX", "where to save the graph, the shapes and the checkpoints"},
            {"epochs", "N", "passes over the data (default: 10)"},
            {"save-every", "N", "epochs between checkpoints (default: save only the last)"},
            {"batch-size", "N", "samples in a step (default: the shape's, or 32)"},
            {"loss", "NAME", "softmax, hinge, l2, l1 or logistic, for a model without a loss"},
            {"optimizer", "RECIPE", "such as adam,wd=1e-4 (default: sgd)"},
            {"learning-rate", "RATE", "the optimizer's learning_rate"},
            {"schedule", "RECIPE", "such as cosine,max_update=5000 (default: a constant rate)"},
            {"initializer", "RECIPE", "for weights that the model lacks (default: xavier)"},
            {"metric", "RECIPE", "such as top_k_accuracy,top_k=5 (default: suits the loss)", true},
            {"freeze", "NAME,...", "weights to leave as they are"},
            {"seed", "N", "for the weights, the shuffling and dropout (default: 0)"},
            {"no-shuffle", NULL, "take the samples in the files' order"},
            {"kvstore", "TYPE",
             "such as dist_sync, to share the work under mpiexec (default: local)"},
            MX_NETWORK_OPTIONS,
            MX_CSV_OPTIONS,
            MX_IMAGE_OPTIONS,
            MX_DEVICE_OPTION,
            {0}},
    .run = run};
