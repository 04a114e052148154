// CSVIter and LibSVMIter: a sample from each row of some text files, and labels from others.
#include <inttypes.h>
#include <string.h>

#include "io/csv.h"
#include "io/file_set.h"
#include "io/libsvm.h"
#include "iterators.h"

// A place between two lines. An offset of 0 is the file's top, before the skipped rows.
typedef struct {
  int file;
  int64_t offset, line;
} mark;

typedef struct {
  mx_file_set set; // empty if there is no such table
  const char *paths, *shape_name;
  const mx_shape *shape;
  bool is_csv;
  mx_csv_format format;
  mark start; // of this part's rows

  int file;
  mx_csv *csv;
  mx_text_lines libsvm, *lines; // `lines` are those of the open file
} table;

typedef struct {
  mx_source source;
  table data, labels;
  mx_share bytes; // the part has the rows that follow a line end in this range
  bool start_known;
  uint64_t first_row, row;
} text_source;

static void close_file(table *self) {
  mx_csv_close(self->csv);
  self->csv = NULL;
  mx_text_lines_close(&self->libsvm);
}

static int move_to(table *self, mark place) {
  if (!self->set.files.count)
    return 0;
  close_file(self);
  const char *path = self->set.files.items[place.file].path;
  self->file = place.file;
  if (self->is_csv)
    MX_TRY(!(self->csv = mx_csv_open(path, self->format)));
  else
    MX_TRY(mx_text_lines_open(&self->libsvm, path, self->format.skip_rows));
  self->lines = self->is_csv ? mx_csv_lines(self->csv) : &self->libsvm;
  return place.offset ? mx_text_lines_seek(self->lines, place.offset, place.line) : 0;
}

static mark mark_of(const table *self) {
  return self->lines ? (mark){self->file, mx_input_tell(&self->lines->input), self->lines->number}
                     : (mark){0};
}

// Where the latest line starts, in all the files together.
static int64_t line_offset(const table *self) {
  const mx_input *input = &self->lines->input;
  return self->set.files.items[self->file].start + mx_input_tell(input) -
         (input->at - self->lines->text);
}

static bool holds_row(const table *self, const char *line) {
  line += strspn(line, self->is_csv ? MX_CSV_DELIMITERS "\"" : " \t");
  return *line && (self->is_csv || *line != '#');
}

// Moves to the next line that holds a row, in this file or a later one. A CSV row is also parsed
// if `row` is not NULL.
static int find_row(table *self, const void **row, int64_t *width, bool *found) {
  for (;;) {
    MX_TRY(self->is_csv && row ? mx_csv_next(self->csv, row, width)
                               : mx_text_lines_next(self->lines));
    *found = self->lines->text;
    if (*found ? holds_row(self, self->lines->text) : self->file + 1 == self->set.files.count)
      return 0;
    MX_TRY(!*found && move_to(self, (mark){self->file + 1}));
  }
}

static int store_row(table *self, const void *row, int64_t width, void *label, void *to) {
  int64_t size = mx_shape_size(self->shape);
  if (!self->is_csv)
    return mx_libsvm_parse(self->lines->text, self->format.dtype, label, to, size);
  if (!row || width != size)
    return mx_fail("the row has %" PRId64 " values, where %s %s has %" PRId64
                   "; check the shape, the delimiter, skip_rows, and that decimals have points",
                   width, self->shape_name, MX_SHAPE_TEXT(self->shape), size);
  memcpy(to, row, size * mx_dtype_size(self->format.dtype));
  return 0;
}

static int refuse_unpaired(const table *longer, const table *shorter) {
  mx_error_set("this row has no partner, as %s has ended", shorter->paths);
  return mx_text_lines_blame(longer->lines);
}

static int read_label_row(text_source *self, bool wanted, void *to) {
  table *labels = &self->labels;
  const void *row = NULL;
  int64_t width = 0;
  bool found;
  MX_TRY(find_row(labels, to ? &row : NULL, &width, &found));
  if (found != wanted)
    return found ? refuse_unpaired(labels, &self->data) : refuse_unpaired(&self->data, labels);
  return found && to && store_row(labels, row, width, NULL, to) ? mx_text_lines_blame(labels->lines)
                                                                : 0;
}

// Counts off the rows of earlier parts, which keeps the labels in step and the lines numbered.
static int find_start(text_source *self) {
  table *data = &self->data, *labels = &self->labels;
  for (self->first_row = 0; self->bytes.begin; self->first_row++) {
    mark before = mark_of(data);
    bool found;
    MX_TRY(find_row(data, NULL, NULL, &found));
    if (!found || line_offset(data) > self->bytes.begin) {
      data->start = before;
      labels->start = mark_of(labels);
      break;
    }
    MX_TRY(labels->lines && read_label_row(self, true, NULL));
  }
  self->start_known = true;
  return 0;
}

