// Models and their loops, on the line y = 2x + 1.
#include <math.h>
#include <unistd.h>

#include "nnvm/c_api.h"
#include "train.h"

static mx_array *x, *y;

static void *layer(const char *op_name, const char *name, const char *parameters, void *input) {
  void *op, *output;
  REQUIRE(NNGetOpHandle(op_name, &op) == 0);
  REQUIRE(MXSymbolCreateAtomicSymbol(op, PARAMETERS(parameters), &output) == 0);
  REQUIRE(MXSymbolCompose(output, name, 1, NULL, &input) == 0);
  return keep(output);
}

// The symbol is freed first, which the model must outlive. NULL on failure.
static void *model_of(bool with_loss, const char *parameters) {
  void *net, *made;
  REQUIRE(MXSymbolCreateVariable("data", &net) == 0);
  int first = kept_count;
  net = layer("FullyConnected", "line", "num_hidden=1", keep(net));
  net = with_loss ? layer("LinearRegressionOutput", "fit", "", net) : net;
  int status = MXTrainModelCreate(net, PARAMETERS(parameters), &made);
  while (kept_count > first)
    MXSymbolFree(kept[--kept_count]);
  return status ? NULL : keep(made);
}

static const float *elements(void *model, const char *which, int index) {
  MXTrainArrays list;
  REQUIRE(MXTrainModelGetArrays(model, which, &list) == 0 && index < list.count);
  for (int i = 0; i < list.count; i++)
    keep(list.arrays[i]);
  return ((mx_array *)list.arrays[index])->data;
}

static bool near(double value, double expected) {
  return fabs(value - expected) < 1e-3;
}

typedef struct {
  void *model, *batches, *validation, *metric;
  char events[100]; // for each: b, e or v, and the samples so far
  int count, last;  // of events
  int answer;       // to the last event
} run;

static int note_event(const MXTrainProgress *progress, void *context) {
  run *self = context;
  size_t used = strlen(self->events);
  char letter = "bev"[progress->event];
  snprintf(self->events + used, sizeof self->events - used, "%c%d", letter, (int)progress->samples);
  NNAPISetLastError("enough");
  return ++self->count == self->last ? self->answer : 0;
}

static run run_of(const char *parameters) {
  return (run){model_of(true, parameters), batches_of(LIST(x, y), "batch_size=3"),
               .metric = create(MXTrainMetricCreate, "mse", "")};
}

static int fit(run *self, const char *parameters) {
  void *sgd = optimizer_of("sgd", "learning_rate=0.2", NULL);
  return MXTrainModelFit(self->model, self->batches, self->validation, NULL, sgd, self->metric,
                         PARAMETERS(parameters), note_event, self);
}

static void test_fits_scores_and_predicts(const char *parameters) {
  run line = run_of(parameters);
  line.batches = batches_of(LIST(x, y), "batch_size=3 last_batch_handle=keep");
  CHECK(fit(&line, "num_epoch=40") == 0);
  CHECK(near(*elements(line.model, "params", 0), 2) && near(*elements(line.model, "params", 1), 1));
  CHECK(!MXTrainModelScore(line.model, line.batches, line.metric, NULL, NULL));
  CHECK(near(metric_value(line.metric, 0), 0));

  MXTrainArrays outputs;
  void *unlabelled = batches_of(NAMED("data", x), "batch_size=4");
  REQUIRE(!MXTrainModelPredict(line.model, unlabelled, NULL, NULL, &outputs) && outputs.count == 1);
  const mx_array *guess = keep(outputs.arrays[0]);
  CHECK(strcmp(outputs.names[0], "fit_output") == 0 && mx_shape_equal(&guess->shape, &y->shape));
  for (int i = 0; i < 5; i++)
    CHECK(near(((float *)guess->data)[i], ((float *)y->data)[i]));
}

