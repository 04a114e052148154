// What each metric takes from one label and one output, and the value that follows.
#pragma once

#include "train/arrays.h"
#include "train/settings.h"

typedef struct {
  const char *name, *output_names, *label_names, *average;
  int64_t axis, top_k, ignore_label;
  double eps;
} mx_measure_options;

// All zeros before the first batch.
typedef struct {
  double sum, count;
  double outcomes[2][2];           // of a yes-or-no prediction, by truth and then by guess
  double means[2], products[2][2]; // of labels and outputs; the products are centered
  mx_array *classes; // float64 (classes, 2): how often each was true and guessed; never changed
} mx_tally;

typedef struct {
  mx_kind kind;
  void (*add)(mx_builder *b, const mx_measure_options *o, mx_array *label, mx_array *output,
              mx_tally *tally);
  double (*value)(const mx_tally *tally); // of a tally whose count is not 0
  bool unlabelled;                        // `add` is given no label
  bool pools_outputs;                     // its "macro" average scores a batch's outputs as one
} mx_measure;

const mx_measure *mx_measure_find(const char *name);
