// Files of samples: RecordIO with its .idx and .lst, CSV, LibSVM and MNIST.
#include "array/sparse.h"
#include "fuzz.h"
#include "io/csv.h"
#include "io/data_iter.h"
#include "io/features.h"
#include "io/image_record.h"
#include "io/numbers.h"
#include "io/record_stream.h"
#include "op/params.h"

static const mx_dtype dtypes[] = {MX_FLOAT32, MX_FLOAT64, MX_FLOAT16, MX_UINT8,   MX_INT32,
                                  MX_INT8,    MX_INT64,   MX_BOOL,    MX_BFLOAT16};

static void check_labels(const void *labels, int64_t count) {
  float *aligned = MX_NEW(float, count);
  mx_detection_layout layout;
  ENSURE(aligned);
  memcpy(aligned, labels, count * sizeof *aligned);
  if (ACCEPTED(mx_detection_layout_of(aligned, count, &layout)))
    ENSURE(layout.header_width + layout.object_width * layout.object_count == count);
  free(aligned);
}

static void check_record(mx_bytes record) {
  mx_image_record image;
  if (ACCEPTED(mx_image_record_unpack(record, &image)))
    check_labels(image.labels, image.label_count);
  mx_bytes parts, again;
  ENSURE(mx_record_lay_out(record.data, record.size, &parts) == 0);
  mx_record_reader *reader =
      mx_record_reader_open(fuzz_file("again.rec", (fuzz_input){parts.data, parts.size}));
  ENSURE(reader && mx_record_read(reader, &again) == 0 && again.size == record.size);
  ENSURE(again.data && memcmp(again.data, record.data, record.size) == 0);
  mx_release(reader);
  free(parts.data);
}

// How many records the parts have together, or -1 if one of them is refused.
static int64_t count_records(mx_record_plan plan) {
  int64_t count = 0;
  for (bool sound = true; plan.part < plan.parts; plan.part++) {
    mx_record_stream *stream;
    mx_bytes record;
    mx_record_place place;
    if (!ACCEPTED(!(stream = mx_record_stream_open(&plan))))
      return -1;
    mx_record_stream_rewind(stream, 0);
    while ((sound = ACCEPTED(mx_record_stream_next(stream, &record, &place))) && record.data)
      count++;
    mx_record_stream_close(stream);
    if (!sound)
      return -1;
  }
  return count;
}

void fuzz_recordio(fuzz_input input) {
  mx_record_plan plan = {"data.rec", "", .parts = 1 + fuzz_choose(&input, 4)};
  plan.shuffle = fuzz_choose(&input, 2);
  mx_record_reader *reader = mx_record_reader_open(fuzz_file(plan.paths, input));
  mx_bytes record;
  ENSURE(reader);
  for (int i = 0; ACCEPTED(mx_record_read(reader, &record)) && record.data; i++)
    if (i < 4)
      check_record(record);
  mx_release(reader);
  count_records(plan);
}

static int count_key(void *count, const char *key, int64_t offset) {
  ENSURE(offset >= 0 && !strpbrk(key, "\t\r\n"));
  ++*(int64_t *)count;
  return 0;
}

// The index is of a file that has an empty record at every multiple of 8 below 4096.
void fuzz_idx(fuzz_input input) {
  mx_record_plan plan = {"empty.rec", "data.idx", .parts = 1 + fuzz_choose(&input, 4)};
  plan.shuffle = fuzz_choose(&input, 2);
  static mx_record_writer *writer;
  ENSURE(writer || (writer = mx_record_writer_open(plan.paths)));
  while (mx_record_writer_tell(writer) < 4096)
    ENSURE(mx_record_write(writer, "", 0) == 0);
  int64_t keys = 0;
  if (!ACCEPTED(mx_record_index_read(fuzz_file(plan.index_path, input), count_key, &keys)))
    return;
  int64_t records = count_records(plan);
  ENSURE(records < 0 || records == keys);
}

static int pack_entry(void *context, const mx_image_entry *entry) {
  (void)context;
  mx_image_record image = {entry->id,
                           0,
                           entry->labels,
                           entry->label_count,
                           {(void *)entry->path, strlen(entry->path)}},
                  again;
  mx_bytes record;
  ENSURE(mx_image_record_pack(&image, &record) == 0 && mx_image_record_unpack(record, &again) == 0);
  ENSURE(again.id == image.id && again.label_count == image.label_count &&
         again.image.size == image.image.size);
  ENSURE(memcmp(again.labels, image.labels, image.label_count * sizeof(float)) == 0);
  check_labels(entry->labels, entry->label_count);
  free(record.data);
  return 0;
}

void fuzz_lst(fuzz_input input) {
  (void)ACCEPTED(mx_image_list_read(fuzz_file("data.lst", input), pack_entry, NULL));
}

