#include <inttypes.h>
#include <limits.h>
#include <omp.h>

#include "base/table.h"
#include "base/threads.h"
#include "tool/network.h"

enum { MOST_RUNS = 10000000 };

typedef struct {
  mx_network network;
  mx_named_arrays batch;
  mx_model *model;
  mx_initializer *initializer;
  mx_optimizer *optimizer; // NULL for forward passes
  double *seconds;
} benchmark;

static int set_shapes(mx_network *network, const mx_command_line *line) {
  int batch_size = 0;
  MX_TRY(mx_option_integer(line, "batch-size", 1, INT_MAX, &batch_size));
  for (int i = 0; batch_size && i < network->count; i++)
    if (mx_variable_is_input(&network->variables[i]) && network->variables[i].shape.ndim > 0)
      network->variables[i].shape.dim[0] = batch_size;
  mx_shape *shapes = mx_network_infer(network);
  if (!shapes)
    return -1;
  int status = 0;
  for (int i = 0; !status && i < network->count; i++) {
    mx_variable *variable = &network->variables[i];
    variable->shape = shapes[mx_graph_variable(&network->graph, i)->first_value];
    bool fits =
        !batch_size || variable->role != MX_ROLE_DATA || variable->shape.dim[0] == batch_size;
    if (mx_variable_is_input(variable) && !(mx_shape_known(&variable->shape) && fits))
      status = mx_fail_usage("the model needs --shape %s=N,...", network->names[i]);
  }
  free(shapes);
  return status;
}

// Values from 0 up to 1, which are valid as indices and as labels too.
static void fill(mx_array *array) {
  for (int64_t i = 0; i < mx_array_size(array); i++)
    mx_number_store((char *)array->data + i * mx_dtype_size(array->dtype), array->dtype,
                    mx_number_real((double)(mx_hash_mix(0, i) >> 56) / 256));
}

static int make_batch(const mx_network *network, mx_named_arrays *batch) {
  int count = 0;
  for (int i = 0; i < network->count; i++)
    count += mx_variable_is_input(&network->variables[i]);
  MX_TRY(mx_named_arrays_new(batch, count));
  for (int i = 0, place = 0; i < network->count; i++) {
    const mx_variable *variable = &network->variables[i];
    if (!mx_variable_is_input(variable))
      continue;
    MX_TRY(!(batch->names[place] = mx_strdup(network->names[i])));
    MX_TRY(!(batch->arrays[place] = mx_array_new(&variable->shape, variable->dtype, MX_HOST)));
    fill(batch->arrays[place++]);
  }
  return 0;
}

static int step(benchmark *job) {
  MX_TRY(mx_model_forward(job->model, &job->batch, job->optimizer != NULL));
  if (job->optimizer) {
    MX_TRY(mx_model_backward(job->model, (mx_arrays){0}));
    MX_TRY(mx_model_update(job->model, job->optimizer));
  }
  return mx_fault_wait_all();
}

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_report(benchmark *job, int runs) {
  double *seconds = job->seconds, total = 0;
  qsort(seconds, runs, sizeof *seconds, compare_times);
  for (int i = 0; i < runs; i++)
    total += seconds[i];
  int64_t batch_size = mx_network_batch_size(&job->network, 1);
  printf("step:       %s\nbatch size: %" PRId64 "\nthreads:    %d\nruns:       %d\n",
         job->optimizer ? "forward, backward and SGD update" : "forward", batch_size,
         mx_thread_count(), runs);
  printf("latency:    median %.3f ms, 90th percentile %.3f ms, least %.3f ms, most %.3f ms\n",
         (seconds[(runs - 1) / 2] + seconds[runs / 2]) / 2 * 1e3,
         seconds[(runs * 9 - 1) / 10] * 1e3, seconds[0] * 1e3, seconds[runs - 1] * 1e3);
  printf("throughput: %.1f samples/s\n", (double)batch_size * runs / total);
}

static int measure(benchmark *job, const mx_command_line *line) {
  // The rate is tiny so that random labels cannot drive the weights to infinity.
  const mx_settings descent = {2, (const char *[]){"learning_rate", "momentum"},
                               (const char *[]){"1e-8", "0.9"}};
  int runs = 50, warmup = 5;
  bool training = mx_option_count(line, "train");
  MX_TRY(mx_option_integer(line, "runs", 1, MOST_RUNS, &runs));
  MX_TRY(mx_option_integer(line, "warmup", 0, MOST_RUNS, &warmup));
  MX_TRY(mx_network_load(&job->network, line));
  MX_TRY(set_shapes(&job->network, line));
  MX_TRY(make_batch(&job->network, &job->batch));
  MX_TRY(!(job->model = mx_network_model(&job->network, line)));
  MX_TRY(mx_model_bind(job->model, &job->batch, training));
  MX_TRY(!(job->initializer = mx_initializer_create("xavier", (mx_settings){0})));
  MX_TRY(mx_model_init_params(job->model, job->initializer, false));
  MX_TRY(training && !(job->optimizer = mx_optimizer_create("sgd", descent, NULL)));
  MX_TRY(!(job->seconds = MX_NEW(double, runs)));
  for (int i = -warmup; i < runs; i++) {
    double start = omp_get_wtime();
    MX_TRY(step(job));
    job->seconds[MX_MAX(i, 0)] = omp_get_wtime() - start;
  }
  print_report(job, runs);
  return 0;
}

static int run(const mx_command_line *line) {
  benchmark job = {0};
  int status = measure(&job, line);
  free(job.seconds);
  mx_release(job.optimizer);
  mx_release(job.initializer);
  mx_release(job.model);
  mx_array_file_free(&job.batch);
  mx_network_close(&job.network);
  return status;
}

const mx_command mx_command_bench = {
    .name = "bench",
    .summary = "measure a model's latency and throughput",
    .description =
        "Times a model on one batch of random data. Weights that it lacks are random too.\n",
    .operands = {"MODEL"},
    .options =
        (const mx_option[]){
            {"train", NULL, "time a training step: forward, backward and an SGD update"},
            {"batch-size", "N", "replaces the first size of each input's shape"},
            {"runs", "N", "steps to time (default: 50)"},
            {"warmup", "N", "steps to take before those (default: 5)"},
            MX_NETWORK_OPTIONS,
            MX_DEVICE_OPTION,
            {0}},
    .run = run};
