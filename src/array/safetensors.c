// Safetensors files: the length of a JSON header, the header, and the arrays' elements.
#include <inttypes.h>
#include <string.h>

#include "array/foreign_files.h"
#include "base/file.h"
#include "base/json.h"

enum { LONGEST_HEADER = 100000000, WIDEST_ELEMENT = 8 };
static const char metadata[] = "__metadata__";
static const char *const dtype_names[] = {
    [MX_FLOAT32] = "F32", [MX_FLOAT64] = "F64", [MX_FLOAT16] = "F16",
    [MX_UINT8] = "U8",    [MX_INT32] = "I32",   [MX_INT8] = "I8",
    [MX_INT64] = "I64",   [MX_BOOL] = "BOOL",   [MX_BFLOAT16] = "BF16"};

// Where an array's elements lie, counted from the end of the header.
typedef struct {
  json_int_t begin, end;
  int index;
} extent;

static int parse_shape(const json_t *sizes, mx_shape *shape) {
  if (!json_is_array(sizes) || json_array_size(sizes) > MX_MAX_DIMS)
    return mx_fail("its shape is not a list of at most %d sizes", MX_MAX_DIMS);
  *shape = (mx_shape){.ndim = (int)json_array_size(sizes)};
  for (int axis = 0; axis < shape->ndim; axis++) {
    const json_t *size = json_array_get(sizes, axis);
    if (!json_is_integer(size) || (shape->dim[axis] = json_integer_value(size)) < 0)
      return mx_fail("size %d of its shape is not a whole number from 0", axis);
  }
  return mx_shape_check(shape);
}

// Gives an array without elements.
static int parse_entry(json_t *entry, extent *place, mx_array **array) {
  const char *word;
  json_t *sizes;
  json_error_t error;
  if (json_unpack_ex(entry, &error, 0, "{s:s, s:o, s:[II!]}", "dtype", &word, "shape", &sizes,
                     "data_offsets", &place->begin, &place->end))
    return mx_fail("it needs a dtype, a shape and two data_offsets: %s", error.text);
  int dtype = 0;
  while (dtype < MX_COUNT(dtype_names) &&
         !(dtype_names[dtype] && !strcmp(word, dtype_names[dtype])))
    dtype++;
  if (dtype == MX_COUNT(dtype_names))
    return mx_fail("its dtype, %.40s, is not F16, BF16, F32, F64, U8, I8, I32, I64 or BOOL", word);
  mx_shape shape;
  MX_TRY(parse_shape(sizes, &shape) || !(*array = mx_array_describe(&shape, dtype, MX_HOST)));
  if (place->begin < 0 || place->end < place->begin ||
      (size_t)(place->end - place->begin) != mx_array_bytes(*array))
    return mx_fail("%s elements of shape %s take %zu bytes, but its data_offsets are %lld and %lld",
                   word, MX_SHAPE_TEXT(&shape), mx_array_bytes(*array), place->begin, place->end);
  return 0;
}

static int by_place(const void *left, const void *right) {
  const extent *a = left, *b = right;
  if (a->begin != b->begin)
    return a->begin < b->begin ? -1 : 1;
  return (a->end > b->end) - (a->end < b->end);
}

// The arrays must fill the data exactly, so a file cannot ask for more memory than its size.
static int check_extents(extent *places, const mx_array_file *file, uint64_t data_size) {
  qsort(places, file->count, sizeof *places, by_place);
  json_int_t end = 0;
  for (int i = 0; i < file->count; end = places[i++].end)
    if (places[i].begin != end)
      return mx_fail("array %s starts at %lld, but what is before it ends at %lld",
                     file->names[places[i].index], places[i].begin, end);
  if ((uint64_t)end == data_size)
    return 0;
  return mx_fail("its arrays take %lld bytes, but %" PRIu64 " follow the header", end, data_size);
}

static int read_arrays(FILE *stream, uint64_t size, uint64_t start, json_t *header, extent *places,
                       mx_array_file *file) {
  const char *name;
  json_t *entry;
  int index = 0;
  json_object_foreach(header, name, entry) {
    places[index].index = index;
    if (!(file->names[index] = mx_strdup(name)) ||
        parse_entry(entry, &places[index], &file->arrays[index]))
      return mx_fail_within("array %s", name);
    index++;
  }
  MX_TRY(check_extents(places, file, size - start));
  for (int i = 0; i < file->count; i++) {
    mx_array *array = file->arrays[places[i].index];
    MX_TRY(mx_array_allocate(array) || mx_file_read_at(stream, size, start + places[i].begin,
                                                       array->data, mx_array_bytes(array)));
    mx_array_tidy_bools(array);
  }
  return 0;
}

