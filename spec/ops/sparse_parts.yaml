# What the sparse bodies of operators are made of. A sparse array is opened into its dense parts,
# ordinary operators work on those, and the result is assembled. No gradient flows through parts.
#
# Both storage types are lists of values under ascending int64 keys: a row_sparse array's keys are
# its rows, and a csr array's are row * columns + column.

- function: "stored_values(data: tensor) -> tensor"
  doc: The values of a sparse array.

- function: "stored_indices(data: tensor) -> tensor"
  doc: The rows of a row_sparse array, or the columns of a csr one.

- function: "stored_indptr(data: tensor) -> tensor"
  doc: Where each row of a csr array starts among its values, and where the last one ends.

- function: "assembled(values: tensor, indices: tensor, indptr: tensor, shape: shape) -> tensor"
  doc: A sparse array of sound parts; row_sparse if indptr is None.

- function: "sparse_zeros(shape: shape, dtype: dtype, stype: string) -> tensor"
  doc: A sparse array that stores nothing.

- function: "converted(data: tensor, stype: string, dtype: dtype) -> tensor"
  doc: The body of _converted.

- name: _converted
  doc: The input in another storage type and dtype.
  private: true
  inputs: [data]
  params:
    stype: default/row_sparse/csr | The output's storage type.
    dtype: dtype | The output's dtype.
  dtypes: {output: dtype}
  compose: converted(data, stype, dtype)
  sparse: compose
  shape: same
  grad: {data: dy}
  cases: [{data: [2, 3], stype: csr, dtype: float64}]

- function: "stored_as(data: tensor, stype: string) -> tensor"
  doc: The array in a storage type; itself if it has it, or if that is None.
  body: data if stype is None or data.stype == stype else _converted(data, stype=stype, dtype=data.dtype)

- function: "dense(data: tensor) -> tensor"
  doc: The array in dense storage, for a result that is as large anyway.
  body: stored_as(data, "default")

- name: _fallen_back
  doc: The input. Having no sparse body, it makes a sparse one dense, with the warning.
  private: true
  inputs: [data]
  compose: data
  shape: same
  cases: [{data: [2, 3]}]

- name: _unique
  doc: The distinct keys in ascending order, and each key's place among them.
  private: true
  inputs: [keys]
  outputs: [distinct, places]
  params:
    size: int in 0.. | Every key must be from 0 to size - 1.
    placed: bool = True | If false, the places are left empty.
  dtypes: {keys: int64, distinct: int64, places: int64}
  kernel: ref.unique
  dynamic: true
  shape: "[keys.size], [keys.size * placed]"
  grad: none
  examples:
    - {keys: [3, 1, 3], size: 4, gives: [[1, 3], [1, 0, 1]]}
    - {keys: [70000, 9, 300, 2, 9], size: 100000, gives: [[2, 9, 300, 70000], [3, 1, 2, 0, 1]]}

- name: _search
  doc: The place of each wanted key among the ascending keys, or -1.
  private: true
  inputs: [keys, wanted]
  params:
    verify: bool = False | Refuse keys that do not ascend.
  dtypes: {keys: int64, wanted: int64, output: int64}
  kernel: ref.search
  shape: wanted.shape
  grad: none
  examples: [{keys: [2, 5], wanted: [5, 3, 2, 9], gives: [1, -1, 0, -1]}]

- name: _csr_union
  doc: The indices and the indptr of the elements that either of two csr arrays has, and the place there of each one's values.
  private: true
  inputs: [indptr, indices, other_indptr, other_indices]
  outputs: [columns, starts, places]
  dtypes: {indptr: int64, indices: int64, other_indptr: int64, other_indices: int64, columns: int64, starts: int64, places: int64}
  kernel: ref.csr_union
  dynamic: true
  deduce: {other_indptr: indptr.shape}
  shape: "[indices.size + other_indices.size], indptr.shape, [indices.size + other_indices.size]"
  grad: none
  examples: [{indptr: [0, 2, 2], indices: [1, 4], other_indptr: [0, 1, 2], other_indices: [4, 0], gives: [[1, 4, 0], [0, 2, 3], [0, 1, 1, 2]]}]

