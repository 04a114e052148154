# Batch normalisation. The primitives are pure, and take data as (batch, channels, ...) or, with
# `channels_last`, as (batch, ..., channels). Their vectors are float32 for narrower data.

- function: "by_channel(vector: tensor, shape: shape, channels_last: bool) -> tensor"
  doc: A value for each channel, shaped to broadcast to `shape`.
  body: view(vector, channel_shape(shape, channels_last))

- function: "count_per_channel(shape: shape, channels_last: bool) -> int"
  doc: The number of elements in each channel.
  body: prod(shape[:-1]) if channels_last else shape[0] * prod(shape[2:])

- name: _batch_norm
  doc: Normalises each channel by its own mean and biased variance, and gives those too.
  private: true
  inputs: [data, gamma, beta]
  outputs: [output, mean, variance]
  params: &normalising
    eps: float in 0.. | Added to the variance.
    channels_last: bool = False | The channels are the last axis, not the second.
  accepts: floats
  dtypes: &statistics {gamma: wide(T), beta: wide(T), mean: wide(T), variance: wide(T)}
  channels_last: follows
  kernel: ref.batch_norm
  fast: [cpu.batch_norm]
  gpu: [cudnn.batch_norm, cuda.batch_norm]
  deduce:
    gamma: &vector "[channels_of(data.shape, channels_last)]"
    beta: *vector
  shape: data.shape, gamma.shape, gamma.shape
  grad:
    let: parts = _batch_norm_backward(dy, data, gamma, mean, variance, from_batch=True, **params)
    data: |
      if d_mean is None and d_variance is None:
          return parts[0]
      total = cast_to(parts[0], gamma.dtype)
      count = count_per_channel(data.shape, channels_last)
      if d_mean is not None:
          total += by_channel(d_mean / count, data.shape, channels_last)
      if d_variance is not None:
          centred = cast_to(data, gamma.dtype) - by_channel(mean, data.shape, channels_last)
          total += centred * by_channel(d_variance * 2 / count, data.shape, channels_last)
      cast_to(total, data.dtype)
    gamma: parts[1]
    beta: parts[2]
  examples: [{data: [[1], [5]], gamma: [3], beta: [1], eps: 0, gives: [[[-2], [4]], [3], [4]]}]
  cases:
    - {data: [3, 2, 5], gamma: [2], beta: [2], eps: 0.01}
    - {data: [3, 2, 5], gamma: [5], beta: [5], eps: 0.01, channels_last: true}

- name: _batch_norm_given
  doc: Normalises each channel by a given mean and variance.
  private: true
  inputs: [data, gamma, beta, mean, variance]
  params: *normalising
  accepts: floats
  dtypes: *statistics
  channels_last: follows
  kernel: ref.batch_norm
  fast: [cpu.batch_norm]
  gpu: [cudnn.batch_norm, cuda.batch_norm]
  inplace: data
  deduce: {gamma: *vector, beta: *vector, mean: *vector, variance: *vector}
  shape: data.shape
  grad:
    let: parts = _batch_norm_backward(dy, data, gamma, mean, variance, from_batch=False, **params)
    data: parts[0]
    gamma: parts[1]
    beta: parts[2]
    mean: -parts[2] * gamma * rsqrt(variance + eps)
    variance: -0.5 * parts[1] * gamma / (variance + eps)
  domain: {variance: [0.5, 2]}
  examples: [{data: [[1], [5]], gamma: [3], beta: [1], mean: [1], variance: [4], eps: 0, gives: [[1], [7]]}]
  cases:
    - {data: [3, 2, 5], gamma: [2], beta: [2], mean: [2], variance: [2], eps: 0.01}
    - {data: [3, 2, 5], gamma: [5], beta: [5], mean: [5], variance: [5], eps: 0.01, channels_last: true}

- name: _batch_norm_backward
  doc: The gradients of a normalisation's data, gamma and beta, given that of its output.
  private: true
  inputs: [head, data, gamma, mean, variance]
  outputs: [for_data, for_gamma, for_beta]
  params:
    <<: *normalising
    from_batch: bool | The mean and variance came from the data, and so vary with it.
  accepts: floats
  dtypes: {gamma: wide(T), mean: wide(T), variance: wide(T), for_gamma: wide(T), for_beta: wide(T)}
  fast: [cpu.batch_norm_backward]
  gpu: [cudnn.batch_norm, cuda.batch_norm]
  deduce: {head: data.shape, gamma: *vector, mean: *vector, variance: *vector}
  shape: data.shape, gamma.shape, gamma.shape
  compose: |
    if data.dtype != gamma.dtype:
        parts = _batch_norm_backward(cast_to(head, gamma.dtype), cast_to(data, gamma.dtype), gamma, mean, variance, **params)
        return cast_to(parts[0], data.dtype), parts[1], parts[2]
    inverse = rsqrt(variance + eps)
    normal = (data - by_channel(mean, data.shape, channels_last)) * by_channel(inverse, data.shape, channels_last)
    for_gamma = sum_by_channel(head * normal, channels_last)
    for_beta = sum_by_channel(head, channels_last)
    if from_batch:
        count = count_per_channel(data.shape, channels_last)
        head -= by_channel(for_beta / count, data.shape, channels_last)
        head -= normal * by_channel(for_gamma / count, data.shape, channels_last)
    head * by_channel(gamma * inverse, data.shape, channels_last), for_gamma, for_beta
  domain: {variance: [0.5, 2]}
  cases:
    - {head: [3, 2, 5], data: [3, 2, 5], gamma: [2], mean: [2], variance: [2], eps: 0.01, from_batch: true}
    - {head: [3, 2, 5], data: [3, 2, 5], gamma: [5], mean: [5], variance: [5], eps: 0.01, from_batch: true, channels_last: true}
    - {head: [3, 2], data: [3, 2], gamma: [2], mean: [2], variance: [2], eps: 0.01, from_batch: false}

