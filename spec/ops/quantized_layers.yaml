# Layers on quantized arrays. quantization.yaml says what a range means.

- function: "bias_in_sums(bias: tensor, low: tensor, high: tensor, sums_scale: tensor) -> tensor"
  doc: An int8 bias in the unit of sums of which `sums_scale` stand for 1, not yet rounded.
  body: _rescale(bias, None, sums_scale * range_peak(low, high) / 127.5, dtype=float32)

- function: "rows_as_image(data: tensor, flatten: bool) -> tensor"
  doc: The rows of a fully connected layer's input, as one channels-last image.
  body: |
    require(data.ndim > 0, "data must have at least one axis")
    view(data, [1, data.shape[0], prod(data.shape[1:])] if flatten else [1, prod(data.shape[:-1]), data.shape[-1]])

- function: "as_layer_output(pixels: tensor, data: tensor, flatten: bool) -> tensor"
  doc: Undoes rows_as_image(data, flatten) on the layer's result.
  body: view(pixels, (data.shape[:1] if flatten else data.shape[:-1]) + pixels.shape[-1:])

- macro: dense_weight_shape()
  doc: The shape of a fully connected layer's weight.
  body: "[num_hidden, rows_as_image(data, flatten).shape[2]]"

- macro: whole_bias()
  doc: The bias of a quantized layer in the unit of its sums.
  body: >
    trunc(bias_in_sums(bias, min_bias, max_bias, range_scale(data.dtype, min_data, max_data) * range_scale(int8, min_weight, max_weight)))

- macro: sums_peak()
  doc: The peak of the range of a quantized layer's sums.
  body: product_peak(data.dtype, range_peak(min_data, max_data), int8, range_peak(min_weight, max_weight))

- defaults:
    outputs: [output, min_output, max_output]
    accepts: integers
    precision: any
    checks: {gradient: Rounding has no useful derivative., gradient_parity: A range that is passed on has a gradient here.}

- name: _contrib_quantized_conv
  doc: Convolution of int8 or uint8 images with an int8 weight and bias. It gives the int32 sums and their range.
  inputs: &layer_inputs [data, weight, bias unless no_bias, min_data, max_data, min_weight, max_weight, min_bias unless no_bias, max_bias unless no_bias]
  params:
    kernel: shape in 1..2147483647 | A filter's size on each spatial axis.
    stride: shape in 1..2147483647 = () | The distance between windows on each spatial axis; 1 if empty.
    dilate: shape in 1..2147483647 = () | The distance between a filter's taps on each spatial axis; 1 if empty.
    pad: shape in 0..2147483647 = () | The zeros added at both ends of each spatial axis; none if empty.
    num_filter: int in 1.. | The number of channels in the output.
    num_group: int in 1.. = 1 | Splits the input's and the output's channels into this many sets, and connects only matching sets.
    workspace: int in 0.. = 1024 | A tuning hint, in megabytes, that has no effect.
    no_bias: &no_bias bool = False | Leave the bias and its range out.
    cudnn_tune: fastest/limited_workspace/off? = None | A tuning hint that has no effect.
    cudnn_off: &cudnn_off bool = False | A tuning hint that has no effect.
    layout: NCDHW/NCHW/NCW/NDHWC/NHWC? = None | The order of the axes; channels come second if None.
  dtypes: &layer_dtypes
    <<: &ranges {min_data: float32, max_data: float32, min_output: float32, max_output: float32}
    weight: int8
    bias: int8
    min_weight: float32
    max_weight: float32
    min_bias: float32
    max_bias: float32
    output: int32
  deduce:
    <<: &layer_ranges {min_data: "[1]", max_data: "[1]", min_weight: "[1]", max_weight: "[1]", min_bias: "[1]", max_bias: "[1]"}
    weight: |
      last = is_channels_last(layout, data.shape)
      share = per_group("the number of channels", channels_of(data.shape, last), num_group)
      weight_shape(data.shape, num_filter, share, kernel, last)
    bias: "[num_filter]"
  compose: |
    last = is_channels_last(layout, data.shape)
    sums = _int8_convolution(
        data, None, channels_second(weight, last), None, None, bias if no_bias else whole_bias(), one_float(1),
        biased=not no_bias, groups=num_group, channels_last=last,
        stride=per_axis("stride", stride, len(kernel), 1),
        dilate=per_axis("dilate", dilate, len(kernel), 1),
        pad=per_axis("pad", pad, len(kernel), 0))[0]
    peak = sums_peak()
    with_range(sums, -peak, peak)
  domain: &layer_domain {data: &bytes {whole: [-128, 255]}, weight: *bytes, bias: *bytes}
  examples:
    - data: {values: [[[[1, 2, 3]]]], dtype: int8}
      weight: [[[[1, 10]]]]
      <<: &unit_ranges {min_data: [-127], max_data: [127], min_weight: [-127], max_weight: [127]}
      kernel: [1, 2]
      num_filter: 1
      no_bias: true
      gives: [[[[[21, 32]]]], [-2147483648.0], [2147483648.0]]
      checks: &unsound {parity: "MXNet 1.9.1 takes only uint8 data, gives it the range of int8, and does not rescale the bias."}
  cases:
    - data: {shape: [2, 4, 5, 4], dtype: uint8}
      weight: [6, 2, 3, 2]
      bias: [6]
      <<: &some_ranges
        min_data: {values: [0]}
        max_data: {values: [3]}
        min_weight: {values: [-0.5]}
        max_weight: {values: [0.5]}
        min_bias: {values: [-0.7]}
        max_bias: {values: [0.7]}
      kernel: [3, 2]
      num_filter: 6
      num_group: 2
      pad: [1, 0]
      checks: *unsound

