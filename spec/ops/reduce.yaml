# Reductions over a set of axes.

- function: "reduced_axes(axis: shape, exclude: bool, ndim: int) -> shape"
  doc: The axes that a reduction removes, counted from 0. None and () mean all of them.
  body: |
    if not axis:
        return [k for k in range(ndim)]
    named = [axis_in(each, ndim) for each in axis]
    found = [k for k in range(ndim) if k in named]
    require(len(found) == len(named), f"the axes {axis} name one axis twice")
    [k for k in range(ndim) if k not in named] if exclude else found

- function: "collapsed(shape: shape, axes: shape) -> shape"
  doc: The shape with 1 on the given axes.
  body: "[1 if k in axes else shape[k] for k in range(len(shape))]"

- function: "finish_reduction(reduced: tensor, axes: shape, keepdims: bool) -> tensor"
  doc: Drops the reduced axes, which have size 1, unless they are to be kept.
  body: |
    if keepdims:
        return reduced
    view(reduced, never_scalar([reduced.shape[k] for k in range(reduced.ndim) if k not in axes]))

- function: "mean_over(data: tensor, axes: shape) -> tensor"
  doc: The mean in the wide dtype, with 1 on the reduced axes.
  body: |
    total = _sum(cast_to(data, wide(data.dtype)), shape=collapsed(data.shape, axes))
    total / prod([data.shape[k] for k in axes])

- function: "collapsed_nonempty(shape: shape, axes: shape) -> shape"
  doc: The shape with 1 on the given axes, for a reduction that needs an element to choose.
  body: |
    require(all(shape[k] > 0 for k in axes), f"data of shape {shape} is empty along the axes {axes}")
    collapsed(shape, axes)

- &reduction
  name: sum
  precision: float32
  aliases: [_sparse_sum, sum_axis]
  method: true
  doc: The sum over the given axes. Floats are added in float64, and integers wrap around.
  inputs: [data]
  params:
    axis: shape? = None | The axes to reduce, which may count from the end. None and () mean all.
    keepdims: bool = False | Keep the reduced axes, with size 1.
    exclude: bool = False | Reduce the axes that are not in `axis`.
  compose: |
    axes = reduced_axes(axis, exclude, data.ndim)
    finish_reduction(_sum(data, shape=collapsed(data.shape, axes)), axes, keepdims)
  sparse: |
    axes = reduced_axes(axis, exclude, data.ndim)
    total = stored_total(data, cast_to(stored_values(data), wide(data.dtype)), axes)
    finish_reduction(cast_to(total, data.dtype), axes, keepdims)
  examples:
    - {data: [[1, 2], [3, 4]], gives: [10]}
    - {data: [[1, 2], [3, 4]], axis: 0, gives: [4, 6]}
    - {data: [[1, 2], [3, 4]], axis: 0, exclude: true, keepdims: true, gives: [[3], [7]]}
  cases:
    - {data: [2, 3]}
    - {data: [2, 3], axis: [], keepdims: true}
    - {data: [2, 3, 4], axis: -2}
    - {data: [2, 3, 4], axis: [2, 0], keepdims: true}
    - {data: [2, 3, 4], axis: 1, exclude: true}
    - {data: [3], axis: 0, exclude: true}

- <<: *reduction
  name: mean
  aliases: [_sparse_mean]
  doc: The mean over the given axes. That of integers is truncated.
  compose: |
    axes = reduced_axes(axis, exclude, data.ndim)
    finish_reduction(cast_to(mean_over(data, axes), data.dtype), axes, keepdims)
  sparse: |
    axes = reduced_axes(axis, exclude, data.ndim)
    total = stored_total(data, cast_to(stored_values(data), wide(data.dtype)), axes)
    finish_reduction(cast_to(total / prod([data.shape[k] for k in axes]), data.dtype), axes, keepdims)
  examples: [{data: [[1, 2], [3, 4]], axis: 1, gives: [1.5, 3.5]}]

- <<: *reduction
  name: prod
  aliases: []
  doc: The product over the given axes.
  compose: |
    axes = reduced_axes(axis, exclude, data.ndim)
    finish_reduction(_prod(data, shape=collapsed(data.shape, axes)), axes, keepdims)
  sparse: null
  examples: [{data: [[1, 2], [3, 4]], axis: 1, gives: [2, 12]}]

- <<: *reduction
  name: nansum
  aliases: []
  doc: The sum over the given axes, with NaN counted as zero.
  compose: sum(data if data == data else 0, **params)
  sparse: null
  examples: [{data: [[1, .nan], [3, 4]], axis: 1, gives: [1, 7]}]

- <<: *reduction
  name: nanprod
  aliases: []
  doc: The product over the given axes, with NaN counted as one.
  compose: prod(data if data == data else 1, **params)
  sparse: null
  examples: [{data: [[2, .nan], [3, 4]], axis: 1, gives: [2, 12]}]

- <<: *reduction
  name: max
  precision: any
  aliases: [max_axis]
  doc: >
    The largest element over the given axes, or NaN if there is one. Each element that equals it
    gets the whole gradient.
  compose: |
    axes = reduced_axes(axis, exclude, data.ndim)
    finish_reduction(_max(data, shape=collapsed_nonempty(data.shape, axes)), axes, keepdims)
  sparse: null
  examples: [{data: [[1, 5], [3, 4]], axis: 0, gives: [3, 5]}]

