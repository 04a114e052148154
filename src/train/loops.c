#include "train/loops.h"

#include <inttypes.h>
#include <limits.h>

// Besides 0 and -1, the status of a loop that its callback has ended.
enum { STOPPED = 1 };

typedef int batch_step(const mx_pass *pass, const mx_named_arrays *batch, int64_t pad, void *job);

static int report(const mx_pass *pass, MXTrainProgress progress, int event) {
  progress.event = event;
  int answer = pass->callback ? pass->callback(&progress, pass->context) : 0;
  return answer < 0 ? mx_fail_within("the callback failed") : answer > 0;
}

static int run_pass(const mx_pass *pass, batch_step *step, void *job, MXTrainProgress *progress) {
  if (pass->metric)
    mx_metric_reset(pass->metric);
  MX_TRY(mx_iterator_reset(pass->data));
  while (true) {
    mx_named_arrays batch;
    int64_t pad;
    MX_TRY(mx_iterator_next(pass->data, &batch, &pad));
    if (batch.count == 0)
      return progress->batches ? 0 : mx_fail("the iterator gave no batch");
    if (step(pass, &batch, pad, job) || mx_model_check_pad(pass->model, pad) ||
        (pass->metric && mx_model_update_metric(pass->model, pass->metric, pad)))
      return mx_fail_within("batch %" PRId64, progress->batches);
    progress->batches++;
    progress->samples += mx_model_batch_size(pass->model) - pad;
    int status = report(pass, *progress, MX_TRAIN_BATCH_END);
    if (status)
      return status;
  }
}

static int score_batch(const mx_pass *pass, const mx_named_arrays *batch, int64_t pad, void *job) {
  (void)pad, (void)job;
  return mx_model_forward(pass->model, batch, false);
}

int mx_pass_score(const mx_pass *pass) {
  return run_pass(pass, score_batch, NULL, &(MXTrainProgress){0}) < 0 ? -1 : 0;
}

typedef MX_LIST(mx_named_arrays) batch_outputs;

static int predict_batch(const mx_pass *pass, const mx_named_arrays *batch, int64_t pad,
                         void *job) {
  batch_outputs *all = job;
  MX_TRY(mx_model_forward(pass->model, batch, false));
  if (MX_PUSH(all, (mx_named_arrays){0}))
    return -1;
  return mx_model_get_outputs(pass->model, pad, &all->items[all->count - 1]);
}

int mx_pass_predict(const mx_pass *pass, mx_named_arrays *outputs) {
  batch_outputs all = {0};
  mx_builder b = mx_train_builder();
  mx_builder_check(&b, run_pass(pass, predict_batch, &all, &(MXTrainProgress){0}) < 0);
  mx_named_arrays joined = mx_named_arrays_held(&b, all.count ? all.items[0].count : 0);
  mx_arrays parts = mx_builder_list(&b, all.count, NULL);
  for (int i = 0; i < joined.count && !b.failed; i++) {
    for (int k = 0; k < all.count; k++)
      parts.items[k] = all.items[k].arrays[i];
    joined.names[i] = all.items[0].names[i];
    joined.arrays[i] = mx_rows_join(&b, parts);
  }
  int status = mx_named_arrays_finish(&b, &joined, outputs);
  for (int k = 0; k < all.count; k++)
    mx_array_file_free(&all.items[k]);
  free(all.items);
  return status;
}

typedef struct {
  int64_t num_epoch, begin_epoch, checkpoint_period;
  const char *checkpoint;
} options;

static const mx_param option_table[] = {
    MX_SETTING(options, num_epoch, INT, MX_WITHIN(1, INT_MAX)),
    MX_SETTING(options, begin_epoch, INT, MX_WITHIN(0, INT_MAX)),
    MX_SETTING(options, checkpoint, STRING),
    MX_SETTING(options, checkpoint_period, INT, MX_AT_LEAST(1)),
};
static const mx_op family = MX_FAMILY(options, option_table);
static const mx_kind kind = {"fit", "num_epoch begin_epoch=0 checkpoint= checkpoint_period=1"};

typedef struct {
  const options *options;
  mx_iterator *validation;
  const mx_initializer *initializer;
  mx_optimizer *optimizer;
  bool started;
} fit_job;

static int train_batch(const mx_pass *pass, const mx_named_arrays *batch, int64_t pad, void *job) {
  (void)pad;
  fit_job *fit = job;
  if (!fit->started)
    MX_TRY(mx_model_adapt(pass->model, batch, true) ||
           mx_model_init_params(pass->model, fit->initializer, false));
  fit->started = true;
  MX_TRY(mx_model_forward(pass->model, batch, true));
  MX_TRY(mx_model_backward(pass->model, (mx_arrays){0}));
  return mx_model_update(pass->model, fit->optimizer);
}

static int run_epoch(const mx_pass *pass, fit_job *fit, int epoch) {
  const options *o = fit->options;
  MXTrainProgress progress = {.epoch = epoch};
  int status = run_pass(pass, train_batch, fit, &progress), done = epoch + 1;
  if (status)
    return status;
  MX_TRY(mx_model_average_states(pass->model));
  if (*o->checkpoint && mx_model_rank(pass->model) == 0 &&
      (done % o->checkpoint_period == 0 || done == o->num_epoch))
    MX_TRY(mx_model_save(pass->model, o->checkpoint, done));
  status = report(pass, progress, MX_TRAIN_EPOCH_END);
  if (status || !fit->validation)
    return status;
  progress = (MXTrainProgress){.epoch = epoch};
  if (run_pass(&(mx_pass){pass->model, fit->validation, pass->metric}, score_batch, NULL,
               &progress))
    return mx_fail_within("validation");
  return report(pass, progress, MX_TRAIN_VALIDATION_END);
}

static int run_epochs(const mx_pass *pass, fit_job *fit) {
  const options *o = fit->options;
  if (o->begin_epoch >= o->num_epoch)
    return mx_fail("begin_epoch %" PRId64 " is not below num_epoch %" PRId64
                   ", at which training ends",
                   o->begin_epoch, o->num_epoch);
  if (fit->validation && !pass->metric)
    return mx_fail("validation data needs a metric");
  if (o->checkpoint_period > 1 && !*o->checkpoint)
    return mx_fail("checkpoint_period needs a checkpoint prefix");
  for (int epoch = (int)o->begin_epoch, status = 0; status != STOPPED && epoch < o->num_epoch;
       epoch++)
    if ((status = run_epoch(pass, fit, epoch)) < 0)
      return mx_fail_within("epoch %d", epoch);
  return 0;
}

int mx_pass_fit(const mx_pass *pass, mx_iterator *validation, const mx_initializer *initializer,
                mx_optimizer *optimizer, mx_settings settings) {
  options *o = mx_settings_parse(&family, &kind, "", settings);
  int status = o ? run_epochs(pass, &(fit_job){o, validation, initializer, optimizer}) : -1;
  mx_params_free(&family, o);
  return status;
}