- name: _contrib_quantized_fully_connected
  doc: FullyConnected on int8 or uint8 data, with an int8 weight and bias. It gives the int32 sums and their range.
  inputs: *layer_inputs
  params:
    num_hidden: int in 1.. | Width of the output.
    no_bias: *no_bias
    flatten: bool = True | A row is all axes after the first. If false, it is the last axis.
  dtypes: *layer_dtypes
  deduce: {<<: *layer_ranges, weight: dense_weight_shape(), bias: "[num_hidden]"}
  compose: |
    sums = _int8_convolution_last(
        rows_as_image(data, flatten), None, view(weight, [*weight.shape, 1]), None, None, bias if no_bias else whole_bias(), one_float(1),
        biased=not no_bias, stride=[1], dilate=[1], pad=[0])[0]
    peak = sums_peak()
    with_range(as_layer_output(sums, data, flatten), -peak, peak)
  domain: *layer_domain
  examples:
    - {data: {values: [[1, 2]], dtype: int8}, weight: [[1, 10]], <<: *unit_ranges, num_hidden: 1, no_bias: true, gives: [[[21]], [-2147483648.0], [2147483648.0]]}
  cases:
    - {data: {shape: [3, 2, 4], dtype: uint8}, weight: [5, 8], bias: [5], <<: *some_ranges, num_hidden: 5}
    - {data: {shape: [3, 2, 4], dtype: int8}, weight: [5, 4], bias: [5], <<: *some_ranges, num_hidden: 5, flatten: false}

