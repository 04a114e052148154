# Operators that read and write at indices held in arrays. Indices may have any dtype, and floats
# are truncated.
#
# The primitives work along the middle axis of (outer, size, inner). Their index has the shape
# (outer or 1, count, inner or 1), so it serves whole rows as well as single elements.

- function: "gathered_shape(whole: shape, index: shape) -> shape"
  doc: The shape of what an index selects from an array of shape `whole`.
  body: |
    fits = len(whole) == len(index) == 3 and index[0] in (1, whole[0]) and index[2] in (1, whole[2])
    require(fits, f"an index of shape {index} does not fit an array of shape {whole}")
    shape = with_size(whole, 1, index[1])
    require(whole[1] > 0 or prod(shape) == 0, "IndexError: an axis of size 0 has no element to index")
    shape

- function: "flat_positions(indices: tensor, whole: shape) -> tensor"
  doc: The index, for the primitives, of the checked coordinates that run along the first axis of `indices`.
  body: |
    fits = indices.ndim > 0 and 0 < indices.shape[0] <= len(whole)
    require(fits, f"the first axis of indices, of shape {indices.shape}, must hold coordinates in {whole}")
    positions = _checked_index(slab(indices, 0, 0, 1), size=whole[0], axis=0)
    for k in range(1, indices.shape[0]):
        positions = positions * whole[k] + _checked_index(slab(indices, 0, k, 1), size=whole[k], axis=k)
    view(positions, [1, positions.size, 1])

- function: "as_rows(data: tensor, axes: int) -> tensor"
  doc: The array as (1, rows, row length), where so many first axes count the rows.
  body: view(data, [1, prod(data.shape[:axes]), prod(data.shape[axes:])])

- function: "diagonal_length(rows: int, columns: int, k: int) -> int"
  doc: The number of elements on diagonal k of a matrix.
  body: max(0, min(rows + min(k, 0), columns - max(k, 0)))

- function: "on_diagonal(values: tensor, rows: int, columns: int, k: int) -> tensor"
  doc: A matrix with the values on diagonal k, and zeros elsewhere.
  body: |
    flat = zeros([rows * columns], values.dtype)
    view(_window_put(flat, values, begin=max(k, -k * columns), step=columns + 1), [rows, columns])

- function: "diagonals_of(data: tensor, k: int, axis1: int, axis2: int) -> tensor"
  doc: Diagonal k of the matrices that two axes hold, as a last axis in their place.
  body: |
    axis1, axis2 = axis_in(axis1, data.ndim), axis_in(axis2, data.ndim)
    require(axis1 != axis2, f"axis1 and axis2 are both {axis1}")
    rows, columns = data.shape[axis1], data.shape[axis2]
    length = diagonal_length(rows, columns, k)
    others = [axis for axis in range(data.ndim) if axis not in (axis1, axis2)]
    batch = [data.shape[axis] for axis in others]
    flat = view(permute(data, [*others, axis1, axis2]), [prod(batch), rows * columns])
    view(_window(flat, begin=[0, max(k, -k * columns)], step=[1, columns + 1], shape=[prod(batch), length]), [*batch, length])

- name: _gather
  doc: Reads the elements at an index.
  private: true
  inputs: [data, index]
  params: &bounds
    mode: clip/wrap/raise = raise | What becomes of an index outside the axis.
  dtypes: {index: any}
  kernel: ref.gather
  gpu: [cuda.gather, cuda.gather_raising]
  shape: gathered_shape(data.shape, index.shape)
  grad: {data: "_scatter_add(dy, index, size=data.shape[1], mode=mode)"}
  domain: &small_index {index: {whole: [0, 3]}}
  cases: [{data: [2, 4, 3], index: [1, 5, 1]}, {data: [2, 3, 3], index: [2, 2, 3], mode: wrap}]

- name: _scatter_add
  doc: Adds elements into zeros at an index.
  private: true
  inputs: [data, index]
  params:
    size: int in 0.. | The size of the output's middle axis.
    <<: *bounds
  dtypes: {index: any}
  kernel: ref.scatter_add
  gpu: [cuda.scatter_add, cuda.scatter_add_raising]
  shape: |
    shape = with_size(data.shape, 1, size)
    require(gathered_shape(shape, index.shape) == data.shape, f"an index of shape {index.shape} cannot place data of shape {data.shape}")
    shape
  grad: {data: "_gather(dy, index, mode=mode)"}
  domain: *small_index
  cases: [{data: [2, 5, 3], index: [1, 5, 1], size: 4}, {data: [2, 2, 3], index: [2, 2, 3], size: 3, mode: clip}]

