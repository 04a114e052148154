// Records and iterators through the C API, which the sanitizers watch.
#include <math.h>

#include "io/image_record.h"
#include "kernels/opencv/image.h"
#include "nnvm/c_api.h"
#include "scratch_file.h"
#include "train.h"

static void *creator_of(const char *wanted) {
  uint32_t count, size;
  DataIterCreator *creators;
  const char *name, *doc, **names, **types, **docs;
  REQUIRE(MXListDataIters(&count, &creators) == 0);
  for (uint32_t i = 0; i < count; i++) {
    REQUIRE(MXDataIterGetIterInfo(creators[i], &name, &doc, &size, &names, &types, &docs) == 0);
    if (strcmp(name, wanted) == 0)
      return creators[i];
  }
  return NULL;
}

// `parameters` names the scratch file with %1$s.
static int split_with_file(const char *parameters) {
  char text[400];
  snprintf(text, sizeof text, parameters, scratch_path);
  return split(text);
}

static void *iter_of(const char *name, const char *parameters) {
  void *made;
  int count = split_with_file(parameters);
  return MXDataIterCreateIter(creator_of(name), count, keys, values, &made) ? NULL : keep(made);
}

// The samples of an epoch, without padding; or -1.
static int count_samples(void *iter) {
  int samples = 0, found, pad;
  uint64_t *index, size;
  for (;; samples += (int)size - pad) {
    if (MXDataIterNext(iter, &found))
      return -1;
    if (!found)
      return MXDataIterBeforeFirst(iter) ? -1 : samples;
    REQUIRE(!MXDataIterGetIndex(iter, &index, &size) && !MXDataIterGetPadNum(iter, &pad));
  }
}

static void test_text(void) {
  const char *text = "1 0:10\n2 1:20\n3 0:30";
  scratch_file(text, strlen(text));
  void *iter = iter_of("LibSVMIter", "data_libsvm=%s data_shape=2 batch_size=2 data_name=x");
  void *data, *label;
  int found;
  REQUIRE(iter != NULL);
  CHECK_FAILS(MXDataIterGetData(iter, &data), "no current batch");
  REQUIRE(!MXDataIterNext(iter, &found) && found);
  REQUIRE(!MXDataIterGetData(iter, &data) && !MXDataIterGetLabel(iter, &label));
  for (int samples = 1; samples <= 3; samples++) // each epoch leaves more to the next
    CHECK(count_samples(iter) == samples);
  float rows[4];
  CHECK(!MXNDArraySyncCopyToCPU(keep(data), rows, 4) && rows[2] == 0 && rows[3] == 20);
  CHECK(((float *)((mx_array *)keep(label))->data)[1] == 2);
  CHECK_FAILS(!iter_of("CSVIter", "data_csv=%s data_shape=2 batch_size=2"), "line 1");
  CHECK_FAILS(!iter_of("CSVIter", "data_csv=%s batch_size=2"), "data_shape");
  CHECK_FAILS(!iter_of("CSVIter", "data_csv=%s rows=2"), "no parameter 'rows'");
  CHECK_FAILS(!iter_of("NoIter", ""), "creator");
  CHECK_FAILS(!iter_of("MNISTIter", "image=%s"), "MNIST's format");
}

static void test_fitting_a_line(void) {
  const char *text = "-1 0:-1\n1\n3 0:1\n2 0:0.5\n0 0:-0.5\n";
  scratch_file(text, strlen(text));
  void *net, *model, *batches, *op;
  REQUIRE(MXSymbolCreateVariable("data", &net) == 0);
  const char *layers[][2] = {{"FullyConnected", "num_hidden=1"}, {"LinearRegressionOutput", ""}};
  for (int i = 0; i < 2; i++) {
    void *input = keep(net);
    REQUIRE(!NNGetOpHandle(layers[i][0], &op) &&
            !MXSymbolCreateAtomicSymbol(op, PARAMETERS(layers[i][1]), &net) &&
            !MXSymbolCompose(net, layers[i][0], 1, NULL, &input));
  }
  REQUIRE(MXTrainModelCreate(keep(net), 0, NULL, NULL, &model) == 0);
  int count = split_with_file("data_libsvm=%s data_shape=1 batch_size=2");
  CHECK_FAILS(MXTrainIterCreateFromFiles("svm", count, keys, values, &batches), "LibSVMIter");
  REQUIRE(MXTrainIterCreateFromFiles("LibSVMIter", count, keys, values, &batches) == 0);
  void *optimizer = optimizer_of("sgd", "learning_rate=0.3", NULL);
  void *metric = create(MXTrainMetricCreate, "mse", "");
  CHECK(!MXTrainModelFit(keep(model), keep(batches), NULL, NULL, optimizer, metric,
                         PARAMETERS("num_epoch=60"), NULL, NULL));
  CHECK(metric_value(metric, 0) < 1e-6);
}

