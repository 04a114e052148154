// The short way of reading a number gives the bits of the long one, or declines.
#include <math.h>

#include "check.h"
#include "io/draws.h"
#include "io/numbers.h"

static int scanned;

static void compare(const char *text) {
  static const mx_dtype dtypes[] = {MX_FLOAT32, MX_FLOAT64, MX_FLOAT16, MX_INT32, MX_INT64};
  const char *end = text + strlen(text);
  for (size_t i = 0; i < sizeof dtypes / sizeof *dtypes; i++) {
    int64_t fast = 0, plain = 0;
    if (mx_scan_number(text, end, dtypes[i], &fast) != end)
      continue;
    scanned += dtypes[i] == MX_FLOAT32;
    if (!CHECK(mx_text_to_number(text, dtypes[i], &plain) == 0 && fast == plain))
      fprintf(stderr, "  %s as %s\n", text, mx_dtype_name(dtypes[i]));
  }
}

int main(void) {
  char odd[] =
      "-0 -0.0 . - -. 1e e1 1e+ 1.e2 .5 16777217 3.4028235e38 3.5e38 1e-45 1e99999 0e-9999 "
      "9223372036854775808 18446744073709551616 0.00000000000000000000000000012345678 "
      "1.1234567/ 1.1234567: 1.1234567\xFA 2147483648 70000 10.00";
  for (char *rest = odd, *text; (text = strsep(&rest, " "));)
    compare(text);

  enum { ROUNDS = 50000 };
  mx_random_stream draws = mx_draws_for(MX_DRAW_ORDER, 0, 0, 0, 0);
  char text[400];
  for (int i = 0; i < ROUNDS; i++) {
    float value = (float)(mx_draw_within(&draws, 1) * pow(10, mx_draw_within(&draws, 36)));
    int digits = (int)mx_draw_whole(&draws, 0, 18);
    snprintf(text, sizeof text, "%.*e", digits, value);
    compare(text);
    snprintf(text, sizeof text, "%.*f", digits, value);
    compare(text);
    // Halfway between two floats is where a slightly wrong product would show.
    snprintf(text, sizeof text, "%.*e", 14 + i % 5, ((double)value + nextafterf(value, 0)) / 2);
    compare(text);
  }
  CHECK(scanned > ROUNDS);
  return check_status();
}
