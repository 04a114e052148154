// The vectorisable float32 functions, against C's in float64, over all exponents and both signs.
#include <float.h>

#include "check.h"
#include "kernels/scalar.h"

enum { STRIDE = 4099, MOST_UNITS = 4 };

static void check_value(const char *name, float x, float actual, double exact) {
  float rounded = (float)exact;
  double unit = isnormal(rounded) ? ldexp(1, ilogbf(rounded) - 23) : FLT_TRUE_MIN;
  bool near = isnan(exact)     ? isnan(actual)
              : isinf(rounded) ? actual == rounded
                               : fabs(actual - exact) <= MOST_UNITS * unit;
  if (!near && check_failures++ < 20)
    fprintf(stderr, "%s(%a) is %a, not %a\n", name, x, actual, exact);
}

static void check_at(float x) {
#define CHECK_FUNCTION(name) check_value(#name, x, mx_##name##_float32(x), mx_##name##_float64(x))
  CHECK_FUNCTION(exp);
  CHECK_FUNCTION(expm1);
  CHECK_FUNCTION(log);
  CHECK_FUNCTION(log1p);
  CHECK_FUNCTION(tanh);
  CHECK_FUNCTION(erf);
  CHECK_FUNCTION(erfinv);
}

int main(void) {
  for (int64_t bits = INT32_MIN; bits <= INT32_MAX; bits += STRIDE)
    check_at((mx_float_bits){.bits = (int32_t)bits}.real);
  const float edges[] = {0, 1, 0x1.FFFFFEp-1F, 0x1.FFFp-1F, 88.72F, 88.73F, FLT_MAX, INFINITY, NAN};
  for (size_t i = 0; i < sizeof edges / sizeof *edges; i++) {
    check_at(edges[i]);
    check_at(-edges[i]);
  }
  for (int power = 1; power < 1000; power++)
    CHECK(fabs(erf(mx_erfinv(pow(0.5, power))) / pow(0.5, power) - 1) < 1e-15);
  return check_status();
}