- name: _scatter_put
  doc: The input with the elements at an index replaced. Where an index repeats, the last value stays, and all get its gradient.
  private: true
  inputs: [data, index, value]
  params: *bounds
  dtypes: {index: any}
  kernel: ref.scatter_put
  gpu: [cuda.scatter_put, cuda.scatter_put_raising]
  inplace: data
  shape: |
    require(gathered_shape(data.shape, index.shape) == value.shape, f"an index of shape {index.shape} cannot place values of shape {value.shape} in {data.shape}")
    data.shape
  grad:
    data: _scatter_put(dy, index, zeros(value.shape, dy.dtype), mode=mode)
    value: _gather(dy, index, mode=mode)
  domain: *small_index
  cases:
    - {data: [2, 4, 3], index: {values: [[[3], [1]]]}, value: [2, 2, 3]}
    - {data: [2, 4, 3], index: [2, 1, 3], value: [2, 1, 3]}

- name: _checked_index
  doc: Indices that may count from the end, as int64 from 0 to size - 1. Any other is an error.
  private: true
  inputs: [index]
  params:
    size: int in 0.. | The size of the axis.
    axis: int = 0 | The axis, for the error message.
  dtypes: {output: int64}
  kernel: ref.checked_index
  gpu: [cuda.checked_index]
  shape: same
  grad: none
  examples: [{index: [1, -1], size: 5, gives: [1, 4]}]

- name: _nonzero
  doc: The positions of the true elements, in the flattened input.
  private: true
  inputs: [mask]
  dtypes: {mask: bool, output: int64}
  kernel: ref.nonzero
  gpu: [cuda.nonzero]
  dynamic: true
  shape: "[mask.size]"
  grad: none
  examples: [{mask: {values: [0, 1, 1], dtype: bool}, gives: [1, 2]}]

- name: take
  aliases: [_npi_take]
  doc: Selects slices along an axis. In the output, the shape of the indices takes that axis's place.
  method: true
  inputs: [a, indices]
  params:
    axis: int = 0 | The axis.
    mode: clip/raise/wrap = clip | An index outside the axis takes the nearest end, is an error, or wraps around. Under NumPy's shape rules, raise lets it count from the end.
  dtypes: {indices: any}
  compose: |
    axis = axis_in(axis, a.ndim)
    if mode == "raise" and np_shape:
        indices = _checked_index(indices, size=a.shape[axis], axis=axis)
    taken = _gather(view(a, around_axis(a.shape, axis)), view(indices, [1, indices.size, 1]), mode=mode)
    view(taken, a.shape[:axis] + indices.shape + a.shape[axis + 1:])
  sparse: |
    if a.stype == "csr" and axis in (0, -2) and indices.ndim == 1 and mode != "raise":
        rows = clipped_index(indices, a.shape[0]) if mode == "clip" else cast_to(dense(indices), int64) % a.shape[0]
        csr_part(a, rows, 0, a.shape[1])
  domain: {indices: {whole: [-2, 5]}}
  examples: [{a: [[1, 2], [3, 4]], indices: [1, 0, 7], gives: [[3, 4], [1, 2], [3, 4]]}]
  cases:
    - {a: [4, 3], indices: [2, 3]}
    - {a: [2, 4, 3], indices: [5], axis: -2, mode: wrap}
    - {a: [2, 3], indices: {values: [2, 0], dtype: int32}, axis: 1, mode: raise}

- name: pick
  aliases: [choose_element_0index, _npx_pick]
  doc: Selects one element from each line along an axis.
  method: true
  inputs: [data, index]
  params:
    axis: int? = -1 | The axis. None is refused.
    keepdims: bool = False | Keep the axis, with size 1.
    mode: clip/wrap = clip | An index outside the axis takes the nearest end, or wraps around.
  dtypes: {index: any}
  compose: |
    require(axis is not None, "axis cannot be None")
    axis = axis_in(axis, data.ndim)
    kept, dropped = with_size(data.shape, axis, 1), without_axis(data.shape, axis)
    require(index.shape in (kept, dropped), f"index has shape {index.shape}, but must have {dropped} or {kept} where data has {data.shape}")
    picked = _gather(view(data, around_axis(data.shape, axis)), view(index, around_axis(kept, axis)), mode=mode)
    view(picked, kept if keepdims else never_scalar(dropped))
  domain: {index: {whole: [-1, 4]}}
  examples: [{data: [[1, 2], [3, 4]], index: [1, 0], gives: [2, 3]}]
  cases: [{data: [4, 3], index: [4]}, {data: [2, 3, 4], index: [2, 1, 4], axis: 1, keepdims: true, mode: wrap}]

