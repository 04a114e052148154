"""Sparse bodies give the values and gradients of the dense ones, in the right storage types."""

import itertools

import mxnet as mx
import numpy as np
import pytest
import scipy.sparse
from mxnet import autograd, nd
from sparse_samples import SPARSE, STYPES, assert_holds, holey, stored

D, R, C = STYPES
M = (6, 5)

# An operator, its parameters, the shapes and storage types of its inputs, and its output's.
CALLS = [
    *((name, {}, [M], [s], s) for s in SPARSE for name in ("abs", "sin", "square", "zeros_like")),
    *((name, {}, [M], [s], D) for s in SPARSE for name in ("cos", "transpose", "ones_like")),
    *(("_mul_scalar", {"scalar": 3}, [M], [s], s) for s in SPARSE),
    ("_plus_scalar", {"scalar": 1}, [M], [C], D),
    ("_greater_scalar", {"scalar": 2}, [M], [C], C),
    ("_lesser_scalar", {"scalar": 2}, [M], [C], D),
    ("clip", {"a_min": -1.5, "a_max": 2.5}, [M], [R], R),
    ("clip", {"a_min": 1.5, "a_max": 2.5}, [M], [R], D),
    *(
        (name, {}, [M, M], [a, b], a if a == b else D)
        for name in ("elemwise_add", "elemwise_sub")
        for a, b in itertools.product(STYPES, STYPES)
    ),
    *(("elemwise_mul", {}, [M, M], [a, b], s) for s in SPARSE for a, b in ((s, s), (s, D), (D, s))),
    ("elemwise_mul", {}, [M, M], [R, C], D),
    ("elemwise_add", {}, [(4, 2, 3)] * 2, [R, R], R),
    *(("broadcast_mul", {}, [M, other], [C, D], C) for other in (M, (5,), (6, 1), (1, 1))),
    ("broadcast_mul", {}, [(1, 5), M], [C, D], D),
    ("broadcast_add", {}, [M, (5,)], [C, D], D),
    ("add_n", {}, [M] * 3, [R] * 3, R),
    ("add_n", {}, [M] * 3, [R, C, D], D),
    *(
        (name, {"axis": axis, "keepdims": keep}, [M], [s], D)
        for name in ("sum", "mean", "norm")
        for s in SPARSE
        for axis, keep in ((None, False), (0, True), (1, False))
    ),
    ("sum", {"axis": (0, 1), "exclude": True}, [M], [C], D),
    ("norm", {"ord": 1, "axis": (0, 2)}, [(4, 2, 3)], [R], D),
    ("_square_sum", {"axis": 1, "keepdims": True}, [M], [R], R),
    ("_square_sum", {"axis": 0}, [M], [R], D),
    ("slice", {"begin": (1, 2), "end": (-1, None)}, [M], [C], C),
    ("slice", {"begin": (0,), "end": (6,), "step": (2,)}, [M], [C], D),
    *(("take", {"mode": mode}, [M, (9,)], [C, D], C) for mode in ("clip", "wrap")),
    ("concat", {"dim": 0}, [M, (2, 5), M], [C] * 3, C),
    ("concat", {"dim": 1}, [M, M], [C, C], D),
    ("where", {}, [M] * 3, [C, D, D], D),
    ("LinearRegressionOutput", {}, [M, M], [D, C], D),
    *(
        ("FullyConnected", {"num_hidden": 4}, [M, (4, 5), (4, 1)], [a, b, b], D)
        for a, b in itertools.product(STYPES, (D, R))
    ),
    *(
        (
            "Embedding",
            {"input_dim": 6, "output_dim": 5, "sparse_grad": lazy},
            [(3, 4), M],
            [D, s],
            D,
        )
        for s in (D, R)
        for lazy in (False, True)
    ),
]
for a, b, ta, tb in itertools.product(STYPES, STYPES, (False, True), (False, True)):
    shapes = [(5, 6) if ta else M, (4, 5) if tb else (5, 4)]
    usual = R if a == C and b != C and ta and not tb else C if (a, b, ta) == (D, C, False) else D
    for asked in (None, *STYPES):
        params = {"transpose_a": ta, "transpose_b": tb, "forward_stype": asked}
        CALLS.append(("dot", params, shapes, [a, b], asked or usual))


def operator(module, name):
    return getattr(module, name, None) or getattr(module._internal, name)


def run_recorded(name, params, inputs):
    for each in inputs:
        each.attach_grad(stype="default")
    with autograd.record():
        output = operator(nd, name)(*inputs, **params)
    head = nd.arange(output.size).reshape(output.shape) % 3
    output.backward(head)
    return output, head, [each.grad.asnumpy() for each in inputs]


