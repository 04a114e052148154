#include "array/array_file.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "array/foreign_files.h"
#include "array/sparse.h"
#include "base/file.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the files are little-endian");

static const uint64_t list_magic = 0x112;
static const uint32_t magic_v1 = 0xF993FAC8, magic_v2 = 0xF993FAC9, magic_v3 = 0xF993FACA;

#define PUT(stream, type, value) fwrite(&(type){value}, sizeof(type), 1, stream)

typedef struct {
  const mx_array_file *file;
  bool np_shape, bare;
} writing;

static void write_shape(FILE *stream, const mx_shape *shape) {
  PUT(stream, int32_t, shape->ndim);
  fwrite(shape->dim, sizeof(int64_t), shape->ndim, stream);
}

// `blocks` are the elements and then a sparse array's indptr and indices, any of which may be NULL.
static int write_record(FILE *stream, uint32_t magic, const mx_array *array,
                        const mx_array *const blocks[3]) {
  PUT(stream, uint32_t, magic);
  PUT(stream, int32_t, array->stype);
  if (array->stype != MX_DENSE)
    write_shape(stream, &blocks[0]->shape);
  write_shape(stream, &array->shape);
  PUT(stream, int32_t, array->device.type);
  PUT(stream, int32_t, array->device.id);
  PUT(stream, int32_t, array->dtype);
  for (int i = 1; i < 3; i++)
    if (blocks[i]) {
      PUT(stream, int32_t, blocks[i]->dtype);
      write_shape(stream, &blocks[i]->shape);
    }
  for (int i = 0; i < 3; i++) {
    mx_array *host = blocks[i] ? mx_array_on_host(blocks[i]) : NULL;
    MX_TRY(blocks[i] && !host);
    if (host)
      fwrite(host->data, 1, mx_array_bytes(host), stream);
    mx_release(host);
  }
  return 0;
}

static int write_array(FILE *stream, const mx_array *array, bool np_shape) {
  // Version 2 takes a shape without axes to mean that there is no array.
  if (array->stype == MX_DENSE)
    return write_record(stream, np_shape || array->shape.ndim == 0 ? magic_v3 : magic_v2, array,
                        (const mx_array *[3]){array});
  mx_parts *parts = mx_storage_wait(array->storage) ? NULL : mx_sparse_parts(array);
  int status =
      !parts ? -1
             : write_record(stream, magic_v2, array,
                            (const mx_array *[]){parts->values, parts->indptr, parts->indices});
  mx_release(parts);
  return status;
}

static int write_file(FILE *stream, const void *context) {
  const writing *job = context;
  const mx_array_file *file = job->file;
  if (job->bare)
    return write_array(stream, file->arrays[0], job->np_shape);
  PUT(stream, uint64_t, list_magic);
  PUT(stream, uint64_t, 0);
  PUT(stream, uint64_t, file->count);
  for (int i = 0; i < file->count; i++)
    MX_TRY(write_array(stream, file->arrays[i], job->np_shape));
  PUT(stream, uint64_t, file->names ? file->count : 0);
  for (int i = 0; file->names && i < file->count; i++) {
    PUT(stream, uint64_t, strlen(file->names[i]));
    fputs(file->names[i], stream);
  }
  return 0;
}

