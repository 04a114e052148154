# Other forms of BatchNorm, and the first versions of three layers, which old graphs name.

- &batch_norm
  name: BatchNorm_v1
  doc: BatchNorm over axis 1. Its output `var` is the variance that was used.
  inputs: [data, gamma, beta, moving_mean, moving_var]
  outputs: [output, mean, var]
  visible: 3 if output_mean_var else 1
  params: &normalising
    eps: float in 0.. = 0.0010000000474974513 | Added to the variance.
    momentum: float = 0.9 | The weight of the old value when a moving statistic is updated.
    fix_gamma: bool = True | Use ones in place of gamma, whose gradient is then zero.
    use_global_stats: bool = False | Use the moving statistics in training too, and leave them unchanged.
    output_mean_var: bool = False | Give all three outputs.
  accepts: floats
  dtypes: {gamma: wide(T), beta: wide(T), moving_mean: wide(T), moving_var: wide(T), mean: wide(T), var: wide(T)}
  mutates: [moving_mean, moving_var]
  init: {moving_mean: '["zero", {}]', moving_var: '["one", {}]'}
  deduce:
    gamma: &second "[channels_of(data.shape, False)]"
    beta: *second
    moving_mean: *second
    moving_var: *second
  compose: batch_normalised(data, gamma, beta, moving_mean, moving_var, 1, eps, momentum, fix_gamma, use_global_stats)
  domain: {moving_var: [0.5, 2]}
  examples:
    - &example {data: [[1], [5]], gamma: [3], beta: [1], moving_mean: [2], moving_var: [4], eps: 0, fix_gamma: false, gives: [[-0.5], [5.5]]}
  cases:
    - &images {data: [3, 2, 2, 3], gamma: [2], beta: [2], moving_mean: [2], moving_var: [2], fix_gamma: false}
    - &rows {data: [5, 3], gamma: {values: [1, 1, 1]}, beta: [3], moving_mean: [3], moving_var: [3], momentum: 0.5}
    - {<<: *images, use_global_stats: true}

- <<: *batch_norm
  name: _contrib_SyncBatchNorm
  precision: float32
  doc: |
    BatchNorm over axis 1, for a batch on one device. Its output `var` is the variance that was used.

    Statistics are not shared between devices: a call has its result before the next device's call
    is made. So training on the batch's statistics is refused if ndev exceeds 1. Prediction, and
    training with use_global_stats, work for any ndev.
  params:
    <<: *normalising
    ndev: int in 1.. = 1 | The number of devices that share the batch.
    key: string | Names the layer, so that its calls on several devices can be told from others'.
  compose: |
    shares = training and ndev > 1 and not use_global_stats
    require(not shares, f"ndev is {ndev}, but statistics cannot be shared between devices: use ndev=1 (num_devices=1 in Gluon) to normalise each device's part alone")
    batch_normalised(data, gamma, beta, moving_mean, moving_var, 1, eps, momentum, fix_gamma, use_global_stats)
  examples: [{<<: *example, key: example}]
  cases:
    - {<<: *images, key: images}
    - {<<: *rows, key: rows}
    - {<<: *images, key: frozen, use_global_stats: true, ndev: 2}

- <<: *batch_norm
  name: _contrib_BatchNormWithReLU
  doc: BatchNorm, with negative results replaced by zero.
  params:
    <<: *normalising
    axis: int = 1 | The axis of the channels.
    cudnn_off: &cudnn_off bool = False | A tuning hint that has no effect on a CPU.
    min_calib_range: float? = None | A hint for quantizing a graph, the least output seen; it does not change the result.
    max_calib_range: float? = None | A hint for quantizing a graph, the greatest output seen; it does not change the result.
  deduce:
    gamma: &channels "[data.shape[axis_in(axis, data.ndim)]]"
    beta: *channels
    moving_mean: *channels
    moving_var: *channels
  compose: |
    result, mean, inverse_deviation = BatchNorm(data, gamma, beta, moving_mean, moving_var, **params)
    relu(result), mean, inverse_deviation
  examples: [{<<: *example, gives: [[0], [5.5]]}]
  cases: [*images, *rows, {<<: *images, data: [3, 4, 2], axis: -1}]

