# Operators that make arrays from their parameters.

- function: "iota(size: int, dtype: dtype) -> tensor"
  doc: The numbers from 0 to size - 1.
  body: _sequence(size=size, dtype=dtype)

- function: "count_steps(start: number, stop: number, step: number) -> int"
  doc: How many of start, start + step and so on come before stop; exact for integers.

- function: "requested(shape: shape) -> shape"
  doc: The shape of a new array, which needs NumPy's shape rules to be empty or to have no axes.
  body: |
    require(shape is not None, "shape is not given")
    require(all(size >= 0 for size in shape), f"the shape {shape} has an unknown size")
    known = np_shape or (len(shape) > 0 and all(shape))
    require(known, f"the shape {shape} is unknown: sizes of 0 and shapes without axes need NumPy's shape rules")
    shape

- name: _sequence
  doc: Evenly spaced numbers. An integer dtype truncates start and step first.
  private: true
  params:
    size: int in 0.. | The number of elements.
    dtype: dtype | The output's dtype.
    start: number = 0 | The first value.
    step: number = 1 | The distance between values.
    repeat: int in 1.. = 1 | How many times each value appears.
  dtypes: {output: dtype}
  kernel: ref.sequence
  gpu: [cuda.sequence]
  shape: "[size]"
  examples: [{size: 3, dtype: float32, start: 1, step: 0.5, repeat: 2, gives: [1, 1, 1.5]}]

- &constant
  name: _zeros
  doc: An array of zeros.
  params:
    shape: shape in -1.. = () | The output's shape. In a graph, a size of -1 is inferred.
    ctx: device? = None | The output's device.
    dtype: dtype = float32 | The output's dtype.
  dtypes: {output: dtype}
  compose: zeros(requested(shape), dtype)
  examples: [{shape: [2], gives: [0, 0]}]
  cases: [{shape: [2, 3], dtype: int32}]

- <<: *constant
  name: _ones
  doc: An array of ones.
  compose: ones(requested(shape), dtype)
  examples: [{shape: [2], gives: [1, 1]}]

- name: _zeros_without_dtype
  doc: An array of float32 zeros.
  params:
    shape: shape? in 0.. = None | The output's shape.
    ctx: device? = None | The output's device.
    dtype: int in -1..0 = -1 | The code of the output's dtype, which is float32. Use _zeros for another.
  compose: zeros(requested(shape), float32)
  examples: [{shape: [2], gives: [0, 0]}]
  checks:
    parity: MXNet 1.9.1 runs it only in a graph that fixes the dtype.
    signature: MXNet 1.9.1 takes the dtype's code, with -1 for None.

- name: _full
  aliases: [_npi_full]
  doc: An array with one value everywhere.
  params:
    shape: shape? in 0.. = None | The output's shape.
    ctx: device? = None | The output's device.
    dtype: dtype = float32 | The output's dtype.
    value: number | The value of each element.
  dtypes: {output: dtype}
  compose: _fill(shape=requested(shape), dtype=dtype, value=value)
  examples: [{shape: [2], value: 7.5, gives: [7.5, 7.5]}]
  cases: [{shape: [2, 3], value: 2.5, dtype: int32}]

- name: _set_value
  doc: Fills `out` with one value.
  params:
    src: number | The value of each element.
    shape: shape? in 0.. = None | The output's shape; by default that of `out`.
    dtype: dtype = float32 | The output's dtype; by default that of `out`.
  dtypes: {output: dtype}
  compose: |
    require(shape is not None, "needs `out`, or a shape")
    _fill(shape=shape, dtype=dtype, value=src)
  examples: [{src: 3, shape: [2], gives: [3, 3]}]
  checks:
    parity: &only_out MXNet 1.9.1 takes the shape and the dtype only from `out`.
    signature: *only_out

- name: zeros_like
  aliases: [_sparse_zeros_like]
  doc: Zeros in the input's shape, dtype and storage type.
  method: true
  inputs: [data]
  compose: zeros(data.shape, data.dtype) if data.stype == "default" else sparse_zeros(data.shape, data.dtype, data.stype)
  shape: same
  grad: none
  sparse: compose
  examples: [{data: [3, 4], gives: [0, 0]}]
  cases: [{data: [2, 3]}]

