- name: _contrib_calibrate_entropy
  doc: >
    Finds the threshold at which to clip values before they are quantized, from their histogram over
    a range that is symmetric about zero. It is the edge for which the Kullback-Leibler divergence
    between the clipped histogram and its quantized form is least.
  inputs: [hist, hist_edges]
  outputs: [threshold, divergence]
  params:
    num_quantized_bins: int in 1.. = 255 | The number of levels between the two thresholds.
  accepts: floats
  kernel: ref.calibrate_entropy
  shape: |
    require(hist.ndim == 1 and hist.size % 2 == 1, f"hist must be a vector of an odd number of bins, not of shape {hist.shape}")
    require(hist.size >= num_quantized_bins, f"hist has {hist.size} bins, fewer than the {num_quantized_bins} levels")
    require(hist.size <= 100001, f"hist has {hist.size} bins, but at most 100001 are searched")
    [1], [1]
  deduce: {hist_edges: "[hist.size + 1]"}
  grad: none
  domain: {hist: {whole: [1, 40]}}
  examples:
    - {hist: [0, 0, 3, 8, 8, 0, 0], hist_edges: [-7, -5, -3, -1, 1, 3, 5, 7], num_quantized_bins: 3, gives: [[5], [0]]}
  cases:
    - {hist: [9], hist_edges: {values: [-9, -7, -5, -3, -1, 1, 3, 5, 7, 9]}, num_quantized_bins: 3}
