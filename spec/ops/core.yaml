# The private primitives that move, fill, reduce and multiply, and the helpers that most formulas
# use. Their parameters are in a normal form: no negative axes and no shorthand.

- function: "zeros(shape: shape, dtype: dtype) -> tensor"
  doc: An array of zeros.
  body: _fill(shape=shape, dtype=dtype, value=0)

- function: "ones(shape: shape, dtype: dtype) -> tensor"
  doc: An array of ones.
  body: _fill(shape=shape, dtype=dtype, value=1)

- function: "cast_to(data: tensor, dtype: dtype) -> tensor"
  doc: The array in the given dtype; itself if it has it.
  body: |
    if data.dtype == dtype:
        return data
    Cast(data, dtype=dtype) if data.stype == "default" else _converted(data, stype=data.stype, dtype=dtype)

- function: "view(data: tensor, shape: shape) -> tensor"
  doc: The same elements in another shape, at no cost.
  body: |
    require(prod(shape) == data.size, f"an array of shape {data.shape} cannot take the shape {shape}")
    data if data.shape == shape else _view(data, shape=shape)

- function: "permute(data: tensor, axes: shape) -> tensor"
  doc: Reorders the axes; a view if the elements keep their order.
  body: |
    moved = [axis for axis in axes if data.shape[axis] != 1]
    if all(moved[k - 1] < moved[k] for k in range(1, len(moved))):
        return view(data, [data.shape[axis] for axis in axes])
    _permute(data, axes=axes)

- function: "expand(data: tensor, shape: shape) -> tensor"
  doc: Broadcasts to a shape; the array itself if it has it.
  body: data if data.shape == shape else _expand(data, shape=shape)

- function: "sum_to(data: tensor, shape: shape) -> tensor"
  doc: Undoes broadcasting from `shape` by summing.
  body: |
    padded = [1] * (data.ndim - len(shape)) + shape
    view(data if data.shape == padded else _sum(data, shape=padded), shape)

- function: "axis_in(axis: int, ndim: int) -> int"
  doc: An axis from 0 to ndim - 1, given one that may count from the end.
  body: |
    require(-ndim <= axis < ndim, f"axis {axis} is out of range for an array of {ndim} axes")
    axis + ndim if axis < 0 else axis

- function: "with_size(shape: shape, axis: int, size: int) -> shape"
  doc: The shape with one size replaced.
  body: |
    shape[axis] = size
    shape

- function: "or_one(shape: shape) -> shape"
  doc: The shape, or (1,) in place of () unless NumPy's shape rules are on.
  body: shape if shape or np_shape else [1]

- function: "never_scalar(shape: shape) -> shape"
  doc: The shape, or (1,) in place of (), as some classic operators give even under NumPy's shape rules.
  body: shape if shape else [1]

- function: "decode_reshape(shape: shape, codes: shape, reverse: bool) -> shape"
  doc: The shape that Reshape's codes give an array of `shape`.

- function: "checked_window(whole: shape, begin: shape, step: shape, size: shape) -> shape"
  doc: Returns `size` if the window lies inside `whole`.
  body: |
    require(len(whole) == len(begin) == len(step) == len(size), f"a window needs {len(whole)} axes")
    for k in range(len(whole)):
        last = begin[k] + (size[k] - 1) * step[k]
        inside = step[k] != 0 and 0 <= begin[k] < whole[k] and 0 <= last < whole[k]
        require(inside or size[k] == 0, f"{size} elements from {begin} by {step} leave {whole}")
    size

- function: "checked_reduction(whole: shape, reduced: shape) -> shape"
  doc: Returns `reduced` if it is `whole` with some sizes set to 1.
  body: |
    fits = len(whole) == len(reduced) and all(reduced[k] in (1, whole[k]) for k in range(len(whole)))
    require(fits, f"an array of shape {whole} cannot be reduced to {reduced}")
    reduced

- name: _fill
  doc: An array with one value everywhere.
  private: true
  params:
    shape: shape in 0.. | The output's shape.
    dtype: dtype | The output's dtype.
    value: number | The value of each element.
  dtypes: {output: dtype}
  kernel: ref.fill
  gpu: [ref.fill]
  shape: shape
  examples: [{shape: [2], dtype: int64, value: 9007199254740993, gives: [9007199254740993, 9007199254740993]}]

- name: _copy
  aliases: [identity]
  doc: A copy of the input.
  inputs: [data]
  kernel: ref.copy
  gpu: [ref.copy]
  shape: same
  inplace: data
  grad: {data: dy}
  sparse: with_values(data, stored_values(data))
  examples: [{data: [1, 2], gives: [1, 2]}]
  cases: [{data: [2, 3]}]

