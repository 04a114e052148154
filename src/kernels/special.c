// Special functions that C's library lacks.
#include "kernels/scalar.h"

double mx_lgamma(double x) {
  int sign; // plain lgamma writes it to a global
  return lgamma_r(x, &sign);
}

double mx_erfinv(double x) {
  double size = fabs(x);
  if (!(size < 1))
    return size == 1 ? copysign(INFINITY, x) : NAN;
  // Winitzki's closed form is good to three digits, and each of Halley's steps triples them.
  const double a = 0.147, logarithm = log1p(-size * size), middle = 2 / (M_PI * a) + logarithm / 2;
  double y = sqrt(fmax(sqrt(middle * middle - logarithm / a) - middle, 0));
  for (int step = 0; step < 2; step++) {
    double excess = size < 0.5 ? erf(y) - size : (1 - size) - erfc(y);
    y -= excess / (M_2_SQRTPI * exp(-y * y) + y * excess);
  }
  return copysign(y, x);
}

// The derivative of the given order of pi cot(pi x), which is a polynomial in the cotangent.
static double cotangent_derivative(int order, double x) {
  enum { TERMS = 34 };
  double terms[TERMS + 1] = {0, 1}, cotangent = 1 / tan(M_PI * (x - floor(x))), sum = 0;
  for (int step = 0; step < order; step++) {
    double below = 0;
    for (int k = 0; k < TERMS; k++) {
      double here = terms[k];
      terms[k] = -((k + 1) * terms[k + 1] + (k - 1) * below);
      below = here;
    }
  }
  for (int k = order + 1; k >= 0; k--)
    sum = sum * cotangent + terms[k];
  return sum * pow(M_PI, order + 1);
}

static double inverse_power(double x, int64_t exponent) {
  double inverse = 1 / x, power = inverse;
  while (--exponent > 0)
    power *= inverse;
  return power;
}

// The derivative of digamma of the given order, up to 32.
double mx_polygamma(int64_t order, double x) {
  static const double bernoulli[] = {1. / 6, -1. / 30, 1. / 42, -1. / 30, 5. / 66, -691. / 2730};
  double n = (double)order, sign = order % 2 ? 1 : -1, sum = 0;
  if (order > 32)
    return NAN;
  if (x <= 0 && x == floor(x)) // a pole
    return INFINITY;
  if (x < 0)
    return -sign * mx_polygamma(order, 1 - x) - cotangent_derivative((int)order, x);
  double factorial = 1;
  for (int k = 2; k <= order; k++)
    factorial *= k;
  // The recurrence moves x up to where the asymptotic series is exact to rounding.
  while (x < 12 + 2 * n)
    sum += inverse_power(x++, order + 1);
  double step = 1 / x, power = inverse_power(x, order + 1), factor = (n + 1) / 2 * power * step;
  sum += (order ? inverse_power(x, order) / n : -log(x)) + power / 2;
  for (int k = 1; k <= 6; k++) {
    sum += bernoulli[k - 1] * factor;
    factor *= (2 * k + n) * (2 * k + n + 1) * (1. / ((2 * k + 1) * (2 * k + 2))) * (step * step);
  }
  return sign * factorial * sum;
}
