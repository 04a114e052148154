# Dense layers, activations, softmax, embeddings and upsampling.

- name: FullyConnected
  aliases: [_sparse_FullyConnected, _npx_fully_connected]
  precision: narrow
  doc: Multiplies each row of the input by the transposed weight and adds a bias.
  quantized:
    op: _contrib_quantized_fully_connected
    inputs: [data]
    weights: [weight, bias]
    gives: sums
    saves_time: true
  inputs: [data, weight, bias unless no_bias]
  params:
    num_hidden: int in 1.. | Width of the output.
    no_bias: bool = False | Leave the bias out.
    flatten: bool = True | A row is all axes after the first. If false, it is the last axis.
  deduce:
    data: "[output.shape[0]] + [-1] * (data.ndim - 1) if flatten else output.shape[:-1] + [-1]"
    weight: |
      require(data.ndim > 0, "data must have at least one axis")
      [num_hidden, prod(data.shape[1:]) if flatten else data.shape[-1]]
    bias: output.shape[-1:]
    output: (data.shape[:1] if flatten else data.shape[:-1]) + [num_hidden]
  compose: |
    leading = data.shape[:1] if flatten else data.shape[:-1]
    product = matrix_product(view(data, [prod(leading), weight.shape[1]]), weight, False, True, "default")
    if not no_bias:
        require(bias.shape in ([num_hidden], [num_hidden, 1]), f"bias has shape {bias.shape}, but must have ({num_hidden},)")
        product = product + view(dense(bias), [num_hidden])
    view(product, [*leading, num_hidden])
  sparse: compose
  examples:
    - {data: [[1, 2]], weight: [[1, 0], [1, 1], [0, 3]], bias: [0, 0, 10], num_hidden: 3, gives: [[1, 3, 16]]}
  cases:
    - {data: [2, 3, 2], weight: [4, 6], bias: [4], num_hidden: 4}
    - {data: [2, 3, 2], weight: [4, 2], bias: [4], num_hidden: 4, flatten: false}
    - {data: [3], weight: [2, 1], num_hidden: 2, no_bias: true}

- name: _softrelu
  doc: The logarithm of one plus the exponential.
  private: true
  inputs: [data]
  accepts: floats
  map: |
    small = exp(-abs(data))
    # log1p(small) from log, which vectorises: the quotient undoes the rounding of the sum.
    rounded = 1 + small
    (data if data > 0 else 0) + (small if rounded == 1 else log(rounded) * (small / (rounded - 1)))
  grad: {data: dy * sigmoid(data)}
  examples: [{data: [0, 1000], gives: [0.693147, 1000]}]

- name: Activation
  aliases: [_npx_activation]
  precision: {act_type: [softrelu]}
  doc: Applies a function to each element. softrelu is log(1 + exp(x)), and softsign x / (1 + abs(x)).
  quantized: {op: _contrib_quantized_act, inputs: [data], when: act_type == "relu"}
  inputs: [data]
  params:
    act_type: relu/sigmoid/softrelu/softsign/tanh | The function.
  accepts: floats
  shape: same
  compose: |
    if act_type == "relu":
        return relu(data)
    if act_type == "sigmoid":
        return sigmoid(data)
    if act_type == "tanh":
        return tanh(data)
    _softrelu(data) if act_type == "softrelu" else softsign(data)
  examples: [{data: [-1, 2], act_type: relu, gives: [0, 2]}]
  cases:
    - {data: [2, 3], act_type: relu}
    - {data: [2, 3], act_type: sigmoid}
    - {data: [2, 3], act_type: softrelu}
    - {data: [2, 3], act_type: softsign}
    - {data: [2, 3], act_type: tanh}

- name: _leaky
  doc: The input where it is positive, and a multiple of it elsewhere.
  private: true
  inputs: [data]
  params:
    slope: float = 0.25 | The multiple.
  accepts: floats
  map: data if data > 0 else slope * data
  grad: {data: dy if data > 0 else slope * dy}
  examples: [{data: [-4, 2], gives: [-1, 2]}]

- name: _prelu
  doc: The input where it is positive, and its product with the slope elsewhere.
  private: true
  inputs: [data, slope]
  accepts: floats
  map: data if data > 0 else slope * data
  shape: broadcast
  grad:
    data: dy if data > 0 else slope * dy
    slope: 0 if data > 0 else data * dy
  examples: [{data: [-4, 2], slope: [0.5], gives: [-2, 2]}]

