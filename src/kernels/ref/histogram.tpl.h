// There is one more edge than there are bins.
static int TYPED(count_bins)(const void *elements, int64_t size, const void *bounds,
                             int64_t *counts, int64_t bins) {
  const real *data = elements, *edges = bounds;
  for (int64_t bin = 0; bin < bins; bin++)
    if (!(edges[bin] <= edges[bin + 1]))
      return mx_fail("the edges of the bins must not decrease, but bin %" PRId64
                     " is from %g to %g",
                     bin, (double)edges[bin], (double)edges[bin + 1]);
  double density = (double)bins / ((double)edges[bins] - (double)edges[0]);
  for (int64_t i = 0; i < size; i++) {
    if (!(data[i] >= edges[0] && data[i] <= edges[bins]))
      continue;
    double guess = ((double)data[i] - (double)edges[0]) * density; // right if the bins are even
    int64_t bin = guess < (double)bins ? (int64_t)guess : 0;
    if (!(edges[bin] <= data[i] && data[i] < edges[bin + 1])) {
      bin = 0; // becomes the last whose lower edge is not above the element
      for (int64_t span = bins; span > 1; span -= span / 2)
        bin += edges[bin + span / 2] <= data[i] ? span / 2 : 0;
    }
    counts[bin]++;
  }
  return 0;
}