- name: batch_take
  doc: Selects one element from each row. An index outside the row takes the nearest end.
  inputs: [a, indices]
  dtypes: {indices: any}
  compose: |
    require(a.ndim >= 2 and indices.size == prod(a.shape[:-1]), f"indices of shape {indices.shape} must hold one index for each row of a, of shape {a.shape}")
    view(pick(a, view(indices, a.shape[:-1])), indices.shape)
  examples: [{a: [[1, 2], [3, 4]], indices: {values: [1, 0], dtype: int32}, gives: [2, 3]}]
  cases: [{a: [3, 4], indices: {values: [3, 0, 9], dtype: int32}}]

- name: fill_element_0index
  doc: The matrix lhs with one element of each row replaced. mhs holds the values, and rhs their columns.
  inputs: [lhs, mhs, rhs]
  dtypes: {rhs: any}
  compose: |
    require(lhs.ndim == 2, f"lhs must be a matrix, not of shape {lhs.shape}")
    each = [mhs.size, 1, 1]
    view(_scatter_put(view(lhs, [*lhs.shape, 1]), view(rhs, each), view(mhs, each)), lhs.shape)
  deduce: {mhs: "lhs.shape[:1]", rhs: "lhs.shape[:1]"}
  domain: {rhs: {whole: [0, 3]}}
  examples: [{lhs: [[1, 2], [3, 4]], mhs: [8, 9], rhs: [1, 0], gives: [[1, 8], [9, 4]]}]
  cases: [{lhs: [3, 4], mhs: [3], rhs: [3]}]

- name: gather_nd
  aliases: [_npi_gather_nd, _npx_gather_nd]
  doc: >
    Selects `data[indices[0], indices[1], ...]`. Negative indices count from the end, and any outside
    the array are an error.
  inputs: [data, indices]
  dtypes: {indices: any}
  compose: |
    positions = flat_positions(indices, data.shape)
    view(_gather(as_rows(data, indices.shape[0]), positions, mode="clip"), or_one(indices.shape[1:] + data.shape[indices.shape[0]:]))
  domain: {indices: {whole: [0, 2]}}
  examples: [{data: [[1, 2], [3, 4]], indices: [[1, 0], [0, -1]], gives: [3, 2]}]
  cases: [{data: [3, 4, 2], indices: [2, 5]}, {data: [3, 4], indices: [1, 2, 2]}]

- name: _scatter_set_nd
  aliases: [_npi_scatter_set_nd]
  doc: The array lhs with `lhs[indices[0], indices[1], ...]` replaced by rhs. Where an index repeats, the last value stays.
  inputs: [lhs, rhs, indices]
  params:
    shape: shape in 0.. | The shape of lhs.
  dtypes: {indices: any}
  compose: |
    positions, rows = flat_positions(indices, shape), as_rows(lhs, indices.shape[0])
    selected = or_one(indices.shape[1:] + shape[indices.shape[0]:])
    require(rhs.shape == selected, f"the values have shape {rhs.shape}, but indices of shape {indices.shape} select {selected} from {shape}")
    view(_scatter_put(rows, positions, view(rhs, with_size(rows.shape, 1, positions.size)), mode="clip"), shape)
  deduce: {lhs: shape}
  examples: [{lhs: [1, 2, 3], rhs: [8, 9], indices: [[2, 0]], shape: [3], gives: [9, 2, 8]}]
  cases: [{lhs: [3, 4, 2], rhs: [2, 2], indices: {values: [[2, 0], [1, 3]]}, shape: [3, 4, 2]}]
  checks: {parity: MXNet 1.9.1 runs it only with lhs as `out`.}