static void test_callbacks(void) {
  run whole = run_of("");
  whole.validation = batches_of(LIST(x, y), "batch_size=2");
  CHECK(fit(&whole, "num_epoch=2") == 0 && strcmp(whole.events, "b3b5e5v5b3b5e5v5") == 0);
  for (int last = 1; last <= 4; last++) {
    run cut = {whole.model,  whole.batches, whole.validation,
               whole.metric, .last = last,  .answer = 1};
    CHECK(fit(&cut, "num_epoch=2") == 0 && cut.count == last);
    cut.count = 0;
    cut.answer = -1;
    CHECK_FAILS(fit(&cut, "num_epoch=2"), "epoch 0: the callback failed: enough");
  }
}

typedef struct {
  int batches, given, releases;
  int64_t pad;
  bool fails;
  void *arrays[2];
} source;

static int source_reset(void *context) {
  ((source *)context)->given = 0;
  return 0;
}

static int source_next(void *context, MXTrainArrays *batch, int64_t *pad) {
  source *self = context;
  if (self->given++ < self->batches) {
    *batch = (MXTrainArrays){2, NULL, self->arrays};
    *pad = self->pad;
    return 0;
  }
  NNAPISetLastError("the disk is gone");
  return self->fails ? -1 : 0;
}

static void source_release(void *context) {
  ((source *)context)->releases++;
}

static void test_an_iterator_of_callbacks(void) {
  source data = {.batches = 2, .pad = 1, .arrays = {x, y}};
  run line = run_of("");
  const MXTrainIterCallbacks callbacks = {source_reset, source_next, source_release};
  REQUIRE(MXTrainIterCreate(&callbacks, &data, &line.batches) == 0);
  CHECK(fit(&line, "num_epoch=1") == 0 && strcmp(line.events, "b4b8e8") == 0);
  data.fails = true;
  CHECK_FAILS(fit(&line, "num_epoch=1"), "the iterator failed: the disk is gone");
  data.fails = false;
  data.pad = 5;
  CHECK_FAILS(fit(&line, "num_epoch=1"), "cannot have a pad of 5");
  line.metric = NULL;
  CHECK_FAILS(fit(&line, "num_epoch=1"), "cannot have a pad of 5");
  data.batches = 0;
  CHECK_FAILS(fit(&line, "num_epoch=1"), "gave no batch");
  MXTrainFree(line.batches);
  CHECK(data.releases == 1);
}

static void test_steps_of_ones_own(const char *parameters) {
  void *model = model_of(false, parameters), *sgd = optimizer_of("sgd", "learning_rate=5", NULL);
  CHECK_FAILS(MXTrainModelInitParams(model, NULL, 0), "until the model is bound");
  CHECK(!MXTrainModelBind(model, 1, &(MXTrainInput){"data", 2, (int64_t[]){5, 1}}, 0));
  CHECK_FAILS(MXTrainModelForward(model, LIST(x), 0), "has no value");
  CHECK(!MXTrainModelInitParams(model, create(MXTrainInitializerCreate, "one", ""), 0));
  CHECK_FAILS(MXTrainModelBackward(model, NULL), "a forward pass first");
  CHECK(!MXTrainModelForward(model, LIST(x), 1) && elements(model, "outputs", 0)[4] == 2);
  CHECK_FAILS(MXTrainModelUpdate(model, sgd), "a backward pass first");
  CHECK_FAILS(MXTrainModelBackward(model, LIST(y, y)), "2 gradients for 1 outputs");
  CHECK_FAILS(MXTrainModelBackward(model, NAMED("other", y)), "line_output, not other");
  CHECK(MXTrainModelBackward(model, LIST(VECTOR(1))) == -1);
  CHECK(!MXTrainModelBackward(model, LIST(y)));
  CHECK(*elements(model, "grads", 0) == 20 && *elements(model, "grads", 1) == 5);
  CHECK(!MXTrainModelUpdate(model, sgd));
  CHECK(!MXTrainModelForward(model, LIST(x), 0) && near(elements(model, "outputs", 0)[4], -43));

  // A batch that does not fit leaves the model as it was.
  CHECK(MXTrainModelForward(model, LIST(array_of(MX_SHAPE(2, 2), x->data)), 0) == -1);
  CHECK(!MXTrainModelForward(model, LIST(x), 0) && near(elements(model, "outputs", 0)[4], -43));
}

