# Linear algebra on matrices held in the last two axes; the axes before those are a batch. A matrix
# that cannot be factored is found by the kernel, so the error is raised when the result is read.

- defaults: {precision: float32}

- function: "matrices(shape: shape) -> shape"
  doc: Returns `shape` if it has axes for rows and columns.
  body: |
    require(len(shape) >= 2, f"LinAlgError: an array of shape {shape} holds no matrices: it needs at least 2 axes")
    shape

- function: "square_matrices(shape: shape) -> shape"
  doc: Returns `shape` if it is that of square matrices.
  body: |
    require(len(shape) >= 2 and shape[-1] == shape[-2], f"LinAlgError: A must hold square matrices, but has shape {shape}")
    shape

- function: "triangular_operand(triangle: shape, other: shape, rightside: bool) -> shape"
  doc: Returns `other` if its matrices can be multiplied by those of `triangle`, on the given side.
  body: |
    fits = square_matrices(triangle)[:-2] == matrices(other)[:-2] and triangle[-1] == other[rightside - 2]
    require(fits, f"A of shape {triangle} does not fit B of shape {other} with rightside={rightside}")
    other

- function: "transposed(data: tensor) -> tensor"
  doc: Each matrix with its rows as columns.
  body: permute(data, swapped_axes(data.ndim, -2, -1))

- function: "scaled_by(data: tensor, factor: float) -> tensor"
  doc: The array times a number; itself if that is 1.
  body: data if factor == 1 else data * factor

- function: "for_each_matrix(values: tensor, shape: shape) -> tensor"
  doc: One number for each matrix of an array of `shape`, ready to broadcast over it.
  body: view(values, [*shape[:-2], 1, 1])

- function: "diagonal_numbers(size: int) -> tensor"
  doc: A square int32 matrix of each element's column minus its row.
  body: iota(size, int32) - view(iota(size, int32), [size, 1])

- function: "identity_matrix(size: int, dtype: dtype) -> tensor"
  doc: A square matrix with ones on its diagonal.
  body: on_diagonal(ones([size], dtype), size, size, 0)

- function: "triangle_or(data: tensor, lower: bool, other: tensor) -> tensor"
  doc: One triangle of square matrices, with the diagonal, and `other` in the rest.
  body: |
    numbers = diagonal_numbers(data.shape[-1])
    data if cast_to(numbers <= 0 if lower else numbers >= 0, data.dtype) else other

- function: "triangle_of(data: tensor, lower: bool) -> tensor"
  doc: One triangle of square matrices, with the diagonal, and zeros in the rest.
  body: triangle_or(data, lower, zeros([1], data.dtype))

- function: "mirrored_lower(data: tensor) -> tensor"
  doc: The symmetric matrices that have the input's lower triangles.
  body: triangle_or(data, True, transposed(data))

- function: "moved_axis(ndim: int, source: int, target: int) -> shape"
  doc: The order of axes in which one has moved and the others keep their order.
  body: with_axis([k for k in range(ndim) if k != source], target, source)

- function: "rows_axis(axis: int, ndim: int) -> int"
  doc: The axis of the rows, which is any but the last.
  body: |
    rows = axis_in(axis, ndim)
    require(rows < ndim - 1, f"axis {axis} cannot hold the rows: it is the last of {ndim}, which holds the columns")
    rows

- function: "triangle_positions(size: int, offset: int, lower: bool) -> tensor"
  doc: The index, for `_gather`, of a triangle's elements in a flattened square matrix.
  body: |
    side = size - abs(offset)
    lower = offset < 0 or (offset == 0 and lower)
    count = side * (side + 1) // 2
    order = iota(count, float64)
    line = floor((sqrt(8 * order + 1) - 1) / 2)
    far, near = line + abs(offset), order - line * (line + 1) / 2
    view(cast_to(far * size + near if lower else near * size + far, int64), [1, count, 1])

