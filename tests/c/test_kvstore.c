#include <pthread.h>

#include "arrays.h"
#include "kvstore/kvstore.h"
#include "op/builder.h"

#define NUMBER(n) {MX_ARG_INT, .whole = (n)}
#define NAME(s) {MX_ARG_TEXT, .text = (s)}
#define KEYS(...) ((mx_args){(mx_arg[]){__VA_ARGS__}, MX_COUNT(((mx_arg[]){__VA_ARGS__}))})

static mx_array *one, *two, *out, *longer;

static mx_kvstore *store_with(mx_args keys, mx_arrays values) {
  mx_kvstore *store = mx_kvstore_new("Device");
  REQUIRE(store && mx_kvstore_init(store, keys, values) == 0);
  return store;
}

static bool stores(mx_kvstore *store, mx_args key, float value) {
  return mx_kvstore_pull(store, key, MX_ARRAYS(out)) == 0 && holds_only(out, value);
}

static void test_sums_by_key(void) {
  mx_kvstore *store = store_with(KEYS(NAME("a"), NAME("b")), MX_ARRAYS(one, two));
  CHECK(strcmp(mx_kvstore_type(store), "device") == 0);
  CHECK(stores(store, KEYS(NAME("b")), 2));
  CHECK(!mx_kvstore_push(store, KEYS(NAME("b"), NAME("a"), NAME("b")), MX_ARRAYS(one, two, two)));
  CHECK(stores(store, KEYS(NAME("a")), 2) && stores(store, KEYS(NAME("b")), 3));
  CHECK(holds_only(one, 1) && holds_only(two, 2));
  mx_release(store);
}

static void test_a_refused_call_changes_nothing(void) {
  mx_kvstore *store = store_with(KEYS(NUMBER(1), NUMBER(2)), MX_ARRAYS(one, one));
  CHECK_FAILS(mx_kvstore_init(store, KEYS(NUMBER(3), NUMBER(1)), MX_ARRAYS(two, two)), "twice");
  CHECK_FAILS(mx_kvstore_pull(store, KEYS(NUMBER(3)), MX_ARRAYS(out)), "key 3: it has not been");
  CHECK_FAILS(mx_kvstore_init(store, KEYS(NAME("a")), MX_ARRAYS(two)), "keys are integers");
  CHECK_FAILS(mx_kvstore_push(store, KEYS(NUMBER(1), NUMBER(2)), MX_ARRAYS(two, longer)),
              "key 2: it has shape");
  CHECK_FAILS(mx_kvstore_push(store, KEYS(NUMBER(1)), MX_ARRAYS(two, two)), "1 keys for 2 arrays");
  CHECK_FAILS(mx_kvstore_push(store, KEYS(NUMBER(1)), MX_ARRAYS(NULL)), "missing");
  CHECK(stores(store, KEYS(NUMBER(1)), 1));
  CHECK_FAILS(!mx_kvstore_new("distant"), "'distant' is not a type");
  mx_release(store);
}

static int releases;

static void count_release(void *context) {
  (void)context;
  releases++;
}

// Removes itself from the store, which it could not do under a lock, and then subtracts.
static mx_status subtract_once(void *store, const mx_arg *key, mx_array *pushed, mx_array *stored) {
  CHECK(key->whole == 7 && mx_kvstore_set_updater(store, (mx_updater){0}) == 0 && releases == 0);
  mx_array *difference = apply("elemwise_sub", stored, pushed);
  mx_array_assign(stored, difference);
  mx_release(difference);
  return 0;
}

static void test_an_updater_may_call_the_store(void) {
  mx_kvstore *store = store_with(KEYS(NUMBER(7)), MX_ARRAYS(one));
  CHECK(mx_kvstore_set_updater(store, (mx_updater){subtract_once, count_release, store}) == 0);
  CHECK(mx_kvstore_push(store, KEYS(NUMBER(7), NUMBER(7)), MX_ARRAYS(two, two)) == 0);
  CHECK(stores(store, KEYS(NUMBER(7)), -3) && releases == 1 && holds_only(one, 1));
  mx_release(store);
}

static void *use_own_keys(void *store) {
  static atomic_int next_key;
  mx_array *sum = vector_of(3, 0);
  for (int round = 0; round < 500; round++) {
    int key = ++next_key;
    CHECK(mx_kvstore_init(store, KEYS(NUMBER(key)), MX_ARRAYS(one)) == 0);
    CHECK(mx_kvstore_pushpull(store, KEYS(NUMBER(key), NUMBER(0), NUMBER(key)),
                              MX_ARRAYS(one, two, two), KEYS(NUMBER(key)), MX_ARRAYS(sum)) == 0);
    CHECK(holds_only(sum, 3));
  }
  mx_release(sum);
  return NULL;
}

static void test_threads_share_a_store(void) {
  mx_kvstore *store = store_with(KEYS(NUMBER(0)), MX_ARRAYS(one));
  pthread_t threads[4];
  for (int i = 0; i < MX_COUNT(threads); i++)
    REQUIRE(pthread_create(&threads[i], NULL, use_own_keys, store) == 0);
  for (int i = 0; i < MX_COUNT(threads); i++)
    pthread_join(threads[i], NULL);
  CHECK(stores(store, KEYS(NUMBER(0)), 2));
  mx_release(store);
}

int main(void) {
  one = vector_of(3, 1);
  two = vector_of(3, 2);
  out = vector_of(3, 0);
  longer = vector_of(4, 0);
  test_sums_by_key();
  test_a_refused_call_changes_nothing();
  test_an_updater_may_call_the_store();
  test_threads_share_a_store();
  mx_release(one);
  mx_release(two);
  mx_release(out);
  mx_release(longer);
  return check_status();
}