static json_t *read_header(FILE *stream, uint64_t size, uint64_t length) {
  char *text = mx_alloc(length, 1);
  json_t *header = NULL;
  json_error_t error;
  if (text && mx_file_read_at(stream, size, sizeof length, text, length) == 0 &&
      !(header = mx_json_parse(text, length, JSON_REJECT_DUPLICATES, &error)))
    mx_error_set("its header is not sound JSON: %s", error.text);
  free(text);
  return header;
}

int mx_safetensors_read(FILE *stream, uint64_t size, mx_array_file *file) {
  uint64_t length;
  MX_TRY(mx_file_read_at(stream, size, 0, &length, sizeof length));
  if (length > MX_MIN(size - sizeof length, LONGEST_HEADER))
    return mx_fail("its header declares %" PRIu64 " bytes, but the file has %" PRIu64
                   " and the limit is %d",
                   length, size, LONGEST_HEADER);
  json_t *header = read_header(stream, size, length);
  MX_TRY(!header);
  json_object_del(header, metadata);
  extent *places = MX_NEW(extent, json_object_size(header));
  int status = !places || mx_array_file_reserve(file, json_object_size(header)) ||
               read_arrays(stream, size, sizeof length + length, header, places, file);
  free(places);
  json_decref(header);
  return status ? -1 : 0;
}

// The widest elements come first, which aligns every array for readers that map the file.
static void lay_out(const mx_array_file *file, extent *places, int *order) {
  json_int_t end = 0;
  for (size_t width = WIDEST_ELEMENT; width; width /= 2)
    for (int i = 0; i < file->count; i++)
      if (mx_dtype_size(file->arrays[i]->dtype) == width) {
        places[i].begin = end;
        places[i].end = end += (json_int_t)mx_array_bytes(file->arrays[i]);
        *order++ = i;
      }
}

static int add_entry(json_t *header, const char *name, const mx_array *array, extent place) {
  json_t *sizes = json_array();
  int status = 0;
  for (int axis = 0; axis < array->shape.ndim; axis++)
    status |= json_array_append_new(sizes, json_integer(array->shape.dim[axis]));
  json_t *entry = json_pack("{s:s, s:o, s:[II]}", "dtype", dtype_names[array->dtype], "shape",
                            sizes, "data_offsets", place.begin, place.end);
  if (json_object_set_new(header, name, entry) || status || strcmp(name, metadata) == 0)
    return mx_fail("the name %s is reserved or is not UTF-8, or memory ran out", name);
  return 0;
}

static int write_header(FILE *stream, const mx_array_file *file, const extent *places) {
  json_t *header = json_object();
  int status = 0;
  for (int i = 0; !status && i < file->count; i++)
    status = add_entry(header, file->names[i], file->arrays[i], places[i]);
  char *text = status ? NULL : mx_json_format(header, JSON_COMPACT);
  json_decref(header);
  if (!text)
    return status ? -1 : mx_fail("memory ran out");
  uint64_t length = (strlen(text) + WIDEST_ELEMENT - 1) / WIDEST_ELEMENT * WIDEST_ELEMENT;
  if (length > LONGEST_HEADER) {
    status = mx_fail("the header would pass the limit of %d bytes", LONGEST_HEADER);
  } else {
    fwrite(&length, sizeof length, 1, stream);
    fprintf(stream, "%-*s", (int)length, text);
  }
  free(text);
  return status;
}

int mx_safetensors_write(FILE *stream, const void *context) {
  const mx_array_file *file = context;
  if (file->count && !file->names)
    return mx_fail("safetensors needs a name for each array");
  extent *places = MX_NEW(extent, file->count);
  int *order = MX_NEW(int, file->count);
  if (places && order)
    lay_out(file, places, order);
  int status = places && order ? write_header(stream, file, places) : -1;
  for (int i = 0; !status && i < file->count; i++) {
    mx_array *host = mx_array_on_host(file->arrays[order[i]]);
    if (host)
      fwrite(host->data, 1, mx_array_bytes(host), stream);
    status = host ? 0 : -1;
    mx_release(host);
  }
  free(places);
  free(order);
  return status;
}
