# Running sums.

- name: _running_sum
  doc: >
    The sum of each element and those before it along an axis. The composition, which serves a GPU,
    doubles the reach of its sums at each step.
  private: true
  inputs: [data]
  params:
    axis: int in 0.. | The axis.
    reverse: bool = False | Start from the last element.
  accepts: numbers
  compose: |
    totals, length, reach = cast_to(data, wide(data.dtype)), data.shape[axis_in(axis, data.ndim)], 1
    for step in range(63):
        if reach < length and data.size > 0:
            gap = zeros(with_size(data.shape, axis, reach), totals.dtype)
            kept = slab(totals, axis, reach if reverse else 0, length - reach)
            totals = totals + (_join(kept, gap, axis=axis) if reverse else _join(gap, kept, axis=axis))
            reach *= 2
    cast_to(totals, data.dtype)
  fast: [ref.running_sum]
  shape: |
    axis_in(axis, data.ndim)
    data.shape
  grad: {data: "_running_sum(dy, axis=axis, reverse=not reverse)"}
  examples: [{data: [1, 2, 3], axis: 0, reverse: true, gives: [6, 5, 3]}]
  cases: [{data: [2, 5, 3], axis: 1}, {data: [2, 7], axis: 1, reverse: true}, {data: [3, 130], axis: 0, reverse: true}]

- function: "running_sum(data: tensor, axis: int, dtype: dtype) -> tensor"
  doc: The running sums in a dtype, along an axis or, if it is None, along the flattened array.
  body: |
    lines = view(data, [data.size]) if axis is None or data.ndim == 0 else data
    along = 0 if axis is None else axis_in(axis, lines.ndim)
    cast_to(_running_sum(cast_to(cast_to(lines, dtype), wide(dtype)), axis=along), dtype)

- name: cumsum
  precision: float32
  doc: The sum of each element and those before it along an axis.
  inputs: [a]
  names_input: true
  params:
    axis: int? = None | The axis. None runs along the flattened array.
    dtype: dtype? = None | The output's dtype; if None, the input's, or int64 for bools.
  dtypes: {output: (int64 if T == bool else T) if dtype is None else dtype}
  compose: running_sum(a, axis, (int64 if a.dtype == bool else a.dtype) if dtype is None else dtype)
  examples: [{a: [[1, 2], [3, 4]], axis: 0, gives: [[1, 2], [4, 6]]}, {a: [[1, 2], [3, 4]], gives: [1, 3, 6, 10]}]
  cases: [{a: [2, 3]}, {a: [2, 3, 4], axis: -2, dtype: float64}]