- name: _transfer
  doc: A copy of the input on a device. The backward pass takes each gradient to its array's device.
  private: true
  inputs: [data]
  params:
    ctx: device | The output's device.
  kernel: ref.copy
  gpu: [ref.copy]
  shape: same
  grad: {data: dy}
  sparse: |
    starts = _transfer(stored_indptr(data), **params) if data.stype == "csr" else None
    assembled(_transfer(stored_values(data), **params), _transfer(stored_indices(data), **params), starts, data.shape)
  cases: [{data: [2, 3], ctx: cpu(0)}]

- function: "moved_to(data: tensor, ctx: device) -> tensor"
  doc: The array in a device's memory; itself if it is there.

- name: Cast
  aliases: [cast, _npi_cast, _npx_cast]
  doc: Converts to another dtype. Floats become integers by truncation, and narrow integers wrap around.
  inputs: [data]
  params:
    dtype: dtype | The output's dtype.
  dtypes: {output: dtype}
  kernel: ref.copy
  gpu: [cuda.map]
  shape: same
  grad: {data: "cast_to(dy, data.dtype)"}
  examples: [{data: [0.9, 1.3, 300], dtype: uint8, gives: [0, 1, 44]}]
  cases: [{data: [2, 3], dtype: float64}]

- name: _constant_of
  doc: The first input, recorded as depending on the second with a gradient of zero.
  private: true
  inputs: [data, other]
  dtypes: {other: any}
  compose: data
  grad: {data: dy}
  sparse: compose
  cases: [{data: [2, 3], other: [4]}]

- name: _view
  doc: Consecutive elements of the input in a new shape, sharing its memory.
  private: true
  inputs: [data]
  params:
    shape: shape in 0.. | The output's shape.
    offset: int in 0.. = 0 | The position of the first element.
  view: true
  shape: |
    require(offset + prod(shape) <= data.size, f"{shape} at {offset} does not fit in {data.shape}")
    shape
  grad:
    data: |
      if dy.size == data.size:
          return view(dy, data.shape)
      flat = _window_put(zeros([data.size], dy.dtype), view(dy, [dy.size]), begin=offset, step=1)
      view(flat, data.shape)
  sparse: |
    if offset == 0 and shape == data.shape:
        data
    elif offset == 0 and data.stype == "row_sparse" and shape[:1] == data.shape[:1] and prod(shape) == data.size:
        values = stored_values(data)
        with_values(data, view(values, with_size(shape, 0, values.shape[0])))
  cases: [{data: [2, 3], shape: [6]}, {data: [3, 4], shape: [2, 2], offset: 4}]

- name: _permute
  doc: Reorders the axes.
  private: true
  inputs: [data]
  params:
    axes: shape in 0.. | For each axis of the output, the input's axis that it is.
  kernel: ref.permute
  gpu: [ref.permute]
  shape: |
    complete = len(axes) == data.ndim and all(axis in axes for axis in range(data.ndim))
    require(complete, f"axes {axes} are not an order of the axes of {data.shape}")
    [data.shape[axis] for axis in axes]
  grad:
    data: |
      inverse = axes
      for k in range(len(axes)):
          inverse[axes[k]] = k
      _permute(dy, axes=inverse)
  examples: [{data: [[1, 2, 3], [4, 5, 6]], axes: [1, 0], gives: [[1, 4], [2, 5], [3, 6]]}]
  cases: [{data: [2, 3, 4], axes: [2, 0, 1]}, {data: [2, 3, 4], axes: [1, 0, 2]}]

- name: _expand
  doc: Broadcasts to a shape, by NumPy's rule.
  private: true
  inputs: [data]
  params:
    shape: shape in 0.. | The output's shape.
  kernel: ref.expand
  gpu: [ref.expand]
  shape: |
    fits = len(shape) >= data.ndim
    fits = fits and all(data.shape[-k] in (1, shape[-k]) for k in range(1, data.ndim + 1))
    require(fits, f"an array of shape {data.shape} does not broadcast to {shape}")
    shape
  grad: {data: "sum_to(dy, data.shape)"}
  cases: [{data: [3, 1], shape: [2, 3, 4]}]

- name: _window
  doc: Copies out evenly spaced elements.
  private: true
  inputs: [data]
  params:
    begin: shape | The first index on each axis.
    step: shape | The distance between indices on each axis; it may be negative.
    shape: shape in 0.. | The number of indices on each axis.
  kernel: ref.window
  gpu: [ref.window]
  shape: checked_window(data.shape, begin, step, shape)
  grad: {data: "_window_put(zeros(data.shape, dy.dtype), dy, **params)"}
  examples: [{data: [1, 2, 3, 4, 5], begin: [4], step: [-2], shape: [2], gives: [5, 3]}]
  cases: [{data: [4, 5], begin: [1, 4], step: [2, -1], shape: [2, 3]}]

