// The .npy, CSV and image files that feed a network's inputs.
#pragma once

#include "tool/images.h"
#include "train/iterator.h"

// clang-format off
#define MX_CSV_OPTIONS \
  {"delimiter", "D", "for CSV: , ; : | tab or space (default: the first , ; or tab)"}, \
  {"skip-rows", "N", "lines to pass over at the start of each CSV file, such as a header"}
// clang-format on

// Loads the files of two options, each as the dtype and the sample shape of its variable. Each data
// variable must get one, and each label too if there is a `label_option`. Free `data` even after a
// failure.
int mx_data_load(const mx_network *network, const mx_command_line *line, const char *data_option,
                 const char *label_option, mx_named_arrays *data);

// Fails unless the arrays all have the same number of samples, and some.
int mx_data_count(const mx_named_arrays *data, int64_t *samples);

// Records that the network is fed batches of `batch_size` of these samples, and fails unless they
// fit it. With 0 it is fed the arrays whole.
int mx_data_declare(mx_network *network, const mx_named_arrays *data, int64_t batch_size);

// Takes data that passed mx_data_count. The last batch is padded, by 65,536 samples at most.
mx_iterator *mx_data_batches(const mx_named_arrays *data, int64_t batch_size, bool shuffle);
