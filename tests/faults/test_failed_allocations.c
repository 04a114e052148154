// Fails each allocation of loading, binding, training and saving. An argument picks one job.
#include "array/npy.h"
#include "failing.h"

// Made once.
static SymbolHandle network;
static char *json, *params_bytes;
static int params_size;

// Made for each trial.
static NDArrayHandle values[VARIABLES], gradients[TRAINED];
static CachedOpHandle cached;
static ExecutorHandle executor;
static training trainer;

static int make_arrays(void) {
  make_batch(values, 2, 5);
  make_params(values);
  return 0;
}

static int make_cached_op(void) {
  return make_arrays() || MAKE(cached, MXFreeCachedOp, MXCreateCachedOp, network);
}

static int bind_network(void) {
  return bind_executor(network, values, &executor, gradients);
}

static int make_executor(void) {
  return make_arrays() || bind_network();
}

static int make_model(void) {
  return make_arrays() || make_training(network, values, "cpu(0)", &trainer);
}

static int fit_model(void) {
  return fit(&trainer, values, "1");
}

static int fit_afresh_on_two_devices(void) {
  TrainInitializerHandle initializer;
  TrainScheduleHandle schedule;
  MXTrainArrays scores;
  MX_TRY(MXRandomSeed(1) || make_training(network, values, "cpu(0),cpu(1)", &trainer) ||
         MAKE(initializer, MXTrainFree, MXTrainInitializerCreate, "xavier", 0, NULL, NULL) ||
         MAKE(schedule, MXTrainFree, MXTrainScheduleCreate, "multifactor", 1, WORDS("step"),
              WORDS("[5, 9]")) ||
         MAKE(trainer.optimizer, MXTrainFree, MXTrainOptimizerCreate, "lamb", 0, NULL, NULL,
              schedule) ||
         MXTrainMetricAdd(trainer.metric, "acc", 0, NULL, NULL) ||
         MXTrainModelFit(trainer.model, trainer.batches, trainer.batches, initializer,
                         trainer.optimizer, trainer.metric, 1, WORDS("num_epoch"), WORDS("1"), NULL,
                         NULL) ||
         MXTrainModelPredict(trainer.model, trainer.batches, NULL, NULL, &scores));
  own_arrays(scores.count, scores.arrays);
  return digest_arrays(scores.count, scores.arrays);
}

static int load_model(void) {
  return MAKE(trainer.model, MXTrainFree, MXTrainModelLoad, "net", 1, 0, NULL, NULL) ||
         digest_model(trainer.model);
}

static int digest_symbol(SymbolHandle symbol) {
  const char *text;
  MX_TRY(MXSymbolSaveToJSON(symbol, &text));
  digest += strcmp(text, json) == 0;
  return 0;
}

static int compose_symbol(void) {
  SymbolHandle symbol;
  return build_network(&symbol) || digest_symbol(symbol);
}

static int load_arrays(const char *path) {
  uint32_t count, name_count;
  NDArrayHandle *arrays;
  const char **names;
  MX_TRY(MXNDArrayLoad(path, &count, &arrays, &name_count, &names));
  own_arrays(count, arrays);
  for (uint32_t i = 0; i < name_count; i++)
    digest_text(names[i], strlen(names[i]));
  return digest_arrays(count, arrays);
}

static int save_and_load(const char *path) {
  return MXNDArraySave(path, PARAMS, values + FILTERS, param_names) || load_arrays(path);
}

static int keep_params(void) {
  return save_and_load("saved.params");
}

static int keep_npz(void) {
  return save_and_load("saved.npz");
}

static int keep_safetensors(void) {
  return save_and_load("saved.safetensors");
}

static int keep_bytes(void) {
  size_t size;
  const char *bytes;
  NDArrayHandle copy;
  return MXNDArraySaveRawBytes(values[DATA], &size, &bytes) ||
         MAKE(copy, MXNDArrayFree, MXNDArrayLoadFromRawBytes, bytes, size) || digest_array(copy);
}

static int keep_npy(void) {
  MX_TRY(mx_npy_save("saved.npy", values[DATA]));
  NDArrayHandle copy = own(mx_npy_load("saved.npy"), MXNDArrayFree);
  return !copy || digest_array(copy);
}

static int keep_record(void) {
  RecordIOHandle writer, reader;
  const char *record;
  size_t size;
  MX_TRY(MAKE(writer, MXRecordIOWriterFree, MXRecordIOWriterCreate, "saved.rec") ||
         MXRecordIOWriterWriteRecord(writer, json, strlen(json)) ||
         MAKE(reader, MXRecordIOReaderFree, MXRecordIOReaderCreate, "saved.rec") ||
         MXRecordIOReaderReadRecord(reader, &record, &size));
  digest_text(record, size);
  return 0;
}