- name: _linalg_gemm2
  aliases: [linalg_gemm2]
  doc: Gives alpha A B for each pair of matrices.
  inputs: [A, B]
  params:
    transpose_a: &transpose_a bool = False | Transpose each matrix of A first.
    transpose_b: &transpose_b bool = False | Transpose each matrix of B first.
    alpha: &alpha float = 1 | Multiplies the product.
    axis: &axis int = -2 | The axis of the rows, in the inputs and the output. The columns are the last.
  accepts: floats
  compose: |
    ndim = len(matrices(A.shape))
    require(B.ndim == ndim, f"A of shape {A.shape} and B of shape {B.shape} must have as many axes")
    rows = rows_axis(axis, ndim)
    order = moved_axis(ndim, rows, ndim - 2)
    product = _matmul(permute(A, order), permute(B, order), **params)
    permute(scaled_by(product, alpha), moved_axis(ndim, ndim - 2, rows))
  examples: [{A: [[1, 2]], B: [[3], [4]], alpha: 2, gives: [[22]]}]
  cases:
    - {A: [2, 3], B: [3, 4]}
    - {A: [2, 3, 2], B: [2, 4, 3], transpose_a: true, transpose_b: true, alpha: -0.5}
    - {A: [2, 3, 2, 4], B: [4, 3, 2, 5], axis: 0}

- name: _linalg_gemm
  aliases: [linalg_gemm]
  doc: Gives alpha A B + beta C for each three matrices.
  inputs: [A, B, C]
  params:
    transpose_a: *transpose_a
    transpose_b: *transpose_b
    alpha: *alpha
    beta: float = 1 | Multiplies C. If it is zero, the elements of C are not read.
    axis: *axis
  accepts: floats
  deduce:
    C: |
      require(A.ndim == B.ndim, f"A of shape {A.shape} and B of shape {B.shape} must have as many axes")
      rows = rows_axis(axis, A.ndim)
      [*with_size(A.shape, rows, A.shape[-1 if transpose_a else rows])[:-1], B.shape[rows if transpose_b else -1]]
  compose: |
    product = _linalg_gemm2(A, B, **params)
    _constant_of(product, C) if beta == 0 else product + scaled_by(C, beta)
  examples: [{A: [[1, 2]], B: [[3], [4]], C: [[5]], beta: -2, gives: [[1]]}]
  cases:
    - {A: [2, 3], B: [3, 4], C: [2, 4], beta: 0}
    - {A: [2, 3, 2], B: [2, 4, 3], C: [2, 2, 4], transpose_a: true, transpose_b: true, alpha: -0.5, beta: 3}
    - {A: [2, 3, 4], B: [4, 3, 5], C: [2, 3, 5], axis: -3}

- name: _linalg_syrk
  aliases: [linalg_syrk]
  doc: Gives alpha times the product of each matrix and its transpose.
  inputs: [A]
  names_input: true
  params:
    transpose: bool = False | Put the transpose on the left of the product, not on the right.
    alpha: *alpha
  accepts: floats
  compose: scaled_by(_matmul(A, A, transpose_a=transpose, transpose_b=not transpose), alpha)
  examples: [{A: [[1, 2]], transpose: true, gives: [[1, 2], [2, 4]]}]
  cases: [{A: [2, 3]}, {A: [2, 4, 3], transpose: true, alpha: 1.5}]

- name: _linalg_trmm
  aliases: [linalg_trmm]
  doc: Gives alpha A B, where A is triangular. The other triangle of A is not read.
  inputs: [A, B]
  params: &triangular
    transpose: bool = False | Transpose each matrix of A first.
    rightside: bool = False | Put A on the right of the product.
    lower: &lower bool = True | Use the lower triangle, not the upper one.
    alpha: float = 1 | Multiplies B.
  accepts: floats
  shape: triangular_operand(A.shape, B.shape, rightside)
  compose: |
    triangular_operand(A.shape, B.shape, rightside)
    factor = scaled_by(triangle_of(A, lower), alpha)
    _matmul(B, factor, transpose_b=transpose) if rightside else _matmul(factor, B, transpose_a=transpose)
  domain: {A: [1, 2]}
  examples: [{A: [[1, 9], [2, 3]], B: [[1], [1]], gives: [[1], [5]]}]
  cases: &triangular_cases
    - {A: [3, 3], B: [3, 2]}
    - {A: [2, 3, 3], B: [2, 3, 4], transpose: true, alpha: -2}
    - {A: [2, 3, 3], B: [2, 2, 3], rightside: true, lower: false, alpha: 0.5}
    - {A: [3, 3], B: [4, 3], rightside: true, transpose: true}
    - {A: [3, 3], B: [3, 1], lower: false, transpose: true}

