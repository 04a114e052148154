# Products of matrices.

- name: dot
  aliases: [_sparse_dot]
  doc: >
    Sums products along the last axis of lhs and the first of rhs. The result has the other axes of
    lhs and then those of rhs, so two matrices give their product and two vectors one number.
  inputs: [lhs, rhs]
  params:
    transpose_a: bool = False | Sum along the first axis of lhs instead.
    transpose_b: bool = False | Sum along the last axis of rhs instead.
    forward_stype: csr/default/row_sparse? = None | The output's storage type. For None, it is row_sparse for a transposed csr lhs, csr for a dense lhs and a csr rhs, and otherwise dense.
  compose: |
    require(lhs.ndim > 0 and rhs.ndim > 0, f"lhs {lhs.shape} and rhs {rhs.shape} each need an axis")
    depth = lhs.shape[0 if transpose_a else -1]
    fits = depth == rhs.shape[-1 if transpose_b else 0]
    require(fits, f"lhs {lhs.shape} and rhs {rhs.shape} differ on the summed axis, with transpose_a={transpose_a}, transpose_b={transpose_b}")
    rows = lhs.shape[1:] if transpose_a else lhs.shape[:-1]
    columns = rhs.shape[:-1] if transpose_b else rhs.shape[1:]
    left = view(lhs, [depth, prod(rows)] if transpose_a else [prod(rows), depth])
    right = view(rhs, [prod(columns), depth] if transpose_b else [depth, prod(columns)])
    product = matrix_product(left, right, transpose_a, transpose_b, forward_stype if lhs.ndim == rhs.ndim == 2 else "default")
    stored_as(view(product, never_scalar(rows + columns)), forward_stype)
  sparse: compose
  examples:
    - {lhs: [1, 2], rhs: [3, 4], gives: [11]}
    - {lhs: [[1, 2], [3, 4]], rhs: [[0, 1], [1, 0]], gives: [[2, 1], [4, 3]]}
  cases:
    - {lhs: [3], rhs: [3]}
    - {lhs: [2, 3], rhs: [3]}
    - {lhs: [3], rhs: [3, 2]}
    - {lhs: [2, 3], rhs: [3, 4]}
    - {lhs: [3, 2], rhs: [3, 4], transpose_a: true}
    - {lhs: [2, 2, 3], rhs: [4, 3], transpose_b: true}
    - {lhs: [2, 3, 2], rhs: [1, 4, 2], transpose_a: true, transpose_b: true}

- name: batch_dot
  aliases: [_npx_batch_dot]
  doc: >
    Multiplies pairs of matrices held in the last two axes. The inputs have one or more axes before
    those, on which they must agree.
  inputs: [lhs, rhs]
  params:
    transpose_a: bool = False | Transpose each matrix of lhs first.
    transpose_b: bool = False | Transpose each matrix of rhs first.
    forward_stype: csr/default/row_sparse? = None | The output's storage type; dense for None.
  compose: |
    require(lhs.ndim >= 3, f"lhs has shape {lhs.shape}, but needs at least 3 axes")
    stored_as(_matmul(lhs, rhs, **params), forward_stype)
  examples: [{lhs: [[[1, 2]], [[3, 4]]], rhs: [[[1], [1]], [[2], [0]]], gives: [[[3]], [[6]]]}]
  cases:
    - {lhs: [2, 2, 3], rhs: [2, 3, 4]}
    - {lhs: [2, 3, 2], rhs: [2, 3, 4], transpose_a: true}
    - {lhs: [2, 1, 2, 3], rhs: [2, 1, 4, 3], transpose_b: true}

- name: khatri_rao
  precision: float32
  doc: >
    The Kronecker product of each column of the matrices. They have one number of columns, and the
    result has the product of their numbers of rows.
  inputs: ["*args"]
  params:
    num_args: int in 1.. = 1 | The number of matrices; counted if left out.
  count: num_args
  compose: |
    product = args[0]
    for factor in args:
        fits = factor.ndim == 2 and factor.shape[1] == product.shape[1]
        require(fits, f"args must be matrices of one width, not {product.shape} and {factor.shape}")
    width = product.shape[1]
    for factor in args[1:]:
        height = product.shape[0]
        product = view(view(product, [height, 1, width]) * factor, [height * factor.shape[0], width])
    product
  examples: [{args: [[[1, 2], [3, 4]], [[1, 0], [2, 5]]], gives: [[1, 0], [2, 10], [3, 0], [6, 20]]}]
  cases: [{args: [[2, 3]]}, {args: [[2, 3], [1, 3], [4, 3]]}]