static int load_symbol(void) {
  SymbolHandle symbol;
  return MAKE(symbol, MXSymbolFree, MXSymbolCreateFromFile, "net-symbol.json") ||
         digest_symbol(symbol);
}

static int save_checkpoint(void) {
  return MXTrainModelSave(trainer.model, "saved", 1) || load_arrays("saved-0001.params");
}

static int make_optimizer(void) {
  return make_arrays() ||
         MAKE(trainer.optimizer, MXTrainFree, MXTrainOptimizerCreate, "adam", 0, NULL, NULL,
              NULL) ||
         MXTrainOptimizerUpdate(trainer.optimizer, 0, values[GAMMA], values[BETA]);
}

static int keep_states(void) {
  return MXTrainOptimizerSaveStates(trainer.optimizer, "saved.states") ||
         MXTrainOptimizerLoadStates(trainer.optimizer, "saved.states") ||
         load_arrays("saved.states");
}

static int simple_bind_network(void) {
  uint32_t count, state_count;
  NDArrayHandle *arguments, *made_gradients, *states, *buffer;
  const char **buffer_names;
  MX_TRY(MAKE(executor, MXExecutorFree, MXExecutorSimpleBind, network, CPU, 0, 0, NULL, NULL, NULL,
              0, NULL, WORDS("write"), 1, WORDS("data"), (uint32_t[]){2, CHANNELS, 5, 5},
              (uint32_t[]){0, 4}, 0, NULL, NULL, 0, NULL, NULL, 0, NULL, &(int){-1}, NULL, NULL,
              &buffer_names, &buffer, &count, &arguments, &made_gradients, &state_count, &states,
              NULL));
  own_arrays(count, arguments);
  own_arrays(count, made_gradients);
  own_arrays(state_count, states);
  for (uint32_t i = 0; i < count; i++)
    digest += (double)size_of(arguments[i]);
  return 0;
}

static int make_sample(void) {
  make_batch(values, 1, 5);
  return 0;
}

static int predict(void) {
  PredictorHandle predictor;
  return MAKE(predictor, MXPredFree, MXPredCreate, json, params_bytes, params_size, CPU, 0, 1,
              WORDS("data"), (uint32_t[]){0, 4}, (uint32_t[]){1, CHANNELS, 5, 5}) ||
         run_predictor(predictor, values[DATA]);
}

static int step_imperatively(void) {
  return take_step(NULL, values);
}

static int step_cached_op(void) {
  return take_step(cached, values);
}

static int step_executor(void) {
  return run_executor(executor, gradients);
}

static void look_away(const char *name, NDArrayHandle array, void *context) {
  (void)name, (void)context;
  MUST(MXNDArrayFree(array));
}

// It runs node by node.
static int make_monitored_executor(void) {
  return make_executor() || MXExecutorSetMonitorCallbackEX(executor, look_away, NULL, true);
}

// Squares each row.
static int step_loop(void) {
  SymbolHandle loop;
  NDArrayHandle gradient, *outputs = NULL;
  MX_TRY(
      MAKE(loop, MXSymbolFree, MXSymbolCreateFromJSON,
           "{\"nodes\": [{\"op\": \"null\", \"name\": \"rows\", \"inputs\": []},"
           " {\"op\": \"_foreach\", \"name\": \"loop\", \"inputs\": [[0, 0]], \"attrs\":"
           "  {\"num_args\": \"2\", \"num_outputs\": \"1\", \"num_out_data\": \"1\","
           "   \"in_data_locs\": \"[0]\", \"in_state_locs\": \"[]\", \"remain_locs\": \"[]\"},"
           "  \"subgraphs\": [{\"nodes\": [{\"op\": \"null\", \"name\": \"row\", \"inputs\": []},"
           "    {\"op\": \"square\", \"name\": \"squared\", \"inputs\": [[0, 0]]}],"
           "   \"arg_nodes\": [0], \"heads\": [[1, 0]]}]}],"
           " \"arg_nodes\": [0], \"heads\": [[1, 0]]}") ||
      MAKE(cached, MXFreeCachedOp, MXCreateCachedOp, loop) ||
      attach_gradient(values[WEIGHT], &gradient));
  set_training(true);
  int status = MXInvokeCachedOp(cached, 1, &values[WEIGHT], &(int){0}, &outputs);
  set_training(false);
  MX_TRY(status);
  NDArrayHandle squares = own(outputs[0], MXNDArrayFree);
  return MXAutogradBackward(1, &squares, NULL, false) || digest_array(gradient);
}

static int make_text_model(void) {
  values[DATA] = patterned(SIZES(2, 2));
  values[WEIGHT] = patterned(SIZES(5, 2));
  values[FILTERS] = patterned(SIZES(48));
  values[MEAN] = patterned(SIZES(1, 2, 2));
  values[GAMMA] = patterned(SIZES(2));
  return 0;
}