- name: _csr_rows
  doc: The row of each value of a csr array.
  private: true
  inputs: [indptr]
  params:
    count: int in 0.. | The number of values.
  dtypes: {indptr: int64, output: int64}
  kernel: ref.csr_rows
  shape: "[count]"
  grad: none
  examples: [{indptr: [0, 2, 2, 3], count: 3, gives: [0, 0, 2]}]

- name: _csr_select
  doc: The places of a csr array's values in some rows and a range of columns, and their indptr.
  private: true
  inputs: [indptr, indices, rows]
  outputs: [places, starts]
  params:
    begin: int | The first column.
    count: int in 0.. | The number of columns.
  dtypes: {indptr: int64, indices: int64, rows: int64, places: int64, starts: int64}
  kernel: ref.csr_select
  dynamic: true
  shape: "[indices.size], [rows.size + 1]"
  grad: none
  examples: [{indptr: [0, 2, 3], indices: [0, 2, 1], rows: [1, 0], begin: 1, count: 2, gives: [[2, 1], [0, 1, 2]]}]

- function: "as_index(keys: tensor) -> tensor"
  doc: Whole rows, as the index of _gather and its like.
  body: view(keys, [1, keys.size, 1])

- function: "clipped_index(indices: tensor, size: int) -> tensor"
  doc: Indices of any dtype and shape as a vector of int64 from 0 to size - 1.
  body: |
    near = clip(cast_to(view(indices, [indices.size]), float64), a_min=0, a_max=size - 1)
    clip(cast_to(near, int64), a_min=0, a_max=size - 1)

- function: "rows_at(table: tensor, rows: tensor) -> tensor"
  doc: Rows of a dense array, or elements of a vector. One outside it takes the nearest.
  body: view(_gather(as_rows(table, 1), as_index(rows), mode="clip"), with_size(table.shape, 0, rows.size))

- function: "rows_or(table: tensor, places: tensor, absent: number) -> tensor"
  doc: The same, with `absent` where the place is -1.
  body: |
    if table.shape[0] == 0:
        return _fill(shape=with_size(table.shape, 0, places.size), dtype=table.dtype, value=absent)
    found = view(cast_to(places >= 0, table.dtype), [places.size] + [1] * (table.ndim - 1))
    rows_at(table, places) if found else absent

- function: "added_rows(values: tensor, rows: tensor, count: int) -> tensor"
  doc: So many rows of zeros, with each row of the values added to one.
  body: view(_scatter_add(as_rows(values, 1), as_index(rows), size=count, mode="clip"), with_size(values.shape, 0, count))

- function: "has_all_rows(data: tensor) -> bool"
  doc: Whether the array is dense, or row_sparse with every row stored.
  body: data.stype == "default" or (data.stype == "row_sparse" and stored_indices(data).size == data.shape[0])

- function: "stored_rows(data: tensor) -> tensor"
  doc: The row of each value of a csr array.
  body: _csr_rows(stored_indptr(data), count=stored_indices(data).size)

- function: "stored_keys(data: tensor) -> tensor"
  doc: The keys of a sparse array.
  body: |
    indices = stored_indices(data)
    stored_rows(data) * data.shape[1] + indices if data.stype == "csr" else indices

- function: "values_at(data: tensor, keys: tensor, stype: string) -> tensor"
  doc: What an array, dense or of this storage type, has under keys of that type.
  body: |
    if has_all_rows(data):
        return rows_at(view(data, [data.size]) if stype == "csr" else dense(data), keys)
    rows_or(stored_values(data), _search(stored_keys(data), keys), 0)

- function: "with_values(data: tensor, values: tensor) -> tensor"
  doc: A sparse array with other values in the same places. Rows may change their shape.
  body: |
    if data.stype == "csr":
        return assembled(values, stored_indices(data), stored_indptr(data), data.shape)
    assembled(values, stored_indices(data), None, with_size(values.shape, 0, data.shape[0]))

- function: "with_all_rows(values: tensor) -> tensor"
  doc: A row_sparse array that stores every row of a dense one, which it takes over.
  body: assembled(values, iota(values.shape[0], int64), None, values.shape)

