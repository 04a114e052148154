// Threads that serve one model, train their own, come and go, fork, are interrupted, and are still
// at work when the process ends. Each result must be the one that a lone thread gets.
#include <malloc.h>
#include <mxnet/c_interrupt_api.h>
#include <pthread.h>
#include <sys/wait.h>

#include "folder.h"
#include "jobs.h"

enum { THREADS = 4, SIDE = 5, LARGE_SIDE = 96 }; // at the large one, loops are parallel

static SymbolHandle network;
static CachedOpHandle cached;
static NDArrayHandle params[VARIABLES];

typedef void job(intptr_t thread);
static job *current;

static void *start_job(void *thread) {
  current((intptr_t)thread);
  free_owned();
  return NULL;
}

static void start_threads(job *work, pthread_t *threads) {
  current = work;
  for (intptr_t i = 0; i < THREADS; i++) // NOLINTNEXTLINE(performance-no-int-to-ptr)
    REQUIRE(pthread_create(&threads[i], NULL, start_job, (void *)i) == 0);
}

static void join_threads(const pthread_t *threads) {
  for (int i = 0; i < THREADS; i++)
    REQUIRE(pthread_join(threads[i], NULL) == 0);
}

static void run_threads(job *work) {
  pthread_t threads[THREADS];
  start_threads(work, threads);
  join_threads(threads);
}

// More shapes than a CachedOp keeps plans for.
enum { SHAPES = 70 };
static double scores[SHAPES];

static double score(CachedOpHandle op, int shape) {
  NDArrayHandle values[VARIABLES], output;
  memcpy((void *)values, (void *)params, sizeof values);
  make_batch(values, 1 + shape % 14, shape == SHAPES - 1 ? LARGE_SIDE / 4 : SIDE + shape / 14);
  digest = 0;
  MUST(forward(op, values, &output) || digest_array(output));
  free_owned();
  return digest;
}

static void serve(intptr_t thread) {
  for (int i = 0; i < SHAPES; i++) {
    int shape = (int)(i + thread / 2 * 9) % SHAPES;
    score(thread == THREADS - 1 ? NULL : cached, shape);
    CHECK(digest_is(scores[shape]));
  }
}

static void test_threads_serve_one_graph(void) {
  for (int shape = 0; shape < SHAPES; shape++)
    scores[shape] = score(NULL, shape);
  run_threads(serve);
}

static PredictorHandle predictors[THREADS];
static double prediction;

static void predict(intptr_t thread) {
  NDArrayHandle values[VARIABLES];
  make_batch(values, 1, LARGE_SIDE);
  for (int round = 0; round < 3; round++) {
    digest = 0;
    MUST(run_predictor(predictors[thread], values[DATA]));
    CHECK(digest_is(prediction));
  }
}

static void test_predictors_share_weights(void) {
  const char *json;
  int size;
  MUST(MXNDArraySave("net.params", PARAMS, params + FILTERS, param_names));
  char *bytes = read_file("net.params", &size);
  MUST(MXSymbolSaveToJSON(network, &json));
  MUST(MXPredCreateMultiThread(json, bytes, size, CPU, 0, 1, WORDS("data"), (uint32_t[]){0, 4},
                               (uint32_t[]){1, CHANNELS, LARGE_SIDE, LARGE_SIDE}, THREADS,
                               predictors));
  free(bytes);
  NDArrayHandle output;
  make_batch(params, 1, LARGE_SIDE);
  MUST(forward(NULL, params, &output));
  prediction = elements_of(output)[0] + 2 * elements_of(output)[1];
  free_owned();
  run_threads(predict);
  for (int i = 0; i < THREADS; i++)
    MUST(MXPredFree(predictors[i]));
}

enum { IMPERATIVE, CACHED_OP, EXECUTOR, FIT_LOOP, WAYS };
static double trainings[WAYS];

// Only the symbol and the CachedOp are shared.
static double train_by(int way, uint32_t side) {
  NDArrayHandle values[VARIABLES], gradients[TRAINED];
  ExecutorHandle executor;
  training trainer;
  make_batch(values, way == FIT_LOOP ? 4 : 2, side);
  make_params(values);
  digest = 0;
  if (way == FIT_LOOP)
    MUST(make_training(network, values, "cpu(0),cpu(1)", &trainer) || fit(&trainer, values, "1") ||
         MXTrainModelSave(trainer.model, "same", 1));
  else if (way == EXECUTOR)
    MUST(bind_executor(network, values, &executor, gradients) || run_executor(executor, gradients));
  else
    MUST(take_step(way == CACHED_OP ? cached : NULL, values));
  free_owned();
  return digest;
}

