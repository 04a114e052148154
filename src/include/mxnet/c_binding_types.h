// The types of c_binding_api.h, which is generated from spec/api.yaml. Arguments are borrowed.
// Results are owned: mx_api_release() each handle, and free() each string, list and block.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// 0, or -1 with the cause in mx_api_last_error().
typedef int mx_status;

typedef struct mx_array mx_array;
typedef struct mx_kvstore mx_kvstore;
typedef struct mx_symbol mx_symbol;
typedef struct mx_cached_op mx_cached_op;
typedef struct mx_executor mx_executor;
typedef struct mx_record_reader mx_record_reader;
typedef struct mx_record_writer mx_record_writer;
typedef struct mx_data_iter mx_data_iter;
typedef struct mx_optimizer mx_optimizer;
typedef struct mx_metric mx_metric;
typedef struct mx_iterator mx_iterator;
typedef struct mx_model mx_model;
typedef struct mx_train_loop mx_train_loop;

typedef struct {
  mx_array **items;
  int count;
} mx_arrays;

// Some of the arrays may be NULL.
typedef mx_arrays mx_arrays_or_null;

// An operator's outputs, which a binding unwraps when there is only one.
typedef mx_arrays mx_results;

// Some of the symbols may be NULL.
typedef struct {
  mx_symbol **items;
  int count;
} mx_symbols;

typedef struct {
  char **items;
  int count;
} mx_strings;

// As a shape, a count of -1 means that it is unknown.
typedef struct {
  int64_t *items;
  int count;
} mx_ints;

typedef struct {
  mx_ints *items;
  int count;
} mx_shapes;

typedef struct {
  double *items;
  int count;
} mx_doubles;

typedef struct {
  void *data;
  size_t size;
} mx_bytes;

// Bytes that the library writes.
typedef mx_bytes mx_buffer;

// DLPack's DLManagedTensorVersioned or DLManagedTensor. A call that succeeds takes it over.
typedef struct {
  void *managed;
  bool versioned;
} mx_dlpack;

// The value of one parameter of an operator. Text is accepted for every type.
typedef struct mx_arg {
  enum { MX_ARG_DEFAULT, MX_ARG_NONE, MX_ARG_INT, MX_ARG_REAL, MX_ARG_TEXT, MX_ARG_LIST } kind;
  int count; // of `items`
  union {
    int64_t whole;
    double real;
    const char *text;
    struct mx_arg *items;
  };
} mx_arg;

// Parameters in the order in which the operator declares them.
typedef struct {
  mx_arg *items;
  int count;
} mx_args;

// Updates the array `stored` under a KVStore's `key` in place, from the sum that was `pushed`.
// `call` borrows its arguments, and fails after mx_api_set_error(). The library calls `release`
// once, unless it is NULL.
typedef struct {
  mx_status (*call)(void *context, const mx_arg *key, mx_array *pushed, mx_array *stored);
  void (*release)(void *context);
  void *context;
} mx_updater;

// A function of the binding's language from arrays to arrays. `call` fills all of `results` with
// owned arrays or NULL, or fails after mx_api_set_error(). The library calls `release` once.
typedef struct {
  mx_status (*call)(void *context, mx_arrays arguments, mx_arrays results);
  void (*release)(void *context);
  void *context;
} mx_callback;

// A function of the binding's language that is shown the arrays of a running graph, with their
// names and their operators'. It borrows them, and fails as an mx_callback does.
typedef struct {
  mx_status (*call)(void *context, const char *name, const char *op_name, mx_array *array);
  void (*release)(void *context); // may be NULL
  void *context;
  bool inputs_too;
  bool is_hook; // a CachedOp sets it: variables and hidden outputs are not shown
} mx_observer;
