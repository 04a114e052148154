#include "train/loop.h"

#include <inttypes.h>
#include <limits.h>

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

struct mx_train_loop {
  mx_object object;
  mx_model *model;
  mx_iterator *data, *validation;
  mx_metric *metric;
  options *fit; // NULL, as are the next two, unless it trains
  mx_optimizer *optimizer;
  mx_initializer *initializer;
  bool initialized, keeps_outputs;
  MX_LIST(mx_named_arrays) outputs; // of each batch
  enum { NEW, IN_PASS, AFTER_PASS, FINISHED, FAILED } stage;
  mx_train_loop_progress at;
};

static void destroy(void *self) {
  mx_train_loop *loop = self;
  for (int i = 0; i < loop->outputs.count; i++)
    mx_array_file_free(&loop->outputs.items[i]);
  free(loop->outputs.items);
  mx_params_free(&family, loop->fit);
  void *held[] = {loop->model,  loop->data,      loop->validation,
                  loop->metric, loop->optimizer, loop->initializer};
  for (int i = 0; i < MX_COUNT(held); i++)
    mx_release(held[i]);
  free(loop);
}

mx_train_loop *mx_train_loop_score(mx_model *model, mx_iterator *data, bool keeps_outputs) {
  mx_train_loop *loop = mx_object_new(sizeof *loop, destroy);
  if (loop) {
    loop->model = mx_retain(model);
    loop->data = mx_retain(data);
    loop->keeps_outputs = keeps_outputs;
  }
  return loop;
}

static int check_options(const options *o) {
  if (o->begin_epoch >= o->num_epoch)
    return mx_fail("begin_epoch %" PRId64 " is not below num_epoch %" PRId64
                   ", at which training ends",
                   o->begin_epoch, o->num_epoch);
  if (o->checkpoint_period > 1 && !*o->checkpoint)
    return mx_fail("checkpoint_period needs a checkpoint prefix");
  return 0;
}

mx_train_loop *mx_train_loop_fit(mx_model *model, mx_iterator *data, mx_optimizer *optimizer,
                                 const mx_initializer *initializer, mx_settings settings) {
  mx_train_loop *loop = mx_train_loop_score(model, data, false);
  if (!loop || !(loop->fit = mx_settings_parse(&family, &kind, "", settings)) ||
      check_options(loop->fit)) {
    mx_release(loop);
    return NULL;
  }
  loop->optimizer = mx_retain(optimizer);
  loop->initializer = mx_retain((void *)initializer);
  loop->at.epoch = (int)loop->fit->begin_epoch;
  return loop;
}

int mx_train_loop_set_metric(mx_train_loop *loop, mx_metric *metric) {
  if (loop->stage != NEW || loop->metric)
    return mx_fail("a loop takes one metric, before its first step");
  loop->metric = mx_retain(metric);
  return 0;
}

int mx_train_loop_set_validation(mx_train_loop *loop, mx_iterator *data) {
  if (loop->stage != NEW || loop->validation || !loop->fit)
    return mx_fail("only a fit takes validation data: once, and before its first step");
  loop->validation = mx_retain(data);
  return 0;
}

static mx_iterator *source_of(const mx_train_loop *loop) {
  return loop->at.validating ? loop->validation : loop->data;
}

static int train_batch(mx_train_loop *loop, const mx_named_arrays *batch) {
  mx_model *model = loop->model;
  if (!loop->initialized)
    MX_TRY(mx_model_adapt(model, batch, true) ||
           mx_model_init_params(model, loop->initializer, false));
  loop->initialized = true;
  MX_TRY(mx_model_forward(model, batch, true) || mx_model_backward(model, (mx_arrays){0}));
  return mx_model_update(model, loop->optimizer);
}

static int keep_outputs(mx_train_loop *loop, int64_t pad) {
  mx_named_arrays outputs;
  MX_TRY(mx_model_get_outputs(loop->model, pad, &outputs));
  if (MX_PUSH(&loop->outputs, outputs) == 0)
    return 0;
  mx_array_file_free(&outputs);
  return -1;
}

