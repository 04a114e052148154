// Conversion between element types.
#include <math.h>

#include "base/alloc.h"
#include "base/dtype.h"
#include "check.h"

static const mx_dtype dtypes[] = {MX_FLOAT32, MX_FLOAT64, MX_FLOAT16, MX_BFLOAT16, MX_UINT8,
                                  MX_INT8,    MX_INT32,   MX_INT64,   MX_BOOL};

static uint16_t narrow(mx_dtype dtype, float value) {
  uint16_t bits;
  mx_convert(&bits, dtype, &value, MX_FLOAT32, 1);
  return bits;
}

static float widen(mx_dtype dtype, uint16_t bits) {
  float value;
  mx_convert(&value, MX_FLOAT32, &bits, dtype, 1);
  return value;
}

static double through(mx_dtype dtype, mx_number number) {
  int64_t element;
  double value;
  mx_number_store(&element, dtype, number);
  mx_convert(&value, MX_FLOAT64, &element, dtype, 1);
  return value;
}

static void test_names(void) {
  for (int i = 0; i < MX_COUNT(dtypes); i++)
    CHECK(mx_dtype_named(mx_dtype_name(dtypes[i])) == dtypes[i]);
  CHECK(mx_dtype_named("float") == MX_DTYPE_UNKNOWN);
  CHECK(!mx_dtype_in(-1, MX_ALL_DTYPES) && !mx_dtype_in(8, MX_ALL_DTYPES));
  CHECK(!mx_dtype_in(32, MX_ALL_DTYPES));
}

// Every finite value is the one that its fields define, and rounding is to nearest, ties to even.
static void test_every_short_float(mx_dtype dtype, int fraction_bits, int bias) {
  const uint16_t infinity = (2 * bias + 1) << fraction_bits, sign = 0x8000;
  for (uint16_t bits = 0; bits < infinity; bits++) {
    int exponent = bits >> fraction_bits, fraction = bits & ((1 << fraction_bits) - 1);
    double unit = ldexp(1, MX_MAX(exponent, 1) - bias - fraction_bits);
    float value = (float)(unit * (fraction + (exponent ? 1 << fraction_bits : 0)));
    float tie = (float)(value + unit / 2);
    REQUIRE(widen(dtype, bits) == value && widen(dtype, bits | sign) == -value);
    REQUIRE(narrow(dtype, value) == bits && narrow(dtype, -value) == (bits | sign));
    REQUIRE(narrow(dtype, tie) == bits + bits % 2);
    REQUIRE(narrow(dtype, nextafterf(tie, 0)) == bits);
    REQUIRE(narrow(dtype, nextafterf(tie, INFINITY)) == bits + 1);
  }
  CHECK(narrow(dtype, INFINITY) == infinity && widen(dtype, infinity | sign) == -INFINITY);
  CHECK(isnan(widen(dtype, narrow(dtype, NAN))) && isnan(widen(dtype, infinity + 1)));
}

static void test_integers(void) {
  CHECK(through(MX_INT32, mx_number_real(-2.9)) == -2);
  CHECK(through(MX_UINT8, mx_number_real(300.5)) == 44);
  CHECK(through(MX_UINT8, mx_number_whole(-1)) == 255);
  CHECK(through(MX_INT8, mx_number_whole(200)) == -56);
  CHECK(through(MX_INT32, mx_number_whole(16777217)) == 16777217);
  CHECK(through(MX_INT64, mx_number_real(NAN)) == -0x1p63);
  CHECK(through(MX_INT64, mx_number_real(1e300)) == -0x1p63);
  CHECK(through(MX_BOOL, mx_number_real(0.25)) == 1);
  CHECK(through(MX_BOOL, mx_number_whole(256)) == 1);
  CHECK(through(MX_BOOL, mx_number_real(-0.0)) == 0);

  int64_t beyond_double = (1LL << 53) + 1, stored;
  mx_number_store(&stored, MX_INT64, mx_number_whole(beyond_double));
  CHECK(stored == beyond_double);
}

// The count spans several tiles and ends inside one.
static void test_pair(mx_dtype from, mx_dtype to) {
  enum { COUNT = 1237 };
  static double values[COUNT], result[COUNT];
  void *source = malloc(COUNT * mx_dtype_size(from)), *target = malloc(COUNT * mx_dtype_size(to));
  REQUIRE(source && target);
  for (int i = 0; i < COUNT; i++)
    values[i] = i % 101;
  mx_convert(source, from, values, MX_FLOAT64, COUNT);
  mx_convert(target, to, source, from, COUNT);
  mx_convert(result, MX_FLOAT64, target, to, COUNT);
  int wrong = 0;
  for (int i = 0; i < COUNT; i++)
    wrong += result[i] != (from == MX_BOOL || to == MX_BOOL ? values[i] != 0 : values[i]);
  if (!CHECK(wrong == 0))
    fprintf(stderr, "  from %s to %s\n", mx_dtype_name(from), mx_dtype_name(to));
  free(source);
  free(target);
}

int main(void) {
  test_names();
  test_every_short_float(MX_FLOAT16, 10, 15);
  test_every_short_float(MX_BFLOAT16, 7, 127);
  test_integers();
  for (int from = 0; from < MX_COUNT(dtypes); from++)
    for (int to = 0; to < MX_COUNT(dtypes); to++)
      test_pair(dtypes[from], dtypes[to]);
  return check_status();
}