static void train(intptr_t thread) {
  for (int i = 0; i < WAYS; i++) {
    int way = (int)(i + thread / 2) % WAYS;
    train_by(way, LARGE_SIDE);
    CHECK(digest_is(trainings[way]));
  }
}

static void test_threads_train_their_own_models(void) {
  for (int way = 0; way < WAYS; way++)
    trainings[way] = train_by(way, LARGE_SIDE);
  run_threads(train);
  TrainModelHandle model; // which they all saved under one name
  digest = 0;
  MUST(MAKE(model, MXTrainFree, MXTrainModelLoad, "same", 1, 0, NULL, NULL) || digest_model(model));
  CHECK(digest_is(trainings[FIT_LOOP]));
  free_owned();
}

static TrainIterHandle open_rows(void) {
  TrainIterHandle rows;
  MUST(MXTrainIterCreateFromFiles("CSVIter", 3, WORDS("data_csv", "data_shape", "batch_size"),
                                  WORDS("rows.csv", "(2,)", "4"), &rows) ||
       MXTrainIterReset(rows));
  return rows;
}

static double first_batch(TrainIterHandle rows) {
  MXTrainArrays batch;
  digest = 0;
  MUST(MXTrainIterReset(rows) || MXTrainIterNext(rows, &batch, &(int64_t){0}) ||
       digest_array(batch.arrays[0]));
  return digest;
}
enum { FIRST_BATCH = 29 }; // the digest of eight ones

static KVStoreHandle store;

// Touches what the library keeps for each thread, and what it keeps for all.
static void visit(intptr_t thread) {
  const char *json;
  NDArrayHandle array, ones;
  MUST(MXSymbolSaveToJSON(network, &json) || MXRandomSeed((int)thread));
  MUST(apply("_random_uniform shape=(3,)", 0, NULL, &array));
  MUST(apply("ones_like", 1, &params[BIAS], &ones) ||
       MXKVStorePush(store, 1, &(int){0}, &ones, 0) ||
       MXKVStorePull(store, 1, &(int){0}, &array, 0));
  CHECK(HOLDS(array, 1, 1, 1));
  CHECK_FAILS(apply("elemwise_add", HANDLES(ones, params[BETA]), &array), "shape");
  CHECK(first_batch(own(open_rows(), MXTrainFree)) == FIRST_BATCH);
  score(cached, SHAPES - 1);
  CHECK(digest_is(scores[SHAPES - 1]));
}

// Under ASan, the check at exit finds what a thread has left.
static void test_short_lived_threads_leave_nothing(void) {
  enum { ROUNDS = 10, BYTES_PER_THREAD = 1000 }; // the symbol's JSON is longer
  MUST(MXKVStoreCreate("local", &store) || MXKVStoreInit(store, 1, &(int){0}, &params[BIAS]));
  size_t used[2];
  for (int half = 0; half < 2; half++) {
    for (int round = 0; round < ROUNDS; round++)
      run_threads(visit);
    MUST(MXStorageEmptyCache(CPU, 0));
    used[half] = mallinfo2().uordblks;
  }
  CHECK(used[1] < used[0] + (size_t)ROUNDS * THREADS * BYTES_PER_THREAD);
  MUST(MXKVStoreFree(store));
}

static void make_noise(intptr_t thread) {
  const char *table;
  for (int round = 0; round < 6; round++)
    if (thread)
      score(thread % 2 ? cached : NULL, round);
    else
      MUST(MXSetProfilerState(round % 2) || MXAggregateProfileStatsPrint(&table, true));
}

static void test_the_profiler_is_switched_while_threads_work(void) {
  MUST(MXSetProfilerConfig(2, WORDS("profile_all", "aggregate_stats"), WORDS("1", "1")) ||
       MXSetProfilerState(1));
  run_threads(make_noise);
  MUST(MXSetProfilerState(0) || MXDumpProfile(true));
}

static atomic_bool stopping;
static atomic_int working;

static bool is_stopping(void) {
  return stopping;
}