- name: _linalg_trsm
  aliases: [linalg_trsm]
  doc: >
    Solves A X = alpha B, where A is triangular. The other triangle of A is not read, and a zero on
    its diagonal is an error.
  inputs: [A, B]
  params: *triangular
  accepts: floats
  kernel: ref.triangular_solve
  fast: [blas.triangular_solve]
  shape: triangular_operand(A.shape, B.shape, rightside)
  grad:
    let: solved = _linalg_trsm(A, dy, transpose=not transpose, rightside=rightside, lower=lower)
    A: |
      left, right = solved, output
      if transpose != rightside:
          left, right = output, solved
      -triangle_of(_matmul(left, right, transpose_a=rightside, transpose_b=not rightside), lower)
    B: scaled_by(solved, alpha)
  domain: {A: [1, 2]}
  examples: [{A: [[1, 0], [2, 3]], B: [[1], [5]], gives: [[1], [1]]}]
  cases: *triangular_cases

- name: _cholesky
  doc: The lower Cholesky factor, from the lower triangle. The gradient is that among symmetric matrices.
  private: true
  inputs: [A]
  accepts: floats
  kernel: ref.cholesky
  fast: [blas.cholesky]
  shape: square_matrices(A.shape)
  grad:
    A: |
      middle = mirrored_lower(_matmul(output, dy, transpose_a=True))
      _linalg_trsm(output, _linalg_trsm(output, middle, transpose=True), rightside=True, alpha=0.5)
  examples: [{A: [[4, 2], [2, 10]], gives: [[2, 0], [1, 3]]}]

- name: _linalg_potrf
  aliases: [linalg_potrf]
  doc: >
    The Cholesky factor of each symmetric matrix: the lower triangular L for which A is L times its
    transpose. A matrix that is not positive definite is an error. The gradient is symmetric.
  inputs: [A]
  names_input: true
  params:
    lower: bool = True | Read the lower triangle and give L; otherwise read the upper one and give the transpose of L.
  accepts: floats
  shape: same
  compose: |
    square_matrices(A.shape)
    _cholesky(A) if lower else transposed(_cholesky(transposed(A)))
  checks: &unlisted_lower {signature: MXNet 1.9.1 takes `lower` but does not list it.}
  examples: [{A: [[4, 2], [2, 10]], gives: [[2, 0], [1, 3]]}]
  cases:
    - A: &definite {values: [[[5, 1, -2], [1, 4, 0.5], [-2, 0.5, 7]], [[2, -1, 0.25], [-1, 3, 1], [0.25, 1, 6]]]}
    - {A: *definite, lower: false}

- name: _linalg_potri
  aliases: [linalg_potri]
  doc: The inverse of each matrix, given its Cholesky factor as from `linalg.potrf`.
  inputs: [A]
  names_input: true
  params: {lower: *lower}
  accepts: floats
  shape: same
  compose: |
    identity = expand(identity_matrix(square_matrices(A.shape)[-1], A.dtype), A.shape)
    _linalg_syrk(_linalg_trsm(A, identity, lower=lower), transpose=lower)
  checks: *unlisted_lower
  domain: {A: [1, 2]}
  examples: [{A: [[1, 0], [2, 1]], gives: [[5, -2], [-2, 1]]}]
  cases: [{A: [3, 3]}, {A: [2, 3, 3], lower: false}]

- name: _linalg_gelqf
  aliases: [linalg_gelqf]
  doc: >
    Factors each matrix as L Q, and gives Q, whose rows are orthonormal, and the lower triangular L.
    A has no more rows than columns. The gradient needs its rows to be independent.
  inputs: [A]
  names_input: true
  outputs: [output0, output1]
  accepts: floats
  kernel: ref.lq
  fast: [blas.lq]
  shape: |
    require(matrices(A.shape)[-2] <= A.shape[-1], f"A of shape {A.shape} has more rows than columns")
    A.shape, [*A.shape[:-1], A.shape[-2]]
  grad:
    A: |
      middle = _matmul(output1, d_output1, transpose_a=True) - _matmul(dy, output0, transpose_b=True)
      _linalg_trsm(output1, dy + _matmul(mirrored_lower(middle), output0), transpose=True)
  examples: [{A: [[3, 4]], gives: [[[-0.6, -0.8]], [[-5]]]}]
  cases: [{A: [2, 2]}, {A: [2, 3, 5]}]

