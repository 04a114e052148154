# Normalisation within a sample.

- defaults: {precision: float32}

- name: _standardize
  doc: Subtracts the mean along an axis and divides by `std`, the root of the variance plus eps.
  private: true
  inputs: [data]
  outputs: [output, mean, std]
  params:
    axis: int in 0.. | The axis along which the statistics are taken.
    eps: float in 0.. | Added to the variance.
  accepts: floats
  kernel: ref.standardize
  fast: [cpu.standardize]
  gpu: [cuda.standardize]
  shape: data.shape if i == 0 else with_size(data.shape, axis_in(axis, data.ndim), 1)
  grad:
    data: |
      total = _standardize_backward(dy, output, std, axis=axis)
      if d_mean is not None:
          total = total + d_mean / data.shape[axis]
      if d_std is not None:
          total = total + d_std / data.shape[axis] * output
      total
  cases: [{data: [3, 37], axis: 1, eps: 0.01}, {data: [2, 3, 19], axis: 1, eps: 0.5}]

- name: _standardize_backward
  doc: The gradient of _standardize, from that of its first output `y`.
  private: true
  inputs: [dy, y, std]
  params:
    axis: int in 0.. | The axis along which the statistics were taken.
  accepts: floats
  deduce:
    y: dy.shape
    std: with_size(dy.shape, axis_in(axis, dy.ndim), 1)
  fast: [cpu.standardize_backward]
  gpu: [cuda.standardize_backward]
  shape: dy.shape
  compose: |
    if wide(y.dtype) != y.dtype:
        exact = _standardize_backward(cast_to(dy, float32), cast_to(y, float32), cast_to(std, float32), axis=axis)
        return cast_to(exact, y.dtype)
    projection = _sum(dy, shape=std.shape) + y * _sum(dy * y, shape=std.shape)
    (dy - projection / y.shape[axis]) / std
  domain: {std: [0.5, 2]}
  cases:
    - {dy: [3, 37], y: [3, 37], std: [3, 1], axis: 1}
    - {dy: [2, 3, 19], y: [2, 3, 19], std: [2, 1, 19], axis: 1}

- name: _scale_shift
  doc: Multiplies by gamma and adds beta, which broadcast.
  private: true
  inputs: [data, gamma, beta]
  accepts: floats
  map: data * gamma + beta
  shape: broadcast
  grad: {data: dy * gamma, gamma: dy * data, beta: dy}
  examples: [{data: [1, 2], gamma: [3], beta: [1, 0], gives: [4, 6]}]

- function: "scale_shift_along(data: tensor, gamma: tensor, beta: tensor, axis: int) -> tensor"
  doc: Applies one gamma and one beta for each index of an axis.
  body: _scale_shift(data, along_axis(gamma, axis, data.ndim), along_axis(beta, axis, data.ndim))

- function: "channel_count(data: tensor) -> int"
  doc: The size of axis 1 of a batch with channels and at least one more axis.
  body: |
    require(data.ndim >= 3, f"data has shape {data.shape}, but needs at least 3 axes")
    data.shape[1]

- name: LayerNorm
  aliases: [_npx_layer_norm]
  doc: Gives each line along an axis zero mean and unit variance, then multiplies by gamma and adds beta.
  inputs: [data, gamma, beta]
  outputs: [output, mean, std]
  visible: 3 if output_mean_var else 1
  params:
    axis: int = -1 | The axis of the lines, and of gamma and beta.
    eps: float in 0.. = 1e-5 | Added to the variance.
    output_mean_var: &output_mean_var bool = False | Also give the mean, and the root of the variance plus eps.
  accepts: floats
  deduce:
    data: output.shape
    gamma: "[data.shape[axis_in(axis, data.ndim)]]"
    beta: "[data.shape[axis_in(axis, data.ndim)]]"
  compose: |
    axis = axis_in(axis, data.ndim)
    standard, mean, std = _standardize(data, axis=axis, eps=eps)
    scale_shift_along(standard, gamma, beta, axis), mean, std
  examples: [{data: [[1, 5]], gamma: [1, 2], beta: [0, 1], eps: 0, gives: [[-1, 3]]}]
  cases:
    - {data: [3, 21], gamma: [21], beta: [21]}
    - {data: [2, 3, 4], gamma: [3], beta: [3], axis: 1, eps: 0.1}
    - data: [2, 5]
      gamma: [5]
      beta: [5]
      output_mean_var: true
      checks: &statistics_have_gradients {parity: MXNet 1.9.1 passes no gradient through the statistics.}