static void fit_for_ever(intptr_t thread) {
  NDArrayHandle values[VARIABLES];
  training trainer;
  make_batch(values, 2, thread ? SIDE : LARGE_SIDE);
  make_params(values);
  MUST(make_training(network, values, "cpu(0)", &trainer) || fit(&trainer, values, "1"));
  double expected = digest;
  working++;
  CHECK_FAILS(fit(&trainer, values, "2000000000"), "interrupted");
  CHECK_FAILS(take_step(NULL, values), "interrupted"); // in the backward pass
  make_params(values);                                 // since that step has moved the statistics
  for (working--; stopping;)
    usleep(1000);
  digest = 0;
  CHECK(MXNDArrayWaitAll() == 0 && fit(&trainer, values, "1") == 0 && digest_is(expected));
}

static void await_workers(int count) {
  while (working != count)
    usleep(1000);
}

static void check_child(pid_t child) {
  int status;
  CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0);
}

// The sanitizers cannot follow a child that was forked from among running threads.
static void fork_children(void) {
#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
  TrainIterHandle rows = open_rows();
  for (int round = 0; round < 20; round++) {
    train_by(round % WAYS, LARGE_SIDE);
    pid_t child = fork();
    if (child == 0) {
      alarm(100); // a child that hangs must not outlive the test
      train_by(round % WAYS, LARGE_SIDE);
      _exit(!digest_is(trainings[round % WAYS]) || first_batch(rows) != FIRST_BATCH);
    }
    check_child(child);
  }
  MUST(MXTrainFree(rows));
#endif
}

static void test_fork_among_fit_loops_and_interrupt_them(void) {
  pthread_t threads[THREADS];
  MUST(MXSetInterruptCheck(is_stopping));
  start_threads(fit_for_ever, threads);
  await_workers(THREADS);
  fork_children();
  stopping = true;
  await_workers(0);
  stopping = false;
  join_threads(threads);
}

// From some moment of the exit on, its calls may fail.
static void work_for_ever(intptr_t thread) {
  for (uint32_t round = 0;; round++) {
    NDArrayHandle values[VARIABLES];
    make_batch(values, 2, round % 2 ? LARGE_SIDE : SIDE + round % 50);
    make_params(values);
    if (take_step(thread % 2 ? cached : NULL, values) && !strstr(MXGetLastError(), "exiting"))
      abort();
    free_owned();
    working += round == 0;
  }
}

// Returns from main with a prefetcher, a store and threads that compute.
static void leave_work_pending(void) {
  static pthread_t threads[THREADS];
  static _Atomic(void *) rows;
  alarm(100);
  rows = open_rows();
  MUST(MXKVStoreCreate("local", &store) || MXKVStoreInit(store, 1, &(int){0}, &params[BIAS]));
  start_threads(work_for_ever, threads);
  await_workers(THREADS);
  CHECK(first_batch(rows) == FIRST_BATCH);
}

static void test_exit_with_work_pending(void) {
  for (int round = 0; round < 5; round++) {
    pid_t child = fork();
    if (child == 0)
      _exit(execl("/proc/self/exe", "test_concurrency", "exit", NULL));
    check_child(child);
  }
}

static void set_up(void) {
  SymbolHandle built;
  MUST(build_network(&built) || MXSymbolCopy(built, &network) ||
       MXCreateCachedOpEX(network, 0, NULL, NULL, &cached, true));
  make_params(params);
  for (int i = FILTERS; i < LABEL; i++)
    MUST(MXNDArrayDetach(params[i], &params[i]));
  free_owned();
}

int main(int count, char **words) {
  set_up();
  if (count > 1 && strcmp(words[1], "exit") == 0) {
    leave_work_pending();
    return check_status();
  }
  enter_folder();
  FILE *rows = fopen("rows.csv", "w");
  for (int i = 0; rows && i < 200; i++)
    fputs("1,1\n", rows);
  REQUIRE(rows && fclose(rows) == 0);
  test_threads_serve_one_graph();
  test_predictors_share_weights();
  test_threads_train_their_own_models();
  test_short_lived_threads_leave_nothing();
  test_fork_among_fit_loops_and_interrupt_them();
  test_the_profiler_is_switched_while_threads_work();
  test_exit_with_work_pending();
  remove_folder();
  return check_status();
}
