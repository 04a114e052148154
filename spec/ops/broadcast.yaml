# Functions of two arrays' elements. Each entry broadcasts; its variants take two arrays of one
# shape, or an array and a number.

- name: broadcast_add
  aliases: [_sparse_broadcast_add, _sparse_broadcast_plus, broadcast_plus]
  doc: The sum of lhs and rhs.
  quantized: {op: _contrib_quantized_elemwise_add, inputs: [lhs, rhs], gives: sums}
  inputs: [lhs, rhs]
  map: lhs + rhs
  shape: broadcast
  grad: {lhs: dy, rhs: dy}
  sparse: dense(lhs) + dense(rhs) if "default" in (lhs.stype, rhs.stype) else None
  sparse_variants: {same_shape: "sparse_sum(lhs, rhs, False)", scalar: keeps_zeros}
  variants:
    same_shape: [elemwise_add, _sparse_elemwise_add, _add, _plus, _Plus]
    scalar: [_plus_scalar, _PlusScalar]
  examples: [{lhs: [1, 2], rhs: [10], gives: [11, 12]}]

- name: broadcast_sub
  aliases: [_sparse_broadcast_sub, _sparse_broadcast_minus, broadcast_minus]
  doc: The difference lhs - rhs.
  inputs: [lhs, rhs]
  map: lhs - rhs
  shape: broadcast
  grad: {lhs: dy, rhs: -dy}
  sparse: dense(lhs) - dense(rhs) if "default" in (lhs.stype, rhs.stype) else None
  sparse_variants: {same_shape: "sparse_sum(lhs, rhs, True)", scalar: keeps_zeros}
  variants:
    same_shape: [elemwise_sub, _sparse_elemwise_sub, _sub, _minus, _Minus]
    scalar: [_minus_scalar, _MinusScalar]
    reversed: [_rminus_scalar, _RMinusScalar]
  examples: [{lhs: [1, 2], rhs: [10], gives: [-9, -8]}]

- name: broadcast_mul
  aliases: [_sparse_broadcast_mul]
  doc: The product of lhs and rhs.
  quantized: {op: _contrib_quantized_elemwise_mul, inputs: [lhs, rhs], gives: sums}
  inputs: [lhs, rhs]
  map: lhs * rhs
  shape: broadcast
  grad: {lhs: dy * rhs, rhs: dy * lhs}
  sparse: scaled(lhs, rhs) if lhs.stype == "csr" and rhs.stype == "default" and stretches_to(rhs, lhs) else None
  sparse_variants:
    same_shape: scaled(rhs, lhs) if lhs.stype == "default" else scaled(lhs, rhs) if rhs.stype in ("default", lhs.stype) else None
    scalar: keeps_zeros
  variants:
    same_shape: [elemwise_mul, _sparse_elemwise_mul, _mul, _Mul]
    scalar: [_mul_scalar, _MulScalar]
  examples: [{lhs: [1, 2], rhs: [10], gives: [10, 20]}]

- name: broadcast_div
  aliases: [_sparse_broadcast_div]
  doc: The quotient lhs / rhs. Integers are truncated, and give 0 where rhs is 0.
  inputs: [lhs, rhs]
  map: lhs / rhs
  shape: broadcast
  grad: {lhs: dy / rhs, rhs: -dy * output / rhs}
  sparse: divided(lhs, rhs) if lhs.stype == "csr" and rhs.stype == "default" and stretches_to(rhs, lhs) else None
  sparse_variants: {scalar: keeps_zeros}
  variants:
    same_shape: [elemwise_div, _sparse_elemwise_div, _div, _Div]
    scalar: [_div_scalar, _DivScalar]
    reversed: [_rdiv_scalar, _RDivScalar]
  domain: {rhs: [0.5, 3]}
  examples: [{lhs: [1, 2], rhs: [4], gives: [0.25, 0.5]}]

