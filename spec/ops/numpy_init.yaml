# NumPy's operators that make arrays from their parameters.

- &constant
  name: _npi_zeros
  doc: An array of zeros.
  params:
    shape: shape in -1.. = () | The output's shape. In a graph, a size of -1 is inferred.
    ctx: &ctx device? = None | The output's device.
    dtype: &dtype dtype = float32 | The output's dtype.
  dtypes: &typed {output: dtype}
  compose: zeros(sized(shape), dtype)
  examples: [{shape: [2], gives: [0, 0]}]
  cases: [{shape: [2, 3], dtype: int32}, {}]

- function: "sized(shape: shape) -> shape"
  doc: The shape, if all its sizes are known.
  body: |
    require(all(size >= 0 for size in shape), f"ValueError: the shape {shape} has a negative size")
    shape

- <<: *constant
  name: _npi_ones
  doc: An array of ones.
  compose: ones(sized(shape), dtype)
  examples: [{shape: [2], gives: [1, 1]}]

- <<: *constant
  name: _npi_identity
  doc: The identity matrix of a square shape.
  compose: |
    require(len(sized(shape)) == 2 and shape[0] == shape[1], f"ValueError: the shape {shape} is not square")
    _npi_eye(N=shape[0], dtype=dtype)
  examples: [{shape: [2, 2], gives: [[1, 0], [0, 1]]}]
  cases: [{shape: [3, 3], dtype: int32}]

- name: _npi_eye
  doc: A matrix with ones on a diagonal and zeros elsewhere.
  params:
    N: int in 0.. | The number of rows.
    M: int? in 0.. = None | The number of columns; None for as many as rows.
    k: int = 0 | The diagonal. Those above the main one are positive.
    ctx: *ctx
    dtype: *dtype
  dtypes: *typed
  compose: zeros([N, 0], dtype) if M == 0 else _eye(N=N, M=0 if M is None else M, k=k, dtype=dtype)
  examples: [{N: 2, M: 3, k: 1, gives: [[0, 1, 0], [0, 0, 1]]}]
  cases: [{N: 3}, {N: 4, M: 2, k: -1, dtype: int32}]

- name: _filled_on
  doc: As _fill, on a given device.
  private: true
  params:
    shape: shape in 0.. | The output's shape.
    value: number | The value of each element.
    ctx: *ctx
    dtype: *dtype
  dtypes: *typed
  compose: _fill(**params)
  examples: [{shape: [2], value: 3, gives: [3, 3]}]

- name: _npi_full_like
  doc: An array of the input's shape with one value everywhere.
  inputs: [a]
  params:
    fill_value: number | The value of each element.
    ctx: device? = None | The output's device; the input's if None.
    dtype: dtype? = None | The output's dtype; the input's if None.
  dtypes: {output: T if dtype is None else dtype}
  compose: _filled_on(shape=a.shape, value=fill_value, ctx=ctx, dtype=a.dtype if dtype is None else dtype)
  shape: same
  grad: none
  examples: [{a: [1, 2], fill_value: 7, gives: [7, 7]}]
  cases: [{a: [2, 3], fill_value: 1, dtype: int32}]

- name: _npi_arange
  doc: Evenly spaced numbers from start up to, and without, stop.
  params:
    start: number | The first value. Without stop it is the end, and the first value is 0.
    stop: number? = None | The end.
    step: number = 1 | The distance between values.
    repeat: int in 1.. = 1 | How many times each value appears.
    infer_range: bool = False | Without stop it is refused; use _arange.
    ctx: *ctx
    dtype: *dtype
  dtypes: *typed
  compose: _arange(**params)
  examples: [{start: 1, stop: 6, step: 2, gives: [1, 3, 5]}]

- name: _npi_logspace
  doc: Powers of a base, whose exponents are evenly spaced from start to stop.
  params:
    start: float | The first exponent.
    stop: float | The end of the exponents.
    num: int in 0.. | The number of values.
    endpoint: bool = True | Make stop the last exponent.
    base: float = 10 | The base.
    ctx: *ctx
    dtype: *dtype
  dtypes: *typed
  compose: cast_to(base ** _linspace(start=start, stop=stop, num=num, endpoint=endpoint, dtype=float64), dtype)
  examples: [{start: 0, stop: 2, num: 3, gives: [1, 10, 100]}]

- function: "cosine_window(size: int, constant: float, first: float, second: float, dtype: dtype) -> tensor"
  doc: A constant, less a cosine of one period over the window, plus one of two periods.
  body: |
    require(size is not None, "TypeError: M is not given")
    if size <= 1:
        return ones([max(size, 0)], dtype)
    angle = _sequence(size=size, dtype=float64, step=2 * pi / (size - 1))
    cast_to(constant - first * cos(angle) + second * cos(2 * angle), dtype)

- &window
  name: _npi_hanning
  doc: The Hann window, a raised cosine that ends in zeros.
  params:
    M: int? = None | The number of points; the output is empty if it is below 1.
    ctx: *ctx
    dtype: *dtype
  dtypes: *typed
  compose: cosine_window(M, 0.5, 0.5, 0, dtype)
  examples: [{M: 5, gives: [0, 0.5, 1, 0.5, 0]}]

- <<: *window
  name: _npi_hamming
  doc: The Hamming window, a raised cosine that ends in 0.08.
  compose: cosine_window(M, 0.54, 0.46, 0, dtype)
  examples: [{M: 5, gives: [0.08, 0.54, 1, 0.54, 0.08]}]

- <<: *window
  name: _npi_blackman
  doc: The Blackman window, a sum of two cosines.
  compose: cosine_window(M, 0.42, 0.5, 0.08, dtype)
  examples: [{M: 5, gives: [0, 0.34, 1, 0.34, 0]}]
