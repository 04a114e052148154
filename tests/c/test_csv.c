#include <math.h>

#include "io/csv.h"
#include "scratch_file.h"

static const mx_csv_format plain = {0};

static mx_array *load(const char *text, mx_csv_format format) {
  return mx_csv_load(scratch_file(text, strlen(text)), format);
}

static bool gives(const char *text, mx_csv_format format, mx_shape shape, const void *elements) {
  mx_array *table = load(text, format);
  bool same = table && table->dtype == format.dtype && mx_shape_equal(&table->shape, &shape) &&
              memcmp(table->data, elements, mx_array_bytes(table)) == 0;
  mx_release(table);
  return same;
}

static void test_ways_of_saving_one_table(void) {
  static const struct {
    const char *text;
    mx_csv_format format;
  } files[] = {
      {"1,-2.5\n30,4\n"},
      {"1,-2.5\n30,4"},
      {"1,-2.5\r\n30,4\r\n"},
      {"1,-2.5\r30,4\r"},
      {"\xEF\xBB\xBF"
       "1,-2.5\n30,4\n"},
      {"\xEF\xBB\xBF\"1\",\"-2.5\"\r\n \" 30 \" ,\"4\""},
      {"\n1,-2.5\n\n30,4\n\n \t\n\r\n"},
      {" 1 ,\t-2.5\n30, 4 \n"},
      {"1,-2.5,,\n30,4,,\n,,,\n,,,\n"},
      {"true,-25E-1\n+3e1,4.\n"},
      {"1;-2.5\n30;4\n"},
      {"1\t-2.5\n30\t4\n"},
      {"\t1,\t-2.5\n\t30,\t4\n"},
      {"1;-2.5\n30;4\n", {.delimiter = ';'}},
      {"1\t-2.5\n30\t4\n", {.delimiter = '\t'}},
      {"  1   -2.5 \n30\t\"4\"\n", {.delimiter = ' '}},
      {"a \"title\r\nx,y\r\n1,-2.5\n30,4\n", {.skip_rows = 2}},
  };
  for (int i = 0; i < MX_COUNT(files); i++)
    if (!CHECK(gives(files[i].text, files[i].format, MX_SHAPE(2, 2), (float[]){1, -2.5F, 30, 4})))
      fprintf(stderr, "  file %d\n", i);
}

static void test_refusals(void) {
  static const struct {
    const char *text, *words;
    mx_csv_format format;
  } files[] = {
      {"", "has no rows"},
      {"1\n", "has no rows", {.skip_rows = 5}},
      {"x,y\n1,2\n", "line 1, column 1: 'x' is not a number; if this line is a header"},
      {",0,1\n0,5,6\n", "line 1, column 1: a value is missing"},
      {"1,2\r\n\r\n3,4,5\r\n", "line 3, column 3: the row is longer"},
      {"1,2\n3\n", "line 2, column 2: the row ends after 1"},
      {"1,2\n3,\n", "line 2, column 2: the row ends after 1"},
      {"1,2,3\n4,,6\n", "line 2, column 2: a value is missing"},
      {"1,2\n,\n3,4\n", "line 2, column 1: the row's values are all missing"},
      {"1\n\"\"\n3\n", "line 2, column 1: the row's values are all missing"},
      {"t\n1,2\n3,4x\n", "line 3, column 2: '4x' is not a number", {.skip_rows = 1}},
      {"0x10\n", "not a number"},
      {"1|2\n", "name their delimiter"},
      {"1,5;2,5\n", "decimal points, not commas"},
      {"1;2,5\n", "decimal point"},
      {"1,2\n3;4\n", "use one delimiter throughout"},
      {"１\n", "'１' is not a number"},
      {"1 2\n", "name their delimiter"},
      {"1,5;2\n", "decimal point", {.delimiter = ';'}},
      {"\"1,000\",2\n", "separator of thousands"},
      {"\"1,2\n", "not closed"},
      {"\"1\"2\n", "after the closing quote"},
      {"\xFF\xFE\x31", "UTF-16"},
      {"1e39\n", "float32 cannot hold 1e39"},
      {"1e999\n", "float64 cannot hold", {MX_FLOAT64}},
      {"70000\n", "float16 cannot hold", {MX_FLOAT16}},
      {"1.5\n", "int32 cannot hold 1.5", {MX_INT32}},
      {"nan\n", "int32 cannot hold", {MX_INT32}},
      {"-1\n", "uint8 cannot hold", {MX_UINT8}},
      {"2\n", "bool cannot hold", {MX_BOOL}},
      {"9223372036854775808\n", "int64 cannot hold", {MX_INT64}},
      {"1\n", "the delimiter must be", {.delimiter = '.'}},
      {"1\n", "negative", {.skip_rows = -1}},
      {"1\n", "dtype", {MX_DTYPE_UNKNOWN}},
  };
  for (int i = 0; i < MX_COUNT(files); i++)
    if (!CHECK_FAILS(!load(files[i].text, files[i].format), files[i].words))
      fprintf(stderr, "  file %d\n", i);
  CHECK(strstr(mx_error_message(), scratch_path));

  char digits[2000] = {0};
  memset(digits, '1', sizeof digits - 1);
  CHECK_FAILS(!load(digits, plain), "over 1024 bytes");
  CHECK_FAILS(!mx_csv_load("/dev/zero", plain), "binary");
  CHECK_FAILS(!mx_csv_load("/", plain), "Is a directory");
}

static void test_exact_values(void) {
  CHECK(gives("16777217,7.0,1e3", (mx_csv_format){MX_INT32}, MX_SHAPE(1, 3),
              (int32_t[]){16777217, 7, 1000}));
  CHECK(gives("9223372036854775807\n-9223372036854775808\n9007199254740993.0",
              (mx_csv_format){MX_INT64}, MX_SHAPE(3, 1),
              (int64_t[]){INT64_MAX, INT64_MIN, 9007199254740993}));
  CHECK(gives("0.1,-inf,1e-400", (mx_csv_format){MX_FLOAT64}, MX_SHAPE(1, 3),
              (double[]){0.1, -INFINITY, 0}));
  CHECK(gives("TRUE,False,1", (mx_csv_format){MX_BOOL}, MX_SHAPE(1, 3), (bool[]){1, 0, 1}));
}

static void test_rows_come_before_a_later_fault(void) {
  const char *text = "1,2\n3,4\nend\n";
  mx_csv *csv = mx_csv_open(scratch_file(text, strlen(text)), plain);
  REQUIRE(csv != NULL);
  const void *row;
  int64_t width;
  for (int i = 1; i <= 2; i++)
    CHECK(!mx_csv_next(csv, &row, &width) && width == 2 && ((const float *)row)[1] == 2 * i);
  CHECK_FAILS(mx_csv_next(csv, &row, &width), "line 3");
  mx_csv_close(csv);
}

int main(void) {
  test_ways_of_saving_one_table();
  test_refusals();
  test_exact_values();
  test_rows_come_before_a_later_fault();
  return check_status();
}