- name: broadcast_mod
  doc: The remainder of lhs / rhs, with the sign of rhs; 0 where rhs is 0. That of integers has a zero gradient.
  inputs: [lhs, rhs]
  map: lhs % rhs
  shape: broadcast
  grad:
    lhs: dy * 0 if wide(dy.dtype) == int64 else dy
    rhs: dy * 0 if wide(dy.dtype) == int64 else -dy * floor(lhs / rhs)
  variants:
    same_shape: [_mod, _Mod]
    scalar: [_mod_scalar, _ModScalar]
    reversed: [_rmod_scalar, _RModScalar]
  domain: {rhs: [0.5, 3]}
  examples: [{lhs: [7, -7, 7], rhs: [3, 3, 0], gives: [1, 2, 0]}]

- name: broadcast_power
  precision: float32
  doc: The power lhs ** rhs.
  inputs: [lhs, rhs]
  map: lhs ** rhs
  shape: broadcast
  grad: {lhs: dy * rhs * lhs ** (rhs - 1), rhs: dy * output * log(lhs)}
  variants:
    same_shape: [_power, _Power]
    scalar: [_power_scalar, _PowerScalar]
    reversed: [_rpower_scalar, _RPowerScalar]
  domain: {lhs: [0.5, 3]}
  examples: [{lhs: [2, 3], rhs: [3], gives: [8, 27]}]

- name: broadcast_maximum
  doc: The larger of lhs and rhs, or NaN if either is.
  inputs: [lhs, rhs]
  map: lhs if lhs > rhs or lhs != lhs else rhs
  shape: broadcast
  grad: {lhs: dy if lhs >= rhs else 0, rhs: dy if lhs < rhs else 0}
  sparse_variants: {same_shape: "stored_as(broadcast_maximum(_fallen_back(lhs), rhs), lhs.stype) if lhs.stype == rhs.stype else None"}
  variants:
    same_shape: [_maximum, _Maximum]
    scalar: [_maximum_scalar, _MaximumScalar]
  examples: [{lhs: [1, 3], rhs: [2], gives: [2, 3]}]

- name: broadcast_minimum
  doc: The smaller of lhs and rhs, or NaN if either is.
  inputs: [lhs, rhs]
  map: lhs if lhs < rhs or lhs != lhs else rhs
  shape: broadcast
  grad: {lhs: dy if lhs <= rhs else 0, rhs: dy if lhs > rhs else 0}
  sparse_variants: {same_shape: "stored_as(broadcast_minimum(_fallen_back(lhs), rhs), lhs.stype) if lhs.stype == rhs.stype else None"}
  variants:
    same_shape: [_minimum, _Minimum]
    scalar: [_minimum_scalar, _MinimumScalar]
  examples: [{lhs: [1, 3], rhs: [2], gives: [1, 2]}]

- name: broadcast_hypot
  precision: float32
  doc: The hypotenuse of a right triangle with the sides lhs and rhs.
  inputs: [lhs, rhs]
  map: hypot(lhs, rhs)
  shape: broadcast
  grad: {lhs: dy * lhs / output, rhs: dy * rhs / output}
  sparse_variants: {same_shape: "stored_as(broadcast_hypot(_fallen_back(lhs), rhs), lhs.stype) if lhs.stype == rhs.stype else None"}
  variants:
    same_shape: [_hypot, _Hypot]
    scalar: [_hypot_scalar, _HypotScalar]
  domain: {rhs: [0.5, 3]}
  examples: [{lhs: [3, 0], rhs: [4], gives: [5, 4]}]

- name: broadcast_equal
  doc: 1 where lhs equals rhs, and 0 elsewhere, in the inputs' dtype.
  inputs: [lhs, rhs]
  map: lhs == rhs
  shape: broadcast
  grad: none
  sparse_variants: {scalar: keeps_zeros}
  variants:
    same_shape: [_equal, _Equal]
    scalar: [_equal_scalar, _EqualScalar]
  domain: &few {lhs: {whole: [-1, 1]}, rhs: {whole: [-1, 1]}}
  examples: [{lhs: [1, 2, 3], rhs: [2], gives: [0, 1, 0]}]

