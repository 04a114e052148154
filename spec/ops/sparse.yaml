# The operators that exist for sparse arrays. Each also takes dense ones.

- name: cast_storage
  aliases: [_sparse_cast_storage]
  doc: >
    The input in another storage type. A csr array stores the elements that are not zero, and a
    row_sparse one the rows that have any.
  inputs: [data]
  params:
    stype: csr/default/row_sparse | The output's storage type.
  compose: stored_as(data, stype)
  sparse: compose
  shape: same
  examples: [{data: [[0, 1], [0, 0]], stype: csr, gives: [[0, 1], [0, 0]]}]
  cases: [{data: [2, 3], stype: csr}, {data: [3, 2, 2], stype: row_sparse}, {data: [3], stype: default}]

- name: _sparse_retain
  doc: A row_sparse array that stores just the given rows of the input. They may repeat and be in any order.
  inputs: [data, indices]
  dtypes: {indices: any}
  compose: |
    require(data.ndim > 0, "data needs an axis")
    rows = _unique(cast_to(view(indices, [indices.size]), int64), size=data.shape[0], placed=False)[0]
    assembled(_take_rows(data, rows), rows, None, data.shape)
  sparse: compose
  deduce: {data: output.shape, output: data.shape}
  grad: {data: "_sparse_retain(dy, indices)"}
  checks: &only_sparse {parity: MXNet 1.9.1 takes no dense input here.}
  domain: {indices: {whole: [0, 3]}}
  examples: [{data: [[1, 2], [3, 4], [5, 6]], indices: [2, 0], gives: [[1, 2], [0, 0], [5, 6]]}]
  cases: [{data: [4, 3], indices: [3]}]

- name: _scaled
  doc: The product of the data and a factor that stretches to it, in the data's storage type.
  private: true
  inputs: [data, factor]
  compose: |
    if data.stype == "default":
        return data * dense(factor)
    require(broadcast_shapes(data.shape, factor.shape) == data.shape, f"factor of shape {factor.shape} does not stretch to {data.shape}")
    scaled(data, factor)
  sparse: compose
  grad: {data: "_scaled(dy, factor)", factor: "sum_to(dense(dy) * dense(data), factor.shape)"}
  cases: [{data: [2, 3], factor: [2, 1]}]

- name: _square_sum
  precision: float32
  doc: The sum of the squares over the given axes. It is row_sparse if the input is and keeps its rows and axes.
  inputs: [data]
  params:
    axis: shape? = None | The axes to reduce, which may count from the end. None and () mean all.
    keepdims: bool = False | Keep the reduced axes, with size 1.
    exclude: bool = False | Reduce the axes that are not in `axis`.
  accepts: numbers
  compose: |
    squares, axes = square(data), reduced_axes(axis, exclude, data.ndim)
    if data.stype == "row_sparse" and keepdims and 0 not in axes:
        values = stored_values(squares)
        return with_values(data, _sum(values, shape=collapsed(values.shape, axes)))
    sum(squares, **params)
  sparse: compose
  grad:
    data: _scaled(data, view(dense(dy), collapsed(data.shape, reduced_axes(axis, exclude, data.ndim))) * 2)
  checks: *only_sparse
  examples: [{data: [[1, 2], [0, 0]], axis: 1, gives: [5, 0]}]
  cases: [{data: [2, 3], axis: 0}, {data: [2, 3], axis: 1, keepdims: true}]

- name: _contrib_getnnz
  doc: How many values a matrix stores as csr, in all or along an axis.
  inputs: [data]
  params:
    axis: int? = None | 1 counts in each row, and 0 in each column.
  dtypes: {output: int64}
  compose: |
    matrix = stored_as(data, "csr")
    axes = [0, 1] if axis is None else [axis_in(axis, 2)]
    finish_reduction(stored_total(matrix, ones(stored_indices(matrix).shape, int64), axes), axes, False)
  sparse: compose
  grad: none
  checks: *only_sparse
  examples: [{data: [[1, 2], [0, 3]], axis: 1, gives: [2, 1]}]
  cases: [{data: [2, 3]}, {data: [2, 3], axis: 0}]

- name: _contrib_SparseEmbedding
  doc: Embedding, with a row_sparse gradient for the weight.
  inputs: [data, weight]
  params:
    input_dim: int in 1.. | The number of rows.
    output_dim: int in 1.. | The length of a row.
    dtype: dtype = float32 | The dtype that inference gives a weight that has none.
    sparse_grad: bool = False | A hint; the gradient is row_sparse either way.
    deterministic: bool = False | A hint; the gradient is always added in one order.
  dtypes: {data: any}
  deduce: {data: "output.shape[:-1]", weight: "[input_dim, output_dim]"}
  compose: Embedding(data, weight, sparse_grad=True, **params)
  sparse: compose
  checks: {signature: MXNet 1.9.1 takes `deterministic` without listing it.}
  domain: {data: {whole: [0, 3]}}
  examples: [{data: [1, 1], weight: [[1, 2], [3, 4]], input_dim: 2, output_dim: 2, gives: [[3, 4], [3, 4]]}]
  cases: [{data: [2, 3], weight: [4, 5], input_dim: 4, output_dim: 5}]

- name: _scatter_elemwise_div
  doc: The quotient lhs / rhs. If lhs is row_sparse, only its rows are divided.
  inputs: [lhs, rhs]
  map: lhs / rhs
  sparse: divided(lhs, rhs) if lhs.stype == "row_sparse" else None
  grad: {lhs: dy / rhs, rhs: -dy * lhs / (rhs * rhs)}
  domain: {rhs: [0.5, 3]}
  examples: [{lhs: [1, 2], rhs: [4, 4], gives: [0.25, 0.5]}]

- &scatter_scalar
  name: _scatter_plus_scalar
  doc: Adds a number to each value that the input stores.
  inputs: [data]
  params:
    scalar: number = 1 | The number, converted to the input's dtype.
    is_int: bool = True | A hint that the number was written as an integer; it does not change the result.
  accepts: numbers
  map: data + scalar
  sparse: with_values(data, stored_values(data) + scalar)
  grad: {data: dy}
  examples: [{data: [1, 2], scalar: 3, gives: [4, 5]}]

- <<: *scatter_scalar
  name: _scatter_minus_scalar
  doc: Subtracts a number from each value that the input stores.
  map: data - scalar
  sparse: with_values(data, stored_values(data) - scalar)
  examples: [{data: [1, 2], scalar: 3, gives: [-2, -1]}]