- name: _linalg_syevd
  doc: >
    The eigenvectors of each symmetric matrix, as rows, and their eigenvalues in ascending order.
    Only the lower triangle is read. The first of a vector's largest elements is positive. The
    gradient is symmetric, and leaves out the turning of vectors that have equal eigenvalues.
  inputs: [A]
  names_input: true
  outputs: [output0, output1]
  accepts: floats
  kernel: ref.symmetric_eigen
  fast: [blas.symmetric_eigen]
  shape: square_matrices(A.shape), A.shape[:-1]
  grad:
    A: |
      middle = _linalg_makediag(d_output1)
      if d_output0 is not None:
          turns = _matmul(d_output0, output0, transpose_b=True)
          gaps = view(output1, [*output1.shape, 1]) - view(output1, with_size(A.shape, A.ndim - 2, 1))
          middle = middle + (turns - transposed(turns)) * (gaps != 0) / (2 * gaps + (gaps == 0))
      _matmul(output0, _matmul(middle, output0), transpose_a=True)
  examples: [{A: [[41, 12], [12, 34]], gives: [[[-0.6, 0.8], [0.8, 0.6]], [25, 50]]}]
  cases: [{A: *definite}]

- name: _linalg_inverse
  aliases: [linalg_inverse, _npi_inv]
  doc: The inverse of each matrix. A singular one is an error.
  inputs: [A]
  names_input: true
  accepts: floats
  kernel: ref.inverse
  fast: [blas.inverse]
  shape: square_matrices(A.shape)
  grad: {A: "-_matmul(output, _matmul(dy, output, transpose_b=True), transpose_a=True)"}
  examples: [{A: [[1, 2], [3, 4]], gives: [[-2, 1], [1.5, -0.5]]}]
  cases: &square_cases [{A: [3, 3]}, {A: [2, 1, 4, 4]}]

- name: _cofactors
  doc: The matrices of cofactors, which singular matrices have too. Its own gradient needs an inverse.
  private: true
  inputs: [A]
  accepts: floats
  kernel: ref.cofactors
  fast: [blas.cofactors]
  shape: square_matrices(A.shape)
  grad:
    A: |
      inverse = transposed(_linalg_inverse(A))
      total = _sum(dy * output, shape=[*A.shape[:-2], 1, 1])
      total * inverse - _matmul(inverse, _matmul(dy, output, transpose_a=True))
  examples: [{A: [[1, 2], [3, 4]], gives: [[4, -3], [-2, 1]]}]
  cases: *square_cases

- name: _linalg_det
  aliases: [linalg_det, _npi_det]
  doc: The determinant of each matrix.
  inputs: [A]
  names_input: true
  outputs: [output0]
  accepts: floats
  kernel: ref.determinant
  fast: [blas.determinant]
  shape: or_one(square_matrices(A.shape)[:-2])
  grad: {A: "for_each_matrix(dy, A.shape) * _cofactors(A)"}
  examples: [{A: [[1, 2], [3, 4]], gives: [-2]}]
  cases: *square_cases

- name: _linalg_slogdet
  aliases: [linalg_slogdet, _npi_slogdet]
  doc: >
    The sign of each matrix's determinant, and the logarithm of its absolute value. A singular
    matrix gives 0 and minus infinity, and gets no gradient.
  inputs: [A]
  names_input: true
  outputs: [output0, output1]
  accepts: floats
  kernel: ref.determinant
  fast: [blas.determinant]
  shape: or_one(square_matrices(A.shape)[:-2])
  grad:
    A: |
      regular = for_each_matrix(output0 != 0, A.shape)
      inverse = _linalg_inverse(A if regular else identity_matrix(A.shape[-1], A.dtype))
      for_each_matrix(d_output1, A.shape) * regular * transposed(inverse)
  examples: [{A: [[1, 2], [3, 4]], gives: [[-1], [0.693147]]}]
  cases: *square_cases

