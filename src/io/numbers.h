// Decimal numbers in text, read in the same way in every locale.
#pragma once

#include <string.h>

#include "base/dtype.h"
#include "base/threads.h"

// Whether all of the text is a number, true or false.
bool mx_text_is_number(const char *text);

// Stores the number that is all of the text. Fails if it is none, or the dtype cannot hold it.
int mx_text_to_number(const char *text, mx_dtype dtype, void *to);

// What follows is the short way to the same results, for the common spellings.

// digits * 10^exponent
typedef struct {
  uint64_t digits;
  int64_t exponent;
  bool negative;
} mx_decimal;

enum { MX_MOST_DIGITS = 19, MX_MOST_EXPONENT = 59 };
extern const double mx_powers_of_ten[2 * MX_MOST_EXPONENT + 1]; // from 10^-MX_MOST_EXPONENT

// Appends digits one at a time. The count wraps around past MX_MOST_DIGITS.
MX_INLINE const char *mx_scan_digits(const char *at, uint64_t *digits) {
  for (unsigned digit; (digit = (unsigned char)*at - '0') <= 9; at++)
    *digits = *digits * 10 + digit;
  return at;
}

// The same, eight at a time while there are that many before `end`.
MX_INLINE const char *mx_scan_many_digits(const char *at, const char *end, uint64_t *digits) {
  const uint64_t each = 0x0101010101010101;
  for (uint64_t word; end - at >= 8; at += 8) {
    memcpy(&word, at, 8);
    word ^= '0' * each;
    if ((word | (word + 6 * each)) & 0xF0 * each)
      break;
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
    *digits = *digits * 100000000 + (uint32_t)(word * 10000 + (word >> 32));
  }
  return mx_scan_digits(at, digits);
}

// Reads a number at the start of a text whose NUL is at `end`, and gives its end, or NULL.
MX_INLINE const char *mx_scan_decimal(const char *at, const char *end, mx_decimal *number) {
  *number = (mx_decimal){.negative = *at == '-'};
  const char *first = at + number->negative;
  at = mx_scan_digits(first, &number->digits);
  int64_t count = at - first;
  if (*at == '.') {
    const char *fraction = at + 1;
    at = mx_scan_many_digits(fraction, end, &number->digits);
    number->exponent = fraction - at;
    count += at - fraction;
  }
  if (!count)
    return NULL;
  for (; count > MX_MOST_DIGITS; first++) { // leading zeros take no room
    if (*first != '0' && *first != '.')
      return NULL;
    count -= *first == '0';
  }
  if ((*at | ('a' - 'A')) != 'e')
    return at;
  uint64_t power = 0;
  first = at + 1 + (at[1] == '-' || at[1] == '+');
  const char *last = mx_scan_digits(first, &power);
  if (last == first || last - first > 4)
    return NULL;
  number->exponent += at[1] == '-' ? -(int64_t)power : (int64_t)power;
  return last;
}

// The product is within three steps of the nearest double, so both round to one float unless
// they lie that close to halfway between two.
MX_INLINE bool mx_decimal_to_float(mx_decimal number, float *to) {
  if (number.exponent < -MX_MOST_EXPONENT || number.exponent > MX_MOST_EXPONENT)
    return false;
  double value = (double)number.digits * mx_powers_of_ten[MX_MOST_EXPONENT + number.exponent];
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  const uint64_t half = 1 << 28, margin = 8;
  bool near_half = (bits & (2 * half - 1)) - (half - margin) <= 2 * margin;
  if (near_half || value > 0x1p127 || (value < 0x1p-126 && number.digits))
    return false;
  bits |= (uint64_t)number.negative << 63;
  memcpy(&value, &bits, sizeof bits);
  *to = (float)value;
  return true;
}

bool mx_decimal_store(mx_decimal number, mx_dtype dtype, void *to);

// Stores a number as mx_text_to_number would and gives its end, or declines with NULL.
MX_INLINE const char *mx_scan_number(const char *at, const char *end, mx_dtype dtype, void *to) {
  mx_decimal number;
  if (!(at = mx_scan_decimal(at, end, &number)))
    return NULL;
  if (dtype == MX_FLOAT32)
    return mx_decimal_to_float(number, to) ? at : NULL;
  return mx_decimal_store(number, dtype, to) ? at : NULL;
}
