# Layers without a sliding window over space: dense, activations, softmax and normalisation.

- name: FullyConnected
  aliases: [_sparse_FullyConnected, _npx_fully_connected]
  doc: Multiplies each row of the input by the transposed weight and adds a bias.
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
    bias: "[num_hidden]"
  compose: |
    leading = data.shape[:1] if flatten else data.shape[:-1]
    product = _matmul(view(data, [prod(leading), weight.shape[1]]), weight, transpose_b=True)
    view(product if no_bias else product + bias, [*leading, num_hidden])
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
  doc: Applies a function to each element. softrelu is log(1 + exp(x)), and softsign x / (1 + abs(x)).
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
  shape: |
    axis_in(axis, dy.ndim)
    dy.shape
  compose: |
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
  body: cast_to(data, float64 if dtype == float64 else wide(data.dtype))

- macro: softmax_dtype(given)
  doc: The dtype of a softmax of an input of the given dtype.
  body: given if dtype is None else dtype

- name: softmax
  aliases: [_npx_softmax]
  method: true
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
  doc: The logarithm of the softmax, accurate even where the softmax rounds to zero.
  inputs: [data]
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