static void test_batches_are_converted_to_the_bound_dtypes(void) {
  run line = run_of("");
  const int64_t shape[] = {5, 1};
  const MXTrainInput floats[] = {{"data", 2, shape}, {"fit_label", 2, shape}};
  mx_array *integers = keep(mx_array_new(&y->shape, MX_INT64, MX_HOST));
  mx_array_convert(integers, y);
  line.batches = batches_of(LIST(x, integers), "batch_size=3");
  CHECK_FAILS(fit(&line, "num_epoch=40"), "int64");
  CHECK(!MXTrainModelBind(line.model, 2, floats, 1) && !fit(&line, "num_epoch=40"));
  CHECK(near(*elements(line.model, "params", 0), 2));
}

static void test_wrong_models_and_batches(void) {
  CHECK_FAILS(!model_of(true, "data_names=image"), "no variable 'image'");
  CHECK_FAILS(!model_of(true, "fixed_param_names=line"), "no variable 'line'");
  CHECK_FAILS(!model_of(true, "context=tpu(0)"), "tpu");
  CHECK_FAILS(!model_of(true, "label_names=data"), "named twice");
  run line = run_of("");
  CHECK_FAILS(fit(&line, ""), "num_epoch");
  CHECK_FAILS(fit(&line, "num_epoch=2 begin_epoch=2"), "not below num_epoch");
  CHECK_FAILS(fit(&line, "num_epoch=1 checkpoint=no/such/folder"), "no/such/folder");
  CHECK_FAILS(MXTrainModelForward(line.model, LIST(x), 1), "needs the label 'fit_label'");
  CHECK_FAILS(MXTrainModelForward(line.model, LIST(x, y, y), 0), "3 arrays for 2 inputs");
  CHECK_FAILS(MXTrainModelForward(line.model, NAMED("x", x), 0), "no input 'x'");
  CHECK_FAILS(MXTrainModelSetParams(line.model, NAMED("line_bias", x), 0), "line_bias has shape");
  CHECK_FAILS(MXTrainModelSetParams(line.model, NAMED("arg:other", x), 0), "'arg:other'");
  CHECK(MXTrainModelSetParams(line.model, NAMED("arg:other", x), 1) == 0);
}

static void test_checkpoints(void) {
  char folder[] = "checkpoints-XXXXXX";
  REQUIRE(mkdtemp(folder) && chdir(folder) == 0);
  run line = run_of("");
  void *loaded;
  CHECK_FAILS(MXTrainModelSave(line.model, "line", 0), "has no value");
  CHECK(fit(&line, "num_epoch=1 checkpoint=line") == 0);
  REQUIRE(MXTrainModelLoad("line", 1, PARAMETERS("context=cpu(1),cpu(2)"), &loaded) == 0);
  CHECK(*elements(keep(loaded), "params", 0) == *elements(line.model, "params", 0));
  CHECK_FAILS(MXTrainModelLoad("line", 2, 0, NULL, NULL, &loaded), "line-0002.params");
  REQUIRE(truncate("line-0001.params", 40) == 0);
  CHECK_FAILS(MXTrainModelLoad("line", 1, 0, NULL, NULL, &loaded), "line-0001.params");
  CHECK(!unlink("line-0001.params") && !unlink("line-symbol.json"));
  CHECK(!chdir("..") && !rmdir(folder));
}

int main(void) {
  x = array_of(MX_SHAPE(5, 1), (float[]){-2, -1, 0, 1, 2});
  y = array_of(MX_SHAPE(5, 1), (float[]){-3, -1, 1, 3, 5});
  const char *placements[] = {"", "context=cpu(0),cpu(1),cpu(2)"};
  for (int i = 0; i < MX_COUNT(placements); i++) {
    test_fits_scores_and_predicts(placements[i]);
    test_steps_of_ones_own(placements[i]);
  }
  test_callbacks();
  test_an_iterator_of_callbacks();
  test_batches_are_converted_to_the_bound_dtypes();
  test_wrong_models_and_batches();
  test_checkpoints();
  free_kept();
  return check_status();
}