static int rewind_text(mx_source *source, int64_t pass) {
  text_source *self = (text_source *)source;
  MX_TRY(move_to(&self->data, self->data.start) || move_to(&self->labels, self->labels.start));
  self->row = self->first_row;
  return self->start_known ? 0 : find_start(self) ? -1 : rewind_text(source, pass);
}

static int read_text(mx_source *source, mx_sample *sample, bool *found) {
  text_source *self = (text_source *)source;
  table *data = &self->data;
  bool labels_apart = self->labels.lines;
  const void *row = NULL;
  int64_t width = 0;
  MX_TRY(find_row(data, &row, &width, found));
  if (*found && self->bytes.end < data->set.size && line_offset(data) > self->bytes.end) {
    *found = false;
    return 0;
  }
  if (*found && store_row(data, row, width, labels_apart ? NULL : sample->label, sample->data))
    return mx_text_lines_blame(data->lines);
  sample->index = self->row++;
  if (!labels_apart && data->is_csv)
    memset(sample->label, 0,
           mx_shape_size(&source->label_shape) * mx_dtype_size(source->label_dtype));
  return labels_apart ? read_label_row(self, *found, sample->label) : 0;
}

static void destroy(void *object) {
  text_source *self = object;
  close_file(&self->data);
  close_file(&self->labels);
  mx_file_set_free(&self->data.set);
  mx_file_set_free(&self->labels.set);
  free(self);
}

static bool names_files(const char *paths) {
  return *paths && strcmp(paths, "NULL") != 0;
}

// Takes a source whose two tables have their paths and shapes, and frees it if it fails.
static mx_source *complete(text_source *self, mx_dtype dtype, int64_t part, int64_t parts) {
  mx_source *source = &self->source;
  table *data = &self->data, *labels = &self->labels;
  dtype = dtype == MX_DTYPE_UNKNOWN ? MX_FLOAT32 : dtype;
  source->data_dtype = source->label_dtype = data->format.dtype = labels->format.dtype = dtype;
  source->path = data->paths;
  source->data_shape = *data->shape;
  source->label_shape = *labels->shape;
  source->threads = 1;
  source->rewind = rewind_text;
  source->read = read_text;
  data->shape_name = "data_shape";
  labels->shape_name = "label_shape";
  if (mx_file_set_find(&data->set, data->paths) ||
      (names_files(labels->paths) && mx_file_set_find(&labels->set, labels->paths)) ||
      mx_share_of(data->set.size, part, parts, 1, &self->bytes)) {
    mx_release(self);
    return NULL;
  }
  return source;
}

#define DESCRIBE_TABLES(self, params, data_paths, label_paths) \
  do { \
    (self)->data = (table){.paths = (data_paths), .shape = &(params)->data_shape}; \
    (self)->labels = (table){.paths = (label_paths), .shape = &(params)->label_shape}; \
    (self)->data.format.skip_rows = (params)->skip_rows; \
    (self)->labels.format.skip_rows = \
        (params)->label_skip_rows == MX_NONE ? (params)->skip_rows : (params)->label_skip_rows; \
    (self)->source.batching = MX_BATCHING(params); \
  } while (0)

mx_source *mx_source_of_csv(const void *params) {
  const mx_params_CSVIter *given = params;
  if (strlen(given->delimiter) > 1) {
    mx_error_set("the delimiter must be one character, not '%s'", given->delimiter);
    return NULL;
  }
  text_source *self = mx_object_new(sizeof *self, destroy);
  if (!self)
    return NULL;
  DESCRIBE_TABLES(self, given, given->data_csv, given->label_csv);
  self->data.is_csv = self->labels.is_csv = true;
  self->data.format.delimiter = self->labels.format.delimiter = *given->delimiter;
  return complete(self, given->dtype, given->part_index, given->num_parts);
}

static int check_libsvm_shapes(const mx_params_LibSVMIter *given) {
  if (given->data_shape.ndim != 1 || given->label_shape.ndim != 1)
    return mx_fail("data_shape and label_shape must have one axis each, unlike %s and %s",
                   MX_SHAPE_TEXT(&given->data_shape), MX_SHAPE_TEXT(&given->label_shape));
  if (names_files(given->label_libsvm) != (given->label_shape.dim[0] > 1))
    return mx_fail("label_libsvm goes with a label_shape of more than one element");
  return 0;
}

mx_source *mx_source_of_libsvm(const void *params) {
  const mx_params_LibSVMIter *given = params;
  text_source *self = check_libsvm_shapes(given) ? NULL : mx_object_new(sizeof *self, destroy);
  if (!self)
    return NULL;
  DESCRIBE_TABLES(self, given, given->data_libsvm, given->label_libsvm);
  self->source.data_is_csr = true;
  self->source.label_is_csr = names_files(given->label_libsvm);
  return complete(self, given->dtype, given->part_index, given->num_parts);
}