static int by_text(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

int mx_array_file_check_names(const mx_array_file *file) {
  if (!file->names)
    return 0;
  char **sorted = MX_NEW(char *, file->count);
  MX_TRY(!sorted);
  memcpy((void *)sorted, (const void *)file->names, file->count * sizeof *sorted);
  qsort((void *)sorted, file->count, sizeof *sorted, by_text);
  int status = 0;
  for (int i = 1; !status && i < file->count; i++)
    if (strcmp(sorted[i - 1], sorted[i]) == 0)
      status = mx_fail("two arrays are named %s", sorted[i]);
  free((void *)sorted);
  return status;
}

static int check_dense(const mx_array_file *file) {
  for (int i = 0; i < file->count; i++)
    if (file->arrays[i]->stype != MX_DENSE)
      return mx_fail("array %d is sparse, which only MXNet's format can hold", i);
  return 0;
}

int mx_array_file_save(const char *path, const mx_array_file *file, bool np_shape) {
  const char *dot = strrchr(path, '.'), *extension = dot ? dot : "";
  mx_writer *foreign = strcmp(extension, ".safetensors") == 0 ? mx_safetensors_write
                       : strcmp(extension, ".npz") == 0       ? mx_npz_write
                                                              : NULL;
  if (!foreign)
    return mx_file_save(path, write_file, &(writing){file, np_shape, false});
  if (check_dense(file) || mx_array_file_check_names(file))
    return mx_fail_within("cannot save %s", path);
  return mx_file_save(path, foreign, file);
}

int mx_array_encode(const mx_array *array, bool np_shape, char **bytes, size_t *size) {
  mx_array_file file = {.arrays = (mx_array **)&array, .count = 1};
  return mx_file_collect(write_file, &(writing){&file, np_shape, true}, bytes, size);
}

typedef struct {
  FILE *stream;
  uint64_t offset, size;
  int64_t unwritten_rows; // of the csr arrays so far that have no indptr
} reader;

// Fails unless `count` items of `size` bytes are left.
static int expect(const reader *in, uint64_t count, uint64_t size, const char *what) {
  if (count <= (in->size - in->offset) / size)
    return 0;
  return mx_fail("the data is too short for %s: it ends at %" PRIu64 " bytes", what, in->size);
}

static int take(reader *in, void *to, size_t bytes, const char *what) {
  MX_TRY(expect(in, bytes, 1, what));
  if (fread(to, 1, bytes, in->stream) != bytes)
    return mx_fail("cannot read %s: %s", what, ferror(in->stream) ? strerror(errno) : "cut short");
  in->offset += bytes;
  return 0;
}

// In the oldest generation the magic word is the rank, and sizes have 32 bits.
static int read_shape(reader *in, uint32_t magic, mx_shape *shape) {
  bool oldest = magic < magic_v1 || magic > magic_v3;
  int32_t ndim = (int32_t)magic;
  if (!oldest)
    MX_TRY(take(in, &ndim, sizeof ndim, "a shape"));
  if (ndim == (magic == magic_v3 ? -1 : 0))
    return mx_fail("an array was saved before it had a shape");
  if (ndim < 0 || ndim > MX_MAX_DIMS)
    return mx_fail("an array has %d axes, where the limit is %d", ndim, MX_MAX_DIMS);
  *shape = (mx_shape){.ndim = ndim};
  for (int axis = 0; axis < ndim; axis++)
    MX_TRY(take(in, &shape->dim[axis], oldest ? sizeof(uint32_t) : sizeof(int64_t), "a shape"));
  return mx_shape_check(shape);
}

typedef struct {
  int32_t dtype;
  mx_shape shape;
} block;

void mx_array_tidy_bools(mx_array *array) {
  uint8_t *bytes = array->data;
  for (size_t i = 0; array->dtype == MX_BOOL && i < mx_array_bytes(array); i++)
    bytes[i] = bytes[i] != 0;
}

// Each of these leaves a partly read array in `*array` for the caller to release.
static int read_block(reader *in, const block *what, mx_array **array) {
  if (!mx_dtype_in(what->dtype, MX_ALL_DTYPES))
    return mx_fail("%d is not the code of a supported dtype", what->dtype);
  MX_TRY(
      expect(in, mx_shape_size(&what->shape), mx_dtype_size(what->dtype), "an array's elements"));
  *array = mx_array_new(&what->shape, what->dtype, MX_HOST);
  MX_TRY(*array ? take(in, (*array)->data, mx_array_bytes(*array), "an array's elements") : -1);
  mx_array_tidy_bools(*array);
  return 0;
}

static int read_parts(reader *in, const block *values, mx_stype stype, mx_parts *parts) {
  block indptr, indices;
  if (stype == MX_CSR)
    MX_TRY(take(in, &indptr.dtype, sizeof(int32_t), "a dtype") ||
           read_shape(in, magic_v2, &indptr.shape));
  MX_TRY(take(in, &indices.dtype, sizeof(int32_t), "a dtype") ||
         read_shape(in, magic_v2, &indices.shape));
  return read_block(in, values, &parts->values) ||
         (stype == MX_CSR && read_block(in, &indptr, &parts->indptr)) ||
         read_block(in, &indices, &parts->indices);
}

// MXNet leaves out the indptr of an array that was never written. The limit keeps a few damaged
// bytes from taking all memory.
static int count_unwritten(reader *in, int64_t rows) {
  enum { MOST_UNWRITTEN_ROWS = 1 << 24 };
  if ((in->unwritten_rows += rows) <= MOST_UNWRITTEN_ROWS)
    return 0;
  return mx_fail("csr arrays without an indptr have %" PRId64 " rows, where the limit is %d",
                 in->unwritten_rows, MOST_UNWRITTEN_ROWS);
}

static int read_sparse(reader *in, const block *values, const mx_shape *shape, mx_stype stype,
                       mx_array **array) {
  mx_parts given = {0}, sound = {0};
  mx_array outline = {.shape = *shape, values->dtype, .stype = stype};
  int status = mx_stype_check(stype, shape) || read_parts(in, values, stype, &given);
  if (!status && given.indptr && !mx_array_size(given.indptr) && !mx_array_size(given.indices) &&
      !mx_array_size(given.values))
    status = count_unwritten(in, shape->dim[0]) ||
             !(*array = mx_array_new_as(shape, values->dtype, MX_HOST, stype));
  else if (!status)
    status = mx_sparse_check(&outline, &given, &sound) ||
             !(*array = mx_sparse_new(shape, sound.values, sound.indices, sound.indptr));
  mx_parts_release(&given);
  mx_parts_release(&sound);
  return status ? -1 : 0;
}

static int read_array(reader *in, mx_array **array) {
  uint32_t magic;
  int32_t stype = MX_DENSE, device[2];
  block elements;
  mx_shape shape;
  MX_TRY(take(in, &magic, sizeof magic, "an array"));
  if (magic == magic_v2 || magic == magic_v3)
    MX_TRY(take(in, &stype, sizeof stype, "a storage type"));
  if (stype < MX_DENSE || stype > MX_CSR)
    return mx_fail("%d is not the code of a storage type", stype);
  MX_TRY(read_shape(in, magic, &elements.shape) ||
         (stype != MX_DENSE && read_shape(in, magic, &shape)));
  MX_TRY(take(in, device, sizeof device, "a device") ||
         take(in, &elements.dtype, sizeof(int32_t), "a dtype"));
  if (device[0] < MX_CPU || device[0] > MX_CPU_SHARED)
    return mx_fail("%d is not the code of a device", device[0]);
  return stype == MX_DENSE ? read_block(in, &elements, array)
                           : read_sparse(in, &elements, &shape, stype, array);
}

static int read_names(reader *in, mx_array_file *file) {
  uint64_t count;
  MX_TRY(take(in, &count, sizeof count, "the number of names"));
  if (count == 0)
    return 0;
  if (count != (uint64_t)file->count)
    return mx_fail("there are %" PRIu64 " names for %d arrays", count, file->count);
  if (!(file->names = MX_NEW(char *, count)))
    return -1;
  for (int i = 0; i < file->count; i++) {
    uint64_t length;
    MX_TRY(take(in, &length, sizeof length, "a name"));
    MX_TRY(expect(in, length, 1, "a name"));
    if (!(file->names[i] = MX_NEW(char, length + 1)))
      return -1;
    MX_TRY(take(in, file->names[i], length, "a name"));
    if (strlen(file->names[i]) != length)
      return mx_fail("name %d holds a NUL character", i);
  }
  return 0;
}

static int read_list(reader *in, mx_array_file *file) {
  enum { SMALLEST_ARRAY = 20 };
  struct {
    uint64_t magic, unused, count;
  } header;
  MX_TRY(take(in, &header, sizeof header, "the header"));
  if (header.magic != list_magic)
    return mx_fail("this is not an MXNet array file, nor safetensors or .npz");
  MX_TRY(expect(in, header.count, SMALLEST_ARRAY, "the arrays that it declares"));
  if (header.count > INT_MAX)
    return mx_fail("%" PRIu64 " arrays are too many", header.count);
  if (!(file->arrays = MX_NEW(mx_array *, header.count)))
    return -1;
  file->count = (int)header.count;
  for (int i = 0; i < file->count; i++)
    if (read_array(in, &file->arrays[i]))
      return mx_fail_within("array %d", i);
  return read_names(in, file);
}

int mx_array_file_reserve(mx_array_file *file, size_t count) {
  MX_TRY(!(file->arrays = MX_NEW(mx_array *, count)) || !(file->names = MX_NEW(char *, count)));
  file->count = (int)count;
  return 0;
}

typedef int foreign_reader(FILE *stream, uint64_t size, mx_array_file *file);

// Goes by the first bytes, whatever the file is called. NULL for MXNet's format, or for none.
static foreign_reader *recognize(const reader *in) {
  char start[9] = {0};
  if (in->size < sizeof start || !fread(start, sizeof start, 1, in->stream) ||
      fseek(in->stream, 0, SEEK_SET))
    return NULL;
  return start[8] == '{' ? mx_safetensors_read : strncmp(start, "PK", 2) == 0 ? mx_npz_read : NULL;
}

// Reads a list into `file`, or else one array, and closes the stream.
static int read_stream(reader in, const char *name, mx_array_file *file, mx_array **array) {
  if (!in.stream)
    return mx_fail("cannot load %s: %s", name, strerror(errno));
  foreign_reader *foreign = file ? recognize(&in) : NULL;
  int status = foreign ? foreign(in.stream, in.size, file)
               : file  ? read_list(&in, file)
                       : read_array(&in, array);
  fclose(in.stream);
  if (!status)
    return 0;
  if (file)
    mx_array_file_free(file);
  else
    mx_release(*array);
  if (foreign)
    return mx_fail_within("cannot load %s", name);
  return mx_fail_within("cannot load %s, at offset %" PRIu64, name, in.offset);
}

static reader read_memory(const void *bytes, size_t size) {
  return (reader){fmemopen((void *)bytes, size, "r"), 0, size};
}

int mx_array_file_load(const char *path, mx_array_file *file) {
  *file = (mx_array_file){0};
  struct stat facts = {0};
  FILE *stream = fopen(path, "rbe");
  if (stream)
    fstat(fileno(stream), &facts);
  return read_stream((reader){stream, 0, facts.st_size}, path, file, NULL);
}

int mx_array_file_parse(const void *bytes, size_t size, mx_array_file *file) {
  *file = (mx_array_file){0};
  return read_stream(read_memory(bytes, size), "the buffer", file, NULL);
}

int mx_array_decode(const void *bytes, size_t size, mx_array **array) {
  mx_array *result = NULL;
  MX_TRY(read_stream(read_memory(bytes, size), "the array", NULL, &result));
  *array = result;
  return 0;
}

void mx_array_file_free(mx_array_file *file) {
  for (int i = 0; file->names && i < file->count; i++)
    free(file->names[i]);
  free((void *)file->names);
  mx_arrays_free(file->arrays, file->count);
  *file = (mx_array_file){0};
}