- name: _moving_average
  doc: Moves an average towards the latest value, in place, and gives the result.
  private: true
  inputs: [average, latest]
  params:
    momentum: float | The weight of the old average.
  accepts: floats
  mutates: [average]
  map: |
    average = average * momentum + latest * (1 - momentum)
    average
  grad: none
  checks: {gradient: Statistics are not trained.}
  examples: [{average: [4], latest: [8], momentum: 0.75, gives: [5]}]

- function: "batch_normalised(data: tensor, gamma: tensor, beta: tensor, moving_mean: tensor, moving_var: tensor, axis: int, eps: float, momentum: float, fix_gamma: bool, use_global_stats: bool) -> tensors"
  doc: BatchNorm's result, and the mean and variance that it used.
  body: |
    axis = axis_in(axis, data.ndim)
    last = 1 < axis == data.ndim - 1
    images = data
    if axis != 1 and not last:
        images = view(data, [prod(data.shape[:axis]), data.shape[axis], prod(data.shape[axis + 1:])])
    scale = _constant_of(ones(gamma.shape, gamma.dtype), gamma) if fix_gamma else gamma
    mean, variance = moving_mean, moving_var
    if training and not use_global_stats:
        result, mean, variance = _batch_norm(images, scale, beta, eps=eps, channels_last=last)
        if data.size:
            _moving_average(moving_mean, mean, momentum=momentum)
            _moving_average(moving_var, variance, momentum=momentum)
    else:
        result = _batch_norm_given(images, scale, beta, mean, variance, eps=eps, channels_last=last)
    view(result, data.shape), mean, variance

- name: BatchNorm
  aliases: [_npx_batch_norm]
  doc: |
    Gives gamma (data - mean) / sqrt(variance + eps) + beta, with one value of each for a channel.

    In training the mean and the biased variance are the batch's, and each forward pass moves
    moving_mean and moving_var towards them. In prediction they are moving_mean and moving_var.
    The output `mean` is the mean that was used, and `var` is 1 / sqrt(variance + eps). The vectors
    are float32 if the data is narrower.
  quantized:
    op: _contrib_quantized_batch_norm
    inputs: [data]
    gives: calibrated
    when: axis == 1 and not output_mean_var
  inputs: [data, gamma, beta, moving_mean, moving_var]
  outputs: [output, mean, var]
  visible: 3 if output_mean_var else 1
  params:
    eps: float in 0.. = 0.0010000000474974513 | Added to the variance.
    momentum: float = 0.9 | The weight of the old value when a moving statistic is updated.
    fix_gamma: bool = True | Use ones in place of gamma, whose gradient is then zero.
    use_global_stats: bool = False | Use the moving statistics in training too, and leave them unchanged.
    output_mean_var: bool = False | Give all three outputs.
    axis: int = 1 | The axis of the channels.
    cudnn_off: bool = False | A tuning hint that has no effect; MXNET_CUDNN_OFF=1 turns cuDNN off.
    min_calib_range: float? = None | A hint for quantizing a graph, the least output seen; it does not change the result.
    max_calib_range: float? = None | A hint for quantizing a graph, the greatest output seen; it does not change the result.
  accepts: floats
  dtypes: {gamma: wide(T), beta: wide(T), moving_mean: wide(T), moving_var: wide(T), mean: wide(T), var: wide(T)}
  mutates: [moving_mean, moving_var]
  init: {moving_mean: '["zero", {}]', moving_var: '["one", {}]'}
  deduce:
    gamma: &channels "[data.shape[axis_in(axis, data.ndim)]]"
    beta: *channels
    moving_mean: *channels
    moving_var: *channels
  compose: |
    result, mean, variance = batch_normalised(data, gamma, beta, moving_mean, moving_var, axis, eps, momentum, fix_gamma, use_global_stats)
    result, mean, rsqrt(variance + eps)
  domain: {moving_var: [0.5, 2]}
  examples:
    - {data: [[1], [5]], gamma: [3], beta: [1], moving_mean: [1], moving_var: [4], eps: 0, fix_gamma: false, gives: [[1], [7]]}
  cases:
    - {data: [3, 2, 2, 3], gamma: [2], beta: [2], moving_mean: [2], moving_var: [2], fix_gamma: false}
    - {data: [5, 3], gamma: {values: [1, 1, 1]}, beta: [3], moving_mean: [3], moving_var: [3]}
    - data: [5, 3]
      gamma: [3]
      beta: [3]
      moving_mean: [3]
      moving_var: [3]
      checks: {parity: MXNet 1.9.1 overwrites a fixed gamma with ones.}
    - {data: [2, 3, 4], gamma: [4], beta: [4], moving_mean: [4], moving_var: [4], fix_gamma: false, axis: -1, momentum: 0.5}
    - {data: [2, 3, 4], gamma: [2], beta: [2], moving_mean: [2], moving_var: [2], fix_gamma: false, axis: 0, eps: 0.1}
    - {data: [2, 3, 4], gamma: [3], beta: [3], moving_mean: [3], moving_var: [3], fix_gamma: false, use_global_stats: true}