- name: _elu
  doc: A multiple of the input where it is positive, and of its exponential less one elsewhere.
  private: true
  inputs: [data]
  params:
    above: float = 1 | The multiple for positive inputs.
    below: float = 1 | The multiple for the others.
  accepts: floats
  map: above * data if data > 0 else below * expm1(data)
  grad: {data: dy * (above if data > 0 else output + below)}
  examples: [{data: [-1, 2], gives: [-0.632121, 2]}]

- name: _gelu
  doc: The input times the standard normal distribution function of it.
  private: true
  inputs: [data]
  accepts: floats
  map: 0.5 * data * (1 + erf(data * sqrt(0.5)))
  grad: {data: dy * (0.5 * (1 + erf(data * sqrt(0.5))) + data * exp(-0.5 * data * data) / sqrt(2 * pi))}
  examples: [{data: [-1, 0], gives: [-0.158655, 0]}]

- function: "along_axis(values: tensor, axis: int, ndim: int) -> tensor"
  doc: A vector, shaped to broadcast along one axis of an array of `ndim` axes.
  body: view(values, with_size([1] * ndim, axis, values.size))

- name: LeakyReLU
  aliases: [_npx_leaky_relu]
  precision: {act_type: [elu, selu]}
  doc: |
    Rectifiers that let some of a negative input through. For such an x, `leaky` gives slope * x,
    `prelu` gamma * x, `rrelu` a random multiple of x, and `elu` slope * (exp(x) - 1). `selu` is elu
    with the constants that keep a unit variance, and `gelu` is x times the normal distribution
    function. gamma holds one slope, one for each index of axis 1 or of the first two axes, or an
    array that broadcasts to the input. `rrelu` also gives its slopes, which outside training are
    the middle of their range.
  inputs: [data, gamma if act_type == "prelu"]
  outputs: [output, mask]
  visible: 2 if act_type == "rrelu" else 1
  params:
    act_type: elu/gelu/leaky/prelu/rrelu/selu = leaky | The function.
    slope: float = 0.25 | The factor of `leaky` and `elu`.
    lower_bound: float = 0.125 | The least slope of `rrelu`.
    upper_bound: float = 0.334 | The greatest slope of `rrelu`.
  accepts: floats
  init: {gamma: '["Constant", {"value": 0.25}]'}
  deduce:
    data: output.shape
    output: data.shape
    gamma: output.shape[1:2] if output.ndim > 1 else [1]
  compose: |
    # Only rrelu shows its second output.
    if act_type == "leaky":
        return _leaky(data, slope=slope), data
    if act_type == "elu":
        return _elu(data, below=slope), data
    if act_type == "selu":
        return _elu(data, above=1.0507009873554805, below=1.7580993408473768), data
    if act_type == "gelu":
        return _gelu(data), data
    if act_type == "prelu":
        slopes = along_axis(gamma, 1, data.ndim) if gamma.ndim == 1 and data.ndim > 1 else gamma
        if gamma.ndim == 2 < data.ndim and all(gamma.shape[k] in (1, data.shape[k]) for k in range(2)):
            slopes = view(gamma, gamma.shape + [1] * (data.ndim - 2))
        fits = slopes.ndim <= data.ndim
        fits = fits and all(slopes.shape[-k] in (1, data.shape[-k]) for k in range(1, slopes.ndim + 1))
        require(fits, f"gamma has shape {gamma.shape}, which does not fit data of shape {data.shape}")
        return _prelu(data, slopes), data
    require(lower_bound <= upper_bound, f"lower_bound {lower_bound} is above upper_bound {upper_bound}")
    if training:
        slopes = _random_uniform(low=lower_bound, high=upper_bound, shape=data.shape, dtype=data.dtype)
        return _prelu(data, slopes), slopes
    middle = (lower_bound + upper_bound) / 2
    _leaky(data, slope=middle), _fill(shape=data.shape, dtype=data.dtype, value=middle)
  examples: [{data: [-4, 2], gives: [-1, 2]}]
  cases:
    - {data: [2, 3], slope: 0.1}
    - {data: [2, 3], act_type: elu, slope: 0.7}
    - {data: [2, 3], act_type: gelu}
    - {data: [2, 3], act_type: selu, checks: {parity: MXNet 1.9.1's gradient is not the derivative below zero.}}
    - {data: [2, 3, 4], gamma: [3], act_type: prelu}
    - {data: [2, 3, 4], gamma: [1], act_type: prelu}
    - {data: [2, 3], gamma: [2, 3], act_type: prelu}
    - {data: [2, 3, 2, 3], gamma: [2, 3], act_type: prelu}
    - {data: [2, 3], act_type: rrelu, checks: {parity: The slopes are random.}}

- function: "without_axis(shape: shape, axis: int) -> shape"
  doc: The shape with one axis left out.
  body: shape[:axis] + shape[axis + 1:]

- name: _softmax
  doc: The softmax of the scaled input along an axis, or its logarithm.
  private: true
  inputs: [data, length if use_length]
  params:
    axis: int in 0.. | The axis along which the output sums to one.
    scale: float = 1 | Multiplies the input.
    logarithm: bool = False | Give the logarithm.
    use_length: bool = False | Use only the first `length` elements of each line; the rest give 0.
  accepts: floats
  dtypes: {length: int64}
  deduce: {length: "without_axis(data.shape, axis)"}
  kernel: ref.softmax
  fast: [cpu.softmax]
  gpu: [cuda.softmax]
  inplace: data
  shape: |
    axis_in(axis, data.ndim)
    require(not (logarithm and use_length), "logarithm and use_length cannot both be set")
    data.shape
  grad: {data: "_softmax_backward(dy, output, **params)"}
  domain: {length: {whole: [0, 3]}}
  cases:
    - {data: [3, 37], axis: 1, scale: -0.5}
    - {data: [2, 3, 19], axis: 1, logarithm: true}
    - {data: [2, 3, 4], length: {shape: [2, 4], dtype: int64}, axis: 1, use_length: true}

- name: _softmax_backward
  doc: The gradient of _softmax, from that of its output `y`.
  private: true
  inputs: [dy, y]
  params:
    axis: int in 0.. | The axis along which the softmax sums to one.
    scale: float = 1 | What the input was multiplied by.
    logarithm: bool = False | Whether `y` is the logarithm.
  accepts: floats
  deduce: {y: dy.shape}
  fast: [cpu.softmax_backward]
  gpu: [cuda.softmax_backward]
  shape: |
    axis_in(axis, dy.ndim)
    dy.shape
  compose: |
    if wide(y.dtype) != y.dtype:
        return cast_to(_softmax_backward(cast_to(dy, float32), cast_to(y, float32), **params), y.dtype)
    lines = with_size(y.shape, axis, 1)
    if logarithm:
        return (dy - exp(y) * _sum(dy, shape=lines)) * scale
    y * (dy - _sum(dy * y, shape=lines)) * scale
  cases:
    - {dy: [3, 37], y: [3, 37], axis: 1, scale: 0.5}
    - {dy: [3, 37], y: [3, 37], axis: 1, logarithm: true}
    - {dy: [2, 3, 19], y: [2, 3, 19], axis: 1}
    - {dy: [2, 3, 19], y: [2, 3, 19], axis: 1, scale: -2, logarithm: true}

- function: "inverse_temperature(temperature: float) -> float"
  doc: What a softmax multiplies its input by.
  body: |
    require(temperature != 0, "temperature cannot be 0")
    1.0 if temperature is None else 1 / temperature

- function: "softmax_input(data: tensor, dtype: dtype) -> tensor"
  doc: The array in a dtype that is precise enough for a result of `dtype`.
  body: |
    require(dtype is None or wide(dtype) != int64, f"dtype must be a float, not {dtype}")
    if dtype is None or dtype == data.dtype:
        return data
    cast_to(data, float64 if dtype == float64 else wide(data.dtype))

- macro: softmax_dtype(given)
  doc: The dtype of a softmax of an input of the given dtype.
  body: given if dtype is None else dtype

- name: softmax
  aliases: [_npx_softmax]
  method: true
  precision: float32
  doc: Exponentials divided by their sum along an axis. Large inputs do not overflow.
  inputs: [data, length if use_length]
  params: &softmax_params
    axis: int = -1 | The axis along which the probabilities sum to one.
    temperature: float? = None | Divides the input first.
    dtype: dtype? = None | The output's dtype, a float; that of the input by default.
    use_length: bool? = False | Use only the first `length` elements of each line; the rest give 0.
  accepts: floats
  dtypes: {length: any, output: softmax_dtype(T)}
  deduce:
    data: output.shape
    length: or_one(without_axis(data.shape, axis_in(axis, data.ndim)))
  compose: |
    axis = axis_in(axis, data.ndim)
    scale = inverse_temperature(temperature)
    scores = softmax_input(data, dtype)
    if length is None:
        result = _softmax(scores, axis=axis, scale=scale)
    else:
        counts = view(cast_to(length, int64), without_axis(data.shape, axis))
        result = _softmax(scores, counts, axis=axis, scale=scale, use_length=True)
    cast_to(result, softmax_dtype(data.dtype))
  domain: {length: {whole: [1, 3]}}
  examples:
    - {data: [[0, 0], [1, 3]], gives: [[0.5, 0.5], [0.119203, 0.880797]]}
    - {data: [[1, 1, 9]], length: {values: [2], dtype: int32}, use_length: true, gives: [[0.5, 0.5, 0]]}
  cases:
    - {data: [3, 21]}
    - {data: [2, 3, 4], axis: 1, temperature: 2.5}
    - {data: [2, 3], axis: 0, dtype: float64}
    - {data: [2, 3, 4], length: {shape: [2, 4], dtype: int32}, axis: 1, use_length: true}

- name: log_softmax
  aliases: [_npx_log_softmax]
  method: true
  precision: float32
  doc: The logarithm of the softmax, accurate even where the softmax rounds to zero.
  inputs: [data]
  names_input: true
  params: &unmasked_params
    <<: *softmax_params
    use_length: bool? = False | Must be false; only softmax takes lengths.
  accepts: floats
  dtypes: {output: softmax_dtype(T)}
  deduce: {data: output.shape}
  compose: |
    require(use_length != True, "use_length=True is supported only by softmax")
    scale = inverse_temperature(temperature)
    result = _softmax(softmax_input(data, dtype), axis=axis_in(axis, data.ndim), scale=scale, logarithm=True)
    cast_to(result, softmax_dtype(data.dtype))
  examples: [{data: [0, 1000], gives: [-1000, 0]}]
  cases: [{data: [3, 21]}, {data: [2, 3, 4], axis: 1, temperature: 2.5}, {data: [2, 3], dtype: float64}]

- name: softmin
  method: true
  precision: float32
  doc: The softmax of the negated input.
  inputs: [data]
  params: *unmasked_params
  accepts: floats
  dtypes: {output: softmax_dtype(T)}
  deduce: {data: output.shape}
  compose: |
    require(use_length != True, "use_length=True is supported only by softmax")
    scale = -inverse_temperature(temperature)
    result = _softmax(softmax_input(data, dtype), axis=axis_in(axis, data.ndim), scale=scale)
    cast_to(result, softmax_dtype(data.dtype))
  examples: [{data: [1, 3], gives: [0.880797, 0.119203]}]
  cases: [{data: [3, 21]}, {data: [2, 3, 4], axis: 1, temperature: 2.5}]

- name: SoftmaxActivation
  precision: float32
  doc: The softmax along the last axis, or along the channels.
  inputs: [data]
  params:
    mode: channel/instance = instance | `channel` takes axis 1, and `instance` the last.
  accepts: floats
  shape: same
  compose: softmax(data, axis=1 if mode == "channel" else -1)
  examples: [{data: [[1, 3]], gives: [[0.119203, 0.880797]]}]
  cases:
    - {data: [2, 3]}
    - {data: [2, 3, 4], mode: channel}
    - {data: [2, 3, 4], checks: {parity: MXNet 1.9.1 takes the gradient along another axis.}}

- name: Embedding
  aliases: [_sparse_Embedding, _npx_embedding]
  doc: Replaces each index with that row of the weight. An index outside the weight takes the nearest row.
  quantized: {op: _contrib_quantized_embedding, weights: [weight]}
  inputs: [data, weight]
  params:
    input_dim: int in 1.. | The number of rows.
    output_dim: int in 1.. | The length of a row.
    dtype: dtype = float32 | The dtype that inference gives a weight that has none.
    sparse_grad: bool = False | Give the weight a row_sparse gradient, of the rows that were read.
  dtypes: {data: any}
  deduce: {data: "output.shape[:-1]", weight: "[input_dim, output_dim]"}
  compose: |
    if sparse_grad or weight.stype != "default":
        rows = _take_rows(weight, clipped_index(dense(data), input_dim), **params)
    else:
        rows = _gather(view(weight, [1, input_dim, output_dim]), view(data, [1, data.size, 1]), mode="clip")
    view(rows, [*data.shape, output_dim])
  sparse: compose
  domain: {data: {whole: [-1, 4]}}
  examples: [{data: [2, 0], weight: [[1, 2], [3, 4], [5, 6]], input_dim: 3, output_dim: 2, gives: [[5, 6], [1, 2]]}]
  cases: [{data: [2, 3], weight: [4, 5], input_dim: 4, output_dim: 5}]

- function: "repeated_to(image: tensor, height: int, width: int) -> tensor"
  doc: Enlarges (batch, channels, rows, columns) by repeating each element.
  body: |
    require(image.ndim == 4, f"data has shape {image.shape}, but needs 4 axes")
    batch, channels, rows, columns = image.shape
    down, across = height // max(rows, 1), width // max(columns, 1)
    require(rows * down == height and columns * across == width, f"data of shape {image.shape} does not divide {height} by {width}")
    spaced = view(image, [batch, channels, rows, 1, columns, 1])
    view(expand(spaced, [batch, channels, rows, down, columns, across]), [batch, channels, height, width])

- macro: bilinear_kernel()
  doc: The rows and columns of UpSampling's filters.
  body: "[2 * scale - scale % 2] * 2"

- name: UpSampling
  doc: |
    Enlarges images of shape (batch, channels, rows, columns). `nearest` repeats each element, and
    brings any further inputs to the size that the first one gets. `bilinear` takes the image and a
    weight, which holds a filter for each channel, and is a Deconvolution.
  inputs: ["*data"]
  count: num_args
  params:
    scale: int in 1.. | How many times larger the output is, on each side.
    num_filter: int in 0.. = 0 | For `bilinear`, the number of channels; 0 takes it from the data.
    sample_type: bilinear/nearest | How the new elements are made.
    multi_input_mode: concat/sum = concat | For `nearest`, join the inputs along the channels, or add them.
    num_args: int in 1.. | The number of inputs.
    workspace: int in 0.. = 512 | A tuning hint, in megabytes, that has no effect.
  deduce:
    data: "[data[0].shape[1], 1, *bilinear_kernel()] if sample_type == 'bilinear' and i == 1 else [-1] * 4"
  compose: |
    batch, channels, rows, columns = data[0].shape
    if sample_type == "bilinear":
        require(len(data) == 2, f"bilinear takes data and a weight, not {len(data)} arrays")
        require(num_filter in (0, channels), f"num_filter is {num_filter}, but data has {channels} channels")
        return Deconvolution(data[0], data[1], kernel=bilinear_kernel(), stride=[scale] * 2, pad=[scale // 2] * 2,
                             num_filter=channels, num_group=channels)
    images = [repeated_to(image, rows * scale, columns * scale) for image in data]
    add_n(*images) if multi_input_mode == "sum" or len(images) == 1 else Concat(*images, dim=1)
  examples: [{data: [[[[[1, 2]]]]], scale: 2, sample_type: nearest, gives: [[[[1, 1, 2, 2], [1, 1, 2, 2]]]]}]
  cases:
    - {data: [[2, 2, 1, 2], [2, 1, 2, 4]], scale: 2, sample_type: nearest}
    - {data: [[1, 2, 2, 2], [1, 2, 3, 3]], scale: 3, sample_type: nearest, multi_input_mode: sum}
    - {data: [{shape: [2, 2, 2, 3], dtype: float64}, [2, 1, 4, 4]], scale: 2, sample_type: bilinear, num_filter: 2}
    - {data: [{shape: [1, 2, 2, 2], dtype: float32}, [2, 1, 5, 5]], scale: 3, sample_type: bilinear, num_filter: 2}