- name: _window_put
  doc: The input, with evenly spaced elements replaced by those of `value`.
  private: true
  inputs: [data, value]
  params:
    begin: shape | The first index on each axis.
    step: shape | The distance between indices on each axis; it may be negative.
  kernel: ref.window_put
  gpu: [ref.window_put]
  inplace: data
  shape: |
    checked_window(data.shape, begin, step, value.shape)
    data.shape
  grad:
    data: _window_put(dy, zeros(value.shape, dy.dtype), **params)
    value: _window(dy, shape=value.shape, **params)
  examples: [{data: [1, 2, 3], value: [8, 9], begin: [2], step: [-2], gives: [9, 2, 8]}]
  cases: [{data: [4, 5], value: [2, 3], begin: [1, 4], step: [2, -1]}]

- &reduction
  name: _sum
  doc: Sums over the axes whose size in `shape` is 1.
  private: true
  inputs: [data]
  params:
    shape: shape in 0.. | The input's shape, with 1 on the reduced axes.
  kernel: ref.reduce
  gpu: [cuda.channel_sum, cuda.reduce]
  shape: checked_reduction(data.shape, shape)
  grad: {data: "expand(dy, data.shape)"}
  cases: [{data: [2, 3, 4], shape: [2, 1, 4]}, {data: [2, 3, 4], shape: [1, 3, 1]}]

- <<: *reduction
  name: _norm
  doc: The Euclidean norm over the axes whose size in `shape` is 1. Its gradient at zero is zero.
  accepts: floats
  grad: {data: dy * (data / (output + (output == 0)))}

- <<: *reduction
  name: _prod
  doc: Multiplies over the axes whose size in `shape` is 1.
  grad:
    data: |
      # The product of the others, without dividing by a zero.
      is_zero = data == 0
      nonzero = data + is_zero
      dy * _prod(nonzero, **params) / nonzero * (_sum(is_zero, **params) == is_zero)

- <<: *reduction
  name: _max
  fast: [ref.extremes]
  doc: The largest element over the axes whose size in `shape` is 1.
  grad: {data: dy * (data == output)}

- <<: *reduction
  name: _min
  fast: [ref.extremes]
  doc: The smallest element over the axes whose size in `shape` is 1.
  grad: {data: dy * (data == output)}

- name: _matmul
  doc: Multiplies matrices held in the last two axes. The other axes must be equal.
  private: true
  inputs: [lhs, rhs]
  params:
    transpose_a: bool = False | Transpose each matrix of lhs first.
    transpose_b: bool = False | Transpose each matrix of rhs first.
  kernel: ref.matmul
  fast: [cpu.matmul, onednn.matmul, blas.matmul]
  gpu: [cublas.matmul, cuda.matmul]
  shape: |
    fits = lhs.ndim == rhs.ndim >= 2 and lhs.shape[:-2] == rhs.shape[:-2]
    fits = fits and lhs.shape[-1 - transpose_a] == rhs.shape[transpose_b - 2]
    require(fits, f"matrices of shapes {lhs.shape} and {rhs.shape} cannot be multiplied with transpose_a={transpose_a}, transpose_b={transpose_b}")
    [*lhs.shape[:-2], lhs.shape[transpose_a - 2], rhs.shape[-1 - transpose_b]]
  grad:
    lhs: |
      if transpose_a:
          _matmul(rhs, dy, transpose_a=transpose_b, transpose_b=True)
      else:
          _matmul(dy, rhs, transpose_b=not transpose_b)
    rhs: |
      if transpose_b:
          _matmul(dy, lhs, transpose_a=True, transpose_b=transpose_a)
      else:
          _matmul(lhs, dy, transpose_a=not transpose_a)
  examples: [{lhs: [[1, 2]], rhs: [[3], [4]], gives: [[11]]}]
  cases:
    - {lhs: [2, 3], rhs: [3, 4]}
    - {lhs: [9, 3, 2], rhs: [9, 3, 4], transpose_a: true}
    - {lhs: [2, 3], rhs: [4, 3], transpose_b: true}
    - {lhs: [3, 2], rhs: [4, 3], transpose_a: true, transpose_b: true}

- name: _select
  doc: Takes each element from x where the condition is not zero, and from y elsewhere.
  private: true
  inputs: [condition, x, y]
  map: x if condition else y
  shape: broadcast
  grad:
    x: dy if condition else 0
    y: 0 if condition else dy
  domain: {condition: {whole: [0, 1]}}
  examples: [{condition: [1, 0], x: [1, 2], y: [3, 4], gives: [1, 4]}]