// Has a sparse gradient, a recurrent layer and random numbers.
static int step_text_model(void) {
  NDArrayHandle top, gradient, sparse;
  MX_TRY(MXRandomSeed(1) || attach_gradient(values[WEIGHT], &gradient));
  set_training(true);
  int status = apply("Embedding input_dim=5 output_dim=2 sparse_grad=True",
                     HANDLES(values[DATA], values[WEIGHT]), &top) ||
               apply("RNN mode=lstm state_size=2 num_layers=1",
                     HANDLES(top, values[FILTERS], values[MEAN], values[MEAN]), &top) ||
               apply("Dropout p=0.2", 1, &top, &top) ||
               apply("LayerNorm eps=1", HANDLES(top, values[GAMMA], values[GAMMA]), &top);
  set_training(false);
  return status || MXAutogradBackward(1, &top, NULL, false) || digest_array(gradient) ||
         apply("cast_storage stype=row_sparse", 1, &gradient, &sparse) ||
         apply("sgd_update lr=1", HANDLES(values[WEIGHT], sparse), &top) || digest_array(top);
}

static int use_store(void) {
  KVStoreHandle store;
  NDArrayHandle sum;
  return MAKE(store, MXKVStoreFree, MXKVStoreCreate, "local") ||
         MAKE(trainer.optimizer, MXTrainFree, MXTrainOptimizerCreate, "adam", 0, NULL, NULL,
              NULL) ||
         MXKVStoreSetUpdater(store, MXTrainOptimizerUpdater, trainer.optimizer) ||
         MXKVStoreInit(store, 1, &(int){3}, &values[GAMMA]) ||
         MXKVStorePush(store, 2, (int[]){3, 3}, &values[BETA], 0) ||
         apply("ones_like", 1, &values[GAMMA], &sum) ||
         MXKVStorePull(store, 1, &(int){3}, &sum, 0) || digest_array(sum);
}

static int read_csv(void) {
  TrainIterHandle rows;
  MX_TRY(MAKE(rows, MXTrainFree, MXTrainIterCreateFromFiles, "CSVIter", 3,
              WORDS("data_csv", "data_shape", "batch_size"), WORDS("rows.csv", "(2,)", "2")) ||
         MXTrainIterReset(rows));
  MXTrainArrays batch;
  do
    MX_TRY(MXTrainIterNext(rows, &batch, &(int64_t){0}) ||
           digest_arrays(batch.count, batch.arrays));
  while (batch.count);
  return 0;
}

static int nothing(void) {
  return 0;
}

static const job jobs[] = {
    {"params", make_arrays, keep_params},
    {"npz", make_arrays, keep_npz},
    {"safetensors", make_arrays, keep_safetensors},
    {"npy", make_arrays, keep_npy},
    {"record", nothing, keep_record},
    {"bytes", make_arrays, keep_bytes},
    {"states", make_optimizer, keep_states},
    {"compose", nothing, compose_symbol},
    {"symbol", nothing, load_symbol},
    {"load", nothing, load_model},
    {"save", load_model, save_checkpoint},
    {"csv", nothing, read_csv},
    {"bind", nothing, simple_bind_network},
    {"predict", make_sample, predict},
    {"imperative", make_arrays, step_imperatively},
    {"text", make_text_model, step_text_model},
    {"cached", make_cached_op, step_cached_op},
    {"executor", make_executor, step_executor},
    {"monitor", make_monitored_executor, step_executor},
    {"loop", make_arrays, step_loop},
    {"store", make_arrays, use_store},
    {"fit", make_model, fit_model},
    {"replicas", make_arrays, fit_afresh_on_two_devices},
};

static void write_files(void) {
  FILE *rows = fopen("rows.csv", "w");
  REQUIRE(rows && fputs("1,2\n3,4\n5,6\n", rows) >= 0 && fclose(rows) == 0);
  SymbolHandle built;
  MUST(build_network(&built) || MXSymbolCopy(built, &network) || make_arrays());
  MUST(MXSymbolSaveToFile(network, "net-symbol.json"));
  MUST(MXNDArraySave("net-0001.params", PARAMS, values + FILTERS, param_names));
  free_owned();
  json = read_file("net-symbol.json", &(int){0});
  params_bytes = read_file("net-0001.params", &params_size);
}

int main(int count, char **words) {
  enter_folder();
  write_files();
  for (int i = 0; i < MX_COUNT(jobs); i++)
    if (count < 2 || strcmp(words[1], jobs[i].name) == 0) {
      printf("%s: %ld allocations\n", jobs[i].name, fail_each_allocation(&jobs[i], false));
      CHECK(digest > 0);
      fail_each_allocation(&jobs[i], true);
    }
  CHECK(remove_files("*.tmp") == 0);
  remove_folder();
  MUST(MXSymbolFree(network));
  free(json);
  free(params_bytes);
  return check_status();
}
