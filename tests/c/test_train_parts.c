// Initializers, schedules, optimizers, metrics and iterators. The Python tests check their numbers.
#include <math.h>
#include <unistd.h>

#include "train.h"

#define INITIALIZER(name, parameters) create(MXTrainInitializerCreate, name, parameters)
#define SCHEDULE(name, parameters) create(MXTrainScheduleCreate, name, parameters)
#define METRIC(name, parameters) create(MXTrainMetricCreate, name, parameters)

static void test_wrong_parameters_are_named(void) {
  CHECK_FAILS(!optimizer_of("sdg", "", NULL), "no optimizer 'sdg'; the choices are sgd, nag");
  CHECK_FAILS(!optimizer_of("sgd", "beta1=0.5", NULL), "beta1");
  CHECK_FAILS(!optimizer_of("sgd", "momentum=2", NULL), "momentum");
  CHECK_FAILS(!optimizer_of("sgd", "learning_rate=nan", NULL), "learning_rate");
  CHECK_FAILS(!optimizer_of("sgd", "wd=None", NULL), "wd");
  CHECK_FAILS(!optimizer_of("sgd", "wd=1 wd=1", NULL), "twice");
  CHECK_FAILS(!optimizer_of("adam", "beta2=1", NULL), "below 1");
  CHECK_FAILS(!SCHEDULE("poly", ""), "max_update");
  CHECK_FAILS(!SCHEDULE("factor", "step=0"), "step");
  CHECK_FAILS(!SCHEDULE("multifactor", "step=(4,4)"), "must increase");
  CHECK_FAILS(!INITIALIZER("xavier", "rnd_type=flat"), "rnd_type");
  CHECK_FAILS(!INITIALIZER("[\"xavier\"", ""), "not JSON");
  CHECK_FAILS(!METRIC("top_k_accuracy", ""), "top_k");
  void *made;
  CHECK_FAILS(MXTrainMetricCreate("mse", 1, NULL, NULL, &made), "lists of keys and values");
}

static void test_wrong_handles_are_refused(void) {
  void *empty, *sgd = optimizer_of("sgd", "", NULL);
  REQUIRE(MXNDArrayCreateNone(&empty) == 0);
  keep(empty);
  CHECK_FAILS(MXTrainMetricReset(sgd), "not the handle of a metric");
  CHECK_FAILS(MXTrainMetricReset(NULL), "is NULL");
  CHECK_FAILS(MXTrainOptimizerUpdate(sgd, 0, empty, VECTOR(1)), "grad");
  CHECK_FAILS(!batches_of(LIST(empty), "batch_size=1"), "no elements");
  CHECK_FAILS(!batches_of(LIST(NULL), "batch_size=1"), "NULL");
  CHECK(MXTrainFree(NULL) == 0);
}

static void test_each_initializer_fills(void) {
  const char *names[] = {"zero",      "one",      "uniform",  "normal",    "xavier",
                         "msraprelu", "bilinear", "lstmbias", "orthogonal"};
  for (int i = 0; i < MX_COUNT(names); i++) {
    mx_array *weight = keep(mx_array_new(&MX_SHAPE(5, 1, 2, 2), MX_FLOAT32, MX_HOST));
    CHECK(MXTrainInitializerFill(INITIALIZER(names[i], ""), NULL, weight) == 0);
    for (int k = 0; k < 20; k++)
      CHECK(isfinite(((float *)weight->data)[k]));
  }
  void *xavier = INITIALIZER("xavier", "");
  mx_array *vector = VECTOR(5, 5);
  CHECK_FAILS(MXTrainInitializerFill(xavier, "a_weight", vector), "2 or more axes");
  CHECK_FAILS(MXTrainInitializerFill(xavier, "mystery", vector), "'mystery'");
  CHECK_FAILS(MXTrainInitializerFill(INITIALIZER("constant", "value=[1,2,3]"), NULL, vector),
              "3 values");
  CHECK(holds_only(vector, 5));
  CHECK(MXTrainInitializerFill(xavier, "norm_moving_var", vector) == 0 && holds_only(vector, 1));
}

