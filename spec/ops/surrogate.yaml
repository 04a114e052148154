# Operators that exist to pass back something other than their derivative.

- name: _contrib_round_ste
  aliases: [_sparse__contrib_round_ste]
  doc: Rounds as `round` does, but passes the gradient back unchanged.
  inputs: [data]
  map: round(data)
  grad: {data: dy}
  sparse: keeps_zeros
  checks: &on_purpose {gradient: The gradient is not the derivative on purpose.}
  examples: [{data: [-1.5, 0.4], gives: [-2, 0]}]

- name: _contrib_sign_ste
  aliases: [_sparse__contrib_sign_ste]
  doc: Gives the sign as `sign` does, but passes the gradient back unchanged.
  inputs: [data]
  shape: same
  compose: sign(data)
  grad: {data: dy}
  sparse: compose
  checks: *on_purpose
  examples: [{data: [-3, 0, 0.5], gives: [-1, 0, 1]}]
  cases: [{data: [2, 3]}]

- name: _contrib_gradientmultiplier
  doc: Gives the input, and multiplies the gradient by a number. A negative one reverses it.
  inputs: [data]
  params:
    scalar: float = 1 | Multiplies the gradient.
    is_int: bool = True | A hint that the number was written as an integer; it does not change the result.
  shape: same
  compose: data
  grad: {data: dy * scalar}
  sparse: compose
  checks: *on_purpose
  examples: [{data: [1, 2], scalar: -1, gives: [1, 2]}]
  cases: [{data: [2, 3], scalar: -0.5}]

- name: _with_added_gradient
  doc: Gives the input, and adds `slope`, which broadcasts, to its gradient.
  private: true
  inputs: [data, slope]
  compose: data
  grad: {data: dy + slope}
  checks: *on_purpose
  cases: [{data: [2, 3], slope: [3]}]

- name: IdentityAttachKLSparseReg
  precision: float32
  doc: >
    Gives the input, which holds activations between 0 and 1. To its gradient it adds the slope of a
    penalty on each unit of axis 1: the Kullback-Leibler divergence from the target to the unit's
    moving average. Each forward pass in training moves that average towards the batch's.
  inputs: [data, moving_avg]
  params:
    sparseness_target: float in 0..1 = 0.1 | The wanted mean activation.
    penalty: float = 0.001 | The weight of the penalty.
    momentum: float in 0..1 = 0.9 | The weight of the old average.
  accepts: floats
  mutates: [moving_avg]
  init: {moving_avg: '["zero", {}]'}
  deduce:
    moving_avg: |
      require(data.ndim > 1, f"data of shape {data.shape} lacks an axis of batch or of units")
      [data.shape[1]]
  compose: |
    means = mean_over(BlockGrad(data), [k for k in range(data.ndim) if k != 1])
    latest = view(cast_to(means, data.dtype), moving_avg.shape)
    average = moving_avg
    if training and data.size > 0:
        _moving_average(moving_avg, latest, momentum=momentum)
    else:
        average = blended(moving_avg, latest, momentum)
    slope = penalty * ((1 - sparseness_target) / (1 - average) - sparseness_target / average)
    _with_added_gradient(data, along_axis(slope, 1, data.ndim))
  domain: {data: [0.1, 0.7], moving_avg: [0.2, 0.6]}
  checks:
    <<: *on_purpose
    parity: MXNet 1.9.1 moves the average in the backward pass, and loses the new value.
  cases: [{data: [4, 3], moving_avg: [3], penalty: 0.5, momentum: 0.5}, {data: [2, 3, 2], moving_avg: [3]}]