- name: _contrib_quantized_pooling
  doc: Pooling of int8 or uint8 images, by `max` or `avg`. A mean is rounded, and the range is passed on.
  inputs: &ranged [data, min_data, max_data]
  params:
    kernel: shape in 0..1e18 = () | A window's size on each spatial axis.
    pool_type: avg/lp/max/sum = max | The reduction. `lp` and `sum` would leave the range, and are refused.
    global_pool: bool = False | Use one window for the whole image, in place of kernel, stride, pad and pooling_convention.
    cudnn_off: *cudnn_off
    pooling_convention: full/same/valid = valid | How the number of windows is rounded, as for Pooling.
    stride: shape in 0..2147483647 = () | The distance between windows on each spatial axis; 1 if empty.
    pad: shape in 0..2147483647 = () | The padding at both ends of each spatial axis; none if empty.
    p_value: int? = None | The power for `lp`.
    count_include_pad: bool? = None | Whether `avg` counts padding, as it does if None.
    layout: NCDHW/NCHW/NCW/NDHWC/NHWC/NWC? = None | The order of the axes; channels come second if None.
  dtypes: *ranges
  deduce: &data_range {min_data: "[1]", max_data: "[1]"}
  compose: |
    require(pool_type in ("max", "avg"), f"pool_type must be max or avg, not {pool_type}")
    last = is_channels_last(layout, data.shape)
    size = spatial_of(data.shape, last)
    convention = "valid" if global_pool else pooling_convention
    require(convention != "same" or (pool_type == "max" and len(size) == 1 and not any(pad)), "pooling_convention same is for pool_type max over one axis, without padding")
    kernel = size if global_pool else kernel
    stride = per_axis("stride", [] if global_pool else stride, len(size), 1)
    pad = per_axis("pad", pad if any(pad) and not global_pool else [], len(size), 0)
    require(all(kernel) and all(stride), f"kernel {kernel} and stride {stride} must be positive")
    reduction = "max" if pool_type == "max" else "padded" if count_include_pad is None or count_include_pad else "inside"
    _int8_pool(data, convention=convention, reduction=reduction, channels_last=last, **params), min_data, max_data
  domain: &data_domain {data: *bytes}
  examples:
    - data: {values: [[[[1, 2, 3, 4, 5]]]], dtype: int8}
      <<: &plain_range {min_data: [-1], max_data: [1]}
      kernel: [1, 2]
      stride: [1, 2]
      pooling_convention: full
      gives: [[[[[2, 4, 5]]]], [-1], [1]]
    - {data: {values: [[[[1, 2, 3, 4, 5]]]], dtype: int8}, <<: *plain_range, kernel: [1, 2], stride: [1, 2], gives: [[[[[2, 4]]]], [-1], [1]]}
  cases:
    - data: {shape: [2, 3, 5, 4], dtype: uint8}
      <<: &given_range {min_data: {values: [-2]}, max_data: {values: [3]}}
      kernel: [3, 2]
      stride: [2, 1]
      pad: [1, 0]
    - {data: {shape: [2, 3, 5, 4], dtype: int8}, <<: *given_range, kernel: [3, 3], pad: [1, 1], pool_type: avg}
    - {data: {shape: [2, 3, 5, 4], dtype: int8}, <<: *given_range, kernel: [3, 3], pad: [1, 1], pool_type: avg, count_include_pad: false}
    - {data: {shape: [2, 3, 3, 3], dtype: uint8}, <<: *given_range, kernel: [1, 1], global_pool: true, pool_type: avg}

- name: _contrib_quantized_act
  doc: ReLU of int8 or uint8 levels. The range is passed on.
  inputs: *ranged
  params:
    act_type: relu/sigmoid/softrelu/softsign/tanh | The function. All but `relu` would change the range, and are refused.
  dtypes: *ranges
  deduce: *data_range
  compose: |
    require(act_type == "relu", f"act_type must be relu, not {act_type}")
    _rescale(data, None, one_float(1), dtype=data.dtype, lowest=0) if is_signed_byte("data", data) else data, min_data, max_data
  domain: *data_domain
  examples: [{data: {values: [-3, 0, 5], dtype: int8}, <<: *plain_range, act_type: relu, gives: [[0, 0, 5], [-1], [1]]}]
  cases:
    - {data: {shape: [2, 3, 4], dtype: int8}, <<: *given_range, act_type: relu}
    - {data: {shape: [2, 3], dtype: uint8}, <<: *given_range, act_type: relu, checks: {parity: MXNet 1.9.1 labels these uint8 levels int8.}}

- name: _contrib_quantized_flatten
  doc: Flatten for a quantized array. The range is passed on.
  inputs: *ranged
  dtypes: *ranges
  deduce: *data_range
  compose: Flatten(data), min_data, max_data
  examples: [{data: {values: [[[1, 2], [3, 4]]], dtype: int8}, <<: *plain_range, gives: [[[1, 2, 3, 4]], [-1], [1]]}]
  cases: [{data: {shape: [2, 3, 4], dtype: uint8}, <<: *given_range}]

