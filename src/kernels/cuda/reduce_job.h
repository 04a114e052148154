#pragma once

#include "base/shape.h"

// The blocks along y each reduce a part of every output's inputs. If there are several, they write
// their totals as rows of `output`, and a second launch reduces those.
typedef struct {
  const void *input;
  void *output;
  int64_t outputs, each;
  bool keeps_last; // threads along x share the outputs, not the inputs of one
  bool first, last;
  mx_shape kept, reduced;
  int64_t kept_strides[MX_MAX_DIMS], reduced_strides[MX_MAX_DIMS];
} mx_reduce_job;
