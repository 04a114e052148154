# Products of matrices of which one is sparse, and embeddings with sparse weights or gradients.

- name: _csr_matmul
  doc: Multiplies the parts of a csr matrix by a dense one. A value whose column is outside counts as zero.
  private: true
  inputs: [values, indices, indptr, rhs]
  params:
    transpose_b: bool = False | Transpose rhs first.
    columns: int? in 0.. = None | If given, the csr matrix has so many, and is transposed first.
  dtypes: {indices: int64, indptr: int64}
  kernel: ref.csr_matmul
  shape: |
    fits = values.size == indices.size and indptr.size > 0 and rhs.ndim == 2
    fits = fits and (columns is None or (not transpose_b and rhs.shape[0] == indptr.size - 1))
    require(fits, f"parts of shapes {values.shape}, {indices.shape} and {indptr.shape} cannot multiply {rhs.shape}")
    [indptr.size - 1 if columns is None else columns, rhs.shape[0 if transpose_b else 1]]
  grad: none
  checks: {gradient: Parts are not differentiated.}
  examples:
    - {values: [2, 3], indices: [1, 0], indptr: [0, 1, 2], rhs: [[1, 2], [3, 4]], gives: [[6, 8], [3, 6]]}
    - {values: [2, 3], indices: [1, 0], indptr: [0, 1, 2], rhs: [[1], [3]], columns: 3, gives: [[9], [2], [0]]}

- function: "csr_times(lhs: tensor, rhs: tensor, transpose_b: bool) -> tensor"
  doc: A csr matrix times a dense or row_sparse one, as a dense one.
  body: |
    columns = stored_indices(lhs)
    if not has_all_rows(rhs) and not transpose_b:
        columns, rhs = _search(stored_indices(rhs), columns), stored_values(rhs)
    rhs = dense(rhs)
    if transpose_b and columns.size > rhs.shape[1]:  # columns are read often enough to gather them
        rhs, transpose_b = permute(rhs, [1, 0]), False
    _csr_matmul(stored_values(lhs), columns, stored_indptr(lhs), rhs, transpose_b=transpose_b)

- function: "csr_transposed_times(lhs: tensor, rhs: tensor, sparsely: bool) -> tensor"
  doc: A transposed csr matrix times a dense one, as a row_sparse or a dense one.
  body: |
    columns = stored_indices(lhs)
    if not sparsely or lhs.shape[1] <= columns.size // max(rhs.shape[1], 1):  # the dense result is small
        values = _csr_matmul(stored_values(lhs), columns, stored_indptr(lhs), rhs, columns=lhs.shape[1])
        if not sparsely:
            return values
        rows = _unique(columns, size=lhs.shape[1], placed=False)[0]
        values = rows_at(values, rows)
    else:
        rows, places = _unique(columns, size=lhs.shape[1])
        values = _csr_matmul(stored_values(lhs), places, stored_indptr(lhs), rhs, columns=rows.size)
    assembled(values, rows, None, [lhs.shape[1], rhs.shape[1]])

- function: "flipped_rows(data: tensor) -> tensor"
  doc: The transpose of a row_sparse matrix, as a csr one.
  body: |
    columns, height = stored_indices(data), data.shape[1]
    values = view(permute(stored_values(data), [1, 0]), [height * columns.size])
    repeated = view(expand(view(columns, [1, columns.size]), [height, columns.size]), values.shape)
    assembled(values, repeated, iota(height + 1, int64) * columns.size, [height, data.shape[0]])

- function: "times_row_sparse(lhs: tensor, rhs: tensor, transpose_a: bool, transpose_b: bool) -> tensor"
  doc: A dense matrix times a dense or row_sparse one, as a dense one.
  body: |
    if has_all_rows(rhs):
        return _matmul(lhs, dense(rhs), transpose_a=transpose_a, transpose_b=transpose_b)
    rows, values = stored_indices(rhs), stored_values(rhs)
    if not transpose_b:
        return _matmul(take(lhs, rows, axis=0 if transpose_a else 1), values, transpose_a=transpose_a)
    product = _matmul(lhs, values, transpose_a=transpose_a, transpose_b=True)
    spread = _scatter_add(view(product, product.shape + [1]), as_index(rows), size=rhs.shape[0])
    view(spread, spread.shape[:2])

