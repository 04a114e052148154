// The two jobs of `mxnet im2rec`. Each prints what it wrote.
#pragma once

#include <stdbool.h>

typedef struct {
  const char *prefix, *root;
  const char *const *extensions; // ends with NULL
  bool recursive, shuffle;
  int chunks;
  double train_ratio, test_ratio;
} mx_listing;

// Writes the .lst files of the images under `root`.
int mx_list_images(const mx_listing *how);

typedef struct {
  const char *root;
  bool pass_through, center_crop, all_labels, skip_unreadable;
  int shorter_side; // 0 keeps the size
  int channels;     // as in mx_decoding
  const char *extension;
  int quality; // as in mx_encoding
  int threads;
} mx_pack_options;

// Writes the .rec and .idx files of a list, whose name ends in .lst, beside it.
int mx_pack_images(const char *list, const mx_pack_options *how);