- <<: *reduction
  name: min
  precision: any
  aliases: [min_axis]
  doc: >
    The smallest element over the given axes, or NaN if there is one. Each element that equals it
    gets the whole gradient.
  compose: |
    axes = reduced_axes(axis, exclude, data.ndim)
    finish_reduction(_min(data, shape=collapsed_nonempty(data.shape, axes)), axes, keepdims)
  sparse: null
  examples: [{data: [[1, 5], [3, 4]], axis: 0, gives: [1, 4]}]

- name: norm
  aliases: [_sparse_norm]
  method: true
  precision: float32
  doc: >
    The L1 or L2 norm of the elements along the given axes, taken as one vector. Where the norm is
    zero, so is its gradient.
  inputs: [data]
  params:
    ord: int in 1..2 = 2 | 1 adds magnitudes; 2 is the root of the sum of squares.
    axis: shape? = None | The axes to reduce, which may count from the end. None and () mean all.
    out_dtype: dtype? = None | The output's dtype; the input's if None.
    keepdims: bool = False | Keep the reduced axes, with size 1.
  dtypes: {output: T if out_dtype is None else out_dtype}
  compose: |
    axes = reduced_axes(axis, False, data.ndim)
    shape = collapsed(data.shape, axes)
    result = data.dtype if out_dtype is None else out_dtype
    working = wide(data.dtype)
    if result == float64 or (working == int64 and ord == 2):
        working = float64
    values = cast_to(data, working)
    total = _norm(values, shape=shape) if ord == 2 else _sum(abs(values), shape=shape)
    finish_reduction(cast_to(total, result), axes, keepdims)
  sparse: |
    axes = reduced_axes(axis, False, data.ndim)
    if len(axes) == data.ndim:
        total = norm(stored_values(data), ord=ord, out_dtype=out_dtype, keepdims=True)
        return finish_reduction(view(total, [1] * data.ndim), axes, keepdims)
    values = cast_to(stored_values(data), float64)
    total = sqrt(stored_total(data, square(values), axes)) if ord == 2 else stored_total(data, abs(values), axes)
    finish_reduction(cast_to(total, data.dtype if out_dtype is None else out_dtype), axes, keepdims)
  examples:
    - {data: [[3, -4], [5, 12]], axis: 1, gives: [5, 13]}
    - {data: [[3, -4], [5, 12]], ord: 1, gives: [24]}
  cases:
    - {data: [2, 3]}
    - {data: [2, 3, 4], axis: -1, keepdims: true}
    - {data: [2, 3, 4], axis: [0, 1], ord: 1}
    - {data: [2, 3], axis: 0, out_dtype: float32}

- name: moments
  precision: float32
  doc: The mean over the given axes, and the mean squared distance from it.
  inputs: [data]
  names_input: true
  outputs: [output0, output1]
  params:
    axes: shape? = None | The axes to reduce, which may count from the end. None and () mean all.
    keepdims: bool = False | Keep the reduced axes, with size 1.
  compose: |
    over = reduced_axes(axes, False, data.ndim)
    values = cast_to(data, wide(data.dtype))
    center = mean_over(values, over)
    both = [center, mean_over(square(values - center), over)]
    [finish_reduction(cast_to(each, data.dtype), over, keepdims) for each in both]
  examples: [{data: [[1, 3], [2, 6]], axes: [1], gives: [[2, 4], [1, 4]]}]
  cases: [{data: [2, 3]}, {data: [2, 3, 4], axes: [0, 2], keepdims: true}]

- name: _count_bins
  doc: >
    How many elements lie from each edge up to the next. The last bin includes its upper edge, and
    elements outside the edges are not counted.
  private: true
  inputs: [data, edges]
  dtypes: {output: int64}
  kernel: ref.count_bins
  gpu: [cuda.count_bins]
  shape: |
    require(edges.ndim == 1 and edges.size > 1, f"the bins need a vector of two or more edges, not the shape {edges.shape}")
    [edges.size - 1]
  grad: none
  examples: [{data: [0, 1, 1, 3, 4], edges: [0, 1, 3], gives: [1, 3]}]
  cases: [{data: [3, 4], edges: {values: [0, 1, 2]}}]

- name: _histogram
  doc: >
    Counts the elements in each bin, and gives the bins' edges. A bin includes its lower edge, and
    the last one its upper edge too. Give either the edges or both `bin_cnt` and `range`.
  inputs: [data, bins if bin_cnt is None]
  outputs: [output0, output1]
  params:
    bin_cnt: int? in 1.. = None | The number of bins of equal width. Their edges are given back as by a cast to the input's dtype.
    range: floats? = None | The first and last edges of those bins. Equal ones move apart by a half each.
  dtypes: {output0: int64}
  compose: |
    if bin_cnt is None:
        require(not range, f"range needs bin_cnt, and cannot go with the edges in bins")
        return _count_bins(data, bins), bins
    require(len(range) == 2, f"range must have 2 numbers, not {len(range)}")
    low, high = range
    require(-inf < low <= high < inf, f"range must be finite and in order, not ({low}, {high})")
    margin = 0.5 if low == high else 0
    edges = _linspace(start=low - margin, stop=high + margin, num=bin_cnt + 1, dtype=float64)
    # Integers are compared in int64, so that a range such as (0, 256) serves uint8.
    working = int64 if wide(data.dtype) == int64 else data.dtype
    edges = cast_to(edges, working)
    _count_bins(cast_to(data, working), edges), cast_to(edges, data.dtype)
  grad: none
  examples:
    - {data: [0, 1, 1, 3, 9], bin_cnt: 2, range: [0, 4], gives: [[3, 1], [0, 2, 4]]}
  cases:
    - {data: [3, 4], bins: {values: [0, 1, 2]}}
    - {data: [3, 4], bin_cnt: 2, range: [0, 2]}
