#include "io/numbers.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <strings.h>

#include "base/alloc.h"

const double mx_powers_of_ten[] = {
    1e-59, 1e-58, 1e-57, 1e-56, 1e-55, 1e-54, 1e-53, 1e-52, 1e-51, 1e-50, 1e-49, 1e-48,
    1e-47, 1e-46, 1e-45, 1e-44, 1e-43, 1e-42, 1e-41, 1e-40, 1e-39, 1e-38, 1e-37, 1e-36,
    1e-35, 1e-34, 1e-33, 1e-32, 1e-31, 1e-30, 1e-29, 1e-28, 1e-27, 1e-26, 1e-25, 1e-24,
    1e-23, 1e-22, 1e-21, 1e-20, 1e-19, 1e-18, 1e-17, 1e-16, 1e-15, 1e-14, 1e-13, 1e-12,
    1e-11, 1e-10, 1e-9,  1e-8,  1e-7,  1e-6,  1e-5,  1e-4,  1e-3,  1e-2,  1e-1,  1e0,
    1e1,   1e2,   1e3,   1e4,   1e5,   1e6,   1e7,   1e8,   1e9,   1e10,  1e11,  1e12,
    1e13,  1e14,  1e15,  1e16,  1e17,  1e18,  1e19,  1e20,  1e21,  1e22,  1e23,  1e24,
    1e25,  1e26,  1e27,  1e28,  1e29,  1e30,  1e31,  1e32,  1e33,  1e34,  1e35,  1e36,
    1e37,  1e38,  1e39,  1e40,  1e41,  1e42,  1e43,  1e44,  1e45,  1e46,  1e47,  1e48,
    1e49,  1e50,  1e51,  1e52,  1e53,  1e54,  1e55,  1e56,  1e57,  1e58,  1e59};

static locale_t plain_locale; // the host program's may write 0,5

static void find_plain_locale(void) {
  plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); // a constant, which cannot fail
}

static const char *spell_out(const char *text) {
  if (*text <= '9')
    return text;
  return strcasecmp(text, "true") == 0 ? "1" : strcasecmp(text, "false") == 0 ? "0" : text;
}

// Leaves errno set if the number is too large or too small for a double.
static bool read_double(const char *text, double *value) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_plain_locale);
  char *end;
  errno = 0;
  *value = strtod_l(text, &end, plain_locale);
  return end != text && !*end && !strpbrk(text, "xX(");
}

bool mx_text_is_number(const char *text) {
  double value;
  return read_double(spell_out(text), &value);
}

static bool store_integer(int64_t whole, mx_dtype dtype, void *to) {
  int64_t stored;
  mx_convert(to, dtype, &whole, MX_INT64, 1);
  mx_convert(&stored, MX_INT64, to, dtype, 1);
  return stored == whole;
}

static bool store_real(double value, bool finite, mx_dtype dtype, void *to) {
  double stored;
  mx_convert(to, dtype, &value, MX_FLOAT64, 1);
  mx_convert(&stored, MX_FLOAT64, to, dtype, 1);
  return !finite || !isinf(stored);
}

int mx_text_to_number(const char *text, mx_dtype dtype, void *to) {
  double value;
  text = spell_out(text);
  if (!read_double(text, &value))
    return mx_fail("'%.40s' is not a number", text);
  bool fits;
  if (mx_dtype_in(dtype, MX_FLOATS)) {
    fits = store_real(value, isfinite(value) || errno, dtype, to);
  } else { // a long double holds every int64 exactly, however it is spelled
    long double exact = strtold_l(text, NULL, plain_locale);
    fits = exact >= -0x1p63L && exact < 0x1p63L && (int64_t)exact == exact &&
           store_integer((int64_t)exact, dtype, to);
  }
  return fits ? 0 : mx_fail("%s cannot hold %.40s", mx_dtype_name(dtype), text);
}

bool mx_decimal_store(mx_decimal number, mx_dtype dtype, void *to) {
  if (!mx_dtype_in(dtype, MX_FLOATS)) {
    for (; number.exponent < 0 && number.digits % 10 == 0; number.exponent++)
      number.digits /= 10;
    if (number.exponent || number.digits > INT64_MAX)
      return false;
    int64_t whole = (int64_t)number.digits;
    return store_integer(number.negative ? -whole : whole, dtype, to);
  }
  // Both factors are exact in these ranges, so there is one rounding.
  if (number.digits > 1ULL << 53 || llabs(number.exponent) > 22)
    return false;
  double value = (double)number.digits;
  double power = mx_powers_of_ten[MX_MOST_EXPONENT + llabs(number.exponent)];
  value = number.exponent < 0 ? value / power : value * power;
  return store_real(number.negative ? -value : value, true, dtype, to);
}
