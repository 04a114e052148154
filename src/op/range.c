// The length of a range of numbers.
#include "op/formula.h"
#include "ops/init.h"

int64_t mx_fn_count_steps(mx_builder *b, mx_number start, mx_number stop, mx_number step) {
  double steps = ceil((stop.real - start.real) / step.real);
  if (!(fabs(steps) < 0x1p62)) {
    mx_builder_fail(b, "a range from start %g to stop %g by step %g does not end", start.real,
                    stop.real, step.real);
    return 0;
  }
  int64_t count = (int64_t)steps;
  if (start.exact && stop.exact && (step.exact || step.real == (double)step.whole))
    count = -mx_int_floordiv(b, mx_int_sub(b, start.whole, stop.whole), step.whole);
  return MX_MAX(count, 0);
}