- name: Convolution_v1
  precision: float32
  doc: The same as Convolution.
  inputs: [data, weight, bias unless no_bias]
  params:
    kernel: shape in 1..2147483647 | A filter's size on each spatial axis.
    stride: &stride shape in 1..2147483647 = () | The distance between windows on each spatial axis; 1 if empty.
    dilate: shape in 1..2147483647 = () | The distance between a filter's taps on each spatial axis; 1 if empty.
    pad: &pad shape in 0..2147483647 = () | The zeros added at both ends of each spatial axis; none if empty.
    num_filter: int in 1.. | The number of channels in the output.
    num_group: int in 1.. = 1 | The number of separate sets of channels and filters.
    workspace: int in 0.. = 1024 | A tuning hint, in megabytes, that has no effect.
    no_bias: bool = False | Leave the bias out.
    cudnn_tune: fastest/limited_workspace/off? = None | A tuning hint that has no effect on a CPU.
    cudnn_off: *cudnn_off
    layout: NCDHW/NCHW/NDHWC/NHWC? = None | The order of the axes; channels come second if None.
  accepts: floats
  deduce:
    weight: |
      last = is_channels_last(layout, data.shape)
      weight_shape(data.shape, num_filter, per_group("the number of channels", channels_of(data.shape, last), num_group), kernel, last)
    bias: "[num_filter]"
  compose: Convolution(data, weight, bias, **params)
  examples: [{data: [[[[1, 2, 3]]]], weight: [[[[1, 10]]]], bias: [0.5], kernel: [1, 2], num_filter: 1, gives: [[[[21.5, 32.5]]]]}]
  cases:
    - {data: [2, 2, 5, 4], weight: [3, 2, 3, 2], bias: [3], kernel: [3, 2], num_filter: 3}
    - {data: [1, 4, 6, 5], weight: [6, 2, 2, 2], kernel: [2, 2], num_filter: 6, num_group: 2, no_bias: true, dilate: [2, 1], stride: [1, 2], pad: [1, 0]}

- name: Pooling_v1
  doc: |
    The first version of Pooling. Its padding is zeros, which can win a maximum, and an average
    always divides by the whole window's size.
  inputs: [data]
  names_input: true
  params:
    kernel: shape in 0..2147483647 = () | A window's size on each spatial axis.
    pool_type: avg/max/sum = max | The reduction.
    global_pool: bool = False | Use one window for the whole image, in place of kernel, stride, pad and pooling_convention.
    pooling_convention: full/valid = valid | Whether the number of windows is rounded up or down.
    stride: *stride
    pad: *pad
  accepts: floats
  compose: |
    if global_pool:
        return Pooling(data, pool_type=pool_type, global_pool=True)
    padded = zero_padded(data, per_axis("pad", pad, len(spatial_of(data.shape, False)), 0))
    pooled = Pooling(padded, pool_type="max" if pool_type == "max" else "sum", pad=[], **params)
    pooled / prod(kernel) if pool_type == "avg" else pooled
  examples:
    - {data: [[[[-1, -2, -3]]]], kernel: [1, 2], stride: [1, 2], pad: [0, 1], gives: [[[[0, -2]]]]}
  cases:
    - {data: [2, 3, 5, 4], kernel: [3, 2], stride: [2, 2], pad: [1, 1]}
    - {data: [1, 2, 6, 5], kernel: [3, 3], stride: [2, 2], pad: [1, 1], pool_type: avg, pooling_convention: full}
    - {data: [1, 2, 4, 5], kernel: [2, 2], pool_type: sum}
    - {data: [2, 3, 3, 2], global_pool: true, pool_type: avg}