- name: scatter_nd
  doc: Zeros with `[indices[0], indices[1], ...]` set to the input. Where an index repeats, the last value stays.
  inputs: [data, indices]
  params:
    shape: shape in 0.. | The output's shape.
  dtypes: {indices: any}
  compose: _scatter_set_nd(zeros(shape, data.dtype), data, indices, shape=shape)
  examples: [{data: [8, 9], indices: [[1, 0], [0, 1]], shape: [2, 2], gives: [[0, 9], [8, 0]]}]
  cases: [{data: [2, 2], indices: {values: [[2, 0], [1, 3]]}, shape: [3, 4, 2]}]

- name: _contrib_index_copy
  doc: The array old_tensor with the rows at index_vector replaced by those of new_tensor.
  inputs: [old_tensor, index_vector, new_tensor]
  dtypes: {index_vector: any}
  compose: |
    require(index_vector.ndim == 1, f"index_vector must have one axis, not the shape {index_vector.shape}")
    _scatter_set_nd(old_tensor, new_tensor, view(index_vector, [1, index_vector.size]), shape=old_tensor.shape)
  examples: [{old_tensor: [[1], [2], [3]], index_vector: [2, 0], new_tensor: [[8], [9]], gives: [[9], [2], [8]]}]
  cases: [{old_tensor: [4, 3], index_vector: {values: [3, 1], dtype: int64}, new_tensor: [2, 3]}]

- name: _contrib_boolean_mask
  aliases: [_npi_boolean_mask]
  doc: Keeps the slices along an axis for which the index is not zero.
  inputs: [data, index]
  params:
    axis: int = 0 | The axis.
  dtypes: {index: any}
  dynamic: true
  compose: take(data, _nonzero(cast_to(index, bool)), axis=axis)
  deduce: {index: "[data.shape[axis_in(axis, data.ndim)]]"}
  examples: [{data: [[1, 2], [3, 4], [5, 6]], index: [1, 0, 1], gives: [[1, 2], [5, 6]]}]
  cases: [{data: [4, 3], index: {values: [0, 1, 1, 0], dtype: int32}}]

- name: where
  aliases: [_sparse_where]
  doc: >
    Takes each element from x where the condition is not zero, and from y elsewhere. The condition has
    their shape, or one element for each row.
  inputs: [condition, x, y]
  dtypes: {condition: any}
  compose: |
    require(x.shape == y.shape, f"x has shape {x.shape}, but y has {y.shape}")
    require(condition.shape in (x.shape, x.shape[:1]), f"condition has shape {condition.shape}, but must have {x.shape} or {x.shape[:1]}")
    if condition.dtype != x.dtype:
        condition = cast_to(cast_to(condition, bool), x.dtype)
    _select(view(condition, condition.shape + [1] * (x.ndim - condition.ndim)), x, y)
  deduce: {x: y.shape, y: x.shape}
  sparse: where(dense(condition), x, y) if x.stype == "default" and y.stype == "default" else None
  domain: {condition: {whole: [0, 1]}}
  examples: [{condition: [1, 0], x: [[1, 2], [3, 4]], y: [[5, 6], [7, 8]], gives: [[1, 2], [7, 8]]}]
  cases: [{condition: [2, 3], x: [2, 3], y: [2, 3]}, {condition: {shape: [4], dtype: int32}, x: [4, 2], y: [4, 2]}]

- name: one_hot
  aliases: [_npx_one_hot]
  doc: Adds a last axis that holds on_value at each index and off_value elsewhere. An index outside it marks nothing.
  method: true
  inputs: [indices]
  names_input: true
  params:
    depth: int in 0.. | The size of the new axis.
    on_value: number = 1 | The value at the index.
    off_value: number = 0 | The value elsewhere.
    dtype: dtype = float32 | The output's dtype.
  dtypes: {indices: any, output: dtype}
  kernel: ref.one_hot
  gpu: [cuda.one_hot]
  shape: "[*indices.shape, depth]"
  grad: none
  domain: {indices: {whole: [-1, 4]}}
  examples: [{indices: [2, 0, 5], depth: 3, gives: [[0, 0, 1], [1, 0, 0], [0, 0, 0]]}]
  cases: [{indices: [2, 3], depth: 4, on_value: 5, off_value: -1, dtype: int32}]

- name: _onehot_encode
  doc: A matrix like rhs, with a one in each row at the column that lhs gives, and zeros elsewhere.
  inputs: [lhs, rhs]
  dtypes: {lhs: any}
  compose: |
    require(rhs.ndim == 2, f"rhs must be a matrix, not of shape {rhs.shape}")
    one_hot(lhs, depth=rhs.shape[1], dtype=rhs.dtype)
  deduce: {lhs: "rhs.shape[:1]"}
  grad: none
  domain: {lhs: {whole: [0, 3]}}
  examples: [{lhs: [1, 0], rhs: [[7, 7], [7, 7]], gives: [[0, 1], [1, 0]]}]
  cases: [{lhs: [3], rhs: [3, 4]}]