static void test_each_optimizer_descends(void) {
  const char *names[] = {"sgd",    "nag",   "signum",  "dcasgd",   "adam",
                         "adamax", "nadam", "adagrad", "adadelta", "rmsprop",
                         "ftrl",   "ftml",  "lamb",    "lars",     "lbsgd"};
  for (int i = 0; i < MX_COUNT(names); i++) {
    void *optimizer = optimizer_of(names[i], "", NULL);
    mx_array *weight = VECTOR(1, 1), *gradient = VECTOR(2, 2);
    for (int step = 0; step < 3; step++)
      CHECK(MXTrainOptimizerUpdate(optimizer, -1, gradient, weight) == 0);
    CHECK(((float *)weight->data)[1] < 1 && holds_only(gradient, 2));
    CHECK_FAILS(MXTrainOptimizerUpdate(optimizer, -1, VECTOR(1), weight), "its gradient has");
    CHECK_FAILS(MXTrainOptimizerUpdate(optimizer, -1, VECTOR(1), VECTOR(1)), "first used for");
  }
}

static void test_rates(void) {
  double rate;
  void *halving = SCHEDULE("factor", "step=1 factor=0.5");
  void *scheduled = optimizer_of("sgd", "learning_rate=4", halving);
  mx_array *weight = VECTOR(0);
  for (int step = 0; step < 3; step++)
    CHECK(MXTrainOptimizerUpdate(scheduled, 0, VECTOR(1), weight) == 0);
  CHECK(holds_only(weight, -7) && MXTrainOptimizerGetRate(scheduled, &rate) == 0 && rate == 1);
  CHECK_FAILS(MXTrainOptimizerSetRate(scheduled, 1), "a schedule decides");
  CHECK_FAILS(!optimizer_of("adadelta", "", halving), "no learning rate");
  CHECK_FAILS(!optimizer_of("sgd", "learning_rate=2", SCHEDULE("cosine", "max_update=9 base_lr=1")),
              "contradicts");

  void *plain = optimizer_of("sgd", "", NULL);
  CHECK(MXTrainOptimizerSetRate(plain, 3) == 0);
  CHECK(MXTrainOptimizerUpdate(plain, 0, VECTOR(1), weight) == 0 && holds_only(weight, -10));
}

static void test_an_optimizer_updates_a_store(void) {
  void *store, *weight = VECTOR(5), *gradients[] = {VECTOR(1), VECTOR(2)};
  const int same_key[] = {7, 7};
  REQUIRE(MXKVStoreCreate("local", &store) == 0);
  CHECK(!MXKVStoreSetUpdater(store, MXTrainOptimizerUpdater,
                             optimizer_of("sgd", "learning_rate=1", NULL)));
  CHECK(!MXKVStoreInit(store, 1, same_key, &weight));
  CHECK(!MXKVStorePush(store, 2, same_key, gradients, 0));
  CHECK(!MXKVStorePull(store, 1, same_key, &weight, 0) && holds_only(weight, 2));
  MXKVStoreFree(store);

  MXTrainOptimizerUpdater(0, vector_of(3, 1), mx_retain(weight), optimizer_of("sgd", "", NULL));
  CHECK_FAILS(MXNDArrayWaitToRead(weight), "its gradient has");
}

static void test_saved_states(void) {
  char path[] = "states-XXXXXX";
  REQUIRE(close(mkstemp(path)) == 0);
  const char *options = "learning_rate=1 momentum=0.5";
  void *first = optimizer_of("sgd", options, NULL), *second = optimizer_of("sgd", options, NULL);
  CHECK(!MXTrainOptimizerUpdate(first, 3, VECTOR(4), VECTOR(0)));
  CHECK(!MXTrainOptimizerSaveStates(first, path));
  CHECK_FAILS(MXTrainOptimizerLoadStates(optimizer_of("nag", "", NULL), path), "states of nag");
  CHECK(!MXTrainOptimizerSetMultipliers(second, 3, 8, 1));
  CHECK(!MXTrainOptimizerLoadStates(second, path));
  CHECK_FAILS(MXTrainOptimizerUpdate(second, 3, VECTOR(1, 1), VECTOR(0, 0)), "its loaded state");

  REQUIRE(truncate(path, 50) == 0);
  CHECK_FAILS(MXTrainOptimizerLoadStates(second, path), path);
  mx_array *weight = VECTOR(0);
  CHECK(!MXTrainOptimizerUpdate(second, 3, VECTOR(1), weight) && holds_only(weight, -2 - 8));
  unlink(path);
}