// Reads a pass on this thread, into blocks of exactly a sample's size. Gives the number of samples.
static int64_t read_source(mx_source *source) {
  mx_features features = {0};
  void *dense = source->data_is_csr ? NULL
                                    : mx_alloc(mx_shape_size(&source->data_shape),
                                               mx_dtype_size(source->data_dtype));
  mx_sample sample = {dense ? dense : &features, mx_alloc(mx_shape_size(&source->label_shape),
                                                          mx_dtype_size(source->label_dtype))};
  bool found, sound = !source->rewind || ACCEPTED(source->rewind(source, 0));
  while (sound && (sound = ACCEPTED(source->read(source, &sample, &found))) && found)
    features.row = ++sample.position.done;
  if (sound && source->data_is_csr) {
    mx_array *batch = mx_array_new_as(&MX_SHAPE(features.row, source->data_shape.dim[0]),
                                      source->data_dtype, MX_HOST, MX_CSR);
    ENSURE(batch && mx_features_deliver(&features, batch) == 0);
    mx_parts *parts = mx_sparse_parts(batch), checked = {0};
    ENSURE(parts && mx_sparse_check(batch, parts, &checked) == 0);
    mx_parts_release(&checked);
    mx_release(parts);
    mx_release(batch);
  }
  free(features.list.items);
  free(dense);
  free(sample.label);
  return sound ? sample.position.done : -1;
}

// How many samples an iterator's parts have together, or -1 if one of them is refused. `settings`
// has key=value between ampersands, and is freed.
static int64_t count_samples(const char *name, int parts, char *settings) {
  const mx_data_iter_kind *kind = mx_data_iter_kind_find(name);
  const mx_op *schema = &kind->schema;
  mx_args args = {MX_NEW(mx_arg, schema->param_count), schema->param_count};
  ENSURE(settings && args.items);
  for (char *value, *rest = settings; (value = strsep(&rest, "&"));) {
    int index = mx_params_find(schema, strsep(&value, "="));
    args.items[index] = (mx_arg){MX_ARG_TEXT, .text = value};
  }
  args.items[mx_params_find(schema, "batch_size")] = (mx_arg){MX_ARG_INT, .whole = 1};
  args.items[mx_params_find(schema, "num_parts")] = (mx_arg){MX_ARG_INT, .whole = parts};
  int64_t total = 0;
  for (int part = 0; total >= 0 && part < parts; part++) {
    args.items[mx_params_find(schema, "part_index")] = (mx_arg){MX_ARG_INT, .whole = part};
    void *params = mx_params_parse(schema, args, 0);
    mx_source *source;
    ENSURE(params);
    int64_t count = ACCEPTED(!(source = kind->open(params))) ? read_source(source) : -1;
    total = count < 0 ? -1 : total + count;
    mx_release(source);
    mx_params_free(schema, params);
  }
  free(args.items);
  free(settings);
  return total;
}

// The short way to a number must decline, or agree with the C library.
static void compare_first_number(fuzz_input input, mx_dtype dtype) {
  int64_t quick = 0, plain = 0;
  const char *end = mx_scan_number(input.data, input.data + input.size, dtype, &quick);
  char *text = end ? strndup(input.data, end - input.data) : NULL;
  ENSURE(!text || (mx_text_to_number(text, dtype, &plain) == 0 && quick == plain));
  free(text);
}

void fuzz_csv(fuzz_input input) {
  mx_csv_format format = {dtypes[fuzz_choose(&input, MX_COUNT(dtypes))]};
  format.delimiter = MX_CSV_DELIMITERS[fuzz_choose(&input, sizeof MX_CSV_DELIMITERS)];
  int skipped = fuzz_choose(&input, 3), parts = 1 + fuzz_choose(&input, 3);
  format.skip_rows = skipped;
  compare_first_number(input, format.dtype);
  mx_array *table;
  bool sound = ACCEPTED(!(table = mx_csv_load(fuzz_file("data.csv", input), format)));
  int width = sound ? (int)table->shape.dim[1] : 2;
  int64_t rows = count_samples(
      "CSVIter", parts,
      mx_format("data_csv=data.csv&label_csv=data.csv&data_shape=%d&label_shape=%d&dtype=%s&"
                "skip_rows=%d&delimiter=%.1s",
                width, width, mx_dtype_name(format.dtype), skipped, &format.delimiter));
  // A part guesses the delimiter from its own first row.
  ENSURE(!sound || rows == table->shape.dim[0] || (rows < 0 && parts > 1 && !format.delimiter));
  mx_release(table);
}

void fuzz_libsvm(fuzz_input input) {
  const char *dtype = mx_dtype_name(dtypes[fuzz_choose(&input, MX_COUNT(dtypes))]);
  int skipped = fuzz_choose(&input, 3), parts = 2 + fuzz_choose(&input, 3);
  char *settings = mx_format("data_libsvm=%s&data_shape=1000000&dtype=%s&skip_rows=%d",
                             fuzz_file("data.libsvm", input), dtype, skipped);
  ENSURE(settings);
  int64_t rows = count_samples("LibSVMIter", 1, mx_strdup(settings));
  ENSURE(rows == count_samples("LibSVMIter", parts, settings));
}

// A byte gives the size of the file of labels, which the file of images follows.
void fuzz_mnist(fuzz_input input) {
  int parts = 1 + fuzz_choose(&input, 3), shuffle = fuzz_choose(&input, 2);
  size_t cut = fuzz_choose(&input, 256);
  cut = MX_MIN(cut, input.size);
  count_samples("MNISTIter", parts,
                mx_format("silent=1&shuffle=%d&label=%s&image=%s", shuffle,
                          fuzz_file("labels", (fuzz_input){input.data, cut}),
                          fuzz_file("images", (fuzz_input){input.data + cut, input.size - cut})));
}