- name: broadcast_not_equal
  doc: 1 where lhs differs from rhs, and 0 elsewhere, in the inputs' dtype.
  inputs: [lhs, rhs]
  map: lhs != rhs
  shape: broadcast
  grad: none
  sparse_variants: {scalar: keeps_zeros}
  variants:
    same_shape: [_not_equal, _Not_Equal]
    scalar: [_not_equal_scalar, _NotEqualScalar]
  domain: *few
  examples: [{lhs: [1, 2, 3], rhs: [2], gives: [1, 0, 1]}]

- name: broadcast_greater
  doc: 1 where lhs is above rhs, and 0 elsewhere, in the inputs' dtype.
  inputs: [lhs, rhs]
  map: lhs > rhs
  shape: broadcast
  grad: none
  sparse_variants: {scalar: keeps_zeros}
  variants:
    same_shape: [_greater, _Greater]
    scalar: [_greater_scalar, _GreaterScalar]
  domain: *few
  examples: [{lhs: [1, 2, 3], rhs: [2], gives: [0, 0, 1]}]

- name: broadcast_greater_equal
  doc: 1 where lhs is at least rhs, and 0 elsewhere, in the inputs' dtype.
  inputs: [lhs, rhs]
  map: lhs >= rhs
  shape: broadcast
  grad: none
  sparse_variants: {scalar: keeps_zeros}
  variants:
    same_shape: [_greater_equal, _Greater_Equal]
    scalar: [_greater_equal_scalar, _GreaterEqualScalar]
  domain: *few
  examples: [{lhs: [1, 2, 3], rhs: [2], gives: [0, 1, 1]}]

- name: broadcast_lesser
  doc: 1 where lhs is below rhs, and 0 elsewhere, in the inputs' dtype.
  inputs: [lhs, rhs]
  map: lhs < rhs
  shape: broadcast
  grad: none
  sparse_variants: {scalar: keeps_zeros}
  variants:
    same_shape: [_lesser, _Lesser]
    scalar: [_lesser_scalar, _LesserScalar]
  domain: *few
  examples: [{lhs: [1, 2, 3], rhs: [2], gives: [1, 0, 0]}]

- name: broadcast_lesser_equal
  doc: 1 where lhs is at most rhs, and 0 elsewhere, in the inputs' dtype.
  inputs: [lhs, rhs]
  map: lhs <= rhs
  shape: broadcast
  grad: none
  sparse_variants: {scalar: keeps_zeros}
  variants:
    same_shape: [_lesser_equal, _Lesser_Equal]
    scalar: [_lesser_equal_scalar, _LesserEqualScalar]
  domain: *few
  examples: [{lhs: [1, 2, 3], rhs: [2], gives: [1, 1, 0]}]

- name: broadcast_logical_and
  doc: 1 where neither lhs nor rhs is zero, and 0 elsewhere, in the inputs' dtype.
  inputs: [lhs, rhs]
  map: lhs and rhs
  shape: broadcast
  grad: none
  variants:
    same_shape: [_logical_and, _Logical_And]
    scalar: [_logical_and_scalar, _LogicalAndScalar]
  domain: *few
  examples: [{lhs: [0, 0, 2], rhs: [0, 3, 3], gives: [0, 0, 1]}]

- name: broadcast_logical_or
  doc: 1 where lhs or rhs is not zero, and 0 elsewhere, in the inputs' dtype.
  inputs: [lhs, rhs]
  map: lhs or rhs
  shape: broadcast
  grad: none
  variants:
    same_shape: [_logical_or, _Logical_Or]
    scalar: [_logical_or_scalar, _LogicalOrScalar]
  domain: *few
  examples: [{lhs: [0, 0, 2], rhs: [0, 3, 3], gives: [0, 1, 1]}]

- name: broadcast_logical_xor
  doc: 1 where exactly one of lhs and rhs is zero, and 0 elsewhere, in the inputs' dtype.
  inputs: [lhs, rhs]
  map: (not lhs) != (not rhs)
  shape: broadcast
  grad: none
  variants:
    same_shape: [_logical_xor, _Logical_Xor]
    scalar: [_logical_xor_scalar, _LogicalXorScalar]
  domain: *few
  examples: [{lhs: [0, 0, 2], rhs: [0, 3, 3], gives: [0, 1, 0]}]