- name: InstanceNorm
  doc: Gives each channel of each sample zero mean and unit variance, then applies the channel's gamma and beta.
  inputs: [data, gamma, beta]
  params:
    eps: float in 0.. = 1e-3 | Added to the variance.
  accepts: floats
  deduce: {data: output.shape, gamma: "[channel_count(data)]", beta: "[channel_count(data)]"}
  compose: |
    planes = view(data, [*data.shape[:2], prod(data.shape[2:])])
    view(scale_shift_along(_standardize(planes, axis=2, eps=eps)[0], gamma, beta, 1), data.shape)
  examples: [{data: [[[1, 5]]], gamma: [2], beta: [1], eps: 0, gives: [[[-1, 3]]]}]
  cases: [{data: [2, 3, 4, 5], gamma: [3], beta: [3]}, {data: [2, 2, 3], gamma: [2], beta: [2], eps: 0.1}]

- name: GroupNorm
  doc: |
    Splits the channels into groups, and gives each group of each sample zero mean and unit
    variance. gamma and beta hold one value for each group.
  inputs: [data, gamma, beta]
  outputs: [output, mean, std]
  visible: 3 if output_mean_var else 1
  params:
    num_groups: int in 1.. = 1 | The number of groups, which must divide that of the channels.
    eps: float in 0.. = 1e-5 | Added to the variance.
    output_mean_var: *output_mean_var
  accepts: floats
  deduce: {data: output.shape, gamma: "[num_groups]", beta: "[num_groups]"}
  compose: |
    channels = channel_count(data)
    require(channels % num_groups == 0, f"num_groups {num_groups} does not divide the {channels} channels")
    groups = [data.shape[0], num_groups]
    members = view(data, [*groups, prod(data.shape[1:]) // num_groups])
    standard, mean, std = _standardize(members, axis=2, eps=eps)
    view(scale_shift_along(standard, gamma, beta, 1), data.shape), view(mean, groups), view(std, groups)
  examples: [{data: [[[1], [5]]], gamma: [2], beta: [1], eps: 0, gives: [[[-1], [3]]]}]
  cases:
    - {data: [2, 4, 3, 2], gamma: [2], beta: [2], num_groups: 2}
    - {data: [2, 3, 4], gamma: [1], beta: [1], eps: 0.1, output_mean_var: true, checks: *statistics_have_gradients}

- name: L2Normalization
  doc: Divides by the root of eps plus a sum of squares.
  inputs: [data]
  names_input: true
  params:
    eps: float in 0.. = 1e-10 | Added to the sum.
    mode: channel/instance/spatial = instance | Sum over axis 1, over all axes but the first, or over all but the first two.
  accepts: floats
  shape: same
  compose: |
    needed = 1 if mode == "instance" else 2
    require(data.ndim >= needed, f"data has shape {data.shape}, but mode {mode} needs {needed} axes")
    kept = with_size(data.shape, 1, 1) if mode == "channel" else data.shape[:needed] + [1] * (data.ndim - needed)
    precise = cast_to(data, wide(data.dtype))
    cast_to(precise / sqrt(_sum(square(precise), shape=kept) + eps), data.dtype)
  examples: [{data: [[3, 4]], gives: [[0.6, 0.8]]}]
  cases: [{data: [2, 3, 4]}, {data: [2, 3, 4], mode: channel, eps: 0.1}, {data: [2, 3, 2, 2], mode: spatial}]

- name: LRN
  doc: |
    Local response normalisation. Divides by (knorm + alpha / nsize * s) ** beta, where s is the
    sum of squares over the nsize channels around each element.
  inputs: [data]
  names_input: true
  params:
    alpha: float = 1e-4 | The weight of the squares.
    beta: float = 0.75 | The exponent.
    knorm: float = 2 | The constant term.
    nsize: int in 1.. | The number of channels in a sum, which must be odd.
  accepts: floats
  shape: |
    require(nsize % 2 == 1, f"nsize must be odd, not {nsize}")
    channel_count(data)
    data.shape
  deduce: {data: output.shape}
  fast: [cpu.lrn]
  compose: |
    channels = data.shape[1]
    reach = min(nsize // 2, channels)
    precise = cast_to(data, wide(data.dtype))
    origin, unit = [0] * data.ndim, [1] * data.ndim
    padded = zeros(with_size(data.shape, 1, channels + 2 * reach), precise.dtype)
    padded = _window_put(padded, square(precise), begin=with_size(origin, 1, reach), step=unit) if data.size else padded
    total = zeros(data.shape, precise.dtype)
    for first in range(2 * reach + 1 if data.size else 0):
        total = total + _window(padded, begin=with_size(origin, 1, first), step=unit, shape=data.shape)
    cast_to(precise * (total * (alpha / nsize) + knorm) ** -beta, data.dtype)
  examples: [{data: [[[[1]], [[2]]]], nsize: 3, alpha: 3, beta: 1, knorm: 5, gives: [[[[0.1]], [[0.2]]]]}]
  cases: [{data: [2, 5, 2, 3], nsize: 3, alpha: 0.5}, {data: [1, 2, 2, 2], nsize: 7, alpha: 2, beta: 0.5, knorm: 1}]
