// Lines of LibSVM's text format: `label [qid:N] index:value ... [# comment]`.
#pragma once

#include "io/features.h"

// Reads a line, which it changes, into one element and a row of `width` features. `label` may be
// NULL.
int mx_libsvm_parse(char *line, mx_dtype dtype, void *label, mx_features *row, int64_t width);
