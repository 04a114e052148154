#pragma once

#include "base/shape.h"

enum { MX_TILE = 32, MX_TILE_ROWS = 8 }; // a block has a thread for each column of this many rows

typedef struct {
  void *to;
  const void *from;
  int64_t count;
  mx_shape shape;
  int64_t to_strides[MX_MAX_DIMS], from_strides[MX_MAX_DIMS];
  // For a transposition: two more axes, outside `shape`. `from` is contiguous down the rows, and
  // `to` along the columns. `count` is then of tiles.
  int64_t rows, columns, row_stride, column_stride;
} mx_move_job;

typedef struct {
  void *to;
  int64_t count, element;
} mx_fill_job;
