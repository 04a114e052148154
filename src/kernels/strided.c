#include "kernels/strided.h"

#include <string.h>

#include "base/alloc.h"
#include "base/threads.h"
#include "kernels/cuda/move.h"
#include "kernels/loop.h"

enum { TO, FROM, BLOCK = 32 };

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

typedef struct {
  mx_loop loop;
  int64_t size;
  char *to;
  const char *from;
  // For a transposition: the axis along which `to` is contiguous, taken out of the loop.
  int64_t columns, column_stride;
} copy;

static void copy_row(void *context, const int64_t *offsets, int64_t count) {
  const copy *job = context;
  void *to = job->to + offsets[TO] * job->size;
  const void *from = job->from + offsets[FROM] * job->size;
  int64_t to_step = mx_loop_step(&job->loop, TO), from_step = mx_loop_step(&job->loop, FROM);
  if (to_step == 1 && from_step == 1)
    memcpy(to, from, count * job->size);
  else if (to_step == 1 && from_step == 0)
    fill(to, count, from, job->size);
  else
    BY_SIZE(job->size, for (int64_t i = 0; i < count; i++)((word *)to)[i * to_step] =
                           ((const word *)from)[i * from_step])
}

// `from` is contiguous along the row and `to` along the columns; square blocks keep both in cache.
static void transpose_rows(void *context, const int64_t *offsets, int64_t count) {
  const copy *job = context;
  int64_t row_stride = mx_loop_step(&job->loop, TO), column_stride = job->column_stride;
  for (int64_t row = 0; row < count; row += BLOCK)
    for (int64_t column = 0; column < job->columns; column += BLOCK) {
      void *to = job->to + (offsets[TO] + row * row_stride + column) * job->size;
      const void *from = job->from + (offsets[FROM] + row + column * column_stride) * job->size;
      int64_t height = MX_MIN(BLOCK, count - row), width = MX_MIN(BLOCK, job->columns - column);
      BY_SIZE(job->size, {
        for (int64_t i = 0; i < height; i++)
          for (int64_t j = 0; j < width; j++)
            ((word *)to)[i * row_stride + j] = ((const word *)from)[i + j * column_stride];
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
  if (contiguous < 0 || mx_loop_step(loop, TO) != 1 || mx_loop_step(loop, FROM) <= 1) {
    mx_loop_run(loop, MX_GRAIN, copy_row, &job);
    return 0;
  }
  job.columns = loop->shape.dim[last];
  job.column_stride = mx_loop_step(loop, FROM);
  swap_axes(loop, contiguous, last - 1);
  loop->shape.ndim--;
  mx_loop_run(loop, mx_grain_for(job.columns), transpose_rows, &job);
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
