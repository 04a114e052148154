// Array files: round trips, damaged files, and saves that fail.
#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "array/array_file.h"
#include "arrays.h"

static const char *const path = "weights.params";

// The offsets of the fields in the file that save_sample writes.
enum {
  LIST_MAGIC = 0,
  ARRAY_COUNT = 16,
  ARRAY_MAGIC = 24,
  STORAGE_TYPE = 28,
  AXIS_COUNT = 32,
  FIRST_SIZE = 36,
  DTYPE = 52,
  NAME_COUNT = 112,
  NAME_LENGTH = 120,
  FILE_SIZE = 146,
};

static int save_sample(int64_t first_size, float value) {
  mx_array *arrays[] = {vector_of(first_size, value), vector_of(3, -value)};
  mx_array_file file = {arrays, (char *[]){"weight", "bias"}, 2};
  int status = mx_array_file_save(path, &file, false);
  mx_release(arrays[0]);
  mx_release(arrays[1]);
  return status;
}

static void check_sample(float value) {
  mx_array_file file;
  REQUIRE(mx_array_file_load(path, &file) == 0 && file.count == 2 && file.names);
  CHECK(strcmp(file.names[0], "weight") == 0 && strcmp(file.names[1], "bias") == 0);
  CHECK(mx_shape_equal(&file.arrays[0]->shape, &MX_SHAPE(3)));
  CHECK(holds_only(file.arrays[0], value) && holds_only(file.arrays[1], -value));
  mx_array_file_free(&file);
}

static void write_bytes(const char *bytes, size_t size) {
  FILE *stream = fopen(path, "wb");
  REQUIRE(stream != NULL);
  CHECK(fwrite(bytes, 1, size, stream) == size);
  CHECK(fclose(stream) == 0);
}

// The offset at which the bytes are refused, as a file and as a buffer alike; or -1.
static long refusal_offset(const char *bytes, size_t size) {
  static const char start[] = "cannot load weights.params, at offset ";
  mx_array_file file;
  write_bytes(bytes, size);
  if (!CHECK_FAILS(mx_array_file_load(path, &file), start))
    return -1;
  long offset = strtol(strstr(mx_api_last_error(), start) + strlen(start), NULL, 10);
  char words[60];
  snprintf(words, sizeof words, "the buffer, at offset %ld", offset);
  CHECK_FAILS(mx_array_file_parse(bytes, size, &file), words);
  CHECK(file.count == 0 && !file.arrays && !file.names);
  return offset;
}

static void test_truncations(const char *bytes) {
  for (long size = 0; size < FILE_SIZE; size++) {
    long offset = refusal_offset(bytes, size);
    CHECK(offset <= size && offset >= size - 64);
  }
}

static void test_corrupted_headers(const char *bytes) {
  static const struct {
    int offset, size;
    int64_t value;
    const char *words;
  } rows[] = {
      {LIST_MAGIC, 8, 0x113, "not an MXNet array file"},
      {ARRAY_COUNT, 8, 1LL << 40, "the arrays that it declares"},
      {ARRAY_COUNT, 8, -1, "the arrays that it declares"},
      {ARRAY_MAGIC, 4, 0xF993FACB, "axes"},
      {STORAGE_TYPE, 4, 7, "7 is not the code of a storage type"},
      {AXIS_COUNT, 4, 17, "17 axes"},
      {AXIS_COUNT, 4, -2, "-2 axes"},
      {AXIS_COUNT, 4, 0, "before it had a shape"},
      {FIRST_SIZE, 8, -3, "negative"},
      {FIRST_SIZE, 8, 1LL << 50, "an array's elements"},
      {FIRST_SIZE, 8, INT64_MAX, "too many elements"},
      {DTYPE, 4, 9, "9 is not the code"},
      {DTYPE, 4, -1, "-1 is not the code"},
      {NAME_COUNT, 8, 3, "3 names for 2 arrays"},
      {NAME_LENGTH, 8, -1, "a name"},
  };
  for (int i = 0; i < MX_COUNT(rows); i++) {
    char damaged[FILE_SIZE];
    memcpy(damaged, bytes, FILE_SIZE);
    memcpy(damaged + rows[i].offset, &rows[i].value, rows[i].size);
    long offset = refusal_offset(damaged, FILE_SIZE);
    CHECK(offset > rows[i].offset && offset <= rows[i].offset + 24);
    CHECK_FAILS(true, rows[i].words);
  }
}

// A flipped element or name cannot be noticed, so the file may load.
static void test_every_flipped_bit(char *bytes) {
  for (int bit = 0; bit < 8 * FILE_SIZE; bit++) {
    mx_array_file file;
    bytes[bit / 8] ^= 1 << bit % 8;
    if (mx_array_file_parse(bytes, FILE_SIZE, &file))
      CHECK_FAILS(true, "at offset");
    mx_array_file_free(&file);
    bytes[bit / 8] ^= 1 << bit % 8;
  }
}

static int count_files(void) {
  DIR *folder = opendir(".");
  REQUIRE(folder != NULL);
  int count = 0;
  for (const struct dirent *entry; (entry = readdir(folder));)
    count += entry->d_name[0] != '.';
  closedir(folder);
  return count;
}

static void test_failed_save_leaves_the_old_file(void) {
  struct rlimit usual;
  REQUIRE(save_sample(3, 1) == 0 && getrlimit(RLIMIT_FSIZE, &usual) == 0);
  signal(SIGXFSZ, SIG_IGN);
  REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){10000, usual.rlim_max}) == 0);
  int status = save_sample(100000, 2);
  REQUIRE(setrlimit(RLIMIT_FSIZE, &usual) == 0);
  CHECK_FAILS(status, "cannot save weights.params");
  check_sample(1);
  CHECK(count_files() == 1);
  CHECK(save_sample(3, 2) == 0);
  check_sample(2);
}

static void test_missing_files(void) {
  mx_array_file file = {0};
  CHECK_FAILS(mx_array_file_save("absent/a.params", &file, false), "absent/a.params");
  CHECK_FAILS(mx_array_file_load("absent.params", &file), "absent.params");
  CHECK_FAILS(mx_array_file_load(".", &file), "cannot load .");
}

int main(void) {
  char folder[] = "array-files-XXXXXX", bytes[FILE_SIZE + 1];
  REQUIRE(mkdtemp(folder) && chdir(folder) == 0 && save_sample(3, 1.5F) == 0);
  check_sample(1.5F);
  FILE *stream = fopen(path, "rb");
  REQUIRE(stream != NULL);
  size_t size = fread(bytes, 1, sizeof bytes, stream);
  fclose(stream);
  REQUIRE(size == FILE_SIZE);

  test_truncations(bytes);
  test_corrupted_headers(bytes);
  test_every_flipped_bit(bytes);
  test_failed_save_leaves_the_old_file();
  test_missing_files();
  CHECK(unlink(path) == 0 && chdir("..") == 0 && rmdir(folder) == 0);
  return check_status();
}
