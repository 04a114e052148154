// Lines of LibSVM's text format: `label [qid:N] index:value ... [# comment]`.
#pragma once

#include "base/dtype.h"

// Reads a line, which it changes, into one element and a dense row of `width`. `label` may be NULL.
int mx_libsvm_parse(char *line, mx_dtype dtype, void *label, void *row, int64_t width);
