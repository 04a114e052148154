#include "kernels/strided.h"

#include <string.h>

#include "base/alloc.h"
#include "base/threads.h"
#include "kernels/cuda/move.h"
#include "kernels/loop.h"

enum { TO, FROM, BLOCK = 32, SHORT_ROW = 8, CACHED_ROWS = 128, CACHE_LINE = 64 };

// Runs `statement` with `word` as the unsigned type of `size` bytes.
#define BY_SIZE(size, statement) \
  if ((size) == 4) { \
    typedef uint32_t word __attribute__((may_alias)); \
    statement; \
  } else if ((size) == 8) { \
    typedef uint64_t word __attribute__((may_alias)); \
    statement; \
  } else if ((size) == 2) { \
    typedef uint16_t word __attribute__((may_alias)); \
    statement; \
  } else { \
    typedef uint8_t word; \
    statement; \
  }

MX_VECTORIZED static void fill(void *to, int64_t count, const void *element, size_t size) {
  BY_SIZE(size, {
    word value = *(const word *)element;
    for (int64_t i = 0; i < count; i++)
      ((word *)to)[i] = value;
  })
}

void mx_fill(void *to, int64_t count, const void *element, size_t size) {
  fill(to, count, element, size);
}

// Column by column, so that the inner loop is the long one.
static void copy_block(void *to, mx_block_steps to_steps, const void *from,
                       mx_block_steps from_steps, int64_t rows, int64_t columns, size_t size) {
  BY_SIZE(size, {
    for (int64_t j = 0; j < columns; j++) {
      word *target = (word *)to + j * to_steps.column;
      const word *source = (const word *)from + j * from_steps.column;
      _Pragma("GCC unroll 4") for (int64_t i = 0; i < rows; i++) target[i * to_steps.row] =
          source[i * from_steps.row];
    }
  })
}

void mx_pack_block(void *to, const void *from, mx_block_steps steps, int64_t rows, int64_t columns,
                   size_t size) {
  copy_block(to, (mx_block_steps){columns, 1}, from, steps, rows, columns, size);
}

typedef struct {
  mx_loop loop;
  int64_t size;
  char *to;
  const char *from;
  // Taken out of the loop: a short axis, or in a transposition that along which `to` is contiguous.
  mx_loop_axis columns;
} copy;

static void copy_row(void *context, const int64_t *offsets, int64_t count) {
  const copy *job = context;
  char *to = job->to + offsets[TO] * job->size;
  const char *from = job->from + offsets[FROM] * job->size;
  mx_block_steps to_steps = {mx_loop_step(&job->loop, TO), job->columns.strides[TO]};
  mx_block_steps from_steps = {mx_loop_step(&job->loop, FROM), job->columns.strides[FROM]};
  bool dense = job->columns.size == 1 && to_steps.row == 1;
  if (dense && from_steps.row == 1)
    memcpy(to, from, count * job->size);
  else if (dense && from_steps.row == 0)
    fill(to, count, from, job->size);
  else
    for (int64_t done = 0; done < count; done += CACHED_ROWS)
      copy_block(to + done * to_steps.row * job->size, to_steps,
                 from + done * from_steps.row * job->size, from_steps,
                 MX_MIN(CACHED_ROWS, count - done), job->columns.size, job->size);
}

// `from` is contiguous along the row and `to` along the columns. A square block is read into a
// buffer, since lines that are a power of two apart would push each other out of the cache.
static void transpose_rows(void *context, const int64_t *offsets, int64_t count) {
  const copy *job = context;
  int64_t row_stride = mx_loop_step(&job->loop, TO), column_stride = job->columns.strides[FROM];
  for (int64_t row = 0; row < count; row += BLOCK)
    for (int64_t column = 0; column < job->columns.size; column += BLOCK) {
      void *to = job->to + (offsets[TO] + row * row_stride + column) * job->size;
      const void *from = job->from + (offsets[FROM] + row + column * column_stride) * job->size;
      int64_t height = MX_MIN(BLOCK, count - row);
      int64_t width = MX_MIN(BLOCK, job->columns.size - column);
      if (height < BLOCK || width < BLOCK) {
        copy_block(to, (mx_block_steps){1, row_stride}, from, (mx_block_steps){column_stride, 1},
                   width, height, job->size);
        continue;
      }
      // The processor does not foresee the next block's lines.
      for (int64_t j = BLOCK; j < MX_MIN(2L * BLOCK, job->columns.size - column); j++)
        for (int64_t at = 0; at < BLOCK * job->size; at += CACHE_LINE)
          __builtin_prefetch((const char *)from + j * column_stride * job->size + at, 0, 2);
      BY_SIZE(job->size, {
        word block[BLOCK][BLOCK];
        for (int64_t j = 0; j < BLOCK; j++)
          memcpy(block[j], (const word *)from + j * column_stride, sizeof *block);
        for (int64_t i = 0; i < BLOCK; i++)
          for (int64_t j = 0; j < BLOCK; j++)
            ((word *)to)[i * row_stride + j] = block[j][i];
      })
    }
}

static void swap_axes(mx_loop *loop, int a, int b) {
  int64_t *rows[] = {loop->shape.dim, loop->strides[TO], loop->strides[FROM]};
  for (int k = 0; k < MX_COUNT(rows); k++) {
    int64_t held = rows[k][a];
    rows[k][a] = rows[k][b];
    rows[k][b] = held;
  }
}

int mx_strided_copy(mx_device device, const mx_shape *shape, size_t size, void *to,
                    const int64_t *to_strides, const void *from, const int64_t *from_strides) {
  copy job = {.size = (int64_t)size, .to = to, .from = from};
  mx_loop *loop = &job.loop;
  if (mx_shape_size(shape) == 0)
    return 0;
  mx_loop_start(loop, shape);
  mx_loop_add(loop, to_strides);
  mx_loop_add(loop, from_strides);
  mx_loop_simplify(loop);
#ifdef MX_USE_CUDA
  if (mx_is_gpu(device))
    return mx_cuda_strided_copy(device, loop, size, to, from);
#endif
  (void)device;

  int last = loop->shape.ndim - 1, contiguous = last;
  while (contiguous >= 0 && loop->strides[FROM][contiguous] != 1)
    contiguous--;
  bool transposes = contiguous >= 0 && mx_loop_step(loop, TO) == 1 && mx_loop_step(loop, FROM) > 1;
  job.columns = mx_loop_take_short_axis(loop, SHORT_ROW);
  if (job.columns.size > 1 || !transposes) {
    mx_loop_run(loop, mx_grain_for(job.columns.size), copy_row, &job);
    return 0;
  }
  job.columns = (mx_loop_axis){loop->shape.dim[last], {[FROM] = mx_loop_step(loop, FROM)}};
  swap_axes(loop, contiguous, last - 1);
  loop->shape.ndim--;
  mx_loop_run(loop, mx_grain_for(job.columns.size), transpose_rows, &job);
  return 0;
}

int mx_array_fill(const mx_array *array, mx_number value) {
  int64_t element = 0;
  mx_number_store(&element, array->dtype, value);
#ifdef MX_USE_CUDA
  if (mx_is_gpu(array->device))
    return mx_cuda_fill(array, element);
#endif
  return mx_strided_copy(MX_HOST, &MX_SHAPE(mx_array_size(array)), mx_dtype_size(array->dtype),
                         array->data, (int64_t[]){1}, &element, (int64_t[]){0});
}