- name: _linalg_sumlogdiag
  aliases: [linalg_sumlogdiag]
  doc: The sum of the logarithms of the diagonal of each square matrix.
  inputs: [A]
  names_input: true
  accepts: floats
  compose: |
    logarithms = log(_linalg_extractdiag(A))
    view(_sum(logarithms, shape=[*A.shape[:-2], 1]), never_scalar(A.shape[:-2]))
  domain: {A: [0.5, 3]}
  examples: [{A: [[1, 7], [7, 2]], gives: [0.693147]}]
  cases: *square_cases

- name: _linalg_extractdiag
  aliases: [linalg_extractdiag]
  doc: One diagonal of each square matrix.
  inputs: [A]
  names_input: true
  params: &diagonal
    offset: int = 0 | The diagonal. Those above the main one are positive.
  accepts: floats
  compose: |
    square_matrices(A.shape)
    diag(A, k=offset, axis1=-2, axis2=-1)
  examples: [{A: [[1, 2], [3, 4]], offset: 1, gives: [2]}]
  cases: [{A: [3, 3]}, {A: [2, 4, 4], offset: -2}]

- name: _linalg_makediag
  aliases: [linalg_makediag]
  doc: Square matrices with the lines of the last axis on one diagonal, and zeros elsewhere.
  inputs: [A]
  names_input: true
  params: *diagonal
  accepts: floats
  compose: |
    require(A.ndim > 0, "A needs at least one axis")
    count, size = prod(A.shape[:-1]), A.shape[-1] + abs(offset)
    lines, first = view(A, [count, A.shape[-1]]), max(offset, -offset * size)
    flat = _window_put(zeros([count, size * size], A.dtype), lines, begin=[0, first], step=[1, size + 1])
    view(flat, [*A.shape[:-1], size, size])
  examples: [{A: [1, 2], gives: [[1, 0], [0, 2]]}]
  cases: [{A: [3], offset: 1}, {A: [2, 3], offset: -2}]

- name: _linalg_extracttrian
  aliases: [linalg_extracttrian]
  doc: The elements of a triangle of each square matrix. A lower one is read by rows, and an upper one by columns.
  inputs: [A]
  names_input: true
  params: &triangle
    offset: int = 0 | The diagonal that is the triangle's long side. A positive one bounds an upper triangle, and a negative one a lower.
    lower: bool = True | If offset is 0, use the lower triangle, not the upper one.
  accepts: floats
  compose: |
    size = square_matrices(A.shape)[-1]
    require(abs(offset) < size or offset == 0, f"a matrix of {size} by {size} has no diagonal at offset {offset}")
    positions = triangle_positions(size, offset, lower)
    view(_gather(view(A, [prod(A.shape[:-2]), size * size, 1]), positions), [*A.shape[:-2], positions.size])
  examples: [{A: [[1, 2], [3, 4]], gives: [1, 3, 4]}]
  cases: [{A: [4, 4], lower: false}, {A: [2, 4, 4], offset: 1}, {A: [2, 5, 5], offset: -2, lower: false}]

- name: _linalg_maketrian
  aliases: [linalg_maketrian]
  doc: Square matrices with the lines of the last axis in a triangle, in the order of `linalg.extracttrian`, and zeros elsewhere.
  inputs: [A]
  names_input: true
  params: *triangle
  accepts: floats
  compose: |
    require(A.ndim > 0, "A needs at least one axis")
    count = A.shape[-1]
    side = int(sqrt(2.0 * count))
    require(side * (side + 1) == 2 * count, f"the {count} elements on the last axis of A do not fill a triangle")
    size = side + abs(offset)
    flat = _scatter_add(view(A, [prod(A.shape[:-1]), count, 1]), triangle_positions(size, offset, lower), size=size * size)
    view(flat, [*A.shape[:-1], size, size])
  examples: [{A: [1, 2, 3], gives: [[1, 0], [2, 3]]}]
  cases: [{A: [10], lower: false}, {A: [2, 6], offset: 1}, {A: [2, 3], offset: -2, lower: false}]
