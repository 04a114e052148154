// The rows of a csr batch while they are read, one after another.
#pragma once

#include "array/array.h"

typedef struct {
  int64_t row, column;
  int64_t value; // room for any dtype
} mx_feature;

typedef struct {
  MX_LIST(mx_feature) list;
  int64_t row; // the one being read
} mx_features; // all zeros has none

// Forgets what the row being read has so far.
void mx_features_restart_row(mx_features *self);

// Puts that row in order. Fails if it has a column twice.
int mx_features_finish_row(mx_features *self);

// Makes them the parts of a csr array, and forgets them.
int mx_features_deliver(mx_features *self, mx_array *batch);
