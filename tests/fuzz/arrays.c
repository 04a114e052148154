// Files of arrays: MXNet's, safetensors, .npz, .npy, and an optimizer's states.
#include "array/foreign_files.h"
#include "array/npy.h"
#include "base/file.h"
#include "base/inflate.h"
#include "fuzz.h"
#include "train/optimizer.h"

static mx_bytes encode(const mx_array *array) {
  char *bytes;
  size_t size;
  ENSURE(mx_array_encode(array, true, &bytes, &size) == 0);
  return (mx_bytes){bytes, size};
}

static void ensure_equal(const mx_array *first, const mx_array *second) {
  mx_bytes a = encode(first), b = encode(second);
  ENSURE(a.size == b.size && memcmp(a.data, b.data, a.size) == 0);
  free(a.data);
  free(b.data);
}

static void pickle_and_compare(const mx_array *array) {
  mx_bytes bytes = encode(array);
  mx_array *again;
  ENSURE(mx_array_decode(bytes.data, bytes.size, &again) == 0);
  ensure_equal(array, again);
  mx_release(again);
  free(bytes.data);
}

static void convert_and_compare(const mx_array_file *file, mx_writer *write) {
  char *bytes;
  size_t size;
  mx_array_file again;
  if (!ACCEPTED(mx_array_file_check_names(file) || mx_file_collect(write, file, &bytes, &size)))
    return;
  ENSURE(mx_array_file_parse(bytes, size, &again) == 0 && again.count == file->count);
  for (int i = 0; i < file->count; i++) {
    ensure_equal(file->arrays[i], again.arrays[i]);
    ENSURE(!file->names || !again.names || strcmp(file->names[i], again.names[i]) == 0);
  }
  mx_array_file_free(&again);
  free(bytes);
}

// The first name says whose states they are.
static void resume_training(const mx_array_file *file) {
  mx_optimizer *optimizer = mx_optimizer_create(file->names[0], (mx_settings){0}, NULL);
  if (optimizer && ACCEPTED(mx_optimizer_set_states(optimizer, file))) {
    mx_array *weight = mx_array_new(&MX_SHAPE(2, 3), MX_FLOAT32, MX_HOST);
    ENSURE(weight && mx_array_zero(weight) == 0);
    mx_array *gradient = mx_array_copy(weight, MX_FLOAT32, MX_HOST);
    (void)ACCEPTED(mx_optimizer_update(optimizer, 0, gradient, weight, MX_UNSCALED));
    mx_release(gradient);
    mx_release(weight);
  }
  mx_release(optimizer);
}

// A few bytes may stand for a sparse array with millions of empty rows, which are slow to compare.
static bool is_small(const mx_array *array) {
  return array->stype == MX_DENSE || array->shape.dim[0] < 1 << 16;
}

void fuzz_arrays(fuzz_input input) {
  mx_array *bare;
  if (ACCEPTED(mx_array_decode(input.data, input.size, &bare))) {
    if (is_small(bare))
      pickle_and_compare(bare);
    mx_release(bare);
  }
  mx_array_file file;
  if (!ACCEPTED(mx_array_file_parse(input.data, input.size, &file)))
    return;
  bool dense = true;
  for (int i = 0; i < file.count; i++) {
    dense &= file.arrays[i]->stype == MX_DENSE;
    if (is_small(file.arrays[i]))
      pickle_and_compare(file.arrays[i]);
  }
  if (dense) {
    convert_and_compare(&file, mx_safetensors_write);
    convert_and_compare(&file, mx_npz_write);
  }
  if (file.count && file.names)
    resume_training(&file);
  mx_array_file_free(&file);
}

// Two bytes give the size, and the stream follows. In an archive, its checksum hides the result.
void fuzz_inflate(fuzz_input input) {
  size_t size = (size_t)fuzz_choose(&input, 256) * 256;
  size += fuzz_choose(&input, 256);
  uint8_t *stream = mx_alloc_raw(input.size), *zeros = mx_alloc(size, 1), *ones = mx_alloc(size, 1);
  ENSURE(stream && zeros && ones);
  memcpy(stream, input.data, input.size);
  memset(ones, 0xFF, size);
  if (ACCEPTED(mx_inflate(zeros, size, stream, input.size))) // then it has written every byte
    ENSURE(mx_inflate(ones, size, stream, input.size) == 0 && memcmp(zeros, ones, size) == 0);
  free(stream);
  free(zeros);
  free(ones);
}

void fuzz_npy(fuzz_input input) {
  mx_array *array;
  if (!ACCEPTED(!(array = mx_npy_parse(input.data, input.size))))
    return;
  char *bytes;
  size_t size;
  ENSURE(mx_file_collect(mx_npy_write, array, &bytes, &size) == 0);
  mx_array *again = mx_npy_load(fuzz_file("array.npy", (fuzz_input){bytes, size}));
  ENSURE(again);
  ensure_equal(array, again);
  mx_release(again);
  mx_release(array);
  free(bytes);
}