static void test_a_refused_batch_changes_no_metric(void) {
  const char *names[] = {"pcc", "f1", "mcc", "ce", "perplexity"};
  mx_array *chances = array_of(MX_SHAPE(2, 2), (float[]){0.75F, 0.25F, 0.25F, 0.75F});
  for (int i = 0; i < MX_COUNT(names); i++) {
    void *metric = METRIC("accuracy", "");
    CHECK(MXTrainMetricAdd(metric, names[i], 0, NULL, NULL) == 0);
    for (int batch = 0; batch < 2; batch++)
      CHECK(MXTrainMetricUpdate(metric, LIST(VECTOR(0, 1)), LIST(chances)) == 0);
    double value = metric_value(metric, 1);
    CHECK_FAILS(MXTrainMetricUpdate(metric, LIST(VECTOR(1, -5)), LIST(chances)), "label -5");
    CHECK_FAILS(MXTrainMetricUpdate(metric, LIST(VECTOR(1, NAN)), LIST(chances)), "label nan");
    CHECK_FAILS(MXTrainMetricUpdate(metric, LIST(VECTOR(1)), LIST(chances)), "do not fit");
    CHECK_FAILS(MXTrainMetricUpdate(metric, LIST(VECTOR(0, 1)), LIST(chances, chances)),
                "1 labels for 2 outputs");
    CHECK(metric_value(metric, 0) == 1 && metric_value(metric, 1) == value);
    CHECK(MXTrainMetricReset(metric) == 0 && isnan(metric_value(metric, 1)));
  }
}

// One pass over two like vectors of digits, as text with a "+PAD " after each batch.
static const char *one_pass(void *batches) {
  static char text[100];
  char *end = text;
  MXTrainArrays batch;
  int64_t pad;
  REQUIRE(MXTrainIterReset(batches) == 0);
  while (CHECK(MXTrainIterNext(batches, &batch, &pad) == 0) && batch.count) {
    const mx_array *data = batch.arrays[0], *labels = batch.arrays[1];
    CHECK(memcmp(data->data, labels->data, mx_array_bytes(data)) == 0);
    for (int i = 0; i < mx_array_size(data); i++)
      *end++ = (char)('0' + (int)((float *)data->data)[i]);
    end += snprintf(end, 8, "+%d ", (int)pad);
  }
  return text;
}

static void test_batches(void) {
  mx_array *digits = VECTOR(0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
  const MXTrainArrays *both = LIST(digits, digits);
  const char *passes[][2] = {{"batch_size=4", "0123+0 4567+0 8901+2 "},
                             {"batch_size=4 last_batch_handle=keep", "0123+0 4567+0 89+0 "},
                             {"batch_size=4 last_batch_handle=discard", "0123+0 4567+0 "},
                             {"batch_size=22", "0123456789012345678901+12 "}};
  for (int i = 0; i < MX_COUNT(passes); i++)
    CHECK(strcmp(one_pass(batches_of(both, passes[i][0])), passes[i][1]) == 0);

  REQUIRE(MXRandomSeed(0) == 0);
  void *shuffled = batches_of(both, "batch_size=10 shuffle=True");
  char first[100];
  snprintf(first, sizeof first, "%s", one_pass(shuffled));
  CHECK(strcmp(first, one_pass(shuffled)) != 0);
  for (int digit = '0'; digit <= '9'; digit++)
    CHECK(memchr(first, digit, 10) != NULL);

  CHECK_FAILS(!batches_of(LIST(digits, VECTOR(1)), "batch_size=1"), "number of samples");
  CHECK_FAILS(!batches_of(both, "batch_size=11 last_batch_handle=discard"), "all 10 samples");
  void *huge = batches_of(both, "batch_size=9000000000000000000");
  CHECK(MXTrainIterNext(huge, &(MXTrainArrays){0}, &(int64_t){0}) == -1);
}

int main(void) {
  test_wrong_parameters_are_named();
  test_wrong_handles_are_refused();
  test_each_initializer_fills();
  test_each_optimizer_descends();
  test_rates();
  test_an_optimizer_updates_a_store();
  test_saved_states();
  test_a_refused_batch_changes_no_metric();
  test_batches();
  free_kept();
  return check_status();
}