static int run_batch(mx_train_loop *loop, const mx_named_arrays *batch, int64_t pad) {
  bool trains = loop->fit && !loop->at.validating;
  if ((trains ? train_batch(loop, batch) : mx_model_forward(loop->model, batch, false)) ||
      mx_model_check_pad(loop->model, pad) || (loop->keeps_outputs && keep_outputs(loop, pad)) ||
      (loop->metric && mx_model_update_metric(loop->model, loop->metric, pad)))
    return mx_fail_within("batch %" PRId64, loop->at.batches);
  loop->at.batches++;
  loop->at.samples += mx_model_batch_size(loop->model) - pad;
  loop->at.pad = pad;
  return MX_LOOP_BATCH_END;
}

// The functions from here to advance() give the next event, or -1.

static int finish(mx_train_loop *loop) {
  loop->stage = FINISHED;
  return MX_LOOP_DONE;
}

static int end_pass(mx_train_loop *loop) {
  const options *o = loop->fit;
  if (loop->at.batches == 0)
    return mx_fail("the iterator gave no batch");
  if (!o)
    return finish(loop);
  loop->stage = AFTER_PASS;
  if (loop->at.validating)
    return MX_LOOP_VALIDATION_END;
  int done = loop->at.epoch + 1;
  MX_TRY(mx_model_average_states(loop->model));
  if (*o->checkpoint && mx_model_rank(loop->model) == 0 &&
      (done % o->checkpoint_period == 0 || done == o->num_epoch))
    MX_TRY(mx_model_save(loop->model, o->checkpoint, done));
  return MX_LOOP_EPOCH_END;
}

static int continue_pass(mx_train_loop *loop) {
  if (mx_iterator_is_hungry(source_of(loop)))
    return MX_LOOP_NEXT;
  mx_named_arrays batch;
  int64_t pad;
  MX_TRY(mx_iterator_next(source_of(loop), &batch, &pad));
  return batch.count ? run_batch(loop, &batch, pad) : end_pass(loop);
}

static int start_pass(mx_train_loop *loop, int epoch, bool validating) {
  loop->at = (mx_train_loop_progress){.validating = validating, .epoch = epoch};
  loop->stage = IN_PASS;
  if (loop->metric)
    mx_metric_reset(loop->metric);
  MX_TRY(mx_iterator_reset(source_of(loop)));
  return mx_iterator_is_hungry(source_of(loop)) ? MX_LOOP_RESET : continue_pass(loop);
}

static int advance(mx_train_loop *loop) {
  int epoch = loop->at.epoch;
  switch (loop->stage) {
  case NEW:
    return start_pass(loop, epoch, false);
  case IN_PASS:
    return continue_pass(loop);
  case AFTER_PASS:
    if (loop->validation && !loop->at.validating)
      return start_pass(loop, epoch, true);
    return epoch + 1 < loop->fit->num_epoch ? start_pass(loop, epoch + 1, false) : finish(loop);
  case FINISHED:
    return MX_LOOP_DONE;
  default:
    return mx_fail("the loop has failed, and cannot go on");
  }
}

int mx_train_loop_step(mx_train_loop *loop, mx_train_loop_progress *progress) {
  int event = advance(loop);
  if (event < 0) {
    loop->stage = FAILED;
    if (loop->at.validating)
      mx_error_wrap("validation");
    return loop->fit ? mx_fail_within("epoch %d", loop->at.epoch) : -1;
  }
  *progress = loop->at;
  progress->event = event;
  return 0;
}

int mx_train_loop_outputs(const mx_train_loop *loop, mx_named_arrays *outputs) {
  if (!loop->keeps_outputs)
    return mx_fail("only a prediction keeps its outputs");
  const mx_named_arrays *batches = loop->outputs.items;
  mx_builder b = mx_unrecorded_builder();
  mx_named_arrays joined = mx_named_arrays_held(&b, loop->outputs.count ? batches->count : 0);
  mx_arrays parts = mx_builder_list(&b, loop->outputs.count, NULL);
  for (int i = 0; i < joined.count && !b.failed; i++) {
    for (int k = 0; k < parts.count; k++)
      parts.items[k] = batches[k].arrays[i];
    joined.names[i] = batches->names[i];
    joined.arrays[i] = mx_rows_join(&b, parts);
  }
  return mx_named_arrays_finish(&b, &joined, outputs);
}