- name: _contrib_quantized_batch_norm
  doc: BatchNorm of int8 or uint8 levels, by the moving statistics. It gives int8 levels in the calibrated range, which it needs.
  inputs: [data, gamma, beta, moving_mean, moving_var, min_data, max_data]
  params:
    eps: float in 0.. = 0.0010000000474974513 | Added to the variance.
    momentum: float = 0.9 | Serves only training, so it has no effect.
    fix_gamma: bool = True | Take gamma to be 1.
    use_global_stats: bool = False | Serves only training, so it has no effect.
    output_mean_var: bool = False | Must be false.
    axis: int = 1 | The axis of the channels.
    cudnn_off: *cudnn_off
    min_calib_range: &min_calib_range float? = None | The least real result that calibration expects.
    max_calib_range: &max_calib_range float? = None | The greatest real result that calibration expects.
  mutates: [moving_mean, moving_var]
  dtypes: {<<: *ranges, gamma: float32, beta: float32, moving_mean: float32, moving_var: float32, output: int8}
  deduce:
    <<: *data_range
    gamma: &by_channel "[data.shape[axis_in(axis, data.ndim)]]"
    beta: *by_channel
    moving_mean: *by_channel
    moving_var: *by_channel
  compose: |
    require(calibrated(), "it needs min_calib_range and max_calib_range: calibrate the model, or exclude this layer")
    require(not output_mean_var, "output_mean_var must be false")
    low, high = calibrated_range()
    peak = range_peak(low, high)
    factor, term = _fold_norm(gamma, beta, moving_mean, moving_var, **params)
    levels = data if is_signed_byte("data", data) else _rescale(data, None, one_float(127.5 / 255.5), dtype=int8)
    if axis_in(axis, data.ndim) != 1:
        levels = view(levels, around_axis(data.shape, axis_in(axis, data.ndim)))
    scale = factor * range_peak(min_data, max_data) * levels_per_unit(1, peak)
    shift = term * levels_per_unit(127.5, peak)
    with_range(view(_rescale(levels, None, scale, None, shift, shifted=True, dtype=int8), data.shape), low, high)
  domain: {data: *bytes, moving_var: [0.5, 2]}
  cases:
    - data: {shape: [2, 3, 4, 2], dtype: int8}
      <<: &normalising {gamma: [3], beta: [3], moving_mean: [3], moving_var: [3], <<: *given_range, fix_gamma: false, min_calib_range: -4, max_calib_range: 5}
    - {data: {shape: [2, 3, 4, 2], dtype: uint8}, <<: *normalising}

- name: _contrib_quantized_elemwise_add
  doc: >
    The sum of two int8 or uint8 arrays. With a calibrated range it has their dtype, or int8 if they
    differ. Without one it is int32, in the sum of their ranges.
  inputs: &pair [lhs, rhs, lhs_min, lhs_max, rhs_min, rhs_max]
  params: &calibration {min_calib_range: *min_calib_range, max_calib_range: *max_calib_range}
  dtypes:
    <<: &pair_dtypes {rhs: any, lhs_min: float32, lhs_max: float32, rhs_min: float32, rhs_max: float32, min_output: float32, max_output: float32}
    output: any
  deduce: &pair_shapes {lhs: rhs.shape, rhs: lhs.shape, lhs_min: "[1]", lhs_max: "[1]", rhs_min: "[1]", rhs_max: "[1]"}
  compose: |
    signed = is_signed_byte("lhs", lhs) + is_signed_byte("rhs", rhs)
    reach = range_peak(lhs_min, lhs_max) + range_peak(rhs_min, rhs_max)
    low, high = calibrated_range() if calibrated() else [-reach, reach]
    dtype = int32 if not calibrated() else int8 if signed else uint8
    scale = range_scale(dtype, low, high)
    lhs_scale, rhs_scale = scale / range_scale(lhs.dtype, lhs_min, lhs_max), scale / range_scale(rhs.dtype, rhs_min, rhs_max)
    with_range(_rescale(lhs, rhs, lhs_scale, rhs_scale, summed=True, dtype=dtype), low, high)
  domain: &pair_domain {lhs: *bytes, rhs: *bytes}
  examples:
    - lhs: {values: [10, -20], dtype: int8}
      rhs: {values: [30, 40], dtype: int8}
      <<: &plain_pair {lhs_min: [-1], lhs_max: [1], rhs_min: [-2], rhs_max: [2]}
      min_calib_range: -1
      max_calib_range: 1
      gives: [[70, 60], [-1], [1]]
  cases:
    - lhs: {shape: [2, 3, 4], dtype: uint8}
      rhs: {shape: [2, 3, 4], dtype: uint8}
      <<: &given_pair {lhs_min: {values: [0]}, lhs_max: {values: [1.3]}, rhs_min: {values: [0]}, rhs_max: {values: [2.1]}}
      min_calib_range: 0
      max_calib_range: 2.9
    - lhs: {shape: [67], dtype: uint8}
      rhs: {shape: [67], dtype: int8}
      <<: *given_pair
      checks: {parity: MXNet 1.9.1 saturates the uint8 operand in int8.}