- function: "starts_of(data: tensor) -> tensor"
  doc: A csr array's indptr, or one that makes a single row of a row_sparse array's indices.
  body: stored_indptr(data) if data.stype == "csr" else iota(2, int64) * stored_indices(data).size

- function: "csr_part(data: tensor, rows: tensor, begin: int, count: int) -> tensor"
  doc: Some rows of a csr array, in any order, and `count` of its columns.
  body: |
    columns = stored_indices(data)
    places, starts = _csr_select(stored_indptr(data), columns, rows, begin=begin, count=count)
    assembled(rows_at(stored_values(data), places), rows_at(columns, places) - begin, starts, [rows.size, count])

- function: "csr_stacked(data: tensors) -> tensor"
  doc: Arrays joined along their rows, if all are csr of one width; or None.
  body: |
    starts, rows, count = [zeros([1], int64)], 0, 0
    for piece in data:
        if piece.stype != "csr" or piece.shape[1] != data[0].shape[1]:
            return None
        starts = appended(starts, slab(stored_indptr(piece), 0, 1, piece.shape[0]) + count)
        rows, count = rows + piece.shape[0], count + stored_indices(piece).size
    values = _join([stored_values(piece) for piece in data], axis=0)
    columns = _join([stored_indices(piece) for piece in data], axis=0)
    assembled(values, columns, _join(starts, axis=0), [rows, data[0].shape[1]])

- function: "sparse_sum(lhs: tensor, rhs: tensor, subtracts: bool) -> tensor"
  doc: The sum or the difference of arrays of one shape; sparse if both are of one storage type.
  body: |
    if lhs.stype != rhs.stype:
        return dense(lhs) - dense(rhs) if subtracts else dense(lhs) + dense(rhs)
    values = _join([stored_values(lhs), cast_to(0 - stored_values(rhs), rhs.dtype) if subtracts else stored_values(rhs)], axis=0)
    indices, starts, places = _csr_union(starts_of(lhs), stored_indices(lhs), starts_of(rhs), stored_indices(rhs))
    assembled(added_rows(values, places, indices.size), indices, starts if lhs.stype == "csr" else None, lhs.shape)

- function: "stretches_to(other: tensor, data: tensor) -> bool"
  doc: Whether the first broadcasts to the shape of the second.
  body: other.ndim <= data.ndim and all(other.shape[-k] in (1, data.shape[-k]) for k in range(1, other.ndim + 1))

- function: "beside_values(other: tensor, data: tensor) -> tensor"
  doc: The elements of an array that stretches to a sparse one, in a shape that broadcasts with its values.
  body: |
    if other.shape == data.shape and other.stype == data.stype:
        return values_at(other, stored_keys(data), data.stype)
    other = view(dense(other), [1] * (data.ndim - other.ndim) + other.shape)
    if data.stype == "row_sparse":
        return other if other.shape[0] == 1 else rows_at(other, stored_indices(data))
    flat = view(other, [other.size])
    if other.size == 1:
        return flat
    rows_at(flat, stored_indices(data) if other.shape[0] == 1 else stored_rows(data) if other.shape[1] == 1 else stored_keys(data))

- function: "scaled(data: tensor, factor: tensor) -> tensor"
  doc: A sparse array times one that stretches to it, where the first has elements.
  body: with_values(data, stored_values(data) * beside_values(factor, data))

- function: "divided(data: tensor, divisor: tensor) -> tensor"
  doc: The same for a quotient.
  body: with_values(data, stored_values(data) / beside_values(divisor, data))

- function: "stored_total(data: tensor, values: tensor, axes: shape) -> tensor"
  doc: The dense sum over some axes, which keep a size of 1, of a sparse array with these wide values.
  body: |
    shape = collapsed(data.shape, axes)
    if data.stype == "row_sparse":
        values = _sum(values, shape=collapsed(values.shape, axes))
        return values if 0 in axes else dense(with_values(data, values))
    if len(axes) != 1:
        return view(_sum(values, shape=[1]), shape) if axes else dense(with_values(data, values))
    precise = values if values.dtype == int64 else cast_to(values, float64)
    view(added_rows(precise, stored_rows(data) if axes[0] else stored_indices(data), prod(shape)), shape)