static void test_damaged_records(void) {
  uint32_t words[] = {1, 0xCED7230A, 0xCED7230A, 2, 3};
  mx_record_writer *writer = mx_record_writer_open(scratch_path);
  REQUIRE(writer && !mx_record_write(writer, words, sizeof words - 1));
  CHECK_FAILS(mx_record_write(writer, words, MX_RECORD_SIZE_LIMIT), "limit of 512 MiB");
  size_t size = mx_record_writer_tell(writer);
  mx_release(writer);
  char file[100];
  FILE *stream = fopen(scratch_path, "rb");
  REQUIRE(stream && fread(file, 1, sizeof file, stream) == size && fclose(stream) == 0);

  mx_bytes record;
  for (size_t length = 1; length <= size; length++) {
    mx_record_reader *reader = mx_record_reader_open(scratch_file(file, length));
    if (length < size)
      CHECK_FAILS(mx_record_read(reader, &record), "the file ends inside it");
    else
      CHECK(!mx_record_read(reader, &record) && record.size == sizeof words - 1 &&
            memcmp(record.data, words, record.size) == 0);
    mx_release(reader);
  }
  for (size_t bit = 0; bit < 64; bit += bit == 31 ? 30 : 1) { // of the first part's mark and kind
    file[bit / 8] = (char)(file[bit / 8] ^ 1 << bit % 8);
    mx_record_reader *reader = mx_record_reader_open(scratch_file(file, size));
    CHECK(mx_record_read(reader, &record) || mx_record_read(reader, &record));
    mx_release(reader);
    file[bit / 8] = (char)(file[bit / 8] ^ 1 << bit % 8);
  }
}

static void write_images(int count) {
  uint8_t pixels[40 * 50 * 3];
  for (size_t i = 0; i < sizeof pixels; i++)
    pixels[i] = (uint8_t)(i % 251);
  mx_record_writer *writer = mx_record_writer_open(scratch_path);
  for (int i = 0; i < count; i++) {
    mx_image image = mx_image_packed(pixels, 40 - i % 30, 50 - i % 7, 3, MX_UINT8);
    mx_image_record entry = {.id = i, .labels = (float[]){2, 5, 0, 0.2F, 0.2F, 0.7F, 0.8F}, 7};
    mx_bytes record;
    REQUIRE(!mx_image_encode(&image, &(mx_encoding){i % 2 ? ".jpg" : ".png", -1}, &entry.image.data,
                             &entry.image.size));
    REQUIRE(!mx_image_record_pack(&entry, &record) &&
            !mx_record_write(writer, record.data, record.size));
    free(entry.image.data);
    free(record.data);
  }
  mx_release(writer);
}

#define IMAGES "path_imgrec=%s data_shape=(3,17,19) batch_size=8 label_width=7 "

static void test_images(void) {
  if (mx_image_require()) {
    CHECK_FAILS(!iter_of("ImageRecordIter", IMAGES), "OpenCV");
    return;
  }
  write_images(100);
  const char *cases[][2] = {
      {"ImageRecordIter", IMAGES "rand_crop=1 rand_mirror=1 shuffle=1"},
      {"ImageRecordIter", IMAGES "max_rotate_angle=40 pad=2 resize=9 dtype=float16"},
      {"ImageRecordInt8Iter", IMAGES "random_resized_crop=1 min_random_area=0.01 rotate_list=3,4"},
      {"ImageRecordUInt8Iter", IMAGES "contrast=1 saturation=1 random_h=9 pca_noise=1"},
      {"ImageDetRecordIter", IMAGES "rand_crop_prob=1 rand_mirror_prob=0.5 resize_mode=fit"},
      {"ImageDetRecordIter", IMAGES "rand_pad_prob=1 max_pad_scale=3 resize_mode=shrink"},
  };
  for (int i = 0; i < MX_COUNT(cases); i++) {
    void *iter = iter_of(cases[i][0], cases[i][1]);
    CHECK(iter && count_samples(iter) == 100 && count_samples(iter) == 96);
  }
  // This one is still at work when the program ends.
  static void *left_running;
  int count = split_with_file(IMAGES "resize=900 prefetch_buffer=12");
  CHECK(!MXDataIterCreateIter(creator_of("ImageRecordIter"), count, keys, values, &left_running));
}

int main(void) {
  test_text();
  test_fitting_a_line();
  test_damaged_records();
  test_images();
  free_kept();
  return check_status();
}