- name: _contrib_quantized_elemwise_mul
  doc: >
    The product of two int8 or uint8 arrays: float32 if asked for, or else int8 in the calibrated
    range, truncated, or else the int32 product of the levels.
  inputs: *pair
  visible: 1 if enable_float_output else 3
  params:
    <<: *calibration
    enable_float_output: bool = False | Give real numbers, and no range.
  dtypes:
    <<: *pair_dtypes
    output: float32 if enable_float_output else int32 if min_calib_range is None else int8
  deduce: *pair_shapes
  compose: |
    is_signed_byte("lhs", lhs) + is_signed_byte("rhs", rhs)
    product = cast_to(lhs, float32) * cast_to(rhs, float32)
    scale = range_scale(lhs.dtype, lhs_min, lhs_max) * range_scale(rhs.dtype, rhs_min, rhs_max)
    reach = product_peak(lhs.dtype, range_peak(lhs_min, lhs_max), rhs.dtype, range_peak(rhs_min, rhs_max))
    low, high = calibrated_range() if calibrated() else [-reach, reach]
    if enable_float_output:
        return _rescale(product, None, 1 / scale, dtype=float32), low, high
    if not calibrated():
        return cast_to(product, int32), low, high
    exact = _rescale(product, None, range_scale(int8, low, high) / scale, dtype=float32)
    with_range(_rescale(trunc(exact), None, one_float(1), dtype=int8), low, high)
  domain: *pair_domain
  examples:
    - {lhs: {values: [51, -102], dtype: int8}, rhs: {values: [51, 51], dtype: int8}, <<: *plain_pair, enable_float_output: true, gives: [0.32, -0.64]}
  cases:
    - {lhs: {shape: [2, 3], dtype: int8}, rhs: {shape: [2, 3], dtype: int8}, <<: *given_pair}
    - {lhs: {shape: [67], dtype: int8}, rhs: {shape: [67], dtype: int8}, <<: *given_pair, min_calib_range: -2.9, max_calib_range: 2.9}

- name: _contrib_quantized_concat
  doc: >
    Concat for int8 and uint8 arrays, which are rescaled to the range that holds all of theirs. The
    arrays come first, and then the two ends of each one's range. The result is int8 if any of them is.
  inputs: ["*data"]
  params:
    num_args: int in 1..1000000 | The number of arrays, which is a third of the inputs.
    dim: int = 1 | The axis.
  accepts: all
  dtypes: {data: any, output: any, min_output: float32, max_output: float32}
  deduce:
    data: data[i].shape if i < num_args or data[i].size == 1 else [1]
  compose: |
    require(len(data) == 3 * num_args, f"num_args {num_args} needs {3 * num_args} inputs, not {len(data)}")
    low, high, dtype = one_float(0), one_float(0), uint8
    for k in range(num_args):
        dtype = int8 if is_signed_byte("data", data[k]) else dtype
        low = broadcast_minimum(low, view(data[num_args + 2 * k], [1]))
        high = broadcast_maximum(high, view(data[num_args + 2 * k + 1], [1]))
    scale, pieces = range_scale(dtype, low, high), data[:0]
    for k in range(num_args):
        own = range_scale(data[k].dtype, data[num_args + 2 * k], data[num_args + 2 * k + 1])
        pieces = appended(pieces, _rescale(data[k], None, scale / own, dtype=dtype))
    _join(pieces, axis=axis_in(dim, data[0].ndim)), low, high
  domain: *data_domain
  examples:
    - data:
        - {values: [[100, -50]], dtype: int8}
        - {values: [[100]], dtype: int8}
        - {values: [-1], dtype: float32}
        - {values: [1], dtype: float32}
        - {values: [-2], dtype: float32}
        - {values: [2], dtype: float32}
      num_args: 2
      gives: [[[50, -25, 100]], [-2], [2]]
  cases:
    - data:
        - {shape: [2, 3, 2, 2], dtype: uint8}
        - {shape: [2, 3, 1, 2], dtype: int8}
        - {values: [0], dtype: float32}
        - {values: [3.1], dtype: float32}
        - {values: [-1.3], dtype: float32}
        - {values: [1.3], dtype: float32}
      num_args: 2
      dim: 2