- name: diag
  doc: >
    Builds a matrix with a vector on a diagonal. From an array of more axes it takes the diagonals
    of two, which become the last axis.
  method: true
  inputs: [data]
  names_input: true
  params:
    k: int = 0 | The diagonal. Those above the main one are positive.
    axis1: int = 0 | The axis of the rows, unless the input is a vector.
    axis2: int = 1 | The axis of the columns, unless the input is a vector.
  compose: |
    if data.ndim == 1:
        return on_diagonal(data, data.size + abs(k), data.size + abs(k), k)
    lines = diagonals_of(data, k, axis1, axis2)
    require(lines.shape[-1] > 0 or np_shape, f"a matrix of {data.shape[axis1]} by {data.shape[axis2]} has no diagonal k={k}")
    lines
  examples: [{data: [1, 2], gives: [[1, 0], [0, 2]]}, {data: [[1, 2], [3, 4]], k: -1, gives: [3]}]
  cases: [{data: [3], k: -1}, {data: [3, 4], k: 1}, {data: [3, 2, 4], k: 1, axis1: 2, axis2: 0}]

- name: _ravel_multi_index
  aliases: [ravel_multi_index]
  doc: Turns coordinates, which run along the first axis, into positions in a flattened array.
  inputs: [data]
  names_input: true
  params:
    shape: shape? = None | The array's shape. The first size is not used, and may be -1.
  compose: |
    require(len(shape) > 0 and data.shape[:1] == [len(shape)], f"data of shape {data.shape} needs a row for each axis of shape {shape}")
    coordinates = cast_to(data, int64)
    positions = slab(coordinates, 0, 0, 1)
    for k in range(1, len(shape)):
        positions = positions * shape[k] + slab(coordinates, 0, k, 1)
    view(cast_to(positions, data.dtype), or_one(data.shape[1:]))
  grad: none
  domain: {data: {whole: [0, 2]}}
  examples: [{data: [[1, 0], [2, 1]], shape: [2, 3], gives: [5, 1]}]
  cases: [{data: {shape: [3, 4], dtype: int32}, shape: [-1, 4, 5]}]

- name: _unravel_index
  aliases: [unravel_index]
  doc: Turns positions in a flattened array into coordinates, which run along a new first axis.
  inputs: [data]
  names_input: true
  params:
    shape: shape? = None | The array's shape. The first size may be -1, for no limit.
  compose: |
    require(len(shape) > 0 and all(size > 0 for size in shape[1:]), f"shape {shape} must have axes, and positive sizes after the first")
    positions = view(cast_to(data, int64), [1, *data.shape])
    rows = [positions / prod(shape[k + 1:]) for k in range(len(shape))]
    cast_to(_join([rows[k] % shape[k] if shape[k] > 0 else rows[k] for k in range(len(shape))], axis=0), data.dtype)
  grad: none
  domain: {data: {whole: [0, 59]}}
  examples: [{data: [5, 1], shape: [2, 3], gives: [[1, 0], [2, 1]]}]
  cases: [{data: {shape: [6], dtype: int32}, shape: [3, 4, 5]}, {data: {shape: [6], dtype: int64}, shape: [-1, 5]}]

- name: _contrib_index_array
  doc: The coordinates of each of the input's elements, along a new last axis, as int64.
  inputs: [data]
  names_input: true
  params:
    axes: shape? = None | The axes whose coordinates are wanted; None for all.
  dtypes: {output: int64}
  compose: |
    wanted = [k for k in range(data.ndim)] if axes is None else [axis_in(axis, data.ndim) for axis in axes]
    lines = [view(iota(data.shape[k], int64), [data.shape[k]] + [1] * (data.ndim - k)) for k in wanted]
    if not lines:
        return zeros([*data.shape, 0], int64)
    _join([expand(line, [*data.shape, 1]) for line in lines], axis=data.ndim)
  grad: none
  examples: [{data: [[7, 7]], gives: [[[0, 0], [0, 1]]]}]
  cases: [{data: [2, 3, 2], axes: [-1, 0]}]