@pytest.mark.parametrize(("name", "params", "shapes", "stypes", "result"), CALLS, ids=str)
def test_against_dense(name, params, shapes, stypes, result):
    plain = {
        key: value for key, value in params.items() if key not in ("forward_stype", "sparse_grad")
    }
    variables = [mx.sym.var(f"x{k}", stype=stype) for k, stype in enumerate(stypes)]
    graph = operator(mx.sym, name)(*variables, **params)
    bound = graph.simple_bind(mx.cpu(), **{f"x{k}": shape for k, shape in enumerate(shapes)})
    for density in (0, 0.6, 1):
        values = [holey(shape, density) for shape in shapes]
        expected, head, gradients = run_recorded(name, plain, [nd.array(each) for each in values])
        inputs = [stored(*each) for each in zip(values, stypes, strict=True)]
        assert_holds(operator(nd, name)(*inputs, **params), expected.asnumpy(), result)
        assert_holds(nd.CachedOp(graph)(*inputs), expected.asnumpy(), result)
        output, _, recorded = run_recorded(name, params, inputs)
        assert_holds(output, expected.asnumpy(), result)
        bound.forward(is_train=True, **{f"x{k}": each for k, each in enumerate(inputs)})
        assert_holds(bound.outputs[0], expected.asnumpy(), result)
        bound.backward(head.tostype(result))
        for wanted, ours, planned in zip(gradients, recorded, bound.grad_arrays, strict=True):
            np.testing.assert_allclose(ours, wanted, rtol=1e-5, atol=1e-5)
            assert_holds(planned, wanted, planned.stype)


def test_a_matrix_times_itself():
    matrix = stored(np.array([[2, 0, 3]], np.float32), C)
    assert_holds(matrix * matrix, [[4, 0, 9]], C)
    matrix -= matrix * 3
    assert_holds(matrix, [[-4, 0, -6]], C)


def test_quotients_leave_absent_elements_out():
    values, divisor = np.array([[6, 0], [0, 0]], np.float32), nd.array([[2, 0], [0, 0]])
    assert_holds(stored(values, C) / divisor, [[3, 0], [0, 0]], C)
    assert_holds(nd._internal._scatter_plus_scalar(stored(values, R), 1), [[7, 1], [0, 0]], R)
    assert (stored(values, C) / 0).stype == D  # 0 / 0 is not 0


@pytest.mark.parametrize("width", [1, 3, 16, 127, 200])
@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "int32"])
def test_products_of_every_width(width, dtype):
    matrix = holey((700, 300), 0.3, dtype)
    for transposed, stype in ((False, D), (True, R)):
        other = np.sign(holey((matrix.shape[not transposed], width), 1, dtype))
        product = nd.dot(stored(matrix, C), stored(other, D), transpose_a=transposed)
        assert_holds(product, (matrix.T if transposed else matrix).astype(float) @ other, stype)


def test_nothing_dense_is_made():
    """Any dense form of these would be refused for lack of memory."""
    size = 2**40
    wide = nd.sparse.csr_matrix(([1, 2, 3], [5, size - 1, 5], [0, 2, 3]), shape=(2, size))
    tall = nd.dot(wide, nd.array([[1, 2], [10, 20]]), transpose_a=True)
    assert tall.indices.asnumpy().tolist() == [5, size - 1]
    assert tall.data.asnumpy().tolist() == [[31, 62], [2, 4]]
    tall.attach_grad()
    with autograd.record():
        product = nd.dot(wide, tall)
        rows = nd.Embedding(nd.array([5, 6], dtype="int64"), tall, size, 2, sparse_grad=True)
    autograd.backward([product, rows])
    assert product.asnumpy().tolist() == [[35, 70], [93, 186]]
    assert tall.grad.indices.asnumpy().tolist() == [5, 6, size - 1]
    assert tall.grad.data.asnumpy().tolist() == [[5, 5], [1, 1], [2, 2]]
    assert (abs(wide + wide) * wide).sum(axis=1).asnumpy().tolist() == [10, 18]
    assert nd.dot(nd.ones((3, 2)), wide).data.size == 6
    assert tall.retain(nd.array([5, 5, 0])).norm(ord=1).asscalar() == 93
    assert nd.concat(wide[1], wide, dim=0).indptr.asnumpy().tolist() == [0, 1, 3, 4]


def test_large_sums_match_scipy():
    first, second = (scipy.sparse.random(900, 5000, 0.02, "csr", np.float32) for _ in range(2))
    assert_holds(nd.array(first) - nd.array(second), (first - second).toarray(), C)
    assert_holds(nd.array(first) * nd.array(second), first.multiply(second).toarray(), C)


def test_rows_outside_are_refused():
    with pytest.raises(IndexError, match="index 3"):
        nd.sparse.retain(nd.zeros((3, 2), stype=R), nd.array([3]))
    with pytest.raises(ValueError, match="two axes"):
        nd.ones(3).tostype(C)