- name: _contrib_quantized_embedding
  doc: Embedding with an int8 weight, whose range is passed on.
  inputs: [data, weight, min_weight, max_weight]
  params:
    input_dim: int in 1.. | The number of rows.
    output_dim: int in 1.. | The length of a row.
    dtype: dtype = float32 | The dtype that the weight had before it was quantized.
    sparse_grad: bool = False | Serves only training, so it has no effect.
  accepts: all
  dtypes: {data: any, weight: int8, min_weight: float32, max_weight: float32, output: int8, min_output: float32, max_output: float32}
  deduce: {weight: "[input_dim, output_dim]", min_weight: "[1]", max_weight: "[1]"}
  compose: with_range(Embedding(data, weight, input_dim=input_dim, output_dim=output_dim), min_weight, max_weight)
  domain: {data: {whole: [0, 3]}, weight: *bytes}
  examples: [{data: [1], weight: [[1, 2], [3, 4]], min_weight: [-1], max_weight: [1], input_dim: 2, output_dim: 2, gives: [[[3, 4]], [-1], [1]]}]
  cases: [{data: [2, 3], weight: [4, 5], min_weight: {values: [-1]}, max_weight: {values: [2]}, input_dim: 4, output_dim: 5}]

- name: _contrib_quantized_rnn
  doc: >
    An LSTM, as RNN computes it, on the uint8 levels, scale and shift that quantize_asym gives. The
    parameters, the states and the arithmetic are float32.
  inputs: [data, parameters, state, state_cell, data_scale, data_shift]
  outputs: [output, state_output, statecell_ouput]
  visible: 3 if state_outputs else 1
  params:
    state_size: int in 1.. | The size of a cell.
    num_layers: int in 1..100000 | The number of layers.
    bidirectional: bool = False | Each layer also runs backwards, and joins the two outputs.
    mode: gru/lstm/rnn_relu/rnn_tanh | The kind of layer, which must be `lstm`.
    p: float in 0..1 = 0 | Serves only training, so it has no effect.
    state_outputs: bool = False | Also give the final states and cells.
    projection_size: int? in 1.. = None | The size to which the state is projected.
    lstm_state_clip_min: float? = None | The least value of a cell.
    lstm_state_clip_max: float? = None | The greatest value of a cell. Give both bounds or neither.
    lstm_state_clip_nan: bool = False | Clipping turns NaN into the least value.
    use_sequence_length: bool = False | Must be false.
    quantized: bool = True | A note that MXNet writes into its files.
  accepts: all
  dtypes: {data: uint8, parameters: float32, state: float32, state_cell: float32, data_scale: float32, data_shift: float32, output: float32, state_output: float32, statecell_ouput: float32}
  deduce:
    parameters: "[sum(rnn_pieces())]"
    state: rnn_state_shape(rnn_output_size())
    state_cell: rnn_state_shape(state_size)
    data_scale: "[1]"
    data_shift: "[1]"
  compose: |
    require(mode == "lstm", f"mode must be lstm, not {mode}")
    require(not use_sequence_length, "use_sequence_length must be false")
    real = _rescale(data, None, 1 / data_scale, None, -data_shift / data_scale, shifted=True, dtype=float32)
    RNN(real, parameters, state, state_cell, p=0, **params)
  domain: {data: *bytes, parameters: [-0.7, 0.7]}
  checks:
    gradient: It serves only prediction.
    parity: MXNet 1.9.1 also rounds the weights and the states to 8 bits.
    signature: MXNet 1.9.1 takes `quantized` without listing it.
  cases:
    - {data: [3, 2, 3], parameters: [112], state: [2, 2, 2], state_cell: [2, 2, 2], data_scale: {values: [100]}, data_shift: {values: [128]}, state_size: 2, num_layers: 1, bidirectional: true, mode: lstm, state_outputs: true}