- name: ones_like
  doc: Ones in the input's shape and dtype.
  method: true
  inputs: [data]
  compose: ones(data.shape, data.dtype)
  shape: same
  grad: none
  sparse: compose
  examples: [{data: [3, 4], gives: [1, 1]}]
  cases: [{data: [2, 3]}]

- name: _arange
  doc: Evenly spaced numbers from start up to, and without, stop.
  params:
    start: number | The first value. Without stop it is the end, and the first value is 0.
    stop: number? = None | The end.
    step: number = 1 | The distance between values.
    repeat: int in 1.. = 1 | How many times each value appears.
    infer_range: bool = False | Without stop, begin at start and take the length from the rest of the graph.
    ctx: device? = None | The output's device.
    dtype: dtype = float32 | The output's dtype. For integers, start and step are truncated.
  dtypes: {output: dtype}
  compose: |
    if stop is None:
        require(not infer_range, "infer_range needs a graph that gives the length")
        stop = start
        start = 0
    _sequence(size=count_steps(start, stop, step) * repeat, **params)
  examples:
    - {start: 3, gives: [0, 1, 2]}
    - {start: 5, stop: 2, step: -1.5, repeat: 2, gives: [5, 5, 3.5, 3.5]}
  cases: [{start: 0.5, stop: 4, step: 1.5, dtype: int32}, {start: -1, stop: 1, step: 0.3}]

- name: _contrib_arange_like
  precision: float32
  aliases: [_npx_arange_like]
  doc: Evenly spaced numbers in the input's dtype, and in its shape or along one of its axes.
  inputs: [data]
  params:
    start: number = 0 | The first value.
    step: number = 1 | The distance between values.
    repeat: int in 1.. = 1 | How many times each value appears.
    ctx: device? = None | A hint only; the output is on the input's device.
    axis: int? = None | The axis whose size is the output's length. None keeps the whole shape.
  compose: |
    shape = data.shape if axis is None else [data.shape[axis_in(axis, data.ndim)]]
    view(_sequence(size=prod(shape), dtype=data.dtype, **params), shape)
  grad: none
  examples: [{data: [[7, 7], [7, 7]], start: 1, gives: [[1, 2], [3, 4]]}]
  cases: [{data: [2, 3], repeat: 2, step: 0.5}, {data: [2, 3], axis: -1}]

- name: _linspace
  aliases: [_npi_linspace]
  doc: A given count of evenly spaced numbers from start to stop.
  checks: {signature: MXNet 1.9.1 lists the parameters of _arange but parses these.}
  params:
    start: float | The first value.
    stop: float | The end.
    num: int in 0.. | The number of values.
    endpoint: bool = True | Make stop the last value.
    ctx: device? = None | The output's device.
    dtype: dtype = float32 | The output's dtype.
  dtypes: {output: dtype}
  compose: |
    values = _sequence(size=num, dtype=float64, start=start, step=(stop - start) / max(num - endpoint, 1))
    if endpoint and num > 1:  # rounding must not move the last value
        values = _window_put(values, _fill(shape=[1], dtype=float64, value=stop), begin=num - 1, step=1)
    cast_to(values, dtype)
  examples: [{start: 0, stop: 1, num: 3, gives: [0, 0.5, 1]}]
  cases: [{start: 2, stop: -1, num: 4, endpoint: false}, {start: 0, stop: 10, num: 4, dtype: int32}]

- name: _eye
  doc: A matrix with ones on a diagonal and zeros elsewhere.
  params:
    N: int in 0.. | The number of rows.
    M: int in 0.. = 0 | The number of columns; 0 for as many as rows.
    k: int = 0 | The diagonal. Those above the main one are positive.
    ctx: device? = None | The output's device.
    dtype: dtype = float32 | The output's dtype.
  dtypes: {output: dtype}
  compose: |
    columns = M if M else N
    on_diagonal(ones([diagonal_length(N, columns, k)], dtype), N, columns, k)
  examples: [{N: 2, M: 3, k: 1, gives: [[0, 1, 0], [0, 0, 1]]}]
  cases: [{N: 3}, {N: 4, M: 2, k: -1, dtype: int32}, {N: 2, k: 5}]