- name: _sparse_matmul
  doc: Multiplies a csr matrix by a dense or row_sparse one, or a dense matrix by any.
  private: true
  inputs: [lhs, rhs]
  params:
    transpose_a: bool = False | Transpose lhs first.
    transpose_b: bool = False | Transpose rhs first.
    stype: default/row_sparse/csr = default | The output's storage type.
  compose: |
    fits = lhs.ndim == rhs.ndim == 2 and lhs.shape[1 - transpose_a] == rhs.shape[transpose_b]
    require(fits, f"matrices of shapes {lhs.shape} and {rhs.shape} cannot be multiplied")
    if lhs.stype == "csr" and transpose_a:
        right = permute(dense(rhs), [1, 0]) if transpose_b else dense(rhs)
        product = csr_transposed_times(lhs, right, stype == "row_sparse")
    elif lhs.stype == "csr":
        product = csr_times(lhs, rhs, transpose_b)
    elif rhs.stype == "csr":  # the transpose of the product of the transposes
        left = lhs if transpose_a else permute(lhs, [1, 0])
        product = csr_times(rhs, left, False) if transpose_b else csr_transposed_times(rhs, left, stype == "csr")
        product = permute(product, [1, 0]) if product.stype == "default" else flipped_rows(product)
    else:
        product = times_row_sparse(lhs, rhs, transpose_a, transpose_b)
    stored_as(product, stype)
  sparse: compose
  grad:
    let: dy = dense(dy)
    lhs: |
      if transpose_a:
          dot(rhs, dy, transpose_a=transpose_b, transpose_b=True, forward_stype="default")
      else:
          dot(dy, rhs, transpose_b=not transpose_b, forward_stype="default")
    rhs: |
      if transpose_b:
          dot(dy, lhs, transpose_a=True, transpose_b=transpose_a)
      else:
          dot(lhs, dy, transpose_a=not transpose_a)
  cases: [{lhs: [2, 3], rhs: [4, 3], transpose_b: true}, {lhs: [3, 2], rhs: [3, 4], transpose_a: true}]

- function: "matrix_product(lhs: tensor, rhs: tensor, transpose_a: bool, transpose_b: bool, stype: string) -> tensor"
  doc: The product of two matrices of any storage types. For None, the output's follows from theirs.
  body: |
    if lhs.stype == "default" and rhs.stype == "default":
        return stored_as(_matmul(lhs, rhs, transpose_a=transpose_a, transpose_b=transpose_b), stype)
    if stype is None:
        by_rows = lhs.stype == "csr" and rhs.stype != "csr" and transpose_a and not transpose_b
        by_columns = lhs.stype == "default" and rhs.stype == "csr" and not transpose_a
        stype = "row_sparse" if by_rows else "csr" if by_columns else "default"
    if lhs.stype == "row_sparse":
        lhs = _fallen_back(lhs)
    if lhs.stype == "csr" and rhs.stype == "csr":
        rhs = _fallen_back(rhs)
    _sparse_matmul(lhs, rhs, transpose_a=transpose_a, transpose_b=transpose_b, stype=stype)

- name: _take_rows
  doc: Rows of a dense or row_sparse array, at a vector of indices that lie inside it.
  private: true
  inputs: [data, rows]
  params:
    sparse_grad: bool = True | Give the data a row_sparse gradient.
  dtypes: {rows: int64}
  compose: |
    require(data.ndim > 0 and rows.ndim == 1, f"an array of shape {data.shape} has no rows at indices of shape {rows.shape}")
    values_at(_fallen_back(data) if data.stype == "csr" else data, rows, "row_sparse")
  sparse: compose
  grad:
    data: _sum_rows(dy, rows, size=data.shape[0]) if sparse_grad else added_rows(dense(dy), rows, data.shape[0])
  domain: &inside {rows: {whole: [0, 3]}}
  cases: [{data: [4, 2], rows: [5]}, {data: [4, 2], rows: [3], sparse_grad: false}]

- name: _sum_rows
  doc: A row_sparse array to whose rows, at a vector of indices, those of the input are added.
  private: true
  inputs: [data, rows]
  params:
    size: int in 0.. | The output's number of rows.
  dtypes: {rows: int64}
  compose: |
    require(data.ndim > 0, "data needs an axis")
    distinct, places = _unique(rows, size=size)
    assembled(added_rows(dense(data), places, distinct.size), distinct, None, with_size(data.shape, 0, size))
  sparse: compose
  grad: {data: "_take_rows(dy, rows)"}
  domain: *inside
  cases: [{data: [5, 2], rows: [5], size: 4}]
